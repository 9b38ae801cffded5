//! The loop that a host runs, and the store that it fills.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::{fmt, io};

use lattice_store::Ledger;
use lattice_wire::PartyId;

use crate::{Committee, Error, Step};

/// What a party sends in one step.
#[derive(PartialEq, Eq)]
pub enum Outgoing {
    /// It only listens.
    Nothing,
    /// One message for everybody, itself included.
    Broadcast(Vec<u8>),
}

impl From<Option<Vec<u8>>> for Outgoing {
    fn from(message: Option<Vec<u8>>) -> Self {
        message.map_or(Self::Nothing, Self::Broadcast)
    }
}

impl fmt::Debug for Outgoing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("Nothing"),
            Self::Broadcast(message) => write!(f, "Broadcast({} bytes)", message.len()),
        }
    }
}

/// One party's side of a key generation, an election or a key audit. It has no I/O and no clock.
///
/// The host repeats three things until there is an output:
///
/// 1. It sends what [`outgoing`](Self::outgoing) gives.
/// 2. It puts the [`step`](Self::step)'s messages into the store, its own included.
/// 3. It calls [`deadline`](Self::deadline).
///
/// **Honest parties must hold the same broadcasts at each deadline, and know who sent them.** A
/// party that missed a step of an election must not close it with what it has: it
/// [catches up](crate::Validator::catch_up).
pub trait Protocol {
    /// What the last step gives.
    type Output;

    /// The step that is open.
    fn step(&self) -> Step;

    /// The length that no valid message of this step exceeds.
    fn max_message_len(&self) -> usize;

    /// What to send in this step. Asking again gives the same bytes, and in an election that also
    /// holds after a restart. Whatever must not be contradicted is in the ledger by then.
    fn outgoing(
        &mut self,
        ledger: &mut dyn Ledger,
        store: &mut dyn Store,
    ) -> Result<Outgoing, Error>;

    /// Closes the step with the messages in the store. One that does not parse counts as silence.
    ///
    /// After [`Error::Store`] or [`Error::Unavailable`] the step is still open.
    fn deadline(&mut self, store: &mut dyn Store) -> Result<Option<Self::Output>, Error>;
}

/// The messages that met their deadlines. They are read one at a time, some more than once.
///
/// Keep a slot's messages until its election is final, and those of a void one for the key audit.
/// Keep those of a key generation until it has ended, since complaints are checked against them.
pub trait Store {
    /// The parties whose message met this step's deadline, in any order.
    fn senders(&mut self, step: Step) -> io::Result<Vec<PartyId>>;

    /// One of those messages, or `None` if it is not at hand. In round 1 of a slot only the mixers
    /// that count are asked for, so the others need never be fetched.
    fn message(&mut self, step: Step, sender: PartyId) -> io::Result<Option<Cow<'_, [u8]>>>;
}

/// A [`Store`] in memory.
#[derive(Default)]
pub struct MemoryStore {
    steps: BTreeMap<Step, BTreeMap<PartyId, Vec<u8>>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps a message, in place of any earlier one of this step and sender.
    pub fn insert(&mut self, step: Step, sender: PartyId, message: Vec<u8>) {
        self.steps.entry(step).or_default().insert(sender, message);
    }

    /// Drops all messages of a slot.
    pub fn forget(&mut self, slot: u64) {
        self.steps.retain(|step, _| step.slot != slot);
    }

    pub(crate) fn get(&self, step: Step, sender: PartyId) -> Option<&[u8]> {
        self.steps.get(&step)?.get(&sender).map(Vec::as_slice)
    }

    pub(crate) fn list(&self, step: Step) -> Vec<PartyId> {
        self.steps.get(&step).into_iter().flat_map(BTreeMap::keys).copied().collect()
    }
}

impl Store for MemoryStore {
    fn senders(&mut self, step: Step) -> io::Result<Vec<PartyId>> {
        Ok(self.list(step))
    }

    fn message(&mut self, step: Step, sender: PartyId) -> io::Result<Option<Cow<'_, [u8]>>> {
        Ok(self.get(step, sender).map(Cow::Borrowed))
    }
}

lattice_core::redacted_debug!(MemoryStore, |store| { steps: store.steps.len() });

impl dyn Store + '_ {
    /// The members who sent something, in rising order.
    pub(crate) fn members(
        &mut self,
        step: Step,
        committee: &Committee,
    ) -> Result<Vec<PartyId>, Error> {
        let mut senders = self.senders(step)?;
        senders.retain(|&sender| committee.has(sender));
        senders.sort_unstable();
        senders.dedup();
        Ok(senders)
    }

    /// A message that is known to have been delivered.
    pub(crate) fn fetch(&mut self, step: Step, sender: PartyId) -> Result<Cow<'_, [u8]>, Error> {
        self.message(step, sender)?.ok_or(Error::Unavailable { step, sender })
    }

    /// What `accept` makes of each member's message, in rising order, without those it turns down.
    pub(crate) fn gather<T>(
        &mut self,
        step: Step,
        committee: &Committee,
        mut accept: impl FnMut(PartyId, &[u8]) -> Option<T>,
    ) -> Result<Vec<(PartyId, T)>, Error> {
        let senders = self.members(step, committee)?;
        let mut accepted = Vec::with_capacity(senders.len());
        for sender in senders {
            let value = accept(sender, &self.fetch(step, sender)?);
            accepted.extend(value.map(|value| (sender, value)));
        }
        Ok(accepted)
    }
}
