use ballot_count::Method::Totals;
use ballot_count::{Lead, Outcome};

use crate::count;

#[test]
fn the_highest_totals_win_by_the_last_winners_lead() {
    let found = count(Totals, 2, &[], &[([1, 0, 1, 0], 7), ([0, 1, 1, 0], 4), ([0, 2, 0, 1], 3)]);
    assert_eq!((found.totals, found.winners), (vec![7, 4, 11, 3], vec![2, 0]));
    assert_eq!((found.lead, found.outcome), (Lead::Exact(3), Outcome::Decided));
}

#[test]
fn a_tie_for_the_last_seats_is_not_broken() {
    let ballots = [([1, 1, 1, 0, 1], 5), ([0, 0, 1, 1, 0], 2)];
    for seats in [2, 3] {
        let found = count(Totals, seats, &[], &ballots);
        assert_eq!((found.winners, found.lead), (vec![2], Lead::Exact(0)));
        assert_eq!(found.outcome, Outcome::Tied(vec![0, 1, 4]));
    }
    let found = count(Totals, 4, &[], &ballots);
    assert_eq!((found.winners, found.lead), (vec![2, 0, 1, 4], Lead::Exact(3)));
}

#[test]
fn a_withdrawn_candidate_neither_wins_nor_narrows_the_lead() {
    let found = count(Totals, 1, &[0, 2], &[([1, 0, 0, 0], 9), ([0, 1, 1, 0], 5)]);
    assert_eq!((found.totals, found.winners), (vec![9, 5, 5, 0], vec![1]));
    assert_eq!(found.lead, Lead::Exact(5));
}
