//! A board's refusals, and everything else that can fail.

#![allow(missing_docs, reason = "each message says what its variant and fields mean")]

use std::fmt;
use std::time::Duration;

use crate::{Conflict, FILE_PIECE_LEN};

/// Why a call failed. After any error but a refusal by the rules, a post may or may not be in the
/// log, and sending the same bytes again is safe.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The board says no.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The caller's own mistake.
    #[error(transparent)]
    Usage(#[from] UsageError),
    /// A disk of this machine failed, or holds a damaged board.
    #[error(transparent)]
    Storage(#[from] lattice_store::Error),
    /// No answer of a board came from this URL.
    #[error("{url}: {fault}")]
    Network { url: String, fault: NetworkFault },
    /// The answer neither extends our checkpoint nor proves anything against the board.
    #[error("the board {reason}, after a log of {held} records")]
    Unproven { held: u64, reason: Unproven },
    /// The board says that its copy is sound, so it lies or the network does.
    #[error("what the board sends for {file} is not what was logged")]
    WrongBytes { file: String },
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

/// A call that cannot work, whatever the board does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UsageError {
    #[error("{0:?} is not a board's URL, such as http://127.0.0.1:8750")]
    Url(String),
    /// The variable's value is not shown, as it may hold a password.
    #[error("{variable} is not a proxy's URL, such as socks5://127.0.0.1:9050")]
    Proxy { variable: &'static str },
    #[error("this board did not sign the earlier checkpoint")]
    ForeignCheckpoint,
    #[error("the file has {length} bytes, but its record says {promised}")]
    FileLength { length: u64, promised: u64 },
    #[error("{0} does not match the record")]
    OtherFile(String),
    #[error("no board keeps a file of this name, size or root")]
    Attachment,
    /// The URL is not shown, as it may hold a password.
    #[error("a place for files is s3://BUCKET or s3://BUCKET/PREFIX, in letters, digits and -._")]
    FilesUrl,
    #[error("{variable} must be {needed}")]
    Variable { variable: &'static str, needed: &'static str },
    #[error("a read has 1 to {FILE_PIECE_LEN} bytes")]
    ReadLength,
    /// The URL is not shown, as it may hold a password.
    #[error("this is not a database's URL, such as postgres://board@localhost/election")]
    Database,
    #[error(transparent)]
    Mirror(#[from] MirrorFault),
}

/// Mirrors or other copies of a log that a board cannot work with. Each text names one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MirrorFault {
    #[error("{0} and {1} hold logs that conflict, and this board signed both")]
    Fork(String, String),
    #[error(
        "{0} keeps the log of another board; if this board has lost its directory, restore it into a new one"
    )]
    OtherBoard(String),
    #[error("{0} gives records or proofs that do not match its checkpoint")]
    Damaged(String),
    #[error("{0} is a board, and not a mirror")]
    NotAMirror(String),
    #[error("{0} and {1} are the same mirror")]
    Twice(String, String),
    #[error(
        "{0} is not one of the mirrors that the log names; rebuild a lost one in a new directory, from the backup of its key"
    )]
    Unnamed(String),
    #[error(
        "the board has the URLs of {given} mirrors, but its log names {named}; give each with --mirror"
    )]
    Count { named: usize, given: usize },
    #[error("a board needs more than half of its mirrors, so it cannot skip {skipped} of {all}")]
    NoMajority { skipped: usize, all: usize },
    #[error("{0} has more records than this board; restart the board, or rebuild that mirror")]
    Ahead(String),
}

impl From<MirrorFault> for Error {
    fn from(fault: MirrorFault) -> Self {
        Self::Usage(fault.into())
    }
}

/// What came in place of a board's answer. `proxy` is the variable that names the proxy in use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkFault {
    #[error(
        "the board cannot be reached{}: {cause}",
        proxy.map(|name| format!(" through the proxy in {name}")).unwrap_or_default()
    )]
    Unreachable { proxy: Option<&'static str>, cause: String },
    #[error("the board is silent after {0:?}")]
    Silent(Duration),
    #[error("the answer is too long for a board's")]
    TooLong,
    #[error("the answer is not a board's")]
    Garbled,
    #[error("HTTP status {0}, which is no board's answer")]
    HttpStatus(u16),
    /// A board is there, and says that it has no such path.
    #[error("{0}; check the URL, and that the board is no older than this client")]
    WrongPath(String),
}

/// Answers that a stranger on the network could have caused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unproven {
    #[error("shows an empty log")]
    EmptyLog,
    #[error("shows another log, or signs with another key")]
    OtherLog,
    #[error("gives a consistency proof that fails")]
    BadProof,
    #[error("shows an older checkpoint of {size} records")]
    Stale { size: u64 },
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
    /// An upload is not open, or lacks what must come first.
    OutOfStep,
    /// A piece of a file does not match its record.
    WrongFile,
    /// A logged file has a piece that is lost or damaged. Anyone may upload it again.
    Missing,
    /// Other requests needed the memory for their bodies.
    Busy,
    /// Too few of the board's mirrors take its records now.
    Unmirrored,
    /// This is a mirror, or a copy of the board that only serves reads.
    ReadOnly,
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
