//! The valid transactions that are not yet ordered.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::block::MAX_BLOCK_LEN;
use crate::codec::Digest;
use crate::members::NodeId;
use crate::transaction::{SignedTransaction, Transaction};

/// What one author can make us hold.
const MOST_BYTES: usize = 2 * MAX_BLOCK_LEN;

pub(crate) struct Pending<S> {
    pub(crate) signed: SignedTransaction,
    pub(crate) step: S,
    pub(crate) since: Duration,
    /// We see to it that all get it.
    pub(crate) offered: bool,
}

pub(crate) struct Mempool<S> {
    /// In the order of arrival, so that none waits behind later ones.
    queue: Vec<Pending<S>>,
    by_digest: BTreeMap<Digest, usize>,
    by_step: BTreeMap<(NodeId, S), usize>,
    bytes: BTreeMap<NodeId, usize>,
    /// The pending steps for which the author has signed something else too.
    conflicts: BTreeSet<(NodeId, S)>,
}

impl<S: Ord + Clone> Mempool<S> {
    pub(crate) fn new() -> Self {
        let (queue, by_digest, by_step, bytes, conflicts) = Default::default();
        Self { queue, by_digest, by_step, bytes, conflicts }
    }

    pub(crate) fn all(&self) -> &[Pending<S>] {
        &self.queue
    }

    pub(crate) fn get(&self, digest: &Digest) -> Option<&Pending<S>> {
        self.by_digest.get(digest).map(|&index| &self.queue[index])
    }

    pub(crate) fn has_step(&self, author: NodeId, step: &S) -> bool {
        self.by_step.contains_key(&(author, step.clone()))
    }

    /// Says whether this is the first since the last block, so that a cheater cannot flood a log.
    pub(crate) fn note_conflict(&mut self, author: NodeId, step: S) -> bool {
        self.conflicts.insert((author, step))
    }

    /// Says whether it is pending and was not offered before.
    pub(crate) fn offer(&mut self, digest: &Digest) -> bool {
        let index = self.by_digest.get(digest);
        index.is_some_and(|&index| !std::mem::replace(&mut self.queue[index].offered, true))
    }

    /// Says whether its step was free and its author had room.
    pub(crate) fn insert(&mut self, pending: Pending<S>) -> bool {
        let (author, size) = (pending.signed.transaction.author(), pending.signed.size());
        let held = self.bytes.get(&author).map_or(size, |held| held + size);
        if held > MOST_BYTES || self.has_step(author, &pending.step) {
            return false;
        }
        self.bytes.insert(author, held);
        self.by_digest.insert(pending.signed.transaction.digest(), self.queue.len());
        self.by_step.insert((author, pending.step.clone()), self.queue.len());
        self.queue.push(pending);
        true
    }

    /// Keeps those that still have a step.
    pub(crate) fn review(&mut self, step: impl Fn(&Transaction) -> Option<S>) {
        for pending in std::mem::replace(self, Self::new()).queue {
            if let Some(step) = step(&pending.signed.transaction) {
                self.insert(Pending { step, ..pending });
            }
        }
    }

    /// The oldest that fit in a block.
    pub(crate) fn next_block(&self) -> Vec<SignedTransaction> {
        let mut room = MAX_BLOCK_LEN;
        let mut fits = |size| room.checked_sub(size).inspect(|&left| room = left).is_some();
        let signed = self.queue.iter().map(|pending| &pending.signed);
        signed.filter(|signed| fits(signed.size())).cloned().collect()
    }
}
