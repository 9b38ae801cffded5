//! Telling the one original of a batch from its copies. A second use would reuse one-time pads.
//!
//! A batch holds a directory, the *marker*, whose inode number and birth time are part of
//! the name under which its ledger grants one run. Moving or reading the batch changes neither. A
//! copy has another marker, even if it is made of hard links, since a directory can have none. And
//! spending removes the marker, so a batch that is restored in the same place has a younger one.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, io, thread};

use lattice_store::{Access, AtomicFile, ErrorKind, FileLedger, Ledger, Slot};

use super::{LEDGER, MATERIAL, Manifest, at};
use crate::Error;

const MARKER: &str = "unspent";

/// Makes the material in this directory an original, good for one run.
pub(super) fn mark(directory: &Path, manifest: &Manifest) -> Result<(), Error> {
    lattice_store::create_dir(directory.join(MARKER), Access::Owner)?;
    // People and programs tidy empty directories and files away.
    let text = b"This batch runs only while this directory is the one that was made for it.\n";
    lattice_store::create_file(directory.join(MARKER).join("keep"), text, Access::Owner)?;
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
    let fields = [&manifest.to_bytes()[..], &inode(&marker).0.to_le_bytes(), &born.to_le_bytes()];
    Ok(Slot::new("mpsu batch original", &fields))
}

/// Version 1 has no marker, but its ledger was made after all else was written. A copy shows no
/// fault if it has fresh times in that order: an original's steps may all fit into one clock tick.
pub(super) fn check_times(directory: &Path) -> Result<(), Error> {
    let is_younger = || {
        let material = fs::metadata(directory.join(MATERIAL))?;
        let ledger = fs::metadata(directory.join(LEDGER))?;
        let folder = fs::metadata(directory)?.created().unwrap_or(UNIX_EPOCH);
        let latest = birth(&material).max(material.modified()?).max(folder);
        io::Result::Ok(latest > birth(&ledger).min(ledger.modified()?))
    };
    if is_younger().map_err(|error| at(directory, error))? { Err(Error::Copied) } else { Ok(()) }
}

/// Refuses a batch that [`destroy`] would fail on, once it had been spent.
pub(super) fn check_writable(directory: &Path) -> Result<(), Error> {
    // A probe in the marker would move its change time, which may stand for its birth.
    let marker = directory.join(MARKER);
    let (path, error) = match AtomicFile::create(directory.join("probe"), Access::PreferOwner) {
        Err(error) => (directory, error.kind().to_string()),
        Ok(_) if fs::metadata(&marker).is_ok_and(|found| found.permissions().readonly()) => {
            (&*marker, "it is read-only".to_owned())
        }
        Ok(_) => return Ok(()),
    };
    let reason = format!("a run must be able to write here, to delete the batch: {error}");
    Err(at(path, io::Error::new(io::ErrorKind::PermissionDenied, reason)))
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
    metadata.created().unwrap_or_else(|_| UNIX_EPOCH + inode(metadata).1)
}

/// The inode's number, and the time of its last change.
#[cfg(unix)]
fn inode(metadata: &Metadata) -> (u64, Duration) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32))
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> (u64, Duration) {
    (0, Duration::ZERO)
}

/// A directory with an empty file for each batch that was spent. It lies apart from the batches,
/// so it still tells when their volume is rolled back, markers and all.
#[derive(Debug)]
pub(super) struct SpentRecord(pub(super) Option<PathBuf>);

impl SpentRecord {
    /// In the user's state directory, if there is one.
    pub(super) fn of_user() -> Self {
        let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from);
        let chosen = chosen.filter(|path| path.is_absolute());
        let state = chosen.or_else(|| Some(env::home_dir()?.join(".local/state")));
        Self(state.map(|state| state.join("lattice/spent-batches")))
    }

    /// Refuses what [`add`](Self::add) would refuse, and tells whether it would note the batch.
    pub(super) fn check(&self, manifest: &Manifest) -> Result<bool, Error> {
        self.write(manifest, |_discarded| Ok(()))
    }

    pub(super) fn add(&self, manifest: &Manifest) -> Result<(), Error> {
        self.write(manifest, AtomicFile::commit).map(drop)
    }

    /// An account that cannot write here, as many services cannot, relies on the marker alone.
    fn write(
        &self,
        manifest: &Manifest,
        finish: fn(AtomicFile) -> Result<(), lattice_store::Error>,
    ) -> Result<bool, Error> {
        let written = self.0.as_ref().map(|directory| {
            let _ = fs::create_dir_all(directory);
            let entry = directory.join(format!("{}-{}", manifest.id, manifest.me + 1));
            AtomicFile::create(entry, Access::PreferOwner).and_then(finish)
        });
        match written {
            Some(Ok(())) => Ok(true),
            Some(Err(error)) if matches!(error.kind(), ErrorKind::Exists) => Err(Error::Copied),
            _ if manifest.prepared.is_none() => Err(Error::NoRecord),
            _ => Ok(false),
        }
    }
}
