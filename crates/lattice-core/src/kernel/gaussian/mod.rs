//! The two costly steps of the Gaussian sampler: drawing a row, and judging a candidate in it.
//!
//! Both are passes over a batch, in 64-bit integers with 32-bit products, so that the compiler
//! vectorises them for each back end and all back ends agree. docs/sampling.md bounds the errors.

use crate::Backend;

/// Candidates in a batch. One word for each is a page of the seeded generators.
pub(crate) const BATCH: usize = 128;

/// One word for each candidate of a batch.
pub(crate) type Plane = [u64; BATCH];

/// Bits that a key keeps after the leading one of its fraction.
const MANTISSA_BITS: u32 = 55;

/// Halvings of the exponent before the series, each undone by a squaring.
const SQUARINGS: usize = 7;

/// `2^64 / n!` for `n` from 9 down to 2.
const SERIES: [u64; 8] = {
    let (mut terms, mut term, mut n) = ([0; 8], 1_u128 << 64, 2);
    while n <= 9 {
        term /= n as u128;
        terms[9 - n] = term as u64;
        n += 1;
    }
    terms
};

/// Encodes a binary fraction with `zeros` leading zeros, a one, and then the bits of `rest`.
///
/// Keys are below 2^63 and ordered as their fractions are. As in floating point, a tiny fraction
/// keeps its relative precision, so one comparison decides even a chance of 2^-144.
#[inline(always)]
pub(crate) fn key(zeros: u64, rest: u64) -> u64 {
    (zeros ^ 0xff) << MANTISSA_BITS | rest >> (u64::BITS - MANTISSA_BITS)
}

/// Sets each row to the number of `tails` above the key of a uniform fraction.
///
/// The fraction's leading zeros are the trailing zeros of the three `coins`, at most 191.
pub(crate) fn draw_rows(
    backend: Backend,
    tails: &[u64],
    coins: &[Plane; 3],
    rests: &Plane,
    rows: &mut Plane,
) {
    backend.vectorise(
        #[inline(always)]
        move || {
            for (lane, row) in rows.iter_mut().enumerate() {
                let zeros = trailing_zeros([coins[0][lane], coins[1][lane], coins[2][lane]]);
                *row = key(zeros, rests[lane]);
            }
            for keys in rows.as_chunks_mut::<32>().0 {
                let mut counts = [0_u64; 32];
                for &tail in tails {
                    for (count, key) in counts.iter_mut().zip(&*keys) {
                        *count = count.wrapping_add(key.wrapping_sub(tail) >> 63);
                    }
                }
                *keys = counts;
            }
        },
    );
}

/// Sets each chance to `1 - exp(-c · f · (2x + f))`, for a row `x` and an offset `f`.
///
/// The chances, the offsets and the `curvature` `c` are fractions of 2^64. For rows below 64, `c`
/// at most 1/8 and exponents up to 55/8, the relative error of the exponential is under 2^-52.
pub(crate) fn rejection_chances(
    backend: Backend,
    curvature: u64,
    rows: &Plane,
    offsets: &Plane,
    scratch: &mut Plane,
    chances: &mut Plane,
) {
    backend.vectorise(
        #[inline(always)]
        move || {
            let exponents = scratch;
            for ((exponent, row), &offset) in exponents.iter_mut().zip(rows).zip(offsets) {
                let span = row << (u64::BITS as usize + 1 - SQUARINGS) | offset >> SQUARINGS;
                *exponent = product(product(offset, span), curvature);
            }
            chances.fill(SERIES[0]);
            for term in &SERIES[1..] {
                for (sum, &exponent) in chances.iter_mut().zip(&*exponents) {
                    *sum = term.wrapping_sub(product(exponent, *sum));
                }
            }
            for (sum, &exponent) in chances.iter_mut().zip(&*exponents) {
                *sum = exponent.wrapping_sub(product(square(exponent), *sum));
            }
            // Squaring 1 - d takes d to 2d - d².
            for _ in 0..SQUARINGS {
                for chance in chances.iter_mut() {
                    *chance = (*chance << 1).wrapping_sub(square(*chance));
                }
            }
        },
    );
}

#[inline(always)]
fn trailing_zeros([first, second, third]: [u64; 3]) -> u64 {
    let past_first = ones_if_zero(first);
    let past_second = ones_if_zero(first | second);
    let word = first | second & past_first | (third | 1 << 63) & past_second;
    let within = (word.wrapping_sub(1) & !word).count_ones();
    (past_first & 64).wrapping_add(past_second & 64) | u64::from(within)
}

#[inline(always)]
fn ones_if_zero(word: u64) -> u64 {
    ((word.wrapping_sub(1) & !word) as i64 >> 63) as u64
}

/// The product of two fractions of 2^64, too small by less than 3 units.
#[inline(always)]
fn product(a: u64, b: u64) -> u64 {
    let crossed = (halves(a >> 32, b) >> 32).wrapping_add(halves(a, b >> 32) >> 32);
    halves(a >> 32, b >> 32).wrapping_add(crossed)
}

/// The square of a fraction of 2^64, too small by less than 2 units.
#[inline(always)]
fn square(a: u64) -> u64 {
    halves(a >> 32, a >> 32).wrapping_add(halves(a >> 32, a) >> 31)
}

/// The product of the low halves.
#[inline(always)]
fn halves(a: u64, b: u64) -> u64 {
    u64::from(a as u32).wrapping_mul(u64::from(b as u32))
}
