//! The causes of a new key other than blame.

use lattice_bft::{Memory, Storage};
use lattice_wire::Message;

use super::world::{World, is_in, party, roster, seconds, settings, withhold};
use crate::SecretKey;
use crate::election::speak::TicketOpening;
use crate::net::machine::step::Kind;
use crate::net::{Conflict, Ending, Error, Event, Reason};

const ALL: [usize; 4] = [0, 1, 2, 3];

fn seeds(disk: &Memory) -> Vec<SecretKey> {
    let names = disk.list("").unwrap().into_iter().filter(|name| name.starts_with("seed-"));
    names.map(|name| SecretKey::from_bytes(&disk.read(&name).unwrap().unwrap()).unwrap()).collect()
}

/// Whether a directory recognises its validator's present ticket.
fn knows_ticket(world: &World, disk: &Memory) -> bool {
    let tickets = &world.machine(0).live.as_ref().unwrap().lanes[0].tickets;
    seeds(disk).iter().any(|seed| TicketOpening::find(seed, 0, tickets).is_some())
}

/// Runs until these hold a new key, and some slots more. Process 0 must have erased the old one.
#[track_caller]
fn assert_rekeys(
    world: &mut World,
    holders: &[usize],
    reason: Reason,
    cause: impl FnOnce(&mut World),
) {
    let (epoch, old) = (world.epoch(0), world.sim.storage(0).copy());
    assert!(knows_ticket(world, &old));
    cause(world);
    world.until_holders(holders, epoch);
    assert_eq!(world.reasons(0).last(), Some(&reason));
    world.run_slots(holders, 1);
    let (disk, epoch) = (world.sim.storage(0), world.epoch(0));
    assert!(knows_ticket(world, disk) && !knows_ticket(world, &old));
    assert_eq!(seeds(disk).len(), 1);
    assert!(disk.list("shares").unwrap().iter().all(|name| name.starts_with(&format!("{epoch}-"))));
    assert!(world.check_clean(holders).last().unwrap().leader.unwrap().claimed());
}

#[test]
fn a_late_start_and_a_lost_disk_each_bring_a_new_key() {
    let mut world = World::new(1, &settings(&[1; 4]).timeout(seconds(40)).slot_time(seconds(4)));
    world.sim.kill(3);
    world.sim.run_for(seconds(30));
    world.until_holders(&[0, 1, 2], 0);
    assert_rekeys(&mut world, &ALL, Reason::Rekey, |world| world.sim.start(3));
    assert_rekeys(&mut world, &ALL, Reason::Rekey, |world| world.replace_disk(2, Memory::new()));
    // One that never restarted has each slot once.
    assert!(world.results(0).iter().map(|result| result.slot).eq(1..=world.machine(0).last_slot()));
}

#[test]
fn the_first_key_waits_half_of_the_timeout_for_all() {
    let mut world = World::new(2, &settings(&[1; 4]));
    world.sim.kill(3);
    world.sim.run_for(seconds(25));
    world.sim.start(3);
    world.until_holders(&ALL, 0);
    assert_eq!(world.epoch(0), 1);
}

#[test]
fn a_spent_budget_brings_a_new_key_and_an_absent_member_keeps_its_tickets() {
    let mut settings = settings(&[0, 0, 0, 1]);
    settings.budget = 7;
    let mut world = World::new(3, &settings);
    world.run_slots(&ALL, 1);
    assert_rekeys(&mut world, &ALL, Reason::Budget, |_| {});
    // The trial counts, and the slots under way end.
    assert!((6..=8).contains(&world.results(0).iter().filter(|result| result.epoch == 1).count()));

    // It stays out of the next key, asks for none, and still claims.
    world.hook(3, |_, actions| {
        withhold(actions, |subject| matches!(subject.kind, Kind::Enrol | Kind::Rekey));
    });
    let old = world.sim.storage(3).copy();
    world.until_holders(&[0, 1, 2], 2);
    world.run_slots(&ALL, 2);
    assert!(knows_ticket(&world, &old));
    assert!(world.check(&ALL).last().unwrap().leader.unwrap().claimed());
}

#[test]
fn one_joins_one_leaves_and_the_stakes_change() {
    let mut world = World::new(4, &settings(&[1; 4]));
    world.run_slots(&ALL, 1);

    let join = settings(&[1; 4]).change(roster(0..5), None, vec![0, 0, 0, 0, 1]).unwrap();
    assert_rekeys(&mut world, &[0, 1, 2, 3, 4], Reason::Change, |world| {
        world.add(4, roster(0..4), &join, Memory::new());
        // Two votes are no quorum.
        (1..3).for_each(|process| world.restart(process, |line| line.settings = join.clone()));
        world.until(&[0], |machine| machine.votes.len() == 2);
        assert!(world.machine(0).next.is_none());
        // Nor are three, of which one was taken back.
        world.restart(2, |line| line.settings = settings(&[1; 4]));
        world.until(&[0], |machine| {
            machine.vote_of(machine.terms.id(party(2))) == machine.terms.digest()
        });
        world.restart(3, |line| line.settings = join.clone());
        world.until(&[0], |machine| machine.votes.len() == 3);
        assert!(world.machine(0).next.is_none());
        world.restart(2, |line| line.settings = join.clone());
    });
    assert_eq!(world.results(0).last().unwrap().name.as_deref(), Some("v4"));

    // The second leaves, so later ones get other numbers. Process 0 keeps its first command line.
    let (five, rest) = (settings(&[0, 0, 0, 0, 1]), [0, 2, 3, 4]);
    let exit = five.change(roster(rest), None, vec![0, 0, 1, 0]).unwrap();
    assert_rekeys(&mut world, &rest, Reason::Change, |world| {
        (1..5).for_each(|process| {
            world.restart(process, |line| {
                (line.roster, line.settings) = (roster(0..5), exit.clone())
            })
        });
    });
    world.until_down(1);
    assert_eq!((world.ending(1), seeds(world.sim.storage(1)).len()), (Some(&Ending::Left), 0));
    let last = world.results(0).pop().unwrap();
    assert_eq!((last.name.as_deref(), last.leader.unwrap().party().number()), (Some("v3"), 3));

    let restake = settings(&[0, 0, 1, 0]).change(roster(rest), Some(2), vec![1, 0, 0, 0]).unwrap();
    assert_rekeys(&mut world, &rest, Reason::Change, |world| {
        (2..5).for_each(|process| {
            world.restart(process, |line| {
                (line.roster, line.settings) = (roster(rest), restake.clone())
            })
        });
    });
    assert_eq!(world.results(0).last().unwrap().name.as_deref(), Some("v0"));

    // A wiped validator gets in with the roster of the day.
    assert_rekeys(&mut world, &rest, Reason::Rekey, |world| world.replace_disk(4, Memory::new()));
    assert!(world.results(0).iter().map(|result| result.slot).eq(1..=world.machine(0).last_slot()));
}

#[test]
fn a_change_whose_members_stay_away_lapses_and_is_proposed_again() {
    let join =
        settings(&[1; 2]).slot_time(seconds(10)).change(roster(0..3), None, vec![1; 3]).unwrap();
    let mut world = World::new(5, &settings(&[1; 2]).slot_time(seconds(10)));
    world.run_slots(&[0, 1], 1);
    (0..2).for_each(|process| world.restart(process, |line| line.settings = join.clone()));
    world.until(&[0], |machine| machine.next.is_some());
    world.until(&[0], |machine| machine.next.is_none());
    assert!(world.events(0).any(|event| matches!(event, Event::ChangeLapsed)));
    world.run_slots(&[0, 1], 1);
    assert_eq!(world.epoch(0), 1);

    assert_rekeys(&mut world, &[0, 1, 2], Reason::Change, |world| {
        _ = world.add(2, roster(0..2), &join, Memory::new())
    });
}

#[test]
fn stakes_that_the_log_never_had_are_refused() {
    let mut world = World::new(6, &settings(&[1; 4]));
    world.run_slots(&ALL, 1);
    for disk in [world.sim.storage(3).copy(), Memory::new()] {
        world.sim.set_storage(3, disk);
        world.restart(3, |line| line.settings = settings(&[1, 1, 1, 9]));
        world.until_down(3);
        let error = world.sim.error(3).unwrap();
        assert!(
            matches!(
                error,
                Error::Directory { reason: Conflict::OtherTerms { name: "stakes", .. }, .. }
            ),
            "{error}"
        );
    }
}

#[test]
fn an_old_key_goes_on_between_failed_attempts_until_twice_its_budget() {
    let mut settings = settings(&[1; 2]);
    settings.budget = 3;
    let mut world = World::new(7, &settings);
    world.hook(1, |_, actions| {
        withhold(actions, |it| it.kind == Kind::Deal && (2..=5).contains(&it.epoch))
    });
    world.until_holders(&[0, 1], 1);
    // Each Deal that fails doubles the timeout of the next.
    assert_eq!((world.epoch(0), world.sim.now().as_secs() / 10), (6, 1 + 2 + 4 + 8));
    world.run_slots(&[0, 1], 1);
    // The trial and five slots make six decryptions.
    assert!(world.check_clean(&[0, 1]).iter().map(|result| result.epoch).eq([1, 1, 1, 1, 1, 6]));
    assert_eq!(world.reasons(0), [Reason::First, Reason::Budget]);
}

#[test]
fn a_short_restart_while_a_key_is_replaced_voids_no_slot() {
    let committee = crate::Committee::new(4).unwrap().with_threshold(4).unwrap();
    let mut settings = crate::net::Settings::new(committee, vec![1; 4]).unwrap();
    settings.budget = 3;
    let mut world = World::new(8, &settings);
    // Its coin stays out, so that Recover is open while Deal waits.
    world.hook(0, |_, actions| withhold(actions, |it| (it.kind, it.slot) == (Kind::Open, 2)));
    world.until(&[0], |machine| {
        machine.last_slot() == 1 && is_in(machine, Kind::Open) && machine.dkg.is_some()
    });
    world.sim.run_for(seconds(6));
    world.sim.kill(3);
    world.until(&[0], |machine| is_in(machine, Kind::Recover));
    world.sim.run_for(seconds(5));
    world.sim.start(3);
    world.until_holders(&ALL, 1);
    assert_eq!(world.check_clean(&ALL).len(), 2);
}

#[test]
fn a_key_that_nothing_replaces_stops_decrypting_escrows() {
    let mut settings = settings(&[1; 2]);
    settings.budget = 20;
    let mut world = World::new(9, &settings);
    world.hook(1, |_, actions| {
        withhold(actions, |it| {
            (it.kind, it.epoch) == (Kind::Enrol, 2)
                || (it.is_of_slot() && matches!(it.kind, Kind::Open | Kind::Recover))
        });
    });
    world.run_slots(&[0], 1);
    // A timeout of Open, and five tries that each count as eight decryptions.
    assert_eq!((world.sim.now().as_secs() / 10, world.machine(0).steps().len()), (6, 1));
    assert!(world.results(0)[0].leader.is_none());
}

#[test]
fn a_change_that_gives_all_stake_to_an_absent_joiner_lapses() {
    let join = settings(&[1; 4]).change(roster(0..5), None, vec![0, 0, 0, 0, 1]).unwrap();
    let mut world = World::new(5, &join.slot_time(seconds(5)));
    world.until_sim(|sim| format!("{:?}", sim.events(0).last()).contains("ChangeLapsed"));
    world.run_slots(&ALL, 2);
    assert_eq!(world.machine(0).terms.members.count(), 4);
}

#[test]
fn a_change_from_terms_that_are_past_is_refused() {
    let from_first = |stakes: [u64; 2]| settings(&[1; 2]).change(roster(0..2), None, stakes.into());
    let mut world = World::new(6, &from_first([2, 1]).unwrap());
    world.until(&[0, 1], |machine| machine.terms.stakes == [2, 1]);
    for stakes in [[3, 1], [1, 1]] {
        world.restart(0, |line| line.settings = from_first(stakes).unwrap());
        world.until_down(0);
        let error = world.sim.error(0);
        assert!(matches!(error, Some(Error::Directory { reason: Conflict::OutdatedChange, .. })));
    }
    world.restart(0, |line| line.settings = from_first([2, 1]).unwrap());
    world.run_slots(&[0, 1], 1);
}
