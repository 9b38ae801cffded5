//! What stops the reading. Each format's crate turns it into an error of its own.

use std::{fmt, io};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What went wrong, broadly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes could not be read.
    Io(io::ErrorKind),
    /// The bytes are not text in the encoding that was chosen.
    Encoding,
    /// The file is a workbook or an archive.
    Format,
    /// A quote or an end-of-file mark is out of place.
    Malformed,
    /// A line or a row is too long.
    Limit,
}

/// A refusal, which is safe to write to a terminal.
#[derive(Debug)]
#[non_exhaustive]
pub struct Error {
    /// What went wrong, broadly.
    pub kind: ErrorKind,
    /// The line at fault, counted from 1.
    pub line: Option<u64>,
    /// The reason, without the line.
    pub cause: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, line: None, cause: cause.into() }
    }

    pub(crate) fn at(self, line: u64) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error.to_string())
    }
}
