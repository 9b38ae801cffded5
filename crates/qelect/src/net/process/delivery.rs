//! Delivery of the mixers' large messages: to the active only, with receipts, and on request.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use lattice_bft::NodeId;
use lattice_net::{Bytes, Signature};
use lattice_wire::PartyId;

use super::notes::{MixId, Note};
use super::spool::{self, Spool};
use super::turn::Turn;
use crate::SecretKey;
use crate::election::mixer::{self, MESSAGE_LEN, Prepared};
use crate::keys::ticket::Ticket;
use crate::net::error::Error;
use crate::net::machine::Machine;
use crate::net::machine::election::{Announcement, CertifiedMix, Election, RECEIPT};
use crate::net::machine::epoch::Epoch;
use crate::net::machine::step::OpenStep;
use crate::net::terms::witnesses;

pub(super) struct Delivery {
    pub(super) spool: Spool,
    /// From each peer, the last messages for elections that we have not begun.
    early: BTreeMap<NodeId, VecDeque<(MixId, Bytes)>>,
    sending: BTreeMap<MixId, Sending>,
    /// When to ask next for a message, and how many of its sources we have asked.
    wanted: BTreeMap<MixId, (Duration, usize)>,
    /// When we last served it, or a peer that kept asking could fill our link with copies.
    served: BTreeMap<(MixId, NodeId), Duration>,
}

/// Our own message on its way.
#[derive(Default)]
struct Sending {
    /// Those who were sent it in this try, and over their present links.
    sent: BTreeSet<NodeId>,
    failed_tries: u32,
    receipts: BTreeMap<PartyId, Signature>,
}

fn find(machine: &Machine, id: MixId) -> Option<(&Epoch, &Election)> {
    let epoch = machine.epoch(id.epoch)?;
    Some((epoch, epoch.election(id.slot)?))
}

/// Whether the log has yet to name the mixers, or has named this one.
fn is_needed(machine: &Machine, id: MixId) -> bool {
    find(machine, id).is_some_and(|(epoch, election)| match &election.progress.mixed {
        Some(mixed) => mixed.has(id.mixer),
        None => epoch.key.is_holder(id.mixer),
    })
}

fn is_to_come(machine: &Machine, id: MixId) -> bool {
    let present = machine.live.as_ref().map_or(0, |live| live.number);
    id.epoch > present || (id.epoch == present && id.slot > machine.last_slot())
}

impl Delivery {
    pub(super) fn new(spool: Spool) -> Self {
        let (early, sending, wanted, served) = Default::default();
        Self { spool, early, sending, wanted, served }
    }

    /// Holds a message until [`receive`](Self::receive) finds its election.
    pub(super) fn queue(&mut self, from: NodeId, id: MixId, message: Bytes, lanes: u16) {
        if message.len() == MESSAGE_LEN {
            let queue = self.early.entry(from).or_default();
            queue.push_front((id, message));
            queue.truncate(usize::from(lanes) + 1);
        }
    }

    /// Stores the queued messages whose elections have begun, and signs their receipts.
    pub(super) fn receive(&mut self, turn: &mut Turn<'_>) -> Result<(), Error> {
        let machine = turn.machine;
        for (from, mut queue) in std::mem::take(&mut self.early) {
            for (id, message) in std::mem::take(&mut queue) {
                match find(machine, id) {
                    Some((epoch, election)) => {
                        self.accept(turn, from, (id, epoch, election), message)?
                    }
                    None if is_to_come(machine, id) => queue.push_back((id, message)),
                    None => {}
                }
            }
            self.early.extend((!queue.is_empty()).then_some((from, queue)));
        }
        Ok(())
    }

    fn accept(
        &mut self,
        turn: &mut Turn<'_>,
        from: NodeId,
        (id, epoch, election): (MixId, &Epoch, &Election),
        message: Bytes,
    ) -> Result<(), Error> {
        let posted =
            election.progress.mixed.as_ref().and_then(|mixed| mixed.message_digest(id.mixer));
        if !is_needed(turn.machine, id) || (posted.is_none() && from != epoch.terms.id(id.mixer)) {
            return Ok(());
        }
        // A mixer gets receipts for one message. If the log names another, that takes its place.
        let held = self.spool.announcement(id, election)?.map(|held| held.digest);
        if held.is_none_or(|held| posted.is_some_and(|posted| *posted != held)) {
            let parsed = spool::parse(election, &message);
            let Some(parsed) = parsed.filter(|it| posted.is_none_or(|posted| *posted == it.digest))
            else {
                return Ok(());
            };
            self.spool.write(id, parsed, message)?;
        }
        if posted.is_none()
            && let Some(receipt) = self.sign_receipt(turn, id, election)?
        {
            turn.send(from, &Note::Receipt(id, receipt));
        }
        Ok(())
    }

    fn sign_receipt(
        &mut self,
        turn: &Turn<'_>,
        id: MixId,
        election: &Election,
    ) -> Result<Option<Signature>, Error> {
        let held = self.spool.announcement(id, election)?;
        let signed = held.map(|held| held.receipt(&election.progress.layout.id, id.mixer));
        Ok(signed.map(|signed| turn.replica.keys().sign(RECEIPT, turn.chain, &signed)))
    }

    pub(super) fn hear_receipt(
        &mut self,
        turn: &Turn<'_>,
        from: NodeId,
        id: MixId,
        receipt: Signature,
    ) -> Option<()> {
        let ((epoch, election), sending) = (find(turn.machine, id)?, self.sending.get_mut(&id)?);
        let signer = epoch.terms.member(epoch.terms.members.party(from)?);
        let signed = self
            .spool
            .announcement(id, election)
            .ok()??
            .receipt(&election.progress.layout.id, id.mixer);
        if sending.receipts.len() < witnesses(&epoch.terms.committee)
            && turn.replica.keys().verifier().verifies(
                &signer.public,
                RECEIPT,
                turn.chain,
                &signed,
                &receipt,
            )
        {
            sending.receipts.insert(signer.party, receipt);
        }
        Some(())
    }

    pub(super) fn serve(
        &mut self,
        turn: &mut Turn<'_>,
        to: NodeId,
        id: MixId,
    ) -> Result<(), Error> {
        let is_due =
            self.served.get(&(id, to)).is_none_or(|&at| turn.now >= at + turn.settings.linger());
        if is_due && let Some(message) = self.spool.read(id)? {
            self.served.insert((id, to), turn.now);
            turn.send(to, &Note::Mix(id, message));
        }
        Ok(())
    }

    /// What we sent over a lost link may not have arrived.
    pub(super) fn relink(&mut self, peer: NodeId) {
        self.sending.values_mut().for_each(|sending| _ = sending.sent.remove(&peer));
    }

    /// Makes our own message, unless we have it.
    pub(super) fn make_own(
        &mut self,
        epoch: &Epoch,
        election: &Election,
        key: &SecretKey,
    ) -> Result<MixId, Error> {
        let id = MixId { epoch: epoch.number, slot: election.slot(), mixer: key.party() };
        if self.spool.announcement(id, election)?.is_none() {
            let prepared =
                Prepared::new(&epoch.key, id.mixer, &key.mixing_coin(&epoch.key, id.slot));
            let message = prepared.message(&election.progress.layout);
            let (digest, sample) = (mixer::digest_of(&message), Ticket::new(&prepared.sample));
            self.spool.hold(id, Announcement { digest, sample }, message.into());
        }
        Ok(id)
    }

    /// Sends our message to the active, and to all if receipts are slow. Gives its certificate once
    /// there is one.
    pub(super) fn send_own(
        &mut self,
        turn: &mut Turn<'_>,
        step: &OpenStep<'_>,
        id: MixId,
        election: &Election,
        is_slow: bool,
    ) -> Result<Option<CertifiedMix>, Error> {
        if !self.sending.contains_key(&id) {
            let receipts = self.sign_receipt(turn, id, election)?.map(|ours| (id.mixer, ours));
            self.sending.insert(
                id,
                Sending { receipts: receipts.into_iter().collect(), ..Sending::default() },
            );
        }
        let (terms, sending) = (step.terms, self.sending.get_mut(&id).expect("it was just made"));
        if std::mem::replace(&mut sending.failed_tries, step.tries.failed) != step.tries.failed {
            sending.sent.retain(|&peer| {
                terms.members.party(peer).is_some_and(|j| sending.receipts.contains_key(&j))
            });
        }
        let is_certified = sending.receipts.len() >= witnesses(&terms.committee);
        // Whoever is away is passed over for the next in the queue, who will take its place.
        let (to_all, mut targets, mut present) = (is_slow && !is_certified, Vec::new(), 0);
        for (place, &party) in (0..).zip(&election.progress.layout.order) {
            let peer = terms.id(party);
            let is_active = place < election.active || present < terms.threshold();
            let is_present = turn.is_linked(peer) && !turn.has_passed(peer, step.subject);
            present += usize::from(is_present);
            if peer != turn.me && turn.is_linked(peer) && (to_all || (is_active && is_present)) {
                targets.extend(sending.sent.insert(peer).then_some(peer));
            }
        }
        if !targets.is_empty()
            && let Some(message) = self.spool.read(id)?
        {
            let note = Note::Mix(id, message).to_bytes();
            turn.actions.notes.extend(targets.into_iter().map(|peer| (peer, note.clone())));
        }
        let announcement = self.spool.announcement(id, election)?.filter(|_| is_certified);
        Ok(announcement.map(|announcement| (announcement.clone(), sending.receipts.clone())))
    }

    /// Whether we hold all of an election's round 1. If not, asks the receipts' authors.
    ///
    /// All but one of them may be corrupt, so it asks twice as many each time. That reaches all of
    /// them within half of a try.
    pub(super) fn fetch(
        &mut self,
        turn: &mut Turn<'_>,
        epoch: &Epoch,
        election: &Election,
    ) -> Result<bool, Error> {
        let (mixed, linger, mut has_all) =
            (election.progress.mixed(), turn.settings.linger(), true);
        let me = epoch.terms.members.party(turn.me);
        let has_mixed = me.is_some_and(|me| mixed.has(me));
        for (&mixer, sources) in &election.sources {
            let id = MixId { epoch: epoch.number, slot: election.slot(), mixer };
            if self.spool.announcement(id, election)?.map(|held| &held.digest)
                == mixed.message_digest(mixer)
            {
                continue;
            }
            has_all = false;
            let is_on_its_way = has_mixed && turn.is_linked(epoch.terms.id(mixer));
            let first = if is_on_its_way { turn.now + linger } else { turn.now };
            let (due, asked) = self.wanted.entry(id).or_insert((first, 0));
            let sources = sources.iter().map(|&source| epoch.terms.id(source));
            let mut sources =
                Vec::from_iter(sources.filter(|&peer| peer != turn.me && turn.is_linked(peer)));
            if !sources.is_empty() && turn.has_come(*due) {
                let start = (mixer.index() + me.map_or(0, PartyId::index)) % sources.len();
                sources.rotate_left(start);
                for &source in sources.iter().skip(*asked).take(*asked + 1) {
                    turn.send(source, &Note::Want(id));
                }
                *asked = Some(2 * *asked + 1).filter(|&asked| asked < sources.len()).unwrap_or(0);
                *due = turn.now + if *asked == 0 { 4 * linger } else { linger };
                turn.wake_at(*due);
            }
        }
        Ok(has_all)
    }

    /// Lets go of all that belongs to elections that are over.
    pub(super) fn sweep(&mut self, machine: &Machine) -> Result<(), Error> {
        self.sending
            .retain(|&id, _| find(machine, id).is_some_and(|(_, it)| it.progress.mixed.is_none()));
        self.wanted.retain(|&id, _| is_needed(machine, id));
        self.served.retain(|&(id, _), _| is_needed(machine, id));
        self.spool.retain(|&id| is_needed(machine, id))
    }
}
