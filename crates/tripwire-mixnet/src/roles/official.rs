//! What all officials share: a signing key, a view of the log, and a memory of what they did.

use std::io::Write;

use lattice_store::Ledger;

use super::journal::Journal;
use crate::audit::{Awaited, View, Waiting};
use crate::board::log::{KeyUse, Post};
use crate::board::record::{Body, MAX_REASON_LEN, SigningKey};

use crate::onion::{SecretKey, StepOutcome};
use crate::setup::{posted_key, roll};
use crate::storage::{Archive, Listing};
use crate::{
    Error, HaltCause, Misuse, Party, Progress, Record, RecordId, RecordType, Role, Secret,
    VerifyingKey,
};

/// The part that every official's role has. [`Office::official`](super::Office::official) lends it.
pub struct Official {
    pub(super) role: Role,
    /// The manifest that it has approved.
    pub(super) manifest: RecordId,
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
        Self { role, manifest, key, journal, view: View::of_manifest(manifest) }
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
        // Rules 2 and 3 and the ledger are left out, since a breach of them is a reason to abort.
        let party = self.read_log(archive)?;
        self.sign(party, &Body::Abort(reason.to_owned()))
    }

    /// What precedes every step.
    pub(crate) fn begin(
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
        if !log.manifest().terms().lets(party.role, kind) {
            return Err(Misuse::NotItsStep { party, record: Some(kind) }.into());
        } else if log.post(kind, party).is_none() && !log.is_in_turn(kind, party) {
            return Err(match log.due().as_slice() {
                [] => Misuse::Ended(kind).into(),
                _ => log.not_ready(),
            });
        }
        let parent = log.parent(kind, party);
        if kind != RecordType::Open || !self.may_open_halted()? {
            self.require_active()?;
        }
        if self.role == Role::Auditor && matches!(kind, RecordType::Gate | RecordType::List) {
            self.require_cosigned_close(party)?;
        }
        if kind.is_setup() || kind == RecordType::Amend {
            Ok(())
        } else {
            self.journal.pin_parent(kind, &parent)
        }
    }

    /// Only in cosigning does an auditor test the close against a clock of its own.
    pub(super) fn require_cosigned_close(&mut self, party: Party) -> Result<(), Error> {
        if self.journal.has_cosigned_close()? {
            return Ok(());
        }
        let awaited = vec![Awaited { party, record: RecordType::Close, cosignature: true }];
        Err(Error::NotReady(Waiting { awaited, aborted: Vec::new() }))
    }

    /// Tests the close against this party's own clock, and binds it to the log that was closed.
    pub(super) fn accept_close(&mut self, now: u64) -> Result<(), Error> {
        let log = &self.view.log;
        let close = log.sole(RecordType::Close).ok_or_else(|| log.not_ready())?;
        if let Some(closes) = log.manifest().terms().closes_at.filter(|&closes| now < closes) {
            return Err(Misuse::ClosedEarly { now, closes }.into());
        }
        self.journal.pin_close(&close.after.root)
    }

    /// Signs at most one record for each slot, since a second would get this official blamed.
    pub(super) fn sign(&mut self, author: Party, body: &Body) -> Result<Record, Error> {
        let (kind, log) = (body.kind(), &self.view.log);
        let header = log.header(body, author);
        let record = Record::sign(header, &body.encode(), &self.key);
        let is_other = |posted: &Post| posted.header.author == author && posted.id != record.id();
        if kind.is_signed_once() && log.rival(&header, body).is_some_and(is_other) {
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
        // Signing is for good, so a roll that could never serve is refused first.
        let (terms, voters) = (self.view.log.manifest().terms(), credentials.len());

        let least =
            if terms.is_binding() { terms.min_ballots.saturating_sub(terms.amendments) } else { 0 };
        if !(least as usize..=terms.voters as usize).contains(&voters) {
            return Err(Misuse::RollLength { voters, least, most: terms.voters }.into());
        }
        let roll = roll(credentials, &self.view.progress)?;
        file.write_all(roll.as_flattened())?;
        match self.sign(party, &Body::Roll(Listing::of(roll.as_flattened(), 32))) {
            Err(Error::Pinned(_)) if self.view.log.manifest().terms().version() > 1 => {
                Err(Misuse::OtherRoll.into())
            }
            signed => signed,
        }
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
        let outcome = self.run_step(party, secret, archive, list)?;
        self.sign(party, &Body::List(outcome))
    }

    /// Removes the layer of this mixer, and writes its list.
    pub(super) fn run_step(
        &self,
        mixer: Party,
        secret: &Secret,
        archive: &dyn Archive,
        list: &mut dyn Write,
    ) -> Result<StepOutcome, Error> {
        let step = self.view.log.shape().step_of(mixer);
        let key = self.own_key(mixer, KeyUse::Mixing, secret)?;
        self.view.mix(step, key, archive, list)
    }

    /// Signs no `close` that an honest board would refuse, since a corrupt one would keep it.
    pub(crate) fn close(&mut self, archive: &dyn Archive, now: u64) -> Result<Record, Error> {
        let party = self.begin(RecordType::Close, archive)?;
        let log = &self.view.log;
        let (terms, voters) = (log.manifest().terms(), log.turnout);
        if let Some(seconds) = terms.closes_at.filter(|&at| now < at).map(|at| at - now) {
            return Err(Misuse::StillOpen { seconds }.into());
        } else if voters < terms.min_ballots.into() {
            return Err(Misuse::LowTurnout { voters, least: terms.min_ballots }.into());
        }
        self.sign(party, &Body::Close)
    }

    pub(crate) fn result(
        &mut self,
        archive: &dyn Archive,
        file: &mut dyn Write,
    ) -> Result<Record, Error> {
        let party = self.begin(RecordType::Result, archive)?;
        let opened = self.view.open_last_list(archive, |messages| Ok(file.write_all(messages)?))?;
        let count = self.view.count_of(&opened)?;
        self.sign(party, &Body::Result(opened.decrypted, count))
    }
}

terse_debug!(Official, role);
