//! What anyone can read from a board, and what that proves.

use std::ops::Range;

use crate::merkle::verify_consistency;
use crate::{
    Checkpoint, Conflict, Consistency, Error, Hash, LoggedFile, Piece, Unproven, UsageError,
    VerifyingKey,
};

/// A board's answer to a post.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Posted {
    /// Where the record is in the log, from 0.
    pub position: u64,
    /// Whether a record with its ID was there already, so that nothing was added.
    pub repeated: bool,
    /// The RFC 9162 proof that the record at this position is under the checkpoint.
    pub proof: Vec<Hash>,
    /// A checkpoint that covers the record.
    pub checkpoint: Checkpoint,
}

/// What a board lacks of a record's file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upload {
    /// What each piece must show.
    pub token: Hash,
    /// The pieces to send, in order, with the digests first.
    pub missing: Vec<Piece>,
    /// A hash of the attachment that the board expects.
    pub(crate) file: Hash,
}

/// The reading side of a board, whether in this process or across a network. Only durable records
/// show. Nothing that it returns is checked, except by [`Published::checkpoint_after`].
pub trait Published: Sync {
    /// The key that signs checkpoints.
    fn key(&self) -> Result<VerifyingKey, Error>;

    /// The checkpoint over the whole log, unless that is empty.
    fn checkpoint(&self) -> Result<Option<Checkpoint>, Error>;

    /// The checkpoint just after the record that bears this mark, with its cosignatures.
    fn marked(&self, mark: &str) -> Result<Option<Checkpoint>, Error>;

    /// The first records of `positions`: at least one, and then up to about
    /// [`PIECE_LEN`](crate::PIECE_LEN) bytes.
    fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error>;

    /// The files of the logged records, in the order of the log.
    fn files(&self) -> Result<Vec<LoggedFile>, Error>;

    /// These bytes of a record's file: at least one, and at most
    /// [`FILE_PIECE_LEN`](crate::FILE_PIECE_LEN).
    fn read_file(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error>;

    /// The same for its digest file, which holds the 32-byte leaf hash of each item.
    fn read_digests(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error>;

    /// Has the board check its copy of a piece. One that is damaged is
    /// [missing](crate::Cause::Missing) from then on, until someone uploads it again.
    fn recheck(&self, name: &str, piece: Piece) -> Result<(), Error>;

    /// The RFC 9162 proof that the record at `position` is in the log of `size` records.
    fn inclusion_proof(&self, position: u64, size: u64) -> Result<Vec<Hash>, Error>;

    /// The proof that the log of `new` records begins with that of `old`.
    fn consistency_proof(&self, old: u64, new: u64) -> Result<Consistency, Error>;

    /// What the board's rules say to `TOPIC` or `TOPIC/SUBJECT`, if anything. It is only the
    /// board's word. A mirror has no rules, and refuses with the rule code `mirror`.
    fn ask(&self, path: &str) -> Result<Option<String>, Error>;

    /// The checkpoint over the whole log, if `board` signed it and it extends `held`.
    ///
    /// Only the board's own signatures lead to an [`Error::Conflict`]. Whatever a stranger on the
    /// network could have caused, such as a stale checkpoint, is [`Error::Unproven`].
    fn checkpoint_after(
        &self,
        held: &Checkpoint,
        board: &VerifyingKey,
    ) -> Result<Checkpoint, Error> {
        let held = held.signed_by(board).ok_or(UsageError::ForeignCheckpoint)?;
        let old = &held.statement;
        let unproven = |reason| Error::Unproven { held: old.size, reason };
        let shown = self.checkpoint()?.ok_or(unproven(Unproven::EmptyLog))?;
        let shown = shown.signed_by(board).filter(|it| it.statement.origin == old.origin);
        let shown = shown.ok_or(unproven(Unproven::OtherLog))?;
        let new = &shown.statement;
        let mut proof = None;
        if new.size > old.size {
            let Consistency { old_root, path } =
                proof.insert(self.consistency_proof(old.size, new.size)?);
            if !verify_consistency(old.size, old_root, new.size, &new.root, path) {
                return Err(unproven(Unproven::BadProof));
            }
            if *old_root == old.root {
                return Ok(shown);
            }
        } else if new == old {
            return Ok(shown);
        } else if new.size < old.size && !(1..shown.board.time).contains(&held.board.time) {
            // A time of zero claims nothing, so it is not earlier than any other.
            return Err(unproven(Unproven::Stale { size: new.size }));
        }
        Err(Error::Conflict(Box::new(Conflict { held, shown, proof })))
    }
}
