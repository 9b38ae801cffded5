//! Temporary files and folders, which outlive neither an interrupt nor, for long, a kill.
//!
//! Each is listed here while it exists, so that a signal handler can remove it. Each is also locked,
//! so that a later process can tell one that is in use from one whose owner was killed.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};
use std::{io, mem};

use tempfile::NamedTempFile;

const PREFIX: &str = ".lattice-";
const SUFFIX: &str = ".tmp";
const RANDOM_LEN: usize = 6;

static LIVE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static STEPS: RwLock<()> = RwLock::new(());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Holds back [`discard_unfinished`] during a short step that must not be cut in two.
pub(crate) fn uninterrupted() -> RwLockReadGuard<'static, ()> {
    STEPS.read().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every file and folder that this process has started and not committed.
///
/// Call it from the thread that handles SIGINT and SIGTERM, and then end the process: from here on,
/// any thread that starts, commits or drops such a file waits for ever.
pub fn discard_unfinished() {
    mem::forget(STEPS.write());
    let live = lock(&LIVE);
    for path in live.iter() {
        // Other threads still run, and may add to a folder while it is being emptied.
        let _ = (0..8).any(|_| remove(path).is_ok());
    }
    mem::forget(live);
}

/// Removes whatever is at a temporary path when it is dropped.
#[derive(Debug)]
pub(crate) struct Cleanup(PathBuf);

impl Drop for Cleanup {
    fn drop(&mut self) {
        // After a commit there is nothing there. What cannot go now goes with the next sweep.
        let _ = remove(&self.0);
        lock(&LIVE).remove(&self.0);
    }
}

/// Has `create` make a file or folder under a new name in `parent`, and open it.
pub(crate) fn make(
    parent: &Path,
    create: impl Fn(&Path) -> io::Result<File>,
) -> io::Result<(NamedTempFile, Cleanup)> {
    sweep_once(parent);
    let _step = uninterrupted();
    let mut names = tempfile::Builder::new();
    let made =
        names.prefix(PREFIX).suffix(SUFFIX).rand_bytes(RANDOM_LEN).make_in(parent, |name| {
            // Another process may sweep it away before it is locked; that error asks for a new name.
            // Where there are no locks, nothing is swept.
            let file = create(name)?;
            if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !name.exists() {
                return Err(io::ErrorKind::AlreadyExists.into());
            }
            Ok(file)
        })?;
    let cleanup = Cleanup(made.path().to_owned());
    lock(&LIVE).insert(cleanup.0.clone());
    Ok((made, cleanup))
}

/// Removes what killed processes left in a directory, as far as this user can.
pub(crate) fn sweep(directory: &Path) {
    let Ok(entries) = fs::read_dir(directory) else { return };
    for entry in entries.flatten().filter(|entry| is_temporary(&entry.file_name())) {
        // Opening a pipe would wait, and a link is not ours.
        if entry.file_type().is_ok_and(|kind| kind.is_file() || kind.is_dir())
            && let Ok(leftover) = File::open(entry.path())
            && leftover.try_lock().is_ok()
        {
            let _ = remove(&entry.path());
        }
    }
}

/// A sweep for each new file would make the cost of filling a directory quadratic.
fn sweep_once(directory: &Path) {
    const MOST_REMEMBERED: usize = 1024;
    let mut swept = lock(&SWEPT);
    if swept.len() == MOST_REMEMBERED {
        swept.clear();
    }
    if swept.insert(directory.to_owned()) {
        drop(swept);
        sweep(directory);
    }
}

pub(crate) fn is_temporary(name: &OsStr) -> bool {
    let random = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
    random.is_some_and(|random| random.len() == RANDOM_LEN)
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
