//! Records, files and checkpoints from a board that is not trusted.

use std::io::Write;
use std::ops::Range;

use bulletin_board::{Attachment, PIECE_LEN, Published};
use lattice_wire::merkle::{leaf_hash, verify_inclusion};

use super::errors::{garbled, malformed};
use crate::archive::{Archive, ArchiveMut, FileName, Memory};
use crate::audit::View;
use crate::board::log::Log;
use crate::board::record::Body;
use crate::board::write_checkpoint;
use crate::storage::{FlatItems, Listing, scan_digests};
use crate::{
    Checkpoint, Error, MAX_PER_ROLE, MAX_VOTERS, Manifest, Milestone, Progress, Record, RecordType,
};

/// The manifest, the roll, and the keys and an abort of every official, or else `start`.
const MAX_SETUP_RECORDS: u64 = 4 + 4 * MAX_PER_ROLE as u64;
/// The longest manifest, and three `lwe1024` keys from each of the most officials.
const MAX_SETUP_BYTES: usize = 32 << 20;

pub(super) fn of_election(note: bulletin_board::Checkpoint) -> Result<Checkpoint, Error> {
    Checkpoint::from_note(note).map_err(malformed)
}

/// The head of a board that has a manifest.
pub(super) fn head(board: &dyn Published) -> Result<Checkpoint, Error> {
    of_election(board.checkpoint()?.ok_or_else(|| Log::default().not_ready())?)
}

pub(super) fn record(board: &dyn Published, position: u64) -> Result<Record, Error> {
    let first = board.records(position..position.saturating_add(1))?.into_iter().next();
    Record::try_from(first.unwrap_or_default()).map_err(malformed)
}

/// As [`record`], and only if it lies under a checkpoint that this election's board has signed.
pub(crate) fn proven_record(
    board: &dyn Published,
    position: u64,
    manifest: &Manifest,
) -> Result<Record, Error> {
    let (record, head) = (record(board, position)?, head(board)?);
    let (leaf, size) = (leaf_hash(record.as_bytes()), head.size());
    let is_proven = head.is_from(&manifest.officials().board, manifest.id())
        && position < size
        && verify_inclusion(
            &leaf,
            position,
            size,
            &board.inclusion_proof(position, size)?,
            &head.root(),
        );
    is_proven.then_some(record).ok_or_else(|| garbled("it shows a record that is not in its log"))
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

/// Shows each of these records in turn.
pub(super) fn for_each_record(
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

pub(super) fn manifest_of(record: &Record) -> Option<Manifest> {
    match record.decode_body() {
        Ok(Body::Manifest(manifest)) => Some(*manifest),
        _ => None,
    }
}

/// The file that a record promises.
pub(super) fn file_of(record: &Record) -> Option<(FileName, Listing)> {
    let entry = record.file_name()?;
    Some((entry, *record.decode_body().ok()?.file()?))
}

/// The same, as the board knows it.
pub(super) fn attachment_of(record: &Record) -> Option<Attachment> {
    let (entry, Listing { count, item_len, root }) = file_of(record)?;
    Some(Attachment { name: entry.to_string(), count, item_len, root })
}

pub(super) fn check_file(
    archive: &dyn Archive,
    entry: FileName,
    listing: Listing,
    progress: &Progress,
) -> Result<(), Error> {
    let items = FlatItems::open(archive, entry, listing)?;
    scan_digests(progress.task(&format!("checking {entry}")), &items, |_| ())
}

/// Hands these bytes of a file to `write`, piece by piece.
pub(super) fn download(
    board: &dyn Published,
    entry: FileName,
    Range { start, end }: Range<u64>,
    progress: &Progress,
    mut write: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    let (name, task) = (entry.to_string(), format!("sending {entry}"));
    (start..end).step_by(PIECE_LEN).try_for_each(|from| {
        progress.report(&task, from, end);
        write(&board.read_file(&name, from..end.min(from.saturating_add(PIECE_LEN as u64)))?)
    })
}

pub(crate) fn setup(board: &dyn Published) -> Result<Memory, Error> {
    // The head comes first: if there is still no `start` after it, it covers no ballot.
    let head = head(board)?;
    let start =
        board.marked(Milestone::Start.record_type().name())?.map(of_election).transpose()?;
    let head = start.clone().unwrap_or(head);
    let too_long = || garbled("it shows more before `start` than any election has");
    if head.size() > MAX_SETUP_RECORDS {
        return Err(too_long());
    }
    let (mut export, mut roll, mut total) = (Memory::new(), None, 0);
    for_each_record(board, 0..head.size(), |record| {
        total += record.as_bytes().len();
        roll = roll.or(file_of(&record));
        if total > MAX_SETUP_BYTES { Err(too_long()) } else { export.append(&[record.as_bytes()]) }
    })?;
    if let Some((entry, Listing { count, item_len, .. })) = roll {
        if item_len != 32 || count > MAX_VOTERS.into() {
            return Err(too_long());
        }
        let mut draft = export.draft(entry)?;
        let write = |piece: &[u8]| Ok(draft.write_all(piece)?);
        download(board, entry, 0..count * 32, &Progress::default(), write)?;
        export.commit(entry, draft)?;
    }
    write_checkpoint(&mut export, FileName::Head, &head)?;
    let Some(start) = start else {
        let mut view = View::default();
        view.update(&export, None)?;
        return Err(view.log.not_ready());
    };
    write_checkpoint(&mut export, FileName::Checkpoint(Milestone::Start), &start)?;
    Ok(export)
}
