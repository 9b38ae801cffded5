//! Contests with little or nothing to count.

use ballot_count::Method::{Ranked, Totals};
use ballot_count::{Counter, Lead, Outcome};

use crate::count;

#[test]
fn without_a_vote_all_are_tied() {
    for method in [Ranked, Totals] {
        // No ballots, blank ones, and ones for the withdrawn alone.
        for ballot in [([1, 0, 0, 0], 0), ([0, 0, 0, 0], 9), ([0, 1, 0, 0], 9)] {
            let found = count(method, 2, &[1], &[ballot]);
            assert_eq!((found.winners, found.lead), (vec![], Lead::Exact(0)));
            assert_eq!(found.outcome, Outcome::Tied(vec![0, 2, 3]));
        }
    }
}

#[test]
fn ballots_that_tie_everyone_give_a_result() {
    let ballots = [([1; 4], 9)];
    assert_eq!(count(Totals, 1, &[], &ballots).outcome, Outcome::Tied(vec![0, 1, 2, 3]));
    for (seats, winners) in [(1, vec![3]), (2, vec![2, 3])] {
        let found = count(Ranked, seats, &[], &ballots);
        assert_eq!((found.winners, found.lead), (winners, Lead::Unknown));
        assert_eq!(found.rounds[0].tied, [0, 1, 2, 3]);
    }
}

#[test]
fn in_an_uncontested_contest_all_who_stand_win() {
    for method in [Ranked, Totals] {
        for (ranks, seats, withdrawn, winners) in [
            (&[][..], 1, &[][..], &[][..]),
            (&[0], 1, &[], &[0]),
            (&[0, 1, 0], 3, &[], &[1, 0, 2]),
            (&[0, 1, 0], u16::MAX, &[], &[1, 0, 2]),
            (&[0, 1, 0], 2, &[1, 1, 70], &[0, 2]),
            (&[0, 1, 0], 1, &[0, 1, 2], &[]),
            (&[0, 1, 0], 0, &[], &[]),
        ] {
            let found = count(method, seats, withdrawn, &[(ranks, 3)]);
            assert_eq!((&found.winners[..], found.lead), (winners, Lead::Unknown));
            assert_eq!(found.outcome, Outcome::Uncontested);
        }
    }
}

#[test]
fn missing_ranks_are_zero_and_extra_ones_are_ignored() {
    for method in [Ranked, Totals] {
        let mut counter = Counter::new(method, 3, 1, &[]);
        for ranks in [&[][..], &[0, 1], &[0, 1, 0, 1, 1], &[0, 0, 0, 1]] {
            counter.add(ranks);
        }
        assert_eq!(counter.finish(), count(method, 1, &[], &[([0, 1, 0], 2)]));
    }
}
