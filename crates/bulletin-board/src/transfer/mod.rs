//! Files and records in bulk, with several requests in flight so that a distant link stays full.

mod download;
mod lanes;
mod records;
mod source;

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use download::{fetch_digests, fetch_file};
#[cfg(feature = "store")]
pub(crate) use download::{fetch_piece, gather_digests};
pub(crate) use lanes::in_lanes;
pub use records::fetch_records;
#[cfg(feature = "store")]
pub(crate) use source::DigestFile;
pub(crate) use source::Source;

use crate::{Attachment, Error, UsageError};

/// The most pieces of a file that one transfer has in flight.
const LANES: usize = 8;
/// The most requests for records. Their answers are smaller, so a distant link needs more.
pub(crate) const RECORD_LANES: usize = 16;
/// Lanes that begin together also end together, and the link then idles for a round trip. So the
/// next one opens only after this long, or after an answer.
const STAGGER: Duration = Duration::from_millis(40);

/// A file of this machine that threads read and write at offsets of their own.
pub(crate) struct Shared<F>(Mutex<F>);

impl<F: Seek> Shared<F> {
    pub(crate) fn new(file: F) -> Self {
        Self(file.into())
    }

    pub(crate) fn read(&self, bytes: Range<u64>) -> Result<Vec<u8>, Error>
    where
        F: Read,
    {
        let mut buffer = vec![0; (bytes.end - bytes.start) as usize];
        self.at(bytes.start)?.read_exact(&mut buffer).map_err(local)?;
        Ok(buffer)
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Error>
    where
        F: Write,
    {
        self.at(offset)?.write_all(bytes).map_err(local)
    }

    fn at(&self, offset: u64) -> Result<MutexGuard<'_, F>, Error> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset)).map_err(local)?;
        Ok(file)
    }
}

pub(crate) fn local(error: io::Error) -> Error {
    Error::Storage(error.into())
}

pub(crate) fn require_well_formed(file: &Attachment) -> Result<(), Error> {
    if file.is_well_formed() { Ok(()) } else { Err(UsageError::Attachment.into()) }
}
