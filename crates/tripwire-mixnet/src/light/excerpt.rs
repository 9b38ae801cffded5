//! Fetching the officials' records of a log, with the proofs of their places.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bulletin_board::{Client, Published};
use lattice_wire::merkle::{Frontier, Hash, leaf_hash, verify_inclusion};

use super::entry::{self, VoterEntry};
use super::errors::garbled;
use super::index::{AMENDS, Index};
use super::parallel::in_parallel;
use super::reading;
use crate::board::write_checkpoint;
use crate::storage::{
    Archive, ArchiveMut, Enquiries, Excerpt, Extract, FileName, IndexEntry, Listing, LoggedBallot,
    Memory, ReadAt,
};
use crate::{Checkpoint, Error, Manifest, Milestone, Misuse, Record, RecordId, RecordType};

/// More than the keys, deals and shares of the most officials, and the most amendments.
const MAX_BYTES: usize = 192 << 20;

/// How much of the officials' records a reader needs. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Wanted {
    /// Where the election stands. It leaves out `keys`, `escrow` and `deal`, which are long.
    Status,
    /// The `keys` too, to seal a ballot.
    Voter,
    /// All records but `amend`, and their files on demand: for a server or the administrator.
    Official,
    /// The roll and each `amend` too: for the authority, or to seal many voters' ballots.
    Roll,
}

impl Wanted {
    fn takes(self, kind: RecordType) -> bool {
        match kind {
            RecordType::Keys => self >= Self::Voter,
            RecordType::Escrow | RecordType::Deal => self >= Self::Official,
            _ => true,
        }
    }
}

/// Officials' records with the proofs of their places, as an archive that has no other files.
pub struct PartialLog {
    pub(crate) excerpt: Arc<Excerpt>,
    /// Its records and checkpoints.
    files: Memory,
}

terse_debug!(PartialLog, excerpt);

impl Archive for PartialLog {
    fn open(&self, entry: FileName) -> Result<Option<Box<dyn ReadAt + '_>>, Error> {
        self.files.open(entry)
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        self.files.names()
    }

    fn excerpt(&self) -> Option<&Arc<Excerpt>> {
        Some(&self.excerpt)
    }
}

/// `None` if the server has no index.
pub(crate) fn fetch(
    board: &Client,
    expected: Option<RecordId>,
    wanted: Wanted,
) -> Result<Option<PartialLog>, Error> {
    // The head comes first, so that the index knows of every record under it.
    let head = reading::head(board)?;
    if expected.is_some_and(|id| id != head.statement.manifest) {
        return Err(garbled("its checkpoint is of another election"));
    }
    let Some(Index { counts, amends, mut entries }) = Index::ask(board)? else { return Ok(None) };
    // A later manifest takes what it retires out of the index.
    let is_replaced =
        |it: &IndexEntry| it.kind == RecordType::Manifest && it.position >= head.size();
    if entries.iter().any(is_replaced) {
        return Err(garbled("its manifest was replaced while it was being read; try again"));
    }
    entries.retain(|entry| entry.position < head.size());
    let close = entries.iter().position(|entry| entry.kind == RecordType::Close);
    if entries.first().is_none_or(|first| first.position != 0)
        || close.is_some_and(|at| head.size() - entries[at].position != (entries.len() - at) as u64)
    {
        return Err(garbled("its index leaves out the manifest, or a record after the close"));
    }

    let (whole, named): (Vec<_>, Vec<_>) = entries.iter().partition(|it| wanted.takes(it.kind));
    let mut positions = Vec::from_iter(whole.iter().map(|entry: &&IndexEntry| entry.position));
    if wanted == Wanted::Roll {
        positions.extend(amend_positions(board, amends.min(head.size()), &head)?);
        positions.sort_unstable();
        positions.dedup();
    }
    let runs = positions.chunk_by(|earlier, later| earlier + 1 == *later);
    let runs = Vec::from_iter(runs.map(|run| run[0]..run[0] + run.len() as u64));
    let total = AtomicUsize::new(0);
    let records = in_parallel(&runs, |run| proven_run(board, run.clone(), &head, &total))?.concat();
    for (before, record) in &records {
        let found = (record.record_type(), record.author(), record.id());
        let is_as_listed = match entries.binary_search_by_key(&before.len(), |it| it.position) {
            Ok(at) => found == (entries[at].kind, entries[at].author, entries[at].id),
            Err(_) => found.0 == RecordType::Amend,
        };
        if !is_as_listed {
            return Err(garbled("its index does not match its log"));
        }
    }

    let mut backwards = records.iter().map(|(_, record)| record).rev();
    let roll = backwards.clone().find(|record| record.record_type() == RecordType::Roll);
    let roll = roll.and_then(reading::file_of).map(|(_, listing)| listing);
    let manifest = backwards.find_map(reading::manifest_of);
    let manifest = manifest.ok_or_else(|| garbled("its log does not begin with a manifest"))?;
    let head = reading::require_held(&head, &manifest)?;
    let mut files = Memory::new();
    write_checkpoint(&mut files, FileName::Head, &head)?;
    for (at, checkpoint) in milestones(board, &entries, &manifest)? {
        write_checkpoint(&mut files, FileName::Checkpoint(at), &checkpoint)?;
    }
    files.append(&Vec::from_iter(records.iter().map(|(_, record)| record.as_bytes())))?;

    let whole = records.into_iter().map(|(tree, it)| (tree.len(), Extract::Whole(tree, it.into())));
    let named = named.into_iter().map(|&entry| (entry.position, Extract::Named(entry)));
    let mut extracts = Vec::from_iter(whole.chain(named));
    extracts.sort_by_key(|&(position, _)| position);
    let extracts = extracts.into_iter().map(|(_, extract)| extract).collect();
    let (size, root, has_roll) = (head.size(), head.root(), wanted == Wanted::Roll);
    let board = Box::new(Desk { board: board.clone(), head, manifest, roll });
    let excerpt = Arc::new(Excerpt { extracts, size, root, counts, has_roll, board });
    Ok(Some(PartialLog { excerpt, files }))
}

fn amend_positions(board: &Client, count: u64, head: &Checkpoint) -> Result<Vec<u64>, Error> {
    let position = |number: &u64| {
        let text = board.ask(&format!("{AMENDS}/{number}"))?.unwrap_or_default();
        text.trim_end().parse().map_err(|_| garbled("it gives no place for an `amend`"))
    };
    let count = count.min(crate::MAX_VOTERS.into());
    let mut positions = in_parallel(&Vec::from_iter(0..count), position)?;
    positions.retain(|&position| position < head.size());
    Ok(positions)
}

/// Consecutive records, each with the tree before it. The proof of the first gives that tree, and
/// the proof of the last, which fixes all before it, binds them to the head.
fn proven_run(
    board: &Client,
    run: Range<u64>,
    head: &Checkpoint,
    total: &AtomicUsize,
) -> Result<Vec<(Frontier, Record)>, Error> {
    let (size, last) = (head.size(), run.end - 1);
    let unproven = || garbled("it shows a record that is not in its log");
    let proof_of = |position| board.inclusion_proof(position, size);
    let first = (run.start > 0).then(|| proof_of(run.start)).transpose()?;
    let before = |proof| Frontier::before(run.start, size, proof).ok_or_else(unproven);
    let mut tree = first.as_deref().map(before).transpose()?.unwrap_or_default();
    let (mut records, mut leaf) = (Vec::new(), Hash::default());
    reading::for_each_record(board, run.clone(), |record| {
        let length = record.as_bytes().len();
        if total.fetch_add(length, Ordering::Relaxed) + length > MAX_BYTES {
            return Err(garbled("its officials' records are longer than any election's"));
        }
        leaf = leaf_hash(record.as_bytes());
        records.push((tree.clone(), record));
        tree.push(leaf);
        Ok(())
    })?;
    let is_proven = if run.end == size {
        tree.root() == head.root()
    } else {
        let proof = first.filter(|_| run.start == last).map_or_else(|| proof_of(last), Ok)?;
        verify_inclusion(&leaf, last, size, &proof, &head.root())
            && Frontier::before(last, size, &proof).as_ref() == records.last().map(|it| &it.0)
    };
    is_proven.then_some(records).ok_or_else(unproven)
}

fn milestones(
    board: &Client,
    entries: &[IndexEntry],
    manifest: &Manifest,
) -> Result<Vec<(Milestone, Checkpoint)>, Error> {
    let logged = |at: Milestone| entries.iter().find(|entry| entry.kind == at.record_type());
    let reached = Milestone::ALL.into_iter().filter_map(|at| Some((at, logged(at)?.position + 1)));
    in_parallel(&Vec::from_iter(reached), |&(at, size)| {
        let shown = reading::marked(board, at)?.filter(|it| it.size() == size);
        let shown = shown.filter(|shown| shown.is_held(manifest));
        Ok((at, shown.ok_or_else(|| garbled("it shows no held checkpoint after a milestone"))?))
    })
}

/// The board, with all that is needed to check its answers.
struct Desk {
    board: Client,
    head: Checkpoint,
    manifest: Manifest,
    roll: Option<Listing>,
}

impl Enquiries for Desk {
    fn root_at(&self, size: u64) -> Result<Hash, Error> {
        reading::root_at(&self.board, size, &self.head)
    }

    fn index_of(&self, key: &Hash) -> Result<u32, Error> {
        let roll = self.roll.as_ref().ok_or(Misuse::NotOnRoll)?;
        VoterEntry::ask(&self.board, key)?.prove_index(&self.board, key, roll, &self.manifest)
    }

    fn last_ballot(&self, voter: u32) -> Result<Option<LoggedBallot>, Error> {
        entry::last_ballot(&self.board, voter, &self.manifest)
    }
}
