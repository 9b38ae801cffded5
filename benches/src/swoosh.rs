//! The Swoosh operations that are timed, and their yardstick.

use std::hint::black_box;

use swoosh::{Message, PeerKey, ProvenKey, PublicKey, SecretKey, SharedKey, system_rng};

/// Our key, and a peer's as bytes with and without its proof, and as a value that has been used.
pub(crate) struct Pair {
    ours: SecretKey,
    pub(crate) proven: Vec<u8>,
    pub(crate) bare: Vec<u8>,
    prepared: PeerKey,
}

impl Default for Pair {
    fn default() -> Self {
        let theirs = Self::keygen().prove(&mut system_rng());
        let (proven, bare) = (theirs.to_bytes(), theirs.public_key().to_bytes());
        let prepared = PeerKey::verify(theirs).expect("we proved it");
        let pair = Self { ours: Self::keygen(), proven, bare, prepared };
        pair.derive_prepared();
        pair
    }
}

impl Pair {
    /// Both roles and the fingerprint, from the system's randomness.
    pub(crate) fn keygen() -> SecretKey {
        SecretKey::generate(&mut system_rng())
    }

    pub(crate) fn prove(&self) -> Vec<u8> {
        self.ours.prove(&mut system_rng()).to_bytes()
    }

    /// Decodes and hashes the peer's key, and checks its proof.
    pub(crate) fn verify(&self) -> PeerKey {
        let proven = ProvenKey::from_bytes(black_box(&self.proven)).expect("we encoded it");
        PeerKey::verify(proven).expect("we proved it")
    }

    /// Decodes, checks, hashes and transforms the peer's key, and then derives.
    pub(crate) fn derive_new(&self) -> SharedKey {
        let key = PublicKey::from_bytes(black_box(&self.bare)).expect("we encoded it");
        self.ours
            .derive(b"alice", &PeerKey::assume_honest(key), b"bob")
            .expect("the sets are equal")
    }

    pub(crate) fn derive_prepared(&self) -> SharedKey {
        self.ours
            .derive(black_box(b"alice"), black_box(&self.prepared), b"bob")
            .expect("the sets are equal")
    }
}

/// One variable-base multiplication for each call.
pub(crate) fn x25519_exchange() -> impl FnMut() -> x25519_dalek::SharedSecret {
    let [ours, theirs] =
        [(); 2].map(|()| x25519_dalek::StaticSecret::random_from_rng(&mut system_rng()));
    let theirs = x25519_dalek::PublicKey::from(&theirs);
    move || black_box(&ours).diffie_hellman(black_box(&theirs))
}
