//! Refusals and faults, each with its path.

use std::io;
use std::path::{Path, PathBuf};

use lattice_wire::DecodeError;

/// A refusal or fault, with the path that it concerns.
#[derive(Debug, thiserror::Error)]
#[error("{}{kind}", path.as_deref().map(prefix).unwrap_or_default())]
pub struct Error {
    kind: ErrorKind,
    path: Option<PathBuf>,
}

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The path names nothing.
    #[error("no such file or directory")]
    Missing,
    /// The path is taken.
    #[error("it already exists, and is never overwritten")]
    Exists,
    /// A new directory was asked for, and this one has entries.
    #[error("the directory already exists and is not empty")]
    NotEmpty,
    /// A secret without a passphrase was to be written where anyone could read it.
    #[error(
        "this file system ignores file modes, as FAT and exFAT do, so anyone could read a secret \
         there; choose another place, or protect the secret with a passphrase"
    )]
    ModesIgnored,
    /// Someone else holds the directory's lock.
    #[error("in use by another process")]
    InUse,
    /// There are more bytes than the caller allows.
    #[error("too large: the limit is {limit} bytes")]
    TooLarge {
        /// The most bytes allowed.
        limit: usize,
    },
    /// The bytes are damaged, or hold another kind of object.
    #[error(transparent)]
    Malformed(DecodeError),
    /// The passphrase does not open the sealed secret.
    #[error("wrong passphrase")]
    WrongPassphrase,
    /// [`Ledger::use_once`](crate::Ledger::use_once) or [`grant`](crate::Ledger::grant) met a slot
    /// that has a record.
    #[error("refused: this has been used before")]
    AlreadyUsed,
    /// [`Ledger::bind`](crate::Ledger::bind) met a slot that holds another value.
    #[error("refused: a different value was recorded earlier")]
    BoundToAnother,
    /// The budget has no units left.
    #[error("refused: the budget is spent")]
    Exhausted,
    /// The ledger has no budget in this slot, which counts as having none left.
    #[error("refused: no such budget is recorded here")]
    NoBudget,
    /// Any other answer from the operating system.
    #[error(transparent)]
    Io(io::Error),
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The file or directory concerned, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Names the path, unless one is named already.
    #[must_use]
    pub fn at(mut self, path: impl AsRef<Path>) -> Self {
        self.path.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Whether the disk or the system failed. Every other error is the user's to put right.
    pub fn is_system_fault(&self) -> bool {
        use io::ErrorKind::*;
        let ErrorKind::Io(error) = &self.kind else { return false };
        !matches!(
            error.kind(),
            IsADirectory | NotADirectory | PermissionDenied | InvalidFilename | InvalidInput
        )
    }

    pub(crate) fn invalid_input(reason: &'static str) -> Self {
        io::Error::new(io::ErrorKind::InvalidInput, reason).into()
    }
}

/// A file's name may hold anything, and this goes to a terminal.
fn prefix(path: &Path) -> String {
    safe_text::printable(&path.to_string_lossy()) + ": "
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind, path: None }
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        ErrorKind::Malformed(error).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::from(match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::Missing,
            io::ErrorKind::AlreadyExists => ErrorKind::Exists,
            io::ErrorKind::DirectoryNotEmpty => ErrorKind::NotEmpty,
            _ => ErrorKind::Io(error),
        })
    }
}

/// Attaches a path to the error of a result.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Into<Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|error| error.into().at(path))
    }
}
