//! One party's links and workers during a run: counting, watching the peers, and leaving.

use std::future::pending;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::{try_join, try_join_all};
use lattice_net::tokio::sync::oneshot;
use lattice_net::{Bytes, Channel, Fault, Network, PartyId, tokio};

use crate::{Error, Phase};

/// How often a party that is getting on with its work says so.
const BEAT: Duration = Duration::from_millis(250);
const WORKING: u8 = 0;
const DONE: u8 = 1;

#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Offline,
    Online,
}

pub(crate) struct Session {
    pub(crate) network: Network,
    /// Our position among the parties of this run.
    pub(crate) me: usize,
    /// A channel that is dropped tells its peer that we have gone, before we can say why.
    opened: Mutex<Vec<Arc<Channel>>>,
    phases: Mutex<[Phase; 2]>,
    /// Counts our finished jobs and received messages.
    own_steps: AtomicU64,
    /// Counts the peers' word of theirs.
    peer_steps: AtomicU64,
    #[cfg(test)]
    pub(crate) probe: Arc<crate::tests::Probe>,
}

/// A channel to each peer, and the phase that its bytes and work count for.
#[derive(Clone)]
pub(crate) struct Lane<'a> {
    pub(crate) session: &'a Session,
    pub(crate) me: usize,
    channels: Vec<Option<Arc<Channel>>>,
    stage: Stage,
    #[cfg(test)]
    pub(crate) name: String,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub(crate) fn new(network: Network) -> Self {
        let group = network.group();
        let me = group.parties().iter().take_while(|&&party| party != group.me()).count();
        let (opened, phases, own_steps, peer_steps) = Default::default();
        Self {
            network,
            me,
            opened,
            phases,
            own_steps,
            peer_steps,
            #[cfg(test)]
            probe: Arc::default(),
        }
    }

    pub(crate) fn parties(&self) -> &[PartyId] {
        self.network.group().parties()
    }

    pub(crate) fn lane(&self, name: &str, stage: Stage) -> Result<Lane<'_>, Error> {
        let mut channels = vec![None; self.parties().len()];
        for (peer, &party) in self.parties().iter().enumerate().filter(|at| at.0 != self.me) {
            let channel = Arc::new(self.network.channel(party, name).map_err(peer_error)?);
            lock(&self.opened).push(channel.clone());
            channels[peer] = Some(channel);
        }
        Ok(Lane {
            session: self,
            me: self.me,
            channels,
            stage,
            #[cfg(test)]
            name: name.to_owned(),
        })
    }

    /// The offline and online counts since the last call.
    pub(crate) fn take_phases(&self) -> [Phase; 2] {
        std::mem::take(&mut lock(&self.phases))
    }

    pub(crate) fn blame(&self, peer: usize, fault: Fault) -> Error {
        let party = self.parties()[peer];
        let member = self.network.group().roster().member(party);
        Error::Peer { party, name: member.map(|at| at.name.clone()).unwrap_or_default(), fault }
    }

    fn steps(&self) -> u64 {
        self.own_steps.load(Relaxed) + self.peer_steps.load(Relaxed)
    }

    /// Repeats a call that has timed out on a live link, for as long as there is reason to.
    ///
    /// One message may wait for many shards and parties, so the network's timeout limits how long
    /// the whole run may stand still, and not each wait.
    async fn patiently<T, F: Future<Output = Result<T, lattice_net::Error>>>(
        &self,
        channel: &Channel,
        has_time: impl Fn() -> bool,
        call: impl Fn() -> F,
    ) -> Result<T, Error> {
        loop {
            let steps = self.steps();
            let error = match call().await {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let fault = error.faults().first().map(|first| &first.fault);
            let is_late = matches!(fault, Some(Fault::Silent | Fault::Slow | Fault::NotReading));
            let is_up = self.network.status(channel.peer()).is_ok();
            if !(is_late && is_up && (self.steps() != steps || has_time())) {
                return Err(peer_error(error));
            }
        }
    }

    /// Runs our part, and succeeds only once every peer has finished its own. A peer that dies
    /// ends this at once, even if we are not waiting for it.
    pub(crate) async fn watched<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let lane = self.lane("status", Stage::Online)?;
        let (channels, is_done) = (lane.channels.iter().flatten(), AtomicBool::new(false));
        let work = async {
            let value = work.await?;
            is_done.store(true, Relaxed);
            for channel in channels.clone() {
                channel.send_bytes(&[DONE][..]).await.map_err(peer_error)?;
            }
            Ok(value)
        };
        let watch = |peer| self.watch(&lane, peer, &is_done);
        let beat = async {
            let mut told = 0;
            while !is_done.load(Relaxed) {
                let steps = self.own_steps.load(Relaxed);
                if std::mem::replace(&mut told, steps) != steps {
                    for channel in channels.clone() {
                        // A peer that has gone is reported by its watch.
                        let _ = channel.send_bytes(&[WORKING][..]).await;
                    }
                }
                tokio::time::sleep(BEAT).await;
            }
            pending().await
        };
        tokio::select! {
            biased;
            result = try_join(try_join_all(lane.peers().map(watch)), work) => Ok(result?.1),
            never = beat => never,
        }
    }

    async fn watch(&self, lane: &Lane<'_>, peer: usize, is_done: &AtomicBool) -> Result<(), Error> {
        let channel = lane.channel(peer);
        loop {
            // While we work, a stall is for the wait that suffers it to report.
            let has_time = || !is_done.load(Relaxed);
            let word = self.patiently(channel, has_time, || channel.receive_bytes(1)).await?;
            self.peer_steps.fetch_add(1, Relaxed);
            match *word {
                [WORKING] => {}
                [DONE] => return Ok(()),
                _ => return Err(lane.malformed(peer, "its status is unknown")),
            }
        }
    }

    /// Closes the links, or tells the peers why we stop.
    pub(crate) async fn leave<T>(self, result: Result<T, Error>) -> Result<T, Error> {
        let result = result.map_err(|error| self.first_cause(error));
        match result.as_ref().err().map(Error::public_reason) {
            Some(reason) => self.network.abort(reason).await,
            // All have said that they are done, so a link that breaks now changes nothing.
            None => drop(self.network.close().await),
        }
        result
    }

    /// Prefers a death that we have seen to a peer's report of it.
    fn first_cause(&self, error: Error) -> Error {
        if !matches!(error, Error::Peer { fault: Fault::Stopped(_), .. }) {
            return error;
        }
        let death = |(peer, &party): (usize, &PartyId)| match self.network.status(party) {
            Err(fault @ (Fault::Closed | Fault::Silent)) => Some(self.blame(peer, fault)),
            _ => None,
        };
        self.parties().iter().enumerate().find_map(death).unwrap_or(error)
    }
}

impl Lane<'_> {
    pub(crate) fn in_stage(&self, stage: Stage) -> Self {
        Self { stage, ..self.clone() }
    }

    pub(crate) fn peers(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let me = self.me;
        (0..self.channels.len()).filter(move |&peer| peer != me)
    }

    fn channel(&self, peer: usize) -> &Channel {
        self.channels[peer].as_ref().expect("no party writes to itself")
    }

    fn count(&self, update: impl FnOnce(&mut Phase)) {
        update(&mut lock(&self.session.phases)[self.stage as usize]);
    }

    pub(crate) fn malformed(&self, peer: usize, what: impl ToString) -> Error {
        self.session.blame(peer, Fault::Malformed(what.to_string()))
    }

    /// Queues a message, unless it is empty.
    pub(crate) async fn send(&self, peer: usize, message: impl Into<Bytes>) -> Result<(), Error> {
        let (channel, message) = (self.channel(peer), message.into());
        if message.is_empty() {
            return Ok(());
        }
        #[cfg(test)]
        let message = self.session.probe.sending(message).await;
        #[cfg(feature = "fuzzing")]
        let message = crate::fuzzing::carry(self.me, message);
        self.count(|phase| phase.sent += message.len() as u64);
        self.session.patiently(channel, || false, || channel.send_bytes(message.clone())).await
    }

    /// The next message, which must have this length. An empty one was never sent.
    pub(crate) async fn receive(&self, peer: usize, len: usize) -> Result<Bytes, Error> {
        let message = if len > 0 { self.receive_up_to(peer, len).await? } else { Bytes::new() };
        match message.len() {
            short if short < len => {
                Err(self.malformed(peer, format!("{short} bytes came for {len}")))
            }
            _ => Ok(message),
        }
    }

    pub(crate) async fn receive_up_to(&self, peer: usize, limit: usize) -> Result<Bytes, Error> {
        let channel = self.channel(peer);
        let message =
            self.session.patiently(channel, || false, || channel.receive_bytes(limit)).await?;
        self.session.own_steps.fetch_add(1, Relaxed);
        self.count(|phase| phase.received += message.len() as u64);
        #[cfg(test)]
        self.session.probe.received(&self.name, self.stage, peer, &message);
        Ok(message)
    }

    /// Runs a job on rayon's threads, and skips it if the run has ended before its turn.
    pub(crate) async fn work<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let (finished, result) = oneshot::channel();
        rayon::spawn(move || {
            if !finished.is_closed() {
                let start = Instant::now();
                let _ = finished.send((catch_unwind(AssertUnwindSafe(job)), start.elapsed()));
            }
        });
        let (value, time) = result.await.expect("a job that is awaited is never skipped");
        self.session.own_steps.fetch_add(1, Relaxed);
        self.count(|phase| phase.work += time);
        value.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// As [`work`](Self::work), for a job that reads something shared.
    pub(crate) async fn work_on<S: Send + Sync + 'static, T: Send + 'static>(
        &self,
        shared: &Arc<S>,
        job: impl FnOnce(&S) -> T + Send + 'static,
    ) -> T {
        let shared = shared.clone();
        self.work(move || job(&shared)).await
    }
}

/// Runs a job that waits for the disk.
pub(crate) async fn on_disk<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(job).await)
}

/// The result of a task that nobody cancels.
pub(crate) fn joined<T>(result: Result<T, tokio::task::JoinError>) -> T {
    result.unwrap_or_else(|error| resume_unwind(error.into_panic()))
}

fn peer_error(error: lattice_net::Error) -> Error {
    match error.faults() {
        [only] => {
            Error::Peer { party: only.party, name: only.name.clone(), fault: only.fault.clone() }
        }
        _ => Error::Network(error),
    }
}
