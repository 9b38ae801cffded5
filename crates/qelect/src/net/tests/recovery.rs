//! Lost disks, backups and outages.

use lattice_bft::{Memory, Storage};

use super::world::{World, is_in, seconds, settings};
use crate::net::machine::step::Kind;
use crate::net::{Error, Event, Reason};

#[test]
fn two_of_three_that_are_restored_or_wiped_wait_for_the_newest() {
    for is_wiped in [false, true] {
        let mut world = World::new(1, &settings(&[1; 3]).timeout(seconds(600)));
        world.run_slots(&[0, 1, 2], 1);
        let backups =
            [1, 2].map(
                |process| if is_wiped { Memory::new() } else { world.sim.storage(process).copy() },
            );
        world.run_slots(&[0, 1, 2], 3);
        let before = world.results(0);
        world.sim.kill(0);
        (1..).zip(backups).for_each(|(process, disk)| world.replace_disk(process, disk));
        world.sim.run_for(seconds(300));
        assert!([1, 2].iter().all(|&process| world.machine(process).last_slot() <= 1));

        world.sim.start(0);
        world.run_slots(&[0, 1, 2], 7);
        let results = world.check(&[0, 1, 2]);
        assert!(results.starts_with(&before) && results.last().unwrap().leader.unwrap().claimed());
        assert!(world.blamed(0).is_empty());
    }
}

#[test]
fn one_of_four_is_restored_while_another_is_down() {
    // The second backup is older than any block that the others keep, and than the key.
    for (snapshot_interval, budget) in [(256, 4096), (4, 4)] {
        let mut settings = settings(&[1; 4]);
        (settings.snapshot_interval, settings.budget) = (snapshot_interval, budget);
        let mut world = World::new(2, &settings);
        world.run_slots(&[0, 1, 2, 3], 1);
        let backup = world.sim.storage(0).copy();
        world.run_slots(&[0, 1, 2, 3], 5);
        world.sim.kill(3);
        world.replace_disk(0, backup);
        world.run_slots(&[0, 1, 2], 4);
        assert!(
            world.check(&[0, 1, 2, 3]).last().unwrap().leader.is_some()
                && world.blamed(1).is_empty()
        );
    }
}

#[test]
fn a_restart_in_any_step_needs_no_new_key() {
    let mut world = World::new(3, &settings(&[1; 3]).memory(0));
    for kind in [Kind::Mix, Kind::Decrypt, Kind::Claim, Kind::Open] {
        world.until(&[0], |machine| is_in(machine, kind));
        (0..3).for_each(|process| world.sim.kill(process));
        // A damaged message is fetched again.
        for name in world.sim.storage(1).list("messages").unwrap() {
            world.sim.storage(1).write(&format!("messages/{name}"), b"damaged").unwrap();
        }
        (0..3).for_each(|process| world.sim.start(process));
        world.until(&[0, 1, 2], |machine| machine.live.is_some());
        world.run_slots(&[0, 1, 2], 1);
    }
    assert!(world.check_clean(&[0, 1, 2]).iter().all(|result| result.leader.unwrap().claimed()));
    assert_eq!(world.reasons(0), [Reason::First]);
}

#[test]
fn an_outage_past_the_timeout_warns_and_ends_nobody() {
    let mut world = World::new(4, &settings(&[1; 4]));
    world.run_slots(&[0, 1, 2, 3], 1);
    [2, 3].into_iter().for_each(|process| world.sim.kill(process));
    world.restart(1, |_| {});
    world.sim.run_for(seconds(600));
    for process in [0, 1] {
        let warnings = world.events(process).filter(|event| {
            matches!(event, Event::Waiting { silent, .. } if silent.iter().map(|it| &it.name).eq(["v2", "v3"]))
        });
        assert!((9..=10).contains(&warnings.count()) && world.sim.is_up(process));
    }
    world.sim.start(2);
    world.run_slots(&[0, 1, 2], 2);
    world.check_clean(&[0, 1, 2]);
}

#[test]
fn a_first_start_gives_up_and_names_the_absent_or_the_setting() {
    let mut world = World::new(5, &settings(&[1; 3]));
    world.sim.kill(2);
    world.until_down(0);
    let error = world.sim.error(0).unwrap();
    assert!(
        matches!(error, Error::Stalled { .. }) && error.to_string().ends_with("party 3 (v2)"),
        "{error}"
    );

    let mut world = World::new(5, &settings(&[1; 2]));
    world.restart(1, |line| line.settings = settings(&[1, 2]));
    world.until_down(0);
    assert!(matches!(world.sim.error(0), Some(Error::Differs(it)) if it.name == "stakes"));
    // Nothing has bound the directories to those settings.
    world.restart(1, |line| line.settings = settings(&[1; 2]));
    world.sim.start(0);
    world.run_slots(&[0, 1], 1);
}
