//! Signers that withhold or cheat, and the key audit that names them.

use lattice_core::ring::Poly;
use lattice_wire::Abort;

use super::support::{
    StepView, elect, group, is_retired, key_audit, message_mut, party, set_message, state_of, void,
};
use crate::election::speak::TicketOpening;
use crate::election::token::Token;
use crate::local::Group;
use crate::params::{FLOOD, RINGS};
use crate::{Error, Fault, PartyId, Phase, Step};

#[test]
fn withholding_costs_a_round_and_leaves_the_leader_unchanged() {
    let (mut honest, mut disturbed) = (group(6, 3), group(6, 3));
    for _ in 0..2 {
        let (expected, mut stale) = (elect(&mut honest, &[1; 6], |_| {}), Vec::new());
        let report = elect(&mut disturbed, &[1; 6], |view| {
            let (Phase::Decrypt, number) = (view.phase, view.election.step().number) else {
                return;
            };
            let signers = match number {
                1 => [0, 1, 2],
                2 => [1, 2, 3],
                3 => [1, 2, 4],
                _ => [2, 4, 5],
            };
            let signers = signers.map(|index| view.nth(index));
            assert!(signers.iter().all(|&signer| view.election.attempt().has(signer)));
            match number {
                1 => view.send(signers[0], None),
                2 => {
                    stale = message_mut(view.sent, signers[0]).clone();
                    message_mut(view.sent, signers[2])[60..76].fill(0xff);
                }
                3 => {
                    // An outsider's copy does not stand in for a share under an old context.
                    let copy = std::mem::replace(message_mut(view.sent, signers[0]), stale.clone());
                    view.send(view.nth(0), Some(copy));
                }
                _ => {}
            }
        });
        assert_eq!(report.outcome.verdict, expected.outcome.verdict);
        assert_eq!(report.outcome.record.steps(), 7);
    }
    assert!(!is_retired(&disturbed));
}

#[test]
fn holders_that_were_silent_in_round_one_are_asked_last() {
    let report = elect(&mut group(4, 2), &[1; 4], |view| view.send(view.nth(0), None));
    assert_eq!(report.outcome.record.steps(), 4);
}

#[test]
fn without_enough_signers_there_is_no_token_until_they_return() {
    let mut group = group(3, 2);
    let stalled = super::support::elect_slot(&mut group, 1, &[1; 3], |view| {
        assert!(view.election.token.is_none());
        if view.phase == Phase::Decrypt {
            [1, 2].into_iter().for_each(|number| view.send(party(number), None));
        }
    });
    assert!(matches!(stalled, Err(Error::Aborted(Abort::Missing { .. }))));
    let resumed = super::support::elect_slot(&mut group, 1, &[1; 3], |_| {}).unwrap();
    assert!(resumed.outcome.leader().unwrap().claimed() && !is_retired(&group));
}

/// The last signer to speak moves the token onto its own ticket.
fn steal(view: &mut StepView<'_, '_>, thief: PartyId) {
    let (election, attempt) = (view.election, view.election.attempt());
    let sample_sum = election.mixed().summary.sample_sum.clone();
    let secret = TicketOpening::find(view.key(thief), 0, &election.layout.tickets).unwrap().secret;
    let (cell, tags) = (secret.head_of_product(&sample_sum), election.layout.tags(&sample_sum));
    let zero = Poly::zero(RINGS.token.window().ring());
    let mut share = -Token { sample_sum, tags, value: zero, signers: 0 }.tagged(thief, cell);
    for &other in attempt.signers.iter().filter(|&&other| other != thief) {
        share -= &attempt.parse(message_mut(view.sent, other)).unwrap()[0];
    }
    view.send(thief, Some(attempt.message(&[share])));
}

/// A 3-of-5 committee after a theft by a signer that has no stake.
fn robbed() -> (Group, PartyId) {
    let (mut group, mut stakes) = (group(5, 3), [1; 5]);
    let mut state = state_of(&group).clone();
    state.begin(1, &stakes).unwrap();
    let thief = state.election(1).unwrap().layout.order[1];
    stakes[thief.index()] = 0;

    let report = elect(&mut group, &stakes, |view| {
        if view.phase == Phase::Decrypt {
            steal(view, thief);
        }
    });
    let [claim] = report.claims[..] else { panic!("the false claim should verify") };
    assert_eq!((claim.claimant(), claim.confirm(&report.outcome)), (thief, None));
    assert_eq!(report.outcome.verdict, void(&[], true));
    assert!(is_retired(&group));
    (group, thief)
}

fn others(of: PartyId) -> Vec<PartyId> {
    PartyId::all(5).filter(|&party| party != of).collect()
}

#[test]
fn a_signer_that_steals_is_blamed_alone_whoever_is_offline() {
    let (mut group, thief) = robbed();
    let honest = others(thief);
    for absent in [&[][..], &[honest[0]], &[thief, honest[3]]] {
        assert_eq!(key_audit(&mut group, absent, |_, _| {}).unwrap(), [(thief, Fault::WrongShare)]);
    }
}

#[test]
fn while_a_coin_is_missing_the_key_audit_stays_open_and_blames_nobody() {
    let (mut group, thief) = robbed();
    let mut absent = [thief, others(thief)[0], others(thief)[1]];
    absent.sort();
    let open = key_audit(&mut group, &absent, |bus, _| {
        if bus.step().number > 0 {
            assert_eq!(bus.seats[0].0.silent_dealers(), absent);
        }
    });
    assert!(
        matches!(open, Err(Error::Aborted(Abort::Missing { parties, .. })) if parties == absent)
    );
}

#[test]
fn a_forged_share_of_a_coin_frames_nobody() {
    let (mut group, thief) = robbed();
    let offline = others(thief)[3];
    let blamed = key_audit(&mut group, &[offline], |bus, sent| {
        if bus.step().phase == Phase::Reconstruct {
            // The first to be read alters its value, which follows a count and the dealer's number.
            let first = sent[0].0;
            message_mut(sent, first)[57 + 6] ^= 1;
        }
    });
    assert_eq!(blamed.unwrap(), [(thief, Fault::WrongShare)]);
}

#[test]
fn a_dealer_that_opens_another_coin_is_blamed_and_no_signer_is_judged() {
    let (mut group, thief) = robbed();
    let liar = others(thief)[0];
    let blamed =
        key_audit(&mut group, &[], |_, sent| *message_mut(sent, liar).last_mut().unwrap() ^= 1);
    assert_eq!(blamed.unwrap(), [(liar, Fault::WrongDealing)]);
}

#[test]
fn the_key_audit_waits_for_the_messages_that_it_judges() {
    let (mut group, thief) = robbed();
    let stored = crate::Message::to_bytes(state_of(&group));
    for member in &mut group.members {
        member.validator.state = crate::Message::from_bytes(&stored).unwrap();
    }
    let step = Step { slot: 1, number: 0, phase: Phase::Mix };
    let genuine = group.broadcasts.get(step, thief).unwrap().to_vec();
    for index in [150_000, genuine.len() - 9] {
        let mut swapped = genuine.clone();
        swapped[index] ^= 1;
        group.broadcasts.insert(step, thief, swapped);
        let refused = key_audit(&mut group, &[], |_, sent| set_message(sent, thief, None));
        assert!(matches!(refused, Err(Error::Unavailable { sender, .. }) if sender == thief));
    }
    group.broadcasts.insert(step, thief, genuine);
    assert_eq!(key_audit(&mut group, &[], |_, _| {}).unwrap(), [(thief, Fault::WrongShare)]);
}

#[test]
fn blame_starts_just_past_the_flooding() {
    let (mut group, mut outside) = (group(4, 4), Vec::new());
    let report = elect(&mut group, &[1; 4], |view| {
        if view.phase == Phase::Decrypt {
            for (index, flood) in [FLOOD, -FLOOD, -FLOOD - 1, 6 * FLOOD].into_iter().enumerate() {
                view.sign_with_flood(view.nth(index), flood);
            }
            outside = vec![(view.nth(2), Fault::WrongShare), (view.nth(3), Fault::WrongShare)];
        }
    });
    outside.sort();
    assert_eq!(report.outcome.verdict, void(&[], true));
    assert_eq!(key_audit(&mut group, &[], |_, _| {}).unwrap(), outside);
}

#[test]
fn a_signer_that_spoils_an_escrow_is_blamed_and_the_silent_mixer_is_not() {
    let (mut group, mut cheater, mut crashed) = (group(4, 2), party(1), party(1));
    let report = elect(&mut group, &[1; 4], |view| {
        (crashed, cheater) = (view.nth(0), view.nth(2));
        match view.phase {
            Phase::Open => view.send(crashed, None),
            Phase::Recover => view.sign_with_flood(cheater, 1 << 95),
            _ => {}
        }
    });
    assert_eq!(report.outcome.verdict, void(&[], true));
    assert_eq!(
        key_audit(&mut group, &[crashed], |_, _| {}).unwrap(),
        [(cheater, Fault::WrongShare)]
    );
}

#[test]
fn the_key_audit_lists_the_cheaters_of_both_audits() {
    let (mut group, mut expected) = (group(4, 3), Vec::new());
    let report = elect(&mut group, &[1; 4], |view| {
        let (liar, silent) = (view.nth(0), view.nth(1));
        expected = vec![(liar, Fault::WrongCoin), (silent, Fault::WrongEscrow)];
        if view.phase == Phase::Mix {
            let mut prepared = view.prepared(silent);
            prepared.escrow = view.prepared(liar).escrow;
            view.mix(silent, &prepared);
        } else if view.phase == Phase::Open {
            view.open(liar, [0; 32]);
            view.send(silent, None);
        }
    });
    assert_eq!(report.outcome.verdict, void(&expected[..1], true));
    expected.sort();
    assert_eq!(key_audit(&mut group, &[], |_, _| {}).unwrap(), expected);
}
