//! Montgomery butterflies on AVX-512 IFMA, for primes just below a power of two, up to 2^50.
//!
//! A 52-bit multiplier leaves such a prime no room for lazy reduction, so values grow freely in
//! their 64-bit lanes and only a multiplicand is folded, in two instructions. A product takes three
//! more and, unlike Shoup's, needs no mask. Its low halves add up to a carry of exactly one,
//! because twiddles are odd and multiplicands are kept positive.
//!
//! Products lie in `(0, 3q)`. Going forward, an offset of `40q` outlasts the 15 that can be
//! subtracted. Going back, sums double, and are relieved before they pass `2^13 q`.

use super::butterflies::{Butterflies, Halves, Twiddle, Vectors};
use crate::kernel::simd::{Avx512, Simd, each};
use crate::modulus::Modulus;

type Zmm<const K: usize> = Vectors<Avx512, K>;

const LOW_52: u64 = (1 << 52) - 1;
/// In units of `q`, what keeps every value of the forward transform positive.
pub(super) const FORWARD_OFFSET: u64 = 40;
/// In units of `q`, what keeps every difference of the inverse positive.
pub(super) const INVERSE_OFFSET: u64 = 1 << 12;

#[derive(Clone, Copy)]
pub(super) struct Ifma {
    simd: Avx512,
    q: u64,
    bits: u64,
}

impl Ifma {
    /// Declines a prime so far below its power of two that folding would not bring `2^13 q` down
    /// to `3q / 2`.
    pub(super) fn new(simd: Avx512, modulus: &Modulus) -> Option<Self> {
        let (q, bits) = (modulus.value(), u64::from(modulus.bits()));
        (bits <= 50 && (1u64 << bits) - q < q >> 15).then_some(Self { simd, q, bits })
    }

    /// `x - kq` for the `k` that `x` shows above the prime's width, in the low 52 bits only.
    /// It is positive if `x` is.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn fold<const K: usize>(self, x: Zmm<K>) -> Zmm<K> {
        let s = self.simd;
        let excess = each!(s, K, |i| s.shift_right(x[i], s.splat(self.bits)));
        each!(s, K, |i| s.add_low_52(x[i], excess[i], s.splat(self.q.wrapping_neg())))
    }

    /// `x * w` in `(0, q + x/2)`, if the low 52 bits of `x`, which alone count, are not zero.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn mul<const K: usize>(self, x: Zmm<K>, w: Twiddle<Avx512, K>) -> Zmm<K> {
        let s = self.simd;
        let multiple = each!(s, K, |i| s.add_low_52(s.splat(0), x[i], w.quotient[i]));
        let high = each!(s, K, |i| s.add_high_52(s.splat(1), x[i], w.value[i]));
        each!(s, K, |i| s.add_high_52(high[i], multiple[i], s.splat(self.q)))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn add_and_sub<const K: usize>(self, x: Zmm<K>, y: Zmm<K>) -> [Zmm<K>; 2] {
        let s = self.simd;
        [each!(s, K, |i| s.add(x[i], y[i])), each!(s, K, |i| s.sub(x[i], y[i]))]
    }

    /// `x - y + multiple * q`
    #[cfg_attr(not(unoptimised), inline(always))]
    fn difference<const K: usize>(self, x: Zmm<K>, y: Zmm<K>, multiple: u64) -> Zmm<K> {
        let (s, raised) = (self.simd, self.offset(x, multiple));
        each!(s, K, |i| s.sub(raised[i], y[i]))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn offset<const K: usize>(self, x: Zmm<K>, multiple: u64) -> Zmm<K> {
        let s = self.simd;
        each!(s, K, |i| s.add(x[i], s.splat(multiple * self.q)))
    }
}

impl Butterflies<Avx512> for Ifma {
    const FORWARD_SLACK: usize = 15;
    const INVERSE_SLACK: usize = 10;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn simd(self) -> Avx512 {
        self.simd
    }

    /// An odd `w' = w * 2^52 mod q`, and `-w' / q mod 2^52`.
    fn prepare(modulus: &Modulus, w: u64) -> (u64, u64) {
        let (q, scaled) = (modulus.value(), modulus.reduce(u128::from(w) << 52));
        let odd = scaled + q * (!scaled & 1);
        // Each of Newton's steps doubles the three bits to which an odd number is its own inverse.
        let newton = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(q.wrapping_mul(x)));
        (odd, odd.wrapping_mul((0..5).fold(q, newton)).wrapping_neg() & LOW_52)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn relieve<const K: usize>(self, x: Zmm<K>) -> Zmm<K> {
        let (s, x) = (self.simd, self.fold(x));
        each!(s, K, |i| s.and(x[i], s.splat(LOW_52)))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn forward<const K: usize>(
        self,
        [x, y]: Halves<Avx512, K>,
        w: Twiddle<Avx512, K>,
    ) -> Halves<Avx512, K> {
        self.add_and_sub(x, self.mul(self.fold(y), w))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn forward_twice<const ENTER: bool, const RELIEVE: bool>(
        self,
        [x, y]: [Zmm<4>; 2],
        [parent, children]: [Twiddle<Avx512, 4>; 2],
    ) -> [Zmm<4>; 2] {
        let [p0, p1, p2, p3] =
            self.mul(if ENTER { self.offset(y, 1) } else { self.fold(y) }, parent);
        let (a, b) = ([x[0], x[1]], [x[2], x[3]]);
        // Both results of `b` are multiplied next, so one fold here spares two there.
        let (a, b) = if ENTER { (self.offset(a, FORWARD_OFFSET), b) } else { (a, self.fold(b)) };
        let [[a0, a1], [c0, c1]] = self.add_and_sub(a, [p0, p1]);
        let [[b0, b1], _] = self.add_and_sub(b, [p2, p3]);
        let [d0, d1] = self.difference(b, [p2, p3], 2);
        self.add_and_sub([a0, a1, c0, c1], self.mul([b0, b1, d0, d1], children))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn inverse<const K: usize>(
        self,
        [x, y]: Halves<Avx512, K>,
        w: Twiddle<Avx512, K>,
    ) -> Halves<Avx512, K> {
        let [sum, _] = self.add_and_sub(x, y);
        [sum, self.mul(self.fold(self.difference(x, y, INVERSE_OFFSET)), w)]
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn second_inverse(self, [x, y]: Halves<Avx512, 4>, w: Twiddle<Avx512, 4>) -> Halves<Avx512, 4> {
        let [a, b] = self.fold(self.difference([x[0], x[1]], [y[0], y[1]], INVERSE_OFFSET));
        // Two fresh products are close enough that their difference needs no fold.
        let [c, d] = self.difference([x[2], x[3]], [y[2], y[3]], 2);
        [self.add_and_sub(x, y)[0], self.mul([a, b, c, d], w)]
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn scale<const K: usize>(self, x: Zmm<K>, w: Twiddle<Avx512, K>) -> Zmm<K> {
        self.mul(self.fold(self.offset(x, 1)), w)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn leave_product<const K: usize>(self, x: Zmm<K>) -> Zmm<K> {
        let s = self.simd;
        each!(s, K, |i| s.subtract_if_reached(x[i], s.splat(self.q)))
    }
}
