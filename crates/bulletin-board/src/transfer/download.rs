//! A file from a board that is not trusted.

use std::fs::File;
use std::io::{Seek, Write};

use super::lanes::in_lanes;
use super::{Shared, local, require_well_formed};
use crate::merkle::{self, Tree};
use crate::{Attachment, Error, Part, Piece, Published, UsageError};

/// Makes `out` the digest file of `file`, and checks it against the root. `out` is left at its
/// start and is not synced. After an error it is empty.
pub fn fetch_digests(
    board: &dyn Published,
    file: &Attachment,
    mut out: &File,
) -> Result<(), Error> {
    require_well_formed(file)?;
    let fetched = gather_digests(board, file, &Shared::new(out));
    let length = if fetched.is_ok() { file.len_of(Part::Digests) } else { 0 };
    let cut = out.set_len(length).and_then(|()| out.rewind());
    fetched.and(cut.map_err(local))
}

/// Gives the tree over the roots of the pieces.
pub(crate) fn gather_digests(
    board: &dyn Published,
    file: &Attachment,
    out: &Shared<impl Write + Seek + Send>,
) -> Result<Tree, Error> {
    let fetch = |piece| {
        let bytes = file.bytes_of(piece);
        let digests = board.read_digests(&file.name, bytes.clone())?;
        if digests.len() as u64 != bytes.end - bytes.start {
            return Err(wrong_bytes(file));
        }
        out.write(bytes.start, &digests)?;
        Ok(merkle::root(digests.as_chunks().0))
    };
    for is_first in [true, false] {
        let mut roots = vec![[0; 32]; file.piece_count(Part::Digests) as usize];
        in_lanes(file.pieces(Part::Digests), fetch, |at, root| roots[at.index as usize] = root)?;
        let tree = Tree::from_iter(roots);
        if tree.root() == file.root {
            return Ok(tree);
        } else if is_first {
            let recheck = |piece| board.recheck(&file.name, piece);
            in_lanes(file.pieces(Part::Digests), recheck, |_, ()| ())?;
        }
    }
    Err(wrong_bytes(file))
}

/// Makes `out` the file, given the `digests` from [`fetch_digests`].
///
/// `out` must be open for reading and writing. Its pieces that are right already stay, so after
/// any error the same call carries on. Only checked pieces are written, in no fixed order, so its
/// length does not show that it is whole. Both files are left at their starts, and `out` is not
/// synced. `progress` hears the bytes that are there, and their total.
///
/// A piece that fails makes the board check its own copy. The error is then
/// [`Cause::Missing`](crate::Cause::Missing) if that is damaged, and else [`Error::WrongBytes`].
pub fn fetch_file(
    board: &dyn Published,
    file: &Attachment,
    mut digests: &File,
    mut out: &File,
    mut progress: impl FnMut(u64, u64),
) -> Result<(), Error> {
    require_well_formed(file)?;
    let length_of = |file: &File| file.metadata().map(|it| it.len()).map_err(local);
    let (expected, items) = (Shared::new(digests), Shared::new(out));
    let root_of = |piece| Ok(merkle::root(expected.read(file.bytes_of(piece))?.as_chunks().0));
    let roots = || file.pieces(Part::Digests).map(root_of).collect::<Result<Vec<_>, Error>>();
    if length_of(digests)? != file.len_of(Part::Digests) || merkle::root(&roots()?) != file.root {
        return Err(UsageError::OtherFile(format!("the digest file of {}", file.name)).into());
    }
    let (held, total, mut there) = (length_of(out)?, file.byte_len(), 0);
    let fetch = |piece| {
        let (bytes, expected) = (file.bytes_of(piece), expected.read(file.digests_of(piece))?);
        if bytes.end > held || file.digest(&items.read(bytes.clone())?) != expected {
            items.write(bytes.start, &fetch_piece(board, file, piece, &expected)?)?;
        }
        Ok(bytes.end - bytes.start)
    };
    progress(0, total);
    in_lanes(file.pieces(Part::Items), fetch, |_, length| {
        there += length;
        progress(there, total);
    })?;
    out.set_len(total).and_then(|()| out.rewind()).and_then(|()| digests.rewind()).map_err(local)
}

/// A piece of items that has these digests.
pub(crate) fn fetch_piece(
    board: &dyn Published,
    file: &Attachment,
    piece: Piece,
    digests: &[u8],
) -> Result<Vec<u8>, Error> {
    let bytes = file.bytes_of(piece);
    for is_first in [true, false] {
        let items = board.read_file(&file.name, bytes.clone())?;
        if items.len() as u64 == bytes.end - bytes.start && file.digest(&items) == digests {
            return Ok(items);
        } else if is_first {
            board.recheck(&file.name, piece)?;
        }
    }
    Err(wrong_bytes(file))
}

fn wrong_bytes(file: &Attachment) -> Error {
    Error::WrongBytes { file: file.name.clone() }
}
