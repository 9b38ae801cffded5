//! What the vector passes ask of their modular arithmetic.

use crate::kernel::simd::Simd;
use crate::modulus::Modulus;

/// One operand of `K` independent vectors of butterflies.
pub(super) type Vectors<S, const K: usize> = [<S as Simd>::Vector; K];
/// The two operands of such a batch.
pub(super) type Halves<S, const K: usize> = [Vectors<S, K>; 2];

#[derive(Clone, Copy)]
pub(super) struct Twiddle<S: Simd, const K: usize> {
    pub(super) value: Vectors<S, K>,
    pub(super) quotient: Vectors<S, K>,
}

pub(super) trait Butterflies<S: Simd>:
    Copy + Send + Sync + std::panic::RefUnwindSafe
{
    /// How many forward layers may run in a row, if only the first relieves.
    const FORWARD_SLACK: usize;
    /// How many layers the inverse may begin with, before it relieves after every second one.
    const INVERSE_SLACK: usize;

    fn simd(self) -> S;
    /// A residue as this arithmetic multiplies by it, and its precomputed quotient by `q`.
    fn prepare(modulus: &Modulus, w: u64) -> (u64, u64);
    /// Shrinks the values that a layer does not multiply, if the butterflies let them grow.
    fn relieve<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K>;
    /// `x + wy` and `x - wy`.
    fn forward<const K: usize>(self, halves: Halves<S, K>, w: Twiddle<S, K>) -> Halves<S, K>;
    /// `x + y` and `w(x - y)`.
    fn inverse<const K: usize>(self, halves: Halves<S, K>, w: Twiddle<S, K>) -> Halves<S, K>;
    /// `wx`
    fn scale<const K: usize>(self, x: Vectors<S, K>, w: Twiddle<S, K>) -> Vectors<S, K>;
    /// [`leave`](Self::leave) for a fresh product, which is nearly reduced already.
    fn leave_product<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K>;

    /// From residues in `[0, q)` to the working form.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn enter<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        x
    }

    /// From the working form to residues in `[0, q)`.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn leave<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.leave_product(self.relieve(x))
    }

    /// Two layers on the quarters `a, b | c, d`, which end as `a, c | b, d`. With `ENTER` they
    /// start as residues.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn forward_twice<const ENTER: bool, const RELIEVE: bool>(
        self,
        [x, y]: Halves<S, 4>,
        [parent, children]: [Twiddle<S, 4>; 2],
    ) -> Halves<S, 4> {
        let halves = if ENTER { [self.enter(x), self.enter(y)] } else { [x, y] };
        let [x, y] = swap_middle_quarters(self.forward(halves, parent));
        self.forward([if RELIEVE { self.relieve(x) } else { x }, y], children)
    }

    /// [`inverse`](Self::inverse) after a layer whose sums are the first two vectors of each half,
    /// and whose products are the last two.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn second_inverse(self, halves: Halves<S, 4>, w: Twiddle<S, 4>) -> Halves<S, 4> {
        self.inverse(halves, w)
    }
}

/// Pairs the quarters `a, b | c, d` as `a, c | b, d`, or back.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn swap_middle_quarters<V>(
    [[a0, a1, b0, b1], [c0, c1, d0, d1]]: [[V; 4]; 2],
) -> [[V; 4]; 2] {
    [[a0, a1, c0, c1], [b0, b1, d0, d1]]
}
