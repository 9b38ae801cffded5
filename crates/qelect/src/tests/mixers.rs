//! Mixers that fail or cheat.

use lattice_core::ring::Poly;
use lattice_core::threshold::Rgsw;
use lattice_wire::Message;

use super::support::{
    StepView, committee, elect, elect_slot, group, is_retired, key_audit, message_mut, party, rng,
    state_of, void,
};
use crate::election::mixer::{MESSAGE_LEN, Prepared, rotor_bytes, rotor_digest};
use crate::local::Group;
use crate::params::{FLOOD, RINGS, centred};
use crate::{Error, Fault, PartyId, Phase, Protocol, State};

const STAKES: [u64; 4] = [1; 4];

fn set_rotor(prepared: &mut Prepared, rotor: Vec<u8>) {
    (prepared.rotor_digest, prepared.rotor) = (rotor_digest(&rotor), rotor);
}

/// The second mixer spoils its message. It gives that mixer, and the group after the election.
fn cheat(opens: bool, spoil: impl Fn(&StepView<'_, '_>, &mut Prepared)) -> (PartyId, Group) {
    let (mut group, mut cheater) = (group(4, 2), party(1));
    let report = elect(&mut group, &STAKES, |view| {
        cheater = view.nth(1);
        if view.phase == Phase::Mix {
            let mut prepared = view.prepared(cheater);
            spoil(view, &mut prepared);
            view.mix(cheater, &prepared);
        } else if view.phase == Phase::Open && opens {
            view.open(cheater, view.coin(cheater));
        } else if view.phase == Phase::Open {
            view.send(cheater, None);
        }
    });
    let expected =
        if opens { void(&[(cheater, Fault::WrongCoin)], false) } else { void(&[], true) };
    assert_eq!(report.outcome.verdict, expected);
    assert!(report.claims.iter().all(|claim| claim.confirm(&report.outcome).is_none()));
    assert!(is_retired(&group));
    assert!(matches!(group.elect(&STAKES), Err(Error::Retired)));
    (cheater, group)
}

/// One for each part of a message.
const SPOILERS: [fn(&StepView<'_, '_>, &mut Prepared); 7] = [
    |view, prepared| *prepared = view.prepared(view.nth(0)),
    |view, prepared| prepared.sample = -view.prepared(view.nth(0)).sample,
    |view, prepared| prepared.blank.mask = -view.prepared(view.nth(0)).blank.mask,
    |_, prepared| prepared.blank.body += &Poly::from_signed(&RINGS.narrow, &[1]),
    |view, prepared| prepared.escrow = view.prepared(view.nth(0)).escrow,
    |_, prepared| prepared.escrow.mask = Poly::zero(&RINGS.narrow),
    |view, prepared| set_rotor(prepared, view.prepared(view.nth(0)).rotor),
];

#[test]
fn a_mixer_that_copies_cancels_or_shifts_is_blamed_for_the_coin_it_opens() {
    for spoil in SPOILERS {
        let (_, mut group) = cheat(true, spoil);
        assert!(matches!(key_audit(&mut group, &[], |_, _| {}), Err(Error::NoDispute)));
    }
}

#[test]
fn if_it_stays_silent_the_key_audit_blames_it() {
    for spoil in [SPOILERS[0], SPOILERS[3], SPOILERS[5]] {
        let (cheater, mut group) = cheat(false, spoil);
        let blamed = key_audit(&mut group, &[cheater], |_, _| {}).unwrap();
        assert_eq!(blamed, [(cheater, Fault::WrongEscrow)]);
    }
}

#[test]
fn a_wrong_coin_for_an_honest_message_is_blamed() {
    let mut cheaters = Vec::new();
    let report = elect(&mut group(4, 3), &STAKES, |view| {
        if view.phase == Phase::Open {
            cheaters = vec![view.nth(0), view.nth(2)];
            cheaters.iter().for_each(|&mixer| view.open(mixer, [0; 32]));
            // It is not a mixer, so its coin does not count.
            view.open(view.nth(3), [0; 32]);
        }
    });
    cheaters.sort();
    let blamed = Vec::from_iter(cheaters.into_iter().map(|mixer| (mixer, Fault::WrongCoin)));
    assert_eq!(report.outcome.verdict, void(&blamed, false));
    assert_eq!(report.claims.len(), 1);
    assert_eq!(report.claims[0].confirm(&report.outcome), None);
}

#[test]
fn a_malformed_rotor_chooses_what_is_decrypted_and_is_blamed() {
    let (mut group, mut cheater) = (group(4, 2), party(1));
    let report = elect(&mut group, &STAKES, |view| {
        cheater = view.nth(1);
        if view.phase == Phase::Mix {
            let (key, mut prepared) = (&view.election.key, view.prepared(cheater));
            let zero = Rgsw::encrypt(key.wide(), &Poly::zero(&RINGS.narrow), &mut rng(2));
            set_rotor(&mut prepared, rotor_bytes(&zero));
            view.mix(cheater, &prepared);
        } else if let Some(token) = &view.election.token {
            assert!(centred(&token.value).iter().all(|x| x.abs() < 3 * FLOOD));
            if view.phase == Phase::Open {
                view.open(cheater, view.coin(cheater));
            }
        }
    });
    assert_eq!(report.outcome.verdict, void(&[(cheater, Fault::WrongCoin)], false));
    assert!(report.recognised_by.is_empty());
}

#[test]
fn a_crash_before_opening_is_recovered_and_retires_nothing() {
    let (mut honest, mut crashing) = (group(5, 3), group(5, 3));
    let expected = elect(&mut honest, &[1; 5], |_| {});
    let report = elect(&mut crashing, &[1; 5], |view| {
        if matches!(view.phase, Phase::Open | Phase::Recover) {
            [0, 2].into_iter().for_each(|index| view.send(view.nth(index), None));
        }
    });
    assert_eq!(report.outcome.verdict, expected.outcome.verdict);
    assert_eq!(report.outcome.record.steps(), 5);
    // Withholding a coin does not change the next beacon.
    let state = |group: &Group| state_of(group).to_bytes();
    assert!(state(&honest) == state(&crashing) && !is_retired(&crashing));
}

#[test]
fn messages_that_do_not_parse_are_skipped_without_blame() {
    let mut group = group(4, 2);
    let damages: [fn(&mut Vec<u8>); 10] = [
        Vec::clear,
        |message| message.truncate(1000),
        |message| message.truncate(MESSAGE_LEN - 1),
        |message| message.push(0),
        |message| message[15] = 2,
        |message| message[20] ^= 1,
        // An unreduced sample, table and escrow, and a rotor that is not the announced one.
        |message| message[100..116].fill(0xff),
        |message| message[200_000..200_016].fill(0xff),
        |message| message[300_000..300_016].fill(0xff),
        |message| message[MESSAGE_LEN - 9] ^= 1,
    ];
    for damage in damages.map(Some).into_iter().chain([None]) {
        let report = elect(&mut group, &STAKES, |view| match (view.phase, damage, view.nth(0)) {
            (Phase::Mix, Some(damage), first) => damage(message_mut(view.sent, first)),
            (Phase::Mix, None, first) => {
                let mut prepared = view.prepared(first);
                let mut unreduced = prepared.rotor.clone();
                unreduced[800_000..800_016].fill(0xff);
                set_rotor(&mut prepared, unreduced);
                view.mix(first, &prepared);
            }
            _ => assert!([1, 2].iter().all(|&index| view.election.mixed().has(view.nth(index)))),
        });
        assert!(report.outcome.leader().unwrap().claimed());
    }
}

#[test]
fn with_too_few_sampled_mixers_all_are_invited_and_resend_the_same() {
    let committee = committee(5, 2).with_invited(2).unwrap();
    let mut group = Group::generate(committee, &mut rng(1)).unwrap();
    let is_mixing = |view: &mut StepView<'_, '_>, index| {
        let mixer = view.nth(index);
        message_mut(view.sent, mixer).len() == MESSAGE_LEN
    };
    let report = elect(&mut group, &[1; 5], |view| {
        if view.phase == Phase::Mix {
            assert_eq!(
                [0, 1, 2, 3, 4].map(|i| is_mixing(view, i)),
                [true, true, false, false, false]
            );
        }
    });
    assert_eq!(report.outcome.record.steps(), 4);

    let mut first_sent = Vec::new();
    let report = elect(&mut group, &[1; 5], |view| {
        let (first, second, third) = (view.nth(0), view.nth(1), view.nth(2));
        if view.phase != Phase::Mix {
            return assert!(view.election.mixed().has(first) && view.election.mixed().has(third));
        }
        if first_sent.is_empty() {
            // A party that was not invited cannot fill the gap.
            view.mix(third, &view.prepared(third));
        }
        first_sent.push(message_mut(view.sent, first).clone());
        view.send(second, None);
    });
    assert!(first_sent.len() == 2 && first_sent[0] == first_sent[1]);
    assert!(report.outcome.leader().unwrap().claimed());
}

/// Runs a slot's steps until one of this phase is open.
fn run_until(group: &mut Group, slot: u64, phase: Phase) {
    let mut bus = group.bus(slot, &STAKES).unwrap();
    while bus.seats[0].0.step().phase != phase {
        let sent = bus.speak().unwrap();
        assert!(bus.deliver(sent).iter().all(|closed| matches!(closed, Ok(None))));
    }
}

#[test]
fn retirement_lets_elections_with_tokens_finish_and_drops_the_rest() {
    let mut group = Group::generate(committee(4, 2).with_lanes(3).unwrap(), &mut rng(1)).unwrap();
    let mut away = state_of(&group).clone();
    run_until(&mut group, 2, Phase::Claim);
    run_until(&mut group, 3, Phase::Decrypt);
    let tokenless = state_of(&group).record(3).unwrap();

    let mut cheater = party(1);
    let first = elect_slot(&mut group, 1, &STAKES, |view| {
        if view.phase == Phase::Decrypt {
            cheater = view.nth(0);
            view.sign_with_flood(cheater, 1 << 90);
        }
    });
    let first = first.unwrap().outcome;
    assert_eq!(first.verdict, void(&[], true));

    let state = state_of(&group);
    let reloaded = State::from_bytes(&state.to_bytes()).unwrap();
    assert!(reloaded.is_retired() && reloaded.needs_key_audit() && reloaded.open_slots() == [2]);
    for slot in [1, 3, 4, 5] {
        assert!(matches!(group.bus(slot, &STAKES), Err(Error::Retired)));
    }
    assert!(matches!(key_audit(&mut group, &[], |_, _| {}), Err(Error::Unfinished(2))));

    let second = elect_slot(&mut group, 2, &STAKES, |_| {}).unwrap().outcome;
    assert!(second.leader().unwrap().claimed());
    assert_eq!(key_audit(&mut group, &[], |_, _| {}).unwrap(), [(cheater, Fault::WrongShare)]);

    assert_eq!(away.catch_up(&first.record).unwrap(), Some(first));
    assert!(matches!(away.catch_up(&tokenless), Err(Error::Retired)));
    assert_eq!(away.catch_up(&second.record).unwrap(), Some(second));
    assert!(away.to_bytes() == state_of(&group).to_bytes());
}
