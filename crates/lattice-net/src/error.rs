//! Our own mistakes, and the faults of peers.

use std::io;

use lattice_wire::{DecodeError, PartyId};

use crate::limits::{MAX_NAME_LEN, quoted};
use crate::{Equivocation, Fingerprint, RosterError};

/// Why a run cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// The caller's own mistake. No peer is at fault.
    #[error(transparent)]
    Usage(#[from] UsageError),
    /// Our own address cannot be had.
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },
    /// The caller's [`Store`](crate::Store) failed.
    #[error("the message store failed: {0}")]
    Store(io::Error),
    /// These peers stopped a step, such as `round 2 of "keygen"`.
    #[error("{step}: {}", faults.iter().map(PeerFault::to_string).collect::<Vec<_>>().join("; "))]
    Peers { step: String, faults: Vec<PeerFault> },
}

impl Error {
    /// The peers behind this error, with what each did. Our own mistakes have none.
    pub fn faults(&self) -> &[PeerFault] {
        match self {
            Self::Peers { faults, .. } => faults,
            Self::Usage(_) | Self::Listen { .. } | Self::Store(_) => &[],
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// A call that cannot work, whatever the peers do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum UsageError {
    #[error(transparent)]
    Roster(RosterError),
    #[error("our key, {0}, is not in the roster")]
    KeyNotInRoster(Fingerprint),
    #[error("the roster has no {0}")]
    NotInRoster(PartyId),
    #[error("we are {party} ({name}), who is not in this run")]
    NotInRun { party: PartyId, name: String },
    #[error("{0} is not one of our peers in this run")]
    NotAPeer(PartyId),
    #[error("the quorum is {quorum}, but must be from {least} to {most}")]
    Quorum { quorum: usize, least: usize, most: usize },
    #[error("the protocol's name and parameters take over 64 KiB")]
    ParametersTooLong,
    #[error("the name of a channel, stream or topic has at most {MAX_NAME_LEN} bytes")]
    NameTooLong,
    #[error("our message has {len} bytes, above the limit of {limit}")]
    MessageTooLong { len: usize, limit: usize },
    #[error("we wrote to the stream {name:?} with {peer} after finishing it")]
    StreamFinished { name: String, peer: PartyId },
    #[error("round {number} of {topic:?} cannot follow round {last}")]
    RoundOutOfOrder { topic: String, number: u64, last: u64 },
    #[error("round {number} of {topic:?} cannot begin until round {last} ends or is dropped")]
    RoundUnderWay { topic: String, number: u64, last: u64 },
    #[error("{0} is named as a sender, but is not in this run")]
    UnknownSender(PartyId),
    #[error("we have a message, but are not among the senders")]
    NotASender,
    #[error("we are a sender of this broadcast, and must have a message")]
    NoMessage,
    #[error("we have given up this broadcast, or cancelled its confirmation")]
    BroadcastAbandoned,
    #[error("{faults} faults are too many for {parties} parties")]
    TooManyFaults { faults: usize, parties: usize },
}

impl UsageError {
    pub(crate) fn check_len(len: usize, limit: usize) -> Result<(), Self> {
        if len <= limit { Ok(()) } else { Err(Self::MessageTooLong { len, limit }) }
    }

    pub(crate) fn check_name(name: &str) -> Result<(), Self> {
        if name.len() <= MAX_NAME_LEN { Ok(()) } else { Err(Self::NameTooLong) }
    }
}

/// A peer, and what went wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{party} ({name}) {fault}")]
#[non_exhaustive]
#[doc(alias = "blame", alias = "identifiable abort")]
pub struct PeerFault {
    /// Its number in the roster.
    pub party: PartyId,
    /// Its name in the roster.
    pub name: String,
    /// What it did, or failed to do.
    pub fault: Fault,
}

/// What went wrong with one peer. Each prints as the rest of a sentence about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Fault {
    /// We call this party, and got no answer that we could use.
    #[error("cannot be reached at {address}: {cause}")]
    Unreachable { address: String, cause: String },
    /// This party calls us, and has not. The hint describes the last caller that was turned away.
    #[error("has not connected{}", hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default())]
    NotConnected { hint: Option<String> },
    /// Whoever answers at its address holds another key.
    #[error(
        "is not who answers at {address}: the key there is {found}, not the roster's \
         (compare roster fingerprints: yours may be out of date)"
    )]
    WrongKey { address: String, found: Fingerprint },
    /// Its roster does not have our key.
    #[error(
        "refused our key, which is not in its roster \
         (compare roster fingerprints: theirs may be out of date)"
    )]
    RefusedUs,
    /// It was started with other settings.
    #[error("disagrees on the {field}: it has {theirs}, and we have {ours}")]
    Mismatch { field: String, ours: String, theirs: String },
    /// It is connected, but did not agree on who takes part.
    #[error("is connected, but does not see the same parties as we do")]
    Unready,
    /// Nothing came from it in time.
    #[error("sent nothing in time")]
    Silent,
    /// Its message began, but did not end in time.
    #[error("is too slow: its message did not arrive whole in time")]
    Slow,
    /// It left what we sent unread.
    #[error("did not read our data in time")]
    NotReading,
    /// Its process ended, its link broke, or it dropped its end of a channel.
    #[error("closed the connection")]
    Closed,
    /// It has gone on to a later step without a message for this one.
    #[error("skipped this step")]
    Skipped,
    /// It gave up, for a reason of its own that we cannot check.
    #[error("stopped, saying: {0}")]
    Stopped(String),
    /// Our own [`Network`](crate::Network) is gone.
    #[error("is out of reach, since we have left the run")]
    Cancelled,
    /// It announced more bytes than are allowed. None was stored.
    #[error("announced {len} bytes, above the limit of {limit}")]
    TooLarge { len: u64, limit: u64 },
    /// It sent what no honest party would.
    #[error("broke the protocol: {0}")]
    Malformed(String),
    /// It signed two messages for one broadcast. Anyone with the roster can check the evidence.
    #[error("signed two different messages for one broadcast")]
    Equivocated(Box<Equivocation>),
}

impl Fault {
    /// Whether the peer misbehaved. The other faults may be the network's, or an operator's slip.
    pub fn is_cheating(&self) -> bool {
        matches!(self, Self::TooLarge { .. } | Self::Malformed(_) | Self::Equivocated(_))
    }

    pub(crate) fn malformed(what: &str) -> Self {
        Self::Malformed(what.to_owned())
    }

    pub(crate) fn stopped(reason: &[u8]) -> Self {
        Self::Stopped(quoted(&String::from_utf8_lossy(reason)))
    }

    /// Refuses a length before anything is allocated for it.
    pub(crate) fn check_len(len: usize, limit: usize) -> Result<(), Self> {
        if len <= limit {
            Ok(())
        } else {
            Err(Self::TooLarge { len: len as u64, limit: limit as u64 })
        }
    }
}

impl From<DecodeError> for Fault {
    fn from(error: DecodeError) -> Self {
        Self::Malformed(quoted(&error.to_string()))
    }
}
