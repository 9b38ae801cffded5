//! All that an official cannot make again, in one file under a passphrase.

use std::fs::File;
use std::path::Path;

use lattice_store::{
    Access, AtomicDir, ErrorKind, ScratchDir, Sealed, create_file, list_dir, parent_of,
    read_bounded, read_message, replace_file, require_modes,
};
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};
use zeroize::Zeroizing;

use super::keystore::{
    KEYRING, LEDGER, MANIFEST, RECEIPT, STARTED, ledger_path, require_keyring, unlock,
};
use super::state::{EVIDENCE, FILE_LIMIT, secret_bytes};
use super::{Location, OfficialDir, armor};
use crate::archive::at;
use crate::roles::Keyring;
use crate::{Error, FileLedger, Misuse, Party, Progress, Role, VerifyingKey};

const MAX_NAME_LEN: usize = 255;
const MAX_FILES: usize = 1 << 16;

/// An official's keys, ledger, manifest, receipts and evidence. It leaves out the copy of the board
/// and the kept bundles, which are public and large.
///
/// A restored ledger knows only what came before the backup, so never run two copies of an official.
pub struct Backup {
    keyring: Keyring,
    /// Whether the directory had a passphrase, so that a restored one gets it too.
    is_encrypted: bool,
    /// In ascending order of name.
    files: Vec<(String, Zeroizing<Vec<u8>>)>,
}

terse_debug!(Backup, role());

impl Backup {
    /// Reads a state directory, which may be in use. Only encrypted keys take the passphrase.
    pub fn of(state: &Path, passphrase: Option<&str>) -> Result<Self, Error> {
        // Whoever replaces the keyring then zeroes the old file, which this may just have opened.
        let read_keys = || unlock(require_keyring(state)?, passphrase);
        let (keyring, used) = read_keys().or_else(|error| match &error {
            Error::Storage(it) if matches!(it.kind(), ErrorKind::Malformed(_)) => read_keys(),
            _ => Err(error),
        })?;
        let mut names: Vec<_> = list_dir(state)?.into_iter().filter(|it| is_saved(it)).collect();
        names.sort();
        ledger_path(state)?;
        let read = |name: String| read_locked(&state.join(&name)).map(|bytes| (name, bytes));
        let files = names.into_iter().map(read).collect::<Result<_, _>>()?;
        Ok(Self { keyring, is_encrypted: used.is_some(), files })
    }

    /// Decrypts a file that [`Backup::write`] made.
    pub fn open(file: &Path, passphrase: Option<&str>) -> Result<Self, Error> {
        let sealed: Sealed = read_message(file, Sealed::MAX_SECRET_LEN + Sealed::OVERHEAD)?;
        let passphrase = passphrase.ok_or_else(|| Misuse::NoPassphrase(file.to_owned()))?;
        Self::from_bytes(&sealed.open(passphrase.as_bytes()).map_err(at(file))?).map_err(at(file))
    }

    /// Encrypts it to a file, and reads that back. It replaces an earlier backup of the same
    /// official under the same passphrase, and nothing else.
    pub fn write(&self, file: &Path, passphrase: &str) -> Result<(), Error> {
        let folder = parent_of(file).canonicalize().map_err(at(file))?;
        if folder.ancestors().any(OfficialDir::is_at) {
            return Err(Misuse::BackupInState(file.to_owned()).into());
        }
        // A damaged ledger must not take the place of a sound one.
        drop(self.unpacked()?);
        let is_own = |old: Self| old.verifying_key() == self.verifying_key();
        let bytes = secret_bytes(self, Some(passphrase))?;
        if file.is_file() && Self::open(file, Some(passphrase)).is_ok_and(is_own) {
            replace_file(file, &bytes, Access::PreferOwner)?;
        } else {
            create_file(file, &bytes, Access::PreferOwner)?;
        }
        if Self::open(file, Some(passphrase))?.to_secret_bytes() != self.to_secret_bytes() {
            return Err(Error::damaged(file.display(), "it does not read back as it was written"));
        }
        Ok(())
    }

    /// Makes a new state directory. If the original was encrypted, so is this, under `passphrase`.
    pub fn restore(&self, state: &Path, passphrase: &str) -> Result<(), Error> {
        let passphrase = self.is_encrypted.then_some(passphrase);
        passphrase.map_or_else(|| require_modes(state), |_| Ok(()))?;
        let dir = AtomicDir::create(state, Access::PreferOwner)?;
        self.unpack(dir.staging())?;
        let public = armor::encode(&self.verifying_key());
        create_file(
            dir.staging().join(OfficialDir::PUBLIC_KEY),
            public.as_bytes(),
            Access::Public,
        )?;
        let keys = secret_bytes(&self.keyring, passphrase)?;
        create_file(dir.staging().join(KEYRING), &keys, Access::PreferOwner)?;
        Ok(dir.commit()?)
    }

    /// As [`OfficialDir::check_backup`]. No secret touches the disk.
    pub fn check(&self, board: &Location, progress: &Progress) -> Result<Party, Error> {
        OfficialDir::check_state(&self.keyring, self.unpacked()?.path(), board, progress)
    }

    /// The office that its keys are for.
    pub fn role(&self) -> Role {
        self.keyring.role()
    }

    /// The key by which a manifest names this official.
    pub fn verifying_key(&self) -> VerifyingKey {
        self.keyring.verifying_key()
    }

    /// Whether the directory that it was made of has a passphrase.
    pub fn is_encrypted(&self) -> bool {
        self.is_encrypted
    }

    /// Writes all but the keys, and checks the ledger.
    fn unpack(&self, dir: &Path) -> Result<(), Error> {
        for (name, bytes) in &self.files {
            create_file(dir.join(name), bytes, Access::PreferOwner)?;
        }
        open_copied_ledger(&dir.join(LEDGER), Path::new("the ledger")).map(drop)
    }

    fn unpacked(&self) -> Result<ScratchDir, Error> {
        let scratch = ScratchDir::new_in(std::env::temp_dir())?;
        self.unpack(scratch.path()).map(|()| scratch)
    }
}

/// Reports damage under the name of the `original`.
pub(super) fn open_copied_ledger(copy: &Path, original: &Path) -> Result<FileLedger, Error> {
    FileLedger::open(copy).map_err(|error| {
        if error.is_system_fault() {
            error.into()
        } else {
            Error::damaged(original.display(), error.kind())
        }
    })
}

/// No such name leads out of the directory, or to the keys.
fn is_saved(name: &str) -> bool {
    let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-.".contains(&it));
    let is_proof = name.starts_with(RECEIPT) || name.starts_with(EVIDENCE);
    is_plain && ([LEDGER, MANIFEST, STARTED].contains(&name) || is_proof)
}

/// A ledger is changed in place, under a lock. Its slots are never bound anew, so it is not
/// compacted.
pub(super) fn read_locked(path: &Path) -> Result<Zeroizing<Vec<u8>>, Error> {
    let file = File::open(path).and_then(|it| it.lock_shared().map(|()| it)).map_err(at(path))?;
    read_bounded(&file, Sealed::MAX_SECRET_LEN).map_err(at(path))
}

impl Message for Backup {
    const KIND: Kind = Kind::new("mix backup");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        let files = self.files.iter().map(|(name, bytes)| 8 + name.len() + bytes.len());
        4 + self.keyring.to_secret_bytes().len() + 1 + 4 + files.sum::<usize>()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.prefixed(&self.keyring.to_secret_bytes()).bool(self.is_encrypted);
        writer.count(self.files.len());
        for (name, bytes) in &self.files {
            writer.prefixed(name.as_bytes()).prefixed(bytes);
        }
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let keyring = Keyring::from_bytes(reader.prefixed(FILE_LIMIT)?)?;
        let (is_encrypted, mut files) = (reader.bool()?, Vec::<(String, _)>::new());
        for _ in 0..reader.count(MAX_FILES, 8)? {
            let name = reader.text(MAX_NAME_LEN)?;
            if !is_saved(name) || files.last().is_some_and(|(last, _)| **last >= *name) {
                return Err(DecodeError::invalid("it holds a file that no backup has"));
            }
            files.push((name.to_owned(), reader.prefixed(Sealed::MAX_SECRET_LEN)?.to_vec().into()));
        }
        Ok(Self { keyring, is_encrypted, files })
    }
}
