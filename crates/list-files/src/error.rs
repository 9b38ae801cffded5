//! The one error type.

use std::{fmt, io};

use safe_text::printable;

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

/// A refusal. It prints as `FILE: line N: cause`, and is safe to write to a terminal.
///
/// It may quote the start of an item, so it is as private as the list.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    file: Option<String>,
    line: Option<u64>,
    pub(crate) cause: String,
    remedy: Option<Remedy>,
}

impl Error {
    /// What went wrong, broadly.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// The option that settles the matter, if one does.
    pub fn remedy(&self) -> Option<Remedy> {
        self.remedy
    }

    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, file: None, line: None, cause: cause.into(), remedy: None }
    }

    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    pub(crate) fn ambiguous(cause: impl Into<String>, remedy: Remedy) -> Self {
        Self::new(ErrorKind::Ambiguous, cause).with(remedy)
    }

    pub(crate) fn with(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    pub(crate) fn at(self, line: u64) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    pub(crate) fn in_file(self, name: &str) -> Self {
        Self { file: Some(printable(name)), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_ref().map_or(String::new(), |file| format!("{file}: "));
        let line = self.line.map_or(String::new(), |line| format!("line {line}: "));
        write!(f, "{file}{line}{}", self.cause)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        text_files::Error::from(error).into()
    }
}

impl From<text_files::Error> for Error {
    fn from(error: text_files::Error) -> Self {
        let kind = match error.kind {
            text_files::ErrorKind::Io(kind) => ErrorKind::Io(kind),
            text_files::ErrorKind::Encoding => ErrorKind::Encoding,
            _ => ErrorKind::Malformed,
        };
        Self { line: error.line, ..Self::new(kind, error.cause) }
    }
}
