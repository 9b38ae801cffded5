//! ML-DSA-44 of FIPS 204, with an empty context.

#[cfg(not(target_family = "wasm"))]
mod aws_lc;
#[cfg(any(target_family = "wasm", test))]
mod portable;

use std::fmt;

#[cfg(not(target_family = "wasm"))]
use aws_lc as engine;
#[cfg(target_family = "wasm")]
use portable as engine;

/// The key of a board, a cosigner or an author. It is wiped when dropped.
pub struct SigningKey(engine::KeyPair);

impl SigningKey {
    /// The length of a signature.
    pub const SIGNATURE_LEN: usize = 2420;

    /// The key of a secret, uniformly random seed.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(engine::KeyPair::from_seed(seed))
    }

    /// Its public half.
    pub fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey(self.0.public_key())
    }

    /// Signs with fresh randomness. A message that opens with `subtree/v1` is a checkpoint's.
    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").finish_non_exhaustive()
    }
}

/// The public half of a [`SigningKey`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct VerifyingKey(Box<[u8]>);

impl VerifyingKey {
    /// The length of its encoding.
    pub const LEN: usize = 1312;

    /// The key with this FIPS 204 encoding.
    pub fn from_raw(raw: &[u8; Self::LEN]) -> Self {
        Self(raw.as_slice().into())
    }

    /// Its FIPS 204 encoding.
    pub fn as_raw(&self) -> &[u8] {
        &self.0
    }

    /// Whether this key signed `message`.
    #[must_use]
    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        engine::verifies(&self.0, message, signature)
    }
}

impl fmt::Debug for VerifyingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VerifyingKey({}..)", hex::encode(&self.0[..8]))
    }
}

#[cfg(test)]
mod tests {
    use super::{aws_lc, portable};

    #[test]
    fn both_engines_make_the_same_keys_and_take_each_others_signatures() {
        let (native, twin) =
            (aws_lc::KeyPair::from_seed(&[9; 32]), portable::KeyPair::from_seed(&[9; 32]));
        let key = native.public_key();
        assert_eq!(key, twin.public_key());
        assert_ne!(twin.sign(b"ballot"), twin.sign(b"ballot"));
        for verifies in [aws_lc::verifies, portable::verifies] {
            for mut signature in [native.sign(b"ballot"), twin.sign(b"ballot")] {
                assert!(verifies(&key, b"ballot", &signature));
                assert!(!verifies(&key, b"ballad", &signature));
                assert!(!verifies(&key, b"ballot", &signature[1..]));
                signature[40] ^= 1;
                assert!(!verifies(&key, b"ballot", &signature));
            }
        }
    }
}
