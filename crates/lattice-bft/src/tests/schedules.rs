//! Seeded schedules of partitions, loss, crashes, lost disks and twins. The simulation itself
//! panics on a fork and on a second signature, and `advance` on a stall.

use std::ops::Range;

use super::liars::say;
use super::support::*;
use super::tally::{CAN_WAIT, Command, entry};
use crate::message::{Packet, Progress};
use crate::simulation::members;
use crate::{Event, Memory};

/// Gives how many double signers were reported.
fn schedule(seed: u64) -> usize {
    let count = [4, 7, 4, 4, 3, 7, 4, 2][seed as usize % 8];
    let faults = first(count).faults();
    // The faulty are the first members. Each is twinned, wiped or restored.
    let twins = (seed / 8 % (faults as u64 + 1)) as usize;
    let mut net = network(seed, count);
    for index in 0..twins {
        net.add(program(index, first(count), |_| {}));
    }
    let all: Vec<_> = (0..count + twins).collect();

    net.shake(10 * SECOND, &all);
    let backups: Vec<_> =
        (twins..faults).map(|process| (process, net.storage(process).copy())).collect();
    if seed.is_multiple_of(5) {
        net.command(count - 1, Command::Propose(members((0..count).rev())));
    }
    net.run_for(3 * SECOND);
    lie(&mut net, 0..twins, seed);
    net.shake(10 * SECOND, &all);
    for (process, backup) in backups {
        net.set_storage(process, if seed.is_multiple_of(3) { backup } else { Memory::new() });
    }
    net.shake(20 * SECOND, &all);

    net.run_for(SECOND / 10);
    lie(&mut net, 0..twins, seed);
    advance(&mut net, twins..count, 2);
    assert_agreement(&net, twins..count);
    let events = (twins..count).flat_map(|process| net.events(process));
    events.filter(|event| matches!(event, Event::SignedTwice { .. })).count()
}

/// Twins run honest code, so their lies about how far they are come from here.
fn lie(net: &mut Net, liars: Range<usize>, seed: u64) {
    for (liar, process) in liars.flat_map(|liar| (0..4).map(move |process| (liar, process))) {
        let chain = net.node(process).and_then(|node| node.replica.chain());
        let height = [0, 3, u64::MAX][(seed / 3 % 3) as usize];
        let progress = Progress { chain, height, hash: None, voting: true, started: true };
        for packet in [Packet::Progress(Progress::default()), Packet::History(progress, None)] {
            say(net, process, liar, &packet);
        }
    }
}

fn run(seeds: Range<u64>) {
    let run_one = |seed| {
        std::panic::catch_unwind(|| schedule(seed)).unwrap_or_else(|_| panic!("seed {seed}"))
    };
    assert!(seeds.map(run_one).sum::<usize>() > 0, "no twin ever contradicted itself");
}

#[test]
fn a_few_schedules_neither_fork_nor_stall() {
    run(0..48);
}

#[test]
#[ignore = "takes minutes"]
fn thousands_of_schedules_neither_fork_nor_stall() {
    run(48..3048);
}

#[test]
fn a_seed_fixes_the_whole_run() {
    let run = |seed| {
        let mut net = network(seed, 4);
        net.shake(10 * SECOND, &[0, 1, 2, 3]);
        advance(&mut net, 0..4, 2);
        (net.now(), net.received(0), net.take_events(0))
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn a_member_that_is_down_costs_no_timeout() {
    let mut net = running(1, 4);
    net.kill(3);
    let pace = SECOND / 100;
    (0..3).for_each(|process| net.command(process, Command::Pace(Some(pace))));
    net.run_for(SECOND);
    let before = height(&net, 0);
    net.run_for(10 * SECOND);
    // A timeout at every fourth height would allow 20 blocks.
    assert!(height(&net, 0) > before + 100, "{} blocks", height(&net, 0) - before);
}

#[test]
fn one_cut_link_of_four_stops_nobody() {
    for (one, other) in [(0, 1), (0, 2), (1, 3)] {
        let mut net = network(2, 4);
        net.cut(one, other);
        advance(&mut net, 0..4, 10);
        assert_agreement(&net, 0..4);
    }
}

#[test]
fn an_idle_log_makes_no_block_and_sends_nothing() {
    let mut net = running(3, 4);
    (0..4).for_each(|process| net.command(process, Command::Pace(None)));
    net.run_for(5 * SECOND);
    let before = (height(&net, 0), net.received(0));
    net.run_for(AGES);
    assert_eq!((height(&net, 0), net.received(0)), before);
}

#[test]
fn what_is_not_urgent_lingers_unless_it_is_hurried() {
    let mut net = Net::new(3);
    for index in 0..4 {
        net.add(program(index, first(4), |config| config.linger = 30 * SECOND));
        net.command(index, Command::Pace(None));
    }
    for (number, is_hurried) in [(0, false), (1, true)] {
        net.run_for(10 * SECOND);
        let (start, replica_0) = (net.now(), &mut net.node_mut(0).unwrap().replica);
        assert!(replica_0.submit(entry(number, CAN_WAIT)));
        is_hurried.then(|| replica_0.hurry());
        assert!(net.run_until(AGES, |net| replica(net, 1).state().count(keys(0).id()) > number));
        assert_eq!((net.now() - start).as_secs(), if is_hurried { 0 } else { 30 });
    }
}

#[test]
fn a_forwarded_transaction_reaches_those_whom_its_author_cannot() {
    let mut net = Net::new(3);
    for index in 0..4 {
        net.add(program(index, first(4), |config| config.linger = AGES));
        net.command(index, Command::Pace(None));
    }
    net.run_for(10 * SECOND);
    net.cut(0, 3);
    assert!(net.node_mut(0).unwrap().replica.submit(entry(0, CAN_WAIT)));
    net.run_for(10 * SECOND);
    assert_eq!(replica(&net, 3).pending().count(), 0);
    let digest = replica(&net, 1).pending().next().unwrap().1.digest();
    net.node_mut(1).unwrap().replica.forward(&digest);
    net.run_for(SECOND);
    assert_eq!(replica(&net, 3).pending().next().unwrap().1.digest(), digest);
}

#[test]
fn a_long_outage_of_the_quorum_ends_nobody() {
    let mut net = running(4, 4);
    [2, 3].into_iter().for_each(|process| net.kill(process));
    net.run_for(100 * PATIENCE);
    [2, 3].into_iter().for_each(|process| net.start(process));
    advance(&mut net, 0..4, 2);
    assert_agreement(&net, 0..4);
}

#[test]
fn one_that_stops_first_serves_its_last_block() {
    for seed in 0..20 {
        let mut net = running(seed, 2);
        let last = height(&net, 0).max(height(&net, 1)) + 1;
        net.run_until(AGES, |net| height(net, 0) >= last || height(net, 1) >= last);
        let ahead = usize::from(height(&net, 1) >= last);
        // The other loses the votes that are on their way.
        net.kill(1 - ahead);
        net.command(ahead, Command::Stop);
        net.run_for(SECOND);
        net.start(1 - ahead);
        assert!(net.run_until(AGES, |net| !net.is_up(ahead) && height(net, 1 - ahead) >= last));
    }
}

/// The most that a disk and the queues hold within each of two stretches, the second ten times
/// as long as the first.
fn assert_levels_off(blocks: u64, snapshot_interval: u64) {
    let mut net = Net::new(5);
    for index in 0..4 {
        net.add(program(index, first(4), move |config| {
            config.snapshot_interval = snapshot_interval
        }));
    }
    let [short, long] = [blocks / 10, blocks].map(|end| {
        let mut most = (0, 0);
        while height(&net, 0) < end {
            net.run_for(SECOND / 2);
            (0..4).for_each(|process| drop(net.take_events(process)));
            let queued = replica(&net, 0).held_bytes() + replica(&net, 0).status().pending;
            most = (most.0.max(net.storage(0).size()), most.1.max(queued));
        }
        most
    });
    assert!(long.0 < short.0 + short.0 / 10, "the disk grew from {} to {}", short.0, long.0);
    assert!(long.1 < 1 << 20, "{} bytes are queued", long.1);
}

#[test]
fn the_disk_levels_off() {
    assert_levels_off(1_000, 16);
}

#[test]
#[ignore = "takes minutes"]
fn the_disk_levels_off_over_100_000_blocks() {
    assert_levels_off(100_000, 256);
}
