//! One step of one official: copy the board, act, write a bundle, and post it.

use std::path::Path;

use lattice_store::{FileLedger, system_rng};
use serde_json::json;
use tripwire_mixnet::archive::{Archive, Memory};
use tripwire_mixnet::audit::Fault;
use tripwire_mixnet::net::Remote;
use tripwire_mixnet::rand_core::Rng;
use tripwire_mixnet::roles::{Office, Step};
use tripwire_mixnet::{Audit, Error, Manifest, Progress, Record, RecordType, Role};

use super::Turn;
use super::store::{Own, Store};
use crate::console::Console;
use crate::failure::Failure;
use crate::mix::bundle::{Bundle, Draft};
use crate::mix::input::description::Description;
use crate::mix::place::{LocalCopy, Place, keep_evidence, with_evidence};
use crate::mix::{now, with_progress};

const EVIDENCE: &str = "evidence";
const MIRROR: &str = "board";
const OUTBOX: &str = "outbox.bundle";

/// An official who is bound to a manifest, and where its work comes from and goes.
pub(super) struct Desk<'a> {
    store: Store,
    pub(super) office: Office,
    manifest: Manifest,
    /// Only the manifest is signed without one.
    board: Option<Place>,
    out: Option<&'a Path>,
}

impl<'a> Desk<'a> {
    pub(super) fn open(turn: &'a Turn) -> Result<Self, Failure> {
        require_outlet(turn)?;
        Self::resume(&turn.board, &turn.own, turn.out.as_deref())
    }

    pub(super) fn resume(board: &Place, own: &Own, out: Option<&'a Path>) -> Result<Self, Failure> {
        let store = Store::open(own)?;
        let Some(manifest) = own.manifest()? else {
            let first = match store.keyring.role() {
                Role::Administrator => "manifest",
                Role::Authority => "roll",
                _ => "keys",
            };
            let reason = format!("it has joined no election; begin with `lattice mix {first}`");
            return Err(Failure::input(reason).about(own.state.display()));
        };
        Self::seat(store, own, manifest, Some(board.clone()), out)
    }

    /// Approves the board's manifest, if it is the one described and none is approved yet.
    pub(super) fn join(
        turn: &'a Turn,
        description: &Description,
        console: &Console,
    ) -> Result<Self, Failure> {
        require_outlet(turn)?;
        let store = Store::open(&turn.own)?;
        let posted = |progress: &Progress| -> Result<_, Error> {
            Ok(Audit::new().status(&turn.board.copy(None, progress)?.archive)?.manifest)
        };
        let manifest = match turn.own.manifest()? {
            Some(approved) => approved,
            None => with_progress(console, posted)?,
        };
        description.require_same(&manifest)?;
        Self::seat(store, &turn.own, manifest, Some(turn.board.clone()), turn.out.as_deref())
    }

    /// Draws up the administrator's manifest, unless an earlier run has.
    pub(super) fn found(
        url: Option<&str>,
        own: &Own,
        out: Option<&'a Path>,
        description: &Description,
    ) -> Result<Self, Failure> {
        if url.is_none() && out.is_none() {
            return Err(Failure::input("give the board's URL, or --out for a bundle"));
        }
        let (store, approved) = (Store::open(own)?, own.manifest()?);
        if store.keyring.role() != Role::Administrator {
            return Err(Failure::input("it is not the administrator's").about(own.state.display()));
        }
        // A manifest is for good, so it is not drawn up for a board that would refuse it.
        if let Some(remote) = url.map(Remote::new).transpose()? {
            let refuse = |reason| Err(Failure::input(reason).about(remote.url()));
            if remote.board_key()? != description.officials.board {
                return refuse("this board's key is not the one in the description");
            } else if approved.is_none() && remote.checkpoint()?.is_some() {
                return refuse("this board already holds an election");
            }
        }
        let mut election_id = [0; 32];
        system_rng().fill_bytes(&mut election_id);
        let manifest = approved.map_or_else(|| description.manifest(election_id), Ok)?;
        description.require_same(&manifest)?;
        Self::seat(store, own, manifest, url.map(|url| Place::Url(url.to_owned())), out)
    }

    fn seat(
        store: Store,
        own: &Own,
        manifest: Manifest,
        board: Option<Place>,
        out: Option<&'a Path>,
    ) -> Result<Self, Failure> {
        let office = Office::new(&store.keyring, &manifest, FileLedger::open(own.ledger_path()?)?)
            .map_err(|error| Failure::from(error).about(own.state.display()))?;
        if own.manifest()?.is_none() {
            store.approve(&manifest)?;
        }
        Ok(Self { store, office, manifest, board, out })
    }

    pub(super) fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Takes the step, and reports it.
    pub(super) fn take(mut self, step: Step<'_>, console: &Console) -> Result<(), Failure> {
        if let Step::Abort(_) = step {
            // This much must hold even if the board cannot be reached.
            self.office.official().halt("it has aborted")?;
            self.erase(console)?;
        }
        let outcome = with_progress(console, |progress| self.deliver(step, progress));
        let is_logged = matches!(outcome, Ok(Outcome::Logged { .. } | Outcome::AlreadyLogged));
        let has_mixed = is_logged && matches!(step, Step::Mix) && self.is_server();
        // Whatever stopped the step is the error to report, even if the ledger now fails too.
        if has_mixed || self.office.official().is_halted().unwrap_or(false) {
            self.erase(console)?;
        }
        self.report(step, &outcome?, console)
    }

    /// The export, or this official's mirror brought up to date. A conflict halts it for good.
    pub(super) fn copy(&mut self, progress: &Progress) -> Result<LocalCopy, Failure> {
        self.office.official().set_progress(progress);
        let board = self.board.as_ref().expect("every step that reads has a board");
        let mirror = self.store.dir.join(MIRROR);
        board.copy_of(Some(&self.manifest), Some(&mirror), progress).or_else(|error| {
            if let Error::Conflict(conflict) = &error {
                self.office.official().halt(&conflict.to_string())?;
            }
            Err(keep_evidence(error, &self.store.dir.join(EVIDENCE)))
        })
    }

    fn deliver(&mut self, step: Step<'_>, progress: &Progress) -> Result<Outcome, Failure> {
        self.store.dir.remove(OUTBOX)?;
        let outbox = self.store.dir.join(OUTBOX);
        let mut draft = Draft::start(self.out.unwrap_or(&outbox))?;
        let copy = (!matches!(step, Step::Manifest)).then(|| self.copy(progress)).transpose()?;
        let empty = Memory::new();
        let archive = copy.as_ref().map_or(&empty as &dyn Archive, |copy| &copy.archive);
        if !matches!(step, Step::Manifest | Step::Open | Step::Abort(_)) {
            let receipted = self.store.receipted_checkpoints()?;
            let compared = self.office.official().compare(archive, &receipted);
            compared.map_err(|error| self.explain(error))?;
        }
        draft.reserve(self.office.file_len(step, archive).map_err(|error| self.explain(error))?)?;
        let made = self.office.act(step, archive, now(), &mut draft);
        let made = made.map_err(|error| self.explain(error))?;
        if made.record.is_none() && made.cosignatures.is_empty() {
            return Ok(Outcome::AlreadyLogged);
        }
        draft.finish(&self.manifest, &made)?;
        let (Some(Place::Url(url)), None) = (&self.board, self.out) else {
            return Ok(Outcome::Bundled { record: made.record });
        };
        let receipt = Bundle::open(&outbox)?.post(&Remote::new(url)?, progress)?;
        if let Some((record, receipt)) = made.record.as_ref().zip(receipt.as_ref()) {
            self.store.keep_receipt(record.record_type(), receipt)?;
        }
        self.store.dir.remove(OUTBOX)?;
        let position = receipt.map(|receipt| receipt.position() + 1);
        Ok(Outcome::Logged { record: made.record, position })
    }

    /// Saves the proof of a fork or truncation, half of which may be only in the ledger.
    fn explain(&mut self, error: Error) -> Failure {
        let Error::Blame(blame) = &error else { return error.into() };
        match (blame.fault, self.office.official().checkpoints()) {
            (Fault::Fork | Fault::Truncation, Ok(signed)) if !signed.is_empty() => {
                with_evidence(&error, &signed, &self.store.dir.join(EVIDENCE))
            }
            _ => error.into(),
        }
    }

    fn is_server(&self) -> bool {
        self.office.party().role == Role::Server
    }

    fn erase(&mut self, console: &Console) -> Result<(), Failure> {
        if self.store.erase()? {
            console.note(format_args!(
                "The keys with which {} could open ballots are erased. Destroy their backups now.",
                self.office.party()
            ));
        }
        Ok(())
    }

    fn report(&self, step: Step<'_>, outcome: &Outcome, console: &Console) -> Result<(), Failure> {
        let (party, kind) = (self.office.party(), step.record_type());
        let work = match kind {
            Some(kind) => format!("The `{kind}` of {party}"),
            None => format!("Every cosignature that {party} owes"),
        };
        let out = self.out.map(Path::to_string_lossy);
        let (mut text, record, position, bundle) = match outcome {
            Outcome::AlreadyLogged => (format!("{work} is already in the log."), &None, None, None),
            Outcome::Logged { record, position: None } => {
                (format!("{work} is in the log."), record, None, None)
            }
            Outcome::Logged { record, position: Some(position) } => {
                (format!("{work} is record {position} of the log."), record, Some(position), None)
            }
            Outcome::Bundled { record } => {
                let name = out.as_deref().unwrap_or_default();
                let text = format!("{work} is in {name}. Send it with `lattice mix post`.");
                if self.is_server() && kind == Some(RecordType::List) {
                    console.note("Once it is posted, run this on a newer export to erase the key.");
                }
                (text, record, None, out.as_ref())
            }
        };
        let id = record.as_ref().map(Record::id);
        if let (Step::Start, Some(fingerprint)) = (step, id) {
            text += &format!("\nThe election's fingerprint is {fingerprint}.");
        }
        let json = json!({
            "party": party, "type": kind, "record": id, "position": position, "bundle": bundle,
        });
        console.result(text, &json)
    }
}

enum Outcome {
    /// An earlier run did it all.
    AlreadyLogged,
    Logged {
        record: Option<Record>,
        position: Option<u64>,
    },
    Bundled {
        record: Option<Record>,
    },
}

fn require_outlet(turn: &Turn) -> Result<(), Failure> {
    if matches!(turn.board, Place::Export(_)) && turn.out.is_none() {
        return Err(crate::mix::place::not_a_url(&turn.board));
    }
    Ok(())
}
