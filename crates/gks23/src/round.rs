//! What all steps share: the [`Round`] trait, the envelope of a message, and the list of who has sent what.

use std::collections::BTreeMap;

use lattice_wire::{Abort, Header, PartyId, Reader, Writer};

use crate::primitives::{Digest, Fields, hash};
use crate::{Error, Fault, RingSize, Step, StrayReason};

pub(crate) const VERSION: u8 = 1;

/// A party that waits for one message from each sender. It does no I/O.
///
/// Pass it the messages in any order, and then call the state's own `finish`, which names all who
/// have cheated or, if none has, all who are missing.
pub trait Round: Send {
    /// The step whose messages are awaited.
    fn step(&self) -> Step;

    /// Who sends in this step, in order. If that is nobody, the step needs no exchange.
    fn senders(&self) -> Vec<PartyId>;

    /// The senders whose message has not come. Our own is in from the start.
    fn missing(&self) -> Vec<PartyId>;

    /// Who has been shown to cheat so far. One party's message can convict another, so ask this
    /// before giving up on a step that some party keeps from finishing.
    fn culprits(&self) -> Vec<(PartyId, Fault)>;

    /// No message of this step is longer. All parties get the same number.
    fn max_len(&self) -> usize;

    /// Checks one message and folds it in. The same bytes again do nothing.
    ///
    /// After [`Error::Stray`] the round goes on as if nothing had come. A cheat is reported here
    /// and again by `finish`.
    fn absorb(&mut self, sender: PartyId, message: &[u8]) -> Result<(), Error>;

    /// A hash of the run with all of this step's messages. It fails if one is missing or at fault.
    ///
    /// Key generation and blame need every party to hold the same messages. Over point-to-point
    /// links, send this to each peer, and call `finish` only if all of theirs equal it. A
    /// difference ends the run, but does not show whose fault it is. A valid
    /// [signature](crate::blame::Testimonies::signature) needs no such check.
    #[doc(alias = "broadcast")]
    fn echo(&self) -> Result<[u8; 32], Error>;
}

/// Implements [`Round`] and `Debug` for a state with an `inbox` and a method
/// `read(&mut self, PartyId, &mut Reader) -> Result<(), Fault>`. A state whose messages are signed
/// names the path to those two, and a function that takes the place of [`Inbox::admit`].
macro_rules! impl_round {
    ($state:ty) => {
        impl_round!($state, [], |state: &mut $state, from, bytes| state.inbox.admit(from, bytes));
    };
    ($state:ty, [$($path:ident)?], $admit:expr) => {
        impl $crate::Round for $state {
            fn step(&self) -> Step {
                self$(.$path)?.inbox.envelope.step
            }

            fn senders(&self) -> Vec<PartyId> {
                self$(.$path)?.inbox.senders()
            }

            fn missing(&self) -> Vec<PartyId> {
                self$(.$path)?.inbox.missing()
            }

            fn culprits(&self) -> Vec<(PartyId, Fault)> {
                self$(.$path)?.inbox.culprits()
            }

            fn max_len(&self) -> usize {
                self$(.$path)?.inbox.max_len()
            }

            fn absorb(&mut self, sender: PartyId, message: &[u8]) -> Result<(), Error> {
                let state = &mut (*self)$(.$path)?;
                let Some(mut body) = $admit(state, sender, message)? else { return Ok(()) };
                let verdict = state.read(sender, &mut body).and_then(|()| Ok(body.finish()?));
                state.inbox.judge(sender, verdict)
            }

            fn echo(&self) -> Result<[u8; 32], Error> {
                self$(.$path)?.inbox.close()
            }
        }

        #[cfg(test)]
        impl $crate::tests::mutations::Forgetful for $state {
            fn forget(&mut self, sender: PartyId) {
                self$(.$path)?.inbox.forget(sender);
            }
        }

        impl std::fmt::Debug for $state {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let missing = self$(.$path)?.inbox.missing();
                f.debug_struct(stringify!($state)).field("missing", &missing).finish_non_exhaustive()
            }
        }
    };
}

pub(crate) use impl_round;

/// What every message opens with: the header, the sender, and a digest of the run so far.
#[derive(Clone, Copy)]
pub(crate) struct Envelope {
    pub(crate) step: Step,
    pub(crate) ring: RingSize,
    pub(crate) history: Digest,
}

impl Envelope {
    pub(crate) fn len(&self) -> usize {
        Header::encoded_len(self.step.kind()) + 2 + 32
    }

    /// Starts a message, with room for its body.
    pub(crate) fn writer(&self, sender: PartyId, body_len: usize) -> Writer {
        let mut writer = Writer::with_capacity(self.len() + body_len);
        Header::new(self.step.kind(), VERSION, self.ring.number()).write(&mut writer);
        sender.write(&mut writer);
        writer.bytes(&self.history);
        writer
    }

    /// The body of a message, if it belongs here.
    pub(crate) fn open<'a>(&self, sender: PartyId, message: &'a [u8]) -> Result<Reader<'a>, Error> {
        let mut reader = Reader::new(message);
        self.read(sender, &mut reader).map_err(|reason| self.stray(sender, reason))?;
        Ok(reader)
    }

    fn read(&self, sender: PartyId, reader: &mut Reader<'_>) -> Result<(), StrayReason> {
        let header = Header::expect(reader, self.step.kind(), VERSION)?;
        if reader.u16()? != sender.number() {
            return Err(StrayReason::OtherSender);
        }
        if header.parameter_set != self.ring.number() || *reader.array()? != self.history {
            return Err(StrayReason::OtherRun);
        }
        Ok(())
    }

    pub(crate) fn stray(&self, sender: PartyId, reason: StrayReason) -> Error {
        Error::Stray { step: self.step, sender, reason }
    }
}

pub(crate) fn message_hash(message: &[u8]) -> Digest {
    hash("gks23 protocol message").field(message).public_digest()
}

/// The hash of each sender's message in one step, and the faults found so far.
pub(crate) struct Inbox {
    pub(crate) envelope: Envelope,
    body_limit: usize,
    hashes: BTreeMap<PartyId, Option<Digest>>,
    faults: BTreeMap<PartyId, Fault>,
}

impl Inbox {
    pub(crate) fn new(
        envelope: Envelope,
        senders: impl IntoIterator<Item = PartyId>,
        body_limit: usize,
    ) -> Self {
        let hashes = senders.into_iter().map(|sender| (sender, None)).collect();
        Self { envelope, body_limit, hashes, faults: BTreeMap::new() }
    }

    /// Ends this step, and opens one whose messages are bound to all of this one's.
    pub(crate) fn next(
        &self,
        step: Step,
        senders: impl IntoIterator<Item = PartyId>,
        body_limit: usize,
    ) -> Result<Self, Error> {
        let envelope = Envelope { step, history: self.close()?, ..self.envelope };
        Ok(Self::new(envelope, senders, body_limit))
    }

    pub(crate) fn senders(&self) -> Vec<PartyId> {
        self.hashes.keys().copied().collect()
    }

    pub(crate) fn missing(&self) -> Vec<PartyId> {
        self.hashes.iter().filter(|(_, hash)| hash.is_none()).map(|(&party, _)| party).collect()
    }

    pub(crate) fn hash_of(&self, sender: PartyId) -> Option<Digest> {
        *self.hashes.get(&sender)?
    }

    pub(crate) fn max_len(&self) -> usize {
        self.envelope.len() + self.body_limit
    }

    /// Writes our own message, and counts it as received.
    pub(crate) fn send(&mut self, me: PartyId, body: impl FnOnce(&mut Writer)) -> Vec<u8> {
        let mut writer = self.envelope.writer(me, self.body_limit);
        body(&mut writer);
        let message = writer.finish();
        debug_assert!(message.len() <= self.max_len(), "{} is too long", self.envelope.step);
        self.hashes.insert(me, Some(message_hash(&message)));
        message
    }

    /// The body of a message that is new, or `None` for one seen before.
    pub(crate) fn admit<'a>(
        &mut self,
        sender: PartyId,
        message: &'a [u8],
    ) -> Result<Option<Reader<'a>>, Error> {
        let body = self.envelope.open(sender, message)?;
        Ok(self.is_new(sender, message_hash(message))?.then_some(body))
    }

    pub(crate) fn is_new(&mut self, sender: PartyId, hash: Digest) -> Result<bool, Error> {
        match self.hashes.get_mut(&sender) {
            None => Err(self.envelope.stray(sender, StrayReason::NotASender)),
            Some(Some(first)) if *first == hash => Ok(false),
            Some(Some(_)) => self.judge(sender, Err(Fault::TwoMessages)).map(|()| false),
            Some(slot) => {
                *slot = Some(hash);
                Ok(true)
            }
        }
    }

    #[cfg(test)]
    pub(crate) fn forget(&mut self, sender: PartyId) {
        self.hashes.insert(sender, None);
        self.faults.remove(&sender);
    }

    /// Holds a fault against a party until the step ends.
    pub(crate) fn convict(&mut self, party: PartyId, fault: Fault) {
        self.faults.entry(party).or_insert(fault);
    }

    /// Convicts the sender if the verdict on its message is a fault.
    pub(crate) fn judge(
        &mut self,
        sender: PartyId,
        verdict: Result<(), Fault>,
    ) -> Result<(), Error> {
        let Err(fault) = verdict else { return Ok(()) };
        self.convict(sender, fault.clone());
        Err(self.cheated(vec![(sender, fault)]))
    }

    pub(crate) fn culprits(&self) -> Vec<(PartyId, Fault)> {
        self.faults.iter().map(|(&party, fault)| (party, fault.clone())).collect()
    }

    fn cheated(&self, culprits: Vec<(PartyId, Fault)>) -> Error {
        Abort::Cheated { step: self.envelope.step.to_string(), culprits }.into()
    }

    /// The digest of the run with this step's messages, if all came and none was at fault.
    pub(crate) fn close(&self) -> Result<Digest, Error> {
        if !self.faults.is_empty() {
            return Err(self.cheated(self.culprits()));
        }
        let (step, parties) = (self.envelope.step, self.missing());
        if !parties.is_empty() {
            return Err(Abort::Missing { step: step.to_string(), parties }.into());
        }
        let mut history = hash("gks23 history");
        history.field(self.envelope.history).field(step.name());
        for (&sender, hash) in &self.hashes {
            history.party(sender).field(hash.expect("nobody is missing"));
        }
        Ok(history.digest())
    }
}
