//! Files that appear whole or not at all, and survive a power cut once they have appeared.

use std::fs::{self, File};
use std::io::ErrorKind::{NotFound, PermissionDenied, Unsupported};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::access::{Access, check_modes};
use crate::directory::{parent_of, sync_dir};
use crate::error::{At, Error, ErrorKind};
use crate::temporary::{self, Cleanup};

/// A file above this size is kept out of the page cache. It would push out what its writer still
/// reads, and the kernel takes longer to find new pages than to use the same ones again.
const MOST_CACHED_BYTES: u64 = 256 << 20;
const EVICTION_STEP: u64 = 32 << 20;

/// A file that is streamed to a temporary name beside its path, and moved there by
/// [`commit`](Self::commit). Dropping it instead leaves nothing behind, and what a kill leaves
/// goes when the next process writes in that directory.
///
/// Writes are not buffered, so that no copy of a secret stays in memory. Wrap it in a
/// [`BufWriter`](std::io::BufWriter) for many small writes. On Linux, a file that grows past
/// 256 MiB is synced as it goes, and leaves the page cache.
#[derive(Debug)]
#[must_use = "the file is discarded unless it is committed"]
pub struct AtomicFile {
    temporary: NamedTempFile,
    _cleanup: Cleanup,
    path: PathBuf,
    replaces: bool,
    /// A `BufWriter` that is dropped hides its last write's error, so it is remembered here.
    failure: Option<io::ErrorKind>,
    /// The bytes that may still be written before the next eviction.
    cache_room: u64,
    position: u64,
    /// Where the written bytes end. Room that is reserved may lie beyond.
    len: u64,
}

impl AtomicFile {
    /// Starts a file that will never take the place of anything, not even of a dangling symbolic
    /// link. The path is checked now, to fail early, and again in the same step as the move.
    pub fn create(path: impl AsRef<Path>, access: Access) -> Result<Self, Error> {
        let path = path.as_ref();
        match path.symlink_metadata() {
            Ok(_) => Err(ErrorKind::Exists).at(path),
            Err(error) if error.kind() == NotFound => Self::start(path, access, false),
            Err(error) => Err(error).at(path),
        }
    }

    /// Starts a file that takes the place of the one at `path`, if there is one. A symbolic link is
    /// followed, so that no old copy stays behind it. Devices, pipes and directories are refused.
    pub fn replace(path: impl AsRef<Path>, access: Access) -> Result<Self, Error> {
        let path = path.as_ref();
        match path.symlink_metadata() {
            Ok(found) if found.is_file() => Self::start(path, access, true),
            Ok(_) if path.is_file() => Self::start(&path.canonicalize().at(path)?, access, true),
            Ok(_) => Err(Error::invalid_input("not a regular file")).at(path),
            Err(error) if error.kind() == NotFound => Self::start(path, access, true),
            Err(error) => Err(error).at(path),
        }
    }

    fn start(path: &Path, access: Access, replaces: bool) -> Result<Self, Error> {
        let spelling = path.as_os_str().as_encoded_bytes();
        if !path.file_name().is_some_and(|name| spelling.ends_with(name.as_encoded_bytes())) {
            return Err(Error::invalid_input("the path does not end in a file name")).at(path);
        }
        let create = |name: &Path| access.write_options().create_new(true).open(name);
        let (temporary, _cleanup) = temporary::make(parent_of(path), create).at(path)?;
        if access == Access::Owner {
            check_modes(temporary.as_file()).at(path)?;
        }
        // One command under `sudo` must not take a file from its owner. Only root can give it back.
        #[cfg(unix)]
        if let Ok(old) = path.metadata() {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(temporary.as_file(), Some(old.uid()), Some(old.gid()));
        }
        Ok(Self {
            temporary,
            _cleanup,
            path: path.to_owned(),
            replaces,
            failure: None,
            cache_room: MOST_CACHED_BYTES,
            position: 0,
            len: 0,
        })
    }

    /// Where the file will appear.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes room on the disk for a file of `len` bytes now, so that writing them later cannot
    /// find it full. The commit gives back what is unused. A file system that cannot set room
    /// aside is only asked whether it has that much.
    pub fn reserve(&mut self, len: u64) -> Result<(), Error> {
        // Asking for too much would fill the disk for everyone before it failed.
        if len.saturating_sub(self.len) > crate::available_space(self.temporary.path())? {
            return Err(io::Error::from(io::ErrorKind::StorageFull)).at(&self.path);
        } else if len <= self.len {
            return Ok(());
        }
        match crate::space::allocate(self.temporary.as_file(), len) {
            Err(error) if error.kind() == Unsupported => Ok(()),
            allocated => allocated.at(&self.path),
        }
    }

    /// Syncs the file, moves it into place and syncs its directory. If any write failed, so does this.
    pub fn commit(self) -> Result<(), Error> {
        self.sync()?;
        let _step = temporary::uninterrupted();
        sync_dir(parent_of(&self.move_into_place()?))
    }

    /// Commits two new files, and takes the first back if the second is refused.
    ///
    /// A crash can leave the first without the second, so the secret half of a key pair goes
    /// first. Both files must come from [`create`](Self::create), as a replacement cannot be
    /// taken back.
    pub fn commit_pair(first: Self, second: Self) -> Result<(), Error> {
        if let Some(file) = [&first, &second].into_iter().find(|file| file.replaces) {
            return Err(Error::invalid_input("a pair cannot replace a file")).at(&file.path);
        }
        first.sync()?;
        second.sync()?;
        let _step = temporary::uninterrupted();
        let first_path = first.move_into_place()?;
        match sync_dir(parent_of(&first_path)).and_then(|()| second.move_into_place()) {
            Ok(second_path) => sync_dir(parent_of(&second_path)),
            Err(refusal) => {
                fs::remove_file(&first_path).at(&first_path)?;
                sync_dir(parent_of(&first_path))?;
                Err(refusal)
            }
        }
    }

    /// Takes on the mode of the file that it replaces, and says whether it then has that file's
    /// owner and group too.
    #[cfg(unix)]
    pub(crate) fn take_access_of(&self, old: &fs::Metadata) -> io::Result<bool> {
        use std::os::unix::fs::MetadataExt;
        let file = self.temporary.as_file();
        let _ = file.set_permissions(old.permissions());
        let access = |found: &fs::Metadata| (found.uid(), found.gid(), found.mode());
        Ok(access(&file.metadata()?) == access(old))
    }

    fn filled(mut self, bytes: &[u8]) -> Result<Self, Error> {
        self.write_all(bytes).at(&self.path)?;
        Ok(self)
    }

    fn sync(&self) -> Result<(), Error> {
        if let Some(kind) = self.failure {
            return Err(io::Error::new(kind, format!("an earlier write failed: {kind}")))
                .at(&self.path);
        }
        let file = self.temporary.as_file();
        file.set_len(self.len).and_then(|()| file.sync_all()).at(&self.path)
    }

    fn write_through_cache(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.temporary.as_file();
        if self.cache_room == 0 {
            #[cfg(target_os = "linux")]
            {
                // Only pages that are on the disk can go. The advice may be refused at no cost.
                file.sync_data()?;
                let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
            }
            self.cache_room = EVICTION_STEP;
        }
        let written = file.write(bytes)?;
        self.cache_room = self.cache_room.saturating_sub(written as u64);
        self.position += written as u64;
        self.len = self.len.max(self.position);
        Ok(written)
    }

    fn move_into_place(self) -> Result<PathBuf, Error> {
        let moved = if self.replaces {
            self.temporary.persist(&self.path).map_err(Into::into)
        } else {
            move_over_nothing(self.temporary, &self.path)
        };
        moved.at(&self.path)?;
        Ok(self.path)
    }
}

fn move_over_nothing(temporary: NamedTempFile, path: &Path) -> io::Result<File> {
    match temporary.persist_noclobber(path) {
        // Some exFAT drivers have neither hard links nor a rename that refuses. There an empty
        // file claims the name first.
        Err(refusal) if matches!(refusal.error.kind(), PermissionDenied | Unsupported) => {
            drop(File::create_new(path)?);
            Ok(refusal.file.persist(path)?)
        }
        moved => Ok(moved?),
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_through_cache(bytes).inspect_err(|error| {
            if error.kind() != io::ErrorKind::Interrupted {
                self.failure = Some(error.kind());
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        let position = match position {
            SeekFrom::End(offset) => SeekFrom::Start(
                self.len.checked_add_signed(offset).ok_or(io::ErrorKind::InvalidInput)?,
            ),
            other => other,
        };
        self.position = self.temporary.as_file().seek(position)?;
        Ok(self.position)
    }
}

/// Writes a new file, and refuses a path that is taken. See [`AtomicFile::create`].
pub fn create_file(path: impl AsRef<Path>, bytes: &[u8], access: Access) -> Result<(), Error> {
    AtomicFile::create(path, access.for_contents(bytes))?.filled(bytes)?.commit()
}

/// Writes a file in place of the old one, if there is one. See [`AtomicFile::replace`].
pub fn replace_file(path: impl AsRef<Path>, bytes: &[u8], access: Access) -> Result<(), Error> {
    AtomicFile::replace(path, access.for_contents(bytes))?.filled(bytes)?.commit()
}

/// Writes a new owner-only file and a new public one. If either is refused, neither is left.
pub fn create_pair(
    secret_path: impl AsRef<Path>,
    secret: &[u8],
    public_path: impl AsRef<Path>,
    public: &[u8],
) -> Result<(), Error> {
    let secret_file = AtomicFile::create(secret_path, Access::Owner.for_contents(secret))?;
    let public_file = AtomicFile::create(public_path, Access::Public)?;
    let resolved = |path: &Path| {
        let directory = parent_of(path).canonicalize().at(path)?;
        Ok::<_, Error>((directory, path.file_name().map(ToOwned::to_owned)))
    };
    if resolved(&secret_file.path)? == resolved(&public_file.path)? {
        let error = Error::invalid_input("the secret and the public file need different paths");
        return Err(error.at(&public_file.path));
    }
    AtomicFile::commit_pair(secret_file.filled(secret)?, public_file.filled(public)?)
}
