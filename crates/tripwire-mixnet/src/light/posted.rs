use bulletin_board::Published;
use lattice_wire::merkle::{Hash, leaf_hash, verify_inclusion};

use super::errors::garbled;
use super::reading;
use crate::audit::Receipt;
use crate::{Checkpoint, Error, Manifest, Record};

/// The board's answer to a post. The proof has been checked against the checkpoint, whose
/// signature is checked by [`Posted::into_receipt`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Posted {
    /// Where the record is in the log, from 0.
    pub position: u64,
    /// Whether it was there already, so that this post changed nothing.
    pub repeated: bool,
    /// The leaf hash of the record as logged, which may bear an earlier signature of its author.
    pub leaf: Hash,
    /// The RFC 9162 proof that the leaf is under the checkpoint.
    pub proof: Vec<Hash>,
    /// A checkpoint that covers the record.
    pub checkpoint: Checkpoint,
}

impl Posted {
    /// The record's receipt, if this election's board signed the checkpoint.
    pub fn into_receipt(self, record: &Record, manifest: &Manifest) -> Result<Receipt, Error> {
        let receipt =
            Receipt::new(record.id(), self.leaf, self.position, self.proof, self.checkpoint);
        receipt.verify(manifest).map(|()| receipt)
    }

    pub(crate) fn confirm(
        board: &dyn Published,
        record: &Record,
        answer: bulletin_board::Posted,
    ) -> Result<Self, Error> {
        let bulletin_board::Posted { position, repeated, proof, checkpoint, .. } = answer;
        let checkpoint = reading::of_election(checkpoint)?;
        let is_proven = |leaf: &Hash| {
            verify_inclusion(leaf, position, checkpoint.size(), &proof, &checkpoint.root())
        };
        let mut leaf = leaf_hash(record.as_bytes());
        if repeated && !is_proven(&leaf) {
            let logged = reading::record(board, position)?;
            if logged.id() == record.id() {
                leaf = leaf_hash(logged.as_bytes());
            }
        }
        if !is_proven(&leaf) {
            return Err(garbled("its answer does not prove that the record is in the log"));
        }
        Ok(Self { position, repeated, leaf, proof, checkpoint })
    }
}
