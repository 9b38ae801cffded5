//! Products in GF(2^128), modulo X^128 + X^7 + X^2 + X + 1.

use super::Engine;
use super::gather::{Positions, ROWS, WEIGHT};
use crate::Block;

/// The coefficient of entry `k` of row `i` is at `[k][i]`.
pub(crate) type Coefficients = [[Block; ROWS]; WEIGHT];

/// Multiplies each value by `factor`.
pub(crate) fn scale(engine: Engine, values: &mut [Block], factor: Block) {
    let rest = dispatch!(engine, |simd| vector::scale(simd, values, factor), 0);
    values[rest..].iter_mut().for_each(|value| *value = mul_portable(*value, factor));
}

/// Adds to each output the blocks that its row selects, each times its coefficient.
pub(crate) fn add_products<const LEN: usize>(
    engine: Engine,
    positions: &Positions,
    coefficients: &Coefficients,
    table: &[Block; LEN],
    out: &mut [Block; ROWS],
) {
    dispatch!(engine, |simd| vector::add_products(simd, positions, coefficients, table, out), {
        for (entry, coefficients) in positions.iter().zip(coefficients) {
            for ((out, &position), &coefficient) in out.iter_mut().zip(entry).zip(coefficients) {
                *out ^= mul_portable(table[position as usize % LEN], coefficient);
            }
        }
    });
}

/// Sets each output to Σ X^t · `blocks[t]` over its own `width` blocks: a multiple of 4 up to 128.
pub(crate) fn pack(engine: Engine, blocks: &[Block], width: usize, out: &mut [Block]) {
    assert!(width.is_multiple_of(4) && width <= 128 && blocks.len() == width * out.len());
    dispatch!(engine, |simd| vector::pack(simd, blocks, width, out), {
        for (out, blocks) in out.iter_mut().zip(blocks.chunks(width)) {
            let (mut low, mut high) = (0, 0);
            for block in blocks.iter().rev() {
                (low, high) = (low << 1 ^ block, high << 1 | low >> 127);
            }
            *out = reduce(low, high);
        }
    });
}

/// Karatsuba's method over three products of halves.
fn mul_portable(a: Block, b: Block) -> Block {
    let halves = |x: Block| (x as u64, (x >> 64) as u64);
    let ((a0, a1), (b0, b1)) = (halves(a), halves(b));
    let (low, high) = (mul_halves(a0, b0), mul_halves(a1, b1));
    let middle = mul_halves(a0 ^ a1, b0 ^ b1) ^ low ^ high;
    reduce(low ^ middle << 64, high ^ middle >> 64)
}

/// A carry-less product from integer products of every fifth bit. At most 13 terms meet in a
/// place, so their carries die out before the next place.
fn mul_halves(a: u64, b: u64) -> Block {
    const EVERY_FIFTH: Block = 0x2108_4210_8421_0842_1084_2108_4210_8421;
    let part = |x: u64, offset: usize| Block::from(x & (EVERY_FIFTH << offset) as u64);
    let mut product = 0;
    for place in 0..5 {
        let terms = (0..5).map(|i| part(a, i).wrapping_mul(part(b, (5 + place - i) % 5)));
        product |= terms.fold(0, |sum, term| sum ^ term) & EVERY_FIFTH << place;
    }
    product
}

fn reduce(low: Block, high: Block) -> Block {
    let folded = high ^ high >> 127 ^ high >> 126 ^ high >> 121;
    low ^ folded ^ folded << 1 ^ folded << 2 ^ folded << 7
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use super::super::gather::vector::select;
    use super::super::simd::Simd;
    use super::{Block, Coefficients, Positions, ROWS};

    /// A sum of products, as `low + middle · X^64 + high · X^128`.
    struct Unreduced<S: Simd> {
        low: S::Vector,
        middle: S::Vector,
        high: S::Vector,
    }

    impl<S: Simd> Unreduced<S> {
        #[cfg_attr(not(unoptimised), inline(always))]
        fn new(simd: S, low: S::Vector) -> Self {
            Self { low, middle: simd.splat(&0), high: simd.splat(&0) }
        }

        #[cfg_attr(not(unoptimised), inline(always))]
        fn add_product(&mut self, simd: S, a: S::Vector, b: S::Vector) {
            let crossed = simd.xor(simd.clmul::<0x01>(a, b), simd.clmul::<0x10>(a, b));
            self.low = simd.xor(self.low, simd.clmul::<0x00>(a, b));
            self.middle = simd.xor(self.middle, crossed);
            self.high = simd.xor(self.high, simd.clmul::<0x11>(a, b));
        }

        #[cfg_attr(not(unoptimised), inline(always))]
        fn reduce(self, simd: S) -> [Block; 4] {
            let middle = simd.xor(self.middle, times_x64(simd, self.high));
            simd.blocks(simd.xor(self.low, times_x64(simd, middle)))
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn times_x64<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
        simd.xor(simd.low_halves(simd.splat(&0), x), simd.clmul::<0x01>(x, simd.splat(&0x87)))
    }

    /// Returns how many values it scaled: all but at most three.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn scale<S: Simd>(simd: S, values: &mut [Block], factor: Block) -> usize {
        for quad in values.as_chunks_mut().0 {
            let mut product = Unreduced::new(simd, simd.splat(&0));
            product.add_product(simd, simd.load(quad), simd.splat(&factor));
            *quad = product.reduce(simd);
        }
        values.len() / 4 * 4
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn add_products<S: Simd, const LEN: usize>(
        simd: S,
        positions: &Positions,
        coefficients: &Coefficients,
        table: &[Block; LEN],
        out: &mut [Block; ROWS],
    ) {
        for (quad, out) in out.as_chunks_mut().0.iter_mut().enumerate() {
            let mut sum = Unreduced::new(simd, simd.load(out));
            for (entry, coefficients) in positions.iter().zip(coefficients) {
                let coefficients = simd.load(&coefficients.as_chunks().0[quad]);
                sum.add_product(simd, select(simd, entry, quad, table), coefficients);
            }
            *out = sum.reduce(simd);
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn pack<S: Simd>(simd: S, blocks: &[Block], width: usize, out: &mut [Block]) {
        let zero = simd.splat(&0);
        for (out, blocks) in out.iter_mut().zip(blocks.chunks(width)) {
            // Horner's rule with X^4 in each lane. What leaves the top of a half goes to `carries`.
            let mut packed = zero;
            for span in blocks.as_chunks().0.chunks(16).rev() {
                let (mut halves, mut carries) = (zero, zero);
                for quad in span.iter().rev() {
                    let leaving = simd.shift_halves_right(halves, 60);
                    carries = simd.xor(simd.shift_halves_left(carries, 4), leaving);
                    halves = simd.xor(simd.shift_halves_left(halves, 4), simd.load(quad));
                }
                packed = simd.xor(halves, times_x64(simd, simd.xor(packed, carries)));
            }
            let mut lanes = Unreduced::new(simd, zero);
            lanes.add_product(simd, packed, simd.load(&[1, 2, 4, 8]));
            *out = lanes.reduce(simd).into_iter().fold(0, |sum, lane| sum ^ lane);
        }
    }
}
