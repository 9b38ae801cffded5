//! A crash at every write, and damaged files.

use super::support::*;
use super::tally::Command;
use crate::simulation::members;
use crate::{Error, Event, Memory, Storage};

/// Runs one schedule again for each write that `victim` makes after `prepare`, with a crash in it.
fn crash_at_every_write(
    count: usize,
    victim: usize,
    prepare: impl Fn(&mut Net),
    check: impl Fn(&Net),
) {
    for writes in 0.. {
        // The write is whole, or else torn, zeroed or missing.
        for tear in [0, 4 * writes + 1 + writes % 3] {
            let mut net = network(0, count);
            prepare(&mut net);
            net.crash_after(victim, writes);
            net.start(victim);
            if !net.run_until(2 * SECOND, |net| net.storage(victim).has_failed()) {
                return assert!(writes > 20, "the scenario has only {writes} writes");
            }
            net.storage(victim).reboot(tear);
            advance(&mut net, 0..count, 2);
            assert_agreement(&net, 0..count);
            check(&net);
        }
    }
}

#[test]
fn founding_and_snapshots_survive_a_crash_at_every_write() {
    for (count, victim) in [(3, 0), (4, 1)] {
        crash_at_every_write(count, victim, |net| net.kill(victim), |_| {});
    }
}

#[test]
fn a_handover_survives_a_crash_at_every_write() {
    let prepare = |net: &mut Net| {
        advance(net, 0..4, 1);
        net.command(1, Command::Propose(members([3, 2, 1, 0])));
    };
    crash_at_every_write(4, 0, prepare, |net| assert_eq!(replica(net, 0).handovers().len(), 2));
}

#[test]
fn taking_a_snapshot_survives_a_crash_at_every_write() {
    for is_wiped in [false, true] {
        let prepare = |net: &mut Net| {
            advance(net, 0..4, 1);
            net.kill(0);
            net.command(1, Command::Propose(members([3, 2, 1, 0])));
            advance(net, 1..4, 7);
            if is_wiped {
                net.set_storage(0, Memory::new());
            }
        };
        crash_at_every_write(4, 0, prepare, |net| {
            assert!(replica(net, 0).handovers().len() == 2);
        });
    }
}

#[test]
fn zeros_in_the_middle_of_a_file_do_not_pass_for_its_torn_end() {
    let mut net = running(1, 4);
    net.kill(0);
    let mut wal = net.storage(0).read("log/wal").unwrap().unwrap();
    wal[22..100].fill(0);
    net.storage(0).write("log/wal", &wal).unwrap();
    net.start(0);
    assert!(matches!(net.error(0), Some(Error::Damaged { file, .. }) if file == "log/wal"));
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
