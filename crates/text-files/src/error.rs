//! The error of every file reader.

use std::convert::Infallible;
use std::{fmt, io};

use safe_text::printable;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why bytes could not be read as lines or rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// The kinds of error of a format that is read through this crate, so that `?` converts to them.
pub trait FormatErrorKind {
    /// What the format calls one of this crate's kinds.
    fn of(kind: ErrorKind) -> Self;
}

/// A refusal. It prints as `FILE: line N: cause`, and is safe to write to a terminal.
///
/// Each format brings its own kinds `K`, and the names `S` of the options that settle its doubts.
#[derive(Debug)]
pub struct Error<K = ErrorKind, S = Infallible> {
    kind: K,
    file: Option<String>,
    line: Option<u64>,
    cause: String,
    settings: Vec<S>,
}

impl<K: Copy, S: Copy> Error<K, S> {
    /// What went wrong, broadly.
    pub fn kind(&self) -> K {
        self.kind
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// The reason, without the file and the line.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The options that could settle what the file left in doubt, the likeliest first.
    pub fn settings(&self) -> &[S] {
        &self.settings
    }

    /// The first of the [`settings`](Self::settings), if there are any.
    pub fn remedy(&self) -> Option<S> {
        self.settings.first().copied()
    }
}

impl<K, S> Error<K, S> {
    /// Whatever `cause` quotes from the file must have gone through [`excerpt`](crate::excerpt).
    pub fn new(kind: K, cause: impl Into<String>) -> Self {
        Self { kind, file: None, line: None, cause: cause.into(), settings: Vec::new() }
    }

    /// Names the line, unless code closer to the fault already has.
    pub fn at(self, line: u64) -> Self {
        Self { line: self.line.or(Some(line.max(1))), ..self }
    }

    /// Names the file.
    pub fn in_file(self, name: &str) -> Self {
        Self { file: Some(printable(name)), ..self }
    }

    /// Adds options that could settle the doubt.
    pub fn settled_by(mut self, settings: impl IntoIterator<Item = S>) -> Self {
        self.settings.extend(settings);
        self
    }
}

impl<K, S> fmt::Display for Error<K, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.iter().try_for_each(|file| write!(f, "{file}: "))?;
        self.line.iter().try_for_each(|line| write!(f, "line {line}: "))?;
        f.write_str(&self.cause)
    }
}

impl<K: fmt::Debug, S: fmt::Debug> std::error::Error for Error<K, S> {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error.to_string())
    }
}

impl<K: FormatErrorKind, S> From<io::Error> for Error<K, S> {
    fn from(error: io::Error) -> Self {
        <Error>::from(error).into()
    }
}

impl<K: FormatErrorKind, S> From<Error> for Error<K, S> {
    fn from(Error { kind, file, line, cause, .. }: Error) -> Self {
        Self { file, line, ..Self::new(K::of(kind), cause) }
    }
}
