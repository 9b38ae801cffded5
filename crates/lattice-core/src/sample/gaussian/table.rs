//! The cumulative distribution table (CDT) of a Gaussian, computed in fixed point from its width.

use crate::kernel::gaussian::key;

/// Numbers here have 4 bits before the point and 124 after it.
const POINT: u32 = 124;
const ONE: u128 = 1 << POINT;

/// `1 / n!` for `n` from 0. The next term of `exp(-1/8)` is under 2^-100.
#[allow(clippy::integer_division_remainder_used, reason = "the compiler divides")]
const INVERSE_FACTORIALS: [u128; 18] = {
    let (mut terms, mut n) = ([ONE; 18], 1);
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as u128;
        n += 1;
    }
    terms
};

/// The distribution of rows: `x` from 0 to a last row, with weight `exp(-c · x²)`.
#[derive(Clone)]
pub(super) struct Cdt {
    /// `c = 1 / (2s²)` as a fraction of 2^64, where `s` is the width measured in rows.
    pub(super) curvature: u64,
    /// For each row from 1, the key of the chance of drawing it or a later one.
    pub(super) tails: Vec<u64>,
}

impl Cdt {
    /// For rows of `2^row_bits` integers, of which `sigma` must span from 2 to under 4.
    pub(super) fn new(sigma: u128, row_bits: u32, last_row: usize) -> Self {
        let half_width = sigma << (POINT - row_bits - 1);
        let curvature = reciprocal(mul(half_width, half_width)) >> 3;
        let base = INVERSE_FACTORIALS.iter().rfold(0, |sum, term| term - mul(curvature, sum));

        // Row x + 1 weighs `steps[x]` times as much as row x.
        let steps = std::iter::successors(Some(base), |&step| Some(mul(step, mul(base, base))));
        let steps: Vec<u128> = steps.take(last_row).collect();
        // Row x and all later ones weigh `sums[x]` times as much as row x alone.
        let mut sums = vec![ONE; last_row + 1];
        for row in (0..last_row).rev() {
            sums[row] += mul(steps[row], sums[row + 1]);
        }

        // The chance of the current row is `chance / 2^scale`.
        let (mut chance, mut scale) = (reciprocal(sums[0]), 0);
        let tails = steps.iter().zip(&sums[1..]).map(|(&step, &sum)| {
            chance = mul(chance, step);
            let shift = chance.leading_zeros() - ONE.leading_zeros();
            (chance, scale) = (chance << shift, scale + shift);
            let tail = mul(chance, sum);
            let zeros = scale + tail.leading_zeros() - (u128::BITS - POINT);
            key(zeros.into(), (tail << (tail.leading_zeros() + 1) >> 64) as u64)
        });
        Self { curvature: (curvature >> (POINT - 64)) as u64, tails: tails.collect() }
    }
}

fn mul(a: u128, b: u128) -> u128 {
    let (low, high) = a.carrying_mul(b, 0);
    high << (u128::BITS - POINT) | low >> POINT
}

/// Long division, for a divisor from 1 to 8.
fn reciprocal(divisor: u128) -> u128 {
    let (mut quotient, mut remainder) = (0, ONE);
    for _ in 0..=POINT {
        let fits = remainder >= divisor;
        quotient = quotient << 1 | u128::from(fits);
        remainder = (remainder - if fits { divisor } else { 0 }) << 1;
    }
    quotient
}
