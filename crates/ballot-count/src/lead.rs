//! A lower bound on the lead for one seat.
//!
//! With one seat nobody has a surplus until the count ends, so `stv-rs` defeats one lowest
//! candidate at a time. It stops early only for a majority, which would have won anyway.
//!
//! Put the candidates in any order that ends with the winner, and let those from place `i` on be
//! left. While all from `j` on are left, each of them has at least their present votes, and an `x`
//! between `i` and `j` has at most the ballots that prefer `x` to all of them. If the least of the
//! former passes the most of the latter by more than `2c`, then `c` changed ballots, tied or not,
//! cannot stop every such `x` from going first. The bound is the narrowest gap on the best chain of
//! these steps from the start to the winner alone.

use stv_rs::types::Ballot;

use crate::count::Round;

/// The ballots have no ties, and number the candidates by their places in `standing`.
pub(crate) fn bound(ballots: &[Ballot], standing: &[u16], rounds: &[Round]) -> u64 {
    let n = standing.len();
    let place = places(standing, rounds);
    // `reach[i][x]` is the number of ballots that rank `x`, and above it nobody else from `i` on.
    let mut reach = vec![vec![0u64; n]; n + 1];
    for ballot in ballots {
        let mut from = 0;
        for &candidate in ballot.order().flatten() {
            let x = place[candidate.into()];
            reach[from][x] += ballot.count() as u64;
            from = from.max(x + 1);
        }
    }
    for i in 1..n {
        let (before, after) = reach.split_at_mut(i);
        after[0].iter_mut().zip(&before[i - 1]).for_each(|(sum, earlier)| *sum += earlier);
    }

    let mut best = vec![u64::MAX; n];
    for i in (0..n - 1).rev() {
        let chain = |j: usize| {
            let least = reach[i][j..].iter().min().unwrap_or(&0);
            let most = reach[j][i..j].iter().max().unwrap_or(&u64::MAX);
            least.saturating_sub(*most).min(best[j])
        };
        best[i] = (i + 1..n).map(chain).max().unwrap_or(0);
    }
    best[0]
}

/// Each candidate's place: the defeated in turn, then the rest by their votes, then the winner.
fn places(standing: &[u16], rounds: &[Round]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..standing.len()).collect();
    order.sort_by_cached_key(|&i| {
        let candidate = standing[i];
        let defeat = rounds.iter().position(|round| round.defeated == Some(candidate));
        let won = rounds.iter().any(|round| round.elected.contains(&candidate));
        let votes = rounds.last().map(|round| round.votes[usize::from(candidate)]);
        (won, defeat.unwrap_or(usize::MAX), votes)
    });
    let mut places = vec![0; order.len()];
    for (place, i) in order.into_iter().enumerate() {
        places[i] = place;
    }
    places
}
