//! One step of one official: copy the board, compare, act, post, and erase what must go.

use std::path::Path;

use lattice_store::{Access, create_file};
use lattice_wire::now;
use tracing::field::display;
use zeroize::Zeroizing;

use super::bundle::Draft;
use super::keystore::{MANIFEST, RECEIPT, ledger_path, receipted_checkpoints};
use super::state::{EVIDENCE, StateDir, keep_receipt};
use super::{Bundle, Location, Remote};
use crate::archive::{Archive, Directory, Memory};
use crate::audit::{Fault, Receipt};
use crate::rand_core::Rng;
use crate::roles::{Credential, Keyring, Office, Step};
use crate::{
    Audit, Error, FileLedger, HaltCause, Manifest, Message, Misuse, Officials, Party, Progress,
    Record, Role, Terms, VerifyingKey, system_rng,
};

const MIRROR: &str = "board";
const OUTBOX: &str = "outbox.bundle";

/// An official of any role, with its state directory, which it locks.
///
/// It acts only on the manifest that it has joined, and only on a log that extends its ledger and
/// its receipts. Proof that a log does not is saved in the directory, and halts it for good. It
/// erases its keys to the ballots when it halts, and as a server once the board has its list.
/// After a crash or any error, repeat the call: it gives the same record.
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
    /// The log held all of it already.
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

    /// The manifest that it has joined or proposed.
    pub fn manifest(&self) -> Result<&Manifest, Error> {
        self.manifest.as_ref().ok_or_else(|| Misuse::NotJoined(self.dir.path.clone()).into())
    }

    /// Its place in that manifest.
    pub fn party(&self) -> Result<Party, Error> {
        self.manifest()?.officials().find(self.role(), &self.verifying_key())
    }

    /// Has the administrator draw up the manifest that [`Step::Manifest`] then signs. That is for
    /// good, so it first makes sure that the `board`, if it is in reach, would take it.
    pub fn propose(
        &mut self,
        board: Option<&Remote>,
        terms: &Terms,
        officials: &Officials,
    ) -> Result<(), Error> {
        if self.role() != Role::Administrator {
            return Err(Misuse::NotTheAdministrator(self.dir.path.clone()).into());
        }
        if let Some((board, url)) = board.map(|board| (board, board.url().to_owned())) {
            if board.board_key()? != officials.board {
                return Err(Misuse::OtherBoard { url }.into());
            } else if self.manifest.is_none() && board.checkpoint()?.is_some() {
                return Err(Misuse::OtherElection { url }.into());
            }
        }
        let mut election_id = [0; 32];
        system_rng().fill_bytes(&mut election_id);
        self.approve(terms, officials, || {
            Manifest::new(election_id, terms.clone(), officials.clone())
        })
    }

    /// Binds this official to the board's manifest for good, if that holds exactly these terms and
    /// keys. Take the keys from their owners, and never from the board or the administrator.
    pub fn join(
        &mut self,
        board: &Location,
        terms: &Terms,
        officials: &Officials,
    ) -> Result<(), Error> {
        let progress = self.progress.clone();
        let posted = || Ok(Audit::new().status(&board.copy_of(None, None, &progress)?)?.manifest);
        self.approve(terms, officials, posted)
    }

    fn approve(
        &mut self,
        terms: &Terms,
        officials: &Officials,
        first: impl FnOnce() -> Result<Manifest, Error>,
    ) -> Result<(), Error> {
        let manifest = self.manifest.clone().map_or_else(first, Ok)?;
        manifest.require_same(terms, officials)?;
        self.office(&manifest)?;
        if self.manifest.is_none() {
            create_file(self.dir.join(MANIFEST), &manifest.to_bytes(), Access::PreferOwner)?;
        }
        self.manifest = Some(manifest);
        Ok(())
    }

    /// Takes a step, and posts it. An abort halts and erases even if the board is out of reach.
    pub fn take(&mut self, step: Step<'_>, board: &Location) -> Result<Delivery, Error> {
        self.run(step, board, None)
    }

    /// Takes a step, and writes a [`Bundle`] to `out`. [`Step::Manifest`] does not read `board`.
    /// A server erases its key only when it repeats its step on a log that holds its list.
    pub fn take_offline(
        &mut self,
        step: Step<'_>,
        board: &Location,
        out: &Path,
    ) -> Result<Delivery, Error> {
        board.require_outside(out)?;
        self.run(step, board, Some(out))
    }

    /// The authority's credentials for these voters of its roll, once the vote has started.
    pub fn credentials(
        &mut self,
        voters: &[String],
        board: &Location,
    ) -> Result<Vec<Credential>, Error> {
        let mut office = self.office(self.manifest()?)?;
        let issued = self.copy(&mut office, board).and_then(|it| office.credentials(voters, &it));
        issued.map_err(|error| self.with_evidence(error, &mut office))
    }

    /// It holds a copy of the secrets, so it never outlives a call.
    fn office(&self, manifest: &Manifest) -> Result<Office, Error> {
        let ledger = FileLedger::open(ledger_path(&self.dir.path)?)?;
        let mut office = Office::new(&self.keyring, manifest, ledger)?;
        office.official().set_progress(&self.progress);
        Ok(office)
    }

    fn run(
        &mut self,
        step: Step<'_>,
        board: &Location,
        out: Option<&Path>,
    ) -> Result<Delivery, Error> {
        let mut office = self.office(self.manifest()?)?;
        let (party, record) = (office.party(), step.record_type().map(display));
        tracing::info!(%party, record, "step begun");
        if let Step::Abort(_) = step {
            office.official().halt(&HaltCause::Aborted)?;
            self.erase()?;
        }
        let delivery = self.deliver(&mut office, step, board, out);
        let delivery = delivery.map_err(|error| self.with_evidence(error, &mut office));
        let is_logged = matches!(delivery, Ok(Delivery::Posted(_) | Delivery::AlreadyLogged));
        let has_mixed = is_logged && matches!(step, Step::Mix) && party.role == Role::Server;
        // Whatever stopped the step is the error to report, even if the ledger now fails too.
        let is_halted = office.official().is_halted().unwrap_or(false);
        tracing::info!(%party, record, is_done = delivery.is_ok(), is_logged, is_halted, "step ended");
        if has_mixed || is_halted {
            self.erase()?;
        }
        delivery
    }

    /// The export, or this official's mirror brought up to date. A conflict halts it for good.
    fn copy(&self, office: &mut Office, board: &Location) -> Result<Directory, Error> {
        let mirror = self.dir.join(MIRROR);
        let copied = board.copy_of(Some(self.manifest()?), Some(&mirror), &self.progress);
        if let Err(Error::Conflict(conflict)) = &copied {
            office.official().halt(&HaltCause::SawCheat(conflict.blame.to_string()))?;
        }
        copied
    }

    fn deliver(
        &self,
        office: &mut Office,
        step: Step<'_>,
        board: &Location,
        out: Option<&Path>,
    ) -> Result<Delivery, Error> {
        let remote = out.is_none().then(|| board.remote()).transpose()?;
        self.dir.remove(OUTBOX)?;
        let (outbox, empty) = (self.dir.join(OUTBOX), Memory::new());
        let mut draft = Draft::start(out.unwrap_or(&outbox))?;
        let copy =
            (!matches!(step, Step::Manifest)).then(|| self.copy(office, board)).transpose()?;
        let archive = copy.as_ref().map_or(&empty as &dyn Archive, |copy| copy);
        if !matches!(step, Step::Manifest | Step::Open | Step::Abort(_)) {
            office.official().compare(archive, &receipted_checkpoints(&self.dir.path)?)?;
        }
        draft.reserve(office.file_len(step, archive)?)?;
        let made = office.act(step, archive, now(), &mut draft)?;
        if made.record.is_none() && made.cosignatures.is_empty() {
            return Ok(Delivery::AlreadyLogged);
        }
        draft.finish(self.manifest()?, &made)?;
        let Some(mut remote) = remote else { return Ok(Delivery::Bundled(made.record)) };
        remote.set_progress(&self.progress);
        let receipt = Bundle::open(&outbox)?.post(&remote)?;
        if let Some((kind, receipt)) = step.record_type().zip(receipt.as_ref()) {
            keep_receipt(&self.dir.join(format!("{RECEIPT}{kind}.txt")), receipt)?;
        }
        self.dir.remove(OUTBOX).map(|()| Delivery::Posted(receipt))
    }

    /// Saves the proof of a fork or truncation, half of which may be only in the ledger.
    fn with_evidence(&self, mut error: Error, office: &mut Office) -> Error {
        if let Error::Blame(blame) = &error
            && matches!(blame.fault, Fault::Fork | Fault::Truncation)
            && let Ok(signed @ [_, ..]) = office.official().checkpoints().as_deref()
        {
            error = Error::conflict(*blame.clone(), signed, Vec::new());
        }
        error.save_evidence(&self.dir.join(EVIDENCE))
    }
}
