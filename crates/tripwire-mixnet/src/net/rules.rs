//! What an election lets onto a durable board: the same as onto one in this process.

use std::io::Write;

use bulletin_board::{Inspection, Logged, Past, Refusal, Rules};

use super::errors::{refusal, storage};
use super::reading::{attachment_of, file_of};
use crate::archive::{Archive, ArchiveMut, Memory};
use crate::audit::Fault;
use crate::board::log::{Admitted, BallotCheck, Log};
use crate::board::record::{BallotBody, Body, TreeHead, record_len};
use crate::{Cosignature, Milestone, Record, RecordType, Role, VerifyingKey};

/// More than the body of any record whose length the manifest does not decide.
const SMALL_BODY_LEN: usize = 4096;
/// With an index on the roll, it names the subject of that voter's ballots.
pub(super) const VOTER_PREFIX: &str = "voter-";

pub(super) struct ElectionRules {
    log: Log,
    board: VerifyingKey,
    /// The digest of the only key whose manifest is taken.
    administrator: Option<[u8; 32]>,
    max_record_len: usize,
}

impl ElectionRules {
    pub(super) fn new(board: VerifyingKey, administrator: Option<[u8; 32]>) -> Self {
        Self { log: Log::default(), board, administrator, max_record_len: Record::MAX_LEN }
    }
}

impl Rules for ElectionRules {
    type Facts = (Record, BallotCheck);

    fn inspect(bytes: &[u8]) -> Result<Inspection<Self::Facts>, Refusal> {
        let record = Record::try_from(bytes.to_vec()).map_err(|error| Refusal {
            reason: format!("this is not a record: {error}"),
            ..refusal(Fault::Malformed)
        })?;
        let (kind, ballot) = (record.record_type(), BallotCheck::of(&record));
        let file = attachment_of(&record);
        let mut inspection = Inspection::new(*record.id().as_bytes(), (record, ballot));
        let is_milestone = Milestone::ALL.iter().any(|at| at.record_type() == kind);
        (inspection.file, inspection.mark) = (file, is_milestone.then(|| kind.to_string()));
        Ok(inspection)
    }

    fn admit(&self, (record, ballot): &Self::Facts, past: &Past<'_>) -> Result<(), Refusal> {
        let admitted = self.log.admit_at(record, *ballot, past.now()).map_err(refusal)?;
        if let Admitted::Official(Body::Manifest(manifest)) = admitted {
            let officials = manifest.officials();
            if officials.board != self.board {
                return Err(Refusal::rule("other_board", "the manifest names another board's key"));
            } else if self
                .administrator
                .is_some_and(|only| only != officials.administrator.digest())
            {
                let reason = "it is reserved for another administrator";
                return Err(Refusal::rule("other_administrator", reason));
            }
        }
        Ok(())
    }

    fn apply(&mut self, logged: &Logged<'_>) -> Result<(), bulletin_board::Error> {
        let record = Record::try_from(logged.bytes.to_vec()).map_err(lattice_store::Error::from)?;
        let mut files = Memory::new();
        if let Some(((entry, _), file)) = file_of(&record).zip(logged.file)
            && record.record_type() == RecordType::Roll
        {
            let mut draft = files.draft(entry).map_err(storage)?;
            file.read(|keys| draft.write_all(keys).map_err(|error| storage(error.into())))?;
            files.commit(entry, draft).map_err(storage)?;
        }
        let files = Some(&files as &dyn Archive);
        self.log.restore(&record, logged.leaf, files).map_err(storage)?;
        if self.log.leaves.len() == 1 {
            let shape = self.log.shape();
            let keys = shape.keys_of(Role::Auditor) * shape.suite.public_key_len();
            let ballot = BallotBody::ONION_START + shape.ballot_len();
            let longest = keys.max(ballot).max(SMALL_BODY_LEN).max(record.body().len());
            self.max_record_len = record_len(longest);
        }
        Ok(())
    }

    fn origin(&self) -> String {
        self.log.posts[0].after.to_note().origin
    }

    fn max_record_len(&self) -> usize {
        self.max_record_len
    }

    fn cosigner(
        &self,
        note: &bulletin_board::Statement,
        line: &Cosignature,
    ) -> Result<u32, Refusal> {
        let auditors = &self.log.manifest().officials().auditors;
        let signer = TreeHead::from_note(note).and_then(|it| it.cosigner(line, auditors));
        signer.map(|at| at as u32).ok_or_else(|| refusal(Fault::Signature))
    }

    fn answer(&self, question: &[&str]) -> Option<String> {
        let ["latest", subject] = question else { return None };
        let index: usize = subject.strip_prefix(VOTER_PREFIX)?.parse().ok()?;
        let last = self.log.voters.get(index).filter(|last| last.posted > 0)?;
        Some(format!("{} {}\n", last.position, last.posted))
    }

    fn admit_strangers(&self) -> Result<(), Refusal> {
        if self.administrator.is_none() && self.log.posts.is_empty() {
            let reason = "an empty board that other machines can reach must be reserved for its \
                          administrator, or anyone could take it; serve it with --administrator";
            return Err(Refusal::rule("unreserved", reason));
        }
        Ok(())
    }
}
