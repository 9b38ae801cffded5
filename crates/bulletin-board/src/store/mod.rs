//! Where a log lasts: a SQLite file, or a PostgreSQL database.

#[cfg(feature = "large")]
mod postgres;
mod sqlite;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

#[cfg(feature = "large")]
pub use self::postgres::Database;
#[cfg(feature = "large")]
pub(crate) use self::postgres::Postgres;
pub(crate) use sqlite::Sqlite;

pub(crate) use crate::protocol::push::HELD;
use crate::{Cause, Checkpoint, Error, Hash};

/// Texts by name. The name of a mark, which is in lower case, gives its held checkpoint.
pub(crate) type Notes = BTreeMap<String, String>;

/// A record, and what the board knew when it took it.
pub(crate) struct Row {
    pub(crate) position: u64,
    pub(crate) id: Hash,
    pub(crate) leaf: Hash,
    pub(crate) time: u64,
    pub(crate) file: Option<String>,
    pub(crate) mark: Option<String>,
    /// Of the whole record, of which a [replay](Store::replay) may give only the start.
    pub(crate) length: usize,
    pub(crate) bytes: Vec<u8>,
}

/// What the last commit left.
pub(crate) struct Saved {
    /// Of the board or mirror that writes here.
    pub(crate) key: Vec<u8>,
    pub(crate) size: u64,
    pub(crate) root: Hash,
    pub(crate) clock: u64,
    pub(crate) notes: Notes,
    /// The mark, the signer and the line.
    pub(crate) cosignatures: Vec<(String, u32, String)>,
}

/// What becomes durable, all or none. After an error it may have gone through, and is repeated.
pub(crate) struct Commit<'a> {
    pub(crate) rows: &'a [Arc<Row>],
    /// The size and the root after these rows.
    pub(crate) size: u64,
    pub(crate) root: Hash,
    pub(crate) clock: u64,
    pub(crate) notes: &'a Notes,
}

pub(crate) type Visit<'a> = &'a mut dyn FnMut(Row) -> Result<(), Error>;

pub(crate) trait Store: Send + Sync {
    fn saved(&self) -> Result<Saved, Error>;

    /// Shows these records in order, as far as they are there. One that has no file may be cut to
    /// its prefix, if `needed_len` asks for no more.
    fn replay(
        &self,
        positions: Range<u64>,
        needed_len: fn(&[u8]) -> usize,
        visit: Visit<'_>,
    ) -> Result<(), Error>;

    fn commit(&self, commit: &Commit<'_>) -> Result<(), Error>;

    /// Drops the records after the first `size`, which have this root.
    fn truncate(&self, size: u64, root: &Hash) -> Result<(), Error>;

    /// The first of these records, up to about [`PIECE_LEN`](crate::PIECE_LEN) bytes.
    fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error>;

    /// A signer's first line is the one that stays.
    fn add_cosignature(&self, mark: &str, signer: u32, line: &str) -> Result<(), Error>;

    /// Whether processes without the key may read it, so that it must hold every checkpoint.
    fn is_shared(&self) -> bool;

    fn damaged(&self, reason: &str) -> Error;

    fn parse(&self, note: &str) -> Result<Checkpoint, Error> {
        Checkpoint::from_bytes(note.as_bytes()).map_err(|_| self.damaged("a checkpoint is damaged"))
    }
}

pub(crate) fn at<E: Into<lattice_store::Error>>(path: &Path) -> impl Fn(E) -> Error {
    move |error| error.into().at(path).into()
}

/// A panic in the rules leaves their state unknown, so the board then refuses everything.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>, Error> {
    mutex.lock().map_err(|_| poisoned())
}

pub(crate) fn poisoned() -> Error {
    Cause::Broken.because("the board has failed, and must be restarted").into()
}
