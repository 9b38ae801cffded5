//! Why a step did not happen.

mod findings;
mod misuse;

use std::path::PathBuf;
use std::{fmt, io};

use bulletin_board::{Cause, Refusal};
pub use findings::{Aborted, Awaited, Blame, Damage, Fault, Waiting};
use lattice_wire::DecodeError;
use lattice_wire::merkle::Hash;
pub use misuse::Misuse;

use crate::params::{ParamsError, Party};

/// Why a step did not happen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The caller's own mistake. Nobody is blamed.
    #[error(transparent)]
    Invalid(#[from] Misuse),
    /// The storage behind an archive, an output or a ledger failed.
    #[error(transparent)]
    Storage(#[from] lattice_store::Error),
    /// The board does not take this record or cosignature.
    #[error("the board refuses it: {0}")]
    Refused(#[from] Fault),
    /// The manifest is not the one that this party agreed to.
    #[error("the election's manifest differs from it in {0}")]
    Differs(Difference),
    /// This party is bound to another input or log, and acts on no second one.
    #[error("refused: this party has already acted on a different {0}")]
    Pinned(&'static str),
    /// This party has aborted or seen an abort, whatever the log now says.
    #[error("refused: this party has halted for good, because {0}")]
    Halted(HaltCause),
    /// This party has seen proof against the board or a mixer. It keeps its keys, and can only abort.
    /// If the log was only stale, it goes on once the log extends every checkpoint that it has seen.
    #[error("refused: this party is suspended, because {0}")]
    Suspended(String),
    /// This party has erased its keys, so its state directory is no backup.
    #[error("its keys to the ballots have been erased")]
    Erased,
    /// The election has not reached this step, or was aborted.
    #[error("{0}")]
    NotReady(Waiting),
    /// The copy of the board does not match its signatures.
    #[error("{0}")]
    Damaged(Damage),
    /// A party is shown to have cheated.
    #[error("{0}")]
    Blame(Box<Blame>),
    /// The board gave no useful answer. A post may be in the log, so send the same bytes again.
    #[error(transparent)]
    Network(#[from] NetworkFault),
    /// The board shows another ballot of this voter as the one that counts.
    #[error("this credential has already voted with another ballot, and that one counts")]
    Superseded,
    /// The board's log does not extend a checkpoint that it signed before.
    #[error("{0}")]
    Conflict(Box<Conflict>),
}

impl Error {
    pub(crate) fn damaged(file: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self::Damaged(Damage { file: file.to_string(), reason: reason.to_string() })
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Storage(error.into())
    }
}

impl From<ParamsError> for Error {
    fn from(error: ParamsError) -> Self {
        Self::Invalid(error.into())
    }
}

impl From<Blame> for Error {
    fn from(blame: Blame) -> Self {
        Self::Blame(Box::new(blame))
    }
}

/// The first thing in which a manifest differs from what was agreed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Difference {
    #[error("the key of {0}")]
    Key(Party),
    #[error("{0}")]
    Term(&'static str),
    #[error("the {part} of contest {number}")]
    Contest { number: usize, part: &'static str },
}

/// Why an official has stopped for good. Its ledger holds the message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HaltCause {
    /// Its own abort.
    #[error("it has aborted")]
    Aborted,
    /// An abort in the log.
    #[error("{0} has aborted")]
    SawAbort(Party),
    /// Proof of a cheat, in the words with which release 0.1.0 halted for it.
    #[error("{0}")]
    SawCheat(String),
}

/// An answer, or the lack of one, that neither helps nor proves anything against the board.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkFault {
    /// The request failed, or its answer proved nothing.
    #[error(transparent)]
    Request(bulletin_board::Error),
    /// The board cannot serve it now, as when it is busy or its disk is full.
    #[error("{}", explained(.0))]
    Unable(Refusal),
    /// The answer cannot be decoded.
    #[error("the board, or the way to it, is faulty: {0}")]
    Malformed(DecodeError),
    /// The answer contradicts the manifest or another answer.
    #[error("the board, or the way to it, is faulty: {0}")]
    Inconsistent(&'static str),
}

fn explained(Refusal { cause, reason }: &Refusal) -> String {
    match cause {
        Cause::TooLarge => format!("the board refuses it as too large: {reason}"),
        Cause::TooSlow => format!("the board refuses it as too slow: {reason}"),
        Cause::DiskFull | Cause::Broken => reason.clone(),
        _ => format!("the board refuses it: {reason}"),
    }
}

/// Checkpoints that the board signed, and that no honest log has all of.
///
/// Keep them. [`Audit::checkpoint`](crate::Audit::checkpoint) shows the conflict to anyone who has
/// an export of the longer log, and for a truncation of the shorter one.
#[derive(Debug)]
#[doc(alias("equivocation", "fork"))]
pub struct Conflict {
    /// The verdict on the board, for [`Fault::Fork`] or [`Fault::Truncation`].
    pub blame: Blame,
    /// If the board showed a longer fork: its root at the size of the earlier checkpoint, and then
    /// the RFC 9162 proof that the later one extends that root. Otherwise it is empty.
    pub proof: Vec<Hash>,
    /// The files that hold the checkpoints, once there has been an attempt to save them.
    pub saved: Option<Result<Vec<PathBuf>, lattice_store::Error>>,
    pub(crate) notes: Vec<bulletin_board::Checkpoint>,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.blame.fmt(f)?;
        match &self.saved {
            None => Ok(()),
            Some(Ok(files)) => {
                let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
                write!(f, "\nThe signed evidence is in {}.", names.join(" and "))
            }
            Some(Err(fault)) => {
                write!(f, "\nThe evidence was not saved ({fault}):")?;
                self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
            }
        }
    }
}
