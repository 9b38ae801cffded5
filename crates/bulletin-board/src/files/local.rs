//! Pieces as files in a directory.

use std::fs::{self, File};
use std::io;
use std::io::ErrorKind::{NotFound, StorageFull};
use std::ops::Range;
use std::path::{Path, PathBuf};

use lattice_store::{Access, available_space, parent_of, replace_file, sync_dir};

use super::whole::WholeFiles;
use super::{Files, at};
use crate::transfer::Shared;
use crate::{Attachment, Error, Part, Piece};

/// The back end on this machine's disk. It also reads, in place, a file that lies whole under its
/// name, as the first layout had it.
#[derive(Debug)]
pub struct LocalFiles {
    directory: PathBuf,
    whole: WholeFiles,
}

impl LocalFiles {
    /// Opens this directory, and makes it if it is missing.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self, Error> {
        let directory = directory.as_ref().to_owned();
        fs::create_dir_all(&directory).map_err(at(&directory))?;
        sync_dir(parent_of(&directory))?;
        Ok(Self { directory, whole: WholeFiles::default() })
    }

    fn folder(&self, file: &Attachment) -> PathBuf {
        self.directory.join(file.folder())
    }

    fn path(&self, file: &Attachment, piece: Piece) -> PathBuf {
        self.folder(file).join(piece.to_string())
    }

    fn aside(&self, file: &Attachment, piece: Piece) -> PathBuf {
        self.path(file, piece).with_extension("damaged")
    }

    /// The whole file with its length, if it has been found to be this one.
    fn whole(&self, file: &Attachment) -> Result<Option<(PathBuf, u64)>, Error> {
        let path = self.directory.join(&file.name);
        let Some(found) = if_there(fs::metadata(&path), &path)? else { return Ok(None) };
        let is_right = self.whole.adopt(self, file, &path, &found, &self.folder(file))?;
        Ok(is_right.then_some((path, found.len())))
    }

    fn is_in_whole(&self, file: &Attachment, piece: Piece, length: u64) -> bool {
        piece.part == Part::Items
            && file.bytes_of(piece).end <= length
            && !self.aside(file, piece).exists()
    }
}

impl Files for LocalFiles {
    fn put(&self, file: &Attachment, piece: Piece, bytes: Vec<u8>) -> Result<(), Error> {
        let folder = self.folder(file);
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        Ok(replace_file(self.path(file, piece), &bytes, Access::Public)?)
    }

    fn get(
        &self,
        file: &Attachment,
        piece: Piece,
        bytes: Range<u64>,
    ) -> Result<Option<Vec<u8>>, Error> {
        let (whole, path) = (self.whole(file)?, self.path(file, piece));
        if let Some(object) = if_there(File::open(&path), &path)?
            && Some(object.metadata().map_err(at(&path))?.len()) == file.piece_len(piece)
        {
            return read(object, bytes, &path);
        }
        let whole = whole.filter(|&(_, length)| self.is_in_whole(file, piece, length));
        let (Some((path, _)), start) = (whole, file.bytes_of(piece).start) else { return Ok(None) };
        read(File::open(&path).map_err(at(&path))?, start + bytes.start..start + bytes.end, &path)
    }

    fn list(&self, file: &Attachment) -> Result<Vec<Piece>, Error> {
        let (folder, mut pieces) = (self.folder(file), Vec::new());
        if let Some((_, length)) = self.whole(file)? {
            pieces
                .extend(file.pieces(Part::Items).filter(|&it| self.is_in_whole(file, it, length)));
        }
        for entry in if_there(fs::read_dir(&folder), &folder)?.into_iter().flatten() {
            let entry = entry.map_err(at(&folder))?;
            if let Some(piece) = entry.file_name().to_str().and_then(Piece::parse)
                && let Some(found) = if_there(fs::metadata(entry.path()), &folder)?
                && Some(found.len()) == file.piece_len(piece)
            {
                pieces.push(piece);
            }
        }
        Ok(pieces)
    }

    fn sync(&self, file: &Attachment) -> Result<(), Error> {
        sync_dir(self.folder(file))?;
        Ok(sync_dir(&self.directory)?)
    }

    fn set_aside(&self, file: &Attachment, piece: Piece) -> Result<(), Error> {
        let (path, aside) = (self.path(file, piece), self.aside(file, piece));
        if if_there(fs::rename(&path, &aside), &path)?.is_none() {
            // The damage is in the whole file, which is never written to.
            File::options().create(true).append(true).open(&aside).map_err(at(&aside))?;
        }
        Ok(sync_dir(self.folder(file))?)
    }

    fn remove(&self, file: &Attachment) -> Result<(), Error> {
        let folder = self.folder(file);
        self.whole.forget(file);
        if_there(fs::remove_dir_all(&folder), &folder).map(drop)
    }

    fn require_room(&self, needed: u64) -> Result<(), Error> {
        let free = available_space(&self.directory)?;
        if needed > free {
            let reason = format!("the disk is full: {needed} bytes needed, {free} free");
            return Err(at(&self.directory)(io::Error::new(StorageFull, reason)));
        }
        Ok(())
    }

    fn scratch(&self) -> Result<File, Error> {
        tempfile::tempfile_in(&self.directory).map_err(at(&self.directory))
    }
}

fn read(object: File, bytes: Range<u64>, path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match Shared::new(object).read(bytes) {
        Err(Error::Storage(error)) => Err(at(path)(error)),
        read => read.map(Some),
    }
}

fn if_there<T>(outcome: io::Result<T>, path: &Path) -> Result<Option<T>, Error> {
    match outcome {
        Err(error) if error.kind() == NotFound => Ok(None),
        outcome => outcome.map(Some).map_err(at(path)),
    }
}
