//! Integers as digits in `{-1, 0, 1}`, whose weights reach exactly `[-bound, bound]`.

use std::hint::black_box;

use lattice_core::{SecretVec, declassify};
use subtle::ConstantTimeEq;

use crate::{Block, Error};

/// 1, 3, 9 and so on, the last cut down so that they add up to the bound.
pub(crate) fn weights(bound: u128) -> Vec<u128> {
    let (mut weights, mut total) = (Vec::new(), 0);
    while total < bound {
        let weight = (2 * total + 1).min(bound - total);
        weights.push(weight);
        total += weight;
    }
    weights
}

/// The witness's digits, block by block and in each from the lowest weight, and then zeros up to
/// `len`. The only branch on them is the verdict.
pub(crate) fn decompose<T: Copy + Into<i128>>(
    blocks: &[Block],
    witness: &[&[T]],
    len: usize,
) -> Result<SecretVec<i8>, Error> {
    let fits = |index: &usize| {
        blocks.get(*index).map(|block| block.len) == witness.get(*index).map(|given| given.len())
    };
    if let Some(index) = (0..blocks.len().max(witness.len())).find(|index| !fits(index)) {
        return Err(Error::WitnessShape(index));
    }

    // Hidden, so that the optimiser cannot turn a sign into a branch.
    let sign_shift = black_box(63);
    let is_negative = |x: i128| ((x >> 64) as i64).wrapping_shr(sign_shift);
    let (mut digits, mut start, mut left_over) = (SecretVec::zeroed(len), 0, 0);
    for (block, integers) in blocks.iter().zip(witness) {
        let weights = weights(block.bound);
        for (index, &integer) in integers.iter().enumerate() {
            let (mut rest, mut reach): (i128, _) = (integer.into(), block.bound as i128);
            // A digit is not zero exactly when the lower ones cannot reach the rest.
            for (place, &weight) in weights.iter().enumerate().rev() {
                let weight = weight as i128;
                reach -= weight;
                let above = is_negative(reach.wrapping_sub(rest));
                let below = is_negative(reach.wrapping_add(rest));
                rest = rest.wrapping_sub(weight & i128::from(above));
                rest = rest.wrapping_add(weight & i128::from(below));
                digits[start + place * block.len + index] = below.wrapping_sub(above) as i8;
            }
            left_over |= rest;
        }
        start += weights.len() * block.len;
    }
    let in_bounds = declassify(left_over.ct_eq(&0).into());
    in_bounds.then_some(digits).ok_or(Error::WitnessOutOfBounds)
}
