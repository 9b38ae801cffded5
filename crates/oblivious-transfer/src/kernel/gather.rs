//! The sparse sums of an LPN code over GF(2). The positions are public.

use super::{Engine, Quad};
use crate::Block;

/// The entries in a row of the matrix.
pub(crate) const WEIGHT: usize = 10;
/// The rows that are drawn and applied together.
pub(crate) const ROWS: usize = 256;

/// Entry `k` of row `i` is at `[k][i]`. Readers take it modulo the table's length.
pub(crate) type Positions = [[u32; ROWS]; WEIGHT];

/// The mask that reduces a position, in a form that lets the compiler drop bounds checks.
#[inline(always)]
pub(super) fn position_mask<T>(table: &[T]) -> usize {
    assert!(!table.is_empty() && table.len().is_power_of_two());
    table.len() - 1
}

/// Sets each gap to the least XOR of two positions in its row, which is zero if one repeats.
///
/// The blocks hold [`Positions`] and 32-bit gaps, and the positions are taken modulo `dimension`.
pub(crate) fn least_gaps(
    engine: Engine,
    positions: &[Block; WEIGHT * ROWS / 4],
    dimension: usize,
    gaps: &mut [Block; ROWS / 4],
) {
    let mask = dimension as u32 - 1;
    dispatch!(engine, |simd| vector::least_gaps(simd, positions, mask, gaps), {
        let positions: &Positions = bytemuck::cast_ref(positions);
        let gaps: &mut [u32; ROWS] = bytemuck::cast_mut(gaps);
        gaps.fill(mask);
        for (k, entry) in positions.iter().enumerate() {
            for earlier in &positions[..k] {
                for ((gap, a), b) in gaps.iter_mut().zip(entry).zip(earlier) {
                    *gap = (*gap).min((a ^ b) & mask);
                }
            }
        }
    });
}

/// Adds to each output the cache lines that its row selects.
pub(crate) fn add_quads(
    engine: Engine,
    positions: &Positions,
    table: &[Quad],
    out: &mut [Quad; ROWS],
) {
    dispatch!(
        engine,
        |simd| vector::add_quads(simd, positions, table, out),
        add_portable(positions, table, out)
    );
}

/// Adds to each output the blocks that its row selects.
pub(crate) fn add_blocks(
    engine: Engine,
    positions: &Positions,
    table: &[Block],
    out: &mut [Block; ROWS],
) {
    dispatch!(
        engine,
        |simd| vector::add_blocks(simd, positions, table, out),
        add_portable(positions, table, out)
    );
}

/// Adds to each output the entries that its row selects.
pub(crate) fn add_portable<T: Copy + std::ops::BitXor<Output = T>>(
    positions: &Positions,
    table: &[T],
    out: &mut [T; ROWS],
) {
    let mask = position_mask(table);
    for (row, out) in out.iter_mut().enumerate() {
        *out = positions.iter().fold(*out, |sum, entry| sum ^ table[entry[row] as usize & mask]);
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) mod vector {
    use super::super::simd::Simd;
    use super::{Block, Positions, Quad, ROWS, WEIGHT, position_mask};

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn least_gaps<S: Simd>(
        simd: S,
        positions: &[Block; WEIGHT * ROWS / 4],
        mask: u32,
        gaps: &mut [Block; ROWS / 4],
    ) {
        let mask = simd.splat(&bytemuck::cast([mask; 4]));
        for (quad, gaps) in gaps.as_chunks_mut().0.iter_mut().enumerate() {
            let mut entries = [mask; WEIGHT];
            for (k, entry) in entries.iter_mut().enumerate() {
                *entry = simd.and(mask, simd.load(&positions.as_chunks().0[k * ROWS / 16 + quad]));
            }
            // Round a circle of ten, every pair is at most five steps apart.
            let mut least = mask;
            for step in 1..=WEIGHT / 2 {
                for k in 0..WEIGHT {
                    least =
                        simd.min_words(least, simd.xor(entries[k], entries[(k + step) % WEIGHT]));
                }
            }
            *gaps = simd.blocks(least);
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn add_quads<S: Simd>(
        simd: S,
        positions: &Positions,
        table: &[Quad],
        out: &mut [Quad; ROWS],
    ) {
        let mask = position_mask(table);
        for (row, out) in out.iter_mut().enumerate() {
            let mut sum = simd.load(&out.0);
            for entry in positions {
                sum = simd.xor(sum, simd.load(&table[entry[row] as usize & mask].0));
            }
            out.0 = simd.blocks(sum);
        }
    }

    /// The blocks that one entry of the rows from `4 * quad` selects.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub(in super::super) fn select<S: Simd>(
        simd: S,
        entry: &[u32; ROWS],
        quad: usize,
        table: &[Block],
    ) -> S::Vector {
        let mask = position_mask(table);
        let block = |lane: usize| &table[entry[4 * quad + lane] as usize & mask];
        simd.collect([block(0), block(1), block(2), block(3)])
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn add_blocks<S: Simd>(
        simd: S,
        positions: &Positions,
        table: &[Block],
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
