use lattice_net::{Fault, PartyId};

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
    #[error("this prepared batch is spent: prepare a new one")]
    Spent,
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
            | Self::Unlucky(_) => self.to_string(),
        }
    }
}
