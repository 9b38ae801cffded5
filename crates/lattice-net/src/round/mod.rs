//! Rounds and broadcasts, over any [`Transport`].

mod deadline;
pub(crate) mod dolev_strong;
mod echo;
mod gather;
mod signed;
mod transport;

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use bytes::Bytes;
pub use deadline::{Agreed, Store};
pub use echo::Broadcast;
use lattice_wire::PartyId;
use tokio::time::{Instant, timeout_at};
use tracing::{debug, warn};
pub use transport::{Tag, Transport};

use self::gather::Gather;
use crate::group::Turn;
use crate::limits::LONGEST_WAIT;
use crate::{Error, Fault, MAX_MESSAGE_LEN, UsageError};

/// After one sender fails, how long we listen for others that fail with it.
const AFTERMATH: Duration = Duration::from_millis(100);

/// One step of a protocol, in which each sender has one message for each party.
///
/// All parties must give it the same number, limit and senders. The numbers on a topic must rise,
/// and may skip. A late message for an earlier round is thrown away. A round must end, or be
/// dropped, before the next on its topic begins.
#[derive(Clone, Debug)]
#[must_use]
pub struct Round {
    number: u64,
    limit: usize,
    budget: usize,
    timeout: Duration,
    start: Option<Instant>,
    senders: Option<BTreeSet<PartyId>>,
}

impl Round {
    /// A round whose messages have at most `limit` bytes, which is cut to [`MAX_MESSAGE_LEN`].
    pub fn new(number: u64, limit: usize) -> Self {
        let (limit, timeout) = (limit.min(MAX_MESSAGE_LEN), Duration::from_secs(60));
        Self { number, limit, budget: 64 << 20, timeout, start: None, senders: None }
    }

    /// The most bytes of messages held at once, 64 MiB by default; one message always fits. Further
    /// senders wait, and one that keeps them waiting past its share of the time is dropped as slow.
    /// With room for `k` messages among `n` parties, that share is `k / n` of the timeout.
    pub fn budget(self, bytes: usize) -> Self {
        Self { budget: bytes, ..self }
    }

    /// The time for each exchange of messages, a minute by default. It runs on while the caller
    /// works on what has arrived.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST_WAIT), ..self }
    }

    /// Counts the timeouts of an exchange or echoed broadcast from this moment, and not from the
    /// call. On one timetable for all rounds, a peer that was kept waiting is not late in the next.
    pub fn counting_from(self, start: Instant) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Who sends. The default is every party of the run.
    pub fn senders(self, senders: impl IntoIterator<Item = PartyId>) -> Self {
        Self { senders: Some(senders.into_iter().collect()), ..self }
    }

    /// Sends each peer a private message, if we are a sender, and waits for the other senders'.
    ///
    /// Nothing shows that a sender told everyone the same; for that, [broadcast](Self::broadcast).
    pub fn exchange<'a, T: Transport, M: Into<Bytes>>(
        &self,
        transport: &'a T,
        mut message_for: impl FnMut(PartyId) -> M,
    ) -> Result<Inbox<'a, T>, Error> {
        let recipients =
            transport.group().peers().filter(|_| self.is_sender(transport.group().me()));
        let messages: Vec<(PartyId, Bytes)> =
            recipients.map(|peer| (peer, message_for(peer).into())).collect();
        messages
            .iter()
            .try_for_each(|(_, bytes)| UsageError::check_len(bytes.len(), self.limit))?;
        let steps = self.begin(transport, self.start.unwrap_or_else(Instant::now))?;
        for (peer, message) in messages {
            steps.post([peer], 0, message);
        }
        let mut inbox = Inbox::new(steps, self.limit);
        inbox.end_if_done();
        Ok(inbox)
    }

    fn is_sender(&self, party: PartyId) -> bool {
        self.senders.as_ref().is_none_or(|senders| senders.contains(&party))
    }

    fn begin<'a, T: Transport>(
        &self,
        transport: &'a T,
        start: Instant,
    ) -> Result<Steps<'a, T>, Error> {
        let group = transport.group();
        if let Some(&stranger) = self.senders.iter().flatten().find(|&&sender| !group.has(sender)) {
            return Err(UsageError::UnknownSender(stranger).into());
        }
        UsageError::check_name(transport.name())?;
        let turn = Some(group.begin_round(transport.name(), self.number)?);
        debug!(topic = transport.name(), round = self.number, "round begun");
        Ok(Steps { round: self.clone(), transport, start, turn })
    }
}

/// A round under way. Step `k` must end within `k + 1` timeouts of its start.
struct Steps<'a, T> {
    round: Round,
    transport: &'a T,
    start: Instant,
    /// Given up as soon as we are done with the transport.
    turn: Option<Turn>,
}

impl<'a, T: Transport> Steps<'a, T> {
    fn deadline(&self, step: u16) -> Instant {
        self.start + self.round.timeout * (u32::from(step) + 1)
    }

    fn post(&self, to: impl IntoIterator<Item = PartyId>, step: u16, message: Bytes) {
        // The recipient may have begun later than we did, and so have a later deadline.
        let (tag, expires) = (Tag { round: self.round.number, step }, self.deadline(step + 1));
        to.into_iter().for_each(|peer| self.transport.post(peer, tag, message.clone(), expires));
    }

    fn log_end(&self) {
        debug!(topic = self.transport.name(), round = self.round.number, "round ended");
    }

    fn other_senders(&self) -> impl Iterator<Item = PartyId> {
        self.transport.group().peers().filter(|&peer| self.round.is_sender(peer))
    }

    fn error(&self, faults: impl IntoIterator<Item = (PartyId, Fault)>) -> Error {
        let step = format!("round {} of {:?}", self.round.number, self.transport.name());
        let error = self.transport.group().error(step, faults);
        warn!(%error, "round failed");
        error
    }
}

/// The messages of a [`Round::exchange`], in the order of their arrival.
#[must_use]
pub struct Inbox<'a, T> {
    steps: Steps<'a, T>,
    gather: Gather<'a, T>,
    faults: Vec<(PartyId, Fault)>,
}

impl<'a, T: Transport> Inbox<'a, T> {
    fn new(steps: Steps<'a, T>, limit: usize) -> Self {
        Self { gather: steps.gather(steps.other_senders(), 0, limit), steps, faults: Vec::new() }
    }

    /// The next message, or `None` once all have come. It is safe to cancel.
    ///
    /// It fails as soon as a sender is known to have failed, or else at the deadline, with all who
    /// are missing. After that it fails for good.
    pub async fn next(&mut self) -> Result<Option<(PartyId, Bytes)>, Error> {
        let next = self.receive().await;
        self.end_if_done();
        next
    }

    /// For protocols that go on without some senders: each sender once, with its message or why
    /// there is none. It gives nothing more once [`next`](Self::next) has failed.
    pub async fn next_or_fault(&mut self) -> Option<(PartyId, Result<Bytes, Fault>)> {
        if !self.faults.is_empty() {
            return None;
        }
        let next = self.gather.next().await;
        self.end_if_done();
        next
    }

    async fn receive(&mut self) -> Result<Option<(PartyId, Bytes)>, Error> {
        if self.faults.is_empty() {
            match self.gather.next().await {
                None => return Ok(None),
                Some((sender, Ok(message))) => return Ok(Some((sender, message))),
                Some((sender, Err(fault))) => self.faults.push((sender, fault)),
            }
            let end = Instant::now() + AFTERMATH;
            while let Ok(Some((sender, outcome))) = timeout_at(end, self.gather.next()).await {
                self.faults.extend(outcome.err().map(|fault| (sender, fault)));
            }
        }
        Err(self.steps.error(self.faults.clone()))
    }

    fn end_if_done(&mut self) {
        if self.steps.turn.is_some() && (self.gather.is_done() || !self.faults.is_empty()) {
            self.steps.log_end();
            self.end();
        }
    }

    fn end(&mut self) {
        self.gather.stop();
        self.steps.turn = None;
    }
}

impl<T> fmt::Debug for Inbox<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").field("round", &self.steps.round).finish_non_exhaustive()
    }
}
