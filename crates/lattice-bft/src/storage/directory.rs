use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use lattice_store::{
    Access, DirLock, Error, ErrorKind, Zeroizing, create_dir, list_dir, parent_of, read_file,
    replace_file, sync_dir,
};

use super::Storage;

/// Far above any file that is read whole.
const MAX_FILE_LEN: usize = 1 << 30;

/// [`Storage`] in a directory, which is locked for as long as this value lives.
#[derive(Debug)]
pub struct Directory {
    path: PathBuf,
    _lock: DirLock,
}

impl Directory {
    /// Locks the directory, and first makes it, for its owner alone, if it is missing or empty.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        match create_dir(path, Access::Owner) {
            Err(error) if !matches!(error.kind(), ErrorKind::NotEmpty) => Err(error),
            _ => Ok(Self { path: path.to_owned(), _lock: DirLock::acquire(path)? }),
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn replace(&self, name: &str, bytes: &[u8], access: Access) -> Result<(), Error> {
        let path = self.path.join(name);
        // Were the directory itself made again, a wiped replica would go on as if it were whole.
        if self.path.is_dir() && !parent_of(&path).exists() {
            create_dir(parent_of(&path), Access::Owner)?;
        }
        replace_file(path, bytes, access)
    }

    fn with_path<T>(
        &self,
        name: &str,
        act: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T, Error> {
        let path = self.path.join(name);
        act(&path).map_err(|error| Error::from(error).at(path))
    }
}

fn unless_missing<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Missing) => Ok(None),
        result => result.map(Some),
    }
}

impl Storage for Directory {
    fn read(&self, name: &str) -> Result<Option<Zeroizing<Vec<u8>>>, Error> {
        unless_missing(read_file(self.path.join(name), MAX_FILE_LEN))
    }

    fn read_range(&self, name: &str, offset: u64, len: usize) -> Result<Vec<u8>, Error> {
        self.with_path(name, |path| {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            file.seek(SeekFrom::Start(offset))?;
            file.take(len as u64).read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.replace(name, bytes, Access::PreferOwner)
    }

    fn write_secret(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.replace(name, bytes, Access::Owner)
    }

    fn append(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.with_path(name, |path| {
            let mut file = File::options().append(true).open(path)?;
            file.write_all(bytes).and_then(|()| file.sync_data())
        })
    }

    fn truncate(&self, name: &str, len: u64) -> Result<(), Error> {
        self.with_path(name, |path| {
            let file = File::options().write(true).open(path)?;
            file.set_len(len).and_then(|()| file.sync_all())
        })
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        match unless_missing(self.with_path(name, |path| fs::remove_file(path)))? {
            Some(()) => sync_dir(parent_of(&self.path.join(name))),
            None => Ok(()),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, Error> {
        let path = self.path.join(folder);
        let mut names = unless_missing(list_dir(&path))?.unwrap_or_default();
        names.retain(|name| !path.join(name).is_dir());
        names.sort();
        Ok(names)
    }
}
