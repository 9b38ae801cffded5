//! Dolev-Strong broadcast, as the caller sees it.

use std::collections::{BTreeMap, HashMap};
use std::io;

use bytes::Bytes;
use lattice_wire::PartyId;
use tokio::time::Instant;

use super::dolev_strong::{DolevStrong, MAX_FAULTS};
use super::{Round, Transport};
use crate::{Digest, Equivocation, Error, UsageError};

/// Where [`Round::broadcast_by_deadline`] keeps messages: in a `HashMap`, or on disk if they are many.
///
/// A message may be put and then not be delivered, if its sender equivocated.
pub trait Store: Send {
    /// Keeps a message whose digest has been checked.
    fn put(&mut self, digest: Digest, message: Bytes) -> io::Result<()>;
    /// A message that was put during this broadcast, for a peer that lacks it.
    fn get(&mut self, digest: Digest) -> io::Result<Bytes>;
}

impl Store for HashMap<Digest, Bytes> {
    fn put(&mut self, digest: Digest, message: Bytes) -> io::Result<()> {
        self.insert(digest, message);
        Ok(())
    }

    fn get(&mut self, digest: Digest) -> io::Result<Bytes> {
        HashMap::get(self, &digest).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// The result of [`Round::broadcast_by_deadline`]. Each sender is in exactly one of the three.
///
/// Honest parties agree on all of it, though their evidence against an equivocator may differ.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Agreed {
    /// Those who met the deadline. Their messages are in the store, under these digests.
    pub delivered: BTreeMap<PartyId, Digest>,
    /// Those who did not, or had nothing to send. That proves nothing against them.
    pub missing: Vec<PartyId>,
    /// Those who signed two messages. Neither counts.
    pub equivocations: Vec<Equivocation>,
}

impl Round {
    /// Broadcasts a signed message, if we have one, and agrees with the others on who did so in
    /// time, although up to `faults` parties are late, die or cheat.
    ///
    /// All must pass the same `faults`, and the same moment as `start`, from a clock that they
    /// share. Messages are due one [`timeout`](Self::timeout) after it, and the call ends within
    /// `2 * faults + 2` of them: far sooner, unless a peer is linked and silent.
    ///
    /// The timeout must cover the clocks' disagreement, and the checking and delivery of a step's
    /// messages between honest parties. In a relay, that is up to `2 * faults` messages for each
    /// peer. If the [`budget`](Self::budget) has no room for a message from every peer at once, all
    /// this must fit in `1 - faults / n` of the timeout, and each peer's transfers in its share.
    /// A party that misses these bounds, loses a link or restarts is one of the `faults`. If they
    /// are under half of the `n` parties, it still gets the others' result or an error.
    ///
    /// It fails unless all but `faults` parties confirm the result, since we may be the ones cut off.
    /// Never send twice in one round, even after a restart: that is equivocating.
    #[doc(alias = "Dolev-Strong", alias = "Byzantine broadcast")]
    pub async fn broadcast_by_deadline<T: Transport>(
        &self,
        transport: &T,
        message: Option<&[u8]>,
        start: Instant,
        faults: usize,
        store: &mut impl Store,
    ) -> Result<Agreed, Error> {
        let parties = transport.group().parties().len();
        if faults >= parties || faults > MAX_FAULTS {
            return Err(UsageError::TooManyFaults { faults, parties }.into());
        }
        if message.is_some() && !self.is_sender(transport.group().me()) {
            return Err(UsageError::NotASender.into());
        }
        UsageError::check_len(message.map_or(0, <[u8]>::len), self.limit)?;
        DolevStrong::new(self.begin(transport, start)?, store, faults).agree(message).await
    }
}
