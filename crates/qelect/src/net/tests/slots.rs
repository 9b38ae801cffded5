//! Slots on a good day, and with a validator away.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use lattice_bft::Application;

use super::world::{World, is_in, party, seconds, settings};
use crate::Committee;
use crate::net::machine::Machine;
use crate::net::machine::step::Kind;
use crate::net::process::{Command, Note};
use crate::net::{Ending, Event, Reason, Settings};

#[test]
fn each_slot_is_told_to_its_winner_then_claimed_then_ended_then_certified() {
    for (count, lanes) in [(2, 1), (3, 1), (4, 3)] {
        let committee = Committee::new(count).unwrap().with_lanes(lanes).unwrap();
        let settings = Settings::new(committee, vec![1; count.into()]).unwrap().last_slot(4);
        let (mut world, all) = (World::new(1, &settings), Vec::from_iter(0..count.into()));
        all.iter().for_each(|&process| world.until_down(process));
        assert!(world.sim.now() < seconds(9), "nobody waits for a timeout");

        let results = world.check_clean(&all);
        assert!(results.iter().map(|result| result.slot).eq(1..=4));
        for (result, &process) in
            results.iter().flat_map(|it| all.iter().map(move |process| (it, process)))
        {
            let told = Vec::from_iter(world.events(process).filter_map(|event| match event {
                Event::Lead { slot } if *slot == result.slot => Some("lead"),
                Event::Claimed { claim, name, payload: None } if claim.slot() == result.slot => {
                    (Some(name) == result.name.as_ref()).then_some("claimed")
                }
                Event::Slot(it) if it.slot == result.slot && it.audited_here => Some("ended"),
                Event::Certificate { slot, .. } if *slot == result.slot => Some("certified"),
                _ => None,
            }));
            let is_loser = result.leader.unwrap().party() != party(process);
            assert_eq!(told, ["lead", "claimed", "ended", "certified"][is_loser.into()..]);
            assert_eq!(
                (world.ending(process), world.reasons(process)),
                (Some(&Ending::Finished), vec![Reason::First])
            );
        }

        // A later last slot goes on under the same key.
        all.iter().for_each(|&process| world.restart(process, |line| line.settings.last_slot = 6));
        all.iter().for_each(|&process| world.until_down(process));
        assert!(
            world
                .check_clean(&all)
                .iter()
                .map(|result| (result.slot, result.epoch))
                .eq((1..=6).map(|slot| (slot, 1)))
        );
    }
}

#[test]
fn a_snapshot_of_any_height_gives_the_same_state() {
    let committee = Committee::new(3).unwrap().with_lanes(2).unwrap();
    let (mut world, mut height) =
        (World::new(2, &Settings::new(committee, vec![1; 3]).unwrap()), 0);
    while world.machine(0).last_slot() < 3 {
        world.until(&[0], |machine| machine.height > height);
        let (machine, snapshot) = (world.machine(0), world.machine(0).snapshot());
        let restored = Machine::restore(&snapshot).unwrap();
        assert!(restored.digest() == machine.digest() && restored.snapshot() == snapshot);
        for index in (0..snapshot.len()).step_by(snapshot.len() / 7) {
            let mut damaged = snapshot.clone();
            damaged[index] ^= 1;
            assert!(
                Machine::restore(&damaged).ok().is_none_or(|it| it.digest() != machine.digest())
            );
        }
        height = machine.height;
    }
}

#[test]
fn large_messages_go_to_the_active_only() {
    let committee = Committee::new(7).unwrap().with_threshold(3).unwrap();
    let mut world = World::new(3, &Settings::new(committee, vec![1; 7]).unwrap().last_slot(3));
    let sent = Rc::new(RefCell::new(Vec::new()));
    let seen = sent.clone();
    world.sim.set_filter(move |from, to, note| {
        if let Ok(Note::Mix(id, _)) = Note::parse(note) {
            seen.borrow_mut().push((id.slot, from, to));
        }
        true
    });
    world.until_down(0);
    for slot in 0..=3 {
        let sent = Vec::from_iter(sent.borrow().iter().copied().filter(|&(of, ..)| of == slot));
        let parties = BTreeSet::from_iter(sent.iter().flat_map(|&(_, from, to)| [from, to]));
        assert_eq!((sent.len(), parties.len()), (3 * 2, 3));
    }
}

#[test]
fn a_leader_claims_once_it_has_its_payload_and_nobody_passes() {
    let mut world = World::new(4, &settings(&[0, 1, 0, 0]).payloads(true));
    world.sim.set_filter(|_, _, note| {
        assert!(
            !matches!(Note::parse(note), Ok(Note::Pass(subject)) if subject.kind == Kind::Claim)
        );
        true
    });
    // A payload counts if it is given early, and a loser's never does.
    world.sim.command(1, Command::Payload(2, [2; 32]));
    world.sim.command(0, Command::Payload(1, [9; 32]));
    world.until(&[1], |machine| is_in(machine, Kind::Claim));
    world.sim.run_for(seconds(5));
    assert!(is_in(world.machine(0), Kind::Claim));
    world.sim.command(1, Command::Payload(1, [1; 32]));
    world.run_slots(&[0, 1, 2, 3], 3);

    let results = world.check_clean(&[0, 1, 2, 3]);
    let claims = results.iter().map(|result| (result.payload, result.leader.unwrap().claimed()));
    assert!(claims.eq([(Some([1; 32]), true), (Some([2; 32]), true), (None, false)]));
    assert!(
        world.events(3).any(|event| matches!(event, Event::Claimed { payload: Some([1, ..]), .. }))
    );
}

#[test]
fn mixers_keep_their_coins_for_the_slot_time_even_past_the_step_timeout() {
    let mut world = World::new(5, &settings(&[1, 1]).slot_time(seconds(25)));
    world.until(&[0], |machine| is_in(machine, Kind::Open));
    world.sim.run_for(seconds(24));
    assert!(
        is_in(world.machine(0), Kind::Open)
            && world.sim.node(0).unwrap().replica.pending().count() == 0
    );
    world.sim.run_for(seconds(2));
    assert_eq!(world.check_clean(&[0, 1]).len(), 1);
}

#[test]
fn an_absent_leader_costs_no_wait_and_gets_a_new_ticket_when_it_returns() {
    let mut world = World::new(6, &settings(&[0, 0, 0, 1]));
    world.run_slots(&[0, 1, 2, 3], 1);
    world.sim.kill(3);
    world.sim.run_for(seconds(4));
    let (start, first) = (world.sim.now(), world.machine(0).last_slot() as usize + 1);
    world.run_slots(&[0, 1, 2], 6);
    assert!(world.sim.now() < start + seconds(9));
    assert!(world.results(0)[first..].iter().all(|result| !result.leader.unwrap().claimed()));

    let ticket = |world: &World| {
        world.machine(0).live.as_ref().unwrap().lanes[0].tickets[3].clone().unwrap()
    };
    let flagged = ticket(&world);
    // Its claims stay out, so that only its `Ticket` can replace the old one.
    world.hook(3, |_, actions| {
        super::world::withhold(actions, |subject| subject.kind == Kind::Claim)
    });
    world.sim.start(3);
    world.until(&[0], |machine| {
        machine.live.as_ref().unwrap().lanes[0].tickets[3].as_ref() != Some(&flagged)
    });
    assert_eq!(ticket(&world).origin, *flagged.ticket.digest());
    world.hook(3, |_, _| {});
    world.run_slots(&[0, 1, 2, 3], 2);
    assert!(world.check_clean(&[0, 1, 2, 3]).last().unwrap().leader.unwrap().claimed());
}

#[test]
fn a_ticket_that_a_late_claim_opened_is_not_used_again() {
    let mut world = World::new(8, &settings(&[0, 0, 0, 1]).slot_time(seconds(1)));
    world.hook(3, |_, actions| {
        super::world::withhold(actions, |it| (it.kind, it.slot) == (Kind::Claim, 1))
    });
    let ticket = |world: &World| {
        let election = &world.machine(0).live.as_ref().unwrap().elections[0];
        election.progress.layout.ticket(party(3)).unwrap().clone()
    };
    world.until(&[0], |machine| is_in(machine, Kind::Claim));
    let opened = ticket(&world);
    world.until(&[0], |machine| machine.last_slot() == 1);
    assert!(ticket(&world) != opened);

    // After a claim in time, nobody may replace a ticket.
    world.until(&[0], |machine| is_in(machine, Kind::Open));
    let machine = world.machine(0);
    assert!(machine.terms.members.ids().iter().all(|&id| machine.ticket_subject(id, 0).is_none()));
    world.run_slots(&[0], 1);
    assert!(
        world.check_clean(&[0]).iter().map(|it| it.leader.unwrap().claimed()).eq([false, true])
    );
}

#[test]
fn a_holder_that_keeps_silent_is_soon_last_in_the_queue() {
    let mut world = World::new(7, &settings(&[1, 1, 1, 0]));
    world.run_slots(&[0, 1, 2, 3], 1);
    world
        .hook(3, |_, actions| super::world::withhold(actions, |subject| subject.kind == Kind::Mix));
    let start = world.sim.now();
    world.run_slots(&[0, 1, 2], 24);
    // It is last for 2, 4, 8 and 16 slots. Otherwise it would cost three slots in four a timeout.
    assert!(
        (1..=4).contains(&((world.sim.now() - start).as_secs() / 11)),
        "{:?}",
        world.sim.now() - start
    );
    world.check_clean(&[0, 1, 2]);
}
