//! Identifiers of parties and runs.

use std::fmt;
use std::num::NonZeroU16;

use crate::{DecodeError, Reader, Writer};

/// One party of a run. People, files and JSON count parties from 1, and code indexes from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct PartyId(NonZeroU16);

impl PartyId {
    /// The party that people call `number`, or `None` for 0.
    pub fn from_number(number: u16) -> Option<Self> {
        NonZeroU16::new(number).map(Self)
    }

    /// The party at `index` in a list, or `None` past 65,534.
    pub fn from_index(index: usize) -> Option<Self> {
        Self::from_number(u16::try_from(index).ok()?.checked_add(1)?)
    }

    /// Parties 1 to `count`.
    pub fn all(count: u16) -> impl Iterator<Item = Self> + Clone {
        (1..=count).filter_map(Self::from_number)
    }

    /// The number that people see, from 1.
    pub fn number(self) -> u16 {
        self.0.get()
    }

    /// The position in a list, from 0.
    pub fn index(self) -> usize {
        usize::from(self.number() - 1)
    }

    /// Appends the number.
    pub fn write(self, writer: &mut Writer) {
        writer.u16(self.number());
    }

    /// Reads one of parties 1 to `count`.
    pub fn read(reader: &mut Reader<'_>, count: u16) -> Result<Self, DecodeError> {
        let number = reader.u16()?;
        Self::from_number(number).filter(|_| number <= count).ok_or_else(|| {
            DecodeError::invalid(format!("party {number} is not one of parties 1 to {count}"))
        })
    }
}

impl fmt::Display for PartyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "party {}", self.0)
    }
}

/// Names one run of a protocol, so that no message or proof can be replayed in another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "session identifier", alias = "sid")]
pub struct RunId([u8; 32]);

impl RunId {
    /// Wraps bytes that are new for this run: random ones, or a digest of everyone's randomness.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The bytes, for hashing and encoding.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RunId({self})")
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for RunId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serdect::slice::serialize_hex_lower_or_bin(&self.0, serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for RunId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = serdect::slice::deserialize_hex_or_bin_vec(deserializer)?;
        let length = bytes.len();
        bytes
            .try_into()
            .map(Self)
            .map_err(|_| serde::de::Error::invalid_length(length, &"32 bytes"))
    }
}
