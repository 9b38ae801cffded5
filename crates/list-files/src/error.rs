//! The one error type.

use std::{fmt, io};

use text_files::printable;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What went wrong, broadly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read.
    Io(io::ErrorKind),
    /// The bytes are not text in the encoding that was chosen.
    Encoding,
    /// The file is an archive, has a stray quote, or has a line above the limit.
    Malformed,
    /// The name of a type or a column is unknown, or fits two columns.
    Options,
    /// A line is not of the type. [`Options::skip_invalid`](crate::Options) skips these alone.
    Invalid,
    /// An item is above [`Options::max_length`](crate::Options).
    TooLong,
    /// The distinct items are more than [`Options::max_items`](crate::Options).
    TooMany,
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

    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, file: None, line: None, cause: cause.into() }
    }

    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, cause)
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
