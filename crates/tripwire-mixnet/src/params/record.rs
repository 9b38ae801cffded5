//! The names of records: their IDs and types.

use std::fmt;
use std::str::FromStr;

use super::{ParamsError, Role};

/// The SHA-256 of a record without its signature. It is shown as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId([u8; 32]);

/// The ID of an election's `start` record, which fixes its manifest, roll and keys.
pub type Fingerprint = RecordId;

impl RecordId {
    /// Wraps a digest.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The digest.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RecordId({self})")
    }
}

impl FromStr for RecordId {
    type Err = ParamsError;

    fn from_str(text: &str) -> Result<Self, ParamsError> {
        let bytes = hex::FromHex::from_hex(text.trim());
        bytes.map(Self).map_err(|_| ParamsError::MalformedId)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for RecordId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for RecordId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// What a record is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum RecordType {
    /// The terms and the officials.
    Manifest = 1,
    /// The hashes of the voters' keys.
    Roll,
    /// An auditor's or server's encapsulation keys.
    Keys,
    /// The IDs of all of the above.
    Start,
    /// An auditor's trip wires.
    Wires,
    /// A voter's onion.
    Ballot,
    /// The end of voting.
    Close,
    /// An auditor's gate secret.
    Gate,
    /// The output of a mixing step.
    List,
    /// An auditor's explicit secret and wire secret.
    Open,
    /// An auditor's repetition secret.
    Release,
    /// The messages.
    Result,
    /// An official halts the election.
    Abort,
    /// The key to which a mixer's shares are sealed.
    Escrow,
    /// The shares of a mixer's seeds, sealed for each other mixer.
    Deal,
    /// A call for a mixer whose record is missing.
    Summons,
    /// One share of a missing mixer's seed.
    Share,
    /// A missing mixer's list, made from its recovered seed.
    Proxy,
    /// Late voters, and new keys for voters on the roll.
    Amend,
}

impl RecordType {
    pub(crate) const NAMES: [(Self, &str); 19] = [
        (Self::Manifest, "manifest"),
        (Self::Roll, "roll"),
        (Self::Keys, "keys"),
        (Self::Start, "start"),
        (Self::Wires, "wires"),
        (Self::Ballot, "ballot"),
        (Self::Close, "close"),
        (Self::Gate, "gate"),
        (Self::List, "list"),
        (Self::Open, "open"),
        (Self::Release, "release"),
        (Self::Result, "result"),
        (Self::Abort, "abort"),
        (Self::Escrow, "escrow"),
        (Self::Deal, "deal"),
        (Self::Summons, "summons"),
        (Self::Share, "share"),
        (Self::Proxy, "proxy"),
        (Self::Amend, "amend"),
    ];

    /// The name, in lower case.
    pub const fn name(self) -> &'static str {
        Self::NAMES[self as usize - 1].1
    }

    /// Whether it comes before `start`, and so belongs to one manifest of the log.
    pub(crate) fn is_setup(self) -> bool {
        matches!(self, Self::Manifest | Self::Roll | Self::Keys | Self::Escrow | Self::Start)
    }

    /// Whether an honest author never signs two for one slot. The others may be signed anew after
    /// the board has left one out, so only the board is at fault if it logs both.
    pub(crate) fn is_signed_once(self) -> bool {
        !matches!(self, Self::Summons | Self::Share | Self::Proxy | Self::Amend)
    }

    /// Whether this role posts it in any election. The terms say who closes and posts the result.
    pub(crate) fn may_come_from(self, role: Role) -> bool {
        match self {
            Self::Manifest | Self::Start => role == Role::Administrator,
            Self::Close | Self::Result => matches!(role, Role::Administrator | Role::Auditor),
            Self::Roll | Self::Amend => role == Role::Authority,
            Self::Keys | Self::Escrow | Self::Deal | Self::List | Self::Summons | Self::Share => {
                matches!(role, Role::Auditor | Role::Server)
            }
            Self::Wires | Self::Gate | Self::Open | Self::Release | Self::Proxy => {
                role == Role::Auditor
            }
            Self::Ballot => role == Role::Voter,
            Self::Abort => !matches!(role, Role::Voter | Role::Board),
        }
    }
}

impl fmt::Display for RecordType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One of the secrets that a mixer deals. A server has only the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Seed {
    /// Behind its own layer.
    Mixing,
    Repetition,
    Gate,
    Wires,
}

impl Seed {
    pub(crate) const ALL: [Self; 4] = [Self::Mixing, Self::Repetition, Self::Gate, Self::Wires];

    pub(crate) fn of(role: Role) -> &'static [Self] {
        if role == Role::Auditor { &Self::ALL } else { &Self::ALL[..1] }
    }

    /// Those without which a record of this type cannot be made.
    pub(crate) fn behind(kind: RecordType) -> &'static [Self] {
        match kind {
            RecordType::Gate => &[Self::Gate],
            RecordType::List => &[Self::Mixing],
            RecordType::Open => &[Self::Mixing, Self::Wires],
            RecordType::Release => &[Self::Repetition],
            _ => &[],
        }
    }
}

/// A point of the log at which the auditors cosign the board's checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Milestone {
    /// Just after the `start` record.
    Start,
    /// Just after the `close` record.
    Close,
    /// Just after the `result` record.
    Result,
}

impl Milestone {
    pub(crate) const ALL: [Self; 3] = [Self::Start, Self::Close, Self::Result];

    pub(crate) fn record_type(self) -> RecordType {
        match self {
            Self::Start => RecordType::Start,
            Self::Close => RecordType::Close,
            Self::Result => RecordType::Result,
        }
    }
}
