//! Runs the real passes on upper bounds in place of values, which covers every input at once.
//!
//! The vectors are modelled by arrays, so every CPU checks the bounds of every kernel. The order of
//! the work, the slacks and the offsets are the kernels' own. What a butterfly adds is a model.

use std::array::from_fn;

use super::butterflies::{Butterflies, Halves, Twiddle, Vectors};
use super::ifma::{FORWARD_OFFSET, INVERSE_OFFSET, Ifma};
use super::passes::{Passes, least_degree};
use crate::kernel::ntt::{Kernel, Twiddles};
use crate::kernel::simd::{Avx2, Avx512, FloatModulus, Simd};
use crate::modulus::Modulus;

/// How one arithmetic lets values grow, in units of `q`.
trait Growth: Copy + Send + Sync + std::panic::RefUnwindSafe {
    const SLACKS: (usize, usize);
    /// The most that an operand of a butterfly may be.
    const OPERAND: f64;
    /// The most that a sum may be.
    const SUM: f64;
    /// What a finished product must stay under.
    const LEAVING: f64;
    const RELIEVED: f64;
    /// The bound on a product whose multiplicand was not folded, if there are any such.
    const UNFOLDED: f64 = 0.0;
    fn product(size: f64) -> f64;
}

#[derive(Clone, Copy)]
struct Doubles;

impl Growth for Doubles {
    const SLACKS: (usize, usize) = slacks::<Avx2, FloatModulus<Avx2>>();
    const OPERAND: f64 = 8.0;
    const SUM: f64 = 8.0;
    const LEAVING: f64 = 0.99;
    const RELIEVED: f64 = 0.5 + 1e-12;
    fn product(size: f64) -> f64 {
        0.5 + 3.0 * size / 32.0
    }
}

#[derive(Clone, Copy)]
struct Integers;

impl Growth for Integers {
    const SLACKS: (usize, usize) = slacks::<Avx512, Ifma>();
    const OPERAND: f64 = INVERSE_OFFSET as f64;
    const SUM: f64 = 2.0 * INVERSE_OFFSET as f64;
    const LEAVING: f64 = 2.0;
    const RELIEVED: f64 = 1.5;
    const UNFOLDED: f64 = 3.0;
    fn product(_: f64) -> f64 {
        1.0 + Self::RELIEVED / 2.0
    }
}

const fn slacks<S: Simd, B: Butterflies<S>>() -> (usize, usize) {
    (B::FORWARD_SLACK, B::INVERSE_SLACK)
}

/// Vectors of `2^LOG` lanes, each of which holds a bound as a double, or zero for a residue.
#[derive(Clone, Copy)]
struct Model<const LOG: usize>;

type Lanes = [u64; 8];

impl<const LOG: usize> Model<LOG> {
    /// Moves a pair between two of the arrangements that [`Simd::regroup`] defines.
    fn rearrange(from: usize, to: usize, pair: [Lanes; 2]) -> [Lanes; 2] {
        let word = |arrangement: usize, side: usize, lane: usize| {
            let half = Self::LANES >> (arrangement % (LOG + 1));
            (2 * (lane / half) + side) * half + lane % half
        };
        let (mut words, mut moved) = ([0; 16], [[0; 8]; 2]);
        let lanes = || (0..2).flat_map(|side| (0..Self::LANES).map(move |lane| (side, lane)));
        lanes().for_each(|(side, lane)| words[word(from, side, lane)] = pair[side][lane]);
        lanes().for_each(|(side, lane)| moved[side][lane] = words[word(to, side, lane)]);
        moved
    }
}

macro_rules! no_arithmetic {
    ($($name:ident)* => $operands:tt) => { $(no_arithmetic!($name $operands);)* };
    ($name:ident ($($operand:tt)*)) => {
        fn $name(self, $($operand: Lanes),*) -> Lanes {
            unreachable!("the passes leave all arithmetic to the butterflies")
        }
    };
}

impl<const LOG: usize> Simd for Model<LOG> {
    type Vector = Lanes;
    const LOG_LANES: usize = LOG;

    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
    fn load(self, words: &[u64]) -> Lanes {
        from_fn(|lane| words[lane % Self::LANES])
    }
    fn load_evens_twice(self, words: &[u64]) -> Lanes {
        from_fn(|lane| self.load(words)[lane & !1])
    }
    fn store(self, words: &mut [u64], vector: Lanes) {
        words[..Self::LANES].copy_from_slice(&vector[..Self::LANES]);
    }
    fn splat(self, word: u64) -> Lanes {
        [word; 8]
    }
    fn fadd(self, a: Lanes, b: Lanes) -> Lanes {
        from_fn(|lane| (f64::from_bits(a[lane]) + f64::from_bits(b[lane])).to_bits())
    }
    fn regroup(self, step: usize, pair: [Lanes; 2]) -> [Lanes; 2] {
        Self::rearrange(step - 1, step, pair)
    }
    fn ungroup(self, step: usize, pair: [Lanes; 2]) -> [Lanes; 2] {
        Self::rearrange(step, step - 1, pair)
    }
    no_arithmetic!(high_half low_half fround => (_));
    no_arithmetic!(add sub xor mul_halves mul_low fsub fmul => (_ _));
    no_arithmetic!(by_sign fmadd fmsub fnmadd => (_ _ _));
}

#[derive(Clone, Copy)]
struct Bounds<S, G>(S, G);

impl<S: Simd<Vector = Lanes>, G: Growth> Bounds<S, G> {
    fn map<const K: usize>(self, x: [Lanes; K], limit: f64, bound: fn(f64) -> f64) -> [Lanes; K] {
        x.map(|lanes| {
            let sizes = lanes.map(f64::from_bits);
            assert!(sizes.iter().all(|&size| size <= limit), "{sizes:?} passes {limit}");
            sizes.map(|size| bound(size).to_bits())
        })
    }

    fn sum<const K: usize>(self, halves: Halves<S, K>) -> Vectors<S, K> {
        let [x, y] = halves.map(|half| self.map(half, G::OPERAND, |size| size));
        self.map(from_fn(|i| self.0.fadd(x[i], y[i])), G::SUM, |size| size)
    }
}

impl<S: Simd<Vector = Lanes>, G: Growth> Butterflies<S> for Bounds<S, G> {
    const FORWARD_SLACK: usize = G::SLACKS.0;
    const INVERSE_SLACK: usize = G::SLACKS.1;

    fn simd(self) -> S {
        self.0
    }
    fn prepare(_: &Modulus, _: u64) -> (u64, u64) {
        (0, 0)
    }
    fn enter<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.map(x, 0.0, |_| 1.0)
    }
    fn relieve<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.map(x, G::SUM, |_| G::RELIEVED)
    }
    fn forward<const K: usize>(self, [x, y]: Halves<S, K>, w: Twiddle<S, K>) -> Halves<S, K> {
        [self.sum([x, self.scale(y, w)]); 2]
    }
    fn inverse<const K: usize>(self, halves: Halves<S, K>, w: Twiddle<S, K>) -> Halves<S, K> {
        [self.sum(halves), self.scale(self.sum(halves), w)]
    }
    fn second_inverse(self, halves: Halves<S, 4>, w: Twiddle<S, 4>) -> Halves<S, 4> {
        let [sum, product] = self.inverse(halves, w);
        [sum, self.map(product, G::SUM, |size| size.max(G::UNFOLDED))]
    }
    fn scale<const K: usize>(self, x: Vectors<S, K>, _: Twiddle<S, K>) -> Vectors<S, K> {
        self.map(x, G::SUM, G::product)
    }
    fn leave_product<const K: usize>(self, x: Vectors<S, K>) -> Vectors<S, K> {
        self.map(x, G::LEAVING, |_| 0.0)
    }
}

fn check<S: Simd<Vector = Lanes>, const K: usize>(simd: S, growth: impl Growth) {
    for degree in (least_degree::<S>().ilog2()..=15).map(|log| 1 << log) {
        let unused = Twiddles { forward: vec![0; degree], inverse: vec![0; degree] };
        let passes =
            Passes::<S, _, K>::new(Bounds(simd, growth), &Modulus::new(3).unwrap(), &unused);
        for direction in [Kernel::forward, Kernel::inverse] {
            let mut bounds = vec![0; degree];
            direction(&passes, &mut bounds);
            assert!(bounds.iter().all(|&lane| lane == 0), "a value never left, at {degree}");
        }
    }
}

#[test]
fn no_input_can_outgrow_the_lanes() {
    check::<_, 2>(Model::<{ Avx2::LOG_LANES }>, Doubles);
    check::<_, 4>(Model::<{ Avx512::LOG_LANES }>, Doubles);
    check::<_, 4>(Model::<{ Avx512::LOG_LANES }>, Integers);
    // Fifteen layers of the largest product, whose multiplicand is a little over 3.
    const { assert!(FORWARD_OFFSET as f64 > 15.0 * (1.0 + 3.1 / 2.0)) };
}
