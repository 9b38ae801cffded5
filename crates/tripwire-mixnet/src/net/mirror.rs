//! A local export that follows a board, and never leaves the log that it has seen.

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;

use bulletin_board::Published;
use lattice_wire::merkle::{Tree, leaf_hash};

use super::errors::garbled;
use super::reading;
use super::staging::Staging;
use crate::archive::{Directory, FileName};
use crate::audit::Fault;
use crate::storage::Listing;
use crate::{
    Checkpoint, Error, MAX_PER_ROLE, Manifest, Milestone, Progress, Record, RecordId, RecordType,
};

/// After `start`, an auditor posts up to six records, a server two, and the other officials four.
const MAX_OTHER_RECORDS: u64 = 4 + 8 * MAX_PER_ROLE as u64;

/// What the mirror notes of a log. Whether the records keep the rules is for the audit to say.
#[derive(Default)]
struct Contents {
    tree: Tree,
    manifest: Option<Manifest>,
    /// With the position of each one's record.
    files: Vec<(FileName, Listing, u64)>,
    /// With the size of the log just after each.
    milestones: Vec<(Milestone, u64)>,
}

impl Contents {
    fn push(&mut self, record: &Record) {
        let (position, kind) = (self.tree.len(), record.record_type());
        self.tree.push(leaf_hash(record.as_bytes()));
        if position == 0 {
            self.manifest = reading::manifest_of(record);
        }
        let is_official =
            |manifest: &Manifest| manifest.officials().key_of(record.author()).is_some();
        if let Some((entry, listing)) = reading::file_of(record)
            && kind.may_come_from(record.author().role)
            && self.manifest.as_ref().is_some_and(is_official)
            && self.files.iter().all(|&(earlier, ..)| earlier != entry)
        {
            self.files.push((entry, listing, position));
        }
        if let Some(at) = Milestone::ALL.into_iter().find(|at| at.record_type() == kind)
            && self.milestones.iter().all(|&(earlier, _)| earlier != at)
        {
            self.milestones.push((at, position + 1));
        }
    }

    /// Whether the board that the manifest names signed this.
    fn is_signed(&self, checkpoint: &Checkpoint) -> bool {
        let signed = |it: &Manifest| checkpoint.is_from(&it.officials().board, it.id());
        self.manifest.as_ref().is_some_and(signed)
    }

    /// A signed checkpoint with only the board's line.
    fn bare(&self, signed: &Checkpoint) -> Checkpoint {
        self.manifest.as_ref().and_then(|it| signed.held(it)).expect("callers check the signature")
    }

    fn matches(&self, head: &Checkpoint) -> bool {
        (head.size(), head.root()) == (self.tree.len(), self.tree.root()) && self.is_signed(head)
    }
}

/// Without an `expected` manifest, an empty mirror takes whichever it is served.
pub(crate) fn update(
    board: &dyn Published,
    path: &Path,
    expected: Option<RecordId>,
    progress: &Progress,
) -> Result<Directory, Error> {
    // An empty or absent board makes no directory.
    if !path.join(FileName::Head.to_string()).exists() {
        reading::head(board)?;
    }
    let (mut staging, mut contents) = (Staging::open(path)?, Contents::default());
    let held = staging.checkpoint(FileName::Head)?;
    let old_size = held.as_ref().map_or(0, Checkpoint::size);
    let end = staging.read(old_size, |record| {
        progress.report("comparing its log with the copy", contents.tree.len(), old_size);
        contents.push(record);
    })?;
    // The manifest names the board's key, so a stranger's could stage a fork under a key of its own.
    let is_foreign = |it: &Checkpoint| expected.is_some_and(|id| id != it.statement.manifest);
    let head = match &held {
        Some(held) if is_foreign(held) => return Err(staging.damaged("it is of another election")),
        Some(held) if contents.matches(held) => head_after(board, held, &contents)?,
        Some(_) => return Err(staging.damaged("it does not match its checkpoint")),
        None => reading::head(board)?,
    };
    if is_foreign(&head) {
        return Err(garbled("its checkpoint is of another election"));
    }

    if head.size() > old_size {
        staging.begin(end)?;
    }
    let mut has_room = false;
    reading::for_each_record(board, old_size..head.size(), |record| {
        progress.report("sending its log", contents.tree.len() - old_size, head.size() - old_size);
        contents.push(&record);
        // Before the rest is fetched on this checkpoint's word.
        if contents.tree.len() == 1 && !contents.is_signed(&head) {
            return Err(garbled("its checkpoint is not signed by the key in its manifest"));
        }
        // Ballots make up all that is long of a log, and are all of one length.
        if record.record_type() == RecordType::Ballot && !mem::replace(&mut has_room, true) {
            let ballots = (head.size() - contents.tree.len()).saturating_sub(MAX_OTHER_RECORDS);
            let length = record.as_bytes().len() as u64;
            staging.require_room(FileName::Log, (ballots + 1).saturating_mul(length))?;
        }
        staging.append(&record)
    })?;
    if !contents.matches(&head) {
        return Err(garbled("its records do not match its checkpoint"));
    }
    let head = contents.bare(&head);

    let mut checkpoints = Vec::new();
    for &(at, size) in &contents.milestones {
        let entry = FileName::Checkpoint(at);
        let held = staging.checkpoint(entry)?.filter(|_| size <= old_size);
        let merged = milestone(board, (at, size), held.as_ref(), &contents, &head)?;
        checkpoints.extend((held.as_ref() != Some(&merged)).then_some((entry, merged)));
    }
    let mut files = contents.files;
    files.retain(|&(entry, _, position)| position >= old_size || !staging.has(entry));
    if head.size() == old_size {
        if checkpoints.is_empty() && files.is_empty() && !staging.was_killed() {
            return Directory::open(path);
        }
        staging.begin(end)?;
    }
    for &(entry, listing, _) in &files {
        let length = listing.count.saturating_mul(listing.item_len as u64);
        staging.stage(
            entry,
            length,
            |from, write| reading::download(board, entry, from..length, progress, write),
            |incoming| reading::check_file(incoming, entry, listing, progress),
        )?;
    }
    tracing::info!(from = old_size, to = head.size(), files = files.len(), "mirror updated");
    checkpoints.push((FileName::Head, head));
    staging.commit(&files.iter().map(|&(entry, ..)| entry).collect::<Vec<_>>(), &checkpoints)?;
    Directory::open(path)
}

fn head_after(
    board: &dyn Published,
    held: &Checkpoint,
    contents: &Contents,
) -> Result<Checkpoint, Error> {
    let manifest = contents.manifest.as_ref().expect("the log matched a signed checkpoint");
    let error = match board.checkpoint_after(&held.to_note(), &manifest.officials().board.0) {
        Ok(head) => return reading::of_election(head),
        Err(error) => Error::from(error),
    };
    // A shorter log that the checkpoints alone do not convict may still differ from this copy.
    if matches!(error, Error::Network(_))
        && let Ok(shown) = reading::head(board)
        && contents.is_signed(&shown)
        && contents.tree.root_at(shown.size()).is_some_and(|root| root != shown.root())
    {
        return Err(fork(held, shown));
    }
    Err(error)
}

/// A milestone's checkpoint, with every valid cosignature that the mirror or the board has.
fn milestone(
    board: &dyn Published,
    (at, size): (Milestone, u64),
    held: Option<&Checkpoint>,
    contents: &Contents,
    head: &Checkpoint,
) -> Result<Checkpoint, Error> {
    let name = at.record_type().name();
    let shown = board.marked(name)?.map(reading::of_election).transpose()?;
    let shown = (shown.filter(|shown| shown.size() == size && contents.is_signed(shown)))
        .ok_or_else(|| garbled("it shows no signed checkpoint after a milestone"))?;
    if contents.tree.root_at(size) != Some(shown.root()) {
        return Err(fork(head, shown));
    }
    let held = held.filter(|held| held.statement == shown.statement && contents.is_signed(held));
    let auditors = &contents.manifest.as_ref().expect("it was signed").officials().auditors;
    let mut lines = BTreeMap::new();
    for line in held.into_iter().chain([&shown]).flat_map(|checkpoint| &checkpoint.cosignatures) {
        if let Some(signer) = shown.statement.cosigner(line, auditors) {
            lines.entry(signer).or_insert_with(|| line.clone());
        }
    }
    Ok(Checkpoint {
        cosignatures: lines.into_values().collect(),
        ..contents.bare(held.unwrap_or(&shown))
    })
}

fn fork(held: &Checkpoint, shown: Checkpoint) -> Error {
    Error::conflict(held.blame_with(&shown, Fault::Fork), &[held.clone(), shown], Vec::new())
}
