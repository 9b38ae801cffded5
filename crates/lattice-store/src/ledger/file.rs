use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::journal::Journal;
use crate::directory::Locked;
use crate::error::At;
use crate::{Access, Error, Ledger, Slot, create_file};

/// A ledger in one owner-only file, which any number of threads and processes may open at once.
///
/// Each call locks the file, reads what others have added, and syncs its own change before it
/// returns. A crash at any point leaves a file that opens. A file that is missing, cut short or
/// damaged is refused; but an older copy put in its place cannot be told from the real one, so
/// **never restore a ledger from a backup**.
pub struct FileLedger {
    path: PathBuf,
    journal: Journal,
}

impl FileLedger {
    /// Makes an empty ledger, and refuses a path that is taken. Do this only when the key that it
    /// guards is made: making one because none was found would undo every refusal.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        create_file(&path, &Journal::empty_file(), Access::PreferOwner)?;
        Self::open(path)
    }

    /// Opens a ledger and checks all of it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = std::path::absolute(&path).at(path.as_ref())?;
        let mut ledger = Self { path, journal: Journal::new() };
        ledger.locked(Journal::catch_up)?;
        Ok(ledger)
    }

    /// The file is opened afresh each time, so that nothing is written to one that was removed.
    fn locked<T>(
        &mut self,
        action: impl FnOnce(&mut Journal, &mut File) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let file = File::options().read(true).write(true).open(&self.path);
        let mut file = file.and_then(Locked::wait_for).at(&self.path)?;
        action(&mut self.journal, &mut file.0).at(&self.path)
    }
}

impl Ledger for FileLedger {
    fn load(&mut self, slot: &Slot) -> Result<Option<Vec<u8>>, Error> {
        self.locked(|journal, file| journal.load(file, slot))
    }

    fn compare_and_swap(
        &mut self,
        slot: &Slot,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, Error> {
        self.locked(|journal, file| journal.compare_and_swap(file, slot, old, new))
    }

    fn path(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

impl fmt::Debug for FileLedger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileLedger").field("path", &self.path).finish_non_exhaustive()
    }
}
