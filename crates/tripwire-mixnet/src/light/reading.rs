//! Records and checkpoints from a board that is not trusted.

use std::ops::Range;

use bulletin_board::{Attachment, Consistency, Published};
use lattice_wire::merkle::{Hash, leaf_hash, verify_consistency, verify_inclusion};

use super::errors::{garbled, malformed};
use crate::board::log::Log;
use crate::board::record::Body;
use crate::storage::{Archive, FileName, FlatItems, Listing, scan_digests};
use crate::{Checkpoint, Error, Manifest, Milestone, Progress, Record, RecordType};

pub(crate) fn of_election(note: bulletin_board::Checkpoint) -> Result<Checkpoint, Error> {
    Checkpoint::from_note(note).map_err(malformed)
}

/// The head of a board that has a manifest.
pub(crate) fn head(board: &dyn Published) -> Result<Checkpoint, Error> {
    of_election(board.checkpoint()?.ok_or_else(|| Log::default().not_ready())?)
}

pub(crate) fn marked(board: &dyn Published, at: Milestone) -> Result<Option<Checkpoint>, Error> {
    board.marked(at.record_type().name())?.map(of_election).transpose()
}

/// The checkpoint with only the lines that make it held.
pub(crate) fn require_held(shown: &Checkpoint, manifest: &Manifest) -> Result<Checkpoint, Error> {
    shown.held(manifest).ok_or_else(|| {
        garbled(match shown.is_from(&manifest.officials().board, manifest.log_id()) {
            true => "most of the election's mirrors have not signed its checkpoint",
            false => "its checkpoint is not signed by the key in the manifest",
        })
    })
}

/// The held checkpoint over the whole log, if it extends `earlier`. Only two held checkpoints make
/// an [`Error::Conflict`]: the board alone may have signed what no mirror ever took.
pub(crate) fn head_after(
    board: &dyn Published,
    earlier: &Checkpoint,
    manifest: &Manifest,
) -> Result<Checkpoint, Error> {
    let foreign = || bulletin_board::Error::from(bulletin_board::UsageError::ForeignCheckpoint);
    let earlier = earlier.held(manifest).ok_or_else(foreign)?.to_note();
    match board.checkpoint_after(&earlier, &manifest.officials().board.0) {
        Ok(head) => require_held(&of_election(head)?, manifest),
        Err(error) => {
            if let bulletin_board::Error::Conflict(found) = &error {
                require_held(&of_election(found.shown.clone())?, manifest)?;
            }
            Err(error.into())
        }
    }
}

/// The root that the log under `head` had at this size, which must not be above its own.
pub(crate) fn root_at(board: &dyn Published, size: u64, head: &Checkpoint) -> Result<Hash, Error> {
    if size == head.size() {
        return Ok(head.root());
    } else if size == 0 {
        return Ok(lattice_wire::merkle::root(&[]));
    }
    let Consistency { old_root, path } = board.consistency_proof(size, head.size())?;
    let is_proven = verify_consistency(size, &old_root, head.size(), &head.root(), &path);
    is_proven.then_some(old_root).ok_or_else(|| garbled("it gives a consistency proof that fails"))
}

pub(crate) fn record(board: &dyn Published, position: u64) -> Result<Record, Error> {
    let first = board.records(position..position.saturating_add(1))?.into_iter().next();
    Record::try_from(first.unwrap_or_default()).map_err(malformed)
}

/// As [`record`], and only if it lies under a held checkpoint of this election.
pub(crate) fn proven_record(
    board: &dyn Published,
    position: u64,
    manifest: &Manifest,
) -> Result<Record, Error> {
    let record = record(board, position)?;
    let head = require_held(&head(board)?, manifest)?;
    require_under(board, &record, position, &head).map(|()| record)
}

pub(crate) fn require_under(
    board: &dyn Published,
    record: &Record,
    position: u64,
    head: &Checkpoint,
) -> Result<(), Error> {
    let (leaf, size) = (leaf_hash(record.as_bytes()), head.size());
    let proof = || board.inclusion_proof(position, size);
    let is_proven =
        position < size && verify_inclusion(&leaf, position, size, &proof()?, &head.root());
    is_proven.then_some(()).ok_or_else(|| garbled("it shows a record that is not in its log"))
}

/// Whether the log of `size` records holds an abort, which only openings and aborts can follow.
pub(crate) fn is_aborted(
    board: &dyn Published,
    size: u64,
    manifest: &Manifest,
) -> Result<bool, Error> {
    for position in (0..size).rev().take(manifest.officials().auditors.len() + 1) {
        match record(board, position)?.record_type() {
            RecordType::Open => {}
            kind => return Ok(kind == RecordType::Abort),
        }
    }
    Err(garbled("it shows more openings than there are auditors"))
}

/// Shows each of a few records in turn.
pub(crate) fn for_each_record(
    board: &dyn Published,
    mut positions: Range<u64>,
    mut visit: impl FnMut(Record) -> Result<(), Error>,
) -> Result<(), Error> {
    while !positions.is_empty() {
        for bytes in board.records(positions.clone())? {
            positions.start += 1;
            visit(Record::try_from(bytes).map_err(malformed)?)?;
        }
    }
    Ok(())
}

pub(crate) fn manifest_of(record: &Record) -> Option<Manifest> {
    let is_manifest = record.record_type() == RecordType::Manifest;
    match is_manifest.then(|| record.decode_body())? {
        Ok(Body::Manifest(manifest)) => Some(*manifest),
        _ => None,
    }
}

/// The file that a record promises.
pub(crate) fn file_of(record: &Record) -> Option<(FileName, Listing)> {
    Some((record.file_name()?, *record.decode_body().ok()?.file()?))
}

/// The same, as the board knows it.
pub(crate) fn attachment_of(record: &Record) -> Option<Attachment> {
    file_of(record).map(|(entry, listing)| attachment(entry, &listing))
}

pub(crate) fn attachment(
    entry: FileName,
    &Listing { count, item_len, root }: &Listing,
) -> Attachment {
    Attachment { name: entry.to_string(), count, item_len, root }
}

pub(crate) fn check_file(
    archive: &dyn Archive,
    entry: FileName,
    listing: Listing,
    progress: &Progress,
) -> Result<(), Error> {
    let items = FlatItems::open(archive, entry, listing)?;
    scan_digests(progress.task(&format!("checking {entry}")), &items, |_| ())
}
