use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stv_rs::arithmetic::ApproxRational;

use super::*;

fn contest(ballots: &[(Vec<u16>, u64)], candidates: u16, seats: usize) -> Election {
    let mut rankings = Rankings::new(usize::MAX);
    for (ranks, times) in ballots {
        rankings.add(ranks.iter().copied(), *times);
    }
    election(rankings, &Vec::from_iter(0..candidates), seats)
}

/// The rounds by the library's own arithmetic, which prints fractions.
fn approx_rounds(election: &Election) -> Vec<Round> {
    let mut text = Vec::new();
    run::<ApproxRational>(election, &mut text).unwrap();
    let millionths = |number: &str| {
        let (top, bottom) = number.split_once('/').unwrap_or((number, "1"));
        top.parse::<BigInt>().unwrap() * 1_000_000 / bottom.parse::<BigInt>().unwrap()
    };
    let convert = |line: &str| match (line.strip_prefix("\tQuota: "), line.split_once(" (")) {
        (Some(quota), _) => format!("\tQuota: {}\n", millionths(quota)),
        (_, Some((name, votes))) if ["\tE", "\tH", "\tD"].iter().any(|s| name.starts_with(s)) => {
            format!("{name} ({})\n", millionths(votes.trim_end_matches(')')))
        }
        _ => format!("{line}\n"),
    };
    let text: String = str::from_utf8(&text).unwrap().lines().map(convert).collect();
    report::rounds(&text, election.num_candidates).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    // Nine seats and large counts take the fractions past 128 bits.
    #[test]
    fn our_numbers_count_as_approx_does(
        ballots in vec((vec(0..14u16, 10), prop_oneof![1..4u64, 1..300_000_000u64]), 1..10),
        seats in 1..10usize,
    ) {
        let election = contest(&ballots, 10, seats);
        prop_assert_eq!(count(&election, 10, u64::MAX), Ok(approx_rounds(&election)));
    }
}

/// Verifiers disagree near the limit if the steps of a count ever change.
#[test]
fn a_count_stops_at_exactly_its_last_step() {
    let ballots = [
        ((1..=10).collect(), 900),
        ((1..=10).rev().collect(), 70),
        (vec![1, 1, 1, 2, 2, 0, 0, 3, 3, 3], 31),
    ];
    let election = contest(&ballots, 10, 8);
    let steps = 117_317;
    assert_eq!(count(&election, 10, steps - 1), Err(Limit::Work));
    assert_eq!(count(&election, 10, steps), Ok(approx_rounds(&election)));
}

#[test]
fn a_panic_in_the_library_is_a_failed_count() {
    let more_seats_than_candidates = contest(&[(vec![1, 2], 1)], 2, 3);
    assert_eq!(count(&more_seats_than_candidates, 2, u64::MAX), Err(Limit::Fault));
}
