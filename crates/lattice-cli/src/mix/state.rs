//! What the state directories of officials and voters have in common.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lattice_store::{Access, DirLock, create_dir, is_litter, sync_dir};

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
        let is_left =
            |name: &String| name == ".lock" || is_temporary(name) || leftovers.contains(&&**name);
        if !(path.join(".lock").exists() && names_in(path)?.iter().all(is_left)) {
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

fn is_temporary(name: &str) -> bool {
    name.starts_with(".lattice-") && name.ends_with(".tmp")
}

pub(super) fn names_in(path: &Path) -> Result<Vec<String>, Failure> {
    let entries: io::Result<Vec<_>> = fs::read_dir(path).and_then(Iterator::collect);
    let names =
        entries.map_err(|error| Failure::io(path, &error))?.into_iter().map(|it| it.file_name());
    Ok(names.filter(|name| !is_litter(name)).map(|name| name.to_string_lossy().into()).collect())
}
