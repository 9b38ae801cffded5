//! The bulletin board: signed records, the log that they make, and a keeper of it in this process.

pub(crate) mod log;
mod manifest;
pub(crate) mod record;

use std::collections::HashMap;
use std::fmt;
use std::io::Write;

pub use manifest::{Manifest, Officials};
use rayon::prelude::*;

use crate::board::log::{Admitted, Inspected, Log};
use crate::board::record::{Body, SigningKey};
use crate::error::Fault;
use crate::storage::{ArchiveMut, FileName, FlatItems, scan_digests};
use crate::{
    Checkpoint, Cosignature, Error, Milestone, Misuse, Party, Progress, Record, RecordId, Secret,
    VerifyingKey,
};

/// A board in this process, which keeps its store a valid export between calls.
///
/// It checks what rule 1 checks, the times, and that a file matches its record. It stores a list
/// that cheats, because that list is the evidence, but no file of over twice the honest size.
/// `now` is always a POSIX time. After an
/// [`Error::Storage`] the board and its store may disagree, and neither should be used again.
#[doc(alias = "bulletin board")]
pub struct Board<S> {
    store: S,
    manifest: RecordId,
    pub(crate) key: SigningKey,
    pub(crate) log: Log,
    positions: HashMap<RecordId, u64>,
    milestones: HashMap<Milestone, (Checkpoint, Vec<Option<Cosignature>>)>,
    head: Option<Checkpoint>,
    /// For checkpoints alone. It never goes back, since a smaller log with a later time is proof of truncation.
    clock: u64,
    progress: Progress,
}

impl<S: ArchiveMut> Board<S> {
    /// A new board that signs with `secret`, for the manifest with this [ID](crate::Manifest::id)
    /// and its corrections. It has no mirrors. Fails if `store` holds a record.
    pub fn new(store: S, secret: &Secret, manifest: RecordId) -> Result<Self, Error> {
        if store.open(FileName::Log)?.is_some_and(|log| log.size() > 0) {
            return Err(Misuse::LogNotEmpty.into());
        }
        Ok(Self {
            store,
            manifest,
            key: SigningKey::from_secret(secret),
            log: Log::default(),
            positions: HashMap::new(),
            milestones: HashMap::new(),
            head: None,
            clock: 0,
            progress: Progress::default(),
        })
    }

    /// Reports long work to `progress`.
    pub fn set_progress(&mut self, progress: &Progress) {
        self.progress = progress.of(Party::BOARD);
    }

    /// The key that signs its checkpoints.
    pub fn verifying_key(&self) -> VerifyingKey {
        self.key.verifying_key()
    }

    /// What everyone reads.
    pub fn store(&self) -> &S {
        &self.store
    }

    /// Ends the board and keeps the export.
    pub fn into_store(self) -> S {
        self.store
    }

    /// The checkpoint over the whole log, once there is a manifest.
    pub fn checkpoint(&self) -> Option<&Checkpoint> {
        self.head.as_ref()
    }

    /// Appends a record that has no file, and gives its position. A known ID keeps its position.
    pub fn post(&mut self, record: &Record, now: u64) -> Result<u64, Error> {
        Ok(self.post_all(std::slice::from_ref(record), now)?.remove(0)?)
    }

    /// Appends many such records with one commit, and gives each one's position or refusal.
    pub fn post_all(
        &mut self,
        records: &[Record],
        now: u64,
    ) -> Result<Vec<Result<u64, Fault>>, Error> {
        self.clock = self.clock.max(now);
        let inspected: Vec<_> = records
            .par_iter()
            .map(Inspected::new)
            .map(|inspected| (inspected.id(), inspected))
            .collect();
        let (mut answers, mut added) = (Vec::new(), Vec::new());
        for (id, inspected) in &inspected {
            answers.push(match self.positions.get(id) {
                Some(&position) => Ok(position),
                None => match self.admit(inspected, now) {
                    Ok(Admitted::Official(body)) if body.file().is_some() => Err(Fault::Malformed),
                    Ok(admitted) => {
                        added.push(inspected.record.as_bytes());
                        Ok(self.add(*id, inspected, admitted)?)
                    }
                    Err(fault) => Err(fault),
                },
            });
        }
        self.publish(&added)?;
        Ok(answers)
    }

    /// Appends a record with the file that was written to `file`, a draft of this board's store.
    pub fn post_file(&mut self, record: &Record, file: S::Draft, now: u64) -> Result<u64, Error> {
        self.clock = self.clock.max(now);
        let (id, inspected) = (record.id(), Inspected::new(record));
        if let Some(&position) = self.positions.get(&id) {
            return Ok(position);
        }
        let admitted = self.admit(&inspected, now)?;

        let entry = record.file_name().ok_or(Fault::Malformed)?;
        self.store.commit(entry, file)?;
        match self.check_file(entry, &admitted).and_then(|()| self.add(id, &inspected, admitted)) {
            Ok(position) => self.publish(&[record.as_bytes()]).map(|()| position),
            Err(error) => self.store.remove(entry).and(Err(error)),
        }
    }

    /// Adds an auditor's line to a milestone's checkpoint.
    pub fn add_cosignature(&mut self, at: Milestone, line: Cosignature) -> Result<(), Error> {
        let (checkpoint, lines) = self.milestones.get_mut(&at).ok_or(Fault::Phase)?;
        let auditors = &self.log.manifest().officials().auditors;
        let signer = checkpoint.statement.cosigner(&line, auditors).ok_or(Fault::Signature)?;
        lines[signer].get_or_insert(line);
        checkpoint.cosignatures = lines.iter().flatten().cloned().collect();
        write_checkpoint(&mut self.store, FileName::Checkpoint(at), checkpoint)
    }

    fn admit(&self, inspected: &Inspected<'_>, now: u64) -> Result<Admitted, Fault> {
        let admitted = self.log.admit_at(inspected.record, inspected.ballot, now)?;
        if let Admitted::Official(Body::Manifest(manifest)) = &admitted
            && (manifest.log_id() != self.manifest
                || manifest.officials().board != self.verifying_key()
                || !manifest.terms().mirrors.is_empty())
        {
            return Err(Fault::Context);
        }
        Ok(admitted)
    }

    fn check_file(&self, entry: FileName, admitted: &Admitted) -> Result<(), Error> {
        let Admitted::Official(body) = admitted else { return Ok(()) };
        let Some(&listing) = body.file() else { return Ok(()) };
        let items = FlatItems::open(&self.store, entry, listing)?;
        scan_digests(self.progress.task(&format!("checking {entry}")), &items, |_| ())
    }

    fn add(
        &mut self,
        id: RecordId,
        inspected: &Inspected<'_>,
        admitted: Admitted,
    ) -> Result<u64, Error> {
        let position = self.log.leaves.len() as u64;
        self.log.add(inspected, admitted, &self.store, &self.progress)?;
        self.positions.insert(id, position);
        Ok(position)
    }

    /// Makes records durable, and only then signs checkpoints over them.
    fn publish(&mut self, records: &[&[u8]]) -> Result<(), Error> {
        let Some(head) = self.log.head().filter(|_| !records.is_empty()) else { return Ok(()) };
        self.store.append(records)?;
        let head = self.head.insert(Checkpoint::sign(head, &self.key, self.clock));
        for milestone in Milestone::ALL {
            if let Some(post) = self.log.sole(milestone.record_type())
                && !self.milestones.contains_key(&milestone)
            {
                // One signature for one statement, so that an export holds no spare ones.
                let checkpoint = if post.after == head.statement {
                    head.clone()
                } else {
                    Checkpoint::sign(post.after, &self.key, self.clock)
                };
                write_checkpoint(&mut self.store, FileName::Checkpoint(milestone), &checkpoint)?;
                let lines = vec![None; self.log.shape().auditors];
                self.milestones.insert(milestone, (checkpoint, lines));
            }
        }
        write_checkpoint(&mut self.store, FileName::Head, head)
    }
}

pub(crate) fn write_checkpoint(
    store: &mut impl ArchiveMut,
    entry: FileName,
    text: &Checkpoint,
) -> Result<(), Error> {
    let mut draft = store.draft(entry)?;
    draft.write_all(text.to_string().as_bytes())?;
    store.commit(entry, draft)
}

impl<S> fmt::Debug for Board<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board").field("records", &self.positions.len()).finish_non_exhaustive()
    }
}
