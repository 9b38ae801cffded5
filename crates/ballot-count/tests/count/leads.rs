//! No lead promises more than a search for changed ballots finds.

use ballot_count::Method::{self, Ranked, Totals};
use ballot_count::{Count, Lead};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{count, seeded};

type Ballots = Vec<(Vec<u16>, u64)>;

/// The most changed ballots that the lead says are harmless.
fn safe_changes(found: &Count) -> u64 {
    match found.lead {
        Lead::Exact(lead) | Lead::AtLeast(lead) => lead.div_ceil(2).saturating_sub(1),
        Lead::Unknown => panic!("no lead"),
    }
}

/// Every ballot with ranks up to `most`, blank and tied ones too.
fn all_ballots(candidates: u32, most: u16) -> Vec<Vec<u16>> {
    let base = most + 1;
    let ranks = |n: u16| (0..candidates).map(|i| n / base.pow(i) % base).collect::<Vec<_>>();
    let gapless = |ranks: &Vec<u16>| ranks.iter().all(|&r| r < 2 || ranks.contains(&(r - 1)));
    (0..base.pow(candidates)).map(ranks).filter(gapless).collect()
}

/// Whether `test` holds for some choice of `picks` of the `kinds`, with repeats.
fn any_choice(kinds: usize, picks: u64, chosen: &[usize], test: &dyn Fn(&[usize]) -> bool) -> bool {
    if picks == 0 {
        return test(chosen);
    }
    let first = chosen.last().copied().unwrap_or(0);
    (first..kinds).any(|kind| any_choice(kinds, picks - 1, &[chosen, &[kind]].concat(), test))
}

/// Tries every way to take out `changes` ballots, and to put in as many of `others`. With `alike`,
/// those put in are all the same.
fn can_upset(
    (method, seats): (Method, u16),
    ballots: &Ballots,
    changes: u64,
    others: &[Vec<u16>],
    alike: bool,
) -> bool {
    let winners = |ballots: &Ballots| {
        let mut winners = count(method, seats, &[], ballots).winners;
        winners.sort_unstable();
        winners
    };
    let before = winners(ballots);
    let (picks, times) = if alike { (1, changes) } else { (changes, 1) };
    any_choice(ballots.len(), changes, &[], &|out| {
        let mut rest = ballots.clone();
        for &i in out {
            let Some(left) = rest[i].1.checked_sub(1) else { return false };
            rest[i].1 = left;
        }
        any_choice(others.len(), picks, &[], &|put| {
            let put = put.iter().map(|&i| (others[i].clone(), times));
            winners(&rest.iter().cloned().chain(put).collect()) != before
        })
    })
}

fn strict(candidates: u16) -> impl Strategy<Value = Vec<u16>> {
    let order = Just(Vec::from_iter(1..=candidates)).prop_shuffle();
    (order, 0..=candidates)
        .prop_map(|(ranks, len)| ranks.iter().map(|&r| if r <= len { r } else { 0 }).collect())
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_changes_within_a_ranked_lead_upset_three_candidates(
        ballots in vec((strict(3), 1..5u64), 3..6),
    ) {
        let changes = safe_changes(&count(Ranked, 1, &[], &ballots));
        prop_assume!((1..=2).contains(&changes));
        prop_assert!(!can_upset((Ranked, 1), &ballots, changes, &all_ballots(3, 3), false));
    }

    #[test]
    fn no_bloc_within_a_ranked_lead_upsets_five_candidates(
        ballots in vec((strict(5), 1..12u64), 5..8),
    ) {
        let changes = safe_changes(&count(Ranked, 1, &[], &ballots));
        prop_assume!((1..=3).contains(&changes));
        let mut others = all_ballots(5, 2);
        others.retain(|ranks| ranks.iter().sum::<u16>() <= 3);
        prop_assert!(!can_upset((Ranked, 1), &ballots, changes, &others, true));
    }

    #[test]
    fn no_changes_within_a_lead_of_totals_upset_it(
        ballots in vec((vec(0..2u16, 3), 1..5u64), 2..5),
        seats in 1..3u16,
    ) {
        let changes = safe_changes(&count(Totals, seats, &[], &ballots));
        prop_assume!((1..=3).contains(&changes));
        prop_assert!(!can_upset((Totals, seats), &ballots, changes, &all_ballots(3, 1), false));
    }
}

#[test]
fn an_early_gap_bounds_a_wide_final_lead() {
    let ballots = vec![(vec![1, 0, 0], 12), (vec![0, 1, 0], 11), (vec![0, 2, 1], 8)];
    assert_eq!(count(Ranked, 1, &[], &ballots).lead, Lead::AtLeast(3));
    let upset = |changes| can_upset((Ranked, 1), &ballots, changes, &all_ballots(3, 3), false);
    assert_eq!((upset(1), upset(2)), (false, true));
}

#[test]
fn ties_among_the_hopeless_leave_the_lead() {
    let ballots = [([1, 0, 0, 0], 50), ([0, 1, 0, 0], 45), ([2, 0, 1, 0], 8), ([2, 0, 0, 1], 8)];
    assert_eq!(count(Ranked, 1, &[], &ballots).lead, Lead::AtLeast(21));
    let majority = [([1, 0, 0], 60), ([0, 1, 2], 20), ([0, 2, 1], 20)];
    assert_eq!(count(Ranked, 1, &[], &majority).lead, Lead::AtLeast(20));
}
