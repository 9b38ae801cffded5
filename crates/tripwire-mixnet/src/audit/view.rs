//! A reader's own copy of the log: its test for damage, and rule 1.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;

use rayon::prelude::*;

use super::passed::Passed;
use super::saved::Place;
use super::{Awaited, Blame, Fault};
use crate::board::log::{Inspected, Log};
use crate::board::record::RecordHeader;
use crate::mixing::InputIndex;
use crate::storage::{Archive, FileName, ReadAt, require};
use crate::{
    Checkpoint, Error, Fingerprint, Milestone, Party, Progress, Record, RecordId, RecordType,
};

/// How much of the log is in memory at once, apart from one record.
const WINDOW_BYTES: u64 = 4 << 20;

/// What one party has checked. It reads only what the log has gained since it last looked, and
/// whatever it reads again is compared with the digests that it kept.
#[derive(Default)]
pub(crate) struct View {
    pub(crate) log: Log,
    pub(crate) progress: Progress,
    /// The only manifest that the log may open with, if this party knows it.
    pub(super) manifest: Option<RecordId>,
    /// The checkpoint that the log last matched.
    pub(crate) head: Option<Checkpoint>,
    pub(super) missing_cosignatures: Vec<Awaited>,
    pub(super) input: OnceCell<InputIndex>,
    pub(super) passed: RefCell<Passed>,
    breach: Option<Blame>,
    /// The IDs of all `start` records that name this manifest, admitted or not.
    pub(super) starts: HashSet<Fingerprint>,
    pub(super) places: Vec<Place>,
}

impl View {
    pub(crate) fn new(progress: Progress) -> Self {
        Self { progress, ..Self::default() }
    }

    pub(crate) fn of_manifest(manifest: RecordId) -> Self {
        Self { manifest: Some(manifest), ..Self::default() }
    }

    /// Forgets all that it has read.
    pub(crate) fn reset(&mut self) {
        *self = Self { manifest: self.manifest, ..Self::new(self.progress.clone()) };
    }

    /// Reads to the end of the log. After an error the view is of no further use.
    pub(crate) fn update(
        &mut self,
        archive: &dyn Archive,
        expected: Option<Fingerprint>,
    ) -> Result<(), Error> {
        self.read_records(archive)?;
        let Some(statement) = self.log.head() else {
            return Err(Error::damaged(FileName::Log, "it is empty"));
        };
        let head = read_checkpoint(&*require(archive, FileName::Head)?, FileName::Head)?;
        if head.statement != statement {
            return Err(Error::damaged(FileName::Log, "it does not match the file `checkpoint`"));
        }
        self.head = Some(self.check_lines(&head, FileName::Head)?.0);
        if let Some(expected) = expected.filter(|expected| !self.starts.contains(expected)) {
            let reason = format!("it is not of the election with the fingerprint {expected}");
            return Err(Error::damaged(FileName::Log, reason));
        }
        let milestones = self.read_milestones(archive)?;
        milestones.iter().try_for_each(|(_, checkpoint)| self.check_consistent(checkpoint))?;
        if let Some(blame) = &self.breach {
            return Err(blame.clone().into());
        }
        milestones.iter().try_for_each(|(at, checkpoint)| self.check_place(*at, checkpoint))
    }

    fn read_records(&mut self, archive: &dyn Archive) -> Result<(), Error> {
        if let Some(excerpt) = archive.excerpt() {
            return self.read_excerpt(excerpt, archive);
        } else if self.log.excerpt.is_some() {
            self.reset();
        }
        let source = require(archive, FileName::Log)?;
        let start = self.log.byte_len;
        while self.log.byte_len < source.size() {
            self.progress.report(
                "checking the log",
                self.log.byte_len - start,
                source.size() - start,
            );
            let records = read_window(&*source, self.log.byte_len)?;
            let inspected: Vec<_> = records.par_iter().map(Inspected::new).collect();
            inspected.iter().try_for_each(|record| self.take(record, archive))?;
        }
        if self.log.byte_len > source.size() {
            return Err(Error::damaged(FileName::Log, "it has become shorter"));
        }
        Ok(())
    }

    /// After a breach the records are only hashed: the blame stands if the board signed them all.
    fn take(&mut self, inspected: &Inspected<'_>, archive: &dyn Archive) -> Result<(), Error> {
        let record = inspected.record;
        let RecordHeader { kind, author, context, .. } = record.header;
        if let Some(expected) = self.manifest
            && self.log.leaves.is_empty()
            && record.id() != expected
        {
            let reason = format!("it does not begin with the manifest {expected}");
            return Err(Error::damaged(FileName::Log, reason));
        }
        if kind == RecordType::Start && context == self.log.context(kind) {
            self.starts.insert(record.id());
        }
        if kind != RecordType::Ballot {
            let (position, offset) = (self.log.leaves.len() as u64, self.log.byte_len);
            self.places.push(Place { position, offset });
        }
        if self.breach.is_none() {
            let fault = match self.log.admit(record, inspected.ballot) {
                Ok(admitted) => return self.log.add(inspected, admitted, archive, &self.progress),
                Err(fault) => fault,
            };
            if self.log.posts.is_empty() {
                let reason = format!("it does not begin with a valid manifest: {fault}");
                return Err(Error::damaged(FileName::Log, reason));
            }
            let body = record.decode_body().ok().filter(|_| fault == Fault::TwoRecords);
            let rival = body.and_then(|body| self.log.rival(&record.header, &body));
            let culprit = if rival.is_some() { author } else { Party::BOARD };
            let records = rival.map(|post| post.id).into_iter().chain([record.id()]);
            let number = self.log.leaves.len() + 1;
            let evidence = format!("record {number} of the log, the `{kind}` of {author}");
            self.breach = Some(Blame::new(culprit, fault, records, evidence));
        }
        self.log.skip(inspected);
        Ok(())
    }

    fn read_milestones(
        &mut self,
        archive: &dyn Archive,
    ) -> Result<Vec<(Milestone, Checkpoint)>, Error> {
        self.missing_cosignatures.clear();
        let mut found = Vec::new();
        for milestone in Milestone::ALL {
            let (entry, record) = (FileName::Checkpoint(milestone), milestone.record_type());
            if self.log.sole(record).is_none() && archive.open(entry)?.is_none() {
                continue;
            }
            let checkpoint = read_checkpoint(&*require(archive, entry)?, entry)?;
            let (checkpoint, signed) = self.check_lines(&checkpoint, entry)?;
            let silent = self.log.shape().auditors().filter(|auditor| !signed.contains(auditor));
            let awaited = silent.map(|party| Awaited { party, record, cosignature: true });
            self.missing_cosignatures.extend(awaited);
            found.push((milestone, checkpoint));
        }
        Ok(found)
    }

    /// Whether it has checked every record under its head, and not just an excerpt.
    pub(super) fn is_whole(&self) -> bool {
        self.head.as_ref().is_some_and(|head| head.size() == self.log.leaves.len() as u64)
    }

    /// The missing cosignatures that a verdict waits for. A recovered auditor owes none, and from
    /// version 2 anyone can check what those on the result vouch for.
    pub(super) fn awaited_cosignatures(&self) -> impl Iterator<Item = &Awaited> {
        let awaits_result = self.log.manifest().terms().version() == 1;
        self.missing_cosignatures.iter().filter(move |it| {
            !self.log.is_recovered(it.party) && (awaits_result || it.record != RecordType::Result)
        })
    }

    /// Whether the checkpoint just after this record is there without this auditor's line.
    pub(crate) fn lacks(&self, party: Party, record: RecordType) -> bool {
        self.missing_cosignatures.contains(&Awaited { party, record, cosignature: true })
    }

    /// Checks the lines of the board and the auditors, and ignores all others. Gives the checkpoint
    /// with only the board's line, and the auditors who cosigned.
    fn check_lines(
        &self,
        checkpoint: &Checkpoint,
        entry: FileName,
    ) -> Result<(Checkpoint, Vec<Party>), Error> {
        let (statement, officials) = (checkpoint.statement, self.log.manifest().officials());
        if statement.manifest != self.log.posts[0].after.manifest {
            return Err(Error::damaged(entry, "it is of another election"));
        }
        let invalid =
            |signer| Error::damaged(entry, format!("the signature of {signer} is not valid"));
        let bare = checkpoint.held(self.log.manifest()).ok_or_else(|| {
            if checkpoint.is_from(&officials.board, statement.manifest) {
                Error::damaged(entry, "too few of the board's mirrors signed it")
            } else {
                invalid(Party::BOARD)
            }
        })?;
        let mut cosigners = Vec::new();
        for (auditor, key) in (0..).map(Party::auditor).zip(&officials.auditors) {
            for line in
                checkpoint.cosignatures.iter().filter(|it| statement.is_claimed(it, auditor, key))
            {
                if !statement.is_signed(line, auditor, key) {
                    return Err(invalid(auditor));
                }
                cosigners.push(auditor);
            }
        }
        Ok((bare, cosigners))
    }

    /// Compares the log with a checkpoint that the board signed for it.
    pub(crate) fn check_consistent(&self, other: &Checkpoint) -> Result<(), Error> {
        let head = self.head.as_ref().expect("the head is checked first");
        let root = self.log.proven_root_at(other.size())?;
        if root == Some(other.root()) {
            return Ok(());
        }
        let unsigned = || Error::damaged("the checkpoint", "the board did not sign it");
        let other = other.held(self.log.manifest()).ok_or_else(unsigned)?;
        let fault = match root {
            Some(_) => Fault::Fork,
            // A signature's time says that the log was no longer then, and zero says nothing.
            None if (1..head.board.time).contains(&other.board.time) => Fault::Truncation,
            // No copy is behind a length that its log can never reach.
            None if self.log.most_records().is_some_and(|most| most < other.size()) => Fault::Fork,
            None => {
                let reason = format!(
                    "it is older than a checkpoint of {} records; fetch a newer export",
                    other.size()
                );
                return Err(Error::damaged(FileName::Log, reason));
            }
        };
        Err(other.blame_with(head, fault).into())
    }

    fn check_place(&self, at: Milestone, checkpoint: &Checkpoint) -> Result<(), Error> {
        let kind = at.record_type();
        let Some(post) = self.log.sole(kind).filter(|post| post.after == checkpoint.statement)
        else {
            let reason = format!("it is not the checkpoint just after `{kind}`");
            return Err(Error::damaged(FileName::Checkpoint(at), reason));
        };
        let time = checkpoint.board.time;
        match self.log.manifest().terms().closes_at {
            // Zero claims no time. Auditors test the close by their own clocks.
            Some(closes) if at == Milestone::Close && (1..closes).contains(&time) => {
                let evidence = format!("it signed the close at time {time}, before {closes}");
                Err(Blame::new(Party::BOARD, Fault::EarlyClose, [post.id], evidence).into())
            }
            _ => Ok(()),
        }
    }
}

terse_debug!(View);

/// The records from `start` on, up to the size of the window.
fn read_window(log: &dyn ReadAt, start: u64) -> Result<Vec<Record>, Error> {
    let (mut offsets, mut offset) = (Vec::new(), start);
    while offset < log.size() && offset - start < WINDOW_BYTES {
        offsets.push(offset);
        offset += Record::len_at(log, offset)? as u64;
    }
    offsets.into_par_iter().map(|offset| Record::read_at(log, offset)).collect()
}

fn read_checkpoint(source: &dyn ReadAt, entry: FileName) -> Result<Checkpoint, Error> {
    if source.size() > Checkpoint::MAX_LEN as u64 {
        return Err(Error::damaged(entry, "it is too long for a checkpoint"));
    }
    let mut bytes = vec![0; source.size() as usize];
    source.read_at(0, &mut bytes)?;
    Checkpoint::from_bytes(&bytes).map_err(|error| Error::damaged(entry, error))
}
