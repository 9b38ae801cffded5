//! Key generation: a seed gives two Module-LWE samples, `sL·A + eL` and `A·sR + eR`.

pub(crate) mod public_key;

use lattice_core::arith::dot::DotVector;
use lattice_core::rand_core::CryptoRng;
use lattice_wire::{DecodeError, Header, Kind, Message, Reader, Writer};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use self::public_key::PublicKey;
use crate::arith::Engine;
use crate::{Error, ParameterSet};

/// A user's secret key with its public key, on the heap and wiped on drop.
///
/// The encoding is the seed and the public key's fingerprint. Decoding generates the key again, and
/// refuses a damaged seed. Encode with [`to_secret_bytes`](Message::to_secret_bytes).
#[derive(Clone)]
pub struct SecretKey {
    seed: Box<Zeroizing<[u8; 32]>>,
    /// The left and the right secret, transformed.
    pub(crate) halves: [DotVector; 2],
    public: PublicKey,
}

impl SecretKey {
    /// The length of the encoding in either set, header included.
    pub const ENCODED_LEN: usize = Header::encoded_len(Self::KIND) + 64;

    /// Generates a key pair of the default set.
    ///
    /// The first key of a set in a process also expands its public matrix, which then keeps 10.5 MB.
    #[doc(alias = "KeyGen")]
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self::generate_in(ParameterSet::default(), rng)
    }

    /// Generates a key pair of a chosen set.
    pub fn generate_in<R: CryptoRng + ?Sized>(set: ParameterSet, rng: &mut R) -> Self {
        Self::from_seed_in(set, &lattice_core::random_seed(rng))
    }

    /// The key pair of a seed **in set 0**, so that a stored seed always gives the same key.
    /// For a new seed, prefer [`from_seed_in`](Self::from_seed_in) with the default set.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self::from_seed_in(ParameterSet::Set0, seed)
    }

    /// The key pair of a seed, which must be uniformly random and secret.
    pub fn from_seed_in(set: ParameterSet, seed: &[u8; 32]) -> Self {
        Self::from_seed_on(Engine::active(set), seed)
    }

    /// The bare public key. What you publish is the result of [`prove`](Self::prove).
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    pub(crate) fn seed(&self) -> &[u8; 32] {
        &self.seed
    }

    pub(crate) fn from_seed_on(engine: &Engine, seed: &[u8; 32]) -> Self {
        let [left, left_error, right, right_error] = &*engine.oracles().noise(seed);
        let halves = [left, right].map(|secret| engine.transform_secret(secret));
        let coefficients = engine.both_products(halves.each_ref(), [left_error, right_error]);
        let digest = engine.oracles().key_digest(&coefficients);
        let public = PublicKey { set: engine.set, digest, coefficients };
        Self { seed: Box::new(Zeroizing::new(*seed)), halves, public }
    }
}

impl Message for SecretKey {
    const KIND: Kind = Kind::new("swoosh secret key");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.public.parameter_set()
    }

    fn body_len(&self) -> usize {
        64
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&**self.seed).bytes(self.public.fingerprint());
    }

    fn read_body(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let set = ParameterSet::try_from(parameter_set)?;
        let (seed, fingerprint) = (reader.array()?, reader.array()?);
        let key = Self::from_seed_in(set, seed);
        if key.public.fingerprint() != fingerprint {
            return Err(Error::DamagedSeed.into());
        }
        Ok(key)
    }
}

impl ZeroizeOnDrop for SecretKey {}

lattice_core::redacted_debug!(SecretKey, |key| { public: key.public });

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(SecretKey);
