use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::{fmt, io};

use lattice_store::{Error, ErrorKind, Zeroizing};

use super::Storage;
use crate::lock;

/// [`Storage`] in memory, which can fail in the middle of a write as a machine does.
///
/// It is for tests: a replica that loses its storage counts as one of the faulty.
#[derive(Default)]
pub struct Memory(Mutex<Disk>);

#[derive(Default)]
struct Disk {
    files: BTreeMap<String, Vec<u8>>,
    writes: u64,
    fails_at: Option<u64>,
    /// The change that was under way when it failed.
    interrupted: Option<(String, Change)>,
}

enum Change {
    Write(Vec<u8>),
    Append(Vec<u8>),
    Truncate(usize),
    Remove,
}

impl Memory {
    /// With no file.
    pub fn new() -> Self {
        Self::default()
    }

    /// A backup of its files.
    pub fn copy(&self) -> Self {
        Self(Mutex::new(Disk { files: lock(&self.0).files.clone(), ..Disk::default() }))
    }

    /// The bytes in all its files.
    pub fn size(&self) -> u64 {
        lock(&self.0).files.values().map(|bytes| bytes.len() as u64).sum()
    }

    /// How many changes it has taken.
    pub fn writes(&self) -> u64 {
        lock(&self.0).writes
    }

    /// Takes this many more changes. The next one fails, and so does every call after it.
    pub fn fail_after(&self, writes: u64) {
        let mut disk = lock(&self.0);
        disk.fails_at = Some(disk.writes.saturating_add(writes));
    }

    /// Whether a change has failed since the last [`reboot`](Self::reboot).
    pub fn has_failed(&self) -> bool {
        lock(&self.0).interrupted.is_some()
    }

    /// Works again after a failure. The seed's remainder by 4 decides what is left of the failed
    /// change: all, a part, zeros or nothing.
    pub fn reboot(&self, seed: u64) {
        let mut disk = lock(&self.0);
        let Some((name, change)) = disk.interrupted.take() else { return };
        let change = match (seed % 4, change) {
            (0, change) => change,
            (1, Change::Append(mut bytes)) => {
                bytes.truncate((seed / 4 % (bytes.len() as u64 + 1)) as usize);
                Change::Append(bytes)
            }
            (2, Change::Append(bytes)) => Change::Append(vec![0; bytes.len()]),
            _ => return,
        };
        // An append to a missing file fails whether or not the machine does.
        let _ = disk.apply(name, change);
    }

    fn working(&self) -> Result<MutexGuard<'_, Disk>, Error> {
        Some(lock(&self.0)).filter(|disk| disk.interrupted.is_none()).ok_or_else(failure)
    }

    fn change(&self, name: &str, change: Change) -> Result<(), Error> {
        let (mut disk, name) = (self.working()?, name.to_owned());
        if disk.fails_at == Some(disk.writes) {
            (disk.fails_at, disk.interrupted) = (None, Some((name, change)));
            return Err(failure());
        }
        disk.writes += 1;
        disk.apply(name, change)
    }
}

fn failure() -> Error {
    io::Error::other("the simulated disk has failed").into()
}

fn missing(name: &str) -> Error {
    Error::from(ErrorKind::Missing).at(name)
}

impl Disk {
    fn apply(&mut self, name: String, change: Change) -> Result<(), Error> {
        match (change, self.files.get_mut(&name)) {
            (Change::Write(bytes), _) => drop(self.files.insert(name, bytes)),
            (Change::Remove, _) => drop(self.files.remove(&name)),
            (Change::Append(bytes), Some(file)) => file.extend(bytes),
            (Change::Truncate(len), Some(file)) => file.truncate(len),
            (_, None) => return Err(missing(&name)),
        }
        Ok(())
    }
}

impl Storage for Memory {
    fn read(&self, name: &str) -> Result<Option<Zeroizing<Vec<u8>>>, Error> {
        Ok(self.working()?.files.get(name).cloned().map(Zeroizing::new))
    }

    fn read_range(&self, name: &str, offset: u64, len: usize) -> Result<Vec<u8>, Error> {
        let disk = self.working()?;
        let file = disk.files.get(name).ok_or_else(|| missing(name))?;
        let rest = file.get(offset as usize..).unwrap_or_default();
        Ok(rest[..len.min(rest.len())].to_vec())
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.change(name, Change::Write(bytes.to_vec()))
    }

    fn write_secret(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.write(name, bytes)
    }

    fn append(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.change(name, Change::Append(bytes.to_vec()))
    }

    fn truncate(&self, name: &str, len: u64) -> Result<(), Error> {
        self.change(name, Change::Truncate(len as usize))
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        self.change(name, Change::Remove)
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, Error> {
        let disk = self.working()?;
        let split = disk.files.keys().map(|name| name.rsplit_once('/').unwrap_or(("", name)));
        Ok(split.filter(|(parent, _)| *parent == folder).map(|(_, name)| name.to_owned()).collect())
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(lock(&self.0).files.keys()).finish()
    }
}
