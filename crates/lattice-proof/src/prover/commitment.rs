//! The prover's secret rows, and its commitment to their code words.

use crypto_bigint::U256;
use lattice_core::SecretVec;
use lattice_core::arith::AlignedWords;
use lattice_core::sample::{AesPrg, uniform};
use lattice_wire::merkle::Hash;

use crate::code::Code;
use crate::merkle::{self, SALT_WORDS, Tree};
use crate::params::{
    CELLS, COLUMNS, COSETS, Mask, P, QUERIES, QUERY_STRIDE, REPEATS, ROW_LEN, ROW_STRIDE, SALT_LEN,
};
use crate::shape::Shape;

/// Rows are encoded so many at a time, which fills one cache line of each leaf.
const GROUP: usize = 8;

pub(super) type Row = [u64; ROW_STRIDE];

pub(super) struct Commitment<'a> {
    code: &'a Code,
    pub(super) shape: &'a Shape,
    /// One for each limb's inner product.
    pub(super) masks: SecretVec<u64>,
    /// For each sum, the masks of its limbs put together.
    pub(super) joined_masks: Vec<U256>,
    /// The tree's cap, and then the joined masks.
    pub(super) message: Vec<u8>,
    rows: AlignedWords,
    salts: SecretVec<[u8; SALT_LEN]>,
    tree: Tree,
}

impl<'a> Commitment<'a> {
    pub(super) fn new(code: &'a Code, shape: &'a Shape, digits: &[i8], coins: &mut AesPrg) -> Self {
        let mut masks = SecretVec::zeroed(shape.limbs);
        uniform(coins, P, &mut masks);
        let rows = draw_rows(code, shape, digits, &masks, coins);
        let salts = SecretVec::random(COLUMNS, coins);
        let tree = Tree::new(code.backend, hash_columns(code, rows.as_chunks().0, &salts));

        let joined_masks = Vec::from_iter(shape.moduli.iter().map(|q| shape.join(q, &masks)));
        let mut message = tree.cap().as_flattened().to_vec();
        for (mask, modulus) in joined_masks.iter().zip(&shape.moduli) {
            message.extend_from_slice(&mask.to_le_bytes()[..modulus.encoded_len()]);
        }
        Self { code, shape, masks, joined_masks, message, rows, salts, tree }
    }

    pub(super) fn rows(&self) -> &[Row] {
        self.rows.as_chunks().0
    }

    /// The entries that are sent, column by column, and each column's salt and path.
    pub(super) fn open(&self, columns: &[usize; QUERIES]) -> (Vec<u64>, Vec<u8>) {
        let sent = &self.rows()[..self.shape.sent_rows()];
        let mut by_row = vec![[0; QUERY_STRIDE]; sent.len()];
        let powers = self.code.powers(columns, ROW_STRIDE);
        powers.add_values(by_row.as_flattened_mut(), sent.as_flattened(), ROW_STRIDE);

        let (mut entries, mut paths) = (Vec::with_capacity(QUERIES * sent.len()), Vec::new());
        for (query, &column) in columns.iter().enumerate() {
            entries.extend(by_row.iter().map(|row| row[query]));
            paths.extend_from_slice(&self.salts[column]);
            paths.extend_from_slice(self.tree.path(column).as_flattened());
        }
        (entries, paths)
    }
}

/// The rows of the digits, that of the masks, and the uniform ones.
fn draw_rows(
    code: &Code,
    shape: &Shape,
    digits: &[i8],
    masks: &[u64],
    coins: &mut AesPrg,
) -> AlignedWords {
    let p = code.math.modulus();
    let mut words = AlignedWords::zeroed(shape.rows() * ROW_STRIDE);
    let rows: &mut [Row] = words.as_chunks_mut().0;
    for (row, digits) in rows.iter_mut().zip(digits.as_chunks::<CELLS>().0) {
        for (cell, digit) in row.iter_mut().zip(digits) {
            *cell = p.sub(digit.wrapping_add(1) as u64, 1);
        }
    }
    rows[shape.digit_rows][..masks.len()].copy_from_slice(masks);

    let (with_cells, uniform_rows) = rows.split_at_mut(shape.digit_rows + 1);
    for row in with_cells {
        // A random multiple of `Z` keeps the cells, and makes any 68 entries uniform.
        let (low, high) = row.split_at_mut(CELLS);
        code.cells.inverse(low);
        uniform(coins, P, &mut high[..QUERIES]);
        code.math.add(&mut low[..high.len()], high);
    }
    for row in uniform_rows {
        uniform(coins, P, &mut row[..ROW_LEN]);
    }
    for test in 0..REPEATS {
        // The cells of the linear test's mask must add up to zero.
        let [g0, g1] = [Mask::G0, Mask::G1].map(|mask| shape.row_of(mask, test));
        rows[g0][0] = p.sub(p.add(rows[g0][CELLS], rows[g1][0]), rows[g1][CELLS]);
    }
    words
}

/// Encodes and hashes one coset at a time, so that the work stays in the cache.
fn hash_columns(code: &Code, rows: &[Row], salts: &[[u8; SALT_LEN]]) -> Vec<Hash> {
    let leaf_words = SALT_WORDS + rows.len();
    let mut leaves = SecretVec::<u64>::zeroed(CELLS * leaf_words);
    let mut scratch = AlignedWords::zeroed(GROUP * ROW_STRIDE);
    let encoded: &mut [Row] = scratch.as_chunks_mut().0;
    let mut hashes = Vec::with_capacity(COLUMNS);
    for (coset, salts) in (0..COSETS).zip(salts.as_chunks::<CELLS>().0) {
        for (cell, salt) in salts.iter().enumerate() {
            let place = &mut leaves[cell * leaf_words..][..SALT_WORDS];
            bytemuck::cast_slice_mut(place).copy_from_slice(salt);
        }
        for (index, group) in rows.chunks(GROUP).enumerate() {
            let encoded = &mut encoded[..group.len()];
            for (entries, row) in encoded.iter_mut().zip(group) {
                *entries = *row;
                code.encode(coset, entries);
            }
            let places = &mut leaves[SALT_WORDS + index * GROUP..];
            match <&[Row; GROUP]>::try_from(&*encoded) {
                // Known to be whole, a group is moved twice as fast.
                Ok(whole) => transpose(whole, places, leaf_words),
                Err(_) => transpose(encoded, places, leaf_words),
            }
        }
        let bytes = bytemuck::cast_slice(&leaves);
        hashes.extend(merkle::hash_each(code.backend, bytes, CELLS, 8 * leaf_words));
    }
    hashes
}

#[inline(always)]
fn transpose(rows: &[Row], leaves: &mut [u64], leaf_words: usize) {
    for cell in 0..CELLS {
        for (place, row) in leaves[cell * leaf_words..][..rows.len()].iter_mut().zip(rows) {
            *place = row[cell].to_le();
        }
    }
}
