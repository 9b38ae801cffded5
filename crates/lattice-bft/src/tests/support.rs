use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use super::tally::Writer;
use crate::simulation::{self, Boot, Simulation};
use crate::{Config, Digest, Error, Event, Keys, Members, Replica};

pub(super) type Net = Simulation<Writer>;

pub(super) const SECOND: Duration = Duration::from_secs(1);
/// Far longer than any recovery takes.
pub(super) const AGES: Duration = Duration::from_secs(600);
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn keys(index: usize) -> Keys {
    static KEYS: LazyLock<Vec<Keys>> = LazyLock::new(|| (0..8).map(simulation::keys).collect());
    KEYS[index].clone()
}

/// Identities 0 to `count - 1`.
pub(super) fn first(count: usize) -> Members {
    static ALL: LazyLock<Vec<Members>> =
        LazyLock::new(|| (1..=8).map(|count| simulation::members(0..count)).collect());
    ALL[count - 1].clone()
}

/// With frequent snapshots, so that short runs prune.
pub(super) fn program(
    index: usize,
    members: Members,
    adjust: impl Fn(&mut Config) + 'static,
) -> impl FnMut(Boot) -> Result<Writer, Error> {
    move |boot| {
        let mut config = Config::new(keys(index), members.clone(), boot.seed);
        (config.snapshot_interval, config.patience) = (5, PATIENCE);
        adjust(&mut config);
        Writer::open(config, boot.storage)
    }
}

pub(super) fn network(seed: u64, count: usize) -> Net {
    let mut net = Net::new(seed);
    for index in 0..count {
        net.add(program(index, first(count), |_| {}));
    }
    net
}

pub(super) fn running(seed: u64, count: usize) -> Net {
    let mut net = network(seed, count);
    advance(&mut net, 0..count, 3);
    net
}

pub(super) fn replica(net: &Net, process: usize) -> &Replica<super::tally::Tally> {
    &net.node(process)
        .unwrap_or_else(|| panic!("{process} is down: {:?}", net.error(process)))
        .replica
}

pub(super) fn height(net: &Net, process: usize) -> u64 {
    net.node(process).map_or(0, |node| node.replica.height())
}

/// Runs until each of these processes is caught up, and has seen this many more entries of each
/// that is a member.
#[track_caller]
pub(super) fn advance(
    net: &mut Net,
    processes: impl IntoIterator<Item = usize> + Clone,
    entries: u64,
) {
    let processes: Vec<_> = processes.into_iter().collect();
    let is_up = |net: &Net| {
        processes.iter().all(|&p| net.node(p).is_some_and(|it| it.replica.is_caught_up()))
    };
    let states = |net: &Net| -> Vec<_> {
        let state =
            |&p: &usize| format!("{:?} {:?}", net.node(p).map(|it| &it.replica), net.error(p));
        processes.iter().map(state).collect()
    };
    assert!(net.run_until(AGES, is_up), "not all caught up: {:#?}", states(net));
    let newest = replica(net, *processes.iter().max_by_key(|&&p| height(net, p)).unwrap());
    let ids = processes.iter().map(|&p| replica(net, p).keys().id());
    let goals: Vec<_> = ids.map(|id| (id, newest.state().count(id) + entries)).collect();
    let has_all = |node: &Writer| {
        let (replica, state) = (&node.replica, node.replica.state());
        goals
            .iter()
            .all(|&(id, goal)| state.count(id) >= goal || replica.members().party(id).is_none())
    };
    let is_done = |net: &Net| processes.iter().all(|&p| net.node(p).is_some_and(has_all));
    assert!(net.run_until(AGES, is_done), "the log has stalled: {:#?}", states(net));
}

/// Every block that two of these processes executed left them in the same state.
#[track_caller]
pub(super) fn assert_agreement(net: &Net, processes: impl IntoIterator<Item = usize>) {
    let mut states = BTreeMap::<u64, Digest>::new();
    let mut chains = Vec::new();
    for process in processes {
        chains.extend(net.node(process).and_then(|node| node.replica.chain()));
        assert!(net.error(process).is_none(), "{process}: {:?}", net.error(process));
        for event in net.events(process) {
            if let Event::Executed { height, output } = event {
                assert_eq!(states.entry(*height).or_insert(*output), output, "height {height}");
            }
        }
    }
    assert!(!states.is_empty());
    // A fork at height 1 gives two chains, which the simulation cannot tell from two logs.
    assert!(chains.iter().all(|chain| *chain == chains[0]), "{chains:?}");
}

pub(super) fn has_event(
    net: &Net,
    process: usize,
    wanted: impl Fn(&Event<Digest>) -> bool,
) -> bool {
    net.events(process).iter().any(wanted)
}
