//! Getting one checkpoint after another held.
//!
//! Mirrors' lines add up only on one statement, so all mirrors are sent the same *target* until a
//! majority has signed it. Commits go on meanwhile, and the next target covers them all. Each mark
//! is a target, and the next comes only once it is stored as held. So a mirror that has gone past
//! a mark has been given its held checkpoint, and a board that has lost it gets it back.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::LogState;
use crate::held::majority;
use crate::store::{HELD, Row};
use crate::{Cause, Checkpoint, Cosignature, Refusal, Rules, SigningKey, VerifyingKey};

/// How long posts wait for mirrors that are slow, or far behind.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Round {
    /// The keys of the mirrors that answered at the start.
    pub(super) reached: Vec<VerifyingKey>,
    /// The number of mirrors' URLs.
    pub(super) peers: usize,
    /// The distinct keys that must hold the log.
    pub(super) named: Vec<VerifyingKey>,
    /// By the number of each peer whose last push failed, what a poster may hear of it.
    pub(super) failing: BTreeMap<usize, String>,
    /// With only the board's line.
    pub(super) target: Option<Checkpoint>,
    /// Counts the targets.
    pub(super) number: u64,
    /// By the place of its key in `named`.
    lines: BTreeMap<usize, Cosignature>,
    /// Since when the target has waited, unless it is held.
    open_since: Option<Instant>,
    /// Held checkpoints for the next commit, by the names of their notes.
    pub(super) unsaved: BTreeMap<String, Checkpoint>,
    /// The stored records that are not shown yet, so that a push need not read them back.
    pub(super) recent: VecDeque<Arc<Row>>,
}

impl Round {
    pub(super) fn name(&mut self, mirrors: Vec<VerifyingKey>) {
        for key in mirrors {
            if !self.named.contains(&key) {
                self.named.push(key);
            }
        }
    }

    pub(super) fn require_majority(&self) -> Result<(), Refusal> {
        let why = if self.peers - self.failing.len() < majority(self.named.len()) {
            self.failing.values().next().map_or("it has too few", String::as_str)
        } else if self.open_since.is_some_and(|since| since.elapsed() > PATIENCE) {
            "they are slow, or are catching up"
        } else {
            return Ok(());
        };
        let reason = format!("the board waits for its mirrors ({why}); try again later");
        Err(Cause::Unmirrored.because(reason))
    }
}

impl<R: Rules> LogState<R> {
    /// Signs the next target, if the last is held and there is more to hold.
    pub(super) fn advance(&mut self, key: &SigningKey) {
        if self.round.named.is_empty() || self.round.open_since.is_some() || self.stored.0 == 0 {
            return;
        }
        let mut marks = self.marks.range(..=self.stored.0);
        let unheld = marks.find(|(_, mark)| !self.marked.contains_key(&mark.name));
        let (size, time) = unheld.map_or(self.stored, |(&size, mark)| (size, mark.time));
        if self.round.target.as_ref().is_none_or(|last| last.statement.size != size) {
            self.round.target = Some(Checkpoint::sign(self.statement(size), key, time));
            self.round.number += 1;
            self.round.lines.clear();
            self.round.open_since = Some(Instant::now());
        }
    }

    /// Counts a mirror's checked line on the target of this number. True if that makes it held.
    pub(super) fn count(&mut self, number: u64, mirror: usize, line: Cosignature) -> bool {
        let round = &mut self.round;
        let is_open = round.number == number && round.open_since.is_some();
        let Some(target) = round.target.as_ref().filter(|_| is_open) else { return false };
        round.lines.insert(mirror, line);
        if round.lines.len() < majority(round.named.len()) {
            return false;
        }
        let cosignatures = round.lines.values().cloned().collect();
        let (size, held) = (target.statement.size, Checkpoint { cosignatures, ..target.clone() });
        if let Some(mark) = self.marks.get(&size).filter(|it| !self.marked.contains_key(&it.name)) {
            round.unsaved.insert(mark.name.clone(), held.clone());
        }
        if size >= self.shown {
            round.unsaved.insert(HELD.to_owned(), held);
        }
        round.open_since = None;
        true
    }
}
