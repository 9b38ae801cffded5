//! What a board keeps in memory. It runs ahead of the disk by the records that await a commit.

use std::collections::{HashMap, HashSet};

use super::database::StoredRecord;
use crate::attachment::is_name;
use crate::merkle::Tree;
use crate::{
    Attachment, Checkpoint, Error, FileStore, Hash, Inspection, Logged, LoggedFile, Past, Refusal,
    Rules, Statement,
};

pub(super) struct LogState<R> {
    pub(super) rules: R,
    pub(super) tree: Tree,
    pub(super) positions: HashMap<Hash, u64>,
    /// By name.
    pub(super) files: HashMap<String, LoggedFile>,
    marks: HashSet<String>,
    /// Never goes back, since a smaller log with a later time is proof of truncation.
    pub(super) clock: u64,
    /// Admitted, and in no commit yet.
    pub(super) pending: Vec<StoredRecord>,
    pub(super) is_committing: bool,
    pub(super) commit_failed: bool,
    /// Covers exactly the durable records.
    pub(super) head: Option<Checkpoint>,
    /// The checkpoints after durable records that bear a mark, without cosignatures.
    pub(super) marked: HashMap<String, Checkpoint>,
}

impl<R: Rules> LogState<R> {
    pub(super) fn new(rules: R, clock: u64) -> Self {
        Self {
            rules,
            tree: Tree::new(),
            positions: HashMap::new(),
            files: HashMap::new(),
            marks: HashSet::new(),
            clock,
            pending: Vec::new(),
            is_committing: false,
            commit_failed: false,
            head: None,
            marked: HashMap::new(),
        }
    }

    pub(super) fn durable_size(&self) -> u64 {
        self.head.as_ref().map_or(0, |head| head.statement.size)
    }

    pub(super) fn statement(&self, size: u64) -> Statement {
        let root = self.tree.root_at(size).expect("callers pass a size that the log has had");
        let origin = self.rules.origin();
        // Here a panic poisons the lock. In a commit it would leave others waiting.
        assert!(crate::checkpoint::is_name(&origin), "the rules give a malformed origin");
        Statement { origin, size, root }
    }

    /// Whether a record with a new ID may come next.
    pub(super) fn admit(&mut self, record: &Inspection<R::Facts>, now: u64) -> Result<(), Refusal> {
        self.clock = self.clock.max(now.min(i64::MAX as u64));
        let past = Past { tree: &self.tree, now, mirrors: &[], is_key_copied: false };
        self.rules.admit(&record.facts, &past)?;
        let file = record.file.as_ref().map(|file| &file.name);
        if file.is_some_and(|name| !is_name(name) || self.files.contains_key(name))
            || record.mark.as_ref().is_some_and(|name| !is_name(name) || self.marks.contains(name))
        {
            return Err(Refusal::rule("name", "its file or mark has a name that is taken or bad"));
        } else if record.file.as_ref().is_some_and(|file| !file.is_well_formed()) {
            return Err(Refusal::rule("file", "no board keeps a file of this size or root"));
        }
        Ok(())
    }

    /// An error changes nothing.
    pub(super) fn push(
        &mut self,
        row: &StoredRecord,
        file: Option<Attachment>,
        files: &FileStore,
    ) -> Result<(), Error> {
        let reader = file.as_ref().map(|file| files.reader(file));
        self.rules.apply(&Logged {
            bytes: &row.bytes,
            length: row.bytes.len(),
            id: row.id,
            leaf: row.leaf,
            file: reader,
        })?;
        self.tree.push(row.leaf);
        self.positions.insert(row.id, row.position);
        self.files.extend(
            file.map(|file| (file.name.clone(), LoggedFile { position: row.position, file })),
        );
        self.marks.extend(row.mark.clone());
        Ok(())
    }
}
