//! New directories, their locks and their free space.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io;
use std::io::ErrorKind::{InvalidInput, Unsupported};
use std::path::Path;

use crate::access::check_modes;
use crate::error::{At, Error, ErrorKind};
use crate::{Access, temporary};

const LOCK_FILE: &str = ".lock";

/// Makes a directory, and any missing parents. An existing directory is accepted only if it is
/// empty, but for [litter](is_litter) and what a killed writer left, which is removed. Unless it is
/// [`Access::Public`] it gets mode 0700 either way; its parents follow the umask.
///
/// Two callers can both be given the same empty directory; a [`DirLock`] keeps them apart.
pub fn create_dir(path: impl AsRef<Path>, access: Access) -> Result<(), Error> {
    // Without a final ".", which `mkdir` refuses.
    let path = path.as_ref().components().as_path();
    create_parents(path)?;
    match access.dir_builder().create(path) {
        // The parent of a directory that was handed to us need not be ours to open.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => {
            adopt(path, access)
        }
        made => made.at(path).and_then(|()| sync_dir(parent_of(path))),
    }
}

pub(crate) fn create_parents(path: &Path) -> Result<(), Error> {
    let parent = parent_of(path);
    let is_missing = |ancestor: &&Path| !ancestor.as_os_str().is_empty() && !ancestor.exists();
    let missing: Vec<&Path> = parent.ancestors().take_while(is_missing).collect();
    if !missing.is_empty() {
        fs::create_dir_all(parent).at(path)?;
    }
    missing.into_iter().try_for_each(|made| sync_dir(parent_of(made)))
}

#[cfg_attr(not(unix), allow(unused_variables, reason = "only Unix has modes"))]
fn adopt(path: &Path, access: Access) -> Result<(), Error> {
    temporary::sweep(path);
    require_empty(path)?;
    #[cfg(unix)]
    if access != Access::Public {
        let closed = fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        // Where modes are ignored, it is each secret file that is refused.
        let has_no_modes = |error: Error| matches!(error.kind(), ErrorKind::ModesIgnored);
        if closed.is_err() && !require_modes(path).is_err_and(has_no_modes) {
            return closed.at(path);
        }
        // Until now, others may have been able to put something there.
        require_empty(path)?;
    }
    Ok(())
}

/// Refuses a directory where [`Access::Owner`] files would be refused, so that a caller learns it
/// before long work. The directory need not exist yet.
pub fn require_modes(directory: impl AsRef<Path>) -> Result<(), Error> {
    let directory = directory.as_ref();
    let create = |name: &Path| Access::Owner.write_options().create_new(true).open(name);
    let existing = nearest_existing(directory);
    let (probe, _cleanup) = temporary::make(existing, create).at(directory)?;
    check_modes(probe.as_file()).at(directory)
}

fn require_empty(path: &Path) -> Result<(), Error> {
    for entry in fs::read_dir(path).at(path)? {
        if !is_litter(&entry.at(path)?.file_name()) {
            return Err(ErrorKind::NotEmpty).at(path);
        }
    }
    Ok(())
}

/// The names in a directory, without its lock, [litter](is_litter) and temporary files. What a
/// killed writer left there is removed.
pub fn list_dir(path: impl AsRef<Path>) -> Result<Vec<String>, Error> {
    let (path, mut names) = (path.as_ref(), Vec::new());
    temporary::sweep(path);
    for entry in fs::read_dir(path).at(path)? {
        let name = entry.at(path)?.file_name();
        if name != LOCK_FILE && !is_litter(&name) && !temporary::is_temporary(&name) {
            names.push(name.to_string_lossy().into_owned());
        }
    }
    Ok(names)
}

/// Whether this is an entry that macOS, Windows, a Linux desktop or a file server adds by itself
/// to the folders and volumes that it sees, such as `.DS_Store`.
pub fn is_litter(name: &OsStr) -> bool {
    const NAMES: [&str; 17] = [
        "$recycle.bin",
        ".appledouble",
        ".directory",
        ".documentrevisions-v100",
        ".ds_store",
        ".fseventsd",
        ".localized",
        ".spotlight-v100",
        ".temporaryitems",
        ".trashes",
        "@eadir",
        "__macosx",
        "desktop.ini",
        "icon\r",
        "lost+found",
        "system volume information",
        "thumbs.db",
    ];
    let name = name.to_string_lossy().to_ascii_lowercase();
    NAMES.contains(&name.as_str()) || name.starts_with("._") || name.starts_with(".trash-")
}

/// Puts a directory's list of entries on stable storage, as is needed after a rename or removal.
/// It does nothing where there is no such call: outside Unix, and on some network file systems.
pub fn sync_dir(path: impl AsRef<Path>) -> Result<(), Error> {
    let path = path.as_ref();
    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(path).at(path)?.sync_all() {
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        synced => synced.at(path),
    }
}

/// The bytes that this user may still write on the file system where `path` is, or would be made.
pub fn available_space(path: impl AsRef<Path>) -> Result<u64, Error> {
    let path = path.as_ref();
    crate::space::available(nearest_existing(path)).at(path)
}

fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."))
}

/// The directory that holds `path`, which is `.` for a bare name.
pub fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The sole right to work in a directory, held until this value is dropped or its process ends.
///
/// The lock is the operating system's, on the empty file `.lock` in the directory. That file stays
/// afterwards and means nothing by itself, so a crash never leaves a stale lock.
#[derive(Debug)]
#[must_use = "the lock is released when this is dropped"]
pub struct DirLock {
    _file: Locked,
}

impl DirLock {
    /// Takes the lock, or fails at once with [`ErrorKind::InUse`].
    pub fn acquire(directory: impl AsRef<Path>) -> Result<Self, Error> {
        let directory = directory.as_ref();
        let file = Access::Owner.write_options().create(true).open(directory.join(LOCK_FILE));
        let file = file.at(directory)?;
        match file.try_lock() {
            Ok(()) => Ok(Self { _file: Locked(file) }),
            Err(TryLockError::WouldBlock) => Err(ErrorKind::InUse).at(directory),
            Err(TryLockError::Error(error)) => Err(error).at(directory),
        }
    }
}

/// A file with an exclusive lock on it.
#[derive(Debug)]
pub(crate) struct Locked(pub(crate) File);

impl Drop for Locked {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread forked shares the descriptor.
        let _ = self.0.unlock();
    }
}
