use lattice_net::{Fault, PartyId};

const ANEW: &str = "prepare a new one under another name, or remove this directory first";

/// Why there is no union. An error never comes with a part of one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// The settings are out of range, or do not fit the parties or the prepared batch.
    #[error("{0}")]
    Invalid(String),
    /// An item is empty or too long.
    #[error("an item has {len} bytes, but must have from 1 to {max_length}")]
    ItemLength { len: usize, max_length: usize },
    /// Our set is larger than its bound.
    #[error("the set has {count} distinct items, above its bound of {bound}")]
    TooManyItems { count: usize, bound: usize },
    /// A peer died, stopped, sent nonsense or has other settings ([`Fault::Mismatch`]).
    #[error("{party} ({name}) {fault}")]
    Peer { party: PartyId, name: String, fault: Fault },
    /// The links could not be set up.
    #[error(transparent)]
    Network(#[from] lattice_net::Error),
    /// Prepared material is missing, damaged or cannot be written.
    #[error(transparent)]
    Storage(#[from] lattice_store::Error),
    /// The batch has been used, perhaps by a run that failed.
    #[error("this prepared batch is spent: {ANEW}")]
    Spent,
    /// The batch is not the one that was prepared here, which may have been used.
    #[error("this prepared batch is a copy, or was restored: {ANEW}")]
    Copied,
    /// The batch was prepared too long ago, by our clock.
    #[error("this prepared batch has expired, as it lasts for {days} days: {ANEW}")]
    Expired { days: u64 },
    /// A batch of version 1 has no marker, so it does not run without the record of spent batches.
    #[error(
        "a batch of version 1 needs the record of spent batches, which cannot be written: set \
         XDG_STATE_HOME to a directory that this account can write and that is kept"
    )]
    NoRecord,
    /// Someone sent different hellos to different parties, or lied about those that it got.
    #[error("the parties did not all get the same terms and salt: one of them broke the protocol")]
    Inconsistent,
    /// A row is neither empty nor an item. Any party can spoil one, and the shuffle hides which.
    #[error("a row of the shuffle is not an item: some party broke the protocol")]
    BadRow,
    /// Any party can make items vanish. The peers are not told, as it would show whose they were.
    #[error(
        "the union lacks {lacking} of our own items: some party broke the protocol. The others \
         have not been told, since telling the leader shows that a dropped item was ours"
    )]
    Incomplete { lacking: usize },
    /// A hash table could not be built, which happens in fewer than one run in 2^40.
    #[error("{0} by rare chance: run again")]
    Unlucky(&'static str),
}

impl Error {
    /// What the peers are told. Our set's size, an item's length and our paths stay with us.
    pub(crate) fn public_reason(&self) -> String {
        match self {
            Self::ItemLength { .. } => "it has an item above the maximum length".into(),
            Self::TooManyItems { .. } => "its set is above its bound".into(),
            Self::Storage(_) => "it cannot read or write its prepared material".into(),
            Self::Invalid(_)
            | Self::Peer { .. }
            | Self::Network(_)
            | Self::Spent
            | Self::Copied
            | Self::Expired { .. }
            | Self::NoRecord
            | Self::Inconsistent
            | Self::BadRow
            | Self::Incomplete { .. }
            | Self::Unlucky(_) => self.to_string(),
        }
    }
}
