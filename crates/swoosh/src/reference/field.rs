//! Residues modulo `q` in four 64-bit limbs, in constant time.

use std::array::from_fn;
use std::hint::black_box;
use std::ops::{Add, Mul, Sub};

use zeroize::DefaultIsZeroes;

use super::{COEFFICIENT_BYTES, SET};

const Q_GAP: u64 = SET.q_gap();
const TOP_BITS: u32 = SET.q_bits() - 192;
const TOP_MASK: u64 = (1 << TOP_BITS) - 1;

/// Little-endian limbs. Arithmetic takes and gives values in `[0, q)`.
#[derive(Clone, Copy, Default)]
pub(super) struct Element(pub(super) [u64; 4]);

impl DefaultIsZeroes for Element {}

impl Element {
    pub(super) const Q: Self = Self([Q_GAP.wrapping_neg(), !0, !0, TOP_MASK]);
    /// `(q + 1) / 2`
    pub(super) const HALF: Self = Self([!126, !0, !0, TOP_MASK >> 1]);
    /// `(q - 1) / 4`
    const LOW: Self = Self([!63, !0, !0, TOP_MASK >> 2]);
    /// `3 (q - 1) / 4`
    const HIGH: Self = Self([!191, !0, !0, (3 << (TOP_BITS - 2)) - 1]);

    pub(super) fn small(value: u64) -> Self {
        Self([value, 0, 0, 0])
    }

    pub(super) fn from_bytes(bytes: &[u8; COEFFICIENT_BYTES]) -> Self {
        let mut padded = [[0; 8]; 4];
        padded.as_flattened_mut()[..COEFFICIENT_BYTES].copy_from_slice(bytes);
        Self(padded.map(u64::from_le_bytes))
    }

    pub(super) fn to_bytes(self) -> [u8; COEFFICIENT_BYTES] {
        *self.0.map(u64::to_le_bytes).as_flattened().first_chunk().expect("32 bytes hold 27")
    }

    /// The time depends on the exponent.
    pub(super) fn pow(self, exponent: usize) -> Self {
        (0..exponent).fold(Self::small(1), |power, _| power * self)
    }

    /// The authors' comparison, as 0 or 1: the sign of the highest limb difference that is not zero.
    ///
    /// It is wrong when those limbs are 2^63 or more apart, and their outputs depend on that.
    pub(super) fn seems_below(self, other: Self) -> u64 {
        self.0.into_iter().zip(other.0).fold(0, |verdict, (a, b)| {
            let difference = a.wrapping_sub(b);
            let differs = black_box((difference | difference.wrapping_neg()) >> 63);
            difference >> 63 | verdict & !differs
        })
    }

    /// 1 in the middle half of the residues, as the authors' comparison sees it.
    pub(super) fn round(self) -> u8 {
        (1 ^ (self.seems_below(Self::LOW) | Self::HIGH.seems_below(self))) as u8
    }

    /// From anything below 2^255.
    fn reduce(mut limbs: [u64; 4]) -> Self {
        let excess = limbs[3] >> TOP_BITS;
        limbs[3] &= TOP_MASK;
        // Folding with 2^214 = 255 leaves less than 2q, which reaches q if 255 more reaches 2^214.
        let folded = |count: u64| add(limbs, [count * Q_GAP, 0, 0, 0], 0);
        let mut reduced = folded(excess + (folded(excess + 1)[3] >> TOP_BITS));
        reduced[3] &= TOP_MASK;
        Self(reduced)
    }
}

/// Modulo 2^256.
fn add(a: [u64; 4], b: [u64; 4], mut carry: u128) -> [u64; 4] {
    from_fn(|i| {
        let sum = u128::from(a[i]) + u128::from(b[i]) + carry;
        carry = sum >> 64;
        sum as u64
    })
}

impl Add for Element {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::reduce(add(self.0, other.0, 0))
    }
}

impl Sub for Element {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::reduce(add(add(self.0, Self::Q.0, 0), other.0.map(|limb| !limb), 1))
    }
}

impl Mul for Element {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let mut wide = [0; 8];
        for (i, a) in self.0.into_iter().enumerate() {
            let mut carry = 0;
            for (j, b) in other.0.into_iter().enumerate() {
                (wide[i + j], carry) = a.carrying_mul_add(b, wide[i + j], carry);
            }
            wide[i + 4] = carry;
        }
        let high: [u64; 4] = from_fn(|i| wide[i + 3] >> TOP_BITS | wide[i + 4] << (64 - TOP_BITS));
        wide[3] &= TOP_MASK;
        let mut carry = 0;
        for (limb, high) in wide.iter_mut().zip(high) {
            (*limb, carry) = high.carrying_mul_add(Q_GAP, *limb, carry);
        }
        Self::reduce(from_fn(|i| wide[i]))
    }
}
