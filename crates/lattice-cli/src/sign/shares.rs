//! Share files.

use std::path::{Path, PathBuf};

use gks23::{Budget, KeyShare, Message, PartyId};
use lattice_store::{Access, Sealed, create_file, replace_file};
use zeroize::Zeroizing;

use crate::failure::Failure;
use crate::files::{self, KEY_LIMIT, Passphrase};
use safe_text::printable;

const _: () = assert!(KeyShare::MAX_LEN + Sealed::OVERHEAD <= KEY_LIMIT);

pub(super) fn path_in(directory: &Path, party: PartyId) -> PathBuf {
    directory.join(format!("share-{}.key", party.number()))
}

pub(super) fn backup_advice(budget: Budget) -> &'static str {
    match budget {
        Budget::Max => "Back up each share now: its file alone signs, so guard the copy as well.",
        _ => "Keep each share with its .ledger file, which counts its signatures.",
    }
}

/// Returns once the share is on stable storage.
pub(super) fn store(
    path: &Path,
    share: Zeroizing<Vec<u8>>,
    passphrase: Option<&Passphrase>,
) -> Result<(), Failure> {
    Ok(create_file(path, &files::seal(share, passphrase)?, Access::Owner)?)
}

/// Puts a confirmed share in the place of the one that was stored, in one step.
pub(super) fn store_again(
    path: &Path,
    share: &KeyShare,
    passphrase: Option<&Passphrase>,
) -> Result<(), Failure> {
    Ok(replace_file(path, &files::seal(share.to_secret_bytes(), passphrase)?, Access::Owner)?)
}

/// A share, and the file that it came from.
pub(super) struct ShareFile {
    pub(super) path: PathBuf,
    pub(super) share: KeyShare,
    /// What opened it, if it is encrypted.
    pub(super) passphrase: Option<Passphrase>,
}

impl ShareFile {
    /// Asks at the terminal if the file is encrypted and there is no passphrase.
    pub(super) fn read(path: &Path, passphrase: Option<&Passphrase>) -> Result<Self, Failure> {
        if files::is_standard_input(path) {
            return Err(Failure::input(
                "a share cannot come from standard input, since its budget is kept beside its file",
            ));
        }
        let (bytes, mut passphrase) = (files::read(path, KEY_LIMIT)?, passphrase.cloned());
        if passphrase.is_none() && files::kind_of(&bytes) == Some(Sealed::KIND.name()) {
            let typed = files::ask(&printable(&format!("Passphrase of {}: ", path.display())));
            passphrase = Some(typed.map_err(|failure| failure.about(path.display()))?);
        }
        let given = passphrase.clone().map(|passphrase| || Ok(passphrase));
        let share = files::open_secret_with(path, bytes, given)?;
        Ok(Self { path: path.to_owned(), share, passphrase })
    }

    pub(super) fn refuse(&self, reason: impl std::fmt::Display) -> Failure {
        Failure::input(reason).about(self.path.display())
    }
}
