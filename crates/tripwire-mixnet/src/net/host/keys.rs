//! The key in the directory of a board or a mirror, and its backup.

use std::io;
use std::path::{Path, PathBuf};

use bulletin_board::note_key_copied;
use lattice_store::{
    Access, DirLock, ErrorKind, create_file, list_dir, read_message, replace_file,
};

use crate::board::record::SigningKey;
use crate::{Error, Message, Misuse, Secret, VerifyingKey, system_rng};

const KEY_FILE_LIMIT: usize = 1 << 20;
/// Lies in a board's directory until its restore has ended, as a short log must not be served.
pub(super) const RESTORING: &str = "restoring";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keeper {
    Board,
    Mirror,
}

impl Keeper {
    pub(super) fn of(directory: &Path) -> Option<Self> {
        let is_here = |it: &Self| it.path(directory, "key").symlink_metadata().is_ok();
        [Self::Board, Self::Mirror].into_iter().find(is_here)
    }

    fn path(self, directory: &Path, extension: &str) -> PathBuf {
        let name = if self == Self::Board { "board" } else { "mirror" };
        directory.join(name).with_extension(extension)
    }

    fn secret(self, directory: &Path) -> Result<Secret, Error> {
        Ok(read_message(self.path(directory, "key"), KEY_FILE_LIMIT)?)
    }

    /// The key of a directory that is fit to be read.
    pub(super) fn key(self, directory: &Path) -> Result<SigningKey, Error> {
        if directory.join(RESTORING).exists() {
            return Err(refuse(directory, "its restore has not ended; run that again"));
        }
        Ok(SigningKey::from_secret(&self.secret(directory)?))
    }

    /// The same, but a missing or empty directory gets a new key.
    pub(super) fn key_or_new(self, directory: &Path) -> Result<SigningKey, Error> {
        if Self::of(directory) != Some(self) && !directory.join(RESTORING).exists() {
            let _lock = self.begin(directory)?;
            self.write(directory, &Secret::generate(&mut system_rng()))?;
        }
        let key = self.key(directory)?;
        self.publish(directory, &key.verifying_key())?;
        Ok(key)
    }

    /// Puts a backup in a directory that is missing, empty, or has that key already.
    pub(super) fn put_back(self, directory: &Path, backup: &Secret) -> Result<SigningKey, Error> {
        let key = SigningKey::from_secret(backup);
        if Self::of(directory) != Some(self) {
            let _lock = self.begin(directory)?;
            if self == Self::Board {
                replace_file(directory.join(RESTORING), b"", Access::Public)?;
            }
            self.write(directory, backup)?;
        } else if SigningKey::from_secret(&self.secret(directory)?).verifying_key()
            != key.verifying_key()
        {
            return Err(refuse(
                directory,
                "it has another key than the backup; name a new directory",
            ));
        } else if self == Self::Board {
            // A board that is running is not being restored.
            let _lock = DirLock::acquire(directory)?;
            replace_file(directory.join(RESTORING), b"", Access::Public)?;
        }
        self.publish(directory, &key.verifying_key())?;
        note_key_copied(directory)?;
        Ok(key)
    }

    /// A start that was killed before it had its key leaves only a lock and a temporary file.
    fn begin(self, directory: &Path) -> Result<DirLock, Error> {
        match lattice_store::create_dir(directory, Access::Public) {
            Err(error) if matches!(error.kind(), ErrorKind::NotEmpty) => {
                if list_dir(directory)?.iter().any(|name| name != RESTORING) {
                    return Err(match self {
                        Self::Board => Misuse::NotABoard(directory.to_owned()).into(),
                        Self::Mirror => {
                            refuse(directory, "it is not empty, and holds no mirror.key")
                        }
                    });
                }
            }
            made => made?,
        }
        Ok(DirLock::acquire(directory)?)
    }

    fn write(self, directory: &Path, secret: &Secret) -> Result<(), Error> {
        Ok(create_file(self.path(directory, "key"), &secret.to_secret_bytes(), Access::Owner)?)
    }

    fn publish(self, directory: &Path, key: &VerifyingKey) -> Result<(), Error> {
        let public = self.path(directory, "pub");
        if read_message(&public, KEY_FILE_LIMIT).ok().as_ref() != Some(key) {
            replace_file(&public, &key.to_bytes(), Access::Public)?;
        }
        Ok(())
    }
}

/// Hands the key of the board or mirror in `directory` to `keep`, which must store it durably on
/// another disk, and then notes that it has a backup. The board or mirror may be running.
///
/// A manifest pins these keys. So until then, a mirror takes no record, and a board takes the
/// manifest only of a rehearsal.
pub fn back_up_key<E: From<Error>>(
    directory: impl AsRef<Path>,
    keep: impl FnOnce(&Secret) -> Result<(), E>,
) -> Result<VerifyingKey, E> {
    let directory = directory.as_ref();
    let none = || refuse(directory, "it holds no board and no mirror; start that first");
    let secret = Keeper::of(directory).ok_or_else(none)?.secret(directory)?;
    keep(&secret)?;
    note_key_copied(directory).map_err(Error::from)?;
    Ok(SigningKey::from_secret(&secret).verifying_key())
}

pub(super) fn refuse(path: &Path, reason: impl Into<String>) -> Error {
    let reason = reason.into();
    lattice_store::Error::from(io::Error::new(io::ErrorKind::InvalidInput, reason)).at(path).into()
}
