//! Where a board keeps its log and files, and which mirrors it has.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use lattice_store::{DirLock, sync_dir};

use super::at;
#[cfg(feature = "large")]
use crate::store::{Database, Postgres};
use crate::store::{Sqlite, Store};
use crate::{DecodeError, Error, FileStore, VerifyingKey};

const DATABASE: &str = "board.sqlite";
const FILES: &str = "files";

/// Where a board or a mirror keeps what it holds. By default that is all in its directory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Storage {
    /// Holds the log, in place of a SQLite file.
    #[cfg(feature = "large")]
    pub database: Option<Database>,
    /// Holds the files, in place of the folder `files`.
    pub files: Option<FileStore>,
}

pub(super) type OnMirror = Arc<dyn Fn(&str, Option<&Error>) + Send + Sync>;

/// How a board is set up.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where its log and files are.
    pub storage: Storage,
    /// The URLs of its mirrors.
    pub mirrors: Vec<String>,
    /// The URLs of mirrors that it starts without, which must be fewer than half of all. What only
    /// they have is given up. It fills them again once they answer.
    pub without: Vec<String>,
    pub(super) on_mirror: Option<OnMirror>,
}

impl Options {
    /// Has `hear` told the URL of a mirror that begins to fail, with the error, and `None` once it
    /// works again.
    pub fn on_mirror(&mut self, hear: impl Fn(&str, Option<&Error>) + Send + Sync + 'static) {
        self.on_mirror = Some(Arc::new(hear));
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("storage", &self.storage).finish_non_exhaustive()
    }
}

pub(crate) struct Opened {
    pub(crate) directory: PathBuf,
    pub(crate) store: Box<dyn Store>,
    pub(crate) files: FileStore,
    pub(crate) lock: Option<DirLock>,
}

impl Storage {
    /// Takes the sole right to write the log of this key's holder, or begins that log.
    pub(crate) fn open(&self, directory: &Path, key: &VerifyingKey) -> Result<Opened, Error> {
        let lock = Some(DirLock::acquire(directory)?);
        // `files` is made last, so it shows that there was a log, which must not start afresh.
        let folder = directory.join(FILES);
        let store = self.open_store(directory, key, !folder.exists())?;
        if store.saved()?.key != key.as_raw() {
            return Err(store.damaged("it is the log of a board with another key"));
        }
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        sync_dir(directory)?;
        Ok(Opened { directory: directory.to_owned(), store, files: self.files(directory)?, lock })
    }

    /// For reading alone. That takes no lock if the log is in PostgreSQL.
    pub(super) fn open_to_read(
        &self,
        directory: &Path,
        key: &VerifyingKey,
    ) -> Result<Opened, Error> {
        #[cfg(feature = "large")]
        if let Some(database) = &self.database {
            let store = Box::new(Postgres::open(database, None, false)?);
            if store.saved()?.key != key.as_raw() {
                return Err(store.damaged("it is the log of a board with another key"));
            }
            let (directory, files) = (directory.to_owned(), self.files(directory)?);
            return Ok(Opened { directory, store, files, lock: None });
        }
        self.open(directory, key)
    }

    fn open_store(
        &self,
        directory: &Path,
        key: &VerifyingKey,
        may_begin: bool,
    ) -> Result<Box<dyn Store>, Error> {
        #[cfg(feature = "large")]
        if let Some(database) = &self.database {
            return Ok(Box::new(Postgres::open(database, Some(key), may_begin)?));
        }
        let path = directory.join(DATABASE);
        if !may_begin && fs::metadata(&path).map_err(at(&path))?.len() == 0 {
            return Err(at(&path)(DecodeError::invalid("it is empty, so the log is lost")));
        }
        Ok(Box::new(Sqlite::open(&path, key)?))
    }

    fn files(&self, directory: &Path) -> Result<FileStore, Error> {
        self.files.clone().map_or_else(|| FileStore::local(directory.join(FILES)), Ok)
    }
}
