//! A crash at every write, and damaged files.

use super::support::*;
use super::tally::Command;
use crate::simulation::members;
use crate::{Error, Event, Memory, Storage};

/// Runs the scenario once for each write that `victim` makes in it, with a crash at that write.
fn crash_at_every_write(
    count: usize,
    victim: usize,
    scenario: impl Fn(&mut Net, &dyn Fn(&mut Net)),
) {
    for writes in 0.. {
        let mut net = network(writes, count);
        let before = std::cell::Cell::new(0);
        scenario(&mut net, &|net| {
            before.set(net.storage(victim).writes());
            net.crash_after(victim, writes);
        });
        assert_agreement(&net, 0..count);
        if net.storage(victim).writes() - before.get() < writes {
            return assert!(writes > 20, "the scenario has only {writes} writes");
        }
    }
}

/// Let a pending restart happen, so that `advance` finds everyone up.
fn settle(net: &mut Net, count: usize) {
    net.run_for(3 * SECOND);
    (0..count).for_each(|process| net.crash_after(process, u64::MAX));
    advance(net, 0..count, 1);
}

#[test]
fn founding_and_snapshots_survive_a_crash_at_every_write() {
    for (count, victim) in [(3, 0), (3, 1), (4, 1)] {
        crash_at_every_write(count, victim, |net, arm| {
            arm(net);
            settle(net, count);
        });
    }
}

#[test]
fn a_handover_survives_a_crash_at_every_write() {
    crash_at_every_write(4, 0, |net, arm| {
        advance(net, 0..4, 1);
        arm(net);
        net.command(1, Command::Propose(members([3, 2, 1, 0])));
        settle(net, 4);
        advance(net, 0..4, 1);
        assert_eq!(replica(net, 0).handovers().len(), 2);
    });
}

#[test]
fn taking_a_snapshot_survives_a_crash_at_every_write() {
    for is_wiped in [false, true] {
        crash_at_every_write(4, 0, |net, arm| {
            advance(net, 0..4, 1);
            net.kill(0);
            net.command(1, Command::Propose(members([3, 2, 1, 0])));
            advance(net, 1..4, 10);
            if is_wiped {
                net.set_storage(0, Memory::new());
            }
            arm(net);
            net.start(0);
            settle(net, 4);
        });
    }
}

#[test]
fn all_may_crash_at_once() {
    for seed in 0..60 {
        let mut net = network(seed, 4);
        net.run_for(SECOND + SECOND * seed as u32 / 100);
        (0..4).for_each(|process| net.kill(process));
        (0..4).for_each(|process| net.start(process));
        advance(&mut net, 0..4, 1);
        assert_agreement(&net, 0..4);
    }
}

/// Shows that the simulation would notice, were the write-ahead log not replayed.
#[test]
#[should_panic(expected = "twice")]
fn without_its_write_ahead_log_a_replica_signs_twice() {
    for seed in 0..100 {
        let mut net = running(seed, 3);
        let old = net.storage(0).read("log/wal").unwrap().unwrap();
        net.run_for(SECOND * seed as u32 / 100);
        net.kill(0);
        net.storage(0).write("log/wal", &old).unwrap();
        net.start(0);
        net.run_for(10 * SECOND);
    }
}

#[test]
fn a_damaged_file_is_named_and_a_lost_folder_is_fetched_again() {
    let mut net = running(1, 4);
    advance(&mut net, 0..4, 8);
    net.kill(0);
    let whole = net.storage(0).copy();
    let names = whole.list("log").unwrap();
    assert_eq!(names.len(), 5, "{names:?}");
    // The newest file of blocks and the handovers may hold one record, which passes for a torn one.
    for name in [&names[0], "snapshot", "wal"].map(|name| format!("log/{name}")) {
        for offset in [0, 25, 40, 500] {
            let (damaged, mut bytes) = (whole.copy(), whole.read(&name).unwrap().unwrap());
            bytes[offset] ^= 1;
            damaged.write(&name, &bytes).unwrap();
            net.set_storage(0, damaged);
            net.start(0);
            let error = net.error(0);
            assert!(
                matches!(error, Some(Error::Damaged { file, .. }) if *file == name),
                "{name} {offset}: {error:?}"
            );
        }
    }
    names.iter().for_each(|name| net.storage(0).remove(&format!("log/{name}")).unwrap());
    net.start(0);
    advance(&mut net, 0..4, 1);
    assert!(has_event(&net, 0, |event| matches!(event, Event::Restored { .. })));
}
