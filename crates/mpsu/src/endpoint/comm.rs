//! What the phases send, receive, compute and draw through, and what that costs.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use lattice_net::tokio::sync::oneshot;
use lattice_net::{Bytes, Fault};

use super::{Duplex, Endpoint, Generator, lock};
use crate::Error;

/// What one phase cost one party.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Phase {
    /// The time by the clock, if the phase ran by itself. Without a prepared batch the phases
    /// take turns, shard by shard, and only `work` tells them apart.
    pub elapsed: Option<Duration>,
    /// The sum of the times that this phase's jobs took on the worker threads.
    pub work: Duration,
    /// The bytes of the messages sent to all peers, without the framing of links and TLS.
    pub sent: u64,
    /// The bytes of the messages received, in the same way.
    pub received: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum PhaseName {
    Offline,
    Online,
}

/// A communicator: one channel to each peer, and the phase that its bytes and work count for.
pub(crate) struct Comm<'a> {
    pub(crate) endpoint: &'a Endpoint,
    pub(crate) me: usize,
    pub(super) channels: Vec<Option<Arc<dyn Duplex>>>,
    pub(crate) phase: PhaseName,
}

impl Comm<'_> {
    pub(crate) fn rng(&self, purpose: &'static str) -> Generator {
        (self.endpoint.randomness)(purpose)
    }

    pub(crate) fn peers(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let me = self.me;
        (0..self.channels.len()).filter(move |&peer| peer != me)
    }

    pub(super) fn channel(&self, peer: usize) -> &dyn Duplex {
        self.channels[peer].as_deref().expect("no party writes to itself")
    }

    fn count(&self, update: impl FnOnce(&mut Phase)) {
        update(&mut lock(&self.endpoint.phases)[self.phase as usize]);
    }

    pub(crate) fn malformed(&self, peer: usize, what: impl ToString) -> Error {
        self.endpoint.blame(peer, Fault::Malformed(what.to_string()))
    }

    /// Queues a message, unless it is empty.
    pub(crate) async fn send(&self, peer: usize, message: impl Into<Bytes>) -> Result<(), Error> {
        let (channel, message) = (self.channel(peer), message.into());
        if message.is_empty() {
            return Ok(());
        }
        self.count(|phase| phase.sent += message.len() as u64);
        self.endpoint.patiently(peer, || false, || channel.write(message.clone())).await
    }

    /// The next message, which must have this length. An empty one was never sent.
    pub(crate) async fn receive(&self, peer: usize, len: usize) -> Result<Bytes, Error> {
        let message = if len > 0 { self.receive_up_to(peer, len).await? } else { Bytes::new() };
        if message.len() < len {
            return Err(self.malformed(peer, format!("{} bytes came for {len}", message.len())));
        }
        Ok(message)
    }

    pub(crate) async fn receive_up_to(&self, peer: usize, limit: usize) -> Result<Bytes, Error> {
        let channel = self.channel(peer);
        let message = self.endpoint.patiently(peer, || false, || channel.read(limit)).await?;
        self.endpoint.own_steps.fetch_add(1, Relaxed);
        self.count(|phase| phase.received += message.len() as u64);
        Ok(message)
    }

    /// Runs a job with [`compute`], and counts its time.
    pub(crate) async fn work<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let (value, time) = compute(job).await;
        self.endpoint.own_steps.fetch_add(1, Relaxed);
        self.count(|phase| phase.work += time);
        value
    }
}

/// Runs a job on rayon's threads, and skips it if nobody waits for it by its turn.
pub(crate) async fn compute<T: Send + 'static>(
    job: impl FnOnce() -> T + Send + 'static,
) -> (T, Duration) {
    let (finished, result) = oneshot::channel();
    rayon::spawn(move || {
        if !finished.is_closed() {
            let start = Instant::now();
            let _ = finished.send((catch_unwind(AssertUnwindSafe(job)), start.elapsed()));
        }
    });
    let (value, time) = result.await.expect("a job that is awaited is never skipped");
    (value.unwrap_or_else(|panic| resume_unwind(panic)), time)
}
