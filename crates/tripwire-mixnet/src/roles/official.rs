//! What all officials share: a signing key, a view of the log, and a memory of what they did.

use std::io::Write;

use lattice_store::Ledger;

use super::journal::Journal;
use crate::audit::{Awaited, Fault, View, Waiting};
use crate::board::log::KeyUse;
use crate::board::record::{Body, MAX_REASON_LEN, SigningKey};
use crate::onion::SecretKey;
use crate::setup::{posted_key, roll};
use crate::storage::{Archive, Listing};
use crate::{
    Checkpoint, Error, HaltCause, Misuse, Party, Progress, Record, RecordId, RecordType, Role,
    Secret, VerifyingKey,
};

/// The part that every official's role has. [`Office::official`](super::Office::official) lends it.
pub struct Official {
    role: Role,
    pub(crate) key: SigningKey,
    pub(super) journal: Journal,
    pub(crate) view: View,
}

impl Official {
    /// The most bytes in the reason for an abort.
    pub const MAX_REASON_LEN: usize = MAX_REASON_LEN;

    pub(crate) fn new(
        role: Role,
        signing: &Secret,
        manifest: RecordId,
        ledger: impl Ledger + Send + 'static,
    ) -> Self {
        let key = SigningKey::from_secret(signing);
        let journal = Journal::new(&key.verifying_key(), ledger);
        Self { role, key, journal, view: View::of_manifest(manifest) }
    }

    /// The key that signs its records.
    pub fn verifying_key(&self) -> VerifyingKey {
        self.key.verifying_key()
    }

    /// Reports long work to `progress`.
    pub fn set_progress(&mut self, progress: &Progress) {
        self.view.progress = progress.clone();
    }

    /// What it has checked, for [`Official::load_view`]. It is empty if there is nothing to keep.
    /// It holds no secret, but whoever can change it can make this official pass over any check.
    pub fn save_view(&self) -> Vec<u8> {
        self.view.save()
    }

    /// Goes on from a saved view, which the caller must have authenticated. Gives `false` if that
    /// does not fit the archive, which is then checked from its start.
    pub fn load_view(&mut self, saved: &[u8], archive: &dyn Archive) -> Result<bool, Error> {
        self.view.load(saved, archive)
    }

    /// Halts the election, with a public reason of at most 1,000 bytes. Its keys must then be
    /// erased, as there is never a second mix. This party halts even if no record can be signed.
    pub fn abort(&mut self, archive: &dyn Archive, reason: &str) -> Result<Record, Error> {
        self.journal.halt(&HaltCause::Aborted)?;
        if reason.len() > MAX_REASON_LEN {
            return Err(Misuse::LongReason { limit: MAX_REASON_LEN }.into());
        }
        // Rules 2 and 3 are left out, since a breach of them is a reason to abort.
        let party = self.follow(archive)?;
        self.sign(party, &Body::Abort(reason.to_owned()))
    }

    /// Stops this party for good, for a cause that its log does not show. Only `open` and `abort`
    /// are left to it.
    pub fn halt(&mut self, cause: &HaltCause) -> Result<(), Error> {
        self.journal.halt(cause)
    }

    /// Whether it has stopped for good, so that it will never mix or release.
    pub fn is_halted(&mut self) -> Result<bool, Error> {
        match self.journal.require_not_halted() {
            Err(Error::Halted(_)) => Ok(true),
            other => other.map(|()| false),
        }
    }

    /// The checkpoint in its ledger, and that of the log which it has just read, if they differ.
    /// After a fork or a truncation, these are the evidence.
    pub fn checkpoints(&mut self) -> Result<Vec<Checkpoint>, Error> {
        let held = self.journal.latest()?.cloned();
        let mut both: Vec<_> = held.into_iter().chain(self.view.head.clone()).collect();
        both.dedup_by_key(|checkpoint| checkpoint.statement);
        Ok(both)
    }

    /// Demands that the log extends these checkpoints, such as those of its own receipts. Proof
    /// that it does not halts this party for good.
    pub fn compare(&mut self, archive: &dyn Archive, shown: &[Checkpoint]) -> Result<(), Error> {
        self.follow(archive)?;
        let extends = self.view.check_shown(shown, &[]);
        self.halt_on_proof(extends)
    }

    /// Reads the log under rule 1, demands that it extends all seen before, and finds this party.
    pub(super) fn follow(&mut self, archive: &dyn Archive) -> Result<Party, Error> {
        let resumed = self.view.head.is_some();
        let mut updated = self.update(archive);
        if matches!(updated, Err(Error::Damaged(_) | Error::Blame(_))) && resumed {
            // A rewritten log looks damaged from the middle. From the start it shows as a fork.
            updated = self.update(archive);
        }
        updated?;
        let head = self.view.head.clone().expect("an updated view has a checkpoint");
        if let Some(latest) = self.journal.latest()? {
            if latest.statement.manifest != head.statement.manifest {
                return Err(Error::Pinned("manifest"));
            }
            let extends = self.view.check_consistent(latest);
            self.halt_on_proof(extends)?;
        }
        let party = self.view.log.manifest().officials().find(self.role, &self.verifying_key())?;
        self.journal.advance(&head)?;
        Ok(party)
    }

    /// Updates the view, or else empties it. An abort counts even in a log that fails further on.
    fn update(&mut self, archive: &dyn Archive) -> Result<(), Error> {
        let updated = self.view.update(archive, None);
        let aborter = self.view.log.sole(RecordType::Abort).map(|abort| abort.header.author);
        if updated.is_err() {
            self.view.reset();
        }
        if let Some(party) = aborter {
            self.journal.halt(&HaltCause::SawAbort(party))?;
        }
        self.halt_on_proof(updated)
    }

    /// Passes on the result of a check, but first halts if it is blame that the log alone would
    /// not show again.
    pub(super) fn halt_on_proof(&mut self, checked: Result<(), Error>) -> Result<(), Error> {
        if let Err(Error::Blame(blame)) = &checked
            && matches!(blame.fault, Fault::Fork | Fault::Truncation | Fault::BallotLost)
        {
            self.journal.halt(&HaltCause::SawCheat(blame.to_string()))?;
        }
        checked
    }

    /// What precedes every step.
    pub(super) fn begin(
        &mut self,
        kind: RecordType,
        archive: &dyn Archive,
    ) -> Result<Party, Error> {
        let party = self.follow(archive)?;
        self.take_turn(kind, party).map(|()| party)
    }

    /// Rules 2 and 3, the turn, and the pin on the input.
    fn take_turn(&mut self, kind: RecordType, party: Party) -> Result<(), Error> {
        self.view.check_form()?;
        let log = &self.view.log;
        if log.post(kind, party).is_none() && !log.is_in_turn(kind, party) {
            return Err(match log.due().as_slice() {
                [] => Misuse::Ended(kind).into(),
                _ => log.not_ready(),
            });
        }
        // Opening exposes no vote, and may expose the cheat behind the halt.
        if kind != RecordType::Open {
            self.journal.require_not_halted()?;
        }
        // Only in cosigning does an auditor test the close against a clock of its own.
        let acts_on_close = matches!(kind, RecordType::Gate | RecordType::List);
        if self.role == Role::Auditor && acts_on_close && !self.journal.has_cosigned_close()? {
            let awaited = vec![Awaited { party, record: RecordType::Close, cosignature: true }];
            return Err(Error::NotReady(Waiting { awaited, aborted: Vec::new() }));
        }
        // The secret that is released must guard the very list whose wires were opened.
        let pinned = if kind == RecordType::Release { RecordType::Open } else { kind };
        self.journal.pin_parent(pinned, &log.parent(kind, party))
    }

    /// Signs at most one record for each slot, since a second would get this official blamed.
    pub(super) fn sign(&mut self, author: Party, body: &Body) -> Result<Record, Error> {
        let (kind, log) = (body.kind(), &self.view.log);
        let header = log.header(kind, author);
        let record = Record::sign(header, &body.encode(), &self.key);
        if log.post(kind, author).is_some_and(|posted| posted.id != record.id()) {
            return Err(Error::Pinned("record of this type"));
        }
        self.journal.pin_record(&header, record.id())?;
        Ok(record)
    }

    /// Writes to `file` the sorted hashes of the keys of these credentials, one for each voter.
    pub(crate) fn roll(
        &mut self,
        credentials: &[Secret],
        archive: &dyn Archive,
        file: &mut dyn Write,
    ) -> Result<Record, Error> {
        let party = self.begin(RecordType::Roll, archive)?;
        let roll = roll(credentials, &self.view.progress)?;
        file.write_all(roll.as_flattened())?;
        self.sign(party, &Body::Roll(Listing::of(roll.as_flattened(), 32)))
    }

    /// Signs the public keys of these secrets, as many as the election needs of this role.
    pub(crate) fn keys(
        &mut self,
        secrets: &[&Secret],
        archive: &dyn Archive,
    ) -> Result<Record, Error> {
        let party = self.begin(RecordType::Keys, archive)?;
        let shape = self.view.log.shape();
        let public = |secret: &&Secret| SecretKey::from_secret(shape.suite, secret).public_key();
        let keys = secrets.iter().take(shape.keys_of(self.role)).map(public);
        self.sign(party, &Body::Keys(keys.flat_map(|key| key.to_raw()).collect()))
    }

    /// The key of a secret, unless it is not the posted one: acting on that would be blamed.
    pub(super) fn own_key(
        &self,
        party: Party,
        key_use: KeyUse,
        secret: &Secret,
    ) -> Result<SecretKey, Error> {
        posted_key(&self.view.log, party, key_use, secret).ok_or(Misuse::WrongKey(party).into())
    }

    pub(crate) fn mix(
        &mut self,
        secret: &Secret,
        archive: &dyn Archive,
        list: &mut dyn Write,
    ) -> Result<Record, Error> {
        let party = self.begin(RecordType::List, archive)?;
        let step = self.view.log.shape().step_of(party);
        let key = self.own_key(party, KeyUse::Mixing, secret)?;
        let outcome = self.view.mix(step, key, archive, list)?;
        self.sign(party, &Body::List(outcome))
    }
}

terse_debug!(Official, role);
