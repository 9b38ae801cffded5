//! Key pairs and their encodings.

use std::fmt;

use lattice_core::Backend;
use lattice_core::arith::dot::DotVector;
use lattice_core::rand_core::CryptoRng;
use lattice_wire::{DecodeError, Header, Kind, Message, Reader, Writer};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::engine::Engine;
use crate::expand;
use crate::params::{PolyBytes, RANK, VECTOR_BYTES, check_reduced};

/// A user's public key, on the heap. It holds both roles, so users need not agree on who is left.
///
/// Decoding checks that each coefficient is reduced. That does not show that the key was generated
/// honestly, so deriving takes a [`PeerKey`](crate::PeerKey).
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey {
    digest: [u8; 32],
    /// The left half, and then the right half.
    coefficients: Box<[u8]>,
}

impl PublicKey {
    /// The length of the encoding, header included.
    pub const ENCODED_LEN: usize = Header::encoded_len(Self::KIND) + 2 * VECTOR_BYTES;

    /// A collision-resistant digest of the key, for people to compare.
    pub fn fingerprint(&self) -> &[u8; 32] {
        &self.digest
    }

    /// Half 0 is the left one.
    pub(crate) fn half(&self, half: usize) -> &[PolyBytes] {
        &self.coefficients.as_chunks().0[half * RANK..][..RANK]
    }
}

impl Message for PublicKey {
    const KIND: Kind = Kind::new("swoosh public key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        self.coefficients.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.coefficients);
    }

    fn read_body(_parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let coefficients = reader.bytes(2 * VECTOR_BYTES)?;
        // Hashing comes first, because it is slow enough to hide the wait for memory.
        let digest = expand::key_digest(Backend::active(), coefficients);
        check_reduced(coefficients)?;
        Ok(Self { digest, coefficients: coefficients.into() })
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PublicKey(")?;
        self.digest.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str(")")
    }
}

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
    /// The length of the encoding, header included.
    pub const ENCODED_LEN: usize = Header::encoded_len(Self::KIND) + 64;

    /// Generates a key pair.
    ///
    /// The first key of a process also expands the public matrix, which then keeps 12.6 MB.
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self::from_seed(&lattice_core::random_seed(rng))
    }

    /// The key pair of a seed, which must be uniformly random and secret.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self::from_seed_on(Engine::active(), seed)
    }

    /// The key to publish.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    pub(crate) fn from_seed_on(engine: &Engine, seed: &[u8; 32]) -> Self {
        let [left, left_error, right, right_error] = &*expand::noise(engine.backend, seed);
        let halves = [left, right].map(|secret| engine.transform_secret(secret));
        let coefficients = engine.public_key(&halves, [left_error, right_error]);
        let public =
            PublicKey { digest: expand::key_digest(engine.backend, &coefficients), coefficients };
        Self { seed: Box::new(Zeroizing::new(*seed)), halves, public }
    }
}

impl Message for SecretKey {
    const KIND: Kind = Kind::new("swoosh secret key");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        64
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&**self.seed).bytes(self.public.fingerprint());
    }

    fn read_body(_parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (seed, fingerprint) = (reader.array()?, reader.array()?);
        let key = Self::from_seed(seed);
        if key.public.fingerprint() != fingerprint {
            return Err(DecodeError::invalid("damaged: the seed does not match its fingerprint"));
        }
        Ok(key)
    }
}

impl ZeroizeOnDrop for SecretKey {}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecretKey").field("public", &self.public).finish_non_exhaustive()
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(PublicKey);
#[cfg(feature = "serde")]
lattice_wire::impl_serde!(SecretKey);
