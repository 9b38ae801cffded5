//! A statement's sums, as one unsigned coefficient for each digit and limb.
//!
//! A limb's inner product with the digits is far below `P`, so the proof can show it as an integer.
//! The verifier adds the limbs up itself, and no carry needs proving.

use crypto_bigint::U256;
use lattice_core::arith::{AlignedWords, Modulus, Packing, Pointwise};
use lattice_core::{Backend, declassify};

use crate::params::CELLS;
use crate::shape::{Shape, SumModulus};
use crate::{StatementError, Sum, digits};

/// The words of the widest coefficient, and one more for a limb that reaches past them.
const PLANES: usize = 5;

/// The sums of one challenge. Limbs are cut a row at a time, since all could take gigabytes.
pub(crate) struct Limbs<'a> {
    shape: &'a Shape,
    backend: Backend,
    sums: Vec<Coefficients>,
    targets: Vec<U256>,
    /// For each row of digits, what its cells stand for.
    rows: Vec<Vec<Run>>,
    /// For one row and sum, each word of the coefficients.
    planes: AlignedWords,
    /// For one row, each limb.
    limbs: AlignedWords,
}

enum Coefficients {
    Narrow(Pointwise, Vec<u64>),
    Wide(Vec<U256>),
}

/// Neighbouring cells, which hold the digits of one weight for neighbouring integers.
struct Run {
    cell: usize,
    integer: usize,
    len: usize,
    weight: u128,
}

impl<'a> Limbs<'a> {
    pub(crate) fn new(
        shape: &'a Shape,
        backend: Backend,
        fold: Vec<Sum>,
    ) -> Result<Self, StatementError> {
        if fold.len() != shape.moduli.len() {
            return Err(StatementError::Fold(fold.len().min(shape.moduli.len())));
        }
        let checked = fold.into_iter().zip(&shape.moduli).enumerate().map(|(index, (sum, q))| {
            check(sum, q, shape.integers, backend).ok_or(StatementError::Fold(index))
        });
        let (sums, targets) = checked.collect::<Result<_, _>>()?;
        let [planes, limbs] = [PLANES, shape.limbs].map(|rows| AlignedWords::zeroed(rows * CELLS));
        Ok(Self { shape, backend, sums, targets, rows: runs(shape), planes, limbs })
    }

    /// Whether each sum's masked inner products add up to its target and its joined masks.
    pub(crate) fn are_met_by(&self, masked: &[u64], joined_masks: &[U256]) -> bool {
        let sums = self.shape.moduli.iter().zip(&self.targets).zip(joined_masks);
        sums.fold(true, |all, ((modulus, target), mask)| {
            all & (self.shape.join(modulus, masked) == target.add_mod(mask, &modulus.value))
        })
    }

    /// For each limb in turn, the coefficients of the cells of a row of digits.
    pub(crate) fn of_row(&mut self, row: usize) -> &[u64] {
        let planes = self.planes.as_chunks_mut::<CELLS>().0;
        let limbs = self.limbs.as_chunks_mut::<CELLS>().0;
        let (runs, bits) = (&self.rows[row], self.shape.limb_bits);
        if row + 1 == self.rows.len() {
            // Nothing is written for the padding.
            planes.fill([0; CELLS]);
        }
        for (sum, modulus) in self.sums.iter().zip(&self.shape.moduli) {
            runs.iter().for_each(|run| sum.weigh(run, modulus, planes));
            let words = if matches!(sum, Coefficients::Narrow(..)) { 1 } else { PLANES };
            self.backend.vectorise(
                #[inline(always)]
                || cut(&planes[..words], bits, &mut limbs[modulus.limbs.clone()]),
            );
        }
        &self.limbs
    }

    /// For each test, the cells that a row is multiplied by: its limbs under that test's weights.
    ///
    /// The row after the digits holds one mask for each limb, and takes the weights themselves.
    pub(crate) fn combine(
        &mut self,
        math: &Pointwise,
        weights: &[u64],
        row: usize,
        cells: &mut [u64],
    ) {
        cells.fill(0);
        if row < self.shape.digit_rows {
            return math.add_combinations(cells, weights, self.of_row(row), CELLS);
        }
        let count = self.shape.limbs;
        for (test, cells) in cells.as_chunks_mut::<CELLS>().0.iter_mut().enumerate() {
            cells[..count].copy_from_slice(&weights[test * count..][..count]);
        }
    }
}

impl Coefficients {
    /// Writes each word of a run's coefficients, which are those of its integers times its weight.
    fn weigh(&self, run: &Run, modulus: &SumModulus, planes: &mut [[u64; CELLS]]) {
        match self {
            Self::Narrow(math, coefficients) => {
                let cells = &mut planes[0][run.cell..][..run.len];
                cells.copy_from_slice(&coefficients[run.integer..][..run.len]);
                if run.weight != 1 {
                    math.scale(cells, math.modulus().reduce(run.weight));
                }
            }
            Self::Wide(coefficients) => {
                let weight = U256::from_u128(run.weight);
                for (cell, coefficient) in (run.cell..).zip(&coefficients[run.integer..][..run.len])
                {
                    let weighed = match run.weight {
                        1 => *coefficient,
                        _ => coefficient.mul_mod_vartime(&weight, &modulus.value),
                    };
                    for (plane, word) in planes.iter_mut().zip(weighed.to_le_bytes().as_chunks().0)
                    {
                        plane[cell] = u64::from_le_bytes(*word);
                    }
                }
            }
        }
    }
}

/// Cuts numbers, of which each plane holds one word, into limbs of so many bits.
#[inline(always)]
fn cut(planes: &[[u64; CELLS]], bits: u32, limbs: &mut [[u64; CELLS]]) {
    let mask = (1 << bits) - 1;
    for (index, limb) in (0..).zip(limbs) {
        let (word, shift) = (((index * bits) >> 6) as usize, (index * bits) & 63);
        let (low, high) = (&planes[word], planes.get(word + 1).unwrap_or(&[0; CELLS]));
        for ((limb, low), high) in limb.iter_mut().zip(low).zip(high) {
            *limb = (low >> shift | high << 1 << (63 - shift)) & mask;
        }
    }
}

/// An unreduced coefficient would lose its top bits, and so change the statement.
fn check(sum: Sum, q: &SumModulus, len: usize, backend: Backend) -> Option<(Coefficients, U256)> {
    let (coefficients, target) = match sum {
        Sum::Narrow { coefficients, target } => {
            let low = u64::from_le_bytes(q.value.to_le_bytes().as_chunks().0[0]);
            let prime = Modulus::new(low).ok().filter(|_| q.value.bit_width() <= u64::BITS)?;
            let fits =
                coefficients.len() == len && Packing::below(low).check(&coefficients).is_ok();
            let math = Pointwise::new(prime, backend);
            (fits.then_some(Coefficients::Narrow(math, coefficients))?, U256::from_u64(target))
        }
        Sum::Wide { coefficients, target } => {
            let is_reduced = |c: &U256| c.cmp_vartime(&q.value).is_lt();
            let fits = coefficients.len() == len && coefficients.iter().all(is_reduced);
            (fits.then_some(Coefficients::Wide(coefficients))?, target)
        }
    };
    declassify(target < *q.value).then_some((coefficients, target))
}

fn runs(shape: &Shape) -> Vec<Vec<Run>> {
    let mut rows = Vec::from_iter((0..shape.digit_rows).map(|_| Vec::new()));
    let (mut digit, mut first) = (0, 0);
    for block in &shape.blocks {
        let end = first + block.len;
        for weight in digits::weights(block.bound) {
            let mut integer = first;
            while integer < end {
                let cell = digit & (CELLS - 1);
                let len = (CELLS - cell).min(end - integer);
                rows[digit >> CELLS.ilog2()].push(Run { cell, integer, len, weight });
                (digit, integer) = (digit + len, integer + len);
            }
        }
        first = end;
    }
    rows
}
