//! What the state directories of officials and voters have in common.

use std::fs;
use std::path::{Path, PathBuf};

use lattice_store::{
    Access, DirLock, Sealed, create_dir, create_file, list_dir, read_file, sync_dir,
};
use lattice_wire::Message;
use zeroize::Zeroizing;

use super::armor;
use crate::archive::at;
use crate::audit::Receipt;
use crate::{Error, system_rng};

/// Well above any of their small files, so that one of another kind is named as that.
pub(super) const FILE_LIMIT: usize = 16 << 20;
/// How the names of saved checkpoints begin.
pub(super) const EVIDENCE: &str = "evidence";

/// A state directory that this process alone may use.
pub(super) struct StateDir {
    pub(super) path: PathBuf,
    _lock: DirLock,
}

impl StateDir {
    pub(super) fn lock(path: &Path) -> Result<Self, Error> {
        Ok(Self { path: path.to_owned(), _lock: DirLock::acquire(path)? })
    }

    /// Makes the directory, or takes over one in which a killed run left only `leftovers`.
    pub(super) fn create(path: &Path, leftovers: &[&str]) -> Result<Self, Error> {
        let is_left = |name: &String| leftovers.contains(&&**name);
        if !(path.join(".lock").exists() && list_dir(path)?.iter().all(is_left)) {
            create_dir(path, Access::PreferOwner)?;
        }
        Self::lock(path)
    }

    pub(super) fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    /// Removes a file, if it is there.
    pub(super) fn remove(&self, name: &str) -> Result<(), Error> {
        let path = self.join(name);
        if path.exists() {
            fs::remove_file(&path).map_err(at(&path))?;
            sync_dir(&self.path)?;
        }
        Ok(())
    }
}

/// Writes a file, unless it is there.
pub(super) fn keep_first(
    path: &Path,
    bytes: &[u8],
    access: Access,
) -> Result<(), lattice_store::Error> {
    if path.exists() { Ok(()) } else { create_file(path, bytes, access) }
}

/// The first receipt of a record is the one that is kept.
pub(super) fn keep_receipt(path: &Path, receipt: &Receipt) -> Result<(), Error> {
    Ok(keep_first(path, armor::encode(receipt).as_bytes(), Access::PreferOwner)?)
}

pub(super) fn read_receipt(path: &Path) -> Result<Receipt, Error> {
    let bytes = read_file(path, FILE_LIMIT)?;
    let message = armor::decode(&String::from_utf8_lossy(&bytes)).map_err(at(path))?;
    Receipt::from_bytes(message.as_deref().unwrap_or(&bytes)).map_err(at(path))
}

/// What a secret file holds: the secret, encrypted if there is a passphrase.
pub(super) fn secret_bytes(
    secret: &impl Message,
    passphrase: Option<&str>,
) -> Result<Zeroizing<Vec<u8>>, Error> {
    let bytes = secret.to_secret_bytes();
    let Some(passphrase) = passphrase.map(str::as_bytes) else { return Ok(bytes) };
    Ok(Sealed::seal(&bytes, passphrase, Default::default(), &mut system_rng())?.to_secret_bytes())
}
