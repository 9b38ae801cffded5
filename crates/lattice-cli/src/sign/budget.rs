//! The ledger beside each share, which holds its budget.

use std::path::{Path, PathBuf};

use gks23::{Budget, Error, KeyShare};
use lattice_store::{Access, AtomicFile, ErrorKind, FileLedger, Ledger, MemoryLedger, ScratchDir};

use super::shares::ShareFile;
use crate::console::Console;
use crate::failure::Failure;

pub(super) const RECOVERY: &str = "If key generation finished for any party, run `lattice sign \
                                   confirm` with its public.key; otherwise make a new key";

const ROOM_FOR_A_RUN: u64 = 64 << 10;

pub(super) fn ledger_of(share: &Path) -> PathBuf {
    share.with_added_extension("ledger")
}

impl ShareFile {
    /// The units left. A share that does not sign is refused, with the reason.
    pub(super) fn remaining(&self) -> Result<u64, Failure> {
        self.consult(|ledger| self.share.remaining(ledger)).map_err(|error| self.explain(error))
    }

    /// Whether key generation ended well for this share, or `None` if nothing here says.
    pub(super) fn is_confirmed(&self) -> Option<bool> {
        if self.share.is_confirmed() {
            return Some(true);
        }
        match self.share.remaining(&mut self.open_ledger().ok()?) {
            Err(Error::Unconfirmed) => Some(false),
            left => left.ok().map(|_| true),
        }
    }

    pub(super) fn confirm(&self) -> Result<KeyShare, Failure> {
        self.consult(|ledger| self.share.confirm(ledger)).map_err(|error| self.explain(error))
    }

    /// The ledger to sign with and its units, if the share may sign once more. A `max` share that
    /// cannot use its own gets one in a scratch folder in `spare`, which must outlive the run.
    pub(super) fn ledger_to_sign(
        &self,
        spare: &Path,
        console: &Console,
    ) -> Result<(FileLedger, u64, Option<ScratchDir>), Failure> {
        let (left, budget) = (self.remaining()?, self.budget());
        if left == 0 {
            return Err(self.refuse(format_args!(
                "its budget ({budget}) is spent. Signing more would leak the key, so sign with \
                 other shares or make a new key"
            )));
        }
        if budget != Budget::Max || !self.share.is_confirmed() {
            return Ok((FileLedger::open(self.ledger_path())?, left, None));
        }
        let cause = match self.open_or_make_ledger() {
            Ok(ledger) => return Ok((ledger, left, None)),
            Err(cause) => cause,
        };
        console
            .note(format_args!("this run keeps a temporary ledger, since it cannot use {cause}"));
        // On disk, since a snapshot of this process would bring one in memory back with it.
        let folder = ScratchDir::new_in(spare)?;
        Ok((FileLedger::create(folder.path().join("ledger"))?, left, Some(folder)))
    }

    /// Says what the operator should do while the share still signs.
    pub(super) fn advise(&self, left: u64, console: &Console) {
        let (path, whole) = (self.path.display(), self.budget().signatures());
        if left <= whole.div_ceil(10) {
            console.note(format_args!(
                "warning: the budget of {path} has {left} of {whole} left; after that, signing \
                 needs other shares or a new key"
            ));
        } else if self.budget() == Budget::Max && !self.share.is_confirmed() {
            console.note(format_args!(
                "{path} still needs its ledger. Run `lattice sign confirm {path}`, and then back \
                 up the share"
            ));
        }
    }

    fn budget(&self) -> Budget {
        self.share.parameters().budget()
    }

    /// Every link to a share must lead to the one ledger.
    fn ledger_path(&self) -> PathBuf {
        let linked = self.path.is_symlink().then(|| self.path.canonicalize().ok()).flatten();
        ledger_of(linked.as_deref().unwrap_or(&self.path))
    }

    fn open_ledger(&self) -> Result<FileLedger, lattice_store::Error> {
        // The first release left a mark for every run, which signing no longer reads.
        FileLedger::prune(self.ledger_path())?;
        FileLedger::open(self.ledger_path())
    }

    fn open_or_make_ledger(&self) -> Result<FileLedger, lattice_store::Error> {
        let path = self.ledger_path();
        // A pipe has no folder. If this fails, so does the opening, unless another process won.
        if self.path.is_file() && !path.exists() {
            let _ = FileLedger::create(&path);
        }
        let ledger = FileLedger::open(&path)?;
        // One that cannot be rewritten would grow for ever, and a full disk would end the run.
        AtomicFile::replace(&path, Access::PreferOwner)?.reserve(ROOM_FOR_A_RUN).map(|()| ledger)
    }

    /// Under `max`, a ledger that does not open counts as an empty one. That would refill any
    /// other budget.
    fn consult<V>(
        &self,
        ask: impl FnOnce(&mut dyn Ledger) -> Result<V, Error>,
    ) -> Result<V, Error> {
        match self.open_ledger() {
            Ok(mut ledger) => ask(&mut ledger),
            Err(cause) if self.budget() != Budget::Max => Err(cause.into()),
            Err(_) => ask(&mut MemoryLedger::new()),
        }
    }

    fn explain(&self, error: Error) -> Failure {
        let ledger = self.ledger_path();
        let cause = match &error {
            Error::Ledger(cause) => cause,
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
