//! A validator on real links and a real disk.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use lattice_bft::{Directory, Keys};
use lattice_net::{Identity, Options, PeerFault, Roster, UsageError};
use lattice_store::require_modes;
use tokio::runtime::Builder;

use super::error::Error;
use super::event::{Ending, Event, Metrics};
use super::process::{Command, Process, Report, Setup, Shared, lock};
use super::settings::Settings;
use crate::system_rng;

/// How long the file `state` may lag behind the slots that the host has been told of.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

/// One validator, which holds the lock on its state directory.
pub struct Node {
    identity: Identity,
    options: Options,
    process: Process,
    handle: Handle,
}

impl Node {
    /// Opens a state directory, or makes one if `path` is new or empty.
    ///
    /// The directory is bound to the identity. With a `passphrase`, its seeds are stored under it.
    /// One that was restored from a backup or wiped catches up from the others before it signs
    /// anything, and one from release 0.1.0 goes on from its last slot.
    pub fn open(
        path: impl AsRef<Path>,
        identity: &Identity,
        roster: &Roster,
        settings: Settings,
        passphrase: Option<&[u8]>,
    ) -> Result<Self, Error> {
        let (path, keys, options) = (path.as_ref(), Keys::new(identity.clone()), settings.links());
        let terms = settings.terms(roster)?;
        if !settings.change.iter().chain([&terms]).any(|it| it.members.party(keys.id()).is_some()) {
            let stranger = UsageError::KeyNotInRoster(identity.public().fingerprint());
            return Err(lattice_net::Error::from(stranger).into());
        }
        if passphrase.is_none() && !path.join("state").exists() {
            require_modes(path)?;
        }
        let (storage, rng) = (Arc::new(Directory::open(path)?), Box::new(system_rng()));
        let process =
            Process::open(Setup { path, storage, keys, terms, settings, passphrase, rng })?;
        let handle = Handle(Arc::new(Remote {
            metrics: process.shared.metrics.clone(),
            running: OnceLock::new(),
            early: Mutex::default(),
        }));
        Ok(Self { identity: identity.clone(), options, process, handle })
    }

    /// The means to give it payloads, to read its metrics and to stop it.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Makes a key whenever one is needed, and holds elections until the last slot or for ever.
    ///
    /// It blocks, so from async code use `spawn_blocking`. Only `host` runs on the calling thread.
    /// The validator goes on meanwhile, until 1,024 events wait for it.
    pub fn run(self, mut host: impl FnMut(Event) -> io::Result<()>) -> Result<Ending, Error> {
        let Self { identity, options, process, handle } = self;
        let workers = rayon::current_num_threads().min(2);
        let runtime = Builder::new_multi_thread().worker_threads(workers).enable_all().build();
        let (runtime, Shared { state, .. }) =
            (runtime.map_err(Error::Host)?, process.shared.clone());
        let mut running =
            runtime.block_on(lattice_bft::net::start(process, &identity, &options))?;
        handle.connect(running.handle());

        let (mut ending, mut saved) = (Ending::Stopped, Instant::now());
        let mut relay = || {
            while let Some(report) = runtime.block_on(running.next())? {
                match report {
                    Report::Ended(how) => ending = how,
                    Report::Event(event) => {
                        let slot = if let Event::Slot(result) = &*event { result.slot } else { 0 };
                        host(*event).map_err(Error::Host)?;
                        lock(&state).report(slot);
                    }
                }
                if saved.elapsed() >= SAVE_INTERVAL {
                    saved = Instant::now();
                    lock(&state).save()?;
                }
            }
            Ok::<(), Error>(())
        };
        let (relayed, saved) = (relay(), lock(&state).save());
        let closed = runtime.block_on(running.close());
        relayed.and(saved).and(closed).map(|()| ending)
    }
}

lattice_core::redacted_debug!(Node, |node| { identity: node.identity });

/// Reaches a validator from any thread, also from its host's callback. Clones share it.
#[derive(Clone)]
pub struct Handle(Arc<Remote>);

struct Remote {
    metrics: Arc<Mutex<Metrics>>,
    running: OnceLock<lattice_bft::net::Handle<Process>>,
    /// What was asked before the validator ran.
    early: Mutex<Vec<Command>>,
}

impl Handle {
    /// Gives the digest that our claim of a slot is to bind, before or after [`Event::Lead`]. It
    /// is ignored if we do not lead that slot, or have claimed it.
    pub fn payload(&self, slot: u64, digest: [u8; 32]) {
        self.send(Command::Payload(slot, digest));
    }

    /// Ends [`Node::run`] in good order.
    pub fn stop(&self) {
        self.send(Command::Stop);
    }

    /// The validator's gauges and counters as they are now.
    pub fn metrics(&self) -> Metrics {
        let mut metrics = *lock(&self.0.metrics);
        if let Some(traffic) = self.0.running.get().map(lattice_bft::net::Handle::traffic) {
            (metrics.bytes_sent, metrics.bytes_received) = (traffic.sent, traffic.received);
        }
        metrics
    }

    /// The validators that we have no link to, and why. It answers after [`Node::run`] too.
    pub fn absent(&self) -> Vec<PeerFault> {
        self.0.running.get().map_or_else(Vec::new, lattice_bft::net::Handle::absent)
    }

    fn send(&self, command: Command) {
        let mut early = lock(&self.0.early);
        match self.0.running.get() {
            Some(running) => running.command(command),
            None => early.push(command),
        }
    }

    fn connect(&self, running: lattice_bft::net::Handle<Process>) {
        let mut early = lock(&self.0.early);
        let running = self.0.running.get_or_init(|| running);
        early.drain(..).for_each(|command| running.command(command));
    }
}

lattice_core::redacted_debug!(Handle, |handle| { is_running: handle.0.running.get().is_some() });
