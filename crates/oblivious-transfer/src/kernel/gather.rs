//! The sparse sums of an LPN code over GF(2). The positions are public.

use super::{Engine, Quad};
use crate::Block;

/// The entries in a row of the matrix.
pub(crate) const WEIGHT: usize = 10;
/// The rows that are drawn and applied together.
pub(crate) const ROWS: usize = 256;

/// Entry `k` of row `i` is at `[k][i]`. Readers take it modulo the table's length, which is a
/// constant power of two so that this costs one instruction and needs no bounds check.
pub(crate) type Positions = [[u32; ROWS]; WEIGHT];

/// The random words that each row is cut from.
pub(crate) const WORDS: usize = 6;

/// Cuts ten positions below `dimension`, a power of two up to 2^17, from the words of each row.
///
/// Each of five words gives one position and 15 bits of another, and the sixth gives the rest.
/// A row's gap is the least XOR of two of its positions, which is zero if one repeats. All three
/// arrays hold 32-bit words in the order of [`Positions`].
pub(crate) fn cut_positions(
    engine: Engine,
    words: &[Block; WORDS * ROWS / 4],
    dimension: usize,
    positions: &mut [Block; WEIGHT * ROWS / 4],
    gaps: &mut [Block; ROWS / 4],
) {
    assert!(dimension.is_power_of_two() && dimension <= 1 << 17);
    let mask = dimension as u32 - 1;
    dispatch!(engine, |simd| vector::cut_positions(simd, words, mask, positions, gaps), {
        let words: &[[u32; ROWS]; WORDS] = bytemuck::cast_ref(words);
        let positions: &mut Positions = bytemuck::cast_mut(positions);
        let gaps: &mut [u32; ROWS] = bytemuck::cast_mut(gaps);
        for k in 0..5 {
            for row in 0..ROWS {
                let top = words[5][row] >> (2 * k) & 3;
                positions[k][row] = words[k][row] & mask;
                positions[5 + k][row] = (words[k][row] >> 17 | top << 15) & mask;
            }
        }
        gaps.fill(mask);
        for (k, entry) in positions.iter().enumerate() {
            for earlier in &positions[..k] {
                for ((gap, a), b) in gaps.iter_mut().zip(entry).zip(earlier) {
                    *gap = (*gap).min(a ^ b);
                }
            }
        }
    });
}

/// Adds to each output the cache lines that its row selects.
pub(crate) fn add_quads<const LEN: usize>(
    engine: Engine,
    positions: &Positions,
    table: &[Quad; LEN],
    out: &mut [Quad; ROWS],
) {
    dispatch!(
        engine,
        |simd| vector::add_quads(simd, positions, table, out),
        add_portable(positions, table, out)
    );
}

/// Adds to each output the blocks that its row selects.
pub(crate) fn add_blocks<const LEN: usize>(
    engine: Engine,
    positions: &Positions,
    table: &[Block; LEN],
    out: &mut [Block; ROWS],
) {
    dispatch!(
        engine,
        |simd| vector::add_blocks(simd, positions, table, out),
        add_portable(positions, table, out)
    );
}

/// Adds to each output the entries that its row selects.
pub(crate) fn add_portable<T: Copy + std::ops::BitXor<Output = T>, const LEN: usize>(
    positions: &Positions,
    table: &[T; LEN],
    out: &mut [T; ROWS],
) {
    for (row, out) in out.iter_mut().enumerate() {
        *out = positions.iter().fold(*out, |sum, entry| sum ^ table[entry[row] as usize % LEN]);
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) mod vector {
    use super::super::simd::{Simd, prefetch};
    use super::{Block, Positions, Quad, ROWS, WEIGHT, WORDS};

    /// How many rows ahead to fetch. The processor alone looks too few ahead to hide main memory.
    const AHEAD: usize = 12;

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn cut_positions<S: Simd>(
        simd: S,
        words: &[Block; WORDS * ROWS / 4],
        mask: u32,
        positions: &mut [Block; WEIGHT * ROWS / 4],
        gaps: &mut [Block; ROWS / 4],
    ) {
        const STRIDE: usize = ROWS / 16;
        let masks: [Block; 3] =
            bytemuck::cast([[mask; 4], [mask & 0x7fff; 4], [mask & !0x7fff; 4]]);
        let (all, low, top) = (simd.splat(&masks[0]), simd.splat(&masks[1]), simd.splat(&masks[2]));
        let (words, positions) = (words.as_chunks().0, positions.as_chunks_mut().0);
        for (quad, gaps) in gaps.as_chunks_mut().0.iter_mut().enumerate() {
            let tops = simd.load(&words[5 * STRIDE + quad]);
            let mut entries = [all; WEIGHT];
            for k in 0..5 {
                let word = simd.load(&words[k * STRIDE + quad]);
                entries[k] = simd.and(word, all);
                entries[5 + k] = simd.xor(
                    simd.and(simd.shift_halves_right(word, 17), low),
                    simd.and(simd.shift_halves_left(tops, 15 - 2 * k as i32), top),
                );
            }
            // Round a circle of ten, every pair is at most five steps apart.
            let mut least = all;
            for k in 0..WEIGHT {
                positions[k * STRIDE + quad] = simd.blocks(entries[k]);
                let mut nearest = simd.xor(entries[k], entries[(k + 1) % WEIGHT]);
                for step in 2..=5 {
                    let gap = simd.xor(entries[k], entries[(k + step) % WEIGHT]);
                    nearest = simd.min_words(nearest, gap);
                }
                least = simd.min_words(least, nearest);
            }
            *gaps = simd.blocks(least);
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn prefetch_row<T, const LEN: usize>(positions: &Positions, row: usize, table: &[T; LEN]) {
        if row < ROWS {
            for entry in positions {
                prefetch(&table[entry[row] as usize % LEN]);
            }
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn add_quads<S: Simd, const LEN: usize>(
        simd: S,
        positions: &Positions,
        table: &[Quad; LEN],
        out: &mut [Quad; ROWS],
    ) {
        for row in 0..AHEAD {
            prefetch_row(positions, row, table);
        }
        for (row, out) in out.iter_mut().enumerate() {
            prefetch_row(positions, row + AHEAD, table);
            let mut sum = simd.load(&out.0);
            for entry in positions {
                sum = simd.xor(sum, simd.load(&table[entry[row] as usize % LEN].0));
            }
            out.0 = simd.blocks(sum);
        }
    }

    /// The blocks that one entry of the rows from `4 * quad` selects.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub(in super::super) fn select<S: Simd, const LEN: usize>(
        simd: S,
        entry: &[u32; ROWS],
        quad: usize,
        table: &[Block; LEN],
    ) -> S::Vector {
        let block = |row: usize| &table[entry[row % ROWS] as usize % LEN];
        let row = 4 * quad;
        for ahead in AHEAD..AHEAD + 4 {
            prefetch(block(row + ahead));
        }
        simd.collect([block(row), block(row + 1), block(row + 2), block(row + 3)])
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn add_blocks<S: Simd, const LEN: usize>(
        simd: S,
        positions: &Positions,
        table: &[Block; LEN],
        out: &mut [Block; ROWS],
    ) {
        for (quad, out) in out.as_chunks_mut().0.iter_mut().enumerate() {
            let mut sum = simd.load(out);
            for entry in positions {
                sum = simd.xor(sum, select(simd, entry, quad, table));
            }
            *out = simd.blocks(sum);
        }
    }
}
