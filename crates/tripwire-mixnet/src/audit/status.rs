//! Which election a log holds, and where it stands.

use lattice_wire::Message;

use super::{PostedResult, View, Waiting};
use crate::storage::{Archive, FileName, require};
use crate::{Error, Fingerprint, Manifest, Party, Record, RecordType};

/// What a log says so far, once it has passed rules 1 to 3. It is no verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ElectionStatus {
    /// The terms and officials.
    pub manifest: Manifest,
    /// What pins the election, once it has started.
    pub fingerprint: Option<Fingerprint>,
    /// The voters on the roll, with those that amendments have added.
    pub roll: u64,
    /// Those who have posted a ballot.
    pub turnout: u64,
    /// The ballots in the log.
    pub ballots: u64,
    /// The records that are due, then the cosignatures that are missing. Both lists are empty once
    /// the election is finished.
    pub waiting: Waiting,
    /// The mixers who have been summoned, and whose step is still not done.
    pub summoned: Vec<Party>,
    /// The mixers of whose seeds the log holds any share.
    pub shared: Vec<Party>,
    /// What the `result` says, unaudited. One that no count could give is left out.
    pub result: Option<PostedResult>,
}

impl View {
    pub(super) fn status(&self) -> ElectionStatus {
        let log = &self.log;
        let mut waiting = log.waiting();
        waiting.awaited.extend(self.awaited_cosignatures());
        let due = log.due().into_iter().map(|(_, party)| party);
        let is_mixer = |party: &Party| log.shape().mixers().any(|mixer| mixer == *party);
        ElectionStatus {
            summoned: due.filter(is_mixer).filter(|&it| log.summons(it).is_some()).collect(),
            shared: log.shared_dealers(),
            manifest: log.manifest().clone(),
            fingerprint: log.fingerprint().ok(),
            roll: log.excerpt.as_ref().map_or(log.voters.len() as u64, |it| it.counts.voters),
            turnout: log.turnout,
            ballots: log.ballots,
            waiting,
            result: self.posted_result(),
        }
    }
}

/// The election that a log says it holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subject {
    /// The terms and officials.
    pub manifest: Manifest,
    /// `None` until the administrator has started the vote.
    pub fingerprint: Option<Fingerprint>,
}

impl Subject {
    /// Reads the log up to its `start`, to put a name to a verdict of blame or incomplete. This is
    /// no audit, and means nothing for an export that is damaged.
    pub fn read(archive: &dyn Archive) -> Result<Self, Error> {
        let log = require(archive, FileName::Log)?;
        let first = Record::read_at(&*log, 0)?;
        let mut manifest =
            Manifest::from_bytes(first.body()).map_err(|it| Error::damaged(FileName::Log, it))?;
        let mut offset = first.as_bytes().len() as u64;
        while offset < log.size() {
            let record = Record::read_at(&*log, offset)?;
            let is_signed = || record.is_signed_by(&manifest.officials().administrator);
            match record.record_type() {
                RecordType::Start
                    if record.header.context == *manifest.id().as_bytes() && is_signed() =>
                {
                    return Ok(Self { manifest, fingerprint: Some(record.id()) });
                }
                RecordType::Manifest if is_signed() => {
                    let later = Manifest::from_bytes(record.body()).ok();
                    manifest = later.filter(|later| later.corrects(&manifest)).unwrap_or(manifest);
                }
                _ => {}
            }
            offset += record.as_bytes().len() as u64;
        }
        Ok(Self { manifest, fingerprint: None })
    }
}
