//! A second keeper of a board's log, which knows nothing of its rules.

mod take;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Mutex;

use crate::protocol::push::{Push, Signed, Status};

use crate::board::{LogState, Role, each_row};
use crate::merkle::leaf_hash;
use crate::protocol::Text;
use crate::{
    Board, Error, Inspection, Logged, LoggedFile, Past, Published, Refusal, Replica, Rules,
    SigningKey, Storage, VerifyingKey,
};

/// The note with the key of the board that is followed, in hex.
pub(crate) const BOARD: &str = "BOARD";
/// The note with the checkpoint over all records, with the board's line and the mirror's.
const LAST: &str = "LAST";
/// The note with the checkpoint of the highest time, of those whose successor had a lower one.
const LATEST: &str = "LATEST";
/// The note that lists the files of the records.
const FILES: &str = "FILES";

/// A copy of one board's log, in a directory that it locks. The board sends it each new record.
///
/// It cosigns a checkpoint only if the board signed it, and the log under it extends the one that
/// it had and is on its disk. It takes no record before its key [has a backup](crate::note_key_copied).
#[derive(Debug)]
#[doc(alias = "witness")]
pub struct Mirror(pub(crate) Board<Blind>);

type Follows = Box<dyn Fn(&VerifyingKey) -> bool + Send + Sync>;

pub(crate) struct Cosigner {
    key: SigningKey,
    follows: Follows,
    /// Locked for the whole of a push.
    status: Mutex<Status>,
}

impl Mirror {
    /// Opens the mirror in an existing directory, or starts one there. `follows` says whether a key
    /// is that of its board, so that a fingerprint is enough.
    pub fn open(
        directory: impl AsRef<Path>,
        key: SigningKey,
        follows: impl Fn(&VerifyingKey) -> bool + Send + Sync + 'static,
        storage: &Storage,
    ) -> Result<Self, Error> {
        let opened = storage.open(directory.as_ref(), &key.verifying_key())?;
        let (store, saved) = (&*opened.store, opened.store.saved()?);
        let damaged = || store.damaged("its notes are damaged");
        let read_key = |text| hex::decode(text).ok()?.as_array().map(VerifyingKey::from_raw);
        let board =
            saved.notes.get(BOARD).map(|it| read_key(it).ok_or_else(damaged)).transpose()?;
        if board.as_ref().is_some_and(|board| !follows(board)) {
            return Err(store.damaged("it is the mirror of another board"));
        }
        let mut state = LogState::new(Blind, board, 0);
        each_row(
            store,
            0..saved.size,
            |_| 0,
            |row| {
                state.push_leaf(row.leaf);
                Ok(())
            },
        )?;
        state.require_root(store, &saved)?;
        state.show_saved(store, &saved)?;
        state.shown = saved.size;
        let files = Vec::<LoggedFile>::read(saved.notes.get(FILES).map_or("", String::as_str));
        state
            .files
            .extend(files.ok_or_else(damaged)?.into_iter().map(|it| (it.file.name.clone(), it)));
        let last = saved.notes.get(LAST).map(|note| store.parse(note)).transpose()?;
        if last.as_ref().map_or(0, |last| last.statement.size) != saved.size {
            return Err(damaged());
        }
        tracing::info!(records = saved.size, "mirror opened");
        let latest = saved.notes.get(LATEST).map(|note| store.parse(note)).transpose()?;
        let status = Status { key: key.verifying_key(), last, latest }.into();
        let cosigner = Cosigner { key, follows: Box::new(follows), status };
        Ok(Self(Board::new(opened, state, None, Role::Mirror(Box::new(cosigner)))))
    }

    /// What it shows. Its checkpoints are held ones, and its key is the board's. Its records can go
    /// beyond its checkpoint.
    pub fn published(&self) -> &dyn Published {
        &self.0
    }

    /// This mirror as a source for [`Board::restore`].
    pub fn into_replica(self) -> Box<dyn Replica> {
        self.0.into_replica()
    }
}

/// Rules that see nothing in a record.
#[derive(Debug)]
pub(crate) struct Blind;

impl Rules for Blind {
    type Facts = ();

    fn inspect(record: &[u8]) -> Result<Inspection<()>, Refusal> {
        Ok(Inspection::new(leaf_hash(record), ()))
    }

    fn admit(&self, (): &(), _: &Past<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    fn apply(&mut self, _: &Logged<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn origin(&self) -> String {
        "blind".to_owned()
    }

    fn max_record_len(&self) -> usize {
        1 << 20
    }
}
