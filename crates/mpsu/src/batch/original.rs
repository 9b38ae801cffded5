//! Telling the one original of a batch from its copies. A second use would reuse one-time pads.
//!
//! A batch holds an empty directory, the *marker*, whose inode number and birth time are part of
//! the name under which its ledger grants one run. Moving or reading the batch changes neither. A
//! copy has another marker, even if it is made of hard links, since a directory can have none. And
//! spending removes the marker, so a batch that is restored in the same place has a younger one.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, io, thread};

use lattice_store::{Access, ErrorKind, FileLedger, Ledger, Slot};

use super::{LEDGER, MATERIAL, Manifest, at};
use crate::Error;

const MARKER: &str = "unspent";

/// Makes the material in this directory an original, good for one run.
pub(super) fn mark(directory: &Path, manifest: &Manifest) -> Result<(), Error> {
    lattice_store::create_dir(directory.join(MARKER), Access::Owner)?;
    FileLedger::create(directory.join(LEDGER))?;
    grant(directory, manifest)
}

/// Grants the marker its run, unless it has been granted one.
pub(super) fn grant(directory: &Path, manifest: &Manifest) -> Result<(), Error> {
    match FileLedger::open(directory.join(LEDGER))?.grant(&slot(directory, manifest)?, 1) {
        Err(error) if matches!(error.kind(), ErrorKind::AlreadyUsed) => Ok(()),
        granted => Ok(granted?),
    }
}

/// Where the ledger keeps the batch's run. For a copy, it has nothing there.
pub(super) fn slot(directory: &Path, manifest: &Manifest) -> Result<Slot, Error> {
    if manifest.prepared.is_none() {
        return Ok(Slot::new("mpsu batch", &[&manifest.to_bytes()]));
    }
    let path = directory.join(MARKER);
    let marker = match fs::symlink_metadata(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::Copied),
        found => found.map_err(|error| at(&path, error))?,
    };
    // The device's number is left out, since it may differ after a reboot.
    let born = birth(&marker).duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let fields = [&manifest.to_bytes()[..], &inode(&marker).to_le_bytes(), &born.to_le_bytes()];
    Ok(Slot::new("mpsu batch original", &fields))
}

/// Version 1 has no marker, but its ledger was written last, and a copy that keeps the times of
/// its files was born after that.
pub(super) fn check_times(directory: &Path) -> Result<(), Error> {
    let is_younger = || {
        let material = fs::metadata(directory.join(MATERIAL))?;
        let folder = fs::metadata(directory)?.created().unwrap_or(UNIX_EPOCH);
        let latest = birth(&material).max(material.modified()?).max(folder);
        io::Result::Ok(latest > fs::metadata(directory.join(LEDGER))?.modified()?)
    };
    if is_younger().map_err(|error| at(directory, error))? { Err(Error::Copied) } else { Ok(()) }
}

/// Durably removes the marker and the material.
pub(super) fn destroy(directory: &Path, manifest: &Manifest) -> Result<(), Error> {
    if manifest.prepared.is_some() {
        remove_marker(&directory.join(MARKER)).map_err(|error| at(directory, error))?;
    }
    fs::remove_file(directory.join(MATERIAL)).map_err(|error| at(directory, error))?;
    Ok(lattice_store::sync_dir(directory)?)
}

/// Where times are whole seconds, the next marker could be born in the same one, so that must pass.
fn remove_marker(path: &Path) -> io::Result<()> {
    const SECOND_AND_TICK: Duration = Duration::from_millis(1050);
    let born = birth(&fs::symlink_metadata(path)?);
    if born.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0) {
        thread::sleep(SECOND_AND_TICK.saturating_sub(born.elapsed().unwrap_or_default()));
    }
    fs::remove_dir_all(path)
}

/// A time that no program can set. Without a birth time it is that of the inode's last change,
/// which a change of owner or mode moves too.
fn birth(metadata: &Metadata) -> SystemTime {
    metadata.created().unwrap_or_else(|_| UNIX_EPOCH + changed(metadata))
}

#[cfg(unix)]
fn changed(metadata: &Metadata) -> Duration {
    use std::os::unix::fs::MetadataExt;
    Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
fn changed(_: &Metadata) -> Duration {
    Duration::ZERO
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}

/// A directory with an empty file for each batch that was spent. It lies apart from the batches,
/// so it still tells when their volume is rolled back, markers and all.
#[derive(Debug)]
pub(crate) struct Record(pub(super) PathBuf);

impl Record {
    /// In the user's state directory, if there is one.
    pub(super) fn of_user() -> Option<Self> {
        let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from);
        let chosen = chosen.filter(|path| path.is_absolute());
        let state = chosen.or_else(|| Some(env::home_dir()?.join(".local/state")))?;
        Some(Self(state.join("lattice/spent-batches")))
    }

    fn entry(&self, manifest: &Manifest) -> PathBuf {
        self.0.join(format!("{}-{}", manifest.id, manifest.me + 1))
    }

    pub(super) fn check(&self, manifest: &Manifest) -> Result<(), Error> {
        if self.entry(manifest).exists() { Err(Error::Copied) } else { Ok(()) }
    }

    /// An account that cannot write here, as many services cannot, relies on the marker alone.
    pub(super) fn add(&self, manifest: &Manifest) -> Result<(), Error> {
        let _ = fs::create_dir_all(&self.0);
        match lattice_store::create_file(self.entry(manifest), &[], Access::PreferOwner) {
            Err(error) if matches!(error.kind(), ErrorKind::Exists) => Err(Error::Copied),
            _ => Ok(()),
        }
    }
}
