//! The blocks of each statement's witness, and the masks that hide them.

use lattice_core::arith::SignedPacking;

use crate::params::{BGV_DEGREE, KEY_WIDTH};
use crate::primitives::OPENING_LEN;
use crate::{Parameters, ProofKind};

/// An exact proof has this many repetitions, and opens the witness in half: 2^128 choices.
pub(super) const EXACT_REPETITIONS: usize = 132;

/// How the coefficients of a block are bounded and masked.
#[derive(Clone, Copy)]
pub(crate) enum Bound {
    /// At most `beta` in size, under a mask that is uniform on `[-γ, γ)`. Rejection leaves a
    /// response that is independent of them.
    Boxed { beta: u128 },
    /// Gaussian of this width, under a Gaussian mask 4.7 times as wide. The responses of one proof
    /// together halve the width that stays secret.
    Hinted { width: u64 },
}

/// Polynomials of one degree under one bound.
pub(crate) struct Block {
    /// The coefficients of all of them.
    pub(crate) len: usize,
    pub(crate) degree: usize,
    pub(crate) bound: Bound,
    /// The bits of a response, without its sign. For a boxed block that is `log2 γ`.
    pub(crate) bits: u32,
}

impl Block {
    pub(super) fn packing(&self) -> SignedPacking {
        SignedPacking::of_width(self.bits + 1)
    }
}

/// What a proof's size depends on.
pub(crate) struct Shape {
    /// An exact proof shows that its target has a short preimage. A relaxed one shows that twice
    /// the target has one, under a bound that is `2N` times the mask's.
    pub(crate) is_exact: bool,
    pub(crate) repetitions: usize,
    /// `K`, the number of witnesses that one proof covers.
    pub(crate) witnesses: usize,
    pub(crate) blocks: Vec<Block>,
}

impl Shape {
    pub(crate) fn of(statement: ProofKind, parameters: Parameters) -> Self {
        let ring = parameters.constants();
        let (t, n) = (parameters.threshold(), parameters.parties());
        let boxed = |beta| Bound::Boxed { beta };
        let in_s = |len, bound| Block { len, degree: BGV_DEGREE, bound, bits: 0 };
        let in_r = |bound| Block { len: 2 * ring.degree, degree: ring.degree, bound, bits: 0 };
        let plaintext = |width| {
            vec![in_s(2 * BGV_DEGREE, boxed(1)), in_r(boxed(1)), in_r(Bound::Hinted { width })]
        };
        let mut blocks = match statement {
            ProofKind::Key => vec![in_s(2 * BGV_DEGREE + OPENING_LEN, boxed(1))],
            ProofKind::Degree => vec![in_s(OPENING_LEN, boxed(1 << t))],
            ProofKind::Opening => vec![in_s(OPENING_LEN, boxed(n.into()))],
            ProofKind::Piece => plaintext(KEY_WIDTH),
            ProofKind::Encryption => vec![in_s(2 * BGV_DEGREE, boxed(1))],
            ProofKind::Nonce => plaintext(parameters.nonce_width()),
            ProofKind::Decryption => vec![
                in_s(OPENING_LEN, boxed(n.into())),
                in_s(OPENING_LEN, boxed(t.into())),
                in_r(boxed(16 * ring.flooding_width)),
            ],
        };
        let is_exact = matches!(statement, ProofKind::Piece | ProofKind::Nonce);
        let repetitions = if is_exact { EXACT_REPETITIONS } else { ring.repetitions };
        let witnesses = if statement == ProofKind::Degree { usize::from(n - t + 1) } else { 1 };

        // With `γ ≥ 2·K·β·count`, all `count` coefficients pass with probability at least `e^-½`.
        let boxed_blocks = blocks.iter().filter(|block| matches!(block.bound, Bound::Boxed { .. }));
        let count = repetitions * boxed_blocks.map(|block| block.len).sum::<usize>();
        for block in &mut blocks {
            let range = match block.bound {
                Bound::Boxed { beta } => 2 * (witnesses * count) as u128 * beta,
                Bound::Hinted { width } => 64 * u128::from(width),
            };
            block.bits = range.next_power_of_two().ilog2();
        }
        Self { is_exact, repetitions, witnesses, blocks }
    }

    /// The coefficients of one witness.
    pub(crate) fn witness_len(&self) -> usize {
        self.blocks.iter().map(|block| block.len).sum()
    }

    /// The bytes of a proof.
    pub(crate) fn proof_len(&self) -> usize {
        let response: usize = self.blocks.iter().map(|block| block.packing().len(block.len)).sum();
        32 + self.repetitions * response
    }

    /// Each block with its part of a witness, mask or response.
    pub(super) fn split<'a, I>(
        &'a self,
        mut values: &'a [I],
    ) -> impl Iterator<Item = (&'a Block, &'a [I])> {
        self.blocks.iter().map_while(move |block| Some((block, values.split_off(..block.len)?)))
    }

    pub(super) fn split_mut<'a, I>(
        &'a self,
        mut values: &'a mut [I],
    ) -> impl Iterator<Item = (&'a Block, &'a mut [I])> {
        self.blocks.iter().map_while(move |block| Some((block, values.split_off_mut(..block.len)?)))
    }
}

/// The bytes that proofs of these statements take together.
pub(crate) fn proofs_len(statements: &[ProofKind], parameters: Parameters) -> usize {
    statements.iter().map(|&statement| Shape::of(statement, parameters).proof_len()).sum()
}
