//! The files of an official's state directory: making, unlocking and erasing its keys, and the
//! test of a backup.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lattice_store::{
    Access, ScratchDir, create_file, list_dir, read_message, read_secret, replace_file,
    require_modes,
};
use zeroize::Zeroizing;

use super::backup::{open_copied_ledger, read_locked};
use super::joining::posted_manifest;
use super::state::{FILE_LIMIT, StateDir, read_receipt, secret_bytes};
use super::{Location, OfficialDir, Wanted, armor};
use crate::archive::at;
use crate::audit::Receipt;
use crate::roles::Keyring;
use crate::{Error, FileLedger, Manifest, Misuse, Party, Progress, Role, system_rng};

pub(super) const KEYRING: &str = "keyring";
pub(super) const LEDGER: &str = "ledger";
pub(super) const MANIFEST: &str = "manifest";
pub(super) const RECEIPT: &str = "receipt-";
/// The election's fingerprint, once this official has seen a `start`.
pub(super) const STARTED: &str = "fingerprint";

impl OfficialDir {
    /// The file in the directory to give to the other officials.
    pub const PUBLIC_KEY: &str = "key.pub";

    /// Makes an official for one election, or finishes the one that is there, which keeps its keys.
    /// Without a passphrase, it refuses a volume that ignores file modes.
    pub fn create(
        path: impl AsRef<Path>,
        role: Role,
        passphrase: Option<&str>,
    ) -> Result<Self, Error> {
        let (path, file) = (path.as_ref(), path.as_ref().join(KEYRING));
        let official = if Self::is_at(path) {
            Self::open(path, passphrase)?
        } else {
            passphrase.map_or_else(|| require_modes(path), |_| Ok(()))?;
            let keyring = Keyring::generate(role, &mut system_rng())?;
            let dir = StateDir::create(path, &[LEDGER])?;
            if Self::is_at(path) {
                // Another process made it before this one had the lock.
                return Err(at(&file)(lattice_store::ErrorKind::Exists));
            }
            // The ledger comes first, so that no key is ever without one.
            dir.remove(LEDGER)?;
            FileLedger::create(dir.join(LEDGER))?;
            create_file(&file, &secret_bytes(&keyring, passphrase)?, Access::Owner)?;
            Self::with(dir, keyring, passphrase)?
        };
        if official.role() != role {
            return Err(Misuse::OtherRole(path.to_owned()).into());
        } else if passphrase.is_some() && official.passphrase.is_none() {
            return Err(Misuse::NotEncrypted(path.to_owned()).into());
        }
        let public = armor::encode(&official.verifying_key());
        replace_file(path.join(Self::PUBLIC_KEY), public.as_bytes(), Access::Public)?;
        Ok(official)
    }

    /// Whether this directory holds an official's keys.
    pub fn is_at(path: &Path) -> bool {
        path.join(KEYRING).exists()
    }

    /// Locks the directory and reads its keys. Only encrypted ones take the passphrase.
    pub fn open(path: impl AsRef<Path>, passphrase: Option<&str>) -> Result<Self, Error> {
        let dir = StateDir::lock(require_keyring(path.as_ref())?)?;
        let (keyring, passphrase) = unlock(path.as_ref(), passphrase)?;
        Self::with(dir, keyring, passphrase)
    }

    fn with(dir: StateDir, keyring: Keyring, passphrase: Option<&str>) -> Result<Self, Error> {
        let (manifest, progress) = (approved(&dir.path)?, Progress::default());
        let passphrase = passphrase.map(|text| Zeroizing::new(text.to_owned()));
        Ok(Self { dir, keyring, passphrase, manifest, progress })
    }

    /// Says whose backup this directory is, and fails unless it could safely take over: it gives
    /// the posted keys, has not halted, and knows of the steps in the log. This changes nothing.
    pub fn check_backup(
        path: &Path,
        passphrase: Option<&str>,
        board: &Location,
        progress: &Progress,
    ) -> Result<Party, Error> {
        let (keyring, _) = unlock(require_keyring(path)?, passphrase)?;
        Self::check_state(&keyring, path, board, progress)
    }

    pub(super) fn check_state(
        keyring: &Keyring,
        path: &Path,
        board: &Location,
        progress: &Progress,
    ) -> Result<Party, Error> {
        let (ledger, approved) = (ledger_path(path)?, approved(path)?);
        // A server that has mixed still holds its shares of the others' seeds.
        let has_recovery = approved.as_ref().is_some_and(|manifest| manifest.terms().recovery > 0);
        if keyring.is_erased() && (keyring.is_finished() || !has_recovery) {
            return Err(Error::Erased);
        }
        // Each step reads these, and would stop at a damaged one.
        receipts(path)?;
        // Opening a ledger may write to it, and a backup may be read-only.
        let scratch = ScratchDir::new_in(std::env::temp_dir())?;
        let copy = scratch.path().join(LEDGER);
        create_file(&copy, &read_locked(&ledger)?, Access::PreferOwner)?;
        let ledger = open_copied_ledger(&copy, &ledger)?;
        let log = board.excerpt(approved.as_ref(), None, Wanted::Official, progress)?;
        // A backup from before the manifest, or its correction, joins once it is restored.
        keyring.check_backup(posted_manifest(&log)?.0.log_id(), ledger, &log)
    }

    /// Stores the keyring, if `change` says that it changed it, and destroys the old file.
    pub(super) fn change_keys(
        &mut self,
        change: impl FnOnce(&mut Keyring) -> bool,
    ) -> Result<bool, Error> {
        let (mut keyring, path) = (self.keyring.clone(), self.dir.join(KEYRING));
        if !change(&mut keyring) {
            return Ok(false);
        }
        let mut old = File::options().write(true).open(&path).map_err(at(&path))?;
        let bytes = secret_bytes(&keyring, self.passphrase.as_deref().map(String::as_str))?;
        // On a volume without modes, a refusal would leave the greater secret there.
        replace_file(&path, &bytes, Access::PreferOwner)?;
        self.keyring = keyring;
        // The old file has lost its name, but its blocks would stay on the disk.
        let mut zeros = io::repeat(0).take(old.metadata().map_err(at(&path))?.len());
        io::copy(&mut zeros, &mut old).and_then(|_| old.sync_all()).map_err(at(&path))?;
        Ok(true)
    }

    /// Erases the keys that keep ballots shut, if any are left.
    pub(super) fn erase(&mut self) -> Result<(), Error> {
        if self.change_keys(|keyring| keyring.erase(&mut system_rng()))? {
            tracing::info!(role = ?self.role(), "keys erased");
        }
        Ok(())
    }
}

pub(super) fn require_keyring(path: &Path) -> Result<&Path, Misuse> {
    if OfficialDir::is_at(path) { Ok(path) } else { Err(Misuse::NoKeyring(path.to_owned())) }
}

/// Gives the passphrase back if it was needed, since erasing a key seals the rest again.
pub(super) fn unlock<'a>(
    dir: &Path,
    given: Option<&'a str>,
) -> Result<(Keyring, Option<&'a str>), Error> {
    let (path, mut used) = (dir.join(KEYRING), None);
    let keyring = read_secret(&path, FILE_LIMIT, || {
        used = given;
        given.ok_or_else(|| Error::from(Misuse::NoPassphrase(path.clone())))
    })?;
    Ok((keyring, used))
}

fn approved(dir: &Path) -> Result<Option<Manifest>, Error> {
    let path = dir.join(MANIFEST);
    Ok(path.exists().then(|| read_message(&path, FILE_LIMIT)).transpose()?)
}

/// None is ever made here: a new ledger would forget what the keys have been used on.
pub(super) fn ledger_path(dir: &Path) -> Result<PathBuf, Misuse> {
    let path = dir.join(LEDGER);
    if path.is_file() { Ok(path) } else { Err(Misuse::NoLedger(path)) }
}

/// Those of the records of the official with this directory.
pub(super) fn receipts(dir: &Path) -> Result<Vec<Receipt>, Error> {
    let names = list_dir(dir)?.into_iter().filter(|name| name.starts_with(RECEIPT));
    names.map(|name| read_receipt(&dir.join(name))).collect()
}
