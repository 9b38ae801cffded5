//! The samplers. None divides, and only `uniform_vartime` branches on what it draws.

use rand_core::CryptoRng;

use super::Scratch;
use crate::Backend;
use crate::kernel::lwe::noise;

/// Values that are made from one read of the generator.
const BATCH: usize = 128;

/// Fills `out` with values in `[0, bound)`, each within 2^-128 of uniform.
///
/// A value is `⌊x · bound / 2^192⌋` for the next 24 bytes `x`, little-endian.
///
/// # Panics
/// If `bound` is 0.
pub fn uniform(rng: &mut (impl CryptoRng + ?Sized), bound: u64, out: &mut [u64]) {
    assert!(bound > 0, "no value is below a bound of 0");
    let mut scratch = Scratch([0; 24 * BATCH]);
    for values in out.chunks_mut(BATCH) {
        let bytes = &mut scratch.0[..24 * values.len()];
        rng.fill_bytes(bytes);
        for (value, fraction) in values.iter_mut().zip(bytes.as_chunks_mut::<24>().0) {
            *value = next_digit(fraction, bound);
        }
    }
}

/// Fills `out` with exactly uniform values in `[0, bound)`, by rejection.
///
/// A candidate is the fewest whole bytes that hold `bound - 1` (at least one), little-endian, cut
/// to its bit length. No byte is drawn beyond the last candidate kept. The running time shows which
/// candidates were rejected, so this is meant for public values such as a matrix.
///
/// # Panics
/// If `bound` is 0.
pub fn uniform_vartime(rng: &mut (impl CryptoRng + ?Sized), bound: u64, out: &mut [u64]) {
    assert!(bound > 0, "no value is below a bound of 0");
    let bits = u64::BITS - (bound - 1).leading_zeros();
    let mask = u64::MAX.unbounded_shr(u64::BITS - bits);
    let width = bits.div_ceil(8).max(1) as usize;
    let mut scratch = Scratch([0; 8 * BATCH]);
    let mut kept = 0;
    while kept < out.len() {
        let candidates = (out.len() - kept).min(BATCH);
        rng.fill_bytes(&mut scratch.0[..width * candidates]);
        for index in 0..candidates {
            let candidate = u64::from_le_bytes(window(&scratch.0, width * index)) & mask;
            out[kept] = candidate;
            kept += usize::from(candidate < bound);
        }
    }
}

/// Fills `out` with values in `{-1, 0, 1}`. Each block of 64 is within 2^-154 of uniform.
///
/// A block is the first 64 base-3 digits of `x / 2^256`, each less 1, for the next 32 bytes `x`,
/// little-endian. A shorter last block also takes 32 bytes.
pub fn ternary(rng: &mut (impl CryptoRng + ?Sized), out: &mut [i8]) {
    const EIGHT_DIGITS: u64 = 3_u64.pow(8);
    // Rounding up adds under 3^8 / 2^32 to a fraction, too little to reach its eighth digit.
    const RECIPROCAL: u64 = (1_u64 << 32).div_ceil(EIGHT_DIGITS);

    let mut scratch = Scratch([0; 1024]);
    for values in out.chunks_mut(2048) {
        let bytes = &mut scratch.0[..32 * values.len().div_ceil(64)];
        rng.fill_bytes(bytes);
        for (block, fraction) in values.chunks_mut(64).zip(bytes.as_chunks_mut::<32>().0) {
            for group in block.chunks_mut(8) {
                let mut short = next_digit(fraction, EIGHT_DIGITS).wrapping_mul(RECIPROCAL);
                for value in group {
                    short = 3 * u64::from(short as u32);
                    *value = ((short >> 32) as i8).wrapping_sub(1);
                }
            }
        }
    }
}

/// Fills `out` with centred binomial values in `[-eta, eta]`, of variance `eta / 2`.
///
/// A value is the number of ones among the low `2 · eta` bits of the next `⌈eta / 4⌉` bytes,
/// little-endian, less `eta`.
///
/// # Panics
/// Unless `eta` is from 1 to 32.
#[doc(alias("CBD", "centered_binomial"))]
pub fn centred_binomial(rng: &mut (impl CryptoRng + ?Sized), eta: u32, out: &mut [i8]) {
    assert!((1..=32).contains(&eta), "eta is {eta}, but must be from 1 to 32");
    centred_binomial_on(Backend::active(), rng, eta, out);
}

/// [`centred_binomial`] on a given back end, into `i8` or `i16`.
pub(crate) fn centred_binomial_on<T: From<i8>>(
    backend: Backend,
    rng: &mut (impl CryptoRng + ?Sized),
    eta: u32,
    out: &mut [T],
) {
    let width = noise::bytes_per_value(eta);
    let mut scratch = Scratch([0; 2048 + noise::SLACK]);
    for values in out.chunks_mut(2048 >> width.next_power_of_two().ilog2()) {
        rng.fill_bytes(&mut scratch.0[..width * values.len()]);
        noise::count_ones_centred(backend, &scratch.0, eta, values);
    }
}

/// Fills `out` with exactly uniform values in `[-2^bits, 2^bits)`, as flooding noise needs.
///
/// A value is the low `bits + 1` bits of the next `⌈(bits + 1) / 8⌉` bytes, little-endian, in two's
/// complement.
///
/// # Panics
/// If `bits` is above 127.
pub fn boxed(rng: &mut (impl CryptoRng + ?Sized), bits: u32, out: &mut [i128]) {
    assert!(bits < i128::BITS, "a box of {bits} bits and a sign does not fit in 128 bits");
    let width = (bits + 1).div_ceil(8) as usize;
    let spare = i128::BITS - 1 - bits;
    let mut scratch = Scratch([0; 16 * BATCH]);
    for values in out.chunks_mut(BATCH) {
        rng.fill_bytes(&mut scratch.0[..width * values.len()]);
        for (index, value) in values.iter_mut().enumerate() {
            *value = i128::from_le_bytes(window(&scratch.0, width * index)) << spare >> spare;
        }
    }
}

/// Gives the values of [`boxed`], faster.
///
/// # Panics
/// If `bits` is above 63.
pub fn boxed_i64(rng: &mut (impl CryptoRng + ?Sized), bits: u32, out: &mut [i64]) {
    assert!(bits < i64::BITS, "a box of {bits} bits and a sign does not fit in 64 bits");
    let width = (bits + 1).div_ceil(8) as usize;
    let spare = i64::BITS - 1 - bits;
    let mut scratch = Scratch([0; 8 * 1024]);
    for values in out.chunks_mut(1024) {
        rng.fill_bytes(&mut scratch.0[..width * values.len()]);
        for (index, value) in values.iter_mut().enumerate() {
            *value = i64::from_le_bytes(window(&scratch.0, width * index)) << spare >> spare;
        }
    }
}

/// Multiplies a little-endian binary fraction by `base`, and takes off the integer part.
#[inline]
fn next_digit<const N: usize>(fraction: &mut [u8; N], base: u64) -> u64 {
    let mut carry = 0;
    for limb in fraction.as_chunks_mut().0 {
        let low;
        (low, carry) = u64::from_le_bytes(*limb).carrying_mul(base, carry);
        *limb = low.to_le_bytes();
    }
    carry
}

/// A whole word from `start`. Masking it is faster than copying a field of odd width.
#[inline(always)]
fn window<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    *bytes[start..].first_chunk().expect("the scratch buffer has a whole word for each value")
}
