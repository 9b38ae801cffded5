//! Posts and cosignatures.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tracing::{info, warn};

use super::{Board, LogState, lock};
use crate::merkle::leaf_hash;
use crate::store::Row;
use crate::{Cause, Cosignature, Error, Inspection, Posted, Refusal, Rules};

impl<R: Rules> Board<R> {
    /// Logs a record, and returns once it is durable and held. A known ID keeps its position. A
    /// record's file must be [uploaded](Board::begin_upload) first.
    pub fn append(&self, bytes: Vec<u8>) -> Result<Posted, Error> {
        self.post(bytes).inspect_err(|error| match error {
            // The rules' reason may quote the record, and their code does not.
            Error::Refused(refusal) => info!(cause = ?refusal.cause, "record refused"),
            error => warn!(%error, "record not stored"),
        })
    }

    fn post(&self, bytes: Vec<u8>) -> Result<Posted, Error> {
        let (record, leaf) = (self.inspect(&bytes)?, leaf_hash(&bytes));
        let upload = self.finish_upload(&record)?;
        // Nothing joins records that cannot be written, so that they take bounded memory.
        let may_go_on =
            |it: &LogState<R>| !it.commit_failed || it.positions.get(&record.id).is_some();
        let mut state = self.log.wait_until(lock(&self.log.state)?, may_go_on)?;
        let known = state.positions.get(&record.id);
        let position = known.unwrap_or(state.tree.len());
        if known.is_none() {
            self.admit(&mut state, &record)?;
            let (Inspection { id, file, mark, .. }, time) = (record, state.clock);
            let (name, length) = (file.as_ref().map(|file| file.name.clone()), bytes.len());
            let row = Row { position, id, leaf, time, file: name, mark, length, bytes };
            state.push(&row, file.as_ref(), &self.log.files)?;
            state.pending.push(Arc::new(row));
            self.max_record_len.store(state.rules.max_record_len(), Ordering::Relaxed);
        }
        drop(upload);
        let state = self.log.wait_until(state, |state| state.shown > position)?;
        let checkpoint = state.head.clone().expect("a record that is shown has a checkpoint");
        let proof = state.tree.inclusion_proof(position, checkpoint.statement.size);
        let proof = proof.expect("the checkpoint covers the record");
        drop(state);
        info!(position, "record {}", if known.is_some() { "repeated" } else { "appended" });
        Ok(Posted { position, repeated: known.is_some(), proof, checkpoint })
    }

    /// Adds a line to a marked checkpoint durably. A signer's first line is the one that stays.
    /// Mirrors get it in the background.
    pub fn cosign(&self, mark: &str, line: &Cosignature) -> Result<(), Error> {
        self.require_writer()?;
        let state = lock(&self.log.state)?;
        let missing = || Cause::NotFound.because("no checkpoint has this mark yet");
        let statement = &state.marked.get(mark).ok_or_else(missing)?.statement;
        let signer = state.rules.cosigner(statement, line)?;
        drop(state);
        self.log.store.add_cosignature(mark, signer, &line.to_string())?;
        lock(&self.log.state)?.add_cosignature(mark, signer, line.clone());
        self.log.has_news.notify_all();
        info!(mark, signer, "checkpoint cosigned");
        Ok(())
    }

    /// The answer of [`Rules::admit_strangers`]. Only a board that takes posts asks.
    pub fn admit_strangers(&self) -> Result<(), Error> {
        if self.require_writer().is_err() {
            return Ok(());
        }
        Ok(lock(&self.log.state)?.rules.admit_strangers()?)
    }

    pub(super) fn admit(
        &self,
        state: &mut LogState<R>,
        record: &Inspection<R::Facts>,
    ) -> Result<(), Refusal> {
        state.admit(record, (self.clock)(), &self.directory)
    }

    pub(super) fn inspect(&self, bytes: &[u8]) -> Result<Inspection<R::Facts>, Error> {
        self.require_writer()?;
        let limit = self.max_record_len();
        if bytes.len() > limit {
            let reason = format!("a record has at most {limit} bytes, not {}", bytes.len());
            return Err(Cause::TooLarge.because(reason).into());
        }
        Ok(R::inspect(bytes)?)
    }
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::StorageFull;

    use lattice_store::ErrorKind;

    use super::*;
    use crate::board::mirror::Blind;
    use crate::board::{Opened, Role};
    use crate::store::Sqlite;
    use crate::{FileStore, Published, SigningKey};

    #[test]
    fn a_full_disk_hides_what_it_cannot_keep_and_needs_no_restart() {
        let (scratch, key) = (tempfile::tempdir().unwrap(), || SigningKey::from_seed(&[0; 32]));
        let (directory, public) = (scratch.path().to_owned(), key().verifying_key());
        let store = Sqlite::open(&directory.join("board.sqlite"), &public).unwrap();
        let (allow, files) = (store.limiter(), FileStore::local(directory.join("files")).unwrap());
        let opened = Opened { directory, store: Box::new(store), files, lock: None };
        let state = LogState::new(Blind, Some(public), 1);
        let board = Board::new(opened, state, Some(key()), Role::Writer);
        let record = |number: u8| vec![number; 50_000];
        let before = board.append(record(0)).unwrap().checkpoint;

        allow(1);
        for number in [1, 2, 1, 3] {
            let Err(Error::Storage(error)) = board.append(record(number)) else { panic!() };
            assert!(matches!(error.kind(), ErrorKind::Io(io) if io.kind() == StorageFull));
        }
        assert_eq!(board.log.state.lock().unwrap().pending.len(), 1);
        assert_eq!(board.append(record(0)).unwrap().checkpoint, before);
        assert!(board.records(1..2).is_err() && board.inclusion_proof(1, 2).is_err());
        assert!(board.consistency_proof(1, 2).is_err());

        allow(1000);
        assert_eq!([3, 1].map(|number| board.append(record(number)).unwrap().position), [2, 1]);
        drop(board);
        let board = Board::open(&scratch, key(), Blind, || 1).unwrap();
        assert!(board.records(0..9).unwrap() == [0, 1, 3].map(record));
    }
}
