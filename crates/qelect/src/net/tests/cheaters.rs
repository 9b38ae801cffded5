//! Validators that cheat, and what the others make of it.

use super::world::{World, party, posts, settings, withhold};
use crate::Fault;
use crate::dkg::sealed::SEALED_LEN;
use crate::net::machine::step::{Kind, Subject};
use crate::net::{Ending, Event, Reason, SlotResult};

const HONEST: [usize; 3] = [0, 1, 2];

/// Process 3 changes one byte of its first such transaction, counted from the end.
fn spoil(world: &mut World, is_spoilt: impl Fn(Subject) -> bool + Send + 'static, from_end: usize) {
    let mut has_cheated = false;
    world.hook(3, move |_, actions| {
        for (_, body) in posts(actions).filter(|(subject, _)| is_spoilt(*subject)) {
            let index = body.len() - from_end;
            body[index] ^= u8::from(!std::mem::replace(&mut has_cheated, true));
        }
    });
}

/// The cheater alone is blamed, loses its stake and its share, and the slots go on.
#[track_caller]
fn assert_healed(world: &mut World, fault: Fault) -> Vec<SlotResult> {
    world.until_holders(&HONEST, 1);
    let epoch = world.epoch(0);
    world.run_slots(&HONEST, 3);
    let results = world.check(&HONEST);
    assert!(HONEST.iter().all(|&process| world.blamed(process) == [(party(3), fault)]));
    let later = results.iter().filter(|result| result.epoch >= epoch);
    assert!(
        later.map(|result| result.leader.unwrap()).all(|it| it.claimed() && it.party() != party(3))
    );
    results
}

fn void_slots(results: &[SlotResult]) -> usize {
    results.iter().filter(|result| result.leader.is_none()).count()
}

#[test]
fn a_wrong_share_or_encapsulation_blames_its_dealer_alone() {
    // In what is sealed for the second of four.
    for in_share in [5000, 10] {
        let mut world = World::new(1, &settings(&[1, 1, 1, 1000]));
        spoil(&mut world, |subject| subject.kind == Kind::Deal, 3 * SEALED_LEN - in_share);
        assert_eq!(void_slots(&assert_healed(&mut world, Fault::WrongDealing)), 0);
    }
}

#[test]
fn a_late_complaint_brings_a_new_key_and_drops_no_election() {
    let mut world = World::new(2, &settings(&[1; 4]));
    spoil(&mut world, |subject| subject.kind == Kind::Deal, 3 * SEALED_LEN - 5000);
    let mut held = Vec::new();
    world.hook(1, move |process, actions| {
        held.extend(
            posts(actions)
                .filter(|(it, _)| it.kind == Kind::Complaint)
                .map(|(_, body)| body.clone()),
        );
        withhold(actions, |subject| matches!(subject.kind, Kind::Complaint | Kind::Rekey));
        if process.replica.state().last_slot() >= 2 {
            actions.transactions.append(&mut held);
        }
    });
    let results = assert_healed(&mut world, Fault::WrongDealing);
    assert_eq!((void_slots(&results), results[1].epoch), (0, 1));
    assert_eq!(world.reasons(0), [Reason::First, Reason::Blame]);
}

#[test]
fn a_wrong_coin_or_decryption_share_voids_one_slot_and_brings_a_new_key() {
    for (kind, fault) in [(Kind::Open, Fault::WrongCoin), (Kind::Decrypt, Fault::WrongShare)] {
        let mut world = World::new(3, &settings(&[1, 1, 1, 1000]));
        spoil(&mut world, move |subject| subject.kind == kind && subject.is_of_slot(), 8);
        assert_eq!(void_slots(&assert_healed(&mut world, fault)), 1);
        assert_eq!(world.reasons(0), [Reason::First, Reason::Blame]);
    }
}

#[test]
fn a_cheater_in_the_trial_is_named_though_it_then_hides_and_gives_a_false_verdict() {
    let (mut world, mut has_cheated) = (World::empty(0), false);
    // Only a signer of the trial can cheat in it.
    for seed in 0..8 {
        world = World::new(seed, &settings(&[1; 4]));
        world.hook(3, |_, actions| {
            withhold(actions, |subject| subject.kind == Kind::Disclose);
            for (subject, body) in posts(actions) {
                let in_share = body.len() - 8;
                match subject.kind {
                    Kind::Decrypt => body[in_share] ^= 1,
                    Kind::Verdict => {
                        *body = subject.with(&crate::net::codec::Field::encode(&vec![(
                            party(0),
                            Fault::WrongShare,
                        )]))
                    }
                    _ => {}
                }
            }
        });
        world.until(&[0], |machine| machine.live.is_some());
        has_cheated = world.epoch(0) > 1;
        if has_cheated {
            break;
        }
    }
    assert!(has_cheated);
    assert_eq!(void_slots(&assert_healed(&mut world, Fault::WrongShare)), 0);
}

#[test]
fn too_few_unblamed_end_the_run_until_a_change() {
    let mut world = World::new(4, &settings(&[0, 0, 0, 1]));
    spoil(&mut world, |subject| subject.kind == Kind::Open && subject.is_of_slot(), 8);
    (0..4).for_each(|process| world.until_down(process));
    assert_eq!(world.ending(0), Some(&Ending::Retired(vec![(party(3), Fault::WrongCoin)])));

    let change =
        settings(&[0, 0, 0, 1]).change(super::world::roster(0..3), None, vec![1; 3]).unwrap();
    HONEST
        .iter()
        .for_each(|&process| world.restart(process, |line| line.settings = change.clone()));
    assert_eq!(void_slots(&assert_healed(&mut world, Fault::WrongCoin)), 1);
}

#[test]
fn a_member_that_keeps_asking_for_keys_waits_ever_longer() {
    let mut world = World::new(7, &settings(&[1; 4]));
    world.hook(3, |process, actions| {
        let subject = process.replica.state().rekey_subject(process.replica.keys().id());
        let is_pending = process.replica.pending().any(|(it, _)| it.kind == Kind::Rekey);
        actions
            .transactions
            .extend(subject.filter(|_| !is_pending).map(|subject| subject.with(&[])));
    });
    world.until(&[0], |machine| machine.live.as_ref().is_some_and(|live| live.number == 6));
    let results = world.check_clean(&HONEST);
    // The fifth request waits 32 heights, and a slot takes four.
    assert!(results.iter().filter(|result| result.epoch == 5).count() >= 7);
}

#[test]
fn an_audit_that_too_few_join_is_given_up_with_a_warning() {
    let mut world = World::new(8, &settings(&[1; 2]));
    world.hook(1, |_, actions| {
        withhold(actions, |subject| subject.kind == Kind::Disclose);
        for (_, body) in posts(actions).filter(|(it, _)| (it.kind, it.slot) == (Kind::Decrypt, 1)) {
            let in_share = body.len() - 8;
            body[in_share] ^= 1;
        }
    });
    world.until_holders(&[0, 1], 1);
    assert!(world.events(0).any(|event| matches!(event, Event::AuditAbandoned { epoch: 1 })));
    assert!(world.blamed(0).is_empty());
}

#[test]
fn a_key_whose_election_was_abandoned_is_replaced_for_that_reason() {
    let mut settings = settings(&[1; 2]);
    settings.budget = 3;
    let mut world = World::new(9, &settings);
    // The attempt that abandons slot 2 fails, and so another must follow.
    world.hook(1, |_, actions| {
        withhold(actions, |it| match it.kind {
            Kind::Open | Kind::Recover => it.slot == 2,
            kind => (kind, it.epoch) == (Kind::Deal, 2),
        });
    });
    world.until_holders(&[0, 1], 1);
    assert_eq!(world.reasons(0), [Reason::First, Reason::Stuck]);
    let is_abandoned = |it: &SlotResult| it.slot == 2 && it.leader.is_none() && !it.audited_here;
    assert!(world.events(0).any(|event| matches!(event, Event::Slot(it) if is_abandoned(it))));
}
