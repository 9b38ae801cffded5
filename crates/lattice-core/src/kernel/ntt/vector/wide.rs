//! Harvey's butterflies in 64-bit lanes, for primes from 2^50 to 2^62.
//!
//! Values lie in `[0, 4q)` going forward and in `[0, 2q)` going back, as in the portable kernel.

use super::butterflies::{Butterflies, Halves, Twiddle, Vectors};
use crate::kernel::ntt::with_shoup_quotient;
use crate::kernel::simd::{Simd, each};
use crate::modulus::Modulus;

#[derive(Clone, Copy)]
pub(super) struct Wide<S> {
    simd: S,
    q: u64,
}

impl<S: Simd> Wide<S> {
    pub(super) fn new(simd: S, modulus: &Modulus) -> Self {
        Self { simd, q: modulus.value() }
    }

    /// `x * w` in `[0, 2q)`, for any `x`.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn mul(self, x: S::Vector, w: S::Vector, quotient: S::Vector) -> S::Vector {
        let s = self.simd;
        let (x_high, quotient_high) = (s.high_half(x), s.high_half(quotient));
        // The low-by-low product is left out. The estimate may then be one too small, which the
        // last line mends.
        let (cross, other_cross) = (s.mul_halves(x_high, quotient), s.mul_halves(x, quotient_high));
        let carried = s.high_half(s.add(s.low_half(cross), other_cross));
        let top = s.mul_halves(x_high, quotient_high);
        let estimate = s.add(s.add(top, s.high_half(cross)), carried);
        let product = s.sub(s.mul_low(x, w), s.mul_low(estimate, s.splat(self.q)));
        s.subtract_if_reached(product, s.splat(2 * self.q))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn below<const K: usize>(self, x: Vectors<S, K>, bound: u64) -> Vectors<S, K> {
        let s = self.simd;
        each!(s, K, |i| s.subtract_if_reached(x[i], s.splat(bound)))
    }

    /// `x + y` and `x - y + 2q`.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn add_and_sub<const K: usize>(self, x: Vectors<S, K>, y: Vectors<S, K>) -> [Vectors<S, K>; 2] {
        let (s, twice_q) = (self.simd, self.simd.splat(2 * self.q));
        [each!(s, K, |i| s.add(x[i], y[i])), each!(s, K, |i| s.sub(s.add(x[i], twice_q), y[i]))]
    }
}

impl<S: Simd> Butterflies<S> for Wide<S> {
    // Every butterfly reduces.
    const FORWARD_SLACK: usize = 15;
    const INVERSE_SLACK: usize = 15;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn simd(self) -> S {
        self.simd
    }

    fn prepare(modulus: &Modulus, w: u64) -> (u64, u64) {
        with_shoup_quotient(modulus, w)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn relieve<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        x
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn forward<const K: usize>(self, [x, y]: Halves<S, K>, w: Twiddle<S, K>) -> Halves<S, K> {
        self.add_and_sub(self.below(x, 2 * self.q), self.scale(y, w))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn inverse<const K: usize>(self, [x, y]: Halves<S, K>, w: Twiddle<S, K>) -> Halves<S, K> {
        let [sum, difference] = self.add_and_sub(x, y);
        [self.below(sum, 2 * self.q), self.scale(difference, w)]
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn scale<const K: usize>(self, x: Vectors<S, K>, w: Twiddle<S, K>) -> Vectors<S, K> {
        each!(self.simd, K, |i| self.mul(x[i], w.value[i], w.quotient[i]))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn leave<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.leave_product(self.below(x, 2 * self.q))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn leave_product<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.below(x, self.q)
    }
}
