//! An export directory that is being brought up to date.
//!
//! New records go straight to the end of `log`, and new files into `.incoming`. The update is done
//! when `checkpoint` is replaced. While `.incoming` exists, whatever `log` holds beyond that
//! checkpoint is left over from an update that was killed.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use bulletin_board::Published;
use lattice_store::{ErrorKind, is_litter, read_file, sync_dir};

use super::shelf::SHELF;
use super::transfer;
use crate::archive::{Directory, FileName, at};
use crate::board::record::{HEADER_LEN, RecordHeader};
use crate::board::write_checkpoint;
use crate::storage::Listing;
use crate::{Checkpoint, Error, Progress, Record, RecordType};

const INCOMING: &str = ".incoming";

/// Dropping it before [`Staging::commit`] undoes the update.
pub(super) struct Staging {
    path: PathBuf,
    /// Locked, so that updates take turns.
    log: File,
    was_killed: bool,
    /// Where `log` ended, once it has been found whole and the update has begun.
    undo_to: Option<u64>,
}

impl Staging {
    /// Takes an export, an empty directory or a path that is free.
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        fs::create_dir_all(path).map_err(at(path))?;
        let [log, head] = [FileName::Log, FileName::Head].map(|entry| path.join(entry.to_string()));
        let is_blank = |found: io::Result<fs::DirEntry>| {
            let is_empty = |found: &fs::DirEntry| found.metadata().is_ok_and(|it| it.len() == 0);
            found.is_ok_and(|it| is_litter(&it.file_name()) || (it.path() == log && is_empty(&it)))
        };
        let is_unused = fs::read_dir(path).map_err(at(path))?.all(is_blank);
        let is_marked = head.is_file() || [INCOMING, SHELF].iter().any(|it| path.join(it).is_dir());
        let is_copy = log.is_file() && is_marked;
        if !is_unused && !is_copy {
            return Err(lattice_store::Error::from(ErrorKind::NotEmpty).at(path).into());
        }
        let file = File::options().read(true).append(true).create(true).open(&log);
        let file = file.and_then(|file| file.lock().map(|()| file)).map_err(at(&log))?;
        let was_killed = path.join(INCOMING).is_dir();
        Ok(Self { path: path.to_owned(), log: file, was_killed, undo_to: None })
    }

    pub(super) fn checkpoint(&self, entry: FileName) -> Result<Option<Checkpoint>, Error> {
        let path = self.path_of(entry);
        if !path.is_file() {
            return Ok(None);
        }
        if fs::metadata(&path).map_err(at(&path))?.len() > Checkpoint::MAX_LEN as u64 {
            return Err(Error::damaged(path.display(), "it is too long for a checkpoint"));
        }
        let checkpoint = Checkpoint::from_bytes(&read_file(&path, Checkpoint::MAX_LEN)?);
        checkpoint.map(Some).map_err(|error| Error::damaged(path.display(), error))
    }

    /// Shows the first `count` records of the log, and gives the byte at which they end.
    pub(super) fn read(&self, count: u64, mut visit: impl FnMut(&Record)) -> Result<u64, Error> {
        let end = self.read_while(count, |record| {
            visit(record);
            true
        })?;
        if self.log_len()? > end && !self.was_killed {
            return Err(self.damaged("it is longer than its checkpoint"));
        }
        Ok(end)
    }

    /// Shows those of them up to `start`.
    pub(super) fn read_setup(
        &self,
        count: u64,
        mut visit: impl FnMut(&Record),
    ) -> Result<(), Error> {
        let is_setup = |record: &Record| {
            visit(record);
            !matches!(record.record_type(), RecordType::Start | RecordType::Ballot)
        };
        self.read_while(count, is_setup).map(drop)
    }

    fn read_while(&self, count: u64, mut visit: impl FnMut(&Record) -> bool) -> Result<u64, Error> {
        let (mut log, mut end) = (BufReader::new(&self.log), 0);
        log.rewind().map_err(at(&self.path_of(FileName::Log)))?;
        let mut fill = |bytes: &mut [u8]| {
            log.read_exact(bytes).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => self.damaged("it is shorter than its checkpoint"),
                _ => at(&self.path_of(FileName::Log))(error),
            })
        };
        for _ in 0..count {
            let mut bytes = vec![0; HEADER_LEN];
            fill(&mut bytes)?;
            let (_, length) = RecordHeader::read(&bytes).map_err(|error| self.damaged(error))?;
            bytes.resize(length, 0);
            fill(&mut bytes[HEADER_LEN..])?;
            end += length as u64;
            if !visit(&Record::try_from(bytes).map_err(|error| self.damaged(error))?) {
                break;
            }
        }
        Ok(end)
    }

    pub(super) fn log_len(&self) -> Result<u64, Error> {
        Ok(self.log.metadata().map_err(at(&self.path_of(FileName::Log)))?.len())
    }

    pub(super) fn damaged(&self, reason: impl std::fmt::Display) -> Error {
        let advice = format_args!("{reason}; move this copy of the board aside, and try again");
        Error::damaged(self.path_of(FileName::Log).display(), advice)
    }

    pub(super) fn was_killed(&self) -> bool {
        self.was_killed
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Starts to write after the first `end` bytes of the log.
    pub(super) fn begin(&mut self, end: u64) -> Result<(), Error> {
        fs::create_dir_all(self.incoming()).map_err(at(&self.incoming()))?;
        self.undo_to = Some(end);
        sync_dir(&self.path)?;
        self.log.set_len(end).map_err(at(&self.path_of(FileName::Log)))
    }

    pub(super) fn append(&self, record: &Record) -> Result<(), Error> {
        (&self.log).write_all(record.as_bytes()).map_err(at(&self.path_of(FileName::Log)))
    }

    /// Refuses to begin an entry for which the disk lacks so many bytes.
    pub(super) fn require_room(&self, entry: FileName, needed: u64) -> Result<(), Error> {
        transfer::require_room(&self.path_of(entry), needed)
    }

    /// Completes a file in `.incoming`, and keeps what is sound of what a killed update left.
    pub(super) fn stage(
        &self,
        board: &dyn Published,
        entry: FileName,
        listing: &Listing,
        progress: &Progress,
    ) -> Result<(), Error> {
        let [file, digests] =
            ["", ".digests"].map(|end| self.incoming().join(format!("{entry}{end}")));
        transfer::file(board, entry, listing, &digests, &file, progress)
    }

    /// Moves the staged files and these checkpoints into place, in order. The head must be last.
    pub(super) fn commit(
        mut self,
        files: &[FileName],
        checkpoints: &[(FileName, Checkpoint)],
    ) -> Result<(), Error> {
        self.log.sync_data().map_err(at(&self.path_of(FileName::Log)))?;
        let mut incoming = Directory::open(self.incoming())?;
        for (entry, checkpoint) in checkpoints {
            write_checkpoint(&mut incoming, *entry, checkpoint)?;
        }
        // Only renames are left, and if one fails the next update finishes the job.
        self.undo_to = None;
        for &entry in files.iter().chain(checkpoints.iter().map(|(entry, _)| entry)) {
            let (staged, path) = (self.incoming().join(entry.to_string()), self.path_of(entry));
            fs::rename(staged, &path).map_err(at(&path))?;
            sync_dir(&self.path)?;
        }
        fs::remove_dir_all(self.incoming()).map_err(at(&self.incoming()))
    }

    fn incoming(&self) -> PathBuf {
        self.path.join(INCOMING)
    }

    pub(super) fn path_of(&self, entry: FileName) -> PathBuf {
        self.path.join(entry.to_string())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // If this fails too, `.incoming` stays, and the next update clears up. So it does after a
        // kill, which may have left files that only that update accounts for.
        if let Some(end) = self.undo_to
            && self.log.set_len(end).and_then(|()| self.log.sync_data()).is_ok()
            && !self.was_killed
        {
            let _ = fs::remove_dir_all(self.incoming());
        }
        let _ = self.log.unlock();
    }
}
