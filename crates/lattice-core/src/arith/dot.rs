//! Matrix-vector products of transformed polynomials, with one reduction for each sum.
//!
//! Reducing costs several times as much as multiplying, so these kernels add up to 32 unreduced
//! products first. Operands are stored in the order and form that their back end reads fastest,
//! which pays when they are used more than once. Everything runs in constant time, and operands
//! are wiped on drop.
//!
//! ```
//! use lattice_core::Backend;
//! use lattice_core::arith::Modulus;
//! use lattice_core::arith::dot::DotPlan;
//!
//! let plan = DotPlan::new(Modulus::new(17)?, 8, Backend::active())?;
//! let (mut matrix, mut vector) = (plan.matrix(1, 2)?, plan.vector(2)?);
//! matrix.set(0, 0, &[2; 8]);
//! matrix.set(0, 1, &[3; 8]);
//! vector.set(0, &[4; 8]);
//! vector.set(1, &[5; 8]);
//!
//! let mut product = [0; 8];
//! matrix.mul(&vector, &mut product);
//! assert_eq!(product, [(2 * 4 + 3 * 5) % 17; 8]);
//! # Ok::<(), lattice_core::ParameterError>(())
//! ```

use super::{Modulus, NttPlan};
use crate::kernel::aligned::AlignedWords;
use crate::kernel::dot::{self, DotCall, Kernel};
use crate::{Backend, ParameterError};

/// A prime, a degree and a back end. Operands must come from equal plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DotPlan {
    kernel: Kernel,
    degree: usize,
}

impl DotPlan {
    /// The most rows or columns of a matrix.
    pub const MAX_RANK: usize = dot::MAX_TERMS;

    /// The prime is below 2^50, and the degree is a power of two from 8 to 32768.
    pub fn new(modulus: Modulus, degree: usize, backend: Backend) -> Result<Self, ParameterError> {
        ParameterError::check_range("the prime's width", modulus.bits() as usize, 2, 50)?;
        ParameterError::check_range("the degree", degree, 8, NttPlan::MAX_DEGREE)?;
        NttPlan::check_degree(degree)?;
        Ok(Self { kernel: Kernel::new(modulus, backend), degree })
    }

    /// A matrix of zeros, with 1 to 32 rows and columns.
    pub fn matrix(&self, rows: usize, columns: usize) -> Result<DotMatrix, ParameterError> {
        ParameterError::check_range("the number of rows", rows, 1, Self::MAX_RANK)?;
        ParameterError::check_range("the number of columns", columns, 1, Self::MAX_RANK)?;
        let words = AlignedWords::zeroed(dot::padded(rows * columns) * self.degree);
        Ok(DotMatrix { plan: *self, rows, columns, words })
    }

    /// A vector of 1 to 32 zeros.
    pub fn vector(&self, len: usize) -> Result<DotVector, ParameterError> {
        self.matrix(1, len).map(DotVector)
    }
}

/// A matrix of transformed polynomials.
#[derive(Clone)]
pub struct DotMatrix {
    plan: DotPlan,
    rows: usize,
    columns: usize,
    words: AlignedWords,
}

impl DotMatrix {
    /// Stores one entry, given as residues in `[0, q)`.
    ///
    /// # Panics
    /// If the position is outside the matrix or the length is not the degree, and in debug builds
    /// on an unreduced input.
    pub fn set(&mut self, row: usize, column: usize, values: &[u64]) {
        self.store(row, column, values, false);
    }

    /// Writes `self × vector` as one polynomial for each row, with residues in `[0, q)`.
    ///
    /// # Panics
    /// If the plans or the sizes do not match.
    pub fn mul(&self, vector: &DotVector, product: &mut [u64]) {
        let right = self.operand(vector, self.columns, product, self.rows);
        self.multiply(right, product, None);
    }

    /// Writes `left × self` and `self × right` in one pass over the matrix.
    ///
    /// # Panics
    /// If the plans or the sizes do not match.
    pub fn mul_both_sides(
        &self,
        left: &DotVector,
        right: &DotVector,
        left_product: &mut [u64],
        right_product: &mut [u64],
    ) {
        let left = self.operand(left, self.rows, left_product, self.columns);
        let right = self.operand(right, self.columns, right_product, self.rows);
        self.multiply(right, right_product, Some((left, left_product)));
    }

    fn multiply(&self, right: &[u64], product: &mut [u64], left: Option<(&[u64], &mut [u64])>) {
        self.plan.kernel.run(DotCall::Multiply(dot::Product {
            degree: self.plan.degree,
            rows: self.rows,
            columns: self.columns,
            matrix: &self.words,
            right: (right, product),
            left,
        }));
    }

    fn operand<'a>(
        &self,
        DotVector(vector): &'a DotVector,
        terms: usize,
        product: &[u64],
        sums: usize,
    ) -> &'a [u64] {
        assert_eq!(vector.plan, self.plan, "the operands come from different plans");
        assert_eq!(vector.columns, terms, "the vector's length does not fit the matrix");
        assert_eq!(product.len(), sums * self.plan.degree, "the product has the wrong length");
        &vector.words
    }

    fn store(&mut self, row: usize, column: usize, values: &[u64], scaled: bool) {
        assert!(row < self.rows && column < self.columns, "no such entry");
        assert_eq!(values.len(), self.plan.degree, "the slice's length is not the plan's degree");
        debug_assert!(
            values.iter().all(|&x| x < self.plan.kernel.modulus.value()),
            "unreduced input"
        );
        self.plan.kernel.run(DotCall::Store {
            values,
            scaled,
            words: &mut self.words,
            entry: dot::position([row, column], [self.rows, self.columns]),
            entries: dot::padded(self.rows * self.columns),
        });
    }
}

/// A vector of transformed polynomials.
#[derive(Clone, Debug)]
pub struct DotVector(DotMatrix);

impl DotVector {
    /// Stores one entry, given as residues in `[0, q)`.
    ///
    /// # Panics
    /// If the index is outside the vector or the length is not the degree, and in debug builds on
    /// an unreduced input.
    pub fn set(&mut self, index: usize, values: &[u64]) {
        self.0.store(0, index, values, true);
    }
}

// The entries may be secret.
crate::redacted_debug!(DotMatrix, |matrix| { rows: matrix.rows, columns: matrix.columns });
