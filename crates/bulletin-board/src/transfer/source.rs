//! A file of this machine, cut into pieces.

use std::io::{Read, Seek, SeekFrom};

use tempfile::SpooledTempFile;

use super::{Shared, in_lanes, local, require_well_formed};
use crate::merkle::{self, Tree};
use crate::{Attachment, Error, FILE_PIECE_LEN, Part, Piece, UsageError};

/// The bytes of a file whose length is right.
pub(crate) struct Source<'a, F> {
    file: &'a Attachment,
    bytes: Shared<F>,
}

/// Digests that match a file's root.
pub(crate) struct DigestFile {
    pub(crate) digests: Shared<SpooledTempFile>,
    /// Over the roots of the pieces.
    pub(crate) tree: Tree,
}

impl<'a, F: Read + Seek + Send> Source<'a, F> {
    pub(crate) fn new(file: &'a Attachment, mut bytes: F) -> Result<Self, Error> {
        require_well_formed(file)?;
        let (length, promised) = (bytes.seek(SeekFrom::End(0)).map_err(local)?, file.byte_len());
        if length != promised {
            return Err(UsageError::FileLength { length, promised }.into());
        }
        Ok(Self { file, bytes: Shared::new(bytes) })
    }

    /// A piece of items.
    pub(crate) fn piece(&self, piece: Piece) -> Result<Vec<u8>, Error> {
        self.bytes.read(self.file.bytes_of(piece))
    }

    /// Hashes the whole file, and refuses one that is not its record's.
    pub(crate) fn digests(&self) -> Result<DigestFile, Error> {
        let (file, digests) = (self.file, DigestFile::spool());
        let hash =
            |piece| digests.write(file.digests_of(piece).start, &file.digest(&self.piece(piece)?));
        in_lanes(file.pieces(Part::Items), hash, |_, ()| ())?;
        let root_of = |piece| Ok(merkle::root(digests.read(file.bytes_of(piece))?.as_chunks().0));
        let tree: Tree = file.pieces(Part::Digests).map(root_of).collect::<Result<_, Error>>()?;
        if tree.root() != file.root {
            return Err(UsageError::OtherFile(format!("the file {}", file.name)).into());
        }
        Ok(DigestFile { digests, tree })
    }
}

impl DigestFile {
    /// Room for digests, which moves to a temporary file when they are many.
    pub(crate) fn spool() -> Shared<SpooledTempFile> {
        Shared::new(SpooledTempFile::new(FILE_PIECE_LEN))
    }

    /// A piece of digests, with its proof.
    pub(crate) fn piece(&self, file: &Attachment, piece: Piece) -> Result<Vec<u8>, Error> {
        let proof = self.tree.inclusion_proof(piece.index, self.tree.len());
        let proof = proof.expect("callers ask for pieces that the file has");
        Ok([&self.digests.read(file.bytes_of(piece))?, proof.as_flattened()].concat())
    }
}
