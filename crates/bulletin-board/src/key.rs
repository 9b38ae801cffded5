//! ML-DSA-44 of FIPS 204, with an empty context.

use std::fmt;

use aws_lc_rs::signature::{
    KeyPair, ML_DSA_44, ML_DSA_44_SIGNING, PqdsaKeyPair, UnparsedPublicKey,
};

/// The key of a board, a cosigner or an author. It is wiped when dropped.
pub struct SigningKey(PqdsaKeyPair);

impl SigningKey {
    /// The length of a signature.
    pub const SIGNATURE_LEN: usize = 2420;

    /// The key of a secret, uniformly random seed.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(PqdsaKeyPair::from_seed(&ML_DSA_44_SIGNING, seed).expect("any 32 bytes are a seed"))
    }

    /// Its public half.
    pub fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey(self.0.public_key().as_ref().into())
    }

    /// Signs with fresh randomness. A message that opens with `subtree/v1` is a checkpoint's.
    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        let mut signature = vec![0; Self::SIGNATURE_LEN];
        self.0.sign(message, &mut signature).expect("the buffer holds a signature");
        signature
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
        UnparsedPublicKey::new(&ML_DSA_44, &self.0).verify(message, signature).is_ok()
    }
}

impl fmt::Debug for VerifyingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VerifyingKey({}..)", hex::encode(&self.0[..8]))
    }
}
