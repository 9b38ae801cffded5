//! Domain-separated hashing of a list of fields.

use std::fmt;

use sha3::Digest;
use zeroize::Zeroizing;

use crate::PartyId;

/// Hashes a label and a list of fields, so that different lists never feed the hash the same bytes.
///
/// Each field goes in after its 64-bit length. With [`Sha3`] the label is the first field, and
/// with [`Blake3`] it is the context of the key-derivation mode.
///
/// ```
/// use lattice_wire::{Blake3, Transcript};
///
/// let digest = |a: &str, b: &str| Transcript::<Blake3>::new("demo").field(a).field(b).digest();
/// assert_ne!(digest("ab", "c"), digest("a", "bc"));
/// ```
#[derive(Clone)]
pub struct Transcript<H: TranscriptHash>(H);

impl<H: TranscriptHash> Transcript<H> {
    /// Starts a transcript. Every use of a hash takes a label of its own.
    pub fn new(label: &'static str) -> Self {
        Self(H::with_label(label))
    }

    /// Appends a field.
    pub fn field(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        absorb_field(&mut self.0, bytes.as_ref());
        self
    }

    /// Appends an integer as an eight-byte field.
    pub fn number(&mut self, value: u64) -> &mut Self {
        self.field(value.to_le_bytes())
    }

    /// Appends a party's number, as an integer.
    pub fn party(&mut self, party: PartyId) -> &mut Self {
        self.number(party.number().into())
    }

    /// The digest of the fields so far. More may be appended afterwards.
    pub fn digest(&self) -> [u8; 32] {
        self.0.digest()
    }
}

impl<H: TranscriptHash> fmt::Debug for Transcript<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transcript").finish_non_exhaustive()
    }
}

fn absorb_field(hash: &mut impl sealed::Hash, bytes: &[u8]) {
    hash.absorb(&(bytes.len() as u64).to_le_bytes());
    hash.absorb(bytes);
}

/// A hash that a [`Transcript`] can run on: [`Sha3`] or [`Blake3`]. Its state is wiped on drop.
pub trait TranscriptHash: sealed::Hash + Clone {}

mod sealed {
    pub trait Hash {
        fn with_label(label: &'static str) -> Self;
        fn absorb(&mut self, bytes: &[u8]);
        fn digest(&self) -> [u8; 32];
    }
}

/// SHA3-256.
#[derive(Clone)]
#[allow(missing_debug_implementations, reason = "only reachable inside a transcript")]
pub struct Sha3(sha3::Sha3_256);

impl TranscriptHash for Sha3 {}

impl sealed::Hash for Sha3 {
    fn with_label(label: &'static str) -> Self {
        let mut hash = Self(sha3::Sha3_256::new());
        absorb_field(&mut hash, label.as_bytes());
        hash
    }

    fn absorb(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn digest(&self) -> [u8; 32] {
        self.0.clone().finalize().into()
    }
}

/// BLAKE3, which is about ten times faster than SHA-3 on large fields.
#[derive(Clone)]
#[allow(missing_debug_implementations, reason = "only reachable inside a transcript")]
pub struct Blake3(Zeroizing<blake3::Hasher>);

impl TranscriptHash for Blake3 {}

impl sealed::Hash for Blake3 {
    fn with_label(label: &'static str) -> Self {
        Self(Zeroizing::new(blake3::Hasher::new_derive_key(label)))
    }

    fn absorb(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn digest(&self) -> [u8; 32] {
        self.0.finalize().into()
    }
}
