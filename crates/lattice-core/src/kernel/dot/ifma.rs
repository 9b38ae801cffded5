//! Eight slots at a time. The low and the high 52 bits of the products are summed apart.

use std::arch::x86_64::__m512i;

use super::{Arithmetic, Kernel};
use crate::kernel::simd::{Avx512, Simd};

#[derive(Clone, Copy)]
pub(super) struct Ifma {
    simd: Avx512,
    q: u64,
    inverse: u64,
}

impl Ifma {
    pub(super) fn new(kernel: &Kernel) -> Option<Self> {
        let simd = Avx512::new(kernel.backend)?;
        Some(Self { simd, q: kernel.modulus.value(), inverse: kernel.inverse })
    }
}

impl Arithmetic for Ifma {
    const LANES: usize = 8;
    const RADIX_BITS: u32 = 52;
    type Factor = __m512i;
    type Sum = [__m512i; 2];

    #[inline(always)]
    fn enable(self, work: impl FnOnce()) {
        self.simd.enable(work);
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> __m512i {
        self.simd.load(words)
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], factor: __m512i) {
        self.simd.store(words, factor);
    }

    #[inline(always)]
    fn splat(self, word: u64) -> __m512i {
        self.simd.splat(word)
    }

    /// The extra `q` keeps Montgomery's difference positive.
    #[inline(always)]
    fn start(self, _terms: usize) -> Self::Sum {
        [self.simd.splat(0), self.simd.splat(self.q)]
    }

    #[inline(always)]
    fn mul_add(self, [low, high]: Self::Sum, a: __m512i, b: __m512i) -> Self::Sum {
        [self.simd.add_low_52(low, a, b), self.simd.add_high_52(high, a, b)]
    }

    /// The products sum to less than `32 q^2 < 2^52 * 8q`, so the difference is below `9q`.
    #[inline(always)]
    fn finish(self, [low, high]: Self::Sum, residues: &mut [u64]) {
        let (s, zero) = (self.simd, self.simd.splat(0));
        let quotient = s.add_low_52(zero, low, s.splat(self.inverse));
        let multiple = s.add_high_52(zero, quotient, s.splat(self.q));
        let mut x = s.sub(s.add(high, s.shift_right(low, s.splat(52))), multiple);
        for shift in [3, 2, 1, 0] {
            x = s.subtract_if_reached(x, s.splat(self.q << shift));
        }
        s.store(residues, x);
    }
}
