//! Signatures that are bound to a label and to one chain.

use lattice_net::{Identity, PublicIdentity, Signature};

use crate::codec::{Digest, digest_newtype};
use crate::members::NodeId;

/// Names one log: the hash of its first header, which holds 32 random bytes. So two logs of the
/// same members have different names, and no signature counts in both.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChainId(Digest);

digest_newtype!(ChainId);

impl ChainId {
    /// Wraps the bytes of [`as_bytes`](Self::as_bytes).
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The bytes, for hashing and encoding.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Scheme {
    #[default]
    MlDsa,
    /// A hash that anyone could compute, for the simulator.
    #[cfg(any(test, feature = "simulation"))]
    Forgeable,
}

/// Our identity, as the log signs with it. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Keys {
    identity: Identity,
    id: NodeId,
    scheme: Scheme,
}

impl Keys {
    /// Signs with this identity.
    pub fn new(identity: Identity) -> Self {
        Self::with_scheme(identity, Scheme::MlDsa)
    }

    pub(crate) fn with_scheme(identity: Identity, scheme: Scheme) -> Self {
        Self { id: NodeId::of(identity.public()), identity, scheme }
    }

    /// Our name in the log.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// Our key in the roster.
    pub fn public(&self) -> &PublicIdentity {
        self.identity.public()
    }

    /// Signs a digest for one chain. Each use takes a label of its own; those of the log begin
    /// with `lattice-bft`.
    pub fn sign(&self, label: &'static str, chain: ChainId, digest: &Digest) -> Signature {
        let message = [chain.0, *digest];
        match self.scheme {
            Scheme::MlDsa => self.identity.sign_statement(label, message.as_flattened()),
            #[cfg(any(test, feature = "simulation"))]
            Scheme::Forgeable => forge(self.public(), label, message.as_flattened()),
        }
    }

    /// What checks the signatures of such keys.
    pub fn verifier(&self) -> Verifier {
        Verifier(self.scheme)
    }
}

/// Checks the signatures of [`Keys`].
#[derive(Clone, Debug, Default)]
pub struct Verifier(pub(crate) Scheme);

impl Verifier {
    /// Whether the holder of `public` made the signature, with [`Keys::sign`].
    #[must_use]
    pub fn verifies(
        &self,
        public: &PublicIdentity,
        label: &'static str,
        chain: ChainId,
        digest: &Digest,
        signature: &Signature,
    ) -> bool {
        let message = [chain.0, *digest];
        match self.0 {
            Scheme::MlDsa => public.verifies_statement(label, message.as_flattened(), signature),
            #[cfg(any(test, feature = "simulation"))]
            Scheme::Forgeable => forge(public, label, message.as_flattened()) == *signature,
        }
    }
}

/// It is as long as a real signature, so that a simulation counts the same bytes.
#[cfg(any(test, feature = "simulation"))]
fn forge(public: &PublicIdentity, label: &str, message: &[u8]) -> Signature {
    use std::hash::{DefaultHasher, Hash, Hasher};

    let (mut hasher, mut bytes) = (DefaultHasher::new(), [0; Signature::LEN]);
    (public, label, message).hash(&mut hasher);
    bytes[..8].copy_from_slice(&hasher.finish().to_le_bytes());
    Signature::read(&mut lattice_wire::Reader::new(&bytes)).expect("it has the length")
}
