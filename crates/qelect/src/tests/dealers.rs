//! Key generation with dealers that fail or cheat.

use lattice_core::ring::Poly;
use lattice_wire::{Abort, Message, RunId, Writer};

use super::support::{
    committee, elect, key_audit, message_mut, party, rng, set_message, state_of, void,
};
use crate::dkg::sealed::{Complaint, OpeningKey, Route, SEALED_LEN, SealedShare};
use crate::keys::dealing::{Dealing, Setting, secret_of};
use crate::local::Group;
use crate::local::bus::{Bus, Host, Sent};
use crate::params::RINGS;
use crate::{Committee, Error, Fault, KeyGeneration, Outgoing, PartyId, Phase};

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
    let dealer = &mut started[1].0.rounds.dealer;
    let mut dealing = dealer.dealing.take().unwrap();
    spoil(&dealer.setting, &mut dealing);
    dealer.dealing =
        Some(Dealing::commit(&dealer.setting, party(2), dealing.key_piece, dealing.dealt));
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

/// What a dealer sealed for a holder, when three have enrolled.
fn sealed_for(sent: &mut Sent, dealer: u16, holder: u16) -> &mut SealedShare {
    let deal = message_mut(sent, party(dealer));
    let first = deal.len() - 3 * SEALED_LEN;
    &mut deal[first..].as_chunks_mut().0[party(holder).index()]
}

/// A party's key for a dealer's shares, in a run that `start` began.
fn opening_key(holder: u16, dealer: u16) -> (Setting, OpeningKey) {
    let (machine, _) = start(committee(3, 2)).swap_remove(party(holder).index());
    let setting = machine.rounds.dealer.setting.clone();
    let key = OpeningKey::new(&setting, machine.key.as_ref().unwrap(), party(dealer));
    (setting, key)
}

#[test]
fn a_wrong_sealed_share_is_blamed_on_its_dealer_alone() {
    // The encapsulation, the ciphertext, the tag, and another party's share.
    for damage in [Some(10), Some(5000), Some(SEALED_LEN - 1), None] {
        let failed = generate(committee(3, 2), |phase, sent| match (phase, damage) {
            (Phase::Deal, Some(index)) => sealed_for(sent, 1, 2)[index] ^= 1,
            (Phase::Deal, None) => *sealed_for(sent, 1, 2) = *sealed_for(sent, 1, 3),
            _ => {}
        });
        assert_eq!(culprits(failed), [(party(1), Fault::WrongDealing)]);
    }
}

#[test]
fn a_share_that_is_well_sealed_and_not_committed_to_is_blamed() {
    let mut started = start(committee(3, 2));
    let dealing = started[1].0.rounds.dealer.dealing.as_mut().unwrap();
    dealing.dealt[2].key_share = Poly::zero(&RINGS.narrow);
    let failed = Group::from_key_generations(committee(3, 2), started, |_, _| {}, &mut rng(0));
    assert_eq!(culprits(failed), [(party(2), Fault::WrongDealing)]);
}

#[test]
fn a_false_complaint_blames_nobody() {
    // Party 2 complains of party 1: of a right share, with another seed, and of other bytes.
    for (key_for, damage) in [(1, 0), (3, 0), (1, 1)] {
        let ((setting, key), mut complaint) = (opening_key(2, key_for), None);
        let group = generate(committee(3, 2), |phase, sent| match phase {
            Phase::Deal => {
                let sealed = &mut sealed_for(sent, 1, 2).clone();
                sealed[5000] ^= damage;
                let key = key.clone();
                complaint = Some(Complaint { dealer: party(1), key, sealed }.message(&setting));
            }
            Phase::Mix => set_message(sent, party(2), complaint.clone()),
            _ => {}
        });
        assert_eq!(holders(group.unwrap()), [1, 2, 3]);
    }
}

#[test]
fn the_complaint_of_a_copied_share_does_not_open_the_original() {
    let (mut original, mut complaint) = (Vec::new(), Vec::new());
    let failed = generate(committee(3, 2), |phase, sent| match phase {
        Phase::Deal => {
            original = sealed_for(sent, 3, 2).to_vec();
            sealed_for(sent, 1, 2).copy_from_slice(&original);
        }
        Phase::Mix => complaint = message_mut(sent, party(2)).clone(),
        _ => {}
    });
    assert_eq!(culprits(failed), [(party(1), Fault::WrongDealing)]);

    let (setting, right_key) = opening_key(2, 3);
    let commitment = start(committee(3, 2))[2].0.rounds.dealer.commitment();
    let route = Route { setting: &setting, dealer: party(3), holder: party(2) };
    let opens = |key| route.open(key, &commitment, original[..].try_into().unwrap()).is_some();
    let published = Complaint::parse(&setting, &complaint).unwrap().key;
    assert!(opens(&right_key) && !opens(&published));
}

#[test]
fn lateness_publishes_no_share() {
    let mut secrets = Vec::new();
    for (machine, _) in start(committee(3, 2)) {
        for dealt in &machine.rounds.dealer.dealing.as_ref().unwrap().dealt {
            let mut writer = Writer::new();
            dealt.write(&mut writer);
            secrets.extend([writer.finish()[..32].to_vec(), dealt.pair_half.to_vec()]);
        }
    }
    for (late_in, expected) in
        [(Phase::Enrol, &[1, 3][..]), (Phase::Deal, &[1, 3]), (Phase::Mix, &[1, 2, 3])]
    {
        let group = generate(committee(3, 2), |phase, sent| {
            for (_, outgoing) in sent.iter().filter(|_| phase != Phase::Mix) {
                let Outgoing::Broadcast(message) = outgoing else { continue };
                assert!(
                    !message
                        .windows(32)
                        .any(|bytes| secrets.iter().any(|s| s[0] == bytes[0] && s == bytes))
                );
            }
            if phase == late_in {
                set_message(sent, party(2), None);
            }
        });
        assert_eq!(holders(group.unwrap()), expected);
    }
}

#[test]
fn a_malformed_sealing_key_costs_only_its_owner_a_share() {
    let group = generate(committee(3, 2), |phase, sent| {
        if phase == Phase::Enrol {
            let enrolment = message_mut(sent, party(2));
            let in_last_key = enrolment.len() - 100;
            enrolment[in_last_key..].fill(0xff);
        }
    });
    let group = group.unwrap();
    let has_share = group.validators().map(|v| v.secret_key().has_share_of(v.state().key()));
    assert!(has_share.eq([true, false, true]));
}

#[test]
fn a_dealer_cannot_change_its_piece_after_seeing_the_others() {
    let group = generate(committee(3, 2), |phase, sent| {
        if phase == Phase::Deal {
            *message_mut(sent, party(3)) = message_mut(sent, party(1)).clone();
        }
    });
    assert_eq!(holders(group.unwrap()), [1, 2]);
}

#[test]
fn a_party_that_falls_silent_is_left_out_while_a_threshold_remains() {
    for from in [Phase::Enrol, Phase::Deal] {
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
fn a_party_that_is_no_dealer_cannot_stand_in_for_one() {
    let mut group = generate(committee(4, 2), |phase, sent| {
        if phase == Phase::Enrol {
            set_message(sent, party(4), None);
        }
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
