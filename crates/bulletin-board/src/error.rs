use std::fmt;

use crate::Conflict;

/// Why a call failed. After any error but a refusal by the rules, a post may or may not be in the
/// log, and sending the same bytes again is safe.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The board says no.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The caller's own mistake.
    #[error("{0}")]
    Invalid(String),
    /// A disk of this machine failed, or holds a damaged board.
    #[error(transparent)]
    Storage(#[from] lattice_store::Error),
    /// The board cannot be reached, or its answer proves nothing.
    #[error("{0}")]
    Network(String),
    /// The board's log does not extend a checkpoint that it signed before.
    #[error("{0}")]
    Conflict(Box<Conflict>),
}

impl Error {
    /// The cause, if this is a refusal.
    pub fn cause(&self) -> Option<&Cause> {
        match self {
            Self::Refused(refusal) => Some(&refusal.cause),
            _ => None,
        }
    }
}

/// A board's answer to a request that it does not carry out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    /// For programs.
    pub cause: Cause,
    /// For people.
    pub reason: String,
}

impl Refusal {
    /// A refusal by the rules. The code is a word of their own choice, with no space or colon.
    pub fn rule(code: &str, reason: impl fmt::Display) -> Self {
        Cause::Rule(code.to_owned()).because(reason)
    }
}

/// The kinds of [`Refusal`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The rules do not allow it. The code is theirs.
    Rule(String),
    /// The request makes no sense.
    BadRequest,
    /// There is no such record, file or checkpoint yet.
    NotFound,
    /// The request is longer than the limit.
    TooLarge,
    /// The request took too long to arrive.
    TooSlow,
    /// An upload is not open, or not at this offset.
    OutOfStep,
    /// A file does not match its record, and has been discarded.
    WrongFile,
    /// Another request is working on this upload, or others needed the memory for their bodies.
    Busy,
    /// The board's disk is full.
    DiskFull,
    /// The board's storage failed in another way.
    Broken,
}

impl Cause {
    /// The refusal with this cause and reason.
    pub fn because(self, reason: impl fmt::Display) -> Refusal {
        Refusal { cause: self, reason: reason.to_string() }
    }
}
