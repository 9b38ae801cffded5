//! Whole files into a store, for mirrors and for restoring a board.

use std::io::{Read, Seek};

use super::FileStore;
use crate::transfer::{DigestFile, Source, fetch_piece, gather_digests, in_lanes};
use crate::{Attachment, Cause, Error, Part, Piece, Published};

impl FileStore {
    /// Fetches what this store lacks of a file, and makes it durable. After an error, what came is
    /// kept, so another call or another board can give the rest.
    pub fn copy_from(&self, board: &dyn Published, file: &Attachment) -> Result<(), Error> {
        let digests = || {
            let digests = DigestFile::spool();
            Ok(DigestFile { tree: gather_digests(board, file, &digests)?, digests })
        };
        self.fill(file, digests, |piece| {
            let expected = self.read(file, Part::Digests, file.digests_of(piece))?;
            match fetch_piece(board, file, piece, &expected) {
                Ok(items) => self.put_checked(file, piece, items),
                // Our own digests may be what is wrong.
                Err(error @ Error::WrongBytes { .. }) => {
                    let mut own = file.pieces_over(Part::Digests, file.digests_of(piece));
                    own.try_for_each(|digests| self.recheck(file, digests)).and(Err(error))
                }
                Err(error) => Err(error),
            }
        })
    }

    /// As [`copy_from`](Self::copy_from), from the file's bytes on this machine.
    pub fn import(&self, file: &Attachment, bytes: impl Read + Seek + Send) -> Result<(), Error> {
        let source = Source::new(file, bytes)?;
        self.fill(file, || source.digests(), |piece| self.put(file, piece, source.piece(piece)?))
    }

    fn fill(
        &self,
        file: &Attachment,
        digests: impl Fn() -> Result<DigestFile, Error>,
        store_items: impl Fn(Piece) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let lacks_digests = |pieces: &[Piece]| pieces.iter().any(|it| it.part == Part::Digests);
        let round = |missing: Vec<Piece>| {
            self.require_room(file, &missing)?;
            let (first, then) =
                missing.split_at(missing.partition_point(|it| it.part == Part::Digests));
            if !first.is_empty() {
                let digests = digests()?;
                let put = |piece| self.put_checked(file, piece, digests.piece(file, piece)?);
                in_lanes(first.iter().copied(), put, |_, ()| ())?;
            }
            in_lanes(then.iter().copied(), &store_items, |_, ()| ())
        };
        let before = self.missing(file)?;
        let had_digests = !lacks_digests(&before);
        match round(before) {
            Err(error) if had_digests && error.cause() == Some(&Cause::Missing) => {
                // If the round found our digests damaged, another brings them too.
                let missing = self.missing(file)?;
                if lacks_digests(&missing) { round(missing) } else { Err(error) }
            }
            outcome => outcome,
        }?;
        self.sync(file)
    }
}
