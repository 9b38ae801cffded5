//! Transposition of 128 × 128 bit matrices, four at a time.

use super::{Engine, Quad};
use crate::Block;

/// The lower `width` bits of every `2 * width`.
const fn lower_parts(width: usize) -> Block {
    Block::MAX / ((1 << width) + 1)
}

/// Each step swaps the off-diagonal squares of this width.
const STEPS: [(usize, Block); 7] = {
    let mut steps = [(0, 0); 7];
    let mut step = 0;
    while step < 7 {
        steps[step] = (1 << step, lower_parts(1 << step));
        step += 1;
    }
    steps
};

/// In each lane, swaps bit `j` of row `i` with bit `i` of row `j`.
pub(crate) fn transpose(engine: Engine, rows: &mut [Quad; 128]) {
    dispatch!(engine, |simd| vector::transpose(simd, rows), transpose_portable(rows));
}

fn transpose_portable(rows: &mut [Quad; 128]) {
    for (width, mask) in STEPS {
        for upper in (0..128).filter(|row| row & width == 0) {
            for lane in 0..4 {
                let difference =
                    (rows[upper].0[lane] >> width ^ rows[upper + width].0[lane]) & mask;
                rows[upper].0[lane] ^= difference << width;
                rows[upper + width].0[lane] ^= difference;
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use super::super::simd::Simd;
    use super::{Quad, STEPS};

    /// Does log2(`N`) steps from `FIRST`, on each set of `N` rows that they mix.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn steps<S: Simd, const FIRST: usize, const N: usize>(simd: S, rows: &mut [Quad; 128]) {
        for set in 0..128 / N {
            let first_row = (set >> FIRST << FIRST) * N + set % (1 << FIRST);
            let mut held = [simd.splat(&0); N];
            for (i, vector) in held.iter_mut().enumerate() {
                *vector = simd.load(&rows[first_row + (i << FIRST)].0);
            }
            for step in 0..N.ilog2() as usize {
                let (width, mask) = STEPS[FIRST + step];
                for pair in 0..N / 2 {
                    let upper = pair + (pair >> step << step);
                    let (a, b) = (held[upper], held[upper + (1 << step)]);
                    (held[upper], held[upper + (1 << step)]) = if width == 64 {
                        (simd.low_halves(a, b), simd.high_halves(a, b))
                    } else {
                        let shifted = simd.shift_halves_right(a, width as i32);
                        let difference = simd.and(simd.xor(shifted, b), simd.splat(&mask));
                        let raised = simd.shift_halves_left(difference, width as i32);
                        (simd.xor(a, raised), simd.xor(b, difference))
                    };
                }
            }
            for (i, &vector) in held.iter().enumerate() {
                rows[first_row + (i << FIRST)].0 = simd.blocks(vector);
            }
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn transpose<S: Simd>(simd: S, rows: &mut [Quad; 128]) {
        steps::<S, 0, 4>(simd, rows);
        steps::<S, 2, 4>(simd, rows);
        steps::<S, 4, 8>(simd, rows);
    }
}
