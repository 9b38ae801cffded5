//! Pieces that are checked on their way in, and again when a reader doubts them.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use super::{Files, LocalFiles};
use crate::merkle::{Frontier, leaf_hash};
use crate::transfer::{in_lanes, require_well_formed};
use crate::{Attachment, Cause, Error, FILE_PIECE_LEN, Part, Piece, UsageError};

/// The files of a board or of a copy of one. It takes only bytes that match a file's root, and
/// leaves it to its owner to say which files exist. Clones share the back end.
#[derive(Clone, Debug)]
pub struct FileStore {
    pub(crate) files: Arc<dyn Files>,
    /// Keeps a repair from landing between a check and the setting aside, and being lost.
    repairs: Arc<RwLock<()>>,
}

impl FileStore {
    /// A store on this back end.
    pub fn new(files: impl Files + 'static) -> Self {
        Self { files: Arc::new(files), repairs: Arc::default() }
    }

    /// A store on [`LocalFiles`].
    pub fn local(directory: impl AsRef<Path>) -> Result<Self, Error> {
        LocalFiles::open(directory).map(Self::new)
    }

    /// The pieces that are absent, in order, with the digests first.
    pub fn missing(&self, file: &Attachment) -> Result<Vec<Piece>, Error> {
        require_well_formed(file)?;
        let here: HashSet<Piece> = self.files.list(file)?.into_iter().collect();
        let all = file.pieces(Part::Digests).chain(file.pieces(Part::Items));
        Ok(all.filter(|piece| !here.contains(piece)).collect())
    }

    /// Stores a piece if it is right. Items need their digests to be here.
    pub fn put(&self, file: &Attachment, piece: Piece, bytes: Vec<u8>) -> Result<(), Error> {
        if length_of(file, piece)? != bytes.len() as u64 || !self.is_right(file, piece, &bytes)? {
            let reason = format!("{piece} of the file {} does not match its record", file.name);
            return Err(Cause::WrongFile.because(reason).into());
        }
        self.put_checked(file, piece, bytes)
    }

    /// These bytes of a file or of its digest file: at least one, and at most [`FILE_PIECE_LEN`].
    /// They are not checked.
    pub fn read(&self, file: &Attachment, part: Part, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        require_well_formed(file)?;
        if bytes.is_empty() || bytes.end - bytes.start > FILE_PIECE_LEN as u64 {
            return Err(Cause::BadRequest.because(UsageError::ReadLength).into());
        } else if bytes.end > file.len_of(part) {
            return Err(Cause::NotFound.because("the file is not that long").into());
        }
        let mut all = Vec::new();
        for piece in file.pieces_over(part, bytes.clone()) {
            let Range { start, end } = file.bytes_of(piece);
            let within = bytes.start.max(start) - start..bytes.end.min(end) - start;
            let some = self.files.get(file, piece, within)?.ok_or_else(|| missing(file, piece))?;
            if all.is_empty() { all = some } else { all.extend(some) }
        }
        Ok(all)
    }

    /// Checks a stored piece. If it is damaged, or the digests that it depends on are, that piece
    /// counts as absent from now on, and the error is [`Cause::Missing`].
    pub fn recheck(&self, file: &Attachment, piece: Piece) -> Result<(), Error> {
        let length = length_of(file, piece)?;
        let stored = || self.files.get(file, piece, 0..length)?.ok_or_else(|| missing(file, piece));
        let bytes = stored()?;
        if self.is_right(file, piece, &bytes)? {
            return Ok(());
        }
        let _alone = self.repairs.write().unwrap_or_else(PoisonError::into_inner);
        if stored()? != bytes {
            return Ok(());
        }
        self.files.set_aside(file, piece)?;
        tracing::warn!(file = file.name, %piece, "piece damaged");
        Err(missing(file, piece))
    }

    /// [Rechecks](Self::recheck) a whole file, and gives the pieces that are then missing.
    pub fn scrub(&self, file: &Attachment) -> Result<Vec<Piece>, Error> {
        require_well_formed(file)?;
        for part in [Part::Digests, Part::Items] {
            match in_lanes(file.pieces(part), |piece| self.recheck(file, piece), |_, ()| ()) {
                Err(error) if error.cause() != Some(&Cause::Missing) => return Err(error),
                _ => {}
            }
        }
        self.missing(file)
    }

    /// The file as rules see it.
    pub fn reader<'a>(&'a self, file: &'a Attachment) -> FileReader<'a> {
        FileReader { store: self, file, was_read: None }
    }

    #[cfg(feature = "server")]
    pub(crate) fn has(&self, file: &Attachment, piece: Piece) -> Result<bool, Error> {
        length_of(file, piece)?;
        Ok(self.files.get(file, piece, 0..1)?.is_some())
    }

    pub(crate) fn require_room(&self, file: &Attachment, pieces: &[Piece]) -> Result<(), Error> {
        self.files.require_room(pieces.iter().filter_map(|&piece| file.piece_len(piece)).sum())
    }

    pub(crate) fn sync(&self, file: &Attachment) -> Result<(), Error> {
        if file.count == 0 { Ok(()) } else { self.files.sync(file) }
    }

    pub(super) fn put_checked(
        &self,
        file: &Attachment,
        piece: Piece,
        bytes: Vec<u8>,
    ) -> Result<(), Error> {
        let _shared = self.repairs.read().unwrap_or_else(PoisonError::into_inner);
        self.files.put(file, piece, bytes)
    }

    /// Items are blamed only once the digests that they fail have been proved again.
    fn is_right(&self, file: &Attachment, piece: Piece, bytes: &[u8]) -> Result<bool, Error> {
        if piece.part == Part::Digests {
            return Ok(file.proves(piece, bytes));
        }
        let (found, place) = (file.digest(bytes), file.digests_of(piece));
        let expected = || self.read(file, Part::Digests, place.clone());
        if expected()? == found {
            return Ok(true);
        }
        let mut digests = file.pieces_over(Part::Digests, place.clone());
        digests.try_for_each(|digests| self.recheck(file, digests))?;
        Ok(expected()? == found)
    }
}

/// A record's file, for [`Rules::apply`](crate::Rules::apply). Nothing is read until it is asked for.
#[derive(Clone, Copy, Debug)]
pub struct FileReader<'a> {
    store: &'a FileStore,
    file: &'a Attachment,
    was_read: Option<&'a AtomicBool>,
}

impl<'a> FileReader<'a> {
    /// Has it set `was_read` if it is read.
    pub(crate) fn telling(self, was_read: &'a AtomicBool) -> Self {
        Self { was_read: Some(was_read), ..self }
    }

    /// What the record promises.
    pub fn attachment(&self) -> &Attachment {
        self.file
    }

    /// Shows the file in order, in pieces of whole items. It is checked against its root at the
    /// end, so what `visit` saw counts only if this succeeds.
    pub fn read<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (Self { store, file, was_read }, mut tree) = (*self, Frontier::new());
        was_read.inspect(|flag| flag.store(true, Ordering::Relaxed));
        require_well_formed(file)?;
        for piece in file.pieces(Part::Items) {
            let items = store.read(file, Part::Items, file.bytes_of(piece))?;
            items.chunks(file.item_len).for_each(|item| tree.push(leaf_hash(item)));
            visit(&items)?;
        }
        if tree.root() != file.root {
            store.scrub(file)?;
            let reason = format!("the board's copy of the file {} is damaged", file.name);
            return Err(Error::from(Cause::Missing.because(reason)).into());
        }
        Ok(())
    }
}

fn length_of(file: &Attachment, piece: Piece) -> Result<u64, Error> {
    require_well_formed(file)?;
    let none = || Cause::NotFound.because(format!("the file {} has no {piece}", file.name));
    Ok(file.piece_len(piece).ok_or_else(none)?)
}

pub(crate) fn missing(file: &Attachment, piece: Piece) -> Error {
    let reason = format!(
        "the board lacks {piece} of the file {}; its author, or anyone who has the file, can send \
         it again",
        file.name
    );
    Cause::Missing.because(reason).into()
}
