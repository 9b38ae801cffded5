//! The coin toss that seeds the CRS (thesis: `DKGen` step 1, and `KGen` step 2).

use lattice_core::random_seed;
use lattice_wire::{PartyId, Reader};

use super::{Commitments, Dkg};
use crate::primitives::{Coins, Digest, hash};
use crate::round::{Envelope, Inbox, impl_round};
use crate::{Error, Fault, Step};

/// Waits for the hash of every party's toss. Our own toss stays secret until all are in.
pub struct TossHashes {
    inbox: Inbox,
    tosser: Tosser,
}

struct Tosser {
    dkg: Dkg,
    me: PartyId,
    coins: Coins,
    hashes: Vec<Digest>,
    tosses: Vec<[u8; 32]>,
}

impl Tosser {
    fn hash(&self, party: PartyId) -> Digest {
        let toss = self.tosses[party.index()];
        hash("gks23 toss").field(self.dkg.base).party(party).field(toss).digest()
    }
}

impl TossHashes {
    pub(super) fn new(dkg: Dkg, me: PartyId, mut coins: Coins) -> (Self, Vec<u8>) {
        let blank = vec![[0; 32]; dkg.parameters.parties().into()];
        let mut tosses = blank.clone();
        tosses[me.index()] = *random_seed(&mut coins.draw());
        let tosser = Tosser { dkg, me, coins, hashes: blank, tosses };

        let ring = dkg.parameters.ring();
        let envelope = Envelope { step: Step::TossHash, ring, history: dkg.base };
        let mut inbox = Inbox::new(envelope, dkg.parameters.everyone(), 32);
        let message = inbox.send(me, |writer| _ = writer.bytes(&tosser.hash(me)));
        (Self { inbox, tosser }, message)
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        self.tosser.hashes[sender.index()] = *body.array()?;
        Ok(())
    }

    /// Gives the next state and its broadcast.
    pub fn finish(self) -> Result<(Tosses, Vec<u8>), Error> {
        let Tosser { dkg, me, tosses, .. } = &self.tosser;
        let mut inbox = self.inbox.next(Step::Toss, dkg.parameters.everyone(), 32)?;
        let message = inbox.send(*me, |writer| _ = writer.bytes(&tosses[me.index()]));
        Ok((Tosses { inbox, tosser: self.tosser }, message))
    }
}

impl_round!(TossHashes);

/// Waits for every party's toss.
pub struct Tosses {
    inbox: Inbox,
    tosser: Tosser,
}

impl Tosses {
    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        self.tosser.tosses[sender.index()] = *body.array()?;
        if self.tosser.hash(sender) != self.tosser.hashes[sender.index()] {
            return Err(Fault::BrokenCommitment);
        }
        Ok(())
    }

    /// Gives the next state and its broadcast.
    pub fn finish(self) -> Result<(Commitments, Vec<u8>), Error> {
        let (Tosser { dkg, me, coins, tosses, .. }, history) = (self.tosser, self.inbox.close()?);
        Ok(Commitments::new(&dkg, me, coins, &tosses, history))
    }
}

impl_round!(Tosses);
