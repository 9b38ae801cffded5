use ballot_count::Method::Ranked;
use ballot_count::{Lead, Outcome, Round, Votes};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{count, seeded};

fn votes(votes: f64) -> Votes {
    Votes { millionths: (votes * 1e6) as u64 }
}

fn round<const N: usize>(tally: [f64; N], quota: f64) -> Round {
    Round { votes: tally.map(votes).to_vec(), quota: votes(quota), ..Round::default() }
}

#[test]
fn a_surplus_passes_on_and_skips_the_withdrawn() {
    let ballots = [([1, 2, 0, 3], 60), ([0, 0, 1, 0], 25), ([0, 1, 0, 2], 5)];
    let found = count(Ranked, 2, &[1], &ballots);
    assert_eq!((found.totals, found.winners), (vec![60, 0, 25, 5], vec![0, 3]));
    assert_eq!(found.lead, Lead::Unknown);
    let first = Round { elected: vec![0], ..round([60., 0., 25., 5.], 30.) };
    let second = Round { elected: vec![3], ..round([30., 0., 25., 35.], 30.) };
    assert_eq!(found.rounds, [first, second]);
    assert_eq!(format!("{:>10}", votes(2.0625)), "  2.062500");
}

#[test]
fn the_first_listed_of_those_level_is_defeated() {
    let found = count(Ranked, 1, &[], &[([1, 2, 0], 1), ([0, 1, 0], 1), ([0, 0, 1], 2)]);
    let rounds = [
        Round { defeated: Some(0), tied: vec![0, 1], ..round([1., 1., 2.], 2.) },
        Round { defeated: Some(1), tied: vec![1, 2], ..round([0., 2., 2.], 2.) },
        Round { elected: vec![2], ..round([0., 0., 2.], 2.) },
    ];
    assert_eq!(found.rounds, rounds);
    assert_eq!((found.winners, found.lead), (vec![2], Lead::AtLeast(0)));
}

#[test]
fn tied_ranks_count_as_every_order_of_them() {
    let rest = [([1, 0, 0, 0], 30), ([0, 0, 0, 1], 11)];
    let tied = count(Ranked, 2, &[], &[&rest[..], &[([1, 1, 2, 0], 16)]].concat());
    let split = [([1, 2, 3, 0], 8), ([2, 1, 3, 0], 8)];
    assert_eq!(tied.rounds, count(Ranked, 2, &[], &[rest, split].concat()).rounds);
    assert_eq!((tied.totals, tied.winners), (vec![46, 16, 0, 11], vec![0, 1]));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_ballots_fill_the_seats_in_any_order(
        mut ballots in vec((vec(0..9u16, 7), 1..5u64), 1..8),
        withdrawn in vec(0..9u16, 0..3),
        seats in 1..8u16,
    ) {
        ballots.push((vec![1, 2, 3, 0, 0, 0, 0], 1));
        let found = count(Ranked, seats, &withdrawn, &ballots);
        let standing = (0..7).filter(|c| !withdrawn.contains(c)).count();
        prop_assert!(matches!(found.outcome, Outcome::Decided | Outcome::Uncontested));
        prop_assert_eq!(found.winners.len(), standing.min(seats.into()));
        prop_assert!(found.winners.iter().all(|c| !withdrawn.contains(c)));
        ballots.reverse();
        prop_assert_eq!(count(Ranked, seats, &withdrawn, &ballots), found);
    }
}
