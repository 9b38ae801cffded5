//! A board's own log, joined with what its replicas have.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::commit::notes_of;
use super::load::{each_row, held_size};
use super::replica::Signed;
use super::{LogState, Opened, Replica};
use crate::merkle::{Hash, leaf_hash};
use crate::store::{Commit, HELD, Notes, Row, Saved};
use crate::{Checkpoint, Error, Inspection, MirrorFault, Rules, VerifyingKey};

/// About how many bytes of records are checked and stored at once.
const BATCH_LEN: usize = 8 << 20;

impl<R: Rules> LogState<R> {
    /// Reads the stored log, and extends it to the longest of `replicas`. It signs nothing.
    pub(super) fn gather(
        opened: &Opened,
        rules: R,
        key: &VerifyingKey,
        replicas: &[&dyn Replica],
    ) -> Result<Self, Error> {
        let (store, signed) = (&*opened.store, Signed::all(replicas, key)?);
        let mut saved = store.saved()?;
        let mut state = Self::new(rules, Some(key.clone()), saved.clock);
        state.replay(opened, held_size(store, &saved)?.unwrap_or(saved.size), replicas)?;
        if let Some(longest) = signed.first() {
            state.reconcile(opened, &mut saved, longest)?;
        }
        state.replay(opened, saved.size, replicas)?;
        state.require_root(store, &saved)?;
        state.show_saved(store, &saved)?;

        let latest = signed.iter().map(|it| it.latest).max().unwrap_or(0);
        state.clock = state.clock.max(latest);
        while signed.first().is_some_and(|longest| longest.size() > state.tree.len()) {
            state.fetch_batch(opened, &signed, replicas)?;
        }
        if !signed.is_empty() {
            state.adopt_checkpoints(opened, &saved, key, replicas)?;
        }
        // A mark that no mirror has is yet to be held. Another copy of the board may have signed a
        // shorter log since it was admitted, which its old time would turn into a truncation.
        if let Some(longest) = signed.first().filter(|_| !state.round.named.is_empty()) {
            for (_, mark) in state.marks.range_mut(longest.size() + 1..) {
                mark.time = mark.time.max(latest);
            }
        }
        state.stored = (state.tree.len(), state.clock);
        Ok(state)
    }

    /// The records that have been read must agree with `longest`. The stored ones after them were
    /// never shown, and give way to it.
    fn reconcile(
        &self,
        Opened { store, directory, .. }: &Opened,
        saved: &mut Saved,
        longest: &Signed<'_>,
    ) -> Result<(), Error> {
        let (held, common) = (self.tree.len(), saved.size.min(longest.size()));
        let shared = held.min(common);
        if shared > 0 && self.tree.root_at(shared) != Some(longest.root_at(shared)?) {
            let own = directory.display().to_string();
            return Err(MirrorFault::Fork(own, longest.replica.name()).into());
        } else if common > held {
            let mut frontier = self.frontier.clone();
            each_row(
                &**store,
                held..common,
                |_| 0,
                |row| {
                    frontier.push(row.leaf);
                    Ok(())
                },
            )?;
            if frontier.root() != longest.root_at(common)? {
                tracing::warn!(records = saved.size - held, "unheld records dropped");
                (saved.size, saved.root) = (held, self.tree.root());
                store.truncate(saved.size, &saved.root)?;
            }
        }
        Ok(())
    }

    /// Takes the next records from the first replica that has them unharmed.
    fn fetch_batch(
        &mut self,
        Opened { store, files, .. }: &Opened,
        signed: &[Signed<'_>],
        replicas: &[&dyn Replica],
    ) -> Result<(), Error> {
        let mut batch = self.read_batch(&signed[0]);
        for other in signed[1..].iter().filter(|it| it.size() > self.tree.len()) {
            batch = batch.or_else(|error| self.read_batch(other).or(Err(error)));
        }
        let mut rows = Vec::new();
        for (leaf, bytes) in batch? {
            let (position, Inspection { id, file, mark, .. }) =
                (self.tree.len(), R::inspect(&bytes)?);
            let (name, length) = (file.as_ref().map(|file| file.name.clone()), bytes.len());
            let time = mark.as_ref().map_or(Ok(0), |mark| self.time_of(mark, leaf, signed))?;
            self.clock = self.clock.max(time);
            let row = Row { position, id, leaf, time, file: name, mark, length, bytes };
            self.apply(&row, file.as_ref(), files, replicas)?;
            rows.push(Arc::new(row));
        }
        tracing::info!(from = rows[0].position, to = self.tree.len(), "records fetched");
        let (size, root) = (self.tree.len(), self.tree.root());
        store.commit(&Commit { rows: &rows, size, root, clock: self.clock, notes: &Notes::new() })
    }

    /// The time at which the board signed the log that ends in this next leaf, or else zero, which
    /// claims nothing. Today's would be proof of truncation.
    fn time_of(&self, mark: &str, leaf: Hash, signed: &[Signed<'_>]) -> Result<u64, Error> {
        let mut log = self.frontier.clone();
        log.push(leaf);
        let mut found = Vec::new();
        for Signed { replica, .. } in signed {
            found.extend(
                replica.held(Some(mark))?.and_then(|it| it.signed_by(self.board.as_ref()?)),
            );
        }
        let all = found.iter().chain(signed.iter().map(|it| &it.last));
        let own =
            all.filter(|it| (it.statement.size, it.statement.root) == (log.len(), log.root()));
        Ok(own.map(|it| it.board.time).find(|&time| time > 0).unwrap_or(0))
    }

    /// At least one record, with its leaf hash. The board has signed for them all.
    fn read_batch(&self, from: &Signed<'_>) -> Result<Vec<(Hash, Vec<u8>)>, Error> {
        let (mut batch, mut frontier, mut total) = (Vec::new(), self.frontier.clone(), 0);
        while total < BATCH_LEN && frontier.len() < from.size() {
            let records = from.replica.read(frontier.len()..from.size())?;
            if !(1..=from.size() - frontier.len()).contains(&(records.len() as u64)) {
                return Err(from.damaged());
            }
            for bytes in records {
                let leaf = leaf_hash(&bytes);
                frontier.push(leaf);
                total += size_of::<Row>() + bytes.len();
                batch.push((leaf, bytes));
            }
        }
        if frontier.root() == from.root_at(frontier.len())? {
            Ok(batch)
        } else {
            Err(from.damaged())
        }
    }

    /// Takes the held checkpoints and the cosignatures that only replicas have.
    fn adopt_checkpoints(
        &mut self,
        Opened { store, .. }: &Opened,
        saved: &Saved,
        key: &VerifyingKey,
        replicas: &[&dyn Replica],
    ) -> Result<(), Error> {
        let marks = self.marks.iter().map(|(&size, mark)| (size, mark.name.clone()));
        let (marks, mut found) = (Vec::from_iter(marks), BTreeMap::new());
        let mut longest = self.head.clone();
        for replica in replicas {
            let mut held =
                Vec::from_iter(replica.held(None)?.and_then(|it| self.as_held(&it, key)));
            for (size, mark) in &marks {
                let shown = replica.held(Some(mark))?;
                let Some(shown) = shown.filter(|it| it.statement == self.statement(*size)) else {
                    continue;
                };
                for line in &shown.cosignatures {
                    if let Ok(signer) = self.rules.cosigner(&shown.statement, line) {
                        store.add_cosignature(mark, signer, &line.to_string())?;
                        self.add_cosignature(mark, signer, line.clone());
                    }
                }
                if let Some(shown) = self.as_held(&shown, key)
                    && !self.marked.contains_key(mark)
                {
                    held.push(found.entry(mark.clone()).or_insert(shown).clone());
                }
            }
            longest = held.into_iter().chain(longest).max_by_key(|it| it.statement.size);
        }
        longest.take_if(|held| Some(&*held) == self.head.as_ref());
        found.extend(longest.map(|held| (HELD.to_owned(), held)));
        // Without mirrors the board signs its own, over all of the log.
        if self.round.named.is_empty() {
            found.clear();
        }
        let (size, root, notes) = (self.tree.len(), self.tree.root(), &notes_of(&found));
        // A full disk must not keep a board from starting.
        if !notes.is_empty() || self.clock > saved.clock {
            store.commit(&Commit { rows: &[], size, root, clock: self.clock, notes })?;
        }
        found.into_iter().for_each(|(name, held)| self.show(&name, held));
        Ok(())
    }

    fn as_held(&self, shown: &Checkpoint, key: &VerifyingKey) -> Option<Checkpoint> {
        shown.held(key, &self.round.named).filter(|it| self.has_had(&it.statement))
    }
}
