//! What a board shows: the durable records and nothing after them.

use std::ops::Range;

use super::{Board, lock};
use crate::{
    Attachment, Cause, Checkpoint, Consistency, Error, FileStore, Hash, LoggedFile, Part, Piece,
    Published, Rules, VerifyingKey,
};

impl<R: Rules> Board<R> {
    /// Where its files are kept.
    pub fn file_store(&self) -> &FileStore {
        &self.files
    }

    /// What a logged record promises of the file with this name.
    pub fn logged_file(&self, name: &str) -> Result<Attachment, Error> {
        let state = lock(&self.state)?;
        match state.files.get(name) {
            Some(logged) if logged.position < state.durable_size() => Ok(logged.file.clone()),
            _ => Err(Cause::NotFound.because("no logged record has a file of this name").into()),
        }
    }
}

fn outside(size: u64) -> Error {
    Cause::NotFound.because(format!("there is no such place in a log of {size} records")).into()
}

impl<R: Rules> Published for Board<R> {
    fn key(&self) -> Result<VerifyingKey, Error> {
        Ok(self.key.verifying_key())
    }

    fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        Ok(lock(&self.state)?.head.clone())
    }

    fn marked(&self, mark: &str) -> Result<Option<Checkpoint>, Error> {
        let Some(signed) = lock(&self.state)?.marked.get(mark).cloned() else { return Ok(None) };
        Ok(Some(Checkpoint { cosignatures: lock(&self.reader)?.cosignatures(mark)?, ..signed }))
    }

    fn records(&self, positions: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        let size = lock(&self.state)?.durable_size();
        let positions = positions.start..positions.end.min(size);
        if positions.is_empty() {
            return Err(outside(size));
        }
        let reader = lock(&self.reader)?;
        let records = reader.records(positions)?;
        if records.is_empty() { Err(reader.damaged("records are lost")) } else { Ok(records) }
    }

    fn files(&self) -> Result<Vec<LoggedFile>, Error> {
        let state = lock(&self.state)?;
        let durable = state.files.values().filter(|it| it.position < state.durable_size());
        let mut files = Vec::from_iter(durable.cloned());
        files.sort_by_key(|it| it.position);
        Ok(files)
    }

    fn read_file(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        self.files.read(&self.logged_file(name)?, Part::Items, bytes)
    }

    fn read_digests(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        self.files.read(&self.logged_file(name)?, Part::Digests, bytes)
    }

    fn recheck(&self, name: &str, piece: Piece) -> Result<(), Error> {
        self.files.recheck(&self.logged_file(name)?, piece)
    }

    fn ask(&self, path: &str) -> Result<Option<String>, Error> {
        self.answer(&Vec::from_iter(path.split('/')))
    }

    fn inclusion_proof(&self, position: u64, size: u64) -> Result<Vec<Hash>, Error> {
        let state = lock(&self.state)?;
        let durable = state.durable_size();
        let proof = state.tree.inclusion_proof(position, size).filter(|_| size <= durable);
        proof.ok_or_else(|| outside(durable))
    }

    fn consistency_proof(&self, old: u64, new: u64) -> Result<Consistency, Error> {
        let state = lock(&self.state)?;
        let durable = state.durable_size();
        let path = state.tree.consistency_proof(old, new).filter(|_| new <= durable);
        let (old_root, path) = state.tree.root_at(old).zip(path).ok_or_else(|| outside(durable))?;
        Ok(Consistency { old_root, path })
    }
}
