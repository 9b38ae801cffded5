//! Linear combinations of plain rows, with one scalar weight for each row.

use super::{Arithmetic, BAND, Combination, MAX_TERMS};

/// The rows that one pass adds. The sum so far takes the last place.
const PASS: usize = MAX_TERMS - 1;

/// For each sum of a band, the factors of one pass in their stored form.
type Factors = [[u64; MAX_TERMS]; BAND];

pub(super) fn run<A: Arithmetic>(math: A, radix_squared: u64, combination: Combination<'_>) {
    let Combination { sums, weights, rows, count, terms, width } = combination;
    let mut factors: Factors = [[0; MAX_TERMS]; BAND];
    // The rows of a pass stay in the cache while every band reads them.
    let mut first_term = 0;
    while first_term < terms {
        let taken = PASS.min(terms - first_term);
        let rows = &rows[first_term * width..][..taken * width];
        for first in (0..count).step_by(BAND) {
            let height = BAND.min(count - first);
            for (sum, factors) in (first..).zip(&mut factors[..height]) {
                factors[..taken].copy_from_slice(&weights[sum * terms + first_term..][..taken]);
                factors[taken..].fill(1);
            }
            let band = Band { math, radix_squared, rows, taken, width };
            let sums = &mut sums[first * width..][..height * width];
            match height {
                1 => band.add::<1>(sums, &mut factors),
                2 => band.add::<2>(sums, &mut factors),
                3 => band.add::<3>(sums, &mut factors),
                _ => band.add::<BAND>(sums, &mut factors),
            }
        }
        first_term += taken;
    }
    crate::wipe(factors.as_flattened_mut());
}

#[derive(Clone, Copy)]
struct Band<'a, A> {
    math: A,
    radix_squared: u64,
    rows: &'a [u64],
    taken: usize,
    width: usize,
}

impl<A: Arithmetic> Band<'_, A> {
    /// Advances `HEIGHT` sums together, since one is a chain of latencies.
    fn add<const HEIGHT: usize>(self, sums: &mut [u64], factors: &mut Factors) {
        let Self { math, radix_squared, rows, taken, width } = self;
        math.enable(
            #[inline(always)]
            move || {
                let scale = math.enter(&[radix_squared; 8]);
                for words in factors[..HEIGHT].as_flattened_mut().chunks_exact_mut(A::LANES) {
                    let factor = math.enter(words);
                    math.store_scaled(words, factor, scale);
                }
                let taken = taken.min(PASS);
                let mut slot = 0;
                while slot < width {
                    let mut running = [math.start(taken + 1); HEIGHT];
                    for term in 0..taken {
                        let entry = math.enter(&rows[term * width + slot..]);
                        for (sum, factors) in running.iter_mut().zip(&*factors) {
                            *sum = math.mul_add(*sum, entry, math.splat(factors[term]));
                        }
                    }
                    for (i, sum) in running.into_iter().enumerate() {
                        let place = &mut sums[i * width + slot..];
                        let one = math.splat(factors[i][PASS]);
                        math.finish(math.mul_add(sum, math.enter(place), one), place);
                    }
                    slot += A::LANES;
                }
            },
        );
    }
}
