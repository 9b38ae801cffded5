//! Where the pieces of files are kept. Nothing here knows a log or its rules.

mod copy;
mod local;
#[cfg(feature = "large")]
mod s3;
mod store;
mod whole;

use std::fmt::Debug;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

pub use local::LocalFiles;
#[cfg(feature = "large")]
pub use s3::S3Files;
pub(crate) use store::missing;
pub use store::{FileReader, FileStore};

use crate::{Attachment, Error, Piece};

/// A back end of a [`FileStore`], which does all the checking. Each piece is one object, in its
/// file's [folder](Attachment::folder). Calls block, and many threads make them at once.
///
/// An object of another length than [its piece's](Attachment::piece_len) counts as absent.
pub trait Files: Debug + Send + Sync {
    /// Stores a piece wholly or not at all.
    fn put(&self, file: &Attachment, piece: Piece, bytes: Vec<u8>) -> Result<(), Error>;

    /// These bytes of a piece, which are at least one and lie within it, unless it is absent.
    fn get(
        &self,
        file: &Attachment,
        piece: Piece,
        bytes: Range<u64>,
    ) -> Result<Option<Vec<u8>>, Error>;

    /// The pieces that are here, in any order.
    fn list(&self, file: &Attachment) -> Result<Vec<Piece>, Error>;

    /// Makes the pieces that are here durable, also those that a killed process stored.
    fn sync(&self, file: &Attachment) -> Result<(), Error>;

    /// Makes a damaged piece absent. Its bytes are kept, as they may be the best that is left.
    fn set_aside(&self, file: &Attachment, piece: Piece) -> Result<(), Error>;

    /// Deletes the pieces of a file that will not be logged.
    fn remove(&self, file: &Attachment) -> Result<(), Error>;

    /// Fails if it is known that so many more bytes do not fit.
    fn require_room(&self, bytes: u64) -> Result<(), Error>;

    /// A file without a name, for a piece that is still arriving.
    fn scratch(&self) -> Result<File, Error>;
}

fn at<E: Into<lattice_store::Error>>(path: &Path) -> impl Fn(E) -> Error {
    move |error| error.into().at(path).into()
}
