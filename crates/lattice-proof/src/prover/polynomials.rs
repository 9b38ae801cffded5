//! The masked polynomials of the three tests.

use lattice_core::arith::AlignedWords;

use super::commitment::Commitment;
use crate::challenges::TestWeights;
use crate::code::Code;
use crate::limbs::Limbs;
use crate::params::{
    CELLS, COMBINATIONS, CUBIC_LEN, LINEAR_LEN, Mask, PRODUCT_LEN, REPEATS, ROW_LEN, ROW_STRIDE,
};

type Product = [u64; PRODUCT_LEN];

/// Each `g`, whose cells add up to a combination of the inner products, and then each `h`, which
/// exists only if every digit is -1, 0 or 1.
pub(super) fn linear_and_cubic(
    code: &Code,
    commitment: &Commitment<'_>,
    limbs: &mut Limbs<'_>,
    weights: &TestWeights,
) -> Vec<u64> {
    let (math, digit_rows) = (&code.math, commitment.shape.digit_rows);
    let mut words = AlignedWords::zeroed((2 * REPEATS + 2) * PRODUCT_LEN + REPEATS * CELLS);
    let ([row, factor, sums @ ..], cells) = words.as_chunks_mut::<PRODUCT_LEN>() else {
        unreachable!("the words hold eight products");
    };
    let (linear, cubic) = sums.split_at_mut(REPEATS);
    let transform = |coefficients: &[u64], values: &mut Product| {
        let (low, high) = values.split_at_mut(coefficients.len());
        low.copy_from_slice(coefficients);
        high.fill(0);
        code.products.forward(values);
    };

    for (index, coefficients) in commitment.rows()[..=digit_rows].iter().enumerate() {
        transform(coefficients, row);
        limbs.combine(math, &weights.linear, index, cells);
        for (sum, cells) in linear.iter_mut().zip(cells.as_chunks_mut::<CELLS>().0) {
            code.cells.inverse(cells);
            transform(cells, factor);
            math.add_product(sum, factor, row);
        }
        if index < digit_rows {
            *factor = *row;
            math.mul(factor, row);
            math.mul(factor, row);
            math.sub(factor, row);
            for (test, sum) in cubic.iter_mut().enumerate() {
                math.add_scaled(sum, factor, weights.cubic[test * digit_rows + index]);
            }
        }
    }

    let mut message = Vec::with_capacity(REPEATS * (LINEAR_LEN + CUBIC_LEN));
    let mut publish = |sum: &mut [u64], test, lowest, higher: &[(Mask, usize)]| {
        for &(mask, shift) in [(lowest, 0)].iter().chain(higher) {
            let piece = &commitment.rows()[commitment.shape.row_of(mask, test)];
            math.add(&mut sum[shift..][..ROW_LEN], &piece[..ROW_LEN]);
        }
        message.extend_from_slice(sum);
    };
    for (test, sum) in linear.iter_mut().enumerate() {
        code.products.inverse(sum);
        publish(&mut sum[..LINEAR_LEN], test, Mask::G0, &Mask::LINEAR);
    }
    for (test, sum) in cubic.iter_mut().enumerate() {
        code.products.inverse(sum);
        divide_by_z(code, sum);
        publish(&mut sum[..CUBIC_LEN], test, Mask::H0, &Mask::CUBIC);
    }
    message
}

/// Divides a multiple of `X^512 + 1` by it, from the lowest coefficients up.
fn divide_by_z(code: &Code, polynomial: &mut Product) {
    let parts = polynomial.as_chunks_mut::<CELLS>().0;
    for part in 1..parts.len() {
        let (lower, higher) = parts.split_at_mut(part);
        code.math.sub(&mut higher[0], &lower[part - 1]);
    }
}

/// Each `v`, a random combination of the rows. It is of low degree only if they all are.
pub(super) fn combinations(code: &Code, commitment: &Commitment<'_>, weights: &[u64]) -> Vec<u64> {
    let (combined, masks) = commitment.rows().split_at(commitment.shape.combined_rows());
    // The masks do not outlast this, since the sums replace them.
    let mut sums = masks.to_vec();
    code.math.add_combinations(
        sums.as_flattened_mut(),
        weights,
        combined.as_flattened(),
        ROW_STRIDE,
    );
    debug_assert_eq!(sums.len(), COMBINATIONS);
    sums.iter().flat_map(|sum| &sum[..ROW_LEN]).copied().collect()
}
