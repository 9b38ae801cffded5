//! What the state directories of officials and voters have in common.

use std::fs;
use std::path::{Path, PathBuf};

use lattice_store::{Access, DirLock, create_dir, sync_dir};

use crate::failure::Failure;

/// A state directory that this process alone may use.
pub(super) struct StateDir {
    path: PathBuf,
    _lock: DirLock,
}

impl StateDir {
    /// Takes the lock, and clears away the half-written files of a run that was killed.
    pub(super) fn lock(path: &Path) -> Result<Self, Failure> {
        let state = Self { path: path.to_owned(), _lock: DirLock::acquire(path)? };
        for name in names_in(path)?.iter().filter(|name| is_temporary(name)) {
            state.remove(name)?;
        }
        Ok(state)
    }

    /// Makes the directory, or takes over one in which a killed run left only `leftovers`.
    pub(super) fn create(path: &Path, leftovers: &[&str]) -> Result<Self, Failure> {
        let is_left =
            |name: &String| name == ".lock" || is_temporary(name) || leftovers.contains(&&**name);
        if !(path.join(".lock").exists() && names_in(path)?.iter().all(is_left)) {
            create_dir(path, Access::Owner)?;
        }
        Self::lock(path)
    }

    pub(super) fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    pub(super) fn names(&self) -> Result<Vec<String>, Failure> {
        names_in(&self.path)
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

fn is_temporary(name: &str) -> bool {
    name.starts_with(".lattice-") && name.ends_with(".tmp")
}

fn names_in(path: &Path) -> Result<Vec<String>, Failure> {
    let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    let names = fs::read_dir(path).and_then(|list| list.map(|entry| entry.map(name)).collect());
    names.map_err(|error| Failure::io(path, &error))
}
