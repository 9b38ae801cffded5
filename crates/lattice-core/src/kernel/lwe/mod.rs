//! Products of one matrix with many vectors modulo 2^16, and the noise that goes with them.
//!
//! No branch or address depends on an entry of the matrix or of a vector.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
pub(crate) mod noise;
mod portable;
#[cfg(target_arch = "x86_64")]
mod strips;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod winograd;

use std::ops::{Deref, DerefMut};

use super::aligned::AlignedWords;
#[cfg(target_arch = "x86_64")]
use super::simd::{Avx2, Avx512};
use crate::Backend;

/// Row and column counts are multiples of this.
pub(crate) const BLOCK: usize = 64;

/// Residues modulo 2^16 that start on a cache line and are wiped on drop.
pub(crate) struct Residues(AlignedWords);

impl Residues {
    /// `len` is rounded up to a multiple of 4.
    pub(crate) fn zeroed(len: usize) -> Self {
        Self(AlignedWords::zeroed(len.div_ceil(4)))
    }
}

impl Deref for Residues {
    type Target = [i16];

    #[inline]
    fn deref(&self) -> &[i16] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Residues {
    #[inline]
    fn deref_mut(&mut self) -> &mut [i16] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// A matrix in the order that its back end reads.
pub(crate) struct Matrix {
    pub(crate) backend: Backend,
    rows: usize,
    columns: usize,
    entries: Residues,
    /// What Winograd's product subtracts from each row, once it has run.
    #[cfg(target_arch = "x86_64")]
    row_terms: std::sync::OnceLock<Residues>,
}

impl Matrix {
    /// Takes the entries row by row.
    pub(crate) fn new(backend: Backend, rows: usize, columns: usize, entries: Residues) -> Self {
        assert!([rows, columns].iter().all(|&count| count > 0 && count.is_multiple_of(BLOCK)));
        assert_eq!(entries.len(), rows * columns);
        #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut, reason = "nothing reorders it"))]
        let mut matrix = Self {
            backend,
            rows,
            columns,
            entries,
            #[cfg(target_arch = "x86_64")]
            row_terms: Default::default(),
        };
        #[cfg(target_arch = "x86_64")]
        if backend != Backend::PORTABLE {
            strips::interleave(&mut matrix);
        }
        matrix
    }

    /// Adds the product with each of `count` vectors to its sum. Both lie end to end.
    pub(crate) fn multiply_add(&self, count: usize, vectors: &Residues, sums: &mut [i16]) {
        assert_eq!((vectors.len(), sums.len()), (count * self.columns, count * self.rows));
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = Avx512::new(self.backend) {
            return avx512::multiply_add(simd, self, vectors, sums);
        } else if let Some(simd) = Avx2::new(self.backend) {
            return winograd::multiply_add(simd, self, vectors, sums);
        }
        portable::multiply_add(self, vectors, sums);
    }
}

/// Adds `left · right` to `sums`. All three are stored row by row, and `right` is square.
///
/// Key generation needs this one product with `A` on the right, which does not repay packing.
pub(crate) fn multiply_rows_add(
    backend: Backend,
    columns: usize,
    left: &[i16],
    right: &[i16],
    sums: &mut [i16],
) {
    const ROWS: usize = 8;
    assert!(columns.is_multiple_of(BLOCK) && right.len() == columns * columns);
    assert_eq!(sums.len(), left.len());
    backend.vectorise(
        #[inline(always)]
        || {
            for (index, panel) in right.pieces(ROWS * columns).enumerate() {
                let rows = runs::<_, ROWS>(panel, columns);
                for (left, sums) in left.pieces(columns).zip(sums.pieces_mut(columns)) {
                    let factors = left.as_chunks::<ROWS>().0[index];
                    for (column, sum) in sums[..columns].iter_mut().enumerate() {
                        let mut total = *sum;
                        for row in 0..ROWS {
                            total =
                                total.wrapping_add(rows[row][column].wrapping_mul(factors[row]));
                        }
                        *sum = total;
                    }
                }
            }
        },
    );
}

/// `chunks` without the division by which it counts them. That one is on public lengths, but code
/// with no division at all can be checked by disassembling it.
pub(crate) trait Pieces<T: 'static> {
    fn pieces(&self, len: usize) -> impl Iterator<Item = &[T]>;
    fn pieces_mut(&mut self, len: usize) -> impl Iterator<Item = &mut [T]>;
}

impl<T: 'static> Pieces<T> for [T] {
    #[inline(always)]
    fn pieces(&self, len: usize) -> impl Iterator<Item = &[T]> {
        let mut chunks = self.chunks(len);
        std::iter::from_fn(move || chunks.next())
    }

    #[inline(always)]
    fn pieces_mut(&mut self, len: usize) -> impl Iterator<Item = &mut [T]> {
        let mut chunks = self.chunks_mut(len);
        std::iter::from_fn(move || chunks.next())
    }
}

/// The first `N` runs of `steps` items. The compiler sees their length, and drops bounds checks.
#[inline(always)]
fn runs<T, const N: usize>(items: &[T], steps: usize) -> [&[T]; N] {
    let mut runs = [&items[..steps]; N];
    for (index, run) in runs.iter_mut().enumerate() {
        *run = &items[index * steps..][..steps];
    }
    runs
}
