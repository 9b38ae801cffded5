//! Sums of products modulo a prime below 2^50, reduced once.
//!
//! A matrix is stored as `[group][band][column][row of the band][lane]`. A group is as many slots of
//! the transform as fit in a vector, and a band is four rows or the last few. A product thus reads
//! the matrix once, from start to end.
//!
//! - `passes` orders the work, whatever the arithmetic, and `combine` does so for plain rows.
//! - `portable` sums in 128 bits, `ifma` in two 52-bit halves, and `fma` in a double and an integer.

mod combine;
#[cfg(target_arch = "x86_64")]
mod fma;
#[cfg(target_arch = "x86_64")]
mod ifma;
mod passes;
mod portable;
#[cfg(test)]
mod tests;

use crate::Backend;
use crate::modulus::Modulus;

/// The most products in one sum.
pub(crate) const MAX_TERMS: usize = 32;
const BAND: usize = 4;

/// Where an entry lies among those of its group.
pub(crate) fn position([row, column]: [usize; 2], [rows, columns]: [usize; 2]) -> usize {
    let first = row & !(BAND - 1);
    first * columns + column * BAND.min(rows - first) + (row - first)
}

/// The entries that a group has room for. Were it a power of two, the groups of one polynomial
/// would all compete for one set of the cache.
pub(crate) fn padded(entries: usize) -> usize {
    entries | 1
}

/// One back end's arithmetic on a group of slots.
trait Arithmetic: Copy {
    const LANES: usize;
    /// [`finish`](Self::finish) divides by 2 to this power, so vectors are stored multiplied by it.
    const RADIX_BITS: u32;
    type Factor: Copy;
    type Sum: Copy;

    /// Runs `work`, which must be `#[inline(always)]`, with this back end's instructions.
    fn enable(self, work: impl FnOnce());
    fn load(self, words: &[u64]) -> Self::Factor;
    fn store(self, words: &mut [u64], factor: Self::Factor);
    /// One stored word in every lane.
    fn splat(self, word: u64) -> Self::Factor;
    /// The start of a sum that will have exactly `terms` products.
    fn start(self, terms: usize) -> Self::Sum;
    fn mul_add(self, sum: Self::Sum, a: Self::Factor, b: Self::Factor) -> Self::Sum;
    /// Writes `LANES` residues in `[0, q)`.
    fn finish(self, sum: Self::Sum, residues: &mut [u64]);

    /// From `LANES` residues in `[0, q)`.
    #[inline(always)]
    fn enter(self, residues: &[u64]) -> Self::Factor {
        self.load(residues)
    }

    /// Stores a factor times the radix, given the radix's square.
    #[inline(always)]
    fn store_scaled(self, words: &mut [u64], mut factor: Self::Factor, square: Self::Factor) {
        if Self::RADIX_BITS > 0 {
            self.finish(self.mul_add(self.start(1), factor, square), words);
            factor = self.enter(words);
        }
        self.store(words, factor);
    }
}

/// A back end with its constants for one prime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kernel {
    backend: Backend,
    pub(crate) modulus: Modulus,
    /// `1 / q` modulo 2^64.
    inverse: u64,
    /// 2^52 modulo `q`.
    two_52: u64,
    /// The square of the back end's radix, modulo `q`.
    radix_squared: u64,
}

pub(crate) enum DotCall<'a> {
    /// Writes entry `entry` of `entries`. A vector's entries are `scaled` by the radix.
    Store {
        values: &'a [u64],
        scaled: bool,
        words: &'a mut [u64],
        entry: usize,
        entries: usize,
    },
    Multiply(Product<'a>),
    Combine(Combination<'a>),
}

/// `sums += weights × rows`, for `count` sums and `terms` rows whose width is a multiple of 8.
pub(crate) struct Combination<'a> {
    pub(crate) sums: &'a mut [u64],
    pub(crate) weights: &'a [u64],
    pub(crate) rows: &'a [u64],
    pub(crate) count: usize,
    pub(crate) terms: usize,
    pub(crate) width: usize,
}

/// Each side is a stored vector, and the place for its product with the matrix.
pub(crate) struct Product<'a> {
    pub(crate) degree: usize,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) matrix: &'a [u64],
    pub(crate) right: (&'a [u64], &'a mut [u64]),
    pub(crate) left: Option<(&'a [u64], &'a mut [u64])>,
}

/// Evaluates an expression with `$math` bound to the kernel's [`Arithmetic`].
macro_rules! with_arithmetic {
    ($kernel:expr, |$math:ident| $body:expr) => {
        'chosen: {
            #[cfg(target_arch = "x86_64")]
            if let Some($math) = ifma::Ifma::new($kernel) {
                break 'chosen $body;
            } else if let Some($math) = fma::Fma::new($kernel) {
                break 'chosen $body;
            }
            let $math = portable::Portable(*$kernel);
            break 'chosen $body;
        }
    };
}

impl Kernel {
    pub(crate) fn new(modulus: Modulus, backend: Backend) -> Self {
        fn radix_bits<A: Arithmetic>(_: A) -> u64 {
            A::RADIX_BITS.into()
        }

        assert!(modulus.bits() <= 50, "the sums would overflow");
        let q = modulus.value();
        // An odd number is its own inverse modulo 8, and each of Newton's steps doubles the bits.
        let inverse = (0..5).fold(q, |x, _| x.wrapping_mul(2u64.wrapping_sub(q.wrapping_mul(x))));
        let two_52 = modulus.reduce(1 << 52);
        let mut kernel = Self { backend, modulus, inverse, two_52, radix_squared: 1 };
        kernel.radix_squared = modulus.pow(2, 2 * with_arithmetic!(&kernel, |a| radix_bits(a)));
        kernel
    }

    pub(crate) fn run(&self, task: DotCall<'_>) {
        with_arithmetic!(self, |math| passes::run(math, self.radix_squared, task));
    }
}
