//! Downloads in parallel pieces.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use bulletin_board::{Published, fetch_digests, fetch_file, fetch_records};
use lattice_store::available_space;
use lattice_wire::merkle::{Frontier, Hash};

use crate::archive::{FileName, at};
use crate::light::errors::malformed;
use crate::light::reading::attachment;
use crate::storage::Listing;
use crate::{Error, Progress, Record};

/// What no download may take, so that an official can still record a halt and erase its keys.
const SPARE_BYTES: u64 = 1 << 20;

/// Shows each of these records in turn.
pub(super) fn records(
    board: &dyn Published,
    positions: Range<u64>,
    mut visit: impl FnMut(Record) -> Result<(), Error>,
) -> Result<(), Error> {
    fetch_records(board, positions, |bytes| visit(Record::try_from(bytes).map_err(malformed)?))
}

/// Makes `path` the digest file, unless it is that already.
pub(super) fn digests(
    board: &dyn Published,
    entry: FileName,
    listing: &Listing,
    path: &Path,
) -> Result<File, Error> {
    let (file, length) = (open(path)?, listing.count.saturating_mul(size_of::<Hash>() as u64));
    let had = file.metadata().map_err(at(path))?.len();
    if had != length || root_of(&file, listing.count).map_err(at(path))? != listing.root {
        require_room(path, length.saturating_sub(had))?;
        fetch_digests(board, &attachment(entry, listing), &file).map_err(naming(path))?;
    }
    Ok(file)
}

/// Makes `path` the file, on stable storage. The pieces of it that are right already stay.
pub(super) fn file(
    board: &dyn Published,
    entry: FileName,
    listing: &Listing,
    digest_path: &Path,
    path: &Path,
    progress: &Progress,
) -> Result<(), Error> {
    let (file, attachment, task) =
        (open(path)?, attachment(entry, listing), format!("sending {entry}"));
    let had = file.metadata().map_err(at(path))?.len();
    require_room(path, attachment.byte_len().saturating_sub(had))?;
    let digests = digests(board, entry, listing, digest_path)?;
    let report = |done, total| progress.report(&task, done, total);
    fetch_file(board, &attachment, &digests, &file, report).map_err(naming(path))?;
    file.sync_all().map_err(at(path))
}

/// Refuses to begin a file for which the disk lacks so many bytes.
pub(super) fn require_room(path: &Path, needed: u64) -> Result<(), Error> {
    let free = available_space(path.parent().unwrap_or(path))?.saturating_sub(SPARE_BYTES);
    if needed > free {
        let reason = format!("the disk is full: {needed} bytes needed, {free} free");
        return Err(at(path)(io::Error::new(io::ErrorKind::StorageFull, reason)));
    }
    Ok(())
}

fn open(path: &Path) -> Result<File, Error> {
    File::options().read(true).write(true).create(true).truncate(false).open(path).map_err(at(path))
}

fn root_of(digests: &File, count: u64) -> io::Result<Hash> {
    let mut reader = io::BufReader::new(digests);
    let next = |_| {
        let mut digest = Hash::default();
        io::Read::read_exact(&mut reader, &mut digest).map(|()| digest)
    };
    (0..count).map(next).collect::<io::Result<Frontier>>().map(|tree| tree.root())
}

fn naming(path: &Path) -> impl Fn(bulletin_board::Error) -> Error {
    move |error| match error {
        bulletin_board::Error::Storage(error) => error.at(path).into(),
        other => other.into(),
    }
}
