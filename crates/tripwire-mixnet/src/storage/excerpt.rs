//! The part of a log that a reader without the ballots holds.

use lattice_wire::merkle::{Frontier, Hash};

use crate::{Error, Party, RecordId, RecordType};

/// Officials' records that are proved to lie under one held checkpoint, with every record after
/// `close`. Before `close`, only the board says that none is left out.
pub struct Excerpt {
    /// In the order of the log.
    pub(crate) extracts: Vec<Extract>,
    /// The size of the whole log.
    pub(crate) size: u64,
    pub(crate) root: Hash,
    pub(crate) counts: Counts,
    /// Whether it has every `amend`, and the roll is to be read.
    pub(crate) has_roll: bool,
    pub(crate) board: Box<dyn Enquiries>,
}

terse_debug!(Excerpt, size);

pub(crate) enum Extract {
    /// A record, and the tree of all records before it.
    Whole(Frontier, Vec<u8>),
    /// A long record that this reader does not need. `start` fixes the IDs of the keys.
    Named(IndexEntry),
}

/// What the board says that one official's record is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IndexEntry {
    pub(crate) position: u64,
    pub(crate) kind: RecordType,
    pub(crate) author: Party,
    pub(crate) id: RecordId,
}

/// What only the whole log proves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    /// The roll with its late voters.
    pub(crate) voters: u64,
    pub(crate) turnout: u64,
    pub(crate) ballots: u64,
}

/// A voter's last ballot, which lies under a held checkpoint.
pub(crate) struct LoggedBallot {
    pub(crate) position: u64,
    /// How many ballots the voter has posted.
    pub(crate) count: u64,
    pub(crate) bytes: Vec<u8>,
}

/// What the reader of an excerpt may still ask the board. Each answer comes with its proof.
pub(crate) trait Enquiries: Send + Sync {
    /// The root when the log had `size` records, which is fewer than it has.
    fn root_at(&self, size: u64) -> Result<Hash, Error>;

    /// The index of the voter whose key has this digest.
    fn index_of(&self, key: &Hash) -> Result<u32, Error>;

    fn last_ballot(&self, voter: u32) -> Result<Option<LoggedBallot>, Error>;
}
