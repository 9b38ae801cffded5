//! The count, through its public interface.

mod edges;
mod leads;
mod limits;
mod ranked;
mod real;
mod totals;

use ballot_count::{Count, Counter, Method};
use proptest::test_runner::{Config, RngSeed};

/// Each ballot comes with the number of times that it was cast.
fn count<R: AsRef<[u16]>>(
    method: Method,
    seats: u16,
    withdrawn: &[u16],
    ballots: &[(R, u64)],
) -> Count {
    let mut counter = Counter::new(method, ballots[0].0.as_ref().len(), seats, withdrawn);
    for (ranks, times) in ballots {
        counter.add_many(ranks.as_ref(), *times);
    }
    counter.finish()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Random strict rankings of all the candidates.
fn shuffles(candidates: u16) -> impl Iterator<Item = Vec<u16>> {
    let mut state = 1u64;
    let mut ranks = Vec::from_iter(1..=candidates);
    std::iter::repeat_with(move || {
        for i in 1..ranks.len() {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            ranks.swap(i, (state >> 33) as usize % (i + 1));
        }
        ranks.clone()
    })
}
