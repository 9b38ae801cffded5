//! Keeps files out of the page cache, so that a small election reads from disk as a large one must.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

/// A mixer reads a list again within seconds, even in a small election.
const BETWEEN_SWEEPS: Duration = Duration::from_millis(200);
/// Smaller files are keys, ledgers and checkpoints, which would stay in memory at any size.
const LEAST_BYTES: u64 = 1 << 20;

/// Drops the pages of all files under some directories, again and again until it is dropped.
pub(super) struct Sweeper {
    _alive: Sender<()>,
}

impl Sweeper {
    pub(super) fn start(directories: Vec<PathBuf>) -> Self {
        let (alive, dropped) = mpsc::channel();
        thread::spawn(move || {
            while dropped.recv_timeout(BETWEEN_SWEEPS) == Err(RecvTimeoutError::Timeout) {
                directories.iter().for_each(|directory| sweep(directory));
            }
        });
        Self { _alive: alive }
    }
}

/// Files come and go meanwhile, so errors are passed over. The tables show what was read from disk.
fn sweep(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let Ok(found) = entry.metadata() else { continue };
        if found.is_dir() {
            sweep(&entry.path());
        } else if found.is_file()
            && found.len() >= LEAST_BYTES
            && let Ok(file) = File::open(entry.path())
        {
            evict(&file);
        }
    }
}

/// A page that is not yet on disk is written now, and dropped by the next sweep.
#[cfg(target_os = "linux")]
fn evict(file: &File) {
    _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}

#[cfg(not(target_os = "linux"))]
fn evict(_: &File) {}
