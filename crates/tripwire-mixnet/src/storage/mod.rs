//! Where a board's log, files and checkpoints lie. All bulk data comes in through these traits.

mod digests;
mod excerpt;
mod items;
mod memory;
mod progress;

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

pub(crate) use digests::fold_digests;
pub use excerpt::Excerpt;
pub(crate) use excerpt::{Counts, Enquiries, Extract, IndexEntry, LoggedBallot};
pub use items::Listing;
pub(crate) use items::{
    FlatItems, ItemBatch, Items, batch_len, digests, in_batches, reserve, scan, scan_digests,
};
pub use memory::{Memory, MemoryDraft};
pub use progress::Progress;
pub(crate) use progress::ProgressTask;

use crate::{Error, Milestone, Misuse, Party, RecordType, Role};

/// One file of an archive. It is shown as its name in an export directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileName {
    /// Every signed record, end to end.
    Log,
    /// The board's checkpoint over the whole log.
    Head,
    /// A checkpoint with the auditors' cosignatures.
    Checkpoint(Milestone),
    /// The items of this party's record of this type.
    Items(RecordType, Party),
    /// The list that an auditor made for this step, from 0, with a recovered seed.
    Proxy(u16),
    /// The roll under a corrected manifest, whose ID begins with these bytes.
    LaterRoll([u8; 8]),
}

impl FileName {
    /// The file that goes with this party's record of this type, if that type has one.
    pub fn file_of(kind: RecordType, author: Party) -> Option<Self> {
        use RecordType::{List, Result, Roll, Wires};
        // There is one result, whoever posts it.
        let author = if kind == Result { Party::ADMINISTRATOR } else { author };
        matches!(kind, Roll | Wires | List | Result).then_some(Self::Items(kind, author))
    }

    pub(crate) fn later_roll(manifest: &[u8; 32]) -> Self {
        Self::LaterRoll(std::array::from_fn(|at| manifest[at]))
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Log => f.write_str("log"),
            Self::Head => f.write_str("checkpoint"),
            Self::Checkpoint(milestone) => write!(f, "checkpoint-{}", milestone.record_type()),
            Self::Proxy(step) => write!(f, "proxy-{}", u32::from(step) + 1),
            Self::LaterRoll(manifest) => write!(f, "roll-{}", hex::encode(manifest)),
            Self::Items(kind, author) => match author.role {
                Role::Auditor => write!(f, "{kind}-auditor-{}", author.number()),
                Role::Server => write!(f, "{kind}-server-{}", author.number()),
                _ => write!(f, "{kind}"),
            },
        }
    }
}

/// Bytes that many threads can read at once, in any order.
pub trait ReadAt: Sync {
    /// The number of bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset` on, or fails.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error>;

    /// A hint that these bytes will be read soon, so that a disk can work on many reads at once.
    fn prefetch(&self, _offset: u64, _length: u64) {}
}

impl ReadAt for [u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        Ok(io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)?)
    }
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> u64 {
        self.as_slice().size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        self.as_slice().read_at(offset, buffer)
    }
}

impl<S: ReadAt + ?Sized> ReadAt for &S {
    fn size(&self) -> u64 {
        (**self).size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        (**self).read_at(offset, buffer)
    }

    fn prefetch(&self, offset: u64, length: u64) {
        (**self).prefetch(offset, length);
    }
}

/// A copy of a board. Nothing that it returns is trusted.
pub trait Archive: Sync {
    /// Opens an entry, or gives `None` if there is no such file.
    fn open(&self, entry: FileName) -> Result<Option<Box<dyn ReadAt + '_>>, Error>;

    /// The name of everything in the archive, whether or not it is a [`FileName`].
    fn names(&self) -> Result<Vec<String>, Error>;

    /// Called before a file of items is opened, with what its record says of it. An archive that
    /// downloads only here and in [`Archive::digests`] fetches no more than a step needs.
    fn fetch(&self, _entry: FileName, _listing: &Listing) -> Result<(), Error> {
        Ok(())
    }

    /// The leaf hashes of a file's items, end to end. With `None` the reader hashes the file.
    fn digests(
        &self,
        _entry: FileName,
        _listing: &Listing,
    ) -> Result<Option<Box<dyn ReadAt + '_>>, Error> {
        Ok(None)
    }

    /// If it has only some records of the log: these with their places.
    fn excerpt(&self) -> Option<&Arc<Excerpt>> {
        None
    }
}

/// An archive that a [`Board`](crate::Board) writes. Each change is durable when its call returns.
pub trait ArchiveMut: Archive {
    /// An entry that is being written. Dropping it leaves nothing behind.
    type Draft: Write;

    /// Starts an entry, which is not yet part of the archive.
    fn draft(&self, entry: FileName) -> Result<Self::Draft, Error>;

    /// Takes room for a draft of this many bytes, or fails if there is none.
    fn reserve(&self, _draft: &mut Self::Draft, _len: u64) -> Result<(), Error> {
        Ok(())
    }

    /// Makes a draft the content of `entry`. Fails if it was started for another.
    fn commit(&mut self, entry: FileName, draft: Self::Draft) -> Result<(), Error>;

    /// Removes an entry.
    fn remove(&mut self, entry: FileName) -> Result<(), Error>;

    /// Adds these records to the end of the log.
    fn append(&mut self, records: &[&[u8]]) -> Result<(), Error>;
}

/// Opens an entry that the log says must be there.
pub(crate) fn require(
    archive: &dyn Archive,
    entry: FileName,
) -> Result<Box<dyn ReadAt + '_>, Error> {
    archive.open(entry)?.ok_or_else(|| Error::damaged(entry, "it is missing"))
}

pub(crate) fn same_entry(started: FileName, committed: FileName) -> Result<(), Error> {
    if started != committed {
        let (started, committed) = (started.to_string(), committed.to_string());
        return Err(Misuse::OtherDraft { started, committed }.into());
    }
    Ok(())
}
