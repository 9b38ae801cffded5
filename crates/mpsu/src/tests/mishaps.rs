//! A party that dies, stalls or sends nonsense ends the run with its name, and with no union.

use lattice_net::Fault;

use super::*;
use crate::Recipients;

fn settings(variant: Variant) -> Settings {
    announced().variant(variant).recipients(Recipients::Everyone)
}

fn sets(parties: usize) -> Vec<Set> {
    (0..parties).map(|party| items([party])).collect()
}

/// The other parties' results.
fn others(
    settings: &Settings,
    parties: usize,
    culprit: usize,
    mishap: (usize, Mishap),
) -> Vec<Ending> {
    let results = suffer(settings, &sets(parties), culprit, mishap).into_iter().enumerate();
    results.filter(|(party, _)| *party != culprit).map(|(_, (result, _))| result.unwrap()).collect()
}

/// What the culprit's only peer makes of a message that it has rewritten.
fn rewritten(
    settings: &Settings,
    culprit: usize,
    message: usize,
    rewrite: fn(&mut Vec<u8>),
) -> Ending {
    others(settings, 2, culprit, (message, Mishap::Rewrite(rewrite))).remove(0)
}

fn assert_refused(
    settings: &Settings,
    culprit: usize,
    message: usize,
    rewrite: fn(&mut Vec<u8>),
    why: &str,
) {
    match rewritten(settings, culprit, message, rewrite) {
        Err(Error::Peer { party, fault: Fault::Malformed(what), .. }) => {
            assert!(party.index() == culprit && what.contains(why), "{party}: {what}");
        }
        other => panic!("{other:?}"),
    }
}

fn assert_deaths_are_named(variant: Variant, culprit: usize, step: usize) {
    let settings = settings(variant);
    for message in (0..messages_of(culprit, &settings, &sets(3))).step_by(step) {
        for result in others(&settings, 3, culprit, (message, Mishap::Die)) {
            let error = result.unwrap_err().to_string();
            assert!(error.contains(&format!("party {0} (p{0})", culprit + 1)), "{error}");
        }
    }
}

#[test]
fn a_death_is_named_at_once() {
    assert_deaths_are_named(Variant::Sk, 1, 3);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_death_before_any_message_is_named_at_once() {
    (0..3).for_each(|culprit| assert_deaths_are_named(Variant::Sk, culprit, 1));
}

#[test]
fn a_party_that_stands_still_ends_the_run() {
    let settings = settings(Variant::Sk);
    let last = messages_of(1, &settings, &sets(2)) - 1;
    let error = others(&settings, 2, 1, (last, Mishap::Stall)).remove(0).unwrap_err();
    assert!(
        matches!(error, Error::Peer { fault: Fault::Silent | Fault::Stopped(_), .. }),
        "{error}"
    );
}

#[test]
fn any_message_of_the_wrong_length_is_refused() {
    let settings = settings(Variant::Sk);
    for culprit in 0..2 {
        for message in 0..messages_of(culprit, &settings, &sets(2)) {
            let rewrites: [fn(&mut Vec<u8>); 2] =
                [|bytes| bytes.truncate(bytes.len() - 1), |bytes| bytes.push(0)];
            for rewrite in rewrites {
                let error = rewritten(&settings, culprit, message, rewrite).unwrap_err();
                assert!(
                    matches!(&error, Error::Peer { fault, .. } if fault.is_cheating()),
                    "{error}"
                );
            }
        }
    }
}

#[test]
fn nonsense_of_the_right_length_causes_no_panic_and_invents_no_item() {
    assert_nonsense_does_no_harm(Variant::Sk);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn nonsense_does_no_harm_in_any_variant() {
    variants().for_each(assert_nonsense_does_no_harm);
}

fn assert_nonsense_does_no_harm(variant: Variant) {
    for culprit in 0..2 {
        let settings = settings(variant);
        // The last two of the leader's messages are the union itself, which the others check only in part.
        for message in 0..messages_of(culprit, &settings, &sets(2)) - 2 * usize::from(culprit == 0)
        {
            if let Ok(outcome) = rewritten(&settings, culprit, message, |bytes| bytes.fill(0xff)) {
                assert!(outcome.union.unwrap().iter().all(|item| items(0..2).contains(item)));
            }
        }
    }
}

#[test]
fn a_bound_that_is_out_of_range_or_not_the_agreed_one_is_refused() {
    fn announce<const BOUND: u32>(hello: &mut Vec<u8>) {
        let at = hello.len() - 36;
        hello.splice(at..at + 4, BOUND.to_le_bytes());
    }
    let settings = settings(Variant::Sk);
    assert_refused(&settings, 1, 0, announce::<0>, "bound");
    assert_refused(&settings, 1, 0, announce::<{ u32::MAX }>, "bound");
    assert_refused(&settings.bounds(Bounds::Same(1)), 1, 0, announce::<2>, "bound");
}

#[test]
fn a_union_that_is_too_long_or_no_set_is_refused() {
    let settings = settings(Variant::Sk);
    let last = messages_of(0, &settings, &sets(2)) - 1;
    assert_refused(&settings, 0, last - 1, |len| len.fill(0xff), "longer than all sets");
    let repeat_an_item = |union: &mut Vec<u8>| {
        let second = union.len() - 17;
        union.copy_within(second - 17..second, second);
    };
    assert_refused(&settings, 0, last, repeat_an_item, "not a set");
    let join_the_items = |union: &mut Vec<u8>| {
        let first = union.len() - 34;
        (union[first - 4], union[first]) = (1, 33);
    };
    assert_refused(&settings, 0, last, join_the_items, "not a set");
}

#[test]
#[cfg(feature = "pk")]
fn a_ciphertext_that_is_no_point_is_refused() {
    let settings = settings(Variant::Pk);
    let last = messages_of(1, &settings, &sets(2)) - 1;
    assert_refused(&settings, 1, last, |list| list[..32].fill(0xff), "no point");
}
