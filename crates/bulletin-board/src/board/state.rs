//! What a board keeps in memory. It runs ahead of the disk by the records that await a commit.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::database::StoredRecord;
use crate::merkle::Tree;
use crate::{Checkpoint, Error, Hash, Inspection, Logged, Past, Refusal, Rules, Statement};

pub(super) struct LogState<R> {
    pub(super) rules: R,
    pub(super) tree: Tree,
    pub(super) positions: HashMap<Hash, u64>,
    /// The position of each file's record.
    pub(super) files: HashMap<String, u64>,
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
        }
        Ok(())
    }

    /// An error changes nothing.
    pub(super) fn push(&mut self, row: &StoredRecord, files: &Path) -> Result<(), Error> {
        let file = row.file.as_ref().map(|name| files.join(name));
        let (bytes, id, leaf) = (&row.bytes[..], row.id, row.leaf);
        self.rules.apply(&Logged {
            bytes,
            length: bytes.len(),
            id,
            leaf,
            file: file.as_deref(),
        })?;
        self.tree.push(row.leaf);
        self.positions.insert(row.id, row.position);
        self.files.extend(row.file.clone().map(|name| (name, row.position)));
        self.marks.extend(row.mark.clone());
        Ok(())
    }
}

/// Whether this is safe in a path and in a URL.
pub(super) fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
