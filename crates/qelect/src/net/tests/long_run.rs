//! Memory and disk level off.

use lattice_bft::Storage;

use super::world::{World, is_in, settings};
use crate::net::Settings;
use crate::net::machine::step::Kind;

/// The most bytes on disk over the second half of so many slots, and the bytes that a process holds.
fn footprint(world: &mut World, last_slot: u64) -> (u64, u64) {
    let mut disk = 0;
    while world.machine(0).last_slot() < last_slot {
        world.run_slots(&[0, 1], 1);
        (0..2).for_each(|process| drop(world.sim.take_events(process)));
        if world.machine(0).last_slot() >= last_slot / 2 {
            disk = disk.max(world.sim.storage(0).size());
        }
    }
    assert!(world.sim.storage(0).list("").unwrap().len() <= 3, "the file `state`, and two seeds");
    // Process 1 has run since the start. Ending it frees all that it holds, which in this step
    // includes both mixers' messages.
    world.until(&[1], |machine| is_in(machine, Kind::Open) && !machine.is_making_key());
    let freed = -allocation_counter::measure(|| world.sim.kill(1)).bytes_current;
    println!("after {last_slot} slots: at most {disk} bytes on disk, and {freed} in memory");
    (disk, freed as u64)
}

/// `growth` is what the state may still gain after the short run, in its window of results.
fn assert_levels_off(settings: &Settings, short: u64, growth: u64) {
    let [(disk, memory), (long_disk, long_memory)] =
        [short, 10 * short].map(|slots| footprint(&mut World::new(1, settings), slots));
    assert!(memory > 2_000_000, "it holds two messages at least");
    assert!(long_disk <= disk + disk / 20 + growth && long_memory <= memory + memory / 20 + growth);
}

#[test]
fn memory_and_disk_level_off_across_keys_and_snapshots() {
    let mut settings = settings(&[1; 2]);
    (settings.snapshot_interval, settings.budget) = (8, 6);
    assert_levels_off(&settings, 12, 108 * 400);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn memory_and_disk_level_off_over_a_hundred_thousand_slots() {
    assert_levels_off(&settings(&[1; 2]), 10_000, 0);
}
