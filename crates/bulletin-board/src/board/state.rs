//! What a board keeps in memory. A record is first admitted, then stored, and then shown.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::positions::Positions;
use super::round::Round;
use crate::attachment::is_name;
use crate::merkle::{Frontier, Tree};
use crate::store::{HELD, Row};
use crate::{
    Attachment, Checkpoint, Cosignature, Error, FileStore, Hash, Inspection, Logged, LoggedFile,
    Past, Refusal, Rules, Statement, VerifyingKey,
};

pub(crate) struct LogState<R> {
    pub(super) rules: R,
    /// The key that signs checkpoints. A mirror learns it with the first record.
    pub(crate) board: Option<VerifyingKey>,
    pub(crate) tree: Tree,
    /// Of the same tree, to try records out on.
    pub(crate) frontier: Frontier,
    pub(super) positions: Positions,
    /// By name.
    pub(crate) files: HashMap<String, LoggedFile>,
    /// The names of the files without which the rules cannot apply the log.
    pub(super) needed_files: HashSet<String>,
    /// By the size of the log just after each.
    pub(super) marks: BTreeMap<u64, Mark>,
    /// Never goes back, since a smaller log with a later time is proof of truncation.
    pub(crate) clock: u64,

    /// Admitted, and in no commit yet.
    pub(super) pending: Vec<Arc<Row>>,
    pub(super) is_committing: bool,
    pub(super) commit_failed: bool,
    /// The callers who wait, and so will make the next commit.
    pub(super) waiters: usize,
    /// The size and the clock of the last commit.
    pub(super) stored: (u64, u64),
    pub(super) round: Round,

    /// The records that readers get: those under `head`, and on a mirror all that it has.
    pub(crate) shown: u64,
    /// The longest held checkpoint that has been stored.
    pub(crate) head: Option<Checkpoint>,
    /// The same for each mark.
    pub(crate) marked: HashMap<String, Checkpoint>,
    /// By mark and signer.
    pub(super) cosignatures: HashMap<String, BTreeMap<u32, Cosignature>>,
    /// Counts the changes of `marked` and `cosignatures`.
    pub(super) edition: u64,
    pub(super) is_closed: bool,
}

pub(super) struct Mark {
    pub(super) name: String,
    pub(super) time: u64,
}

impl<R: Rules> LogState<R> {
    pub(crate) fn new(rules: R, board: Option<VerifyingKey>, clock: u64) -> Self {
        Self {
            rules,
            board,
            tree: Tree::new(),
            frontier: Frontier::new(),
            positions: Positions::default(),
            files: HashMap::new(),
            needed_files: HashSet::new(),
            marks: BTreeMap::new(),
            clock,
            pending: Vec::new(),
            is_committing: false,
            commit_failed: false,
            waiters: 0,
            stored: (0, clock),
            round: Round::default(),
            shown: 0,
            head: None,
            marked: HashMap::new(),
            cosignatures: HashMap::new(),
            edition: 0,
            is_closed: false,
        }
    }

    pub(super) fn statement(&self, size: u64) -> Statement {
        let root = self.tree.root_at(size).expect("callers pass a size that the log has had");
        let origin = self.rules.origin();
        // Here a panic poisons the lock. In a commit it would leave others waiting.
        assert!(crate::checkpoint::is_name(&origin), "the rules give a malformed origin");
        Statement { origin, size, root }
    }

    /// Whether a record with a new ID may come next.
    pub(super) fn admit(
        &mut self,
        record: &Inspection<R::Facts>,
        now: u64,
        directory: &Path,
    ) -> Result<(), Refusal> {
        self.round.require_majority()?;
        let past = Past { tree: &self.tree, now, mirrors: &self.round.reached, directory };
        self.rules.admit(&record.facts, &past)?;
        let file = record.file.as_ref().map(|file| &file.name);
        let is_taken = |name: &String| self.marks.values().any(|mark| mark.name == *name);
        if file.is_some_and(|name| !is_name(name) || self.files.contains_key(name))
            || record.mark.as_ref().is_some_and(|name| !is_name(name) || is_taken(name))
        {
            return Err(Refusal::rule("name", "its file or mark has a name that is taken or bad"));
        } else if record.file.as_ref().is_some_and(|file| !file.is_well_formed()) {
            return Err(Refusal::rule("file", "no board keeps a file of this size or root"));
        } else if self.tree.len() == Positions::LIMIT {
            return Err(Refusal::rule("full", "the log has the most records that one can have"));
        }
        self.clock = self.clock.max(now.min(i64::MAX as u64));
        Ok(())
    }

    /// An error changes nothing.
    pub(super) fn push(
        &mut self,
        row: &Row,
        file: Option<&Attachment>,
        files: &FileStore,
    ) -> Result<(), Error> {
        let (&Row { position, id, leaf, time, length, .. }, was_read) =
            (row, AtomicBool::new(false));
        let reader = file.map(|file| files.reader(file).telling(&was_read));
        self.rules.apply(&Logged { bytes: &row.bytes, length, id, leaf, file: reader })?;
        self.push_leaf(leaf);
        self.positions.insert(&id, position);
        if let Some(file) = file {
            self.needed_files.extend(was_read.into_inner().then(|| file.name.clone()));
            self.files.insert(file.name.clone(), LoggedFile { position, file: file.clone() });
        }
        self.marks.extend(row.mark.clone().map(|name| (position + 1, Mark { name, time })));
        if position == 0 {
            self.round.name(self.rules.mirrors());
        }
        Ok(())
    }

    pub(crate) fn push_leaf(&mut self, leaf: Hash) {
        self.tree.push(leaf);
        self.frontier.push(leaf);
    }

    /// Whether the log has had this size and root.
    pub(crate) fn has_had(&self, Statement { size, root, .. }: &Statement) -> bool {
        self.tree.root_at(*size) == Some(*root)
    }

    /// Shows a held checkpoint that has been stored as the note with this name.
    pub(crate) fn show(&mut self, name: &str, held: Checkpoint) {
        if name == HELD {
            self.shown = self.shown.max(held.statement.size);
            self.head = Some(held);
        } else {
            self.marked.insert(name.to_owned(), held);
            self.edition += 1;
        }
    }

    /// The checkpoint of a mark, with all its lines.
    pub(super) fn cosigned(&self, mark: &str) -> Option<Checkpoint> {
        let mut checkpoint = self.marked.get(mark)?.clone();
        let lines = self.cosignatures.get(mark).into_iter().flat_map(BTreeMap::values);
        checkpoint.cosignatures.extend(lines.cloned());
        Some(checkpoint)
    }

    pub(super) fn add_cosignature(&mut self, mark: &str, signer: u32, line: Cosignature) {
        self.cosignatures.entry(mark.to_owned()).or_default().entry(signer).or_insert(line);
        self.edition += 1;
    }
}
