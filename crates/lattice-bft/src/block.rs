//! Blocks as they are proposed and stored, and the snapshots that stand in for old ones.

use std::sync::Arc;

use lattice_net::Bytes;
use lattice_wire::merkle::{Tree, leaf_hash};
use lattice_wire::{DecodeError, Reader, Writer};

use crate::codec::{Codec, Digest, file_format, struct_codec};
use crate::header::{BlockHash, CertifiedHeader, Header};
use crate::members::NodeId;
use crate::transaction::Transaction;

/// The most bytes of signed transactions in a block.
pub(crate) const MAX_BLOCK_LEN: usize = 16 << 20;

/// What is proposed: a header and its transactions' digests. Voters mostly hold the rest already.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CompactBlock {
    hash: BlockHash,
    parts: Arc<(Header, Vec<Digest>)>,
}

impl CompactBlock {
    pub(crate) fn new(header: Header, digests: Vec<Digest>) -> Self {
        Self { hash: header.hash(), parts: Arc::new((header, digests)) }
    }

    pub(crate) fn hash(&self) -> BlockHash {
        self.hash
    }

    pub(crate) fn header(&self) -> &Header {
        &self.parts.0
    }

    pub(crate) fn digests(&self) -> &[Digest] {
        &self.parts.1
    }
}

impl Codec for CompactBlock {
    fn put(&self, writer: &mut Writer) {
        self.parts.put(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (header, digests) = <(Header, Vec<Digest>)>::get(reader)?;
        // Signatures cover the header alone, so it must fix the rest.
        if header.transactions != Header::list_digest(&digests) {
            return Err(DecodeError::invalid("a block's transactions are not its header's"));
        }
        Ok(Self::new(header, digests))
    }
}

/// A block with its certificate, which makes the authors' signatures needless.
#[derive(Clone, Debug)]
pub(crate) struct DecidedBlock {
    pub(crate) certified: CertifiedHeader,
    bodies: Vec<(NodeId, Bytes)>,
}

struct_codec!(DecidedBlock { certified, bodies });

impl DecidedBlock {
    pub(crate) fn new(certified: CertifiedHeader, transactions: &[Transaction]) -> Self {
        let bodies = transactions.iter().map(|it| (it.author(), it.body().clone())).collect();
        Self { certified, bodies }
    }

    /// Its transactions, if they are the header's.
    pub(crate) fn transactions(&self) -> Option<Vec<Transaction>> {
        let header = &self.certified.header;
        let open =
            |(author, body): &(_, Bytes)| Transaction::new(header.domain, *author, body.clone());
        let transactions: Vec<_> = self.bodies.iter().map(open).collect();
        let digests: Vec<_> = transactions.iter().map(Transaction::digest).collect();
        (Header::list_digest(&digests) == header.transactions).then_some(transactions)
    }
}

/// The state and the results after one block, with the next header, which certifies both.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub(crate) next: CertifiedHeader,
    pub(crate) state: Bytes,
    pub(crate) results: Vec<Bytes>,
}

struct_codec!(Snapshot { next, state, results });
file_format!(Snapshot, "log snapshot");

impl Snapshot {
    pub(crate) fn height(&self) -> u64 {
        self.next.header.height.saturating_sub(1)
    }
}

pub(crate) fn result_tree(results: &[Bytes]) -> Tree {
    results.iter().map(|result| leaf_hash(result)).collect()
}
