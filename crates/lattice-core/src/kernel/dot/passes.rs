//! The order of work. The rows of a band advance together, since one sum is a chain of latencies.

use super::{Arithmetic, BAND, DotCall, MAX_TERMS, Product, combine, padded};

/// How many words ahead a two-sided product fetches, as its matrix may have left the cache.
const FETCH_AHEAD: usize = 1024;

pub(super) fn run<A: Arithmetic>(math: A, radix_squared: u64, task: DotCall<'_>) {
    match task {
        DotCall::Store { values, scaled, words, entry, entries } => math.enable(
            #[inline(always)]
            move || {
                let scale = math.enter(&[radix_squared; 8]);
                for (group, residues) in values.chunks_exact(A::LANES).enumerate() {
                    let place = &mut words[(group * entries + entry) * A::LANES..];
                    match scaled {
                        true => math.store_scaled(place, math.enter(residues), scale),
                        false => math.store(place, math.enter(residues)),
                    }
                }
            },
        ),
        DotCall::Multiply(product) if product.left.is_some() => multiply::<A, true>(math, product),
        DotCall::Multiply(product) => multiply::<A, false>(math, product),
        DotCall::Combine(combination) => combine::run(math, radix_squared, combination),
    }
}

fn multiply<A: Arithmetic, const BOTH: bool>(math: A, product: Product<'_>) {
    math.enable(
        #[inline(always)]
        move || {
            let Product { degree, rows, columns, matrix, right, left } = product;
            let ((right, right_product), (left, left_product)) = (right, left.unwrap_or_default());
            let mut column_sums = [math.start(rows); MAX_TERMS];
            let mut slot = 0;
            while slot < degree {
                let mut group = SlotGroup {
                    math,
                    degree,
                    tile: &matrix[slot * padded(rows * columns)..],
                    left: if BOTH { &left[slot * padded(rows)..] } else { left },
                    right: &right[slot * padded(columns)..],
                    column_sums: &mut column_sums[..columns],
                    row_products: &mut right_product[slot..],
                    column_products: if BOTH { &left_product[slot..] } else { &[] },
                };
                for first in (0..rows).step_by(BAND) {
                    match rows - first {
                        1 => group.add_band::<BOTH, 1>(first),
                        2 => group.add_band::<BOTH, 2>(first),
                        3 => group.add_band::<BOTH, 3>(first),
                        _ => group.add_band::<BOTH, BAND>(first),
                    }
                }
                if BOTH {
                    for (column, sum) in column_sums[..columns].iter_mut().enumerate() {
                        math.finish(*sum, &mut left_product[column * degree + slot..]);
                        *sum = math.start(rows);
                    }
                }
                slot += A::LANES;
            }
            if BOTH {
                // Keeps the last reset above, which wipes the sums.
                zeroize::optimization_barrier(&column_sums);
            }
        },
    );
}

/// The operands and results, each from one group of slots on.
struct SlotGroup<'a, A: Arithmetic> {
    math: A,
    degree: usize,
    tile: &'a [u64],
    left: &'a [u64],
    right: &'a [u64],
    column_sums: &'a mut [A::Sum],
    row_products: &'a mut [u64],
    column_products: &'a [u64],
}

impl<A: Arithmetic> SlotGroup<'_, A> {
    /// Finishes `ROWS` rows, and for `BOTH` sides adds their share to every column's sum.
    #[inline(always)]
    fn add_band<const BOTH: bool, const ROWS: usize>(&mut self, first: usize) {
        let (math, columns) = (self.math, self.column_sums.len());
        let mut left = [math.load(self.right); ROWS];
        if BOTH {
            for (row, factor) in (first..).zip(&mut left) {
                *factor = math.load(&self.left[row * A::LANES..]);
                // The next group's results: a store that misses the cache holds up those behind it.
                prefetch(self.row_products, row * self.degree + 8);
                prefetch(self.column_products, row * self.degree + 8);
            }
        }
        let mut row_sums = [math.start(columns); ROWS];
        let band = self.tile[first * columns * A::LANES..].chunks_exact(ROWS * A::LANES);
        let right = self.right.chunks_exact(A::LANES);
        for ((entries, right), column_sum) in band.zip(right).zip(&mut *self.column_sums) {
            let (right, mut sum) = (math.load(right), *column_sum);
            for i in 0..ROWS {
                let entry = math.load(&entries[i * A::LANES..]);
                row_sums[i] = math.mul_add(row_sums[i], entry, right);
                if BOTH {
                    sum = math.mul_add(sum, entry, left[i]);
                }
            }
            if BOTH {
                *column_sum = sum;
                for line in 0..(ROWS * A::LANES) >> 3 {
                    prefetch(entries, FETCH_AHEAD + 8 * line);
                }
            }
        }
        for (i, sum) in row_sums.into_iter().enumerate() {
            math.finish(sum, &mut self.row_products[(first + i) * self.degree..]);
        }
    }
}

/// Hints that a word is needed soon. The index may lie beyond the slice.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "only a hint"))]
fn prefetch(words: &[u64], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(words.as_ptr().wrapping_add(index).cast());
    }
}
