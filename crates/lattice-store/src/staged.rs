//! Directories that appear whole or not at all, and scratch folders.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::directory::{create_parents, parent_of};
use crate::error::{At, Error, ErrorKind};
use crate::temporary::{self, Cleanup};
use crate::{Access, create_dir, sync_dir};

/// A hidden folder that is removed, with all that it holds, when this value is dropped or by
/// [`discard_unfinished`](crate::discard_unfinished). If its process is killed, it goes when the
/// next one writes beside it.
#[derive(Debug)]
#[must_use = "the folder is removed when this is dropped"]
pub struct ScratchDir {
    _cleanup: Cleanup,
    locked: tempfile::NamedTempFile,
}

impl ScratchDir {
    /// Makes one in `parent`, for its owner alone.
    pub fn new_in(parent: impl AsRef<Path>) -> Result<Self, Error> {
        let parent = parent.as_ref();
        Self::with_access(parent, Access::Owner).at(parent)
    }

    fn with_access(parent: &Path, access: Access) -> io::Result<Self> {
        let (locked, _cleanup) = temporary::make(parent, |name| {
            access.dir_builder().create(name)?;
            // If a sweep has taken it already, this error asks for a new name.
            File::open(name).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => io::ErrorKind::AlreadyExists.into(),
                _ => error,
            })
        })?;
        Ok(Self { _cleanup, locked })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.locked.path()
    }
}

/// A directory that is filled in a [`ScratchDir`], and moved to its path by
/// [`commit`](Self::commit). Until then the path stays free for another attempt.
#[derive(Debug)]
#[must_use = "the contents are discarded unless they are committed"]
pub struct AtomicDir {
    staging: ScratchDir,
    path: PathBuf,
    /// An existing directory may be a mount point or someone's working directory, so it stays, and
    /// the entries move into it.
    existed: bool,
}

impl AtomicDir {
    /// Starts a directory at a path that [`create_dir`] would accept.
    pub fn create(path: impl AsRef<Path>, access: Access) -> Result<Self, Error> {
        let path = path.as_ref().components().as_path();
        let existed = path.symlink_metadata().is_ok();
        if existed {
            create_dir(path, access)?;
        } else {
            create_parents(path)?;
        }
        temporary::sweep(parent_of(path));
        let parent = if existed { path } else { parent_of(path) };
        let staging = ScratchDir::with_access(parent, access).at(path)?;
        Ok(Self { staging, path: path.to_owned(), existed })
    }

    /// Where to write the contents.
    pub fn staging(&self) -> &Path {
        self.staging.path()
    }

    /// Where they will appear.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Moves the contents into place, which their writers must have synced.
    ///
    /// A new directory appears in one step. An existing one takes a step for each entry, and only
    /// a kill or a power cut comes between those.
    pub fn commit(self) -> Result<(), Error> {
        let (staging, path) = (self.staging(), self.path());
        sync_dir(staging)?;
        let _step = temporary::uninterrupted();
        if !self.existed {
            fs::rename(staging, path).at(path)?;
            return sync_dir(parent_of(path));
        }
        let entries: io::Result<Vec<_>> = fs::read_dir(staging).and_then(Iterator::collect);
        let entries = entries.at(path)?;
        let target = |entry: &fs::DirEntry| path.join(entry.file_name());
        if entries.iter().any(|entry| target(entry).symlink_metadata().is_ok()) {
            return Err(ErrorKind::NotEmpty).at(path);
        }
        entries.iter().try_for_each(|entry| fs::rename(entry.path(), target(entry))).at(path)?;
        sync_dir(path)
    }
}
