//! Coefficients as five or six limbs of 36 bits.
//!
//! Secrets are ternary, so one limb of an inner product is at most `8192 (2^36 - 1)` in size. That
//! is exactly `(P - 1) / 2` for the NTT prime `P`, so products modulo `P` are products over the
//! integers. This module goes between those limbs and residues modulo `q`. It only adds, shifts and
//! multiplies, and its loops over coefficients are written for the compiler to vectorise.

use lattice_core::arith::Modulus;
use lattice_core::wipe;
use zeroize::Zeroizing;

use crate::params::{DEGREE, ParameterSet, PolyWords, RANK};

pub(crate) const MAX_LIMBS: usize = 6;
pub(crate) const P: u64 = (1 << 50) - 16383;

const BITS: u32 = 36;
const MASK: u64 = (1 << BITS) - 1;
const _: () = assert!((RANK * DEGREE) as u64 * MASK <= P >> 1, "products must be exact");

type Number = [u64; MAX_LIMBS];

impl ParameterSet {
    pub(crate) const fn limbs(self) -> usize {
        match self {
            Self::Set0 => 6,
            Self::Set1 => 5,
        }
    }

    #[inline(always)]
    fn limb_bits(self, limb: usize) -> u32 {
        BITS.min(self.q_bits() - BITS * limb as u32)
    }

    /// A multiple of `q`, spread so that each limb outweighs any negative limb of a product.
    #[inline(always)]
    fn bias(self, limb: usize) -> u64 {
        let log_multiple = 50 - self.limb_bits(self.limbs() - 1);
        (1 << 50) - if limb == 0 { self.q_gap() << log_multiple } else { 1 << (50 - BITS) }
    }

    /// A limb of `quarters · (q - 1) / 4 + extra`.
    #[inline(always)]
    fn threshold(self, quarters: u64, extra: u64, limb: usize) -> u64 {
        match limb {
            0 => (1 << BITS) - quarters * ((self.q_gap() + 1) >> 2) + extra,
            _ if limb + 1 < self.limbs() => MASK,
            _ => (quarters << (self.limb_bits(limb) - 2)) - 1,
        }
    }

    /// Adds `carried`, keeps as many bits as `q` has in `x` and returns the bits above them.
    #[inline(always)]
    fn carry(self, x: &mut Number, mut carried: u64) -> u64 {
        for (i, limb) in x[..self.limbs()].iter_mut().enumerate() {
            let (sum, bits) = (limb.wrapping_add(carried), self.limb_bits(i));
            *limb = sum & ((1 << bits) - 1);
            carried = sum >> bits;
        }
        carried
    }
}

/// Row `i` holds limb `i`, of weight `2^(36 i)`. The rows are wiped on drop.
#[repr(align(64))]
pub(crate) struct Limbs(pub(crate) [PolyWords; MAX_LIMBS]);

impl Limbs {
    pub(crate) fn zero() -> Self {
        Self([[0; DEGREE]; MAX_LIMBS])
    }

    /// Reads as many bits of each coefficient as `q` has. The result may exceed `q` by a little.
    // Kept out of vectorised code, where it would become gathers that are three times slower.
    #[inline(never)]
    pub(crate) fn unpack(&mut self, set: ParameterSet, bytes: &[u8]) {
        set.specialise(
            #[inline(always)]
            |set| {
                let (len, bytes) = (set.coefficient_bytes(), &bytes[..set.poly_bytes()]);
                // A cache line of each row at a time, since rows this far apart compete for the cache.
                for line in 0..DEGREE >> 3 {
                    let eight = &bytes[8 * len * line..][..8 * len];
                    for (i, row) in self.0[..set.limbs()].iter_mut().enumerate() {
                        let start = ((BITS as usize * i) >> 3).min(len - 8);
                        let (shift, bits) = (BITS as usize * i - 8 * start, set.limb_bits(i));
                        for (k, limb) in row[8 * line..][..8].iter_mut().enumerate() {
                            let word = eight[k * len + start..].first_chunk().expect("8 fit");
                            *limb = u64::from_le_bytes(*word) >> shift & ((1 << bits) - 1);
                        }
                    }
                }
            },
        );
    }

    /// Writes reduced coefficients.
    #[inline(never)]
    pub(crate) fn pack(&self, set: ParameterSet, bytes: &mut [u8]) {
        set.specialise(
            #[inline(always)]
            |set| {
                let (len, bytes) = (set.coefficient_bytes(), &mut bytes[..set.poly_bytes()]);
                for k in 0..DEGREE {
                    // Two limbs fill nine bytes.
                    for pair in 0..MAX_LIMBS >> 1 {
                        let high =
                            if 2 * pair + 1 < set.limbs() { self.0[2 * pair + 1][k] } else { 0 };
                        let both = u128::from(self.0[2 * pair][k]) | u128::from(high) << BITS;
                        let taken = (len - 9 * pair).min(9);
                        bytes[k * len + 9 * pair..][..taken]
                            .copy_from_slice(&both.to_le_bytes()[..taken]);
                    }
                }
            },
        );
    }

    /// Adds a product, given as its limbs modulo `P`, and reduces each coefficient to `[0, q)`.
    ///
    /// Our own limbs are read as signed, and must be within 2^37.
    #[inline(always)]
    pub(crate) fn add_product(&mut self, set: ParameterSet, p: Modulus, product: &[&PolyWords]) {
        let product = &product[..set.limbs()];
        for k in 0..DEGREE {
            let mut x = [0; MAX_LIMBS];
            for (i, product) in product.iter().enumerate() {
                x[i] = set
                    .bias(i)
                    .wrapping_add(self.0[i][k])
                    .wrapping_add_signed(p.centre(product[k]));
            }
            // A power of two is worth the gap, and folding with that leaves less than 2q.
            let excess = set.carry(&mut x, 0);
            // A value reaches q exactly when the gap more reaches that power.
            let reaches_q = set.carry(&mut { x }, (excess + 1) * set.q_gap());
            set.carry(&mut x, (excess + reaches_q) * set.q_gap());
            for (row, limb) in self.0[..set.limbs()].iter_mut().zip(x) {
                row[k] = limb;
            }
        }
    }

    /// Bit `k` tells whether reduced coefficient `k` lies in the middle half of `[0, q)`.
    #[inline(always)]
    pub(crate) fn round(&self, set: ParameterSet, bits: &mut [u8; DEGREE >> 3]) {
        let mut spread = Zeroizing::new([0u8; DEGREE]);
        for (k, bit) in spread.iter_mut().enumerate() {
            *bit = (self.is_below(set, k, 1, 0) ^ self.is_below(set, k, 3, 1)) as u8;
        }
        for (byte, eight) in bits.iter_mut().zip(spread.as_chunks().0) {
            // The product moves the low bit of byte `i` to bit `56 + i`.
            *byte = (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
    }

    #[inline(always)]
    fn is_below(&self, set: ParameterSet, k: usize, quarters: u64, extra: u64) -> u64 {
        let mut borrow = 0;
        for (i, row) in self.0[..set.limbs()].iter().enumerate() {
            borrow =
                row[k].wrapping_sub(set.threshold(quarters, extra, i)).wrapping_sub(borrow) >> 63;
        }
        borrow
    }
}

impl Drop for Limbs {
    fn drop(&mut self) {
        wipe(self.0.as_flattened_mut());
    }
}
