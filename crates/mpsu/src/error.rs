#![allow(missing_docs, reason = "each message says what its variant means and holds")]

use lattice_net::{Fault, PartyId};

const ANEW: &str = "prepare a new one under another name, or remove this directory first";

/// Why there is no union. An error never comes with a part of one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings are out of range, or do not fit the parties.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The prepared batch does not fit this run.
    #[error("the batch was prepared for {0}")]
    BatchMismatch(BatchMismatch),
    /// The items given for a set, repeats included, do not fit in one.
    #[error("a set's items take at most 4 GiB")]
    TooManyBytes,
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
    Unlucky(HashTable),
}

/// Why the settings are refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    #[error("{quantity} is {value}, but must be from {least} to {most}")]
    OutOfRange { quantity: Quantity, value: usize, least: usize, most: usize },
    #[error("{name:?} is not a variant; choose sk, pk or sk-paper")]
    UnknownVariant { name: String },
    #[error("the variant pk needs mpsu's `pk` feature")]
    PkDisabled,
    #[error("there are {bounds} bounds for {parties} parties")]
    BoundCount { bounds: usize, parties: usize },
    #[error(
        "the settings need a bound on the number of items: agree on a `Bounds::Same` from the kind \
         of set, and not from your own"
    )]
    NoBound,
}

/// A number that has a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Quantity {
    #[error("the number of parties")]
    Parties,
    #[error("the maximum length")]
    MaxLength,
    #[error("the length of the item type")]
    ItemType,
    #[error("a bound on a set")]
    Bound,
}

/// What a run and its prepared batch differ in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BatchMismatch {
    #[error("other parties, or another order of them")]
    Parties,
    #[error("another party")]
    Owner,
    #[error("another variant")]
    Variant,
    #[error("another maximum length")]
    MaxLength,
    #[error("another maximum number of items")]
    Bounds,
    #[error("another use of silent OT")]
    SilentOt,
}

/// The hash table that could not be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HashTable {
    #[error("a shard overflowed")]
    Shard,
    #[error("a cuckoo table overflowed")]
    Cuckoo,
    #[error("a key-value store had no solution")]
    Okvs,
}

impl Error {
    /// What the peers are told. Our set's size, an item's length and our paths stay with us.
    pub(crate) fn public_reason(&self) -> String {
        match self {
            Self::ItemLength { .. } => "it has an item above the maximum length".into(),
            Self::TooManyItems { .. } => "its set is above its bound".into(),
            Self::Storage(_) => "it cannot read or write its prepared material".into(),
            Self::Settings(_)
            | Self::BatchMismatch(_)
            | Self::TooManyBytes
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
