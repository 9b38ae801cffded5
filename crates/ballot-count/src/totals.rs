//! The highest totals win.

use std::cmp::Reverse;

use crate::count::{Count, Lead, Outcome};

/// Those with equal totals keep their order.
pub(crate) fn best_first(totals: &[u64], mut candidates: Vec<u16>) -> Vec<u16> {
    candidates.sort_by_key(|&candidate| Reverse(totals[usize::from(candidate)]));
    candidates
}

/// There must be a seat, and more candidates than seats.
pub(crate) fn count(totals: Vec<u64>, standing: Vec<u16>, seats: usize) -> Count {
    let total = |candidate: &u16| totals[usize::from(*candidate)];
    let order = best_first(&totals, standing);
    let (last_winner, first_loser) = (total(&order[seats - 1]), total(&order[seats]));
    let winners = order.iter().copied().filter(|c| total(c) > first_loser).collect();
    let outcome = match last_winner - first_loser {
        0 => Outcome::Tied(order.into_iter().filter(|c| total(c) == first_loser).collect()),
        _ => Outcome::Decided,
    };
    Count { winners, lead: Lead::Exact(last_winner - first_loser), ..Count::new(totals, outcome) }
}
