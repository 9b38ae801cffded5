//! Runs [`Node`]s in one thread, on a network and disks whose faults follow from a seed.
//!
//! Time is simulated, so a timeout costs nothing. The simulation watches all links, and panics if
//! the log forks or if a process that has kept its disk signs two votes in one round.

mod faults;
mod identities;
mod network;
mod oracle;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub use self::identities::{identity, keys, members, verifier};
use self::network::{Delivery, Network};
use self::oracle::Oracle;
use crate::members::{Members, NodeId};
use crate::node::{Node, Runner};
use crate::storage::Memory;

/// What a process is given at each start.
#[derive(Debug)]
pub struct Boot {
    /// Its number, from 0 in the order of adding.
    pub process: usize,
    /// Its disk.
    pub storage: Arc<Memory>,
    /// Randomness that is new at each start.
    pub seed: [u8; 32],
}

type Program<N> = Box<dyn FnMut(Boot) -> Result<N, <N as Node>::Error>>;

struct Process<N: Node> {
    program: Program<N>,
    storage: Arc<Memory>,
    runner: Option<Runner<N>>,
    /// Counts its ends, so that nothing meant for one run reaches the next.
    life: u64,
    /// Its identity and those that it links to, while it is up.
    id: Option<NodeId>,
    peers: BTreeSet<NodeId>,
    wakes_at: Option<Duration>,
    events: Vec<N::Event>,
    error: Option<N::Error>,
}

enum Action<N: Node> {
    /// Each of these three is for one life of a process.
    Start(usize, u64),
    Wake(usize, u64),
    Command(usize, u64, N::Command),
    Network(Delivery),
}

/// Processes, the links between them, and a clock.
///
/// Processes are numbered from 0. Two whose replicas have one identity are twins: a corrupt member
/// that tells different peers different things.
pub struct Simulation<N: Node> {
    rng: ChaCha8Rng,
    now: Duration,
    /// By time, and then by the order of scheduling.
    agenda: BTreeMap<(Duration, u64), Action<N>>,
    scheduled: u64,
    processes: Vec<Process<N>>,
    network: Network,
    oracle: Oracle,
}

impl<N: Node> Simulation<N> {
    /// With no process. Messages take 1 to 20 ms, and none is lost.
    pub fn new(seed: u64) -> Self {
        let (now, agenda, scheduled, processes, network, oracle) = Default::default();
        Self {
            rng: ChaCha8Rng::seed_from_u64(seed),
            now,
            agenda,
            scheduled,
            processes,
            network,
            oracle,
        }
    }

    /// Adds a process with an empty disk, starts it, and gives its number. `program` makes its
    /// node at each start.
    pub fn add(&mut self, program: impl FnMut(Boot) -> Result<N, N::Error> + 'static) -> usize {
        self.add_with(Memory::new(), program)
    }

    /// As [`add`](Self::add), with this disk.
    pub fn add_with(
        &mut self,
        storage: Memory,
        program: impl FnMut(Boot) -> Result<N, N::Error> + 'static,
    ) -> usize {
        self.processes.push(Process {
            program: Box::new(program),
            storage: Arc::new(storage),
            runner: None,
            life: 0,
            id: None,
            peers: BTreeSet::new(),
            wakes_at: None,
            events: Vec::new(),
            error: None,
        });
        self.start(self.processes.len() - 1);
        self.processes.len() - 1
    }

    /// The simulated time.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Lets this much time pass.
    pub fn run_for(&mut self, duration: Duration) {
        self.run_until(duration, |_| false);
    }

    /// Runs until `is_done`, or for at most `limit`, and says whether it is done.
    pub fn run_until(&mut self, limit: Duration, mut is_done: impl FnMut(&Self) -> bool) -> bool {
        let end = self.now + limit;
        while !is_done(self) {
            let Some(next) = self.agenda.first_entry().filter(|next| next.key().0 <= end) else {
                self.now = end;
                return false;
            };
            let ((time, _), action) = next.remove_entry();
            self.now = time;
            self.perform(action);
        }
        true
    }

    /// Starts a process, unless it is up.
    pub fn start(&mut self, process: usize) {
        let (mut seed, tear) = ([0; 32], self.rng.next_u64());
        self.rng.fill_bytes(&mut seed);
        let it = &mut self.processes[process];
        if it.runner.is_some() {
            return;
        }
        it.storage.reboot(tear);
        match (it.program)(Boot { process, storage: it.storage.clone(), seed }) {
            Ok(mut node) => {
                (it.id, it.error) = (Some(node.replica().keys().id()), None);
                it.runner = Some(Runner::new(node));
                // The caller may yet set the node up, or cut its links.
                self.wake(process, self.now);
            }
            Err(error) => self.fail(process, error),
        }
    }

    /// Ends a process at once.
    pub fn kill(&mut self, process: usize) {
        self.end(process, false);
    }

    /// Whether a process is running.
    pub fn is_up(&self, process: usize) -> bool {
        self.processes[process].runner.is_some()
    }

    /// Gives a command to a process, if it is up.
    pub fn command(&mut self, process: usize, command: N::Command) {
        self.turn(process, vec![command]);
    }

    /// The node of a process that is up.
    pub fn node(&self, process: usize) -> Option<&N> {
        self.processes[process].runner.as_ref().map(|runner| &runner.node)
    }

    /// As [`node`](Self::node). The node runs as soon as the simulation goes on.
    pub fn node_mut(&mut self, process: usize) -> Option<&mut N> {
        self.wake(process, self.now);
        let node = &mut self.processes[process].runner.as_mut()?.node;
        node.replica().set_time(self.now);
        Some(node)
    }

    /// All that a process has emitted, across its restarts.
    pub fn events(&self, process: usize) -> &[N::Event] {
        &self.processes[process].events
    }

    /// As [`events`](Self::events), and forgets them.
    pub fn take_events(&mut self, process: usize) -> Vec<N::Event> {
        std::mem::take(&mut self.processes[process].events)
    }

    /// Why a process ended, unless it was killed or its disk was made to fail.
    pub fn error(&self, process: usize) -> Option<&N::Error> {
        self.processes[process].error.as_ref()
    }

    fn schedule(&mut self, time: Duration, action: Action<N>) {
        self.scheduled += 1;
        self.agenda.insert((time.max(self.now), self.scheduled), action);
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.rng.next_u64() % bound.max(1)
    }

    /// A time in this range from now.
    fn later(&mut self, range: Range<Duration>) -> Duration {
        let spread = self.below(range.end.saturating_sub(range.start).as_micros() as u64);
        self.now + range.start + Duration::from_micros(spread)
    }

    fn wake(&mut self, process: usize, time: Duration) {
        let (it, time) = (&mut self.processes[process], time.max(self.now));
        if it.runner.is_some() && it.wakes_at.is_none_or(|other| time < other) {
            it.wakes_at = Some(time);
            let life = it.life;
            self.schedule(time, Action::Wake(process, life));
        }
    }

    fn perform(&mut self, action: Action<N>) {
        match action {
            Action::Network(delivery) => self.deliver(delivery),
            Action::Start(process, life)
            | Action::Wake(process, life)
            | Action::Command(process, life, _)
                if life != self.processes[process].life => {}
            Action::Start(process, _) => self.start(process),
            Action::Command(process, _, command) => self.turn(process, vec![command]),
            Action::Wake(process, _) => {
                if self.processes[process].wakes_at.take_if(|time| *time == self.now).is_some() {
                    self.turn(process, Vec::new());
                }
            }
        }
    }

    fn turn(&mut self, process: usize, commands: Vec<N::Command>) {
        let it = &mut self.processes[process];
        let Some(runner) = &mut it.runner else { return };
        let outcome = runner.turn(self.now, commands);
        it.events.append(&mut runner.cx.events);
        if let Err(error) = outcome {
            return self.fail(process, error);
        }
        let (jobs, replica) = (std::mem::take(&mut runner.cx.jobs), runner.node.replica());
        let (id, transmissions) = (replica.keys().id(), replica.take_transmissions());
        let have_peers_changed = replica.take_roster_change();
        if have_peers_changed {
            it.peers = replica.rosters().flat_map(Members::ids).copied().collect();
        }
        let (life, deadline, is_done) = (it.life, runner.deadline(), runner.is_done());
        if have_peers_changed {
            self.review_links();
        }
        self.oracle.watch(process, id, &transmissions);
        transmissions.into_iter().for_each(|transmission| self.transmit(process, transmission));
        for job in jobs {
            let time = self.later(Duration::ZERO..Duration::from_millis(10));
            self.schedule(time, Action::Command(process, life, job()));
        }
        match deadline {
            _ if is_done => self.end(process, true),
            // A real clock moves even for a node that is always due.
            Some(time) => self.wake(process, time.max(self.now + Duration::from_micros(10))),
            None => {}
        }
    }

    fn fail(&mut self, process: usize, error: N::Error) {
        self.kill(process);
        if self.processes[process].storage.has_failed() {
            let time = self.later(Duration::from_millis(10)..Duration::from_millis(500));
            self.schedule(time, Action::Start(process, self.processes[process].life));
        } else {
            self.processes[process].error = Some(error);
        }
    }

    fn end(&mut self, process: usize, is_orderly: bool) {
        let it = &mut self.processes[process];
        (it.runner, it.id, it.wakes_at, it.life) = (None, None, None, it.life + 1);
        it.peers.clear();
        self.drop_links(process, is_orderly);
    }
}

impl<N: Node> fmt::Debug for Simulation<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("now", &self.now).finish_non_exhaustive()
    }
}
