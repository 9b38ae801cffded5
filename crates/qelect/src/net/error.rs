//! Why a validator cannot go on.

use std::io;
use std::path::PathBuf;

use lattice_net::Member;

use super::event::Difference;

/// Why a validator cannot go on. An outage of others is no reason, once there is a log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// The protocol refused a setting.
    #[error(transparent)]
    Protocol(#[from] crate::Error),
    /// Our key is in no roster, or we cannot listen.
    #[error(transparent)]
    Network(#[from] lattice_net::Error),
    /// A file of the state directory is damaged, locked or out of reach.
    #[error(transparent)]
    Storage(#[from] lattice_store::Error),
    /// The log has forked, or cannot go on for another reason.
    #[error(transparent)]
    Log(lattice_bft::Error),
    /// The state directory does not belong with this validator, these settings or this log.
    #[error("{}: {reason}", path.display())]
    #[non_exhaustive]
    Directory { path: PathBuf, reason: Conflict },
    /// The first start found no log within the timeout, and a validator with other settings.
    #[error("{0}")]
    Differs(Box<Difference>),
    /// The first start found no log within the timeout. That proves nothing against the silent.
    #[error("too few validators are up to start the log{}", nothing_from(silent))]
    #[non_exhaustive]
    Stalled { silent: Vec<Member> },
    /// The host's callback failed, or threads could not be started.
    #[error(transparent)]
    Host(io::Error),
}

fn nothing_from(silent: &[Member]) -> String {
    let names = Vec::from_iter(silent.iter().map(Member::to_string)).join(", ");
    if silent.is_empty() { names } else { format!("; nothing came from {names}") }
}

impl From<lattice_bft::Error> for Error {
    fn from(error: lattice_bft::Error) -> Self {
        match error {
            lattice_bft::Error::Store(error) => Self::Storage(error),
            lattice_bft::Error::Net(error) => Self::Network(error),
            error => Self::Log(error),
        }
    }
}

/// Why a state directory is refused. Its files are left as they are.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Conflict {
    #[error("it belongs to another validator")]
    OtherValidator,
    #[error("it was made with a passphrase, and none was given")]
    NeedsPassphrase,
    #[error("it was made without a passphrase")]
    HasNoPassphrase,
    #[error(
        "it runs with the {name} {stored}, not {given}; start with the old settings, and give the \
         new ones as a change"
    )]
    OtherTerms { name: &'static str, stored: String, given: String },
    #[error(
        "the change starts from a roster, threshold or stakes that an earlier change has replaced; \
         start with the present ones, and give the new ones as a change"
    )]
    OutdatedChange,
    #[error(
        "its slots from release 0.1.0, up to {last_slot}, are not those that the other validators \
         imported; if they were given the wrong directories, start all again with the right ones, \
         and otherwise keep this one and join with an empty one"
    )]
    NotImported { last_slot: u64 },
    #[error(
        "its state from release 0.1.0 has too many tickets to be imported; start all validators \
         with empty directories"
    )]
    TooLarge,
}
