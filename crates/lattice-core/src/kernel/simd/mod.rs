//! Vectors of 64-bit lanes, behind tokens that make their instructions safe to call.
//!
//! The NTT and the pointwise kernels are written once over [`Simd`], so AVX2 and AVX-512 differ
//! only in the one-line operations of this module.

/// Defines lane-wise operations, each as one expression over the token's intrinsics.
macro_rules! operations {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident($($argument:ident),*) = $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $vis fn $name(self, $($argument: <Self as Simd>::Vector),*) -> <Self as Simd>::Vector {
            // SAFETY: the token proves the instructions, and they touch no memory.
            unsafe { $body }
        }
    )*};
}
pub(super) use operations;

mod avx2;
mod avx512;
mod bytes;
mod float;

pub(super) use avx2::Avx2;
pub(super) use avx512::Avx512;
pub(super) use bytes::Bytes;
pub(super) use float::FloatModulus;

/// Builds `[Vector; K]` from one expression in the index.
///
/// A chain of these issues each step for all `K` vectors before the next, which hides the latency
/// of the steps. `array::from_fn` would do, but its closure is not always inlined, and then loses
/// the caller's instruction set.
macro_rules! each {
    ($simd:expr, $count:expr, |$index:ident| $body:expr) => {{
        let mut vectors = [$simd.splat(0); $count];
        let mut $index = 0;
        while $index < $count {
            vectors[$index] = $body;
            $index += 1;
        }
        vectors
    }};
}
pub(super) use each;

/// Tries a kernel on a back end's widest vectors, and says whether it did the work.
macro_rules! on_widest {
    ($backend:expr, |$simd:ident| $did_the_work:expr) => {{
        use $crate::kernel::simd::{Avx2, Avx512};
        match (Avx512::new($backend), Avx2::new($backend)) {
            (Some($simd), _) => $did_the_work,
            (_, Some($simd)) => $did_the_work,
            _ => false,
        }
    }};
}
pub(super) use on_widest;

/// An instruction set. A value of the type proves that the CPU has it.
pub(super) trait Simd: Copy + Send + Sync + std::panic::RefUnwindSafe + 'static {
    /// Lanes that hold integers, or the bits of doubles for the `f`-prefixed operations.
    type Vector: Copy;
    const LOG_LANES: usize;
    const LANES: usize = 1 << Self::LOG_LANES;

    /// Runs `work`, which must be `#[inline(always)]`, as a function compiled for this set.
    fn enable<T>(self, work: impl FnOnce() -> T) -> T;

    /// The first `LANES` words. Panics if there are fewer.
    fn load(self, words: &[u64]) -> Self::Vector;
    /// The same with each even word in the odd lane after it too.
    fn load_evens_twice(self, words: &[u64]) -> Self::Vector;
    /// Overwrites the first `LANES` words. Panics if there are fewer.
    fn store(self, words: &mut [u64], vector: Self::Vector);
    fn splat(self, word: u64) -> Self::Vector;

    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The top 32 bits, moved to the bottom.
    fn high_half(self, a: Self::Vector) -> Self::Vector;
    /// The bottom 32 bits.
    fn low_half(self, a: Self::Vector) -> Self::Vector;
    /// The 64-bit product of the bottom halves.
    fn mul_halves(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The product modulo 2^64.
    fn mul_low(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `negative` where the top bit of `sign` is set, and `positive` elsewhere.
    fn by_sign(
        self,
        sign: Self::Vector,
        negative: Self::Vector,
        positive: Self::Vector,
    ) -> Self::Vector;

    fn fadd(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn fsub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn fmul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The nearest integer.
    fn fround(self, a: Self::Vector) -> Self::Vector;
    /// `a * b + c`, rounded once.
    fn fmadd(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// `a * b - c`, rounded once.
    fn fmsub(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// `c - a * b`, rounded once.
    fn fnmadd(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;

    /// Moves a pair of vectors from an arrangement `step - 1` to an arrangement `step`.
    ///
    /// The pair holds `2 * LANES` consecutive words. In an arrangement `s`, from 0 to `LOG_LANES`,
    /// they are cut into `2^s` blocks; the first vector has the lower half of every block, and the
    /// second has the upper half in the same lanes. Before the last, lanes `2i` and `2i + 1` share
    /// a block. Arrangements 0 and `LOG_LANES + 1` are the words in order.
    fn regroup(self, step: usize, pair: [Self::Vector; 2]) -> [Self::Vector; 2];
    /// Moves the other way. The lanes that a block has on the way may differ from `regroup`'s.
    fn ungroup(self, step: usize, pair: [Self::Vector; 2]) -> [Self::Vector; 2];

    #[inline(always)]
    fn load_batch<const K: usize>(self, words: &[u64]) -> [Self::Vector; K] {
        each!(self, K, |i| self.load(&words[i * Self::LANES..]))
    }

    #[inline(always)]
    fn store_batch<const K: usize>(self, words: &mut [u64], vectors: [Self::Vector; K]) {
        for i in 0..K {
            self.store(&mut words[i * Self::LANES..], vectors[i]);
        }
    }

    /// Takes `[0, 2 * bound)` to `[0, bound)`, for a bound below 2^63.
    #[inline(always)]
    fn subtract_if_reached(self, x: Self::Vector, bound: Self::Vector) -> Self::Vector {
        let difference = self.sub(x, bound);
        self.by_sign(difference, x, difference)
    }

    #[inline(always)]
    fn fsplat(self, value: f64) -> Self::Vector {
        self.splat(value.to_bits())
    }
}
