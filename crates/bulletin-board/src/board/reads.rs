//! What a board shows: the records that are durable and held, and nothing after them.

use std::ops::Range;
use std::time::Duration;

use super::load::lost;
use super::{Board, Log, LogState, Role, lock, poisoned};
use crate::merkle::{Frontier, leaf_hash};
use crate::{
    Attachment, Cause, Checkpoint, Consistency, Error, FileStore, Hash, LoggedFile, Part, Piece,
    Published, Refusal, Rules, VerifyingKey,
};

/// How long a question waits for a reader of the database to finish the records that it has begun.
const READER_PATIENCE: Duration = Duration::from_secs(2);

impl<R: Rules> Board<R> {
    /// Where its files are kept.
    pub fn file_store(&self) -> &FileStore {
        &self.log.files
    }

    /// What a logged record promises of the file with this name.
    pub fn logged_file(&self, name: &str) -> Result<Attachment, Error> {
        let state = lock(&self.log.state)?;
        match state.files.get(name) {
            Some(logged) if logged.position < state.shown => Ok(logged.file.clone()),
            _ => Err(Cause::NotFound.because("no logged record has a file of this name").into()),
        }
    }
}

impl<R> Log<R> {
    /// The first of these stored records, and at least one. They are checked against the tree,
    /// since a start need not read all their bytes.
    pub(super) fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        let (start, records) = (positions.start, self.store.records(positions)?);
        let end = start + records.len() as u64;
        let state = lock(&self.state)?;
        let (proof, root) = (state.tree.inclusion_proof(start, start + 1), state.tree.root_at(end));
        drop(state);
        let before = proof.and_then(|proof| Frontier::before(start, start + 1, &proof));
        let mut before = before.filter(|_| end > start).ok_or_else(|| lost(&*self.store, start))?;
        let mut after = before.clone();
        records.iter().for_each(|record| after.push(leaf_hash(record)));
        if Some(after.root()) == root {
            return Ok(records);
        }
        for record in &records {
            before.push(leaf_hash(record));
            let root = lock(&self.state)?.tree.root_at(before.len());
            if root != Some(before.root()) {
                break;
            }
        }
        Err(lost(&*self.store, before.len() - 1))
    }
}

fn outside(size: u64) -> Error {
    Cause::NotFound.because(format!("there is no such place in a log of {size} records")).into()
}

impl<R: Rules> Published for Board<R> {
    fn key(&self) -> Result<VerifyingKey, Error> {
        let key = lock(&self.log.state)?.board.clone();
        Ok(key.ok_or_else(|| Cause::NotFound.because("this mirror has no record yet"))?)
    }

    fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        Ok(lock(&self.log.state)?.head.clone())
    }

    fn marked(&self, mark: &str) -> Result<Option<Checkpoint>, Error> {
        Ok(lock(&self.log.state)?.cosigned(mark))
    }

    fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        let size = lock(&self.log.state)?.shown;
        let positions = positions.start..positions.end.min(size);
        if positions.is_empty() {
            return Err(outside(size));
        }
        self.log.records(positions)
    }

    fn files(&self) -> Result<Vec<LoggedFile>, Error> {
        let state = lock(&self.log.state)?;
        let shown = state.files.values().filter(|it| it.position < state.shown);
        let mut files = Vec::from_iter(shown.cloned());
        files.sort_by_key(|it| it.position);
        Ok(files)
    }

    fn read_file(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        self.log.files.read(&self.logged_file(name)?, Part::Items, bytes)
    }

    fn read_digests(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        self.log.files.read(&self.logged_file(name)?, Part::Digests, bytes)
    }

    fn recheck(&self, name: &str, piece: Piece) -> Result<(), Error> {
        self.log.files.recheck(&self.logged_file(name)?, piece)
    }

    fn ask(&self, path: &str) -> Result<Option<String>, Error> {
        let state = lock(&self.log.state)?;
        let answer = state.rules.answer(&Vec::from_iter(path.split('/')));
        // The answer may rest on every record that the rules have applied.
        let size = state.tree.len();
        let is_shown = |state: &LogState<R>| state.shown >= size;
        match self.role {
            Role::Writer => drop(self.log.wait_until(state, is_shown)?),
            Role::Reader => {
                let ended = &self.log.progressed;
                let waited = ended.wait_timeout_while(state, READER_PATIENCE, |it| !is_shown(it));
                if waited.map_err(|_| poisoned())?.1.timed_out() {
                    return Err(Cause::Busy
                        .because("this copy of the board is catching up")
                        .into());
                }
            }
            Role::Mirror(_) => {
                let reason = "this is a mirror, and only the board itself can answer that";
                return Err(Refusal::rule("mirror", reason).into());
            }
        }
        Ok(answer)
    }

    fn inclusion_proof(&self, position: u64, size: u64) -> Result<Vec<Hash>, Error> {
        let state = lock(&self.log.state)?;
        let shown = state.shown;
        let proof = state.tree.inclusion_proof(position, size).filter(|_| size <= shown);
        proof.ok_or_else(|| outside(shown))
    }

    fn consistency_proof(&self, old: u64, new: u64) -> Result<Consistency, Error> {
        let state = lock(&self.log.state)?;
        let shown = state.shown;
        let path = state.tree.consistency_proof(old, new).filter(|_| new <= shown);
        let (old_root, path) = state.tree.root_at(old).zip(path).ok_or_else(|| outside(shown))?;
        Ok(Consistency { old_root, path })
    }
}
