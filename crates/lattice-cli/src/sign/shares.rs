//! Share files, and the ledger beside each that holds its budget.

use std::path::{Path, PathBuf};

use gks23::{Error, KeyShare, PartyId};
use lattice_store::{Access, ErrorKind, FileLedger, create_file};
use zeroize::Zeroizing;

use crate::failure::Failure;
use crate::files::{self, KEY_LIMIT, Passphrase};

const _: () = assert!(KeyShare::MAX_LEN + lattice_store::Sealed::OVERHEAD <= KEY_LIMIT);

pub(super) const RECOVERY: &str = "If another party did finish, run `lattice sign confirm` with its \
                                   public.key; otherwise delete the share and make a new key";

pub(super) fn path_in(directory: &Path, party: PartyId) -> PathBuf {
    directory.join(format!("share-{}.key", party.number()))
}

pub(super) fn ledger_of(share: &Path) -> PathBuf {
    share.with_added_extension("ledger")
}

/// Returns once the share is on stable storage.
pub(super) fn store(
    path: &Path,
    share: Zeroizing<Vec<u8>>,
    passphrase: Option<&Passphrase>,
) -> Result<(), Failure> {
    Ok(create_file(path, &files::seal(share, passphrase)?, Access::Owner)?)
}

/// A share, and the file that it came from.
pub(super) struct ShareFile {
    pub(super) path: PathBuf,
    pub(super) share: KeyShare,
}

impl ShareFile {
    /// Asks at the terminal if the file is encrypted and there is no passphrase.
    pub(super) fn read(path: &Path, passphrase: Option<&Passphrase>) -> Result<Self, Failure> {
        if files::is_standard_input(path) {
            return Err(Failure::input(
                "a share cannot come from standard input, since its budget is kept beside its file",
            ));
        }
        let given = passphrase.map(|passphrase| || Ok(passphrase.clone()));
        let share = files::open_secret_with(path, files::read(path, KEY_LIMIT)?, given)?;
        Ok(Self { path: path.to_owned(), share })
    }

    /// The ledger and the units left in it.
    pub(super) fn budget(&self) -> Result<(FileLedger, u64), Failure> {
        self.with_ledger(|mut ledger| self.share.remaining(&mut ledger).map(|left| (ledger, left)))
    }

    /// Whether key generation ended well for this share, or `None` if its ledger does not say.
    pub(super) fn is_confirmed(&self) -> Option<bool> {
        let ask = |mut ledger| match self.share.remaining(&mut ledger) {
            Err(Error::Unconfirmed) => Ok(false),
            left => left.map(|_| true),
        };
        self.with_ledger(ask).ok()
    }

    pub(super) fn confirm(&self) -> Result<(), Failure> {
        self.with_ledger(|mut ledger| self.share.confirm(&mut ledger))
    }

    /// No ledger is ever made here: that would refill the budget.
    fn with_ledger<V>(
        &self,
        work: impl FnOnce(FileLedger) -> Result<V, Error>,
    ) -> Result<V, Failure> {
        // Every link to a share must lead to the one ledger.
        let linked = self.path.is_symlink().then(|| self.path.canonicalize().ok()).flatten();
        let path = ledger_of(linked.as_deref().unwrap_or(&self.path));
        let opened = FileLedger::open(&path).map_err(Error::Ledger);
        opened.and_then(work).map_err(|error| self.explain(&path, error))
    }

    /// The ledger, if the share may sign once more.
    pub(super) fn unspent_ledger(&self) -> Result<FileLedger, Failure> {
        let (ledger, left) = self.budget()?;
        if left == 0 {
            let budget = self.share.parameters().budget();
            return Err(self.refuse(format_args!(
                "its budget ({budget}) is spent. Signing more would leak the key, so sign with \
                 other shares or make a new key"
            )));
        }
        Ok(ledger)
    }

    fn explain(&self, ledger: &Path, error: Error) -> Failure {
        let cause = match &error {
            Error::Ledger(cause) => cause,
            Error::Unconfirmed => return self.refuse(format_args!("{error}. {RECOVERY}")),
            _ => return error.into(),
        };
        let why = match cause.kind() {
            ErrorKind::Missing => {
                "is missing. A share that was copied or moved signs only once its \
                 ledger has been moved with it, under the share's name and .ledger"
                    .to_owned()
            }
            ErrorKind::NoBudget => "has no budget for it: that is the ledger of another share, or \
                 key generation did not finish"
                .to_owned(),
            ErrorKind::Malformed(reason) => format!(
                "is damaged ({reason}). Do not restore it from a backup, which would forget \
                 signatures; sign with other shares or make a new key"
            ),
            _ => return error.into(),
        };
        self.refuse(format_args!(
            "its budget counts as spent, because its ledger {} {why}",
            ledger.display()
        ))
    }

    pub(super) fn refuse(&self, reason: impl std::fmt::Display) -> Failure {
        Failure::input(reason).about(self.path.display())
    }
}
