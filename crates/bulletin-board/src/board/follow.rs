//! A board that only reads, from the database that another one writes.

use std::path::PathBuf;
use std::time::Duration;

use super::load::{each_row, held_size, stored_file};
use super::{Board, Log, LogState, Opened, Role, lock};
use crate::store::Postgres;
use crate::{Database, Error, FileStore, Rules, VerifyingKey};

const LOOK_EVERY: Duration = Duration::from_millis(100);

impl<R: Rules> Board<R> {
    /// Shows what the board that writes to `database` shows, a moment later. It needs no key and
    /// no directory. `rules` makes fresh rules for the board with this key.
    pub fn follow(
        database: &Database,
        files: FileStore,
        rules: impl FnOnce(&VerifyingKey) -> R,
    ) -> Result<Self, Error> {
        let store = Box::new(Postgres::open(database, None, false)?);
        let opened = Opened { directory: PathBuf::new(), store, files, lock: None };
        let saved = opened.store.saved()?;
        let key = saved.key.as_array().map(VerifyingKey::from_raw);
        let key = key.ok_or_else(|| opened.store.damaged("its key is damaged"))?;
        if saved.notes.contains_key(crate::board::mirror::BOARD) {
            return Err(opened.store.damaged("it is a mirror's, and not a board's"));
        }
        let state = LogState::new(rules(&key), Some(key), 0);
        let mut board = Self::new(opened, state, None, Role::Reader);
        board.log.catch_up()?;
        board.spawn("board follow", |log| {
            let mut was_failing = false;
            while log.rest(LOOK_EVERY, |_| false).map(drop).is_some() {
                let error = log.catch_up().err();
                if let Some(error) = error.as_ref().filter(|_| !was_failing) {
                    tracing::warn!(%error, "database not read");
                }
                was_failing = error.is_some();
            }
        })?;
        Ok(board)
    }
}

impl<R: Rules> Log<R> {
    fn catch_up(&self) -> Result<(), Error> {
        let (store, saved) = (&*self.store, self.store.saved()?);
        let (start, end) = (lock(&self.state)?.tree.len(), held_size(store, &saved)?.unwrap_or(0));
        if end < start {
            return Err(store.damaged("it has lost records"));
        }
        let applied = each_row(store, start..end, R::needed_len, |row| {
            let file = stored_file::<R>(store, &row)?;
            lock(&self.state)?.push(&row, file.as_ref(), &self.files)
        });
        let shown = applied.and_then(|()| lock(&self.state)?.show_saved(store, &saved));
        self.progressed.notify_all();
        shown
    }
}
