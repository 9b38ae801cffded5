//! NIZK proofs of short preimages under a linear map: a Sigma protocol, by Fiat-Shamir with aborts.
//!
//! It is a Σ-protocol with tiny challenges, repeated and made non-interactive by Fiat and Shamir's
//! transform with aborts. One sparse challenge would be far shorter, but it admits ciphertexts
//! divided by a small polynomial, whose decryption leaks the key.

#[cfg(test)]
pub(crate) mod reckless;
pub(crate) mod relations;
mod shape;
#[cfg(test)]
mod tests;

use lattice_core::random_seed;
use lattice_core::ring::{Coeff, Poly};
use lattice_core::sample::{self, AesPrg, Gaussian};
use lattice_wire::{Blake3, PartyId, Reader, Transcript, Writer};
use rand_core::Rng;
use shape::EXACT_REPETITIONS;
pub(crate) use shape::{Bound, Shape, proofs_len};

use crate::params::Constants;
use crate::primitives::{
    Crs, Digest, Fields, Integer, SecretVec, Seed, hash, norm_is_within, sampler,
};
use crate::{Fault, ProofKind};

/// A value of the linear map. Its polynomials may be from different rings.
type Image = Vec<Poly<Coeff>>;
type Map<'a, I> = Box<dyn Fn(&[I]) -> Image + 'a>;

/// For each witness, the exponent of the monomial that multiplies it, or `None` for zero.
type Monomials = Vec<Option<usize>>;

/// Who proves, under which key, and at which point of which run.
#[derive(Clone, Copy)]
pub(crate) struct Prover<'a> {
    pub(crate) crs: &'a Crs,
    pub(crate) party: PartyId,
    pub(crate) run: &'a Digest,
}

/// The claim that each target is the image of a short witness.
pub(crate) struct Relation<'a, I> {
    statement: ProofKind,
    shape: Shape,
    constants: &'static Constants,
    prover: Prover<'a>,
    /// Whatever else the proof is bound to, such as multipliers that are not common elements.
    bound_to: Vec<&'a Poly<Coeff>>,
    targets: Vec<Image>,
    map: Map<'a, I>,
}

impl<'a> Prover<'a> {
    fn claims<I>(
        self,
        statement: ProofKind,
        bound_to: Vec<&'a Poly<Coeff>>,
        targets: Vec<Image>,
        map: impl Fn(&[I]) -> Image + 'a,
    ) -> Relation<'a, I> {
        let parameters = self.crs.parameters;
        let (shape, constants) = (Shape::of(statement, parameters), parameters.constants());
        assert_eq!(targets.len(), shape.witnesses, "one target for each witness");
        Relation {
            statement,
            shape,
            constants,
            prover: self,
            bound_to,
            targets,
            map: Box::new(map),
        }
    }
}

impl<I: Integer> Relation<'_, I> {
    /// Appends a proof.
    ///
    /// # Panics
    /// If a witness is longer than its masks can hide, as none that this crate draws is.
    pub(crate) fn prove(&self, witnesses: &[&[I]], rng: &mut AesPrg, writer: &mut Writer) {
        #[cfg(test)]
        if reckless::is_on() && !witnesses.iter().all(|witness| self.is_short(witness)) {
            return self.prove_recklessly(witnesses, rng, writer);
        }
        assert!(witnesses.iter().all(|witness| self.is_short(witness)), "a witness is too long");
        let (head, masks) = (self.head(), Masks::new(&self.shape));
        let proof = writer.zeroed(self.shape.proof_len());
        while !self.attempt(&head, &masks, witnesses, &random_seed(rng), proof) {}
    }

    /// Reads a proof and checks it.
    pub(crate) fn verify(&self, reader: &mut Reader<'_>) -> Result<(), Fault> {
        let mut proof = Reader::new(reader.bytes(self.shape.proof_len())?);
        self.check(&mut proof)
    }

    fn head(&self) -> Transcript<Blake3> {
        let Prover { crs, party, run } = self.prover;
        let mut head = hash("gks23 proof");
        head.field(crs.digest).field(self.statement.name_and_claim().0).party(party).field(run);
        head.polys(self.bound_to.iter().copied()).polys(self.targets.iter().flatten());
        head
    }

    fn is_short(&self, witness: &[I]) -> bool {
        self.shape.split(witness).all(|(block, x)| match block.bound {
            Bound::Boxed { beta } => I::all_within(x, beta, beta),
            // Twice the usual norm: beyond it, hardly any response would be short enough.
            Bound::Hinted { width } => norm_is_within(x, 2 * width * block.len.isqrt() as u64),
        })
    }

    /// Fills `proof`, and says whether it may be shown. The masks are drawn from the seed twice,
    /// since those of an exact proof would take 26 MB.
    fn attempt(
        &self,
        head: &Transcript<Blake3>,
        masks: &Masks,
        witnesses: &[&[I]],
        seed: &Seed,
        proof: &mut [u8],
    ) -> bool {
        let mut z = SecretVec::zeroed(self.shape.witness_len());
        let digest = self.commit(head, masks, seed, &mut z);
        let (start, mut rest) = proof.split_at_mut(digest.len());
        start.copy_from_slice(&digest);

        let mut rng = AesPrg::new(seed);
        self.challenges(&digest).iter().all(|monomials| {
            masks.draw(&self.shape, &mut rng, &mut z);
            self.add_witnesses(&mut z, witnesses, monomials);
            self.shape.split(&z).all(|(block, z)| {
                let hides_witness = match block.bound {
                    Bound::Boxed { beta } => {
                        let limit = (1 << block.bits) - witnesses.len() as u128 * beta;
                        I::all_within(z, limit, limit - 1)
                    }
                    Bound::Hinted { width } => norm_is_within(z, self.constants.hint_bound(width)),
                };
                let bytes = rest.split_off_mut(..block.packing().len(z.len()));
                hides_witness && block.packing().pack(z, bytes.expect("a whole proof")).is_ok()
            })
        })
    }

    /// The hash of the images of all masks. `y` is scratch space.
    fn commit(&self, head: &Transcript<Blake3>, masks: &Masks, seed: &Seed, y: &mut [I]) -> Digest {
        let (mut transcript, mut rng) = (head.clone(), AesPrg::new(seed));
        for _ in 0..self.shape.repetitions {
            masks.draw(&self.shape, &mut rng, y);
            transcript.field(image_hash(&(self.map)(y)));
        }
        transcript.public_digest()
    }

    fn add_witnesses(&self, z: &mut [I], witnesses: &[&[I]], monomials: &Monomials) {
        for (witness, exponent) in witnesses.iter().zip(monomials) {
            let Some(exponent) = exponent else { continue };
            for ((block, z), (_, x)) in self.shape.split_mut(z).zip(self.shape.split(witness)) {
                let shift = exponent * (block.degree / self.constants.degree);
                for (z, x) in z.chunks_mut(block.degree).zip(x.chunks(block.degree)) {
                    I::add_rotation(z, x, shift);
                }
            }
        }
    }

    fn check(&self, proof: &mut Reader<'_>) -> Result<(), Fault> {
        let (digest, degree) = (proof.array::<32>()?, self.constants.degree);
        let mut transcript = self.head();
        let mut z = vec![I::default(); self.shape.witness_len()];
        for monomials in self.challenges(digest) {
            // The width of its field is what keeps a boxed response in `[-γ, γ)`.
            for (block, z) in self.shape.split_mut(&mut z) {
                block.packing().unpack(proof, z)?;
                if let Bound::Hinted { width } = block.bound
                    && !norm_is_within(z, self.constants.hint_bound(width))
                {
                    return Err(Fault::BadProof(self.statement));
                }
            }
            let mut image = (self.map)(&z);
            for (target, exponent) in self.targets.iter().zip(monomials) {
                let Some(exponent) = exponent else { continue };
                // `X^N = -1`, so this subtracts.
                for (poly, target) in image.iter_mut().zip(target) {
                    let stride = poly.ring().degree() / degree;
                    poly.add_rotation_vartime(target, (exponent + degree) % (2 * degree) * stride);
                }
            }
            transcript.field(image_hash(&image));
        }
        if transcript.public_digest() == *digest {
            Ok(())
        } else {
            Err(Fault::BadProof(self.statement))
        }
    }

    /// The challenge of each repetition.
    fn challenges(&self, digest: &Digest) -> Vec<Monomials> {
        let mut stream = hash("gks23 proof challenge").field(digest).expand();
        if !self.shape.is_exact {
            let mut monomial = |_| Some(stream.next_u32() as usize % (2 * self.constants.degree));
            let repetition = |_| (0..self.shape.witnesses).map(&mut monomial).collect();
            return (0..self.shape.repetitions).map(repetition).collect();
        }
        let bit = |index: usize| vec![(index < EXACT_REPETITIONS / 2).then_some(0)];
        let mut bits: Vec<Monomials> = (0..EXACT_REPETITIONS).map(bit).collect();
        for last in (1..bits.len()).rev() {
            let mut other = [0];
            sample::uniform_vartime(&mut stream, last as u64 + 1, &mut other);
            bits.swap(last, other[0] as usize);
        }
        bits
    }
}

fn image_hash(image: &Image) -> Digest {
    hash("gks23 proof image").polys(image).digest()
}

/// The sampler of each block's masks, or `None` where they are uniform.
struct Masks(Vec<Option<Gaussian>>);

impl Masks {
    fn new(shape: &Shape) -> Self {
        let samplers = shape.blocks.iter().map(|block| match block.bound {
            Bound::Boxed { .. } => None,
            Bound::Hinted { width } => Some(sampler((47 * width).div_ceil(10))),
        });
        Self(samplers.collect())
    }

    fn draw<I: Integer>(&self, shape: &Shape, rng: &mut AesPrg, y: &mut [I]) {
        for ((block, y), sampler) in shape.split_mut(y).zip(&self.0) {
            match sampler {
                None => I::fill_boxed(rng, block.bits, y),
                Some(sampler) => I::fill_gaussian(rng, sampler, y),
            }
        }
    }
}
