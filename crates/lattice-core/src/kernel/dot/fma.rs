//! Four slots at a time, exactly, on centred residues held in doubles.
//!
//! Factors are within 2^49, so 32 products sum to less than 2^103 in size. Added to 1.5 * 2^104,
//! every partial sum stays where doubles are the multiples of 2^52. What each addition rounds
//! away is then within 2^51. A second fused multiply-add recovers it, and an integer sums it.

use std::arch::x86_64::*;

use super::{Arithmetic, Kernel};
use crate::kernel::simd::{Avx2, FloatModulus, Simd};

const TWO_52: f64 = (1u64 << 52) as f64;
/// Adding this to an integer within 2^51 puts that integer in the low bits of the double.
const LOW_OFFSET: f64 = 1.5 * TWO_52;
const HIGH_OFFSET: f64 = LOW_OFFSET * TWO_52;
/// The low sum borrows this many units from the high one, so that it ends positive.
const BORROWED: u64 = 32;

#[derive(Clone, Copy)]
pub(super) struct Fma {
    simd: Avx2,
    math: FloatModulus<Avx2>,
    /// The centred weight of the high sum, 2^52 modulo `q`.
    weight: f64,
    weight_over_q: f64,
    one_over_q: f64,
}

impl Fma {
    pub(super) fn new(kernel: &Kernel) -> Option<Self> {
        let simd = Avx2::new(kernel.backend)?;
        let math = FloatModulus::new(simd, &kernel.modulus)?;
        let (q, weight) =
            (kernel.modulus.value() as f64, kernel.modulus.centre(kernel.two_52) as f64);
        Some(Self { simd, math, weight, weight_over_q: weight / q, one_over_q: q.recip() })
    }
}

impl Arithmetic for Fma {
    const LANES: usize = 4;
    const RADIX_BITS: u32 = 0;
    type Factor = __m256i;
    type Sum = [__m256i; 2];

    #[inline(always)]
    fn enable(self, work: impl FnOnce()) {
        self.simd.enable(work);
    }

    #[inline(always)]
    fn enter(self, residues: &[u64]) -> __m256i {
        self.math.reduce(self.math.enter([self.simd.load(residues)]))[0]
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> __m256i {
        self.simd.load(words)
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], factor: __m256i) {
        self.simd.store(words, factor);
    }

    #[inline(always)]
    fn splat(self, word: u64) -> __m256i {
        self.simd.splat(word)
    }

    /// Each term will bring the bits of `LOW_OFFSET` with it, so they are taken off in advance.
    #[inline(always)]
    fn start(self, terms: usize) -> Self::Sum {
        let offsets = LOW_OFFSET.to_bits().wrapping_mul(terms as u64);
        [self.simd.splat((BORROWED << 52).wrapping_sub(offsets)), self.simd.fsplat(HIGH_OFFSET)]
    }

    #[inline(always)]
    fn mul_add(self, [low, high]: Self::Sum, a: __m256i, b: __m256i) -> Self::Sum {
        let s = self.simd;
        let next = s.fmadd(a, b, high);
        let lost = s.fmadd(a, b, s.fadd(s.fsub(high, next), s.fsplat(LOW_OFFSET)));
        [s.add(low, lost), next]
    }

    #[inline(always)]
    fn finish(self, [low, high]: Self::Sum, residues: &mut [u64]) {
        let (s, math) = (self.simd, self.math);
        // SAFETY: the token proves AVX2.
        let (carry, low) = unsafe {
            (_mm256_srli_epi64::<52>(low), _mm256_and_si256(low, s.splat((1 << 52) - 1)))
        };
        // The same mantissa under the exponent of `LOW_OFFSET` counts in units of 2^52.
        let rescale = HIGH_OFFSET.to_bits() - LOW_OFFSET.to_bits() + BORROWED;
        let high = s.fsub(s.sub(s.add(high, carry), s.splat(rescale)), s.fsplat(LOW_OFFSET));
        let [low, high] = math.mul_constant(
            [math.enter([low])[0], high],
            [s.fsplat(1.0), s.fsplat(self.weight)],
            [s.fsplat(self.one_over_q), s.fsplat(self.weight_over_q)],
        );
        s.store(residues, math.leave(math.reduce([s.fadd(low, high)]))[0]);
    }
}
