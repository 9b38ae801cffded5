//! An official with its state directory, and what comes before and after each of its steps.

use std::path::Path;

use tracing::field::display;
use zeroize::Zeroizing;

use super::Location;
use super::kept::OUTBOX;
use super::keystore::ledger_path;
use super::state::{EVIDENCE, StateDir};
use crate::audit::{Fault, Receipt};
use crate::roles::{Keyring, Office, Step};
use crate::{
    Error, FileLedger, HaltCause, Manifest, Misuse, Party, Progress, Record, Role, VerifyingKey,
    system_rng,
};

/// An official of any role, with its state directory, which it locks.
///
/// It acts only on the manifest that it has joined, and only on a log that extends its ledger and
/// its receipts. Proof that a log does not is saved in the directory, and suspends it until a log
/// does. It erases its keys to the ballots after an abort, and as a server once its list is held
/// and its own copy of that list is sound. After a crash or any error, repeat the call: it gives
/// the same record, and makes good what the board has lost of it.
pub struct OfficialDir {
    pub(super) dir: StateDir,
    pub(super) keyring: Keyring,
    pub(super) passphrase: Option<Zeroizing<String>>,
    pub(super) manifest: Option<Manifest>,
    pub(super) progress: Progress,
}

terse_debug!(OfficialDir, role());

/// What became of a step. An auditor's step may bring only cosignatures, and so no record.
#[derive(Clone, Debug)]
pub enum Delivery {
    /// The log held all of it already, or another official's record in its place.
    AlreadyLogged,
    /// The board has taken it, and this receipt is kept in the directory.
    Posted(Option<Receipt>),
    /// It is in a bundle, with this record.
    Bundled(Option<Record>),
}

impl OfficialDir {
    /// Reports long work to `progress`.
    pub fn set_progress(&mut self, progress: &Progress) {
        self.progress = progress.clone();
    }

    /// The office that its keys are for.
    pub fn role(&self) -> Role {
        self.keyring.role()
    }

    /// The key by which a manifest names it.
    pub fn verifying_key(&self) -> VerifyingKey {
        self.keyring.verifying_key()
    }

    /// Whether its keys to the ballots are gone. Their backups must then be destroyed too.
    pub fn is_erased(&self) -> bool {
        self.keyring.is_erased()
    }

    /// Whether it has aborted or seen an abort, and so will never mix or release.
    pub fn is_halted(&mut self) -> Result<bool, Error> {
        self.session(|_, office| office.official().is_halted())
    }

    /// The manifest that it has joined or proposed.
    pub fn manifest(&self) -> Result<&Manifest, Error> {
        self.manifest.as_ref().ok_or_else(|| Misuse::NotJoined(self.dir.path.clone()).into())
    }

    /// Its place in that manifest.
    pub fn party(&self) -> Result<Party, Error> {
        self.manifest()?.officials().find(self.role(), &self.verifying_key())
    }

    /// Takes a step, and posts it. An abort halts and erases even if the board is out of reach.
    ///
    /// Where the election has them, `Keys` first posts `escrow`, `Wires` first posts `deal`, and an
    /// auditor's `Mix` first posts its `gate`. `Share` posts each share that is due.
    pub fn take(&mut self, step: Step<'_>, board: &Location) -> Result<Delivery, Error> {
        self.run(step, board, None)
    }

    /// Takes a step, and writes a [`Bundle`](super::Bundle) to `out`. [`Step::Manifest`] does not
    /// read `board`.
    ///
    /// A bundle has one record. If that is of another type than the step's, or a share, post it and
    /// repeat the step on a newer export. A server erases its key only when it repeats its step on
    /// a log that holds its list.
    pub fn take_offline(
        &mut self,
        step: Step<'_>,
        board: &Location,
        out: &Path,
    ) -> Result<Delivery, Error> {
        board.require_outside(out)?;
        self.run(step, board, Some(out))
    }

    /// It holds a copy of the secrets, so it never outlives a call.
    pub(super) fn office(&self, manifest: &Manifest) -> Result<Office, Error> {
        let ledger = FileLedger::open(ledger_path(&self.dir.path)?)?;
        let mut office = Office::new(&self.keyring, manifest, ledger)?;
        office.official().set_progress(&self.progress);
        Ok(office)
    }

    /// Lends the office to `work`. Afterwards it saves any evidence, and erases if it has halted.
    pub(super) fn session<T>(
        &mut self,
        work: impl FnOnce(&Self, &mut Office) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut office = self.office(self.manifest()?)?;
        let done = work(self, &mut office).map_err(|error| self.with_evidence(error, &mut office));
        // Whatever stopped the work is the error to report, even if the ledger now fails too.
        if office.official().is_halted().unwrap_or(false) {
            self.erase_all()?;
        }
        done
    }

    /// Erases every secret that opens a ballot or a share, and says whether any was left.
    pub(super) fn erase_all(&mut self) -> Result<bool, Error> {
        // An unsent `gate`, `release` or `share` is as secret as the keys.
        self.dir.remove(OUTBOX)?;
        let was_left = self.change_keys(|keyring| keyring.finish(&mut system_rng()))?;
        if was_left {
            tracing::info!(role = ?self.role(), "keys erased");
        }
        Ok(was_left)
    }

    fn run(
        &mut self,
        step: Step<'_>,
        board: &Location,
        out: Option<&Path>,
    ) -> Result<Delivery, Error> {
        let (party, record) = (self.party()?, step.record_type().map(display));
        tracing::info!(%party, record, "step begun");
        match step {
            Step::Abort(_) => self.session(|_, it| it.official().halt(&HaltCause::Aborted))?,
            Step::Keys | Step::Escrow if self.manifest()?.terms().recovery > 0 => {
                self.change_keys(|keyring| keyring.add_escrow(&mut system_rng()))?;
            }
            _ => {}
        }
        let mut may_erase = false;
        let delivery = self.session(|this, office| {
            let delivery = this.deliver(office, step, board, out)?;
            may_erase = matches!(step, Step::Mix) && this.has_secured_list(office, &delivery)?;
            Ok(delivery)
        });
        tracing::info!(%party, record, is_done = delivery.is_ok(), "step ended");
        if may_erase {
            self.erase()?;
        }
        delivery
    }

    /// Saves the proof of a fork or truncation, half of which may be only in the ledger.
    pub(super) fn with_evidence(&self, mut error: Error, office: &mut Office) -> Error {
        if let Error::Blame(blame) = &error
            && matches!(blame.fault, Fault::Fork | Fault::Truncation)
            && let Ok(signed @ [_, ..]) = office.official().checkpoints().as_deref()
        {
            error = Error::conflict(*blame.clone(), signed, Vec::new());
        }
        error.save_evidence(&self.dir.join(EVIDENCE))
    }
}
