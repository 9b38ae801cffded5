//! What a board shows: the durable records and nothing after them.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use super::{Board, at, lock};
use crate::{
    Cause, Checkpoint, Consistency, Error, Hash, PIECE_LEN, Published, Rules, UsageError,
    VerifyingKey,
};

impl<R: Rules> Board<R> {
    /// The length of a logged record's file.
    pub fn file_len(&self, name: &str) -> Result<u64, Error> {
        let path = self.path_of(name)?;
        Ok(fs::metadata(&path).map_err(at(&path))?.len())
    }

    fn path_of(&self, name: &str) -> Result<PathBuf, Error> {
        let state = lock(&self.state)?;
        match state.files.get(name) {
            Some(&position) if position < state.durable_size() => Ok(self.files.join(name)),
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

    fn read_file(&self, name: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        if bytes.is_empty() || bytes.end - bytes.start > PIECE_LEN as u64 {
            return Err(Cause::BadRequest.because(UsageError::ReadLength).into());
        } else if bytes.end > self.file_len(name)? {
            return Err(Cause::NotFound.because("the file is not that long").into());
        }
        let (path, mut piece) =
            (self.files.join(name), vec![0; (bytes.end - bytes.start) as usize]);
        let mut file = File::open(&path).map_err(at(&path))?;
        let moved = file.seek(SeekFrom::Start(bytes.start));
        moved.and_then(|_| file.read_exact(&mut piece)).map_err(at(&path))?;
        Ok(piece)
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
