//! One slot at a time, summed in 128 bits and reduced by Montgomery's method.

use super::{Arithmetic, Kernel};

#[derive(Clone, Copy)]
pub(super) struct Portable(pub(super) Kernel);

impl Arithmetic for Portable {
    const LANES: usize = 1;
    const RADIX_BITS: u32 = 64;
    type Factor = u64;
    type Sum = u128;

    #[inline(always)]
    fn enable(self, work: impl FnOnce()) {
        work();
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> u64 {
        words[0]
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], factor: u64) {
        words[0] = factor;
    }

    #[inline(always)]
    fn splat(self, word: u64) -> u64 {
        word
    }

    #[inline(always)]
    fn start(self, _terms: usize) -> u128 {
        0
    }

    #[inline(always)]
    fn mul_add(self, sum: u128, a: u64, b: u64) -> u128 {
        sum + u128::from(a) * u128::from(b)
    }

    /// The sum is below `32 q^2`, so its high word is below `q`.
    #[inline(always)]
    fn finish(self, sum: u128, residues: &mut [u64]) {
        let quotient = (sum as u64).wrapping_mul(self.0.inverse);
        let multiple = u128::from(quotient) * u128::from(self.0.modulus.value());
        residues[0] = self.0.modulus.sub((sum >> 64) as u64, (multiple >> 64) as u64);
    }
}
