//! Where an election stands.

use super::{View, Waiting};
use crate::{Fingerprint, Manifest};

/// What a log says so far, once it has passed rules 1 to 3. It is no verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The terms and officials.
    pub manifest: Manifest,
    /// What pins the election, once it has started.
    pub fingerprint: Option<Fingerprint>,
    /// The voters on the roll.
    pub roll: u64,
    /// Those who have posted a ballot.
    pub turnout: u64,
    /// The ballots in the log.
    pub ballots: u64,
    /// The records that are due, then the cosignatures that are missing. Both lists are empty once
    /// the election is finished.
    pub waiting: Waiting,
}

impl View {
    pub(super) fn status(&self) -> Status {
        let log = &self.log;
        let mut waiting = log.waiting();
        waiting.awaited.extend(&self.missing_cosignatures);
        Status {
            manifest: log.manifest().clone(),
            fingerprint: log.fingerprint().ok(),
            roll: log.roll.len() as u64,
            turnout: log.turnout,
            ballots: log.ballots,
            waiting,
        }
    }
}
