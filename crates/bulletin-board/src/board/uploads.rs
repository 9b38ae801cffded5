//! Files on their way in, and logged files that need repair.
//!
//! The store takes only bytes that match a root. What is decided here is which roots it takes:
//! those of logged records, and for each other name that of the last record that the rules admitted.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use super::{Board, lock};
use crate::merkle::leaf_hash;
use crate::{Attachment, Cause, Error, Hash, Inspection, LoggedFile, Piece, Rules, Upload};

#[derive(Default)]
pub(super) struct Uploads {
    /// By the name of the file. A restart loses only the tokens, and beginning again gives them back.
    open: Mutex<HashMap<String, OpenUpload>>,
    /// Held to displace an upload and to log one, so that no logged file loses pieces to a rival.
    turn: Mutex<()>,
}

struct OpenUpload {
    /// What a piece must show. Nobody can work it out without the signed record.
    token: Hash,
    file: Attachment,
}

impl<R: Rules> Board<R> {
    /// Says which pieces of a record's file the board lacks, and lets them be sent. The record must
    /// be logged, or one that the rules would take now. What was sent before a restart is kept.
    pub fn begin_upload(&self, record: &[u8]) -> Result<Upload, Error> {
        let (token, record) = (leaf_hash(record), self.inspect(record)?);
        let no_file = || Cause::BadRequest.because("this record has no file");
        let file = record.file.as_ref().ok_or_else(no_file)?;
        let (token, file) = match self.turn_for(&record)? {
            Some(_turn) => {
                let new = OpenUpload { token, file: file.clone() };
                let old = lock(&self.uploads.open)?.insert(file.name.clone(), new);
                if let Some(rival) = old.filter(|old| old.file != *file) {
                    self.log.files.files.remove(&rival.file)?;
                }
                (token, file.clone())
            }
            None => {
                let logged = lock(&self.log.state)?.files.get(&file.name).cloned();
                let LoggedFile { file, .. } = logged.ok_or_else(no_file)?;
                (file.id(), file)
            }
        };
        let missing = self.log.files.missing(&file)?;
        self.log.files.require_room(&file, &missing)?;
        if !missing.is_empty() {
            tracing::info!(file = file.name, pieces = missing.len(), "upload opened");
        }
        Ok(Upload { token, file: file.id(), missing })
    }

    /// On a mirror, lets the board send a file, whose record may follow later. One that is whole
    /// is made durable.
    pub(crate) fn take_offer(&self, file: &Attachment) -> Result<Upload, Error> {
        let (files, token) = (&self.log.files, file.id());
        let offer = OpenUpload { token, file: file.clone() };
        lock(&self.uploads.open)?.insert(file.name.clone(), offer);
        let missing = files.missing(file)?;
        if missing.is_empty() { files.sync(file) } else { files.require_room(file, &missing) }?;
        Ok(Upload { token, file: token, missing })
    }

    /// Checks and stores one piece of an upload. Items come after their digests.
    pub fn upload(&self, token: &Hash, piece: Piece, bytes: Vec<u8>) -> Result<(), Error> {
        let file = self.file_for(token)?;
        let stored = self.log.files.put(&file, piece, bytes).map_err(|error| match error.cause() {
            Some(Cause::Missing) => Cause::OutOfStep.because("its digests must come first").into(),
            _ => error,
        });
        // A rival may have come while the piece was written.
        if !self.is_wanted(&file)? {
            let _turn = lock(&self.uploads.turn)?;
            if !self.is_wanted(&file)? {
                self.log.files.files.remove(&file)?;
                return Err(closed());
            }
        }
        stored
    }

    /// The length of a piece that this token may send, and whether the board has it already.
    #[cfg(feature = "server")]
    pub(crate) fn expect_piece(&self, token: &Hash, piece: Piece) -> Result<(u64, bool), Error> {
        let file = self.file_for(token)?;
        let is_here = self.log.files.has(&file, piece)?;
        Ok((file.piece_len(piece).expect("`has` refuses other pieces"), is_here))
    }

    /// Makes the file of a new record durable. The turn must last until the record is logged.
    pub(super) fn finish_upload(
        &self,
        record: &Inspection<R::Facts>,
    ) -> Result<Option<MutexGuard<'_, ()>>, Error> {
        let Some(file) = &record.file else { return Ok(None) };
        let Some(turn) = self.turn_for(record)? else { return Ok(None) };
        let missing = self.log.files.missing(file)?.len();
        if missing > 0 {
            let reason = format!("the record has a file, of which {missing} pieces are missing");
            return Err(Cause::OutOfStep.because(reason).into());
        }
        self.log.files.sync(file)?;
        Ok(Some(turn))
    }

    /// The turn of a record that the rules admit, or `None` if it is logged already.
    fn turn_for(&self, record: &Inspection<R::Facts>) -> Result<Option<MutexGuard<'_, ()>>, Error> {
        let is_new = || {
            let mut state = lock(&self.log.state)?;
            if state.positions.get(&record.id).is_some() {
                return Ok(false);
            }
            self.admit(&mut state, record)?;
            Ok::<_, Error>(true)
        };
        // Asked first without the turn, so that strangers never hold it or wait for it.
        if !is_new()? {
            return Ok(None);
        }
        let turn = lock(&self.uploads.turn)?;
        Ok(is_new()?.then_some(turn))
    }

    fn file_for(&self, token: &Hash) -> Result<Attachment, Error> {
        if let Some(open) = lock(&self.uploads.open)?.values().find(|it| it.token == *token) {
            return Ok(open.file.clone());
        }
        let state = lock(&self.log.state)?;
        state
            .files
            .values()
            .map(|it| &it.file)
            .find(|it| it.id() == *token)
            .cloned()
            .ok_or_else(closed)
    }

    fn is_wanted(&self, file: &Attachment) -> Result<bool, Error> {
        if let Some(logged) = lock(&self.log.state)?.files.get(&file.name) {
            return Ok(logged.file == *file);
        }
        Ok(lock(&self.uploads.open)?.get(&file.name).is_some_and(|open| open.file == *file))
    }
}

fn closed() -> Error {
    Cause::OutOfStep.because("no upload is open for this record").into()
}
