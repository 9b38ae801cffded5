//! The Reed-Solomon code: a row's values at the 8,192 roots of `X^8192 + 1`.
//!
//! Column `512·c + t` is the point `θ^(2c + 1)·ω_t`, where `ω_t` is the point of cell `t`. Each
//! coset `c` is thus one short transform, and no whole code word is ever held.

use std::iter::successors;
use std::sync::OnceLock;

use lattice_core::Backend;
use lattice_core::arith::{AlignedWords, Modulus, NttPlan, Pointwise};

use crate::params::{CELLS, COLUMNS, COSETS, P, PRODUCT_LEN, QUERIES, QUERY_STRIDE, ROW_STRIDE};

/// The least residue that is no square, so that a power of it is a root `θ` of `X^8192 + 1`.
const NON_SQUARE: u64 = 11;
const VALID: &str = "the parameters are within the limits of lattice-core";

pub(crate) struct Code {
    pub(crate) backend: Backend,
    pub(crate) math: Pointwise,
    /// Goes between a row's cells and its coefficients modulo `Z`.
    pub(crate) cells: NttPlan,
    pub(crate) products: NttPlan,
    cell_points: Vec<u64>,
    /// For each coset, the powers of its shift.
    shifts: AlignedWords,
}

impl Code {
    pub(crate) fn new(backend: Backend) -> Self {
        let p = Modulus::new(P).expect(VALID);
        let plan = |len| NttPlan::with_backend(p, len, backend).expect(VALID);
        let (cells, products) = (plan(CELLS), plan(PRODUCT_LEN));
        let mut cell_points = vec![0; CELLS];
        cell_points[1] = 1;
        cells.forward(&mut cell_points);

        let theta = p.pow(NON_SQUARE, (P - 1) >> (2 * COLUMNS).ilog2());
        let mut shifts = AlignedWords::zeroed(COSETS * ROW_STRIDE);
        for (coset, powers) in (0..).zip(shifts.as_chunks_mut::<ROW_STRIDE>().0) {
            let shift = p.pow(theta, 2 * coset + 1);
            let series = successors(Some(1), |&power| Some(p.mul(power, shift)));
            powers.iter_mut().zip(series).for_each(|(place, power)| *place = power);
        }
        Self { backend, math: Pointwise::new(p, backend), cells, products, cell_points, shifts }
    }

    pub(crate) fn active() -> &'static Self {
        static ACTIVE: OnceLock<Code> = OnceLock::new();
        ACTIVE.get_or_init(|| Self::new(Backend::active()))
    }

    /// Replaces the first 512 coefficients of a row by its entries on one coset.
    pub(crate) fn encode(&self, coset: usize, row: &mut [u64; ROW_STRIDE]) {
        self.math.mul(row, &self.shifts[coset * ROW_STRIDE..][..ROW_STRIDE]);
        let (low, high) = row.split_at_mut(CELLS);
        self.math.sub(&mut low[..high.len()], high);
        self.cells.forward(low);
    }

    /// What evaluates polynomials of up to `len` coefficients at the opened columns.
    pub(crate) fn powers(&self, columns: &[usize; QUERIES], len: usize) -> Powers {
        // The padding repeats opened points, since a row's value at any other would leak its cells.
        let mut points = [0; QUERY_STRIDE];
        for (point, column) in points.iter_mut().zip(columns.iter().cycle()) {
            let shift = self.shifts[(column >> CELLS.ilog2()) * ROW_STRIDE + 1];
            *point = self.math.modulus().mul(shift, self.cell_points[column & (CELLS - 1)]);
        }
        let (mut table, mut power) = (AlignedWords::zeroed(len * QUERY_STRIDE), [1; QUERY_STRIDE]);
        for row in table.as_chunks_mut().0 {
            *row = power;
            self.math.mul(&mut power, &points);
        }
        Powers { math: self.math, table }
    }
}

/// Row `k` holds the `k`-th power of each opened column's point.
pub(crate) struct Powers {
    math: Pointwise,
    table: AlignedWords,
}

impl Powers {
    pub(crate) fn of(&self, exponent: usize) -> &[u64] {
        &self.table[exponent * QUERY_STRIDE..][..QUERY_STRIDE]
    }

    /// Adds each polynomial's values to one row of `entries`. Each has `len` coefficients.
    pub(crate) fn add_values(&self, entries: &mut [u64], polynomials: &[u64], len: usize) {
        let powers = &self.table[..len * QUERY_STRIDE];
        self.math.add_combinations(entries, polynomials, powers, QUERY_STRIDE);
    }
}
