//! A committee in the simulator, and what must hold of every run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lattice_bft::simulation::{self, Boot, Simulation};
use lattice_bft::{Application, Memory};
use lattice_core::rand_core::SeedableRng;
use lattice_net::Roster;
use rand_chacha::ChaCha20Rng;

use crate::net::machine::Machine;
use crate::net::machine::step::{Kind, Subject};
use crate::net::process::{Actions, Process, Report, Setup};
use crate::net::{Ending, Event, Reason, Settings, SlotResult};
use crate::{Committee, Fault, PartyId};

/// Simulated, so only a stall ever costs it.
pub(super) const PATIENCE: Duration = Duration::from_secs(1800);

pub(super) fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Process `index` is this party of the first roster.
pub(super) fn party(index: usize) -> PartyId {
    PartyId::from_index(index).unwrap()
}

/// Nothing dials these addresses. The golden directory was made with them.
pub(super) fn roster(indices: impl IntoIterator<Item = usize>) -> Roster {
    let mut roster = Roster::new();
    for index in indices {
        let address = format!("127.0.0.1:{}", 27160 + index).parse().unwrap();
        roster
            .add(&format!("v{index}"), address, simulation::identity(index).public().clone())
            .unwrap();
    }
    roster
}

pub(super) fn settings(stakes: &[u64]) -> Settings {
    Settings::new(Committee::new(stakes.len() as u16).unwrap(), stakes.to_vec()).unwrap()
}

type Hook = Arc<Mutex<dyn FnMut(&mut Process, &mut Actions) + Send>>;

/// What a process is started with.
#[derive(Clone)]
pub(super) struct CommandLine {
    pub(super) identity: usize,
    pub(super) roster: Roster,
    pub(super) settings: Settings,
    pub(super) hook: Option<Hook>,
}

pub(super) struct World {
    pub(super) sim: Simulation<Process>,
    lines: Vec<Rc<RefCell<CommandLine>>>,
}

fn boot(
    line: &CommandLine,
    Boot { storage, seed, .. }: Boot,
) -> Result<Process, crate::net::Error> {
    let mut process = Process::open(Setup {
        path: Path::new("simulated"),
        storage,
        keys: simulation::keys(line.identity),
        terms: line.settings.terms(&line.roster)?,
        settings: line.settings.clone(),
        passphrase: None,
        rng: Box::new(ChaCha20Rng::from_seed(seed)),
    })?;
    process.cheat = line.hook.clone().map(attach);
    Ok(process)
}

fn attach(hook: Hook) -> super::Cheat {
    Box::new(move |process, actions| hook.lock().unwrap()(process, actions))
}

/// Each transaction's subject and body.
pub(super) fn posts(actions: &mut Actions) -> impl Iterator<Item = (Subject, &mut Vec<u8>)> {
    actions.transactions.iter_mut().map(|body| (Subject::split(body).unwrap().0, body))
}

pub(super) fn withhold(actions: &mut Actions, mut is_withheld: impl FnMut(Subject) -> bool) {
    actions.transactions.retain(|body| !is_withheld(Subject::split(body).unwrap().0));
}

impl World {
    pub(super) fn empty(seed: u64) -> Self {
        Self { sim: Simulation::new(seed), lines: Vec::new() }
    }

    pub(super) fn new(seed: u64, settings: &Settings) -> Self {
        let (mut world, count) = (Self::empty(seed), settings.stakes.len());
        (0..count)
            .for_each(|index| _ = world.add(index, roster(0..count), settings, Memory::new()));
        world
    }

    pub(super) fn add(
        &mut self,
        identity: usize,
        roster: Roster,
        settings: &Settings,
        disk: Memory,
    ) -> usize {
        let line = Rc::new(RefCell::new(CommandLine {
            identity,
            roster,
            settings: settings.clone(),
            hook: None,
        }));
        self.lines.push(line.clone());
        self.sim.add_with(disk, move |at| boot(&line.borrow(), at))
    }

    /// Lets `hook` see and change all that a process sends, across its restarts.
    pub(super) fn hook(
        &mut self,
        process: usize,
        hook: impl FnMut(&mut Process, &mut Actions) + Send + 'static,
    ) {
        let hook: Hook = Arc::new(Mutex::new(hook));
        self.sim
            .node_mut(process)
            .into_iter()
            .for_each(|node| node.cheat = Some(attach(hook.clone())));
        self.lines[process].borrow_mut().hook = Some(hook);
    }

    pub(super) fn restart(&mut self, process: usize, edit: impl FnOnce(&mut CommandLine)) {
        self.sim.kill(process);
        edit(&mut self.lines[process].borrow_mut());
        self.sim.start(process);
    }

    pub(super) fn replace_disk(&mut self, process: usize, disk: Memory) {
        self.sim.set_storage(process, disk);
        self.sim.start(process);
    }

    pub(super) fn machine(&self, process: usize) -> &Machine {
        self.sim.node(process).expect("it is up").replica.state()
    }

    /// Runs until each of these processes is up and in such a state.
    #[track_caller]
    pub(super) fn until(&mut self, processes: &[usize], holds: impl Fn(&Machine) -> bool) {
        let holds = |sim: &Simulation<Process>, p| {
            sim.node(p).is_some_and(|node| holds(node.replica.state()))
        };
        self.until_sim(|sim| processes.iter().all(|&process| holds(sim, process)));
    }

    #[track_caller]
    pub(super) fn until_sim(&mut self, holds: impl FnMut(&Simulation<Process>) -> bool) {
        assert!(self.sim.run_until(PATIENCE, holds), "a stall:\n{}", self.describe());
    }

    #[track_caller]
    pub(super) fn until_down(&mut self, process: usize) {
        self.until_sim(|sim| !sim.is_up(process));
    }

    /// Runs until all of these have so many more slots than the furthest of them has now.
    #[track_caller]
    pub(super) fn run_slots(&mut self, processes: &[usize], count: u64) {
        let nodes = processes.iter().filter_map(|&process| self.sim.node(process));
        let last = nodes.map(|node| node.replica.state().last_slot()).max().unwrap_or(0) + count;
        self.until(processes, |machine| machine.last_slot() >= last);
    }

    /// Runs until these are the holders of the key in use, by the indices in their names.
    #[track_caller]
    pub(super) fn until_holders(&mut self, holders: &[usize], after_epoch: u64) {
        self.until(holders, |machine| {
            machine.live.as_ref().is_some_and(|live| {
                let names = live.key.holders().map(|holder| live.terms.member(holder).name.clone());
                live.number > after_epoch
                    && names.eq(holders.iter().map(|index| format!("v{index}")))
            })
        });
    }

    pub(super) fn epoch(&self, process: usize) -> u64 {
        self.machine(process).live.as_ref().map_or(0, |live| live.number)
    }

    fn describe(&self) -> String {
        let describe = |process| match self.sim.node(process) {
            None => format!(
                "{process}: down, {:?}, {:?}\n",
                self.sim.error(process),
                self.ending(process)
            ),
            Some(node) => {
                let steps = node.replica.state().steps();
                let steps =
                    steps.iter().map(|it| (it.subject, it.tries.failed, &it.awaited.parties));
                let pending =
                    Vec::from_iter(node.replica.pending().map(|(subject, _)| subject.kind));
                format!(
                    "{process}: {:?} {:?} {pending:?}\n",
                    node.replica.status(),
                    Vec::from_iter(steps)
                )
            }
        };
        (0..self.lines.len()).map(describe).collect()
    }

    pub(super) fn events(&self, process: usize) -> impl Iterator<Item = &Event> {
        self.sim.events(process).iter().filter_map(|report| match report {
            Report::Event(event) => Some(&**event),
            Report::Ended(_) => None,
        })
    }

    pub(super) fn ending(&self, process: usize) -> Option<&Ending> {
        self.sim.events(process).iter().rev().find_map(|report| match report {
            Report::Ended(ending) => Some(ending),
            Report::Event(_) => None,
        })
    }

    pub(super) fn results(&self, process: usize) -> Vec<SlotResult> {
        let result = |event: &Event| match event {
            Event::Slot(result) => Some(SlotResult { audited_here: false, ..result.clone() }),
            _ => None,
        };
        self.events(process).filter_map(result).collect()
    }

    pub(super) fn reasons(&self, process: usize) -> Vec<Reason> {
        let keys = self.events(process).filter_map(|event| match event {
            Event::Key { epoch, reason, .. } => Some((*epoch, *reason)),
            _ => None,
        });
        BTreeMap::from_iter(keys).into_values().collect()
    }

    pub(super) fn blamed(&self, process: usize) -> Vec<(PartyId, Fault)> {
        let blamed = self.events(process).filter_map(|event| match event {
            Event::Blamed(blame) => Some((blame.party, blame.fault)),
            _ => None,
        });
        std::collections::BTreeSet::from_iter(blamed).into_iter().collect()
    }

    /// What holds of honest processes whatever the others do. Gives the results, from slot 1 on.
    ///
    /// The log itself compares the digests of their states in every header.
    #[track_caller]
    pub(super) fn check(&self, honest: &[usize]) -> Vec<SlotResult> {
        let (mut agreed, mut winners) = (BTreeMap::new(), BTreeMap::new());
        for &process in honest {
            assert!(self.sim.error(process).is_none(), "{}", self.describe());
            let mut last = 0;
            for result in self.results(process) {
                assert!(
                    result.slot <= last + 1 || result.epoch == 0,
                    "process {process} lost slot {}",
                    last + 1
                );
                last = last.max(result.slot);
                assert_eq!(*agreed.entry(result.slot).or_insert(result.clone()), result);
            }
            let name = format!("v{}", self.lines[process].borrow().identity);
            for event in self.events(process) {
                if let Event::Lead { slot } = event {
                    assert_eq!(
                        *winners.entry(*slot).or_insert(name.clone()),
                        name,
                        "slot {slot} has two winners"
                    );
                }
            }
            if let Some(machine) = self.sim.node(process).map(|node| node.replica.state()) {
                assert_eq!(
                    Machine::restore(&machine.snapshot()).unwrap().digest(),
                    machine.digest()
                );
            }
        }
        for (slot, winner) in winners {
            let name = agreed.get(&slot).and_then(|result| result.name.as_ref());
            assert!(name.is_none_or(|name| *name == winner), "slot {slot} was drawn twice");
        }
        agreed.into_values().collect()
    }

    /// As [`check`](Self::check), where nobody cheats: no slot is void, and nobody is blamed.
    #[track_caller]
    pub(super) fn check_clean(&self, honest: &[usize]) -> Vec<SlotResult> {
        let results = self.check(honest);
        assert!(results.iter().all(|result| result.leader.is_some()), "{results:?}");
        assert!(honest.iter().all(|&process| self.blamed(process).is_empty()));
        results
    }
}

/// Whether an election of the key in use has this step open.
pub(super) fn is_in(machine: &Machine, kind: Kind) -> bool {
    machine.steps().iter().any(|step| step.subject.kind == kind && step.subject.is_of_slot())
}
