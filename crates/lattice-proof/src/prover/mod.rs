//! The prover. Its time and its addresses depend on the witness only through published verdicts.

mod commitment;
mod polynomials;

use lattice_core::rand_core::CryptoRng;
use lattice_core::sample::AesPrg;
use lattice_core::{SecretVec, declassify, random_seed};
use lattice_wire::{Blake3, Transcript, Writer};
use subtle::{Choice, ConstantTimeLess};
use zeroize::Zeroizing;

use self::commitment::Commitment;
use crate::challenges::Challenges;
use crate::code::Code;
use crate::limbs::Limbs;
use crate::params::{CELLS, PACKING};
use crate::shape::Shape;
use crate::{Error, Proof, Statement, digits};

/// Proves knowledge of `witness`, which has one slice for each block or unknown of the statement.
///
/// The integers are of one type, from `i8` to `i128`. A false witness is refused, in time that shows only whether
/// it was within its bounds. The coins also hash the statement and the witness, so a generator that
/// repeats gives the same proof again, and no leak.
pub fn prove<T: Copy + Into<i128>>(
    statement: &(impl Statement + ?Sized),
    witness: &[&[T]],
    rng: &mut (impl CryptoRng + ?Sized),
) -> Result<Proof, Error> {
    prove_on(Code::active(), statement, witness, &random_seed(rng))
}

pub(crate) fn prove_on<T: Copy + Into<i128>>(
    code: &Code,
    statement: &(impl Statement + ?Sized),
    witness: &[&[T]],
    fresh: &[u8; 32],
) -> Result<Proof, Error> {
    let shape = &Shape::new(statement.blocks(), &statement.moduli())?;
    let digest = shape.digest(statement.name(), &statement.digest());
    let digits = digits::decompose(&shape.blocks, witness, shape.digit_rows * CELLS)?;
    let mut seed = Transcript::<Blake3>::new("lattice-proof coins");
    seed.field(fresh).field(digest).field(bytemuck::cast_slice::<_, u8>(&digits[..shape.digits]));
    let coins = &mut AesPrg::new(&Zeroizing::new(seed.digest()));

    // One mask under two challenges would leak the witness, so each attempt draws everything anew.
    loop {
        let commitment = Commitment::new(code, shape, &digits, coins);
        let mut challenges = Challenges::new(shape, digest);
        let fold = statement.fold(&mut challenges.after_commitment(&commitment.message));
        let limbs = Limbs::new(shape, code.backend, fold)?;
        let attempt = Attempt { code, shape, commitment, challenges, limbs };
        if let Some(proof) = attempt.finish(&digits)? {
            return Ok(proof);
        }
    }
}

/// A commitment, with the sums that its challenge gave.
struct Attempt<'a> {
    code: &'a Code,
    shape: &'a Shape,
    commitment: Commitment<'a>,
    challenges: Challenges<'a>,
    limbs: Limbs<'a>,
}

impl Attempt<'_> {
    /// Gives nothing if a mask failed to hide its inner product, which is as likely for any witness.
    fn finish(mut self, digits: &[i8]) -> Result<Option<Proof>, Error> {
        let (masked, safe) = (self.masked_inner_products(digits), self.shape.safe_range());
        let is_safe = |z: &u64| z.wrapping_sub(safe.start).ct_lt(&(safe.end - safe.start));
        if !declassify(masked.iter().fold(Choice::from(1), |all, z| all & is_safe(z)).into()) {
            return Ok(None);
        }
        let Self { code, shape, commitment, mut challenges, mut limbs } = self;
        if !declassify(limbs.are_met_by(&masked, &commitment.joined_masks)) {
            return Err(Error::WitnessUnsatisfying);
        }

        let sums = pack(&masked);
        let weights = challenges.after_sums(&sums);
        let tests = pack(&polynomials::linear_and_cubic(code, &commitment, &mut limbs, &weights));
        let weights = challenges.after_tests(&tests);
        let combinations = pack(&polynomials::combinations(code, &commitment, &weights));
        let (entries, paths) = commitment.open(&challenges.after_combinations(&combinations));

        let mut proof = Writer::with_capacity(shape.message_lens().iter().sum());
        proof.bytes(&commitment.message).bytes(&sums).bytes(&tests).bytes(&combinations);
        proof.bytes(&pack(&entries)).bytes(&paths);
        Ok(Some(Proof::from_raw(proof.finish())))
    }

    /// Each limb's inner product with the digits, plus its mask, in two's complement.
    fn masked_inner_products(&mut self, digits: &[i8]) -> SecretVec<u64> {
        let mut sums = self.commitment.masks.clone();
        for (row, digits) in digits.as_chunks::<CELLS>().0.iter().enumerate() {
            let limbs = self.limbs.of_row(row).as_chunks::<CELLS>().0;
            self.code.backend.vectorise(
                #[inline(always)]
                || {
                    for (sum, limb) in sums.iter_mut().zip(limbs) {
                        let terms = limb.iter().zip(digits);
                        let terms =
                            terms.map(|(&c, &w)| i64::from(c as i32).wrapping_mul(w.into()));
                        *sum = terms.fold(*sum, u64::wrapping_add_signed);
                    }
                },
            );
        }
        sums
    }
}

fn pack(residues: &[u64]) -> Vec<u8> {
    let mut bytes = vec![0; PACKING.len(residues.len())];
    PACKING.pack(residues, &mut bytes).expect("the prover's values are reduced");
    bytes
}
