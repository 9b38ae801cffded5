//! Reads share files, and says what is wrong with one and what its operator should do.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use gks23::net::{ShareFile, SigningLedger};
use gks23::{Budget, Error, KeyShare, Message, PartyId};
use lattice_store::{ErrorKind, Sealed};
use safe_text::printable;

use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, KEY_LIMIT, Passphrase};

pub(super) const RECOVERY: &str = "If key generation finished for any party, run `lattice sign \
                                   confirm` with its public.key; otherwise make a new key";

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

pub(super) fn text_of(passphrase: &Option<Passphrase>) -> Option<&str> {
    passphrase.as_deref().map(String::as_str)
}

/// A share that was named on the command line.
pub(super) struct GivenShare(pub(super) ShareFile);

impl Deref for GivenShare {
    type Target = ShareFile;

    fn deref(&self) -> &ShareFile {
        &self.0
    }
}

impl GivenShare {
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
        Ok(Self(ShareFile::new(path, share, text_of(&passphrase))))
    }

    pub(super) fn refuse(&self, reason: impl std::fmt::Display) -> Failure {
        Failure::input(reason).about(self.path().display())
    }

    /// A share that does not sign is refused, with the reason.
    pub(super) fn units_left(&self) -> Result<u64, Failure> {
        self.remaining().map_err(|error| self.explain(error))
    }

    /// The ledger to sign with and its units, if the share may sign once more.
    pub(super) fn prepare(
        &self,
        spare: &Path,
        console: &Console,
    ) -> Result<(SigningLedger, u64), Failure> {
        let (left, budget) = (self.units_left()?, self.budget());
        if left == 0 {
            return Err(self.refuse(format_args!(
                "its budget ({budget}) is spent. Signing more would leak the key, so sign with \
                 other shares or make a new key"
            )));
        }
        let ledger = self.ledger_to_sign(spare)?;
        if let Some((why, _)) = &ledger.temporary {
            console
                .note(format_args!("this run keeps a temporary ledger, since it cannot use {why}"));
        }
        Ok((ledger, left))
    }

    /// Says what the operator should do while the share still signs.
    pub(super) fn advise(&self, left: u64, console: &Console) {
        let (path, whole) = (self.path().display(), self.budget().signatures());
        if left <= whole.div_ceil(10) {
            console.note(format_args!(
                "warning: the budget of {path} has {left} of {whole} left; after that, signing \
                 needs other shares or a new key"
            ));
        } else if self.budget() == Budget::Max && !self.share().is_confirmed() {
            console.note(format_args!(
                "{path} still needs its ledger. Run `lattice sign confirm {path}`, and then back \
                 up the share"
            ));
        }
    }

    fn budget(&self) -> Budget {
        self.share().parameters().budget()
    }

    pub(super) fn explain(&self, error: Error) -> Failure {
        let ledger = ShareFile::ledger_of(self.path());
        let cause = match &error {
            Error::Ledger(cause) if cause.path() != Some(self.path()) => cause,
            Error::Unconfirmed => {
                return match self.open_ledger() {
                    Ok(_) => self.refuse(format_args!("{error}. {RECOVERY}")),
                    Err(cause) => self.refuse(format_args!(
                        "it does not say that its key was confirmed, and neither does {cause}. \
                         {RECOVERY}"
                    )),
                };
            }
            _ => return error.into(),
        };
        let why = match cause.kind() {
            ErrorKind::Missing => "is missing. A share that was copied or moved signs only once \
                 its ledger has been moved with it, under the share's name and .ledger"
                .to_owned(),
            ErrorKind::NoBudget => "has no budget for it: that is the ledger of another share, or \
                 a copy from before key generation finished"
                .to_owned(),
            ErrorKind::Malformed(reason) => {
                format!("is damaged ({reason}). Sign with other shares or make a new key")
            }
            _ => return error.into(),
        };
        self.refuse(format_args!(
            "its budget ({}) counts as spent, because its ledger {} {why}",
            self.budget(),
            ledger.display()
        ))
    }
}
