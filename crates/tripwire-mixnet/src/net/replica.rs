//! What one party holds of a board.

use std::path::Path;
use std::sync::Arc;

use lattice_store::ScratchDir;

use super::Remote;
use super::mirror::{self, Depth};
use super::shelf::{SHELF, Shelf};
use super::staging::Staging;
use crate::archive::{Archive, Directory, Excerpt, FileName, Listing, ReadAt};
use crate::light::{PartialLog, Wanted, excerpt};
use crate::{Error, RecordId};

/// An export, or a copy of a board's log or of an [excerpt](super::Location::excerpt) of it.
///
/// A copy downloads each file when it is first needed, and is then read from the local disk.
pub struct Replica {
    part: Option<PartialLog>,
    files: Option<Directory>,
    shelf: Option<Shelf>,
    expected: Option<RecordId>,
}

terse_debug!(Replica);

impl From<Directory> for Replica {
    fn from(export: Directory) -> Self {
        Self { part: None, files: Some(export), shelf: None, expected: None }
    }
}

impl Replica {
    pub(super) fn of_log(board: &Remote, directory: Option<&Path>) -> Result<Self, Error> {
        let (expected, progress) = (board.log_id, &board.progress);
        let (files, shelf) = place(board, directory, |path| {
            mirror::advance(&board.client, path, expected, Depth::Append, progress).map(drop)
        })?;
        Ok(Self { part: None, files: Some(files), shelf: Some(shelf), expected })
    }

    /// A server without an index, such as a mirror, can only give the whole log.
    pub(super) fn of_excerpt(
        board: &Remote,
        directory: Option<&Path>,
        wanted: Wanted,
    ) -> Result<Self, Error> {
        let Some(part) = excerpt::fetch(&board.client, board.log_id, wanted)? else {
            return Self::of_log(board, directory);
        };
        let make = |path: &Path| Staging::open(path).map(drop);
        let placed = (wanted >= Wanted::Official).then(|| place(board, directory, make));
        let (files, shelf) = placed.transpose()?.unzip();
        Ok(Self { part: Some(part), files, shelf, expected: board.log_id })
    }

    /// Runs `work`, and if that finds the copy damaged, fetches again what is and runs it once more.
    /// An update does not read the old records, so only their reader can find damage in them.
    pub fn mending<T>(&self, mut work: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
        match work() {
            Err(Error::Damaged(_)) if self.mend()? => work(),
            done => done,
        }
    }

    /// Hashes the log, and says whether a second try may go better. Files are checked as they are used.
    fn mend(&self) -> Result<bool, Error> {
        let has_files = self.shelf.as_ref().is_some_and(Shelf::forget);
        Ok((self.part.is_none() && self.advance(Depth::Mend)?) || has_files)
    }

    /// Fetches all that it lacks of an export.
    pub(super) fn into_export(self) -> Result<Self, Error> {
        self.advance(Depth::Whole).map(|_| Self { shelf: None, ..self })
    }

    fn advance(&self, depth: Depth) -> Result<bool, Error> {
        let Some(Shelf { board, path, progress, .. }) = &self.shelf else { return Ok(false) };
        mirror::advance(board, path, self.expected, depth, progress)
    }
}

/// Has `fill` make the copy in `directory`, or else in a temporary one.
fn place(
    board: &Remote,
    directory: Option<&Path>,
    fill: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<(Directory, Shelf), Error> {
    let (path, scratch) = match directory {
        Some(path) => (path.to_owned(), None),
        None => {
            let scratch = ScratchDir::new_in(std::env::temp_dir())?;
            (scratch.path().join("board"), Some(scratch))
        }
    };
    fill(&path)?;
    let mut files = Directory::open(&path)?;
    files._scratch = scratch;
    Ok((files, Shelf::new(&board.client, &path, &board.progress)))
}

impl Archive for Replica {
    fn open(&self, entry: FileName) -> Result<Option<Box<dyn ReadAt + '_>>, Error> {
        match (&self.part, &self.files, entry) {
            (Some(records), _, FileName::Log | FileName::Head | FileName::Checkpoint(_)) => {
                records.open(entry)
            }
            (_, Some(files), _) => files.open(entry),
            _ => Ok(None),
        }
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        let mut names = match (&self.part, &self.files) {
            (Some(records), _) => records.names()?,
            (_, files) => files.as_ref().map(Directory::names).transpose()?.unwrap_or_default(),
        };
        names.retain(|name| name != SHELF || self.shelf.is_none());
        Ok(names)
    }

    fn fetch(&self, entry: FileName, listing: &Listing) -> Result<(), Error> {
        self.shelf.as_ref().map_or(Ok(()), |shelf| shelf.fetch(entry, listing))
    }

    fn digests(
        &self,
        entry: FileName,
        listing: &Listing,
    ) -> Result<Option<Box<dyn ReadAt + '_>>, Error> {
        self.shelf.as_ref().map_or(Ok(None), |shelf| shelf.digests(entry, listing))
    }

    fn excerpt(&self) -> Option<&Arc<Excerpt>> {
        self.part.as_ref().and_then(PartialLog::excerpt)
    }
}
