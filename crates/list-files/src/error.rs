//! The one error type.

use std::io;

/// A refusal. It prints as `FILE: line N: cause`, and is safe to write to a terminal.
///
/// It may quote the start of an item, so it is as private as the list.
pub type Error = text_files::Error<ErrorKind, Remedy>;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What went wrong, broadly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read.
    Io(io::ErrorKind),
    /// The bytes are not text in the encoding that was chosen, or an item depends on a guess at it.
    Encoding,
    /// The file is an archive, has a stray quote or bracket, or has a line above the limit.
    Malformed,
    /// The name of a type or a column is unknown or fits two columns, or options clash.
    Options,
    /// A line is not of the type. [`Options::skip_invalid`](crate::Options) skips these alone.
    Invalid,
    /// An item is above [`Options::max_length`](crate::Options).
    TooLong,
    /// The distinct items are more than [`Options::max_items`](crate::Options).
    TooMany,
    /// The file can be read in two ways. [`Error::remedy`] names the option that chooses one.
    Ambiguous,
    /// The file has entries, but all were skipped or left out.
    AllSkipped,
    /// The file is past [`MAX_IDLE_LINES`](crate::MAX_IDLE_LINES),
    /// [`MAX_IDLE_BYTES`](crate::MAX_IDLE_BYTES) or [`MAX_EXCEPTIONS`](crate::MAX_EXCEPTIONS).
    Limit,
    /// A [`Reader`](crate::Reader) met a line that may take back an item which it has given.
    /// A [`List`](crate::List) reads such files.
    LateException,
}

/// The member of [`Options`](crate::Options) that reads what was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// `column`
    Column,
    /// `filters`, or else `all_rows`
    Filters,
    /// `all_rows`
    AllRows,
    /// `addresses.drop_ports`
    DropPorts,
    /// `addresses.zero_padded`
    ZeroPadded,
    /// `addresses.host_bits`
    HostBits,
}

impl text_files::FormatErrorKind for ErrorKind {
    fn of(kind: text_files::ErrorKind) -> Self {
        match kind {
            text_files::ErrorKind::Io(kind) => Self::Io(kind),
            text_files::ErrorKind::Encoding => Self::Encoding,
            _ => Self::Malformed,
        }
    }
}

pub(crate) fn invalid(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

pub(crate) fn ambiguous(cause: impl Into<String>, remedy: Remedy) -> Error {
    Error::new(ErrorKind::Ambiguous, cause).settled_by([remedy])
}
