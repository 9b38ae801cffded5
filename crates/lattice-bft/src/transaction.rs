//! One party's message to the log.

use lattice_net::{Bytes, PublicIdentity, Signature};
use lattice_wire::{Blake3, Transcript};

use crate::codec::{Digest, struct_codec};
use crate::keys::{ChainId, Keys, Verifier};
use crate::members::NodeId;

const LABEL: &str = "lattice-bft transaction";

/// A message whose author is known: the log has checked its signature, or a quorum has. Clones are
/// cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transaction {
    author: NodeId,
    body: Bytes,
    digest: Digest,
}

impl Transaction {
    /// The most bytes in a body.
    pub const MAX_BODY_LEN: usize = 15 << 20;

    pub(crate) fn new(chain: ChainId, author: NodeId, body: Bytes) -> Self {
        let mut transcript = Transcript::<Blake3>::new(LABEL);
        let digest =
            transcript.field(chain.as_bytes()).field(author.as_bytes()).field(&body).digest();
        Self { author, body, digest }
    }

    /// A transaction that nobody signed, for testing an application by itself.
    #[cfg(any(test, feature = "simulation"))]
    pub fn simulated(author: NodeId, body: impl Into<Bytes>) -> Self {
        Self::new(ChainId::from_bytes([0; 32]), author, body.into())
    }

    /// Who signed it.
    pub fn author(&self) -> NodeId {
        self.author
    }

    /// What it says.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    /// Covers the chain, the author and the body. It leaves the signature out, so a transaction
    /// that is signed again after a restart is the same transaction.
    pub fn digest(&self) -> Digest {
        self.digest
    }
}

/// A transaction on its way, as a peer sent it.
#[derive(Clone, Debug)]
pub(crate) struct Envelope {
    pub(crate) author: NodeId,
    pub(crate) body: Bytes,
    pub(crate) signature: Signature,
}

struct_codec!(Envelope { author, body, signature });

impl Envelope {
    /// The signature is yet to be checked.
    pub(crate) fn open(self, chain: ChainId) -> SignedTransaction {
        let transaction = Transaction::new(chain, self.author, self.body);
        SignedTransaction { transaction, signature: self.signature }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SignedTransaction {
    pub(crate) transaction: Transaction,
    signature: Signature,
}

impl SignedTransaction {
    pub(crate) fn sign(transaction: Transaction, keys: &Keys, chain: ChainId) -> Self {
        Self { signature: keys.sign(LABEL, chain, &transaction.digest), transaction }
    }

    pub(crate) fn is_by(&self, key: &PublicIdentity, chain: ChainId, verifier: &Verifier) -> bool {
        verifier.verifies(key, LABEL, chain, &self.transaction.digest, &self.signature)
    }

    pub(crate) fn envelope(&self) -> Envelope {
        let Transaction { author, body, .. } = self.transaction.clone();
        Envelope { author, body, signature: self.signature.clone() }
    }

    /// What it counts for in a block or a queue.
    pub(crate) fn size(&self) -> usize {
        self.transaction.body.len() + 36 + Signature::LEN
    }
}
