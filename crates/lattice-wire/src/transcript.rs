//! Domain-separated transcripts, for Fiat-Shamir challenges, commitments and identifiers.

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
#[doc(alias = "Fiat-Shamir", alias = "domain separation")]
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
#[allow(missing_debug_implementations, reason = "only reachable inside a transcript")]
pub struct Blake3 {
    label: &'static str,
    /// It has taken whole strides, if there have been any.
    hasher: Option<Box<Zeroizing<blake3::Hasher>>>,
    /// Less than a stride. It never grows, which would leave a copy behind.
    pending: Vec<u8>,
}

impl Blake3 {
    /// BLAKE3 fills its vectors only with input that begins and ends at multiples of this. A
    /// field's length would put the field itself out of step.
    const STRIDE: usize = 16 * 1024;

    fn start(label: &str) -> Zeroizing<blake3::Hasher> {
        Zeroizing::new(blake3::Hasher::new_derive_key(label))
    }

    fn wipe_pending(&mut self) {
        self.pending.fill(0);
        zeroize::optimization_barrier(self.pending.as_slice());
        self.pending.clear();
    }
}

impl TranscriptHash for Blake3 {}

impl sealed::Hash for Blake3 {
    fn with_label(label: &'static str) -> Self {
        Self { label, hasher: None, pending: Vec::with_capacity(Self::STRIDE) }
    }

    fn absorb(&mut self, bytes: &[u8]) {
        let Some((head, rest)) = bytes.split_at_checked(Self::STRIDE - self.pending.len()) else {
            return self.pending.extend_from_slice(bytes);
        };
        self.pending.extend_from_slice(head);
        let (strides, tail) = rest.as_chunks::<{ Self::STRIDE }>();
        let hasher = self.hasher.get_or_insert_with(|| Box::new(Self::start(self.label)));
        hasher.update(&self.pending).update(strides.as_flattened());
        self.wipe_pending();
        self.pending.extend_from_slice(tail);
    }

    fn digest(&self) -> [u8; 32] {
        let mut hasher = self.hasher.as_deref().cloned().unwrap_or_else(|| Self::start(self.label));
        hasher.update(&self.pending).finalize().into()
    }
}

impl Clone for Blake3 {
    fn clone(&self) -> Self {
        let mut pending = Vec::with_capacity(Self::STRIDE);
        pending.extend_from_slice(&self.pending);
        Self { label: self.label, hasher: self.hasher.clone(), pending }
    }
}

impl Drop for Blake3 {
    fn drop(&mut self) {
        self.wipe_pending();
    }
}
