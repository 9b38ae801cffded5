//! Coefficients as six limbs of 36 bits.
//!
//! Secrets are ternary, so one limb of an inner product is at most `8192 (2^36 - 1)` in size. That
//! is exactly `(P - 1) / 2` for the NTT prime `P`, so products modulo `P` are products over the
//! integers. This module goes between those limbs and residues modulo `q`. It only adds, shifts and
//! multiplies, and its loops over coefficients are written for the compiler to vectorise.

use lattice_core::arith::Modulus;
use lattice_core::wipe;
use zeroize::Zeroizing;

use crate::params::{COEFFICIENT_BYTES, DEGREE, PolyBytes, PolyWords, Q_BITS, Q_GAP, RANK};

pub(crate) const LIMBS: usize = 6;
pub(crate) const P: u64 = (1 << 50) - 16383;

const BITS: u32 = 36;
const MASK: u64 = (1 << BITS) - 1;
const TOP_BITS: u32 = Q_BITS - 5 * BITS;
const TOP_MASK: u64 = (1 << TOP_BITS) - 1;
const _: () = assert!((RANK * DEGREE) as u64 * MASK <= P >> 1, "products must be exact");

/// `2^16 q`, spread so that each limb outweighs any negative limb of a product.
const BIAS: [u64; LIMBS] = {
    let mut bias = [(1 << 50) - (1 << 14); LIMBS];
    bias[0] = (1 << 50) - (Q_GAP << 16);
    bias
};
/// `(q - 1) / 4 = 2^212 - 64`, the least residue that rounds to 1.
const LOW: [u64; LIMBS] = [MASK - 63, MASK, MASK, MASK, MASK, (1 << 32) - 1];
/// `3 (q - 1) / 4 + 1`, the least residue above it that rounds to 0.
const ABOVE_HIGH: [u64; LIMBS] = [MASK - 190, MASK, MASK, MASK, MASK, (3 << 32) - 1];

/// Where each limb lies in an encoded coefficient: the first of eight bytes, a shift and a mask.
const FIELDS: [(usize, u32, u64); LIMBS] =
    [(0, 0, MASK), (1, 28, MASK), (9, 0, MASK), (10, 28, MASK), (18, 0, MASK), (19, 28, TOP_MASK)];

/// Row `i` holds limb `i`, of weight `2^(36 i)`. The rows are wiped on drop.
#[repr(align(64))]
pub(crate) struct Limbs(pub(crate) [PolyWords; LIMBS]);

impl Limbs {
    pub(crate) fn zero() -> Self {
        Self([[0; DEGREE]; LIMBS])
    }

    /// Reads the low 214 bits of each coefficient. The result may exceed `q` by a little.
    // Kept out of vectorised code, where it would become gathers that are three times slower.
    #[inline(never)]
    pub(crate) fn unpack(&mut self, bytes: &PolyBytes) {
        // A cache line of each row at a time, since rows this far apart compete for the cache.
        for (line, eight) in bytes.as_chunks::<{ 8 * COEFFICIENT_BYTES }>().0.iter().enumerate() {
            for (i, row) in self.0.iter_mut().enumerate() {
                let (start, shift, mask) = FIELDS[i];
                for (k, limb) in row[8 * line..][..8].iter_mut().enumerate() {
                    let word = eight[k * COEFFICIENT_BYTES + start..].first_chunk().expect("8 fit");
                    *limb = u64::from_le_bytes(*word) >> shift & mask;
                }
            }
        }
    }

    /// Writes reduced coefficients.
    #[inline(never)]
    pub(crate) fn pack(&self, bytes: &mut PolyBytes) {
        for (k, bytes) in bytes.as_chunks_mut::<COEFFICIENT_BYTES>().0.iter_mut().enumerate() {
            // Two limbs fill nine bytes.
            for (pair, bytes) in bytes.as_chunks_mut::<9>().0.iter_mut().enumerate() {
                let (low, high) = (self.0[2 * pair][k], self.0[2 * pair + 1][k]);
                bytes[..8].copy_from_slice(&(low | high << BITS).to_le_bytes());
                bytes[8] = (high >> 28) as u8;
            }
        }
    }

    /// Adds a product, given as its limbs modulo `P`, and reduces each coefficient to `[0, q)`.
    ///
    /// Our own limbs are read as signed, and must be within 2^37.
    #[inline(always)]
    pub(crate) fn add_product(&mut self, p: Modulus, product: [&PolyWords; LIMBS]) {
        for k in 0..DEGREE {
            let mut x = [0; LIMBS];
            for i in 0..LIMBS {
                x[i] =
                    BIAS[i].wrapping_add(self.0[i][k]).wrapping_add_signed(p.centre(product[i][k]));
            }
            // Folding with 2^214 = 255 leaves less than 2q.
            let excess = carry(&mut x, 0);
            // A value reaches q exactly when 255 more reaches 2^214.
            let reaches_q = carry(&mut { x }, (excess + 1) * Q_GAP);
            carry(&mut x, (excess + reaches_q) * Q_GAP);
            for (row, limb) in self.0.iter_mut().zip(x) {
                row[k] = limb;
            }
        }
    }

    /// Bit `k` tells whether reduced coefficient `k` lies in the middle half of `[0, q)`.
    #[inline(always)]
    pub(crate) fn round(&self, bits: &mut [u8; DEGREE >> 3]) {
        let mut spread = Zeroizing::new([0u8; DEGREE]);
        for (k, bit) in spread.iter_mut().enumerate() {
            *bit = (self.is_below(k, LOW) ^ self.is_below(k, ABOVE_HIGH)) as u8;
        }
        for (byte, eight) in bits.iter_mut().zip(spread.as_chunks().0) {
            // The product moves the low bit of byte `i` to bit `56 + i`.
            *byte = (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
    }

    #[inline(always)]
    fn is_below(&self, k: usize, bound: [u64; LIMBS]) -> u64 {
        let mut borrow = 0;
        for (row, limb) in self.0.iter().zip(bound) {
            borrow = row[k].wrapping_sub(limb).wrapping_sub(borrow) >> 63;
        }
        borrow
    }
}

/// Adds `carried`, keeps the low 214 bits in `x` and returns the bits above them.
#[inline(always)]
fn carry(x: &mut [u64; LIMBS], mut carried: u64) -> u64 {
    for (i, limb) in x.iter_mut().enumerate() {
        let (sum, bits) =
            (limb.wrapping_add(carried), if i == LIMBS - 1 { TOP_BITS } else { BITS });
        *limb = sum & ((1 << bits) - 1);
        carried = sum >> bits;
    }
    carried
}

impl Drop for Limbs {
    fn drop(&mut self) {
        wipe(self.0.as_flattened_mut());
    }
}
