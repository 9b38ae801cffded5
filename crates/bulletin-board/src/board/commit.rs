//! The commits that posts share, and the wait until a record may be shown.

use std::collections::BTreeMap;
use std::mem;
use std::sync::MutexGuard;
use std::time::Duration;

use super::{Log, LogState, lock, poisoned};
use crate::store::{Commit, HELD, Notes};
use crate::{Checkpoint, Error, Rules, SigningKey};

/// How often a waiter looks whether the mirrors have taken too long.
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub(super) type Guard<'a, R> = MutexGuard<'a, LogState<R>>;

impl<R> LogState<R> {
    pub(super) fn is_commit_due(&self) -> bool {
        let has_news = !self.pending.is_empty() || !self.round.unsaved.is_empty();
        has_news && !self.is_committing
    }
}

impl<R: Rules> Log<R> {
    pub(super) fn key(&self) -> &SigningKey {
        self.key.as_ref().expect("only a board that has its key writes")
    }

    /// Returns once `is_done`. Whoever finds no commit running makes the next, for all who wait.
    pub(super) fn wait_until<'a>(
        &'a self,
        mut state: Guard<'a, R>,
        is_done: impl Fn(&LogState<R>) -> bool,
    ) -> Result<Guard<'a, R>, Error> {
        while !is_done(&state) {
            if state.is_commit_due() {
                state = self.commit(state)?;
                continue;
            } else if !state.is_committing {
                state.round.require_majority()?;
            }
            state.waiters += 1;
            (state, _) = self.progressed.wait_timeout(state, LOOK_EVERY).map_err(|_| poisoned())?;
            state.waiters -= 1;
        }
        Ok(state)
    }

    /// Stores the pending records, the clock and the checkpoints that have become held, and then
    /// shows those.
    pub(super) fn commit<'a>(&'a self, mut state: Guard<'a, R>) -> Result<Guard<'a, R>, Error> {
        let (size, root, clock) = (state.tree.len(), state.tree.root(), state.clock);
        let has_mirrors = !state.round.named.is_empty();
        // Without mirrors, the board's own signature makes a checkpoint held.
        let mut unsigned = Vec::new();
        if !has_mirrors && size > 0 {
            let marks = state.marks.range(state.shown + 1..);
            unsigned.extend(marks.map(|(&at, it)| (it.name.clone(), state.statement(at), it.time)));
            unsigned.push((HELD.to_owned(), state.statement(size), clock));
        }
        let (mut rows, mut held) =
            (mem::take(&mut state.pending), mem::take(&mut state.round.unsaved));
        state.is_committing = true;
        drop(state);

        let sign = |(name, statement, time)| (name, Checkpoint::sign(statement, self.key(), time));
        held.extend(unsigned.into_iter().map(sign));
        let are_kept = has_mirrors || self.store.is_shared();
        let notes = if are_kept { notes_of(&held) } else { Notes::new() };
        let written = self.store.commit(&Commit { rows: &rows, size, root, clock, notes: &notes });

        let state = lock(&self.state);
        self.progressed.notify_all();
        let mut state = state?;
        (state.is_committing, state.commit_failed) = (false, written.is_err());
        if let Err(error) = written {
            // The rules have taken these records, so they go first when there is room again.
            rows.append(&mut state.pending);
            state.pending = rows;
            if has_mirrors {
                held.append(&mut state.round.unsaved);
                state.round.unsaved = held;
            }
            return Err(error);
        }
        if let Some(head) = held.get(HELD) {
            let records = head.statement.size.saturating_sub(state.shown);
            tracing::debug!(size = head.statement.size, records, "checkpoint signed");
        }
        state.stored = (size, clock);
        held.into_iter().for_each(|(name, held)| state.show(&name, held));
        let shown = state.shown;
        state.round.recent.extend(rows);
        state.round.recent.retain(|row| row.position >= shown);
        state.advance(self.key());
        self.has_news.notify_all();
        Ok(state)
    }
}

pub(super) fn notes_of(checkpoints: &BTreeMap<String, Checkpoint>) -> Notes {
    checkpoints.iter().map(|(name, it)| (name.clone(), it.to_string())).collect()
}
