//! Where a board's log, files and checkpoints lie: in [`Memory`], or in a [`Directory`].

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lattice_store::{Access, AtomicFile, ScratchDir, create_dir, create_file, sync_dir};

use crate::Error;
use crate::storage::same_entry;
pub use crate::storage::{
    Archive, ArchiveMut, Excerpt, FileName, Listing, Memory, MemoryDraft, ReadAt,
};

/// An export: a flat directory with one plain file for each [`FileName`].
#[derive(Debug)]
pub struct Directory {
    path: PathBuf,
    /// The temporary directory that it lies in, if any, which is removed with it.
    pub(crate) _scratch: Option<ScratchDir>,
}

impl Directory {
    /// Makes a directory for a new board. An existing one is accepted only if it is empty.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        create_dir(&path, Access::Public)?;
        let directory = Self::open(path)?;
        // Of two processes that both found it empty, only one gets the log.
        create_file(directory.path_of(FileName::Log), &[], Access::Public)?;
        Ok(directory)
    }

    /// Opens an export.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        fs::read_dir(path).map_err(at(path))?;
        Ok(Self { path: path.to_owned(), _scratch: None })
    }

    fn path_of(&self, entry: FileName) -> PathBuf {
        self.path.join(entry.to_string())
    }
}

/// Names the path in an error.
pub(crate) fn at<E: Into<lattice_store::Error>>(path: &Path) -> impl Fn(E) -> Error + use<E> {
    let path = path.to_owned();
    move |error| error.into().at(&path).into()
}

/// Writes to a file, and names it in an error.
pub(crate) fn write_to(file: &mut AtomicFile, bytes: &[u8]) -> io::Result<usize> {
    let written = file.write(bytes);
    written.map_err(|error| {
        io::Error::new(error.kind(), format!("{}: {error}", file.path().display()))
    })
}

pub(crate) fn open_file(path: PathBuf, entry: FileName) -> Result<Option<Box<dyn ReadAt>>, Error> {
    let size = match fs::metadata(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(at(&path)(error)),
        // Opening a pipe would wait for ever.
        Ok(found) if !found.is_file() => {
            return Err(Error::damaged(entry, "it is not a regular file"));
        }
        Ok(found) => found.len(),
    };
    let file = File::open(&path).map_err(at(&path))?;
    Ok(Some(Box::new(OpenFile { file: file.into(), size, path })))
}

impl Archive for Directory {
    fn open(&self, entry: FileName) -> Result<Option<Box<dyn ReadAt + '_>>, Error> {
        open_file(self.path_of(entry), entry)
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        let name = |found: fs::DirEntry| found.file_name().to_string_lossy().into_owned();
        let list = || fs::read_dir(&self.path)?.map(|found| found.map(name)).collect();
        io::Result::map_err(list(), at(&self.path))
    }
}

impl ArchiveMut for Directory {
    type Draft = DirectoryDraft;

    fn draft(&self, entry: FileName) -> Result<DirectoryDraft, Error> {
        Ok(DirectoryDraft {
            entry,
            file: AtomicFile::replace(self.path_of(entry), Access::Public)?,
        })
    }

    fn reserve(&self, draft: &mut DirectoryDraft, len: u64) -> Result<(), Error> {
        Ok(draft.file.reserve(len)?)
    }

    fn commit(&mut self, entry: FileName, draft: DirectoryDraft) -> Result<(), Error> {
        same_entry(draft.entry, entry)?;
        Ok(draft.file.commit()?)
    }

    fn remove(&mut self, entry: FileName) -> Result<(), Error> {
        let path = self.path_of(entry);
        fs::remove_file(&path).map_err(at(&path))?;
        Ok(sync_dir(&self.path)?)
    }

    fn append(&mut self, records: &[&[u8]]) -> Result<(), Error> {
        let path = self.path_of(FileName::Log);
        let write = || {
            let mut log = File::options().append(true).open(&path)?;
            records.iter().try_for_each(|record| log.write_all(record))?;
            log.sync_data()
        };
        write().map_err(at(&path))
    }
}

/// An entry of a [`Directory`] that is being written.
#[derive(Debug)]
pub struct DirectoryDraft {
    entry: FileName,
    file: AtomicFile,
}

impl Write for DirectoryDraft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        write_to(&mut self.file, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

struct OpenFile {
    /// Without positioned reads, threads take turns with the one cursor.
    #[cfg(not(unix))]
    file: std::sync::Mutex<File>,
    #[cfg(unix)]
    file: Box<File>,
    size: u64,
    path: PathBuf,
}

impl ReadAt for OpenFile {
    fn size(&self) -> u64 {
        self.size
    }

    #[cfg(target_os = "linux")]
    fn prefetch(&self, offset: u64, length: u64) {
        use rustix::fs::{Advice, fadvise};
        // If the advice is refused, the read only takes longer.
        let _ = fadvise(&*self.file, offset, std::num::NonZero::new(length), Advice::WillNeed);
    }

    #[cfg(unix)]
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        use std::os::unix::fs::FileExt;
        self.file.read_exact_at(buffer, offset).map_err(at(&self.path))
    }

    #[cfg(not(unix))]
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        use std::io::{Read, Seek};
        let mut file = self.file.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let moved = file.seek(io::SeekFrom::Start(offset));
        moved.and_then(|_| file.read_exact(buffer)).map_err(at(&self.path))
    }
}
