//! ML-DSA-44 by AWS-LC, which signs four times as fast as its portable twin.

use aws_lc_rs::signature::{
    KeyPair as _, ML_DSA_44, ML_DSA_44_SIGNING, PqdsaKeyPair, UnparsedPublicKey,
};

pub(super) struct KeyPair(PqdsaKeyPair);

impl KeyPair {
    pub(super) fn from_seed(seed: &[u8; 32]) -> Self {
        Self(PqdsaKeyPair::from_seed(&ML_DSA_44_SIGNING, seed).expect("any 32 bytes are a seed"))
    }

    pub(super) fn public_key(&self) -> Box<[u8]> {
        self.0.public_key().as_ref().into()
    }

    pub(super) fn sign(&self, message: &[u8]) -> Vec<u8> {
        let mut signature = vec![0; super::SigningKey::SIGNATURE_LEN];
        self.0.sign(message, &mut signature).expect("the buffer holds a signature");
        signature
    }
}

pub(super) fn verifies(key: &[u8], message: &[u8], signature: &[u8]) -> bool {
    UnparsedPublicKey::new(&ML_DSA_44, key).verify(message, signature).is_ok()
}
