//! The VSS complaint round, where the thesis aborts (`DKGen` step 8). A wrong private opening cannot
//! be shown to others, so its dealer must open in public instead. That tells nobody anything new:
//! one of the two parties is corrupt, and knew the opening.

use lattice_wire::{PartyId, Reader};

use super::Pieces;
use super::vss::Receiver;
use crate::primitives::Seed;
use crate::round::{Inbox, impl_round};
use crate::{Error, Fault, Step};

/// Waits for every party's list of dealers whose openings were wrong.
pub struct Complaints {
    inbox: Inbox,
    receiver: Box<Receiver>,
    /// For each party, one bit for each dealer that it accuses.
    accusations: Vec<u32>,
}

/// Those who accuse `dealer`, in order.
fn accusers(accusations: &[u32], dealer: PartyId) -> impl Iterator<Item = PartyId> {
    let accuses = move |party: &PartyId| accusations[party.index()] >> dealer.index() & 1 == 1;
    PartyId::all(accusations.len() as u16).filter(accuses)
}

impl Complaints {
    pub(super) fn new(mut inbox: Inbox, receiver: Box<Receiver>) -> (Self, Vec<u8>) {
        let (me, received) = (receiver.participant.me, &receiver.seeds.received);
        let is_wrong = |&j: &PartyId| j != me && !receiver.opens(j, me, &received[j.index()]);
        let ours = receiver.participant.everyone().filter(is_wrong).map(|j| 1 << j.index()).sum();
        let message = inbox.send(me, |writer| _ = writer.u32(ours));
        let mut accusations = vec![0; received.len()];
        accusations[me.index()] = ours;
        (Self { inbox, receiver, accusations }, message)
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let accused = body.u32()?;
        if u64::from(accused) >> self.accusations.len() != 0 || accused >> sender.index() & 1 == 1 {
            return Err(Fault::Malformed("it accuses itself, or a party that is not here".into()));
        }
        self.accusations[sender.index()] = accused;
        Ok(())
    }

    /// Gives the next state, and a broadcast if we have been accused.
    pub fn finish(self) -> Result<(Answers, Option<Vec<u8>>), Error> {
        let Self { inbox, receiver, accusations } = self;
        let is_accused = |&dealer: &PartyId| accusers(&accusations, dealer).next().is_some();
        let (me, accused) =
            (receiver.participant.me, receiver.participant.everyone().filter(is_accused));
        let mut inbox = inbox.next(Step::Answers, accused, 32 * accusations.len())?;
        let message = is_accused(&me).then(|| {
            inbox.send(me, |writer| {
                for accuser in accusers(&accusations, me) {
                    writer.bytes(&*receiver.seeds.sent[accuser.index()]);
                }
            })
        });
        Ok((Answers { inbox, receiver, accusations }, message))
    }
}

impl_round!(Complaints);

/// Waits for the accused dealers. If there are none, `finish` may be called at once.
pub struct Answers {
    pub(super) inbox: Inbox,
    pub(super) receiver: Box<Receiver>,
    accusations: Vec<u32>,
}

impl Answers {
    fn read(&mut self, dealer: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        for accuser in accusers(&self.accusations, dealer) {
            let seed = Seed::new(*body.array()?);
            if !self.receiver.opens(dealer, accuser, &seed) {
                return Err(Fault::BadOpening);
            }
            if accuser == self.receiver.participant.me {
                self.receiver.seeds.received[dealer.index()] = seed;
            }
        }
        Ok(())
    }

    /// Gives the next state and its broadcast.
    pub fn finish(self) -> Result<(Pieces, Vec<u8>), Error> {
        Pieces::new(&self.inbox, self.receiver)
    }
}

impl_round!(Answers);
