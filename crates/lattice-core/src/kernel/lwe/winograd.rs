//! Winograd's inner product, which trades two multiplications for one and two additions.
//!
//! For adjacent pairs `a`, `b` of a row and `x`, `y` of a vector,
//!
//! ```text
//! a·x + b·y = (a + y)·(b + x) - a·b - x·y
//! ```
//!
//! The sum of the `a·b` belongs to the row and that of the `x·y` to the vector, so a kernel
//! computes only the first term.

use super::strips::Kernel;
use super::{Matrix, Pieces, Residues};

pub(super) fn multiply_add(
    kernel: impl Kernel,
    matrix: &Matrix,
    vectors: &[i16],
    sums: &mut [i16],
) {
    // With a vector of zeros, the first term is the row's own.
    let row_terms = matrix.row_terms.get_or_init(|| {
        let mut terms = Residues::zeroed(matrix.rows);
        kernel.run_tiles(matrix, &Residues::zeroed(matrix.columns), &mut terms);
        terms
    });
    for (vector, sums) in vectors.pieces(matrix.columns).zip(sums.pieces_mut(matrix.rows)) {
        matrix.backend.vectorise(
            #[inline(always)]
            || {
                let vector_term = own_term(vector);
                for (sum, row_term) in sums.iter_mut().zip(row_terms.iter()) {
                    *sum = sum.wrapping_sub(*row_term).wrapping_sub(vector_term);
                }
            },
        );
    }
    kernel.run_tiles(matrix, vectors, sums);
}

/// `Σ x·y`
#[inline(always)]
fn own_term(vector: &[i16]) -> i16 {
    let (mut total, mut is_x) = (0_i16, 2_i16);
    for (x, y) in vector.iter().zip(&vector[2..]) {
        total = total.wrapping_add(x.wrapping_mul(*y) & (is_x << 14 >> 15));
        is_x = is_x.wrapping_add(1);
    }
    total
}
