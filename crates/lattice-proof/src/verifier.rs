//! The verifier. All that it sees is public.

use crypto_bigint::U256;
use lattice_core::arith::AlignedWords;
use lattice_wire::Reader;
use lattice_wire::merkle::Hash;

use crate::challenges::{Challenges, TestWeights};
use crate::code::{Code, Powers};
use crate::limbs::Limbs;
use crate::params::{
    CAP_LEN, CELLS, COMBINATIONS, CUBIC_LEN, LINEAR_LEN, Mask, PACKING, PATH_LEN, QUERIES,
    QUERY_STRIDE, REPEATS, ROW_LEN,
};
use crate::shape::Shape;
use crate::{Check, Error, Proof, Statement, merkle};

/// Rows of the linear test are evaluated so many at a time, to share each pass over the powers.
const BATCH: usize = 8;

/// A row's entries in the opened columns.
type Entries = [u64; QUERY_STRIDE];

/// Checks that whoever made `proof` knew a witness for this very statement.
///
/// A proof that does not hold gives [`Error::Rejected`], with the first check that it fails.
pub fn verify(statement: &(impl Statement + ?Sized), proof: &Proof) -> Result<(), Error> {
    verify_on(Code::active(), statement, proof)
}

pub(crate) fn verify_on(
    code: &Code,
    statement: &(impl Statement + ?Sized),
    proof: &Proof,
) -> Result<(), Error> {
    let shape = &Shape::new(statement.blocks(), &statement.moduli())?;
    let proof = Parsed::new(shape, proof.as_raw()).ok_or(Check::Encoding)?;

    let mut challenges =
        Challenges::new(shape, shape.digest(statement.name(), &statement.digest()));
    let fold = statement.fold(&mut challenges.after_commitment(proof.messages[0]));
    let limbs = Limbs::new(shape, code.backend, fold)?;
    let weights = challenges.after_sums(proof.messages[1]);
    let combination_weights = challenges.after_tests(proof.messages[2]);
    let columns = challenges.after_combinations(proof.messages[3]);

    let verifier = Verifier { code, shape, proof, weights, combination_weights, columns };
    Ok(verifier.check(limbs)?)
}

struct Parsed<'a> {
    messages: [&'a [u8]; 6],
    cap: &'a [Hash],
    joined_masks: Vec<U256>,
    /// The masked inner products.
    sums: Vec<u64>,
    linear: Vec<u64>,
    cubic: Vec<u64>,
    combinations: Vec<u64>,
    entries: Vec<u64>,
}

impl<'a> Parsed<'a> {
    fn new(shape: &Shape, mut bytes: &'a [u8]) -> Option<Self> {
        let lens = shape.message_lens();
        if bytes.len() != lens.iter().sum() {
            return None;
        }
        let messages = lens.map(|len| bytes.split_off(..len).unwrap_or_default());

        let (cap, mut masks) = messages[0].split_at(CAP_LEN * size_of::<Hash>());
        let joined_masks = shape.moduli.iter().map(|modulus| {
            let (mut padded, len) = ([0; U256::BYTES], modulus.encoded_len());
            padded[..len].copy_from_slice(masks.split_off(..len)?);
            Some(U256::from_le_slice(&padded)).filter(|mask| *mask < *modulus.value)
        });
        let unpack = |message: usize, count| {
            let mut residues = vec![0; count];
            let unpacked = PACKING.unpack(&mut Reader::new(messages[message]), &mut residues);
            unpacked.ok().map(|()| residues)
        };
        let mut linear = unpack(2, REPEATS * (LINEAR_LEN + CUBIC_LEN))?;
        Some(Self {
            messages,
            cap: cap.as_chunks().0,
            joined_masks: joined_masks.collect::<Option<_>>()?,
            sums: unpack(1, shape.limbs)?,
            cubic: linear.split_off(REPEATS * LINEAR_LEN),
            linear,
            combinations: unpack(3, COMBINATIONS * ROW_LEN)?,
            entries: unpack(4, QUERIES * shape.sent_rows())?,
        })
    }
}

/// A proof that is well formed, with its challenges.
struct Verifier<'a> {
    code: &'a Code,
    shape: &'a Shape,
    proof: Parsed<'a>,
    weights: TestWeights,
    combination_weights: Vec<u64>,
    columns: [usize; QUERIES],
}

impl Verifier<'_> {
    fn check(&self, mut limbs: Limbs<'_>) -> Result<(), Check> {
        let Parsed { sums, joined_masks, .. } = &self.proof;
        let safe = self.shape.safe_range();
        if !sums.iter().all(|z| safe.contains(z)) || !limbs.are_met_by(sums, joined_masks) {
            Err(Check::Sums)
        } else if !(0..REPEATS).all(|test| self.linear_test_has_the_sums(test)) {
            Err(Check::Linear)
        } else if !self.are_committed(&self.complete_columns(&mut limbs)) {
            Err(Check::Columns)
        } else {
            Ok(())
        }
    }

    fn linear_test_has_the_sums(&self, test: usize) -> bool {
        let (p, g) = (self.code.math.modulus(), &self.proof.linear[test * LINEAR_LEN..]);
        // The cells add up to 512 times the constant term modulo `Z`.
        let total = p.mul(p.add(p.sub(g[0], g[CELLS]), g[2 * CELLS]), CELLS as u64);
        let terms = self.weights.linear[test * self.shape.limbs..].iter().zip(&self.proof.sums);
        total == terms.fold(0, |sum, (&weight, &z)| p.add(sum, p.mul(weight, z)))
    }

    /// Every row's entries. Each test leaves one value for an entry of a mask that was not sent, so
    /// the tests hold exactly if those values were committed.
    fn complete_columns(&self, limbs: &mut Limbs<'_>) -> Vec<Entries> {
        let (math, shape, proof) = (&self.code.math, self.shape, &self.proof);
        let powers = self.code.powers(&self.columns, CUBIC_LEN);
        let (mut rows, sent) = (vec![[0; QUERY_STRIDE]; shape.rows()], shape.sent_rows());
        for query in 0..QUERIES {
            let column = &proof.entries[query * sent..][..sent];
            rows.iter_mut().zip(column).for_each(|(row, &entry)| row[query] = entry);
        }

        let linear = self.unmasked_linear(&rows, &powers, limbs);
        let cubic = self.unmasked_cubic(&rows, &powers);
        for (lowest, higher, mut known, polynomials, len) in [
            (Mask::G0, &Mask::LINEAR[..], linear, &proof.linear, LINEAR_LEN),
            (Mask::H0, &Mask::CUBIC[..], cubic, &proof.cubic, CUBIC_LEN),
        ] {
            for (test, known) in known.iter_mut().enumerate() {
                for &(mask, shift) in higher {
                    math.add_product(known, &rows[shape.row_of(mask, test)], powers.of(shift));
                }
            }
            let solved = rows[shape.row_of(lowest, 0)..][..REPEATS].as_flattened_mut();
            powers.add_values(solved, polynomials, len);
            math.sub(solved, known.as_flattened());
        }

        let (combined, solved) = rows.split_at_mut(shape.combined_rows());
        let mut known = [0; COMBINATIONS * QUERY_STRIDE];
        let weights = &self.combination_weights;
        math.add_combinations(&mut known, weights, combined.as_flattened(), QUERY_STRIDE);
        powers.add_values(solved.as_flattened_mut(), &proof.combinations, ROW_LEN);
        math.sub(solved.as_flattened_mut(), &known);
        rows
    }

    /// For each test, the sum over the rows of each one times its combined limbs.
    fn unmasked_linear(
        &self,
        rows: &[Entries],
        powers: &Powers,
        limbs: &mut Limbs<'_>,
    ) -> [Entries; REPEATS] {
        let (math, mut sums) = (&self.code.math, [[0; QUERY_STRIDE]; REPEATS]);
        let mut words = AlignedWords::zeroed(BATCH * REPEATS * CELLS);
        for (batch, rows) in rows[..=self.shape.digit_rows].chunks(BATCH).enumerate() {
            let factors = &mut words[..rows.len() * REPEATS * CELLS];
            for offset in 0..rows.len() {
                let cells = &mut factors[offset * REPEATS * CELLS..][..REPEATS * CELLS];
                limbs.combine(math, &self.weights.linear, batch * BATCH + offset, cells);
                let factors = cells.as_chunks_mut::<CELLS>().0;
                factors.iter_mut().for_each(|factor| self.code.cells.inverse(factor));
            }
            let mut values = [[[0; QUERY_STRIDE]; REPEATS]; BATCH];
            let places = values[..rows.len()].as_flattened_mut().as_flattened_mut();
            powers.add_values(places, factors, CELLS);
            for (row, values) in rows.iter().zip(&values) {
                sums.iter_mut()
                    .zip(values)
                    .for_each(|(sum, value)| math.add_product(sum, value, row));
            }
        }
        sums
    }

    /// For each test, its combination of `(f³ - f) / Z` over the rows `f` of the digits.
    fn unmasked_cubic(&self, rows: &[Entries], powers: &Powers) -> [Entries; REPEATS] {
        let (math, p) = (&self.code.math, self.code.math.modulus());
        let rows = rows[..self.shape.digit_rows].as_flattened();
        let mut cubes = rows.to_vec();
        math.mul(&mut cubes, rows);
        math.mul(&mut cubes, rows);
        math.sub(&mut cubes, rows);

        let mut sums = [[0; QUERY_STRIDE]; REPEATS];
        math.add_combinations(sums.as_flattened_mut(), &self.weights.cubic, &cubes, QUERY_STRIDE);
        let over_z = Vec::from_iter(powers.of(CELLS).iter().map(|&x| p.inverse(p.add(x, 1))));
        sums.iter_mut().for_each(|sum| math.mul(sum, &over_z));
        sums
    }

    fn are_committed(&self, rows: &[Entries]) -> bool {
        // A salt is as long as a hash.
        let openings: &[[Hash; 1 + PATH_LEN]] = self.proof.messages[5].as_chunks().0.as_chunks().0;
        let mut leaves = Vec::new();
        for (query, [salt, ..]) in openings.iter().enumerate() {
            leaves.extend(salt);
            rows.iter().for_each(|row| leaves.extend(row[query].to_le_bytes()));
        }
        let leaf_len = 8 * (merkle::SALT_WORDS + rows.len());
        let leaves = merkle::hash_each(self.code.backend, &leaves, QUERIES, leaf_len);
        let mut opened = self.columns.iter().zip(leaves).zip(openings);
        opened.all(|((&column, leaf), [_, path @ ..])| {
            merkle::leads_to(self.proof.cap, column, leaf, path)
        })
    }
}
