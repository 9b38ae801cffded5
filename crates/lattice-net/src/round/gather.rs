//! Waiting for several senders at once, within a byte budget and a deadline.
//!
//! While any sender waits for room, the budget is spent on at least `budget / limit` transfers, and
//! each of their senders is charged for the time. With a share of `timeout * (budget / limit) / n`
//! each, `f` of `n` parties can hold up the others for `f / n` of a timeout at most.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{AbortHandle, BoxFuture, abortable};
use futures_util::stream::{FuturesUnordered, StreamExt};
use lattice_wire::PartyId;
use tokio::time::{Instant, timeout_at};

use super::{Steps, Tag, Transport};
use crate::Fault;

type FromSender<T> = (PartyId, Result<T, Fault>);

pub(super) struct Gather<'a, T> {
    transport: &'a T,
    tag: Tag,
    limit: usize,
    deadline: Instant,
    /// How long one sender's transfers may keep others waiting, all together.
    share: Duration,

    /// Those whose next message is not yet on offer.
    silent: BTreeSet<PartyId>,
    arrivals: FuturesUnordered<BoxFuture<'a, FromSender<usize>>>,
    /// Those whose messages, of these lengths, wait for room.
    queue: Vec<(PartyId, usize)>,
    transfers: BTreeMap<PartyId, Transfer>,
    fetches: FuturesUnordered<BoxFuture<'a, FromSender<Bytes>>>,
    /// Those whom the deadline overtook.
    overdue: Vec<(PartyId, Fault)>,

    room: usize,
    /// The message that was handed over last counts until the caller comes back for more.
    lent: usize,
    /// A clock that runs only while we wait and the queue does too. Transfers stand still while the
    /// caller works, and that is no sender's fault.
    congestion: Duration,
    shares_left: BTreeMap<PartyId, Duration>,
}

struct Transfer {
    len: usize,
    /// When its sender's share runs out, on the clock of congestion.
    due: Duration,
    abort: AbortHandle,
}

enum Event {
    Arrived(FromSender<usize>),
    Fetched(FromSender<Bytes>),
}

impl<'a, T: Transport> Steps<'a, T> {
    pub(super) fn gather(
        &self,
        from: impl IntoIterator<Item = PartyId>,
        step: u16,
        limit: usize,
    ) -> Gather<'a, T> {
        let (round, transport) = (&self.round, self.transport);
        let (room, parties) = (round.budget.max(limit), transport.group().parties().len());
        let at_once = (room / limit.max(1)).min(parties);
        let mut gather = Gather {
            transport,
            tag: Tag { round: round.number, step },
            limit,
            deadline: self.deadline(step),
            share: round.timeout * at_once as u32 / parties as u32,
            silent: BTreeSet::new(),
            arrivals: FuturesUnordered::new(),
            queue: Vec::new(),
            transfers: BTreeMap::new(),
            fetches: FuturesUnordered::new(),
            overdue: Vec::new(),
            room,
            lent: 0,
            congestion: Duration::ZERO,
            shares_left: BTreeMap::new(),
        };
        gather.expect(from);
        gather
    }
}

impl<'a, T: Transport> Gather<'a, T> {
    /// Waits for one more message from each of these, who have none outstanding.
    pub(super) fn expect(&mut self, senders: impl IntoIterator<Item = PartyId>) {
        let (transport, tag) = (self.transport, self.tag);
        for sender in senders {
            self.silent.insert(sender);
            self.arrivals
                .push(Box::pin(async move { (sender, transport.arrival(sender, tag).await) }));
        }
    }

    pub(super) fn is_done(&self) -> bool {
        self.silent.is_empty()
            && self.queue.is_empty()
            && self.transfers.is_empty()
            && self.overdue.is_empty()
    }

    /// The next sender to deliver or fail. It is safe to cancel.
    pub(super) async fn next(&mut self) -> Option<FromSender<Bytes>> {
        self.room += std::mem::take(&mut self.lent);
        while !self.is_done() {
            if let Some((sender, fault)) = self.overdue.pop() {
                return Some((sender, Err(fault)));
            }
            self.start_transfers();
            match self.wait().await {
                Some(Event::Arrived((sender, len))) => {
                    self.silent.remove(&sender);
                    match len.and_then(|len| Fault::check_len(len, self.limit).map(|()| len)) {
                        Ok(len) => self.queue.push((sender, len)),
                        Err(fault) => return Some((sender, Err(fault))),
                    }
                }
                Some(Event::Fetched((sender, message))) => {
                    let Transfer { len, due, .. } = self.transfers.remove(&sender)?;
                    self.lent = len;
                    self.shares_left.insert(sender, due.saturating_sub(self.congestion));
                    return Some((sender, message));
                }
                None if Instant::now() >= self.deadline => self.stop(),
                None => self
                    .transfers
                    .values()
                    .filter(|transfer| transfer.due <= self.congestion)
                    .for_each(|transfer| transfer.abort.abort()),
            }
        }
        None
    }

    /// Lets go of the transport. All who are outstanding then fail.
    pub(super) fn stop(&mut self) {
        self.arrivals.clear();
        self.fetches.clear();
        let queued = self.queue.drain(..).map(|(sender, _)| sender);
        let begun = std::mem::take(&mut self.transfers).into_keys().chain(queued);
        self.overdue.extend(begun.map(|sender| (sender, Fault::Slow)));
        let silent = std::mem::take(&mut self.silent);
        self.overdue.extend(silent.into_iter().map(|sender| (sender, Fault::Silent)));
    }

    fn start_transfers(&mut self) {
        let (transport, tag) = (self.transport, self.tag);
        self.queue.retain(|&(sender, len)| {
            let Some(room) = self.room.checked_sub(len) else { return true };
            self.room = room;
            let (fetch, abort) = abortable(transport.fetch(sender, tag, len));
            let due = self.congestion + *self.shares_left.get(&sender).unwrap_or(&self.share);
            self.transfers.insert(sender, Transfer { len, due, abort });
            self.fetches.push(Box::pin(async move {
                let message = fetch.await.unwrap_or(Err(Fault::Slow));
                let check = |message: Bytes| Fault::check_len(message.len(), len).map(|()| message);
                (sender, message.and_then(check))
            }));
            false
        });
    }

    /// `None` at the deadline, or when a share runs out.
    async fn wait(&mut self) -> Option<Event> {
        let (since, mut until, mut _stopwatch) = (Instant::now(), self.deadline, None);
        if !self.queue.is_empty() {
            let due = self.transfers.values().map(|transfer| transfer.due).min()?;
            until = until.min(since + due.saturating_sub(self.congestion));
            _stopwatch = Some(Stopwatch { total: &mut self.congestion, since });
        }
        let event = async {
            tokio::select! {
                biased;
                Some(outcome) = self.fetches.next() => Event::Fetched(outcome),
                Some(outcome) = self.arrivals.next() => Event::Arrived(outcome),
            }
        };
        timeout_at(until, event).await.ok()
    }
}

/// Adds its lifetime to a total, so that a cancelled wait counts too.
struct Stopwatch<'a> {
    total: &'a mut Duration,
    since: Instant,
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        *self.total += self.since.elapsed();
    }
}
