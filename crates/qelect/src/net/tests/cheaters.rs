//! Validators that cheat or withhold, and what the others make of it.

use std::sync::{Arc, Mutex};

use super::world::{World, is_in, party, posts, seconds, settings, withhold};
use crate::dkg::sealed::SEALED_LEN;
use crate::net::machine::step::{Kind, Subject};
use crate::net::process::Note;
use crate::net::{Ending, Reason, SlotResult};
use crate::{Fault, Step};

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

/// The first slots after a key, with whatever `meddle` sets up once the key is made.
fn slots_after(meddle: impl FnOnce(&mut World)) -> (World, Vec<SlotResult>) {
    let mut world = World::new(5, &settings(&[1, 1, 1, 0]));
    world.until(&[3], |machine| machine.live.is_some());
    meddle(&mut world);
    world.run_slots(&HONEST, 4);
    let results = world.check_clean(&HONEST)[..4].to_vec();
    assert!(results.iter().all(|result| result.leader.unwrap().claimed()));
    (world, results)
}

#[test]
fn a_cheating_proposer_or_a_stingy_mixer_changes_no_leader() {
    let (_, expected) = slots_after(|_| {});
    let (_, results) = slots_after(|world| {
        let is_claim =
            |body: &[u8]| Subject::split(body).is_some_and(|(it, _)| it.kind == Kind::Claim);
        // Three of four proposers, so that every claim meets one.
        for process in 1..4 {
            world.sim.node_mut(process).unwrap().replica.censor(move |it| is_claim(it.body()));
        }
    });
    assert_eq!(results, expected);

    let (_, results) = slots_after(|world| {
        let forged = Subject { kind: Kind::Claim, epoch: 1, slot: 1, height: 0 }.with(b"mine");
        world.sim.node_mut(3).unwrap().replica.propose_invalid(forged.into());
    });
    assert_eq!(results, expected);

    // Each mixer reaches one other, which makes `w` with itself. The third signer must fetch.
    let wants = Arc::new(Mutex::new(0));
    let (_, results) = slots_after(|world| {
        let (mut reached, wants) = (std::collections::BTreeMap::new(), wants.clone());
        world.sim.set_filter(move |from, to, note| match Note::parse(note) {
            Ok(Note::Mix(id, _)) if id.mixer == party(from) => {
                *reached.entry(id).or_insert(to) == to
            }
            Ok(Note::Want(_)) => {
                *wants.lock().unwrap() += 1;
                true
            }
            _ => true,
        });
    });
    assert!(results == expected && *wants.lock().unwrap() >= 4 * 3);
}

#[test]
fn a_signer_or_mixer_that_withholds_changes_no_leader() {
    let (_, expected) = slots_after(|_| {});
    for kind in [Kind::Decrypt, Kind::Open] {
        let first = Arc::new(Mutex::new(None));
        let (world, results) = slots_after(|world| {
            let first = first.clone();
            world.hook(3, move |_, actions| {
                withhold(actions, |it| {
                    it.kind == kind && *first.lock().unwrap().get_or_insert(it.slot) == it.slot
                });
            });
        });
        // From then on it is last in the queue, so later slots have other mixers.
        let slot = first.lock().unwrap().unwrap() as usize;
        assert_eq!(results[..slot], expected[..slot]);
        assert!(world.sim.now() > seconds(10));
    }
}

#[test]
fn a_holder_that_withholds_cannot_block_its_own_replacement() {
    let cases =
        [(Kind::Decrypt, false), (Kind::Decrypt, true), (Kind::Recover, true), (Kind::Mix, true)];
    for (withheld, is_in_slot) in cases {
        // The first key is made without process 2, so it needs all three of its holders.
        let mut world = World::new(6, &settings(&[1; 4]));
        world.sim.kill(2);
        world.hook(3, move |_, actions| {
            withhold(actions, |Subject { kind, epoch, slot, .. }| {
                let is_target = kind == withheld || (kind, withheld) == (Kind::Open, Kind::Recover);
                epoch == 1 && is_target && (slot != Step::KEY_GENERATION) == is_in_slot
            });
        });
        match is_in_slot {
            true => world.until(&[0], |machine| is_in(machine, withheld)),
            false => world.until(&[0], |machine| machine.trial.is_some()),
        }
        world.sim.start(2);
        world.until_holders(&[0, 1, 2, 3], 1);
        world.run_slots(&HONEST, 2);

        // Whoever could have seen a token gets no second draw.
        let results = world.check(&HONEST);
        let is_void = is_in_slot && withheld != Kind::Mix;
        assert_eq!((results[0].leader.is_none(), results[0].epoch == 1), (is_void, is_void));
        assert!(void_slots(&results[1..]) == 0 && world.blamed(0).is_empty());
    }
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
    world.until(&[0], |machine| machine.live.as_ref().is_some_and(|live| live.number == 7));
    let results = world.check_clean(&HONEST);
    // The sixth request waits 64 heights, and a slot takes four.
    assert!(results.iter().filter(|result| result.epoch == 6).count() >= 15);
}
