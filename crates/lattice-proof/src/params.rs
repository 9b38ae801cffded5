//! The one parameter set. A *row* is a polynomial modulo `P`, and its *cells* are its values at the
//! roots of `Z = X^512 + 1`.

use lattice_core::arith::Packing;

pub(crate) const P: u64 = (1 << 50) - 16383;
pub(crate) const PACKING: Packing = Packing::below(P);

pub(crate) const CELLS: usize = 512;
/// The columns that a proof opens.
pub(crate) const QUERIES: usize = 68;
/// Each query takes one random coefficient to hide its entry.
pub(crate) const ROW_LEN: usize = CELLS + QUERIES;
/// A row in memory, padded to whole vectors.
pub(crate) const ROW_STRIDE: usize = ROW_LEN.next_multiple_of(8);
/// The opened entries of a row in memory, likewise.
pub(crate) const QUERY_STRIDE: usize = QUERIES.next_multiple_of(8);

/// A code word is a row's values on this many cosets of the cells.
pub(crate) const COSETS: usize = 16;
pub(crate) const COLUMNS: usize = COSETS * CELLS;
/// The siblings from a leaf up to the cap, which stands for the Merkle tree's root.
pub(crate) const PATH_LEN: usize = 7;
pub(crate) const CAP_LEN: usize = COLUMNS >> PATH_LEN;
pub(crate) const SALT_LEN: usize = 32;

/// How often the linear and the cubic test run.
pub(crate) const REPEATS: usize = 3;
/// The random combinations of the proximity test.
pub(crate) const COMBINATIONS: usize = 4;
/// The coefficients of the linear test's polynomial `g`.
pub(crate) const LINEAR_LEN: usize = CELLS + ROW_LEN;
/// The coefficients of the cubic test's polynomial `h`.
pub(crate) const CUBIC_LEN: usize = 3 * (ROW_LEN - 1) - CELLS + 1;
/// The transform that holds the products of both tests.
pub(crate) const PRODUCT_LEN: usize = 2048;

pub(crate) const MAX_DIGITS: usize = 1 << 20;
pub(crate) const MAX_LIMBS: usize = CELLS;
pub(crate) const BOUND_BITS: u32 = 120;
/// A false witness passes a statement's fold with probability at most 2 to the minus this.
pub(crate) const FOLD_BITS: u32 = 139;

/// The uniform rows that hide the tests, each by the place of its first copy among them.
///
/// `g` has the mask `G0 + X^512·G1`, and `h` has `H0 + X^512·H1 + X^646·H2`. The verifier solves for
/// the entries from `G0` on, so they are not sent.
#[derive(Clone, Copy)]
pub(crate) enum Mask {
    G1 = 0,
    H1 = 3,
    H2 = 6,
    G0 = 9,
    H0 = 12,
    V = 15,
}

impl Mask {
    pub(crate) const ROWS: usize = Self::V as usize + COMBINATIONS;
    /// The pieces of `g`'s mask above `G0`, each with its power of `X`.
    pub(crate) const LINEAR: [(Self, usize); 1] = [(Self::G1, CELLS)];
    /// The same for `h`'s, above `H0`.
    pub(crate) const CUBIC: [(Self, usize); 2] =
        [(Self::H1, CELLS), (Self::H2, CUBIC_LEN - ROW_LEN)];
}
