//! Seeded schedules of loss, partitions, crashes and twins.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use lattice_bft::Memory;
use rayon::prelude::*;

use super::world::{World, posts, roster, seconds};
use crate::Committee;
use crate::net::Settings;
use crate::net::codec::Field;
use crate::net::machine::election::CertifiedMix;
use crate::net::machine::step::{Kind, Subject};
use crate::wire::hash;

/// Slots take a while and snapshots are frequent, so that a schedule holds many faults for each.
fn settings(count: usize, seed: u64) -> Settings {
    let committee =
        Committee::new(count as u16).unwrap().with_lanes(1 + (seed % 3 == 2) as u16).unwrap();
    let least = crate::net::terms::witnesses(&committee) as u16;
    let committee =
        if seed.is_multiple_of(2) { committee } else { committee.with_threshold(least).unwrap() };
    let mut settings = Settings::new(committee, vec![1; count]).unwrap();
    (settings.snapshot_interval, settings.budget) = (8, if seed % 5 == 4 { 4 } else { 4096 });
    settings.step_timeout(seconds(2)).slot_time(seconds(3)).timeout(seconds(20))
}

/// Makes these processes panic if one ever posts other bytes for a subject than before a restart.
fn forbid_contradictions(world: &mut World, processes: &[usize]) {
    for &process in processes {
        let posted = Arc::new(Mutex::new(BTreeMap::new()));
        world.hook(process, move |_, actions| {
            for (subject, body) in posts(actions) {
                let contents = Subject::split(body).unwrap().1;
                // Only the choice of receipts may differ.
                let digest = match subject.kind {
                    Kind::Mix => CertifiedMix::decode(contents).unwrap().0.digest,
                    _ => hash("test").field(contents).digest(),
                };
                assert_eq!(
                    *posted.lock().unwrap().entry(subject).or_insert(digest),
                    digest,
                    "{subject:?}"
                );
            }
        });
    }
}

/// The last `twins` identities each run twice.
fn schedule(seed: u64, count: usize, twins: usize) {
    let settings = settings(count, seed);
    let mut world = World::new(seed, &settings);
    let honest = Vec::from_iter(0..count - twins);
    (count - twins..count)
        .for_each(|index| _ = world.add(index, roster(0..count), &settings, Memory::new()));
    forbid_contradictions(&mut world, &honest);
    // Half of the schedules meet the first key, and the rest begin once it is made.
    world.until(
        &honest,
        |machine| if seed % 4 < 2 { machine.height > 0 } else { machine.live.is_some() },
    );
    world.sim.shake(seconds(20), &Vec::from_iter(0..count + twins));
    world.run_slots(&honest, 2);
    // A slot whose Decrypt was abandoned is void, so wait for one that is not.
    world.until(&honest, |machine| {
        machine.results.back().is_some_and(|result| result.leader.is_some())
    });
    world.check(&honest);
    let blamed = honest.iter().flat_map(|&process| world.blamed(process));
    assert!(
        blamed.into_iter().all(|(party, _)| party.index() >= count - twins),
        "an honest party is blamed"
    );
}

fn schedules(seeds: Range<u64>, count: usize, twins: usize) {
    let fails = |&seed: &u64| std::panic::catch_unwind(|| schedule(seed, count, twins)).is_err();
    let failed: Vec<u64> = seeds.into_par_iter().filter(fails).collect();
    assert!(failed.is_empty(), "among {count} with {twins} twins, these seeds failed: {failed:?}");
}

#[test]
fn slots_resume_after_loss_partitions_and_crashes() {
    schedules(0..6, 4, 0);
    schedules(6..8, 3, 0);
}

#[test]
fn twins_split_nobody() {
    schedules(0..4, 4, 1);
    schedules(1..2, 7, 2);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn thousands_of_schedules_bring_no_fork_and_no_stall() {
    schedules(100..900, 4, 0);
    schedules(900..1100, 2, 0);
    schedules(1100..1300, 3, 0);
    schedules(1300..1900, 4, 1);
    schedules(1900..2000, 7, 0);
    schedules(2000..2100, 7, 2);
}

/// One validator crashes at a write of its first key and slot. Gives false if it had no such write.
fn crash_at(write: u64) -> bool {
    let mut world = World::new(write, &settings(4, 1).slot_time(seconds(0)));
    forbid_contradictions(&mut world, &[0]);
    world.sim.crash_after(0, write);
    let mut has_crashed = false;
    world.until_sim(|sim| {
        has_crashed |= !sim.is_up(0);
        sim.node(0).is_some_and(|node| node.replica.state().last_slot() >= 1)
    });
    world.sim.crash_after(0, u64::MAX);
    // It ends up with a share, if need be of another key, and its share is needed.
    world.until_sim(|sim| {
        sim.node(0).is_some_and(|node| node.shared.metrics.lock().unwrap().has_share)
    });
    world.run_slots(&[0, 1, 2, 3], 1);
    world.check_clean(&[0, 1, 2, 3]);
    has_crashed
}

#[test]
fn a_crash_at_some_writes_loses_nothing() {
    assert!((3..30).step_by(6).all(crash_at));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_crash_at_every_write_loses_nothing() {
    let crashes = (0..80).into_par_iter().map(crash_at).collect::<Vec<_>>();
    assert!(crashes[..30].iter().all(|&it| it) && !crashes[79]);
}
