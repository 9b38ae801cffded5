//! What the state directories of officials and voters have in common.

use std::fs;
use std::path::{Path, PathBuf};

use lattice_store::{Access, DirLock, create_dir, list_dir, sync_dir};

use crate::failure::Failure;

/// A state directory that this process alone may use.
pub(super) struct StateDir {
    path: PathBuf,
    _lock: DirLock,
}

impl StateDir {
    pub(super) fn lock(path: &Path) -> Result<Self, Failure> {
        Ok(Self { path: path.to_owned(), _lock: DirLock::acquire(path)? })
    }

    /// Makes the directory, or takes over one in which a killed run left only `leftovers`.
    pub(super) fn create(path: &Path, leftovers: &[&str]) -> Result<Self, Failure> {
        let is_left = |name: &String| leftovers.contains(&&**name);
        if !(path.join(".lock").exists() && list_dir(path)?.iter().all(is_left)) {
            create_dir(path, Access::PreferOwner)?;
        }
        Self::lock(path)
    }

    pub(super) fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    /// Removes a file, if it is there.
    pub(super) fn remove(&self, name: &str) -> Result<(), Failure> {
        let path = self.join(name);
        if path.exists() {
            fs::remove_file(&path).map_err(|error| Failure::io(&path, &error))?;
            sync_dir(&self.path)?;
        }
        Ok(())
    }
}
