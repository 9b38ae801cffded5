//! ML-DSA-44 in plain Rust, for WebAssembly.

use ml_dsa::{ExpandedSigningKey, MlDsa44, Signature, VerifyingKey};

pub(super) struct KeyPair(Box<ExpandedSigningKey<MlDsa44>>);

impl KeyPair {
    pub(super) fn from_seed(seed: &[u8; 32]) -> Self {
        Self(Box::new(ExpandedSigningKey::from_seed(seed.into())))
    }

    pub(super) fn public_key(&self) -> Box<[u8]> {
        self.0.verifying_key().encode().as_slice().into()
    }

    pub(super) fn sign(&self, message: &[u8]) -> Vec<u8> {
        let signature = self.0.sign_randomized(message, &[], &mut lattice_wire::system_rng());
        signature.expect("the context is empty, and drawing cannot fail").encode().to_vec()
    }
}

pub(super) fn verifies(key: &[u8], message: &[u8], signature: &[u8]) -> bool {
    let (Ok(key), Ok(signature)) = (key.try_into(), Signature::try_from(signature)) else {
        return false;
    };
    VerifyingKey::<MlDsa44>::decode(key).verify_with_context(message, &[], &signature)
}
