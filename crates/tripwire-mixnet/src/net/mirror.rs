//! A local copy that follows a board, and never leaves the log that it has seen.

use std::mem;
use std::path::Path;

use bulletin_board::Published;
use lattice_wire::merkle::{Frontier, leaf_hash};

use super::contents::{Contents, fork};
use super::mend::mend;
use super::shelf;
use super::staging::Staging;
use super::transfer;
use crate::archive::{Directory, FileName};
use crate::light::errors::garbled;
use crate::light::reading;
use crate::{Checkpoint, Error, Manifest, Milestone, Progress, Record, RecordId, RecordType};

/// Shares and amendments are short, so the room for a log is judged without this many records.
const OTHER_RECORDS: u64 = 1 << 14;

/// How much an update does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// It adds the new records, and reads none of the old.
    Append,
    /// It first hashes the old ones, and fetches again any that are damaged.
    Mend,
    /// It does the same for every file, and so leaves a whole export.
    Whole,
}

/// Brings a whole export up to date. Without an `expected` log, an empty one takes what it is served.
pub(crate) fn update(
    board: &dyn Published,
    path: &Path,
    expected: Option<RecordId>,
    progress: &Progress,
) -> Result<Directory, Error> {
    advance(board, path, expected, Depth::Whole, progress)?;
    Directory::open(path)
}

/// Brings a copy up to date, and says whether it was damaged.
pub(crate) fn advance(
    board: &dyn Published,
    path: &Path,
    expected: Option<RecordId>,
    depth: Depth,
    progress: &Progress,
) -> Result<bool, Error> {
    // An empty or absent board makes no directory.
    if !path.join(FileName::Head.to_string()).exists() {
        reading::head(board)?;
    }
    let mut staging = Staging::open(path)?;
    // The manifest names the board's key, so a stranger's could stage a fork under a key of its own.
    let is_foreign = |it: &Checkpoint| expected.is_some_and(|id| id != it.statement.manifest);
    if staging.checkpoint(FileName::Head).is_ok_and(|it| it.as_ref().is_some_and(is_foreign)) {
        return Err(staging.damaged("it is of another election"));
    }
    let mut was_damaged = false;
    let (held, mut contents, end) = match read_copy(&staging, depth, progress) {
        Err(Error::Damaged(damage)) => {
            tracing::warn!(%damage, "the copy of the log is fetched again");
            mend(board, &staging, expected, progress)?;
            was_damaged = true;
            read_copy(&staging, depth, progress)?
        }
        read => read?,
    };
    let old_size = held.as_ref().map_or(0, Checkpoint::size);
    let head = match &held {
        Some(held) => head_after(board, held, contents.manifest()?, &staging)?,
        None => reading::head(board)?,
    };
    if is_foreign(&head) {
        return Err(garbled("its checkpoint is of another election"));
    }

    if head.size() > old_size {
        if let Some(held) = held.as_ref().filter(|_| depth == Depth::Append) {
            let proof = board.inclusion_proof(old_size, head.size())?;
            contents.tree = (Frontier::before(old_size, head.size(), &proof))
                .filter(|tree| tree.root() == held.root())
                .ok_or_else(|| garbled("its proof does not fit the log that this copy holds"))?;
        }
        staging.begin(end)?;
        append(board, &staging, &mut contents, &head, progress)?;
    } else if held.is_none() {
        return Err(garbled("it signs an empty log"));
    }
    let head = reading::require_held(&head, contents.manifest()?)?;
    let mut checkpoints = Vec::new();
    for at in Milestone::ALL {
        let entry = FileName::Checkpoint(at);
        let kept = staging.checkpoint(entry).ok().flatten().filter(|it| it.size() <= old_size);
        let is_unread = depth == Depth::Append && old_size > 0;
        let merged = contents.milestone(board, at, kept.as_ref(), is_unread, &head)?;
        checkpoints.extend(merged.filter(|it| kept.as_ref() != Some(it)).map(|it| (entry, it)));
    }
    let mut files = Vec::new();
    for (entry, listing) in contents.files.into_iter().filter(|_| depth == Depth::Whole) {
        if !shelf::has(&Directory::open(path)?, entry, listing, progress)? {
            files.push((entry, listing));
        }
    }
    if head.size() > old_size
        || !checkpoints.is_empty()
        || !files.is_empty()
        || staging.was_killed()
    {
        if head.size() == old_size {
            staging.begin(end)?;
        }
        for (entry, listing) in &files {
            staging.stage(board, *entry, listing, progress)?;
        }
        tracing::info!(from = old_size, to = head.size(), files = files.len(), "copy updated");
        checkpoints.push((FileName::Head, head));
        staging.commit(&Vec::from_iter(files.iter().map(|&(entry, _)| entry)), &checkpoints)?;
    }
    if depth == Depth::Whole {
        shelf::clear(path)?;
    }
    Ok(was_damaged)
}

/// The copy's checkpoint, what is known of its log, and the byte at which that ends.
fn read_copy(
    staging: &Staging,
    depth: Depth,
    progress: &Progress,
) -> Result<(Option<Checkpoint>, Contents, u64), Error> {
    let (held, mut contents) = (staging.checkpoint(FileName::Head)?, Contents::default());
    let size = held.as_ref().map_or(0, Checkpoint::size);
    let end = if depth == Depth::Append && size > 0 {
        // Only manifests, rolls and keys come before `start`, and the last names the auditors.
        staging.read_setup(size, |record| contents.push(record))?;
        let manifest = mem::take(&mut contents).manifest;
        contents.manifest = manifest;
        if staging.was_killed() { staging.read(size, |_| ())? } else { staging.log_len()? }
    } else {
        staging.read(size, |record| {
            progress.report("comparing its log with the copy", contents.tree.len(), size);
            contents.push(record);
        })?
    };
    let is_sound = |held: &Checkpoint| {
        contents.manifest.as_ref().is_some_and(|manifest| held.is_held(manifest))
            && (depth == Depth::Append || contents.matches(held))
    };
    if !held.as_ref().is_none_or(is_sound) {
        return Err(staging.damaged("it does not match its checkpoint"));
    }
    Ok((held, contents, end))
}

fn append(
    board: &dyn Published,
    staging: &Staging,
    contents: &mut Contents,
    head: &Checkpoint,
    progress: &Progress,
) -> Result<(), Error> {
    let (old_size, mut has_room) = (contents.tree.len(), false);
    let mut take = |record: Record| {
        progress.report("sending its log", contents.tree.len() - old_size, head.size() - old_size);
        contents.push(&record);
        // Before the rest is fetched on this checkpoint's word.
        if contents.tree.len() == 1 {
            reading::require_held(head, contents.manifest()?)?;
        }
        // Ballots make up all that is long of a log, and are all of one length.
        if record.record_type() == RecordType::Ballot && !mem::replace(&mut has_room, true) {
            let ballots = (head.size() - contents.tree.len()).saturating_sub(OTHER_RECORDS);
            let length = record.as_bytes().len() as u64;
            staging.require_room(FileName::Log, (ballots + 1).saturating_mul(length))?;
        }
        staging.append(&record)
    };
    if old_size == 0 {
        take(reading::record(board, 0)?)?;
    }
    transfer::records(board, old_size.max(1)..head.size(), take)?;
    let matches = contents.matches(head);
    matches.then_some(()).ok_or_else(|| garbled("its records do not match its checkpoint"))
}

fn head_after(
    board: &dyn Published,
    held: &Checkpoint,
    manifest: &Manifest,
    staging: &Staging,
) -> Result<Checkpoint, Error> {
    let error = match reading::head_after(board, held, manifest) {
        Err(error @ Error::Network(_)) => error,
        other => return other,
    };
    // A shorter log that the checkpoints alone do not convict may still differ from this copy.
    let shown = reading::head(board).ok().and_then(|shown| shown.held(manifest));
    let Some(shown) = shown.filter(|shown| shown.size() < held.size()) else { return Err(error) };
    let (mut tree, mut differs) = (Frontier::new(), false);
    staging.read(held.size(), |record| {
        differs |= tree.len() == shown.size() && tree.root() != shown.root();
        tree.push(leaf_hash(record.as_bytes()));
    })?;
    Err(if differs && tree.root() == held.root() { fork(held, shown) } else { error })
}
