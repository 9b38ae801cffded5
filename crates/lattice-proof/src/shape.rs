//! A statement's sizes, checked against the limits, and its digest.

use std::ops::Range;

use crypto_bigint::{NonZero, U256, U320};
use lattice_wire::merkle::Hash;
use lattice_wire::{Blake3, Transcript};

use crate::params::{
    BOUND_BITS, CAP_LEN, CELLS, COMBINATIONS, CUBIC_LEN, FOLD_BITS, LINEAR_LEN, MAX_DIGITS,
    MAX_LIMBS, Mask, P, PACKING, PATH_LEN, QUERIES, REPEATS, ROW_LEN, SALT_LEN,
};
use crate::{Block, StatementError, digits};

pub(crate) struct Shape {
    pub(crate) blocks: Vec<Block>,
    pub(crate) moduli: Vec<SumModulus>,
    pub(crate) integers: usize,
    pub(crate) digits: usize,
    /// The rows that hold the digits. One more holds the masks of the inner products.
    pub(crate) digit_rows: usize,
    /// The limbs of all sums. Each gives one inner product.
    pub(crate) limbs: usize,
    pub(crate) limb_bits: u32,
}

/// A sum's modulus, and the place of its limbs among all.
pub(crate) struct SumModulus {
    pub(crate) value: NonZero<U256>,
    pub(crate) limbs: Range<usize>,
}

impl SumModulus {
    pub(crate) fn encoded_len(&self) -> usize {
        self.value.bit_width().div_ceil(8) as usize
    }
}

impl Shape {
    pub(crate) fn new(blocks: Vec<Block>, moduli: &[U256]) -> Result<Self, StatementError> {
        if blocks.is_empty() || moduli.is_empty() {
            return Err(StatementError::Empty);
        }
        let mut digits = 0_usize;
        for (index, block) in blocks.iter().enumerate() {
            if block.len == 0 || !(1..1 << BOUND_BITS).contains(&block.bound) {
                return Err(StatementError::Block(index));
            }
            digits =
                digits.saturating_add(block.len.saturating_mul(digits::weights(block.bound).len()));
            if digits > MAX_DIGITS {
                return Err(StatementError::TooManyDigits);
            }
        }

        // An inner product must stay far below `P`, or its mask would often fail to hide it.
        let limb_bits = if digits <= 1 << 16 { 25 } else { 17 };
        let (mut sums, mut limbs) = (Vec::new(), 0);
        for (index, modulus) in moduli.iter().enumerate() {
            let value = NonZero::new(*modulus).into_option().filter(|_| *modulus > U256::ONE);
            let value = value.ok_or(StatementError::Modulus(index))?;
            let first = limbs;
            limbs += (0..).take_while(|limb| limb * limb_bits < modulus.bit_width()).count();
            if limbs > MAX_LIMBS {
                return Err(StatementError::TooManyLimbs);
            }
            sums.push(SumModulus { value, limbs: first..limbs });
        }
        let product = moduli.iter().fold(U256::ONE, |product, q| product.saturating_mul(q));
        if product.bit_width() <= FOLD_BITS {
            return Err(StatementError::TooFewSums);
        }
        let integers = blocks.iter().map(|block| block.len).sum();
        let digit_rows = digits.div_ceil(CELLS);
        Ok(Self { blocks, moduli: sums, integers, digits, digit_rows, limbs, limb_bits })
    }

    /// The digest that every challenge descends from.
    pub(crate) fn digest(&self, name: &str, digest: &[u8; 32]) -> [u8; 32] {
        let mut transcript = Transcript::<Blake3>::new("lattice-proof statement");
        transcript.field(name).field(digest).number(self.blocks.len() as u64);
        for block in &self.blocks {
            transcript.number(block.len as u64).field(block.bound.to_le_bytes());
        }
        for modulus in &self.moduli {
            transcript.field(modulus.value.to_le_bytes());
        }
        transcript.digest()
    }

    /// The number of a mask's row, for one of its tests.
    pub(crate) fn row_of(&self, mask: Mask, test: usize) -> usize {
        self.digit_rows + 1 + mask as usize + test
    }

    /// All committed rows.
    pub(crate) fn rows(&self) -> usize {
        self.digit_rows + 1 + Mask::ROWS
    }

    /// The rows whose entries a proof holds.
    pub(crate) fn sent_rows(&self) -> usize {
        self.row_of(Mask::G0, 0)
    }

    /// The rows that the proximity test combines.
    pub(crate) fn combined_rows(&self) -> usize {
        self.row_of(Mask::V, 0)
    }

    /// The masked inner products that show nothing of the witness, and cannot have wrapped round.
    pub(crate) fn safe_range(&self) -> Range<u64> {
        let largest = (self.digits as u64) << self.limb_bits;
        largest..P - largest
    }

    /// Puts the values of a sum's limbs together, modulo its modulus and in constant time.
    pub(crate) fn join(&self, modulus: &SumModulus, values: &[u64]) -> U256 {
        let limbs = values[modulus.limbs.clone()].iter().rev();
        let total = limbs.fold(U320::ZERO, |total, &limb| {
            total.shl_vartime(self.limb_bits).wrapping_add(&U320::from_u64(limb))
        });
        total.rem(&modulus.value)
    }

    /// The commitment, the inner products, the linear and cubic tests, the proximity test, the
    /// opened entries, and their Merkle paths.
    pub(crate) fn message_lens(&self) -> [usize; 6] {
        let masks: usize = self.moduli.iter().map(SumModulus::encoded_len).sum();
        [
            CAP_LEN * size_of::<Hash>() + masks,
            PACKING.len(self.limbs),
            PACKING.len(REPEATS * (LINEAR_LEN + CUBIC_LEN)),
            PACKING.len(COMBINATIONS * ROW_LEN),
            PACKING.len(QUERIES * self.sent_rows()),
            QUERIES * (SALT_LEN + PATH_LEN * size_of::<Hash>()),
        ]
    }
}
