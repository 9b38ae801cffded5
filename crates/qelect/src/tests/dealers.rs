//! Key generation with dealers that fail or cheat.

use lattice_core::ring::Poly;
use lattice_wire::{Abort, Message, RunId};

use super::support::{
    committee, elect, key_audit, message_mut, party, rng, set_message, state_of, void,
};
use crate::dkg::DkgStage;
use crate::keys::dealing::{Dealing, Setting, secret_of};
use crate::local::Group;
use crate::local::bus::{Bus, Host, Sent};
use crate::params::RINGS;
use crate::{
    Committee, Error, Fault, KeyGeneration, MemoryStore, Outgoing, PartyId, Phase, Protocol,
};

fn start(committee: Committee) -> Vec<(KeyGeneration, Host)> {
    let run = RunId::from_bytes([5; 32]);
    let start =
        |j: PartyId| KeyGeneration::new(committee, b"", run, j, &mut rng(j.number().into()));
    committee.members().map(|party| (start(party).unwrap(), Host::new(party))).collect()
}

fn generate(
    committee: Committee,
    mut meddle: impl FnMut(Phase, &mut Sent),
) -> Result<Group, Error> {
    let watch = |bus: &Bus<'_, KeyGeneration>, sent: &mut Sent| meddle(bus.step().phase, sent);
    Group::from_key_generations(committee, start(committee), watch, &mut rng(0))
}

/// Party 2 commits to, and proves, other shares than its coin gives.
fn generate_with_dealing(
    committee: Committee,
    spoil: impl FnOnce(&Setting, &mut Dealing),
) -> Result<Group, Error> {
    let mut started = start(committee);
    let DkgStage::Dealing(rounds) = &mut started[1].0.stage else { panic!("it has only begun") };
    let mut dealing = rounds.dealing.take().unwrap();
    spoil(&rounds.setting, &mut dealing);
    rounds.dealing =
        Some(Dealing::commit(&rounds.setting, party(2), dealing.key_piece, dealing.dealt));
    Group::from_key_generations(committee, started, |_, _| {}, &mut rng(0))
}

/// The holders of the key, after checking that each has a right share and all hold one state.
fn holders(mut group: Group) -> Vec<u16> {
    let state = state_of(&group).clone();
    assert!(group.validators().all(|v| v.state().to_bytes() == state.to_bytes()));
    for validator in group.validators() {
        let is_holder = state.key().is_holder(validator.party());
        assert_eq!(validator.secret_key().has_share_of(state.key()), is_holder);
    }
    let shares = group
        .validators()
        .filter_map(|v| Some((v.party().index(), &v.key.holding.as_ref()?.share)));
    let (shares, threshold) = (Vec::from_iter(shares), group.committee().threshold().into());
    let points = group.committee().key_points();
    let mut secrets =
        Vec::from_iter(shares.windows(threshold).map(|set| points.interpolate(set).unwrap()));
    secrets.dedup();
    assert_eq!(secrets.len(), 1);

    let stakes = vec![1; group.committee().parties().into()];
    assert!(group.elect(&stakes).unwrap().outcome.leader().unwrap().claimed());
    state.key().holders().map(PartyId::number).collect()
}

fn dealt_to(sent: &mut Sent, dealer: u16, holder: u16) -> &mut Vec<u8> {
    let Outgoing::Private(messages) = &mut sent[party(dealer).index()].1 else { panic!("private") };
    &mut messages.iter_mut().find(|(to, _)| *to == party(holder)).unwrap().1
}

#[test]
fn an_answered_complaint_keeps_the_dealer_and_gives_the_share() {
    // Nothing, a changed share, pair key, share of the coin and path, and another party's shares.
    for damage in [None, Some(1000), Some(102_470), Some(102_500), Some(102_600), Some(0)] {
        let mut answers = 0;
        let group = generate(committee(3, 2), |phase, sent| match (phase, damage) {
            (Phase::Deal, None) => dealt_to(sent, 1, 2).clear(),
            (Phase::Deal, Some(0)) => *dealt_to(sent, 1, 2) = dealt_to(sent, 1, 3).clone(),
            (Phase::Deal, Some(index)) => dealt_to(sent, 1, 2)[index] ^= 1,
            (Phase::Answer, _) => answers = message_mut(sent, party(1)).len() / 100_000,
            _ => {}
        });
        assert_eq!((holders(group.unwrap()), answers), (vec![1, 2, 3], 1));
    }
}

#[test]
fn a_dealer_without_a_full_and_proven_answer_is_left_out() {
    let answers: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |answer| answer[1000] ^= 1,
        |answer| {
            answer.truncate(57 + (answer.len() - 57) / 2);
            answer[53] = 1;
        },
    ];
    for spoil in answers {
        let group = generate(committee(5, 3), |phase, sent| match phase {
            Phase::Deal => [2, 4].into_iter().for_each(|holder| dealt_to(sent, 1, holder).clear()),
            Phase::Answer => spoil(message_mut(sent, party(1))),
            _ => {}
        });
        assert_eq!(holders(group.unwrap()), [2, 3, 4, 5]);
    }
}

#[test]
fn a_dealer_never_publishes_enough_shares_to_give_its_secret_away() {
    let group = generate(committee(4, 2), |phase, sent| match phase {
        Phase::Deal => [2, 4].into_iter().for_each(|holder| dealt_to(sent, 1, holder).clear()),
        Phase::Answer => assert_eq!(sent[0].1, Outgoing::Nothing),
        _ => {}
    });
    assert_eq!(holders(group.unwrap()), [2, 3, 4]);
}

#[test]
fn the_shares_of_a_party_that_was_late_are_not_published() {
    // By dealer and holder: party 4 hears nobody in time, or nobody hears it and it misses one.
    for lost in [&[(1, 4), (2, 4), (3, 4)][..], &[(4, 1), (4, 2), (4, 3), (1, 4)]] {
        let group = generate(committee(4, 2), |phase, sent| match phase {
            Phase::Deal => lost.iter().for_each(|&(from, to)| dealt_to(sent, from, to).clear()),
            Phase::Answer => assert!(sent.iter().all(|(_, answer)| *answer == Outgoing::Nothing)),
            _ => {}
        });
        assert_eq!(holders(group.unwrap()), [1, 2, 3]);
    }
}

#[test]
fn dealers_that_have_crashed_do_not_make_the_others_look_late() {
    let group = generate(committee(4, 2), |phase, sent| {
        if phase >= Phase::Deal {
            [1, 3].into_iter().for_each(|number| set_message(sent, party(number), None));
        }
    });
    assert_eq!(holders(group.unwrap()), [2, 4]);
}

#[test]
fn a_dealer_cannot_change_its_piece_after_seeing_the_others() {
    let group = generate(committee(3, 2), |phase, sent| {
        if phase == Phase::Publish {
            *message_mut(sent, party(3)) = message_mut(sent, party(1)).clone();
        }
    });
    assert_eq!(holders(group.unwrap()), [1, 2]);
}

#[test]
fn a_party_that_falls_silent_is_left_out_while_a_threshold_remains() {
    for from in [Phase::Commit, Phase::Publish, Phase::Deal, Phase::Complain] {
        let silence = |phase, sent: &mut Sent| {
            if phase >= from {
                set_message(sent, party(2), None);
            }
        };
        assert_eq!(holders(generate(committee(3, 2), silence).unwrap()), [1, 3]);
        let failed = generate(committee(3, 3), silence).unwrap_err();
        assert!(
            matches!(failed, Error::Aborted(Abort::Missing { parties, .. }) if parties == [party(2)])
        );
    }
}

#[test]
fn no_key_is_released_until_all_holders_confirm() {
    let failed = generate(committee(3, 2), |phase, sent| {
        if phase == Phase::Confirm {
            set_message(sent, party(2), None);
        }
    });
    assert!(
        matches!(failed, Err(Error::Aborted(Abort::Missing { parties, .. })) if parties == [party(2)])
    );
}

#[test]
fn parties_that_saw_different_runs_all_fail() {
    // Party 1 cheats party 2, and the broadcast keeps the complaint from party 3.
    let mut parties =
        Vec::from_iter(start(committee(3, 2)).into_iter().map(|p| (p, MemoryStore::new())));
    loop {
        let step = parties[0].0.0.step();
        let speak = |((machine, host), store): &mut ((KeyGeneration, Host), MemoryStore)| {
            (host.costs.party, machine.outgoing(&mut host.ledger, store).unwrap())
        };
        let mut sent = Vec::from_iter(parties.iter_mut().map(speak));
        match step.phase {
            Phase::Deal => dealt_to(&mut sent, 1, 2).clear(),
            Phase::Answer => set_message(&mut sent, party(1), None),
            _ => {}
        }
        for (me, (_, store)) in PartyId::all(3).zip(&mut parties) {
            for (sender, outgoing) in &sent {
                let message = match outgoing {
                    Outgoing::Broadcast(_) if step.phase == Phase::Complain && me == party(3) => {
                        let Outgoing::Broadcast(no_complaint) = &sent[2].1 else {
                            panic!("a list")
                        };
                        no_complaint.clone()
                    }
                    Outgoing::Broadcast(message) => message.clone(),
                    Outgoing::Private(messages) => messages[me.index()].1.to_vec(),
                    Outgoing::Nothing => continue,
                };
                store.insert(step, *sender, message);
            }
        }
        let closed = Vec::from_iter(parties.iter_mut().map(|((m, _), store)| m.deadline(store)));
        if step.phase == Phase::Confirm {
            assert!(matches!(&closed[1], Err(Error::Disagreement(with)) if *with == [party(3)]));
            assert!(matches!(&closed[2], Err(Error::Disagreement(with)) if *with == [party(2)]));
            let ((machine, _), store) = &mut parties[2];
            return assert!(matches!(machine.deadline(store), Err(Error::Ended)));
        }
        assert!(closed.iter().all(|closed| matches!(closed, Ok(None))));
    }
}

fn culprits(result: Result<Group, Error>) -> Vec<(PartyId, Fault)> {
    match result {
        Err(Error::Aborted(Abort::Cheated { culprits, .. })) => culprits,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_dealing_of_too_high_a_degree_fails_the_trial_and_is_named() {
    let failed = generate_with_dealing(committee(3, 2), |setting, dealing| {
        let shares =
            setting.committee.key_points().deal(&secret_of(&dealing.key_piece), 3, &mut rng(9));
        dealing.dealt.iter_mut().zip(shares.unwrap()).for_each(|(to, share)| to.key_share = share);
    });
    assert_eq!(culprits(failed), [(party(2), Fault::WrongDealing)]);
}

#[test]
fn a_piece_of_the_key_with_another_secret_is_named() {
    let failed = generate_with_dealing(committee(3, 2), |setting, dealing| {
        dealing.key_piece = setting.scheme.key_piece(&mut rng(9));
    });
    assert_eq!(culprits(failed), [(party(2), Fault::WrongDealing)]);
}

#[test]
fn a_mixer_that_cheats_in_the_trial_is_named() {
    for (spoilt, index, fault) in
        [(Phase::Mix, 200_000, Fault::WrongEscrow), (Phase::Open, 70, Fault::WrongCoin)]
    {
        let failed = generate(committee(2, 2), |phase, sent| {
            if phase == spoilt {
                message_mut(sent, party(2))[index] ^= 1;
            }
        });
        assert_eq!(culprits(failed), [(party(2), fault)]);
    }
}

#[test]
fn a_bad_share_that_the_trial_misses_is_blamed_on_its_dealer_later() {
    let with_victim = |victim: u16| {
        let group = generate_with_dealing(committee(5, 2), |_, dealing| {
            dealing.dealt[party(victim).index()].key_share = Poly::zero(&RINGS.narrow);
        });
        Some((party(victim), group.ok()?))
    };
    let (victim, mut group) = [1, 3, 4, 5].into_iter().find_map(with_victim).unwrap();
    let report = elect(&mut group, &[1; 5], |view| {
        if view.phase == Phase::Decrypt && !view.election.attempt().has(victim) {
            view.send(view.election.attempt().signers[0], None);
        }
    });
    assert_eq!(report.outcome.verdict, void(&[], true));
    // The cheater stays away, and its coin is rebuilt without it.
    assert_eq!(
        key_audit(&mut group, &[party(2)], |_, _| {}).unwrap(),
        [(party(2), Fault::WrongDealing)]
    );
}

#[test]
fn a_party_that_is_no_dealer_cannot_complain_or_stand_in_for_one() {
    let mut group = generate(committee(4, 2), |phase, sent| match phase {
        Phase::Commit => set_message(sent, party(4), None),
        Phase::Deal => dealt_to(sent, 1, 2).clear(),
        // A second complaint would leave party 1 out.
        Phase::Complain => {
            let copy = message_mut(sent, party(2)).clone();
            set_message(sent, party(4), Some(copy));
        }
        _ => {}
    })
    .unwrap();
    assert_eq!(state_of(&group).key().holders().len(), 3);

    let mut cheater = party(1);
    elect(&mut group, &[1; 4], |view| {
        if view.phase == Phase::Decrypt {
            cheater = view.election.attempt().signers[0];
            view.sign_with_flood(cheater, 1 << 90);
        }
    });
    let blamed = key_audit(&mut group, &[], |bus, sent| {
        if bus.step().phase == Phase::Disclose {
            let copy = message_mut(sent, party(1)).clone();
            set_message(sent, party(1), None);
            set_message(sent, party(4), Some(copy));
        }
    });
    assert_eq!(blamed.unwrap(), [(cheater, Fault::WrongShare)]);
}

#[test]
fn no_stranger_takes_part() {
    let (committee, run) = (committee(2, 2), RunId::from_bytes([5; 32]));
    assert!(KeyGeneration::new(committee, b"", run, party(3), &mut rng(1)).is_err());
    assert!(Group::generate_without(committee, &[party(3)], &mut rng(1)).is_err());
    assert!(Group::generate_without(committee, &[party(1), party(2)], &mut rng(1)).is_err());
    assert!(generate(committee, |_, _| {}).unwrap().set_online(party(3), true).is_err());
}
