//! One party's end of the links during a run: its channels, watching the peers, and leaving.

mod comm;

use std::future::pending;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::{BoxFuture, try_join, try_join_all};
use lattice_core::rand_core::CryptoRng;
use lattice_net::tokio::{select, time::sleep};
use lattice_net::{Bytes, Channel, Fault, Network, PartyId};

pub use self::comm::Phase;
pub(crate) use self::comm::{Comm, PhaseName, compute};
use crate::Error;

/// How often a party that is getting on with its work says so.
const BEAT: Duration = Duration::from_millis(250);
const WORKING: u8 = 0;
const DONE: u8 = 1;

pub(crate) type Generator = Box<dyn CryptoRng + Send>;
/// Gives a new generator at each call, for the purpose that it names.
pub(crate) type Randomness = Arc<dyn Fn(&'static str) -> Generator + Send + Sync>;
pub(crate) type Work<'a, T> = BoxFuture<'a, Result<T, Error>>;
pub(crate) type Pending<'a, T> = BoxFuture<'a, Result<T, lattice_net::Error>>;
/// Makes what a run talks through from a channel and its name.
pub(crate) type Adapter = Box<dyn Fn(Channel, &str) -> Arc<dyn Duplex> + Send + Sync>;

/// Messages to and from one peer, in order.
pub(crate) trait Duplex: Send + Sync {
    fn write(&self, message: Bytes) -> Pending<'_, ()>;
    fn read(&self, limit: usize) -> Pending<'_, Bytes>;
}

impl Duplex for Channel {
    fn write(&self, message: Bytes) -> Pending<'_, ()> {
        Box::pin(self.send_bytes(message))
    }

    fn read(&self, limit: usize) -> Pending<'_, Bytes> {
        Box::pin(self.receive_bytes(limit))
    }
}

pub(crate) struct Endpoint {
    pub(crate) network: Network,
    /// Our position among the parties of this run.
    pub(crate) me: usize,
    pub(crate) randomness: Randomness,
    pub(crate) adapter: Adapter,
    /// A channel that is dropped tells its peer that we have gone, before we can say why.
    opened: Mutex<Vec<Arc<dyn Duplex>>>,
    phases: Mutex<[Phase; 2]>,
    /// Counts our finished jobs and received messages.
    own_steps: AtomicU64,
    /// Counts the peers' word of theirs.
    peer_steps: AtomicU64,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Endpoint {
    pub(crate) fn new(network: Network, randomness: Randomness) -> Self {
        let group = network.group();
        let me = group.parties().iter().take_while(|&&party| party != group.me()).count();
        let adapter: Adapter = Box::new(|channel, _| Arc::new(channel));
        let (opened, phases, own_steps, peer_steps) = Default::default();
        Self { network, me, randomness, adapter, opened, phases, own_steps, peer_steps }
    }

    pub(crate) fn parties(&self) -> &[PartyId] {
        self.network.group().parties()
    }

    pub(crate) fn open(&self, name: &str, phase: PhaseName) -> Result<Comm<'_>, Error> {
        let mut channels = vec![None; self.parties().len()];
        for (peer, &party) in self.parties().iter().enumerate().filter(|at| at.0 != self.me) {
            let channel = self.network.channel(party, name).map_err(peer_error)?;
            let channel = (self.adapter)(channel, name);
            lock(&self.opened).push(channel.clone());
            channels[peer] = Some(channel);
        }
        Ok(Comm { endpoint: self, me: self.me, channels, phase })
    }

    /// All are opened at once, so that no shard waits for the credit of its channels.
    pub(crate) fn open_shards(&self, shards: usize) -> Result<Vec<Comm<'_>>, Error> {
        (0..shards).map(|index| self.open(&format!("shard {index}"), PhaseName::Offline)).collect()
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
    async fn patiently<'a, T>(
        &self,
        peer: usize,
        has_time: impl Fn() -> bool,
        call: impl Fn() -> Pending<'a, T>,
    ) -> Result<T, Error> {
        loop {
            let steps = self.steps();
            let error = match call().await {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let fault = error.faults().first().map(|first| &first.fault);
            let is_late = matches!(fault, Some(Fault::Silent | Fault::Slow | Fault::NotReading));
            let is_up = self.network.status(self.parties()[peer]).is_ok();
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
        let comm = self.open("status", PhaseName::Online)?;
        let (channels, is_done) = (comm.channels.iter().flatten(), AtomicBool::new(false));
        let work = async {
            let value = work.await?;
            is_done.store(true, Relaxed);
            for channel in channels.clone() {
                channel.write(Bytes::from_static(&[DONE])).await.map_err(peer_error)?;
            }
            Ok(value)
        };
        let watch = |peer| self.watch(&comm, peer, &is_done);
        let beat = async {
            let mut told = 0;
            while !is_done.load(Relaxed) {
                let steps = self.own_steps.load(Relaxed);
                if std::mem::replace(&mut told, steps) != steps {
                    for channel in channels.clone() {
                        // A peer that has gone is reported by its watch.
                        let _ = channel.write(Bytes::from_static(&[WORKING])).await;
                    }
                }
                sleep(BEAT).await;
            }
            pending().await
        };
        select! {
            biased;
            result = try_join(try_join_all(comm.peers().map(watch)), work) => Ok(result?.1),
            never = beat => never,
        }
    }

    async fn watch(&self, comm: &Comm<'_>, peer: usize, is_done: &AtomicBool) -> Result<(), Error> {
        loop {
            // While we work, a stall is for the wait that suffers it to report.
            let has_time = || !is_done.load(Relaxed);
            let word = self.patiently(peer, has_time, || comm.channel(peer).read(1)).await?;
            self.peer_steps.fetch_add(1, Relaxed);
            match *word {
                [WORKING] => {}
                [DONE] => return Ok(()),
                _ => return Err(comm.malformed(peer, "its status is unknown")),
            }
        }
    }

    /// Closes the links, or tells the peers why we stop.
    pub(crate) async fn leave<T>(self, result: Result<T, Error>) -> Result<T, Error> {
        let result = result.map_err(|error| self.first_cause(error));
        match result.as_ref().err().map(Error::public_reason) {
            Some(reason) => {
                tracing::warn!(%reason, "stopping the union");
                self.network.abort(reason).await;
            }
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

fn peer_error(error: lattice_net::Error) -> Error {
    let [only] = error.faults() else { return Error::Network(error) };
    Error::Peer { party: only.party, name: only.name.clone(), fault: only.fault.clone() }
}
