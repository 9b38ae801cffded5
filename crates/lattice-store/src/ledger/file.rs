use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use same_file::Handle;

use super::journal::Journal;
use crate::directory::{Locked, parent_of};
use crate::error::At;
use crate::{Access, AtomicFile, Error, Ledger, Slot, create_file, sync_dir};

/// A ledger in one owner-only file, which any number of threads and processes may open at once.
///
/// Each call locks the file, reads what others have added, and syncs its own change before it
/// returns. A crash at any point leaves a file that opens. The file is rewritten once most of it
/// is superseded, so its size follows the slots in use and not the changes made.
///
/// A file that is missing, cut short or damaged is refused. An older copy that is put in its place
/// is refused by those who have it open, but cannot be told from the real one afterwards.
pub struct FileLedger {
    path: PathBuf,
    journal: Journal,
    /// The last generation whose name is known to be on stable storage.
    synced_generation: u64,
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
        Self::read(path.as_ref(), Journal::new())
    }

    /// Shrinks a ledger that is mostly the marks of [`use_once`](Ledger::use_once), by forgetting
    /// those. **What they guarded can then be done again**, so this is only for a ledger whose
    /// protocol no longer relies on them. It needs no memory for them, and all else is kept.
    pub fn prune(path: impl AsRef<Path>) -> Result<(), Error> {
        Self::read(path.as_ref(), Journal::skipping_used()).map(drop)
    }

    fn read(path: &Path, journal: Journal) -> Result<Self, Error> {
        let path = std::path::absolute(path).at(path)?;
        let mut ledger = Self { path, journal, synced_generation: 0 };
        ledger.locked(Journal::catch_up)?;
        Ok(ledger)
    }

    fn locked<T>(
        &mut self,
        action: impl FnOnce(&mut Journal, &mut File) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut file = self.lock().at(&self.path)?;
        let value = action(&mut self.journal, &mut file.0).at(&self.path)?;
        // Whoever put this file in place may have died before syncing its name. A power cut would
        // then bring back the old file, without our changes.
        if self.synced_generation != self.journal.generation() {
            sync_dir(parent_of(&self.path.canonicalize().at(&self.path)?))?;
            self.synced_generation = self.journal.generation();
        }
        if self.journal.is_wasteful() {
            // The old file serves as well, and the next call tries again.
            let _ = self.compact(&file.0);
        }
        Ok(value)
    }

    /// The file is opened afresh each time, so that nothing is written to one that was removed, or
    /// that was replaced while we waited for its lock.
    fn lock(&self) -> io::Result<Locked> {
        loop {
            let file = File::options().read(true).write(true).open(&self.path)?;
            let file = file.lock().map(|()| Locked(file))?;
            if Handle::from_file(file.0.try_clone()?)? == Handle::from_path(&self.path)? {
                return Ok(file);
            }
        }
    }

    fn compact(&self, old: &File) -> Result<(), Error> {
        let mut new = AtomicFile::replace(&self.path, Access::PreferOwner)?;
        // A hard link would live on as a second ledger, and another owner could lock its user out.
        #[cfg(unix)]
        {
            let found = old.metadata()?;
            if std::os::unix::fs::MetadataExt::nlink(&found) > 1 || !new.take_access_of(&found)? {
                return Ok(());
            }
        }
        new.write_all(&self.journal.successor())?;
        new.commit()?;
        // For a link that was made meanwhile.
        Ok(old.set_len(0)?)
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
