//! How an official follows the log, and what stops it: a conflict suspends, and an abort halts.

use super::Official;
use crate::audit::{Evidence, Fault};
use crate::storage::Archive;
use crate::{Checkpoint, Error, HaltCause, Misuse, Party, RecordType};

impl Official {
    /// Stops this party for good, for an abort that its log does not show. Only `open` and `abort`
    /// are left to it.
    pub fn halt(&mut self, cause: &HaltCause) -> Result<(), Error> {
        self.journal.halt(cause)
    }

    /// Whether it has stopped for good, so that it will never mix or release, and its keys can go.
    pub fn is_halted(&mut self) -> Result<bool, Error> {
        self.journal.is_halted()
    }

    /// Leaves it only `abort`, until it reads a log that extends all these checkpoints. They must
    /// be [held](Checkpoint::is_held), or a stranger could stop it.
    pub fn suspend(&mut self, conflicting: &[Checkpoint]) -> Result<(), Error> {
        conflicting.iter().try_for_each(|checkpoint| self.journal.add_conflicting(checkpoint))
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
    /// that it does not suspends this party.
    pub fn compare(&mut self, archive: &dyn Archive, shown: &[Checkpoint]) -> Result<(), Error> {
        self.weigh(archive, &Evidence { checkpoints: shown.to_vec(), ..Evidence::default() })
    }

    /// The same for the checkpoints and receipts of this evidence. A signed abort in it halts.
    pub fn weigh(&mut self, archive: &dyn Archive, shown: &Evidence) -> Result<(), Error> {
        self.follow(archive)?;
        let log = &self.view.log;
        let abort = shown.signed_records(log).find(|it| it.record_type() == RecordType::Abort);
        if let Some(abort) = abort.filter(|it| log.is_in_turn(RecordType::Abort, it.author())) {
            self.journal.halt(&HaltCause::SawAbort(abort.author()))?;
        }
        let extends = self.view.check_shown(&shown.checkpoints, &shown.receipts);
        let receipted = shown.receipts.iter().map(|receipt| receipt.checkpoint());
        self.suspend_on_proof(extends, shown.checkpoints.iter().chain(receipted))
    }

    /// Reads the log under rule 1, demands that it extends all seen before, and finds this party.
    pub(super) fn follow(&mut self, archive: &dyn Archive) -> Result<Party, Error> {
        let party = self.read_log(archive)?;
        let head = self.view.head.clone().expect("an updated view has a checkpoint");
        if let Some(latest) = self.journal.latest()?.cloned() {
            if latest.statement.manifest != head.statement.manifest {
                return Err(Error::Pinned("manifest"));
            }
            let extends = self.view.check_consistent(&latest);
            self.suspend_on_proof(extends, [&latest])?;
        }
        if self.view.log.posts[0].id != self.manifest {
            return Err(Misuse::Corrected.into());
        }
        self.journal.advance(&head)?;
        Ok(party)
    }

    /// Reads the log under rule 1, and finds this party.
    pub(super) fn read_log(&mut self, archive: &dyn Archive) -> Result<Party, Error> {
        let resumed = self.view.head.is_some();
        let mut updated = self.update(archive);
        if matches!(updated, Err(Error::Damaged(_) | Error::Blame(_))) && resumed {
            // A rewritten log looks damaged from the middle. From the start it shows as a fork.
            updated = self.update(archive);
        }
        updated?;
        self.view.log.manifest().officials().find(self.role, &self.verifying_key())
    }

    /// Updates the view, or else empties it. An abort counts even in a log that fails further on.
    fn update(&mut self, archive: &dyn Archive) -> Result<(), Error> {
        let updated = self.view.update(archive, None);
        let log = &self.view.log;
        // A stranger's correction could name an official of its own, only to abort.
        let abort = log.sole(RecordType::Abort).filter(|_| log.posts[0].id == self.manifest);
        let aborter = abort.map(|abort| abort.header.author);
        if updated.is_err() {
            self.view.reset();
        }
        if let Some(party) = aborter {
            self.journal.halt(&HaltCause::SawAbort(party))?;
        }
        self.suspend_on_proof(updated, [])
    }

    /// Passes on the result of a check against these checkpoints, but first suspends if it is blame
    /// that the log alone would not show again.
    pub(super) fn suspend_on_proof<'a>(
        &mut self,
        checked: Result<(), Error>,
        shown: impl IntoIterator<Item = &'a Checkpoint>,
    ) -> Result<(), Error> {
        let Err(Error::Blame(blame)) = &checked else { return checked };
        match (blame.fault, self.view.head.clone()) {
            (Fault::Fork | Fault::BallotLost, _) => {
                self.journal.suspend_for_good(&blame.to_string())?
            }
            (Fault::Truncation, Some(head)) => {
                let held = shown.into_iter().filter_map(|it| it.held(self.view.log.manifest()));
                let lacking = held.filter(|it| self.view.check_consistent(it).is_err());
                // The longest lacks what the others do, and many receipts may be shown.
                let longest = lacking.max_by_key(Checkpoint::size);
                self.suspend(&Vec::from_iter(longest.into_iter().chain([head])))?;
            }
            _ => {}
        }
        checked
    }

    /// Fails if this party has halted, or is suspended on the log that it has just read.
    pub(super) fn require_active(&mut self) -> Result<(), Error> {
        self.journal.require_not_halted()?;
        if let Some(cause) = self.journal.lasting_suspension()? {
            return Err(Error::Suspended(cause));
        }
        self.journal.conflicting()?.iter().try_for_each(|seen| {
            self.view.check_consistent(seen).map_err(|error| match error {
                Error::Blame(_) | Error::Damaged(_) => Error::Suspended(format!(
                    "the log does not extend a checkpoint of {} records that it has seen",
                    seen.size()
                )),
                other => other,
            })
        })
    }

    /// After an abort, opening exposes no vote, and may expose a cheat. But until the log has the
    /// abort, the others could recover this auditor and go on with its wires known.
    pub(super) fn may_open_halted(&mut self) -> Result<bool, Error> {
        let log = &self.view.log;
        let has_ended =
            log.sole(RecordType::Abort).is_some() || log.manifest().terms().recovery == 0;
        Ok(has_ended && self.journal.is_halted()?)
    }
}
