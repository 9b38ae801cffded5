//! The one error type.

use std::io;

/// A refusal. It prints as `FILE: line N: cause`, and is safe to write to a terminal.
pub type Error = text_files::Error<ErrorKind, Setting>;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What went wrong, broadly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read, or the output could not be written.
    Io(io::ErrorKind),
    /// The bytes are not text in the encoding that was chosen.
    Encoding,
    /// The format is unknown, or does not serve for what was asked.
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

impl text_files::FormatErrorKind for ErrorKind {
    fn of(kind: text_files::ErrorKind) -> Self {
        match kind {
            text_files::ErrorKind::Io(kind) => Self::Io(kind),
            text_files::ErrorKind::Encoding => Self::Encoding,
            text_files::ErrorKind::Format => Self::Format,
            text_files::ErrorKind::Malformed => Self::Malformed,
            text_files::ErrorKind::Limit => Self::Limit,
        }
    }
}

/// One of the [`TableOptions`](crate::TableOptions), as [`Error::settings`] names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// [`Headings::Absent`](crate::Headings::Absent)
    NoHeadings,
    /// [`Headings::Line`](crate::Headings::Line), with `first_ballot_line`
    HeadingLine,
    /// [`TableOptions::columns`](crate::TableOptions::columns)
    Columns,
    /// [`TableOptions::ignored_columns`](crate::TableOptions::ignored_columns)
    IgnoredColumns,
    /// [`TableOptions::count_column`](crate::TableOptions::count_column)
    CountColumn,
    /// [`TableOptions::question`](crate::TableOptions::question)
    Question,
    /// [`TableOptions::candidates`](crate::TableOptions::candidates)
    Candidates,
    /// [`TableOptions::skip_write_ins`](crate::TableOptions::skip_write_ins)
    SkipWriteIns,
    /// [`TableOptions::separator`](crate::TableOptions::separator)
    Separator,
    /// [`TableOptions::overvote`](crate::TableOptions::overvote)
    Overvote,
}

pub(crate) fn malformed(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Malformed, cause)
}

pub(crate) fn over_limit(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Limit, cause)
}

pub(crate) fn changed() -> Error {
    Error::new(ErrorKind::Changed, "the file changed while it was being read")
}

/// Returns [`ErrorKind::Malformed`] with a formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => {
        return Err($crate::error::malformed(format!($($cause)*)))
    };
}
pub(crate) use refuse;

/// As [`refuse`], with the [`Setting`]s that could settle the doubt.
macro_rules! unclear {
    ([$($setting:ident),+], $($cause:tt)*) => {
        return Err($crate::error::malformed(format!($($cause)*))
            .settled_by([$($crate::Setting::$setting),+]))
    };
}
pub(crate) use unclear;
