//! Exact arithmetic modulo `q < 2^50` on integers held in doubles.
//!
//! A fused multiply-add recovers what rounding took from a product, so `a * b - k * q` is exact
//! when `k` is near the quotient. Values are signed and only loosely reduced. No value is ever
//! subnormal, and none is a negative zero, which would pass for a negative residue.

use super::{Simd, each};
use crate::modulus::Modulus;

/// Doubles from here to twice this are the integers, with the offset in their low 52 bits.
const TWO_52: f64 = (1u64 << 52) as f64;

#[derive(Clone, Copy)]
pub(in crate::kernel) struct FloatModulus<S> {
    simd: S,
    q: f64,
    reciprocal: f64,
}

impl<S: Simd> FloatModulus<S> {
    /// Declines a prime of more than 50 bits.
    pub(in crate::kernel) fn new(simd: S, modulus: &Modulus) -> Option<Self> {
        let q = modulus.value() as f64;
        (modulus.bits() <= 50).then(|| Self { simd, q, reciprocal: q.recip() })
    }

    #[inline(always)]
    pub(in crate::kernel) fn simd(self) -> S {
        self.simd
    }

    /// From integers below 2^52.
    #[inline(always)]
    pub(in crate::kernel) fn enter<const K: usize>(self, x: [S::Vector; K]) -> [S::Vector; K] {
        let (s, offset) = (self.simd, self.simd.fsplat(TWO_52));
        each!(s, K, |i| s.fsub(s.xor(x[i], offset), offset))
    }

    /// From doubles in `(-q, q)` to integers in `[0, q)`.
    #[inline(always)]
    pub(in crate::kernel) fn leave<const K: usize>(self, x: [S::Vector; K]) -> [S::Vector; K] {
        let s = self.simd;
        let (offset, offset_and_q) = (s.fsplat(TWO_52), s.fsplat(TWO_52 + self.q));
        each!(s, K, |i| s.xor(s.fadd(x[i], s.by_sign(x[i], offset_and_q, offset)), offset))
    }

    /// From doubles within 2^51 to integers in two's complement.
    #[inline(always)]
    pub(in crate::kernel) fn leave_signed<const K: usize>(
        self,
        x: [S::Vector; K],
    ) -> [S::Vector; K] {
        let (s, offset) = (self.simd, self.simd.fsplat(1.5 * TWO_52));
        each!(s, K, |i| s.sub(s.fadd(x[i], offset), offset))
    }

    /// From `|x| <= 8q` to `|x| <= (q + 1) / 2`, and from `|x| < 2^51` to `|x| < q / 2`.
    ///
    /// The quotient before rounding is off by under `|x| / (2^52 q)`, and `x / q` is at least
    /// `1 / (2q)` from a tie.
    #[inline(always)]
    pub(in crate::kernel) fn reduce<const K: usize>(self, x: [S::Vector; K]) -> [S::Vector; K] {
        let s = self.simd;
        let quotient = self.round_product(x, [s.fsplat(self.reciprocal); K]);
        each!(s, K, |i| s.fnmadd(quotient[i], s.fsplat(self.q), x[i]))
    }

    /// `x * w`, for `|x| <= 2^53`, a centred constant `w` and its stored `w / q`.
    ///
    /// That ratio is off by at most 2^-55, and rounding its product costs twice as much again, so
    /// the result is within `q * (1/2 + 3|x| / 2^55)`.
    #[inline(always)]
    pub(in crate::kernel) fn mul_constant<const K: usize>(
        self,
        x: [S::Vector; K],
        w: [S::Vector; K],
        w_over_q: [S::Vector; K],
    ) -> [S::Vector; K] {
        debug_assert!(self.all_within(x, 2.0 * TWO_52), "a multiplicand has outgrown the doubles");
        let quotient = self.round_product(x, w_over_q);
        self.remainder(x, w, quotient)
    }

    /// `a * b`, for factors in `[0, q)`. The result is within `7q / 8`.
    #[inline(always)]
    pub(in crate::kernel) fn mul<const K: usize>(
        self,
        a: [S::Vector; K],
        b: [S::Vector; K],
    ) -> [S::Vector; K] {
        let s = self.simd;
        let product = each!(s, K, |i| s.fmul(a[i], b[i]));
        let quotient = self.round_product(product, [s.fsplat(self.reciprocal); K]);
        self.remainder(a, b, quotient)
    }

    /// `a * b + c`, for factors in `[0, q)` and `|c| < q`. The result is within `7q / 8`.
    #[inline(always)]
    pub(in crate::kernel) fn mul_add<const K: usize>(
        self,
        a: [S::Vector; K],
        b: [S::Vector; K],
        c: [S::Vector; K],
    ) -> [S::Vector; K] {
        let s = self.simd;
        let sum = each!(s, K, |i| s.fmadd(a[i], b[i], c[i]));
        let quotient = self.round_product(sum, [s.fsplat(self.reciprocal); K]);
        let rest = self.remainder(a, b, quotient);
        each!(s, K, |i| s.fadd(rest[i], c[i]))
    }

    #[inline(always)]
    fn round_product<const K: usize>(self, a: [S::Vector; K], b: [S::Vector; K]) -> [S::Vector; K] {
        let s = self.simd;
        let product = each!(s, K, |i| s.fmul(a[i], b[i]));
        each!(s, K, |i| s.fround(product[i]))
    }

    /// Exactly `a * b - quotient * q`.
    #[inline(always)]
    fn remainder<const K: usize>(
        self,
        a: [S::Vector; K],
        b: [S::Vector; K],
        quotient: [S::Vector; K],
    ) -> [S::Vector; K] {
        let s = self.simd;
        let rounded = each!(s, K, |i| s.fmul(a[i], b[i]));
        let lost = each!(s, K, |i| s.fmsub(a[i], b[i], rounded[i]));
        let rest = each!(s, K, |i| s.fnmadd(quotient[i], s.fsplat(self.q), rounded[i]));
        each!(s, K, |i| s.fadd(rest[i], lost[i]))
    }

    #[inline(always)]
    fn all_within<const K: usize>(self, x: [S::Vector; K], bound: f64) -> bool {
        let mut lanes = [0; 8];
        let mut within = true;
        for vector in x {
            self.simd.store(&mut lanes, vector);
            within &=
                lanes.iter().fold(true, |ok, &lane| ok & (f64::from_bits(lane).abs() <= bound));
        }
        within
    }
}
