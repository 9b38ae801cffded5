use std::{fmt, io};

use crate::audit::{Blame, Damage, Fault, Waiting};

/// Why a step did not happen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The caller's own mistake. Nobody is blamed.
    #[error("{0}")]
    Invalid(String),
    /// The storage behind an archive, an output or a ledger failed.
    #[error(transparent)]
    Storage(#[from] lattice_store::Error),
    /// The board does not take this record or cosignature.
    #[error("the board refuses it: {0}")]
    Refused(Fault),
    /// This party is bound to another input or log, and acts on no second one.
    #[error("refused: this party has already acted on a different {0}")]
    Pinned(&'static str),
    /// This party has aborted, or seen an abort or proof of a cheat, whatever the log now says.
    #[error("refused: this party has halted for good, because {0}")]
    Halted(String),
    /// The election has not reached this step, or was aborted.
    #[error("{0}")]
    NotReady(Waiting),
    /// The copy of the board does not match its signatures.
    #[error("{0}")]
    Damaged(Damage),
    /// A party is shown to have cheated.
    #[error("{0}")]
    Blame(Box<Blame>),
    /// The board cannot be reached, cannot store a post, or gave a garbled answer.
    #[cfg(feature = "net")]
    #[error("{0}")]
    Network(String),
    /// The board shows another ballot of this voter as the one that counts.
    #[cfg(feature = "net")]
    #[error("this credential has already voted with another ballot, and that one counts")]
    Superseded,
    /// The board's log does not extend a checkpoint that it signed before.
    #[cfg(feature = "net")]
    #[error("{0}")]
    Conflict(Box<crate::net::Conflict>),
}

impl Error {
    pub(crate) fn invalid(reason: impl fmt::Display) -> Self {
        Self::Invalid(reason.to_string())
    }

    pub(crate) fn damaged(file: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self::Damaged(Damage { file: file.to_string(), reason: reason.to_string() })
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Storage(error.into())
    }
}

impl From<Blame> for Error {
    fn from(blame: Blame) -> Self {
        Self::Blame(Box::new(blame))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Refused(fault)
    }
}
