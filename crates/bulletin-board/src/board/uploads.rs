//! Files that arrive in pieces. Each is written where it will stay, and is part of the board from
//! the moment that its record is.

use std::fs::{self, File};
use std::io::{self, ErrorKind::StorageFull, Write};
use std::path::PathBuf;

use lattice_store::{available_space, sync_dir};

use super::{Board, at, lock};
use crate::merkle::leaf_hash;
use crate::{Attachment, Cause, Error, Hash, Inspection, PIECE_LEN, Refusal, Rules, Upload};

/// The admitted record that a file is for.
pub(super) struct OpenUpload {
    id: Hash,
    /// What a piece must show. Unlike the ID, nobody can work it out without the signed record.
    token: Option<Hash>,
    length: u64,
    is_claimed: bool,
}

/// The sole right to work on one file.
pub(super) struct UploadLock<'a, R> {
    board: &'a Board<R>,
    name: String,
    path: PathBuf,
}

impl<R> Drop for UploadLock<'_, R> {
    fn drop(&mut self) {
        if let Ok(mut uploads) = self.board.uploads.lock()
            && let Some(open) = uploads.get_mut(&self.name)
        {
            open.is_claimed = false;
        }
    }
}

impl<R: Rules> Board<R> {
    /// Opens the upload of a record's file, if the rules would take the record now, and says how
    /// much of the file is here. What was sent before a restart is kept.
    pub fn begin_upload(&self, record: &[u8]) -> Result<Upload, Error> {
        let (token, record) = (leaf_hash(record), self.inspect(record)?);
        let no_file = || Cause::BadRequest.because("this record has no file");
        let &Attachment { length, .. } = record.file.as_ref().ok_or_else(no_file)?;
        let received = match self.claim_for(&record)? {
            None => length,
            Some(claim) => {
                let received = claim.received(length)?;
                let (needed, free) = (length - received, available_space(&self.files)?);
                if needed > free {
                    let reason = format!("the disk is full: {needed} bytes needed, {free} free");
                    return Err(at(&claim.path)(io::Error::new(StorageFull, reason)));
                }
                if let Some(open) = lock(&self.uploads)?.get_mut(&claim.name) {
                    open.token = Some(token);
                }
                tracing::info!(file = claim.name, received, length, "upload opened");
                received
            }
        };
        Ok(Upload { token, received, length })
    }

    /// Adds a piece of at most [`PIECE_LEN`] bytes to the end of an open upload.
    pub fn upload(&self, token: &Hash, offset: u64, piece: &[u8]) -> Result<(), Error> {
        let out_of_step = |reason: String| Error::from(Cause::OutOfStep.because(reason));
        let closed = || out_of_step("no upload is open for this record".to_owned());
        let (claim, length) = {
            let mut uploads = lock(&self.uploads)?;
            let (name, open) = uploads
                .iter_mut()
                .find(|(_, open)| open.token == Some(*token))
                .ok_or_else(closed)?;
            (self.claim(name, open)?, open.length)
        };
        if lock(&self.state)?.files.contains_key(&claim.name) {
            return Err(closed());
        }
        let received = claim.received(length)?;
        let limit = (length - received).min(PIECE_LEN as u64);
        if offset != received {
            return Err(out_of_step(format!("the upload is at byte {received}, not {offset}")));
        } else if piece.len() as u64 > limit {
            return Err(Cause::TooLarge.because(format!("only {limit} bytes may follow")).into());
        }
        claim.open()?.write_all(piece).map_err(at(&claim.path))
    }

    /// Checks and syncs the file of a new record. The claim must last until the record is logged.
    pub(super) fn finish_upload(
        &self,
        record: &Inspection<R::Facts>,
    ) -> Result<Option<UploadLock<'_, R>>, Error> {
        let Some(Attachment { length, .. }) = record.file else { return Ok(None) };
        let Some(claim) = self.claim_for(record)? else { return Ok(None) };
        let received = claim.received(length)?;
        if received < length {
            let reason =
                format!("the record has a file, and {received} of {length} bytes are here");
            return Err(Cause::OutOfStep.because(reason).into());
        }
        if let Err(error) = R::check_file(&record.facts, &claim.path) {
            if error.cause() == Some(&Cause::WrongFile) {
                claim.discard()?;
            }
            return Err(error);
        }
        if let Err(error) = claim.open()?.sync_all() {
            // A second sync could succeed although the pages are lost.
            claim.discard()?;
            return Err(at(&claim.path)(error));
        }
        sync_dir(&self.files)?;
        Ok(Some(claim))
    }

    /// Claims the file of a record that the rules admit, or gives `None` if it is logged already.
    fn claim_for(&self, record: &Inspection<R::Facts>) -> Result<Option<UploadLock<'_, R>>, Error> {
        let Attachment { name, length } = record.file.as_ref().expect("callers check for a file");
        // Held until the claim is taken, so that no rival record is logged in between.
        let mut state = lock(&self.state)?;
        if state.positions.contains_key(&record.id) {
            return Ok(None);
        }
        state.admit(record, (self.clock)())?;
        let mut uploads = lock(&self.uploads)?;
        let (id, length) = (record.id, *length);
        let new = OpenUpload { id, token: None, length, is_claimed: false };
        let open = uploads.entry(name.clone()).or_insert(new);
        let claim = self.claim(name, open)?;
        let was_for_another = open.id != id;
        (open.id, open.length) = (id, length);
        open.token = open.token.filter(|_| !was_for_another);
        drop((uploads, state));
        if was_for_another {
            claim.discard()?;
        }
        Ok(Some(claim))
    }

    fn claim(&self, name: &str, open: &mut OpenUpload) -> Result<UploadLock<'_, R>, Refusal> {
        if std::mem::replace(&mut open.is_claimed, true) {
            return Err(Cause::Busy.because("the board is still working on this file"));
        }
        Ok(UploadLock { board: self, name: name.to_owned(), path: self.files.join(name) })
    }
}

impl<R> UploadLock<'_, R> {
    fn open(&self) -> Result<File, Error> {
        File::options().create(true).append(true).open(&self.path).map_err(at(&self.path))
    }

    /// The bytes that are here. More than `length` are left over from another record's upload.
    fn received(&self, length: u64) -> Result<u64, Error> {
        let found = self.open()?.metadata().map_err(at(&self.path))?.len();
        if found > length { self.discard().map(|()| 0) } else { Ok(found) }
    }

    fn discard(&self) -> Result<(), Error> {
        fs::write(&self.path, []).map_err(at(&self.path))
    }
}
