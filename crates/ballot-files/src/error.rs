//! The one error type.

use std::{fmt, io};

use crate::Setting;
use crate::text::printable;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What went wrong, broadly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read, or the output could not be written.
    Io(io::ErrorKind),
    /// The bytes are not text in the encoding that was chosen.
    Encoding,
    /// The format is unknown.
    Format,
    /// The input breaks a rule of its format, is ambiguous, or is cut short.
    Malformed,
    /// A ballot ranks one candidate twice; see [`Options::keep_first_of_repeats`](crate::Options).
    RepeatedCandidate,
    /// The input exceeds one of this crate's limits.
    Limit,
    /// The file changed after it was checked.
    Changed,
    /// BLT was asked for, and the contest does not say how many seats it fills.
    SeatsNeeded,
}

/// A refusal. It prints as `FILE: line N: cause`, and is safe to write to a terminal.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    file: Option<String>,
    line: Option<u64>,
    cause: String,
    settings: Vec<Setting>,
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

    /// The options that could settle what a CSV file left in doubt, the likeliest first.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, file: None, line: None, cause: cause.into(), settings: Vec::new() }
    }

    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    pub(crate) fn limit(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, cause)
    }

    pub(crate) fn changed() -> Self {
        Self::new(ErrorKind::Changed, "the file changed while it was being read")
    }

    /// Names the line, unless code closer to the fault already has.
    pub(crate) fn at(mut self, line: u64) -> Self {
        self.line.get_or_insert(line.max(1));
        self
    }

    pub(crate) fn settled_by(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.settings.extend(settings);
        self
    }

    pub(crate) fn in_file(mut self, name: &str) -> Self {
        self.file = Some(printable(name));
        self
    }
}

/// Returns [`ErrorKind::Malformed`] with a formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => {
        return Err($crate::Error::malformed(format!($($cause)*)))
    };
}
pub(crate) use refuse;

/// As [`refuse`], with the [`Setting`]s that could settle the doubt.
macro_rules! unclear {
    ([$($setting:ident),+], $($cause:tt)*) => {
        return Err($crate::Error::malformed(format!($($cause)*))
            .settled_by([$($crate::Setting::$setting),+]))
    };
}
pub(crate) use unclear;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}: ")?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error.to_string())
    }
}

impl From<text_files::Error> for Error {
    fn from(error: text_files::Error) -> Self {
        let kind = match error.kind {
            text_files::ErrorKind::Io(kind) => ErrorKind::Io(kind),
            text_files::ErrorKind::Encoding => ErrorKind::Encoding,
            text_files::ErrorKind::Format => ErrorKind::Format,
            text_files::ErrorKind::Limit => ErrorKind::Limit,
            _ => ErrorKind::Malformed,
        };
        Self { line: error.line, ..Self::new(kind, error.cause) }
    }
}
