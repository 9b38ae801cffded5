//! Keys with a zero-knowledge proof that they are well formed, which makes Swoosh actively secure.

pub(crate) mod statement;

use lattice_core::SecretVec;
use lattice_core::rand_core::CryptoRng;
use lattice_proof::Proof;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use self::statement::{BLOCK_LEN, KeyStatement};
use crate::arith::Engine;
use crate::expand;
use crate::{Error, ParameterSet, PublicKey, SecretKey};

/// What a user publishes: a public key, and a proof that its secrets and errors are ternary.
///
/// Decoding does not check the proof. [`PeerKey::verify`](crate::PeerKey::verify) does.
/// A key has many proofs, so compare keys by their fingerprints.
#[derive(Clone, Debug)]
#[doc(alias("NIZK", "active"))]
pub struct ProvenKey {
    pub(crate) key: PublicKey,
    proof: Proof,
}

impl ProvenKey {
    /// The key without its proof.
    pub fn public_key(&self) -> &PublicKey {
        &self.key
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let statement = KeyStatement { engine: Engine::active(self.key.set()), key: &self.key };
        lattice_proof::verify(&statement, &self.proof).map_err(|error| match error {
            lattice_proof::Error::Rejected(check) => Error::BadProof(check),
            error => unreachable!("the statement of a key is well formed, but {error}"),
        })
    }
}

impl SecretKey {
    /// The key to publish. Its fingerprint and its shared keys are those of the bare
    /// [`public_key`](Self::public_key), so proving a key again changes nothing for its peers.
    pub fn prove<R: CryptoRng + ?Sized>(&self, rng: &mut R) -> ProvenKey {
        let (engine, key) = (Engine::active(self.public_key().set()), self.public_key());
        let mut witness = SecretVec::<[i8; BLOCK_LEN]>::zeroed(4);
        for (block, noise) in witness.iter_mut().zip(&*engine.oracles().noise(self.seed())) {
            expand::noise_vector(noise, block);
        }
        let blocks = Vec::from_iter(witness.iter().map(|block| &block[..]));
        let proof = lattice_proof::prove(&KeyStatement { engine, key }, &blocks, rng);
        ProvenKey { key: key.clone(), proof: proof.expect("a secret key satisfies its statement") }
    }
}

impl Message for ProvenKey {
    const KIND: Kind = Kind::new("swoosh proven key");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.key.parameter_set()
    }

    fn body_len(&self) -> usize {
        self.key.body_len() + self.proof.as_raw().len()
    }

    fn write_body(&self, writer: &mut Writer) {
        self.key.write_body(writer);
        writer.bytes(self.proof.as_raw());
    }

    fn read_body(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let set = ParameterSet::try_from(parameter_set)?;
        let body = reader.bytes(2 * set.vector_bytes() + proof_len(set))?;
        let (key, proof) = body.split_at(2 * set.vector_bytes());
        Ok(Self { key: PublicKey::decode(set, key)?, proof: Proof::from_raw(proof.to_vec()) })
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(ProvenKey);

fn proof_len(set: ParameterSet) -> usize {
    Proof::len_for(&statement::BLOCKS, &[set.q()]).expect("it is within the limits")
}
