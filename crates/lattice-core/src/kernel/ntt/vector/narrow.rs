//! Butterflies in doubles, for primes below 2^50.
//!
//! Sizes here are in units of `q`. A multiplicand may reach 8, and its product is then within
//! `1/2 + 3 size/32`. Going forward, sizes thus run 1.6, 2.3, 3.0, 3.8, 4.6, 5.6, 6.6, 7.7, so
//! the ninth layer must reduce, and counts as the first again. Going back, sums double, and every second layer reduces them.

use super::butterflies::{Butterflies, Halves, Twiddle, Vectors};
use crate::kernel::simd::{FloatModulus, Simd, each};
use crate::modulus::Modulus;

impl<S: Simd> Butterflies<S> for FloatModulus<S> {
    const FORWARD_SLACK: usize = 8;
    const INVERSE_SLACK: usize = 1;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn simd(self) -> S {
        self.simd()
    }

    fn prepare(modulus: &Modulus, w: u64) -> (u64, u64) {
        let centred = modulus.centre(w) as f64;
        (centred.to_bits(), (centred / modulus.value() as f64).to_bits())
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn enter<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.enter(x)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn relieve<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.reduce(x)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn forward<const K: usize>(self, [x, y]: Halves<S, K>, w: Twiddle<S, K>) -> Halves<S, K> {
        let s = self.simd();
        let product = self.mul_constant(y, w.value, w.quotient);
        [each!(s, K, |i| s.fadd(x[i], product[i])), each!(s, K, |i| s.fsub(x[i], product[i]))]
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn inverse<const K: usize>(self, [x, y]: Halves<S, K>, w: Twiddle<S, K>) -> Halves<S, K> {
        let s = self.simd();
        let difference = each!(s, K, |i| s.fsub(x[i], y[i]));
        let sum = each!(s, K, |i| s.fadd(x[i], y[i]));
        [sum, self.mul_constant(difference, w.value, w.quotient)]
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn scale<const K: usize>(self, x: Vectors<S, K>, w: Twiddle<S, K>) -> Vectors<S, K> {
        self.mul_constant(x, w.value, w.quotient)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn leave_product<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.leave(x)
    }
}
