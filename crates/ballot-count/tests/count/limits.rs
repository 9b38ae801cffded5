//! The largest contests, and those just past them.

use ballot_count::Method::{Ranked, Totals};
use ballot_count::{Count, Counter, Lead, Limit, MAX_BALLOTS, MAX_CANDIDATES, Outcome};

use crate::{count, shuffles};

#[track_caller]
fn assert_fails(found: Count, limit: Limit) {
    assert_eq!(found.outcome, Outcome::Failed(limit));
    assert_eq!((found.winners, found.lead), (vec![], Lead::Unknown));
}

#[test]
fn too_many_ballots_give_no_winners() {
    for method in [Ranked, Totals] {
        let with = |times| count(method, 1, &[], &[([1, 0], times), ([1, 0], 1)]);
        assert_eq!(with(MAX_BALLOTS - 1).winners, [0]);
        assert_fails(with(MAX_BALLOTS), Limit::Ballots);
        assert_fails(with(u64::MAX), Limit::Ballots);
    }
}

#[test]
fn too_many_candidates_give_no_winners() {
    let last_first = [(Vec::from_iter((1..=256).rev()), 1)];
    assert_fails(count(Ranked, 1, &[], &last_first), Limit::Candidates);
    assert_eq!(count(Ranked, 2, &[7], &last_first).winners, [255, 254]);

    let last_first = [(Vec::from_iter((1..=u16::MAX).rev()), 1)];
    assert_eq!(count(Totals, 1, &[], &last_first).winners, [u16::MAX - 1]);
    for method in [Ranked, Totals] {
        for candidates in [MAX_CANDIDATES + 1, usize::MAX] {
            let mut counter = Counter::new(method, candidates, 1, &[]);
            counter.add(&[1]);
            assert_fails(counter.finish(), Limit::Candidates);
        }
    }
}

/// The library's own `approx` numbers panic on this.
#[test]
fn a_ballot_passes_through_fifty_winners() {
    let found = count(Ranked, 50, &[], &[(Vec::from_iter(1..=60), 1000)]);
    assert_eq!(found.winners, Vec::from_iter(0..50));
}

#[test]
#[ignore = "slow"]
fn a_million_different_ballots_fit_in_memory() {
    let memory = allocation_counter::measure(|| {
        let mut counter = Counter::new(Ranked, 12, 4, &[]);
        shuffles(12).take(1_000_000).for_each(|ranks| counter.add(&ranks));
        assert_eq!(counter.finish().winners.len(), 4);
    });
    assert!(memory.bytes_max < 120_000_000, "{memory:?}");
}

#[test]
#[ignore = "slow"]
fn too_many_different_rankings_give_no_winners() {
    let mut counter = Counter::new(Ranked, 255, 1, &[]);
    for i in 0..=(1 << 30) / (128 + 2 * 255) {
        let mut ranks = [0; 255];
        for (rank, digit) in (1..).zip([i % 63, i / 63 % 63, i / 63 / 63 % 63, i / 63 / 63 / 63]) {
            ranks[63 * (usize::from(rank) - 1) + digit] = rank;
        }
        counter.add(&ranks);
    }
    assert_fails(counter.finish(), Limit::Rankings);
}
