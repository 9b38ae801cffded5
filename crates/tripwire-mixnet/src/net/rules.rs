//! What an election lets onto a durable board: the same as onto one in this process.

use std::collections::HashSet;

use bulletin_board::{Inspection, Logged, Past, Refusal, Rules};
use lattice_wire::Reader;

use super::answers::Answers;
use crate::audit::Fault;
use crate::board::log::{Admitted, BallotCheck, Log};
use crate::board::record::{
    BallotBody, Body, HEADER_LEN, MAX_AMENDED, RecordHeader, TreeHead, record_len,
};
use crate::light::errors::refusal;
use crate::light::reading::attachment_of;
use crate::recovery::Dealing;
use crate::storage::reserve;
use crate::{Cosignature, Manifest, Milestone, Party, Record, RecordType, Role, VerifyingKey};

/// More than the body of any record whose length the manifest does not decide.
const SMALL_BODY_LEN: usize = 8192;
/// All that the log keeps of a ballot lies in its header and its sequence number.
const BALLOT_PREFIX_LEN: usize = HEADER_LEN + size_of::<u32>();

pub(super) struct ElectionRules {
    log: Log,
    answers: Answers,
    board: VerifyingKey,
    /// The digest of the only key whose manifest is taken.
    administrator: Option<[u8; 32]>,
    /// Of the records that the manifests so far allow.
    max_record_len: usize,
}

impl ElectionRules {
    pub(super) fn new(board: VerifyingKey, administrator: Option<[u8; 32]>) -> Self {
        Self {
            log: Log::default(),
            answers: Answers::default(),
            board,
            administrator,
            max_record_len: 0,
        }
    }

    /// Whether the manifest fits this very board. A correction can change none of it but `rehearsal`.
    fn admit_manifest(&self, manifest: &Manifest, past: &Past<'_>) -> Result<(), Refusal> {
        let (officials, terms) = (manifest.officials(), manifest.terms());
        let named = HashSet::<_>::from_iter(terms.mirrors.iter().map(|key| &key.0));
        if officials.board != self.board {
            Err(Refusal::rule("other_board", "the manifest names another board's key"))
        } else if self.administrator.is_some_and(|only| only != officials.administrator.digest()) {
            Err(Refusal::rule("other_administrator", "it is reserved for another administrator"))
        } else if past.size() == 0 && named != HashSet::from_iter(past.mirrors()) {
            let (named, served) = (named.len(), past.mirrors().len());
            let reason = format!(
                "the manifest names {named} mirror(s), which are not the {served} of this board; \
                 run `lattice board serve` with one --mirror URL for each, and no other"
            );
            Err(Refusal::rule("other_mirrors", reason))
        } else if terms.version() > 1 && !terms.rehearsal && !past.is_key_copied() {
            let reason = "the manifest pins the board's key, which has no backup; its operator \
                          must first run `lattice board backup-key`";
            Err(Refusal::rule("no_backup", reason))
        } else {
            Ok(())
        }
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
        match self.log.admit_at(record, *ballot, past.now()).map_err(refusal)? {
            Admitted::Official(Body::Manifest(manifest)) => self.admit_manifest(&manifest, past),
            _ => Ok(()),
        }
    }

    fn needed_len(prefix: &[u8]) -> usize {
        match RecordHeader::read(prefix) {
            Ok((header, _)) if header.kind == RecordType::Ballot => BALLOT_PREFIX_LEN,
            _ => usize::MAX,
        }
    }

    fn apply(&mut self, logged: &Logged<'_>) -> Result<(), bulletin_board::Error> {
        let damaged = lattice_store::Error::from;
        let (header, _) = RecordHeader::read(logged.bytes).map_err(damaged)?;
        if header.kind == RecordType::Ballot {
            let sequence = Reader::new(&logged.bytes[HEADER_LEN..]).u32().map_err(damaged)?;
            let voter = header.author.index;
            if self.log.key_of_voter(voter).is_none() {
                return Err(storage(Fault::NotOnRoll.into()));
            }
            self.log.push_ballot(voter, sequence, logged.id, logged.leaf, logged.length);
            return Ok(());
        }
        let record = Record::try_from(logged.bytes.to_vec()).map_err(damaged)?;
        let body = record.decode_body().map_err(damaged)?;
        match (&body, logged.file) {
            (Body::Roll(listing), Some(file)) => {
                let mut roll = reserve(listing.count).map_err(storage)?;
                file.read(|keys| {
                    roll.extend(keys.as_chunks::<32>().0);
                    Ok::<_, bulletin_board::Error>(())
                })?;
                self.log.set_roll(roll);
            }
            (Body::Manifest(manifest), _) => {
                let longest = record_len(longest_body(manifest)).max(logged.length);
                self.max_record_len = self.max_record_len.max(longest);
            }
            _ => {}
        }
        self.log.push(&record, logged.leaf, Admitted::Official(body), true);
        self.answers.note(header.kind, &self.log);
        Ok(())
    }

    fn origin(&self) -> String {
        self.log.posts[0].after.to_note().origin
    }

    fn max_record_len(&self) -> usize {
        let may_correct =
            |it: &Manifest| it.terms().version() > 1 && self.log.fingerprint().is_err();
        if self.log.try_manifest().is_none_or(may_correct) {
            Record::MAX_LEN
        } else {
            self.max_record_len
        }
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
        self.answers.answer(question, &self.log)
    }

    fn mirrors(&self) -> Vec<bulletin_board::VerifyingKey> {
        self.log.manifest().terms().mirrors.iter().map(|key| key.0.clone()).collect()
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

/// A failure of the board's own storage.
fn storage(error: crate::Error) -> bulletin_board::Error {
    match error {
        crate::Error::Storage(error) => error.into(),
        other => {
            lattice_store::Error::from(lattice_wire::DecodeError::invalid(other.to_string())).into()
        }
    }
}

/// The longest body of any record after this manifest, but for another manifest.
fn longest_body(manifest: &Manifest) -> usize {
    let (shape, terms) = (manifest.shape(), manifest.terms());
    let keys = shape.keys_of(Role::Auditor) * shape.suite.public_key_len();
    let ballot = BallotBody::ONION_START + shape.ballot_len();
    let dealing = Dealing { election: manifest.id(), shape, dealer: Party::auditor(0) };
    let deal = if terms.recovery > 0 { dealing.len() } else { 0 };
    let amend = SMALL_BODY_LEN + 36 * MAX_AMENDED.min(terms.amendments as usize);
    // A result has a total for each candidate, and may name each as a winner.
    let contests = terms.style.iter().flat_map(|style| &style.contests);
    let result = SMALL_BODY_LEN + contests.map(|it| 16 + 10 * it.candidates.len()).sum::<usize>();
    keys.max(ballot).max(deal).max(amend).max(result)
}
