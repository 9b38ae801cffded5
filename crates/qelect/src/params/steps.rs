//! The steps of the protocol, which name each message.

use std::fmt;

/// What the parties do in a [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Phase {
    /// Key generation: parties commit to their dealings, and publish their tickets and the keys
    /// that their shares are to be sealed to.
    Enrol,
    /// Key generation: dealers publish their pieces of the key, and a sealed share for each party.
    Deal,
    /// Round 1: mixers send their tables and rotors. It repeats until there are enough.
    Mix,
    /// Round 2: signers decrypt the token. It repeats until a whole set has answered.
    Decrypt,
    /// The leader claims, and others may register tickets. Hold this step until the slot begins.
    Claim,
    /// The election audit: mixers open their coins. Hold this step until the slot is over.
    Open,
    /// The election audit: signers decrypt the coins that were not opened.
    Recover,
    /// The key audit: dealers open their coins.
    Disclose,
    /// The key audit: key holders publish their shares of the coins that were not opened.
    Reconstruct,
}

impl Phase {
    /// One word in lower case, as `serde` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Enrol => "enrol",
            Self::Deal => "deal",
            Self::Mix => "mix",
            Self::Decrypt => "decrypt",
            Self::Claim => "claim",
            Self::Open => "open",
            Self::Recover => "recover",
            Self::Disclose => "disclose",
            Self::Reconstruct => "reconstruct",
        }
    }
}

/// One exchange, in which each party sends at most one message before a deadline.
///
/// Under one key, no two steps have the same slot and number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Step {
    /// The election's slot, [`KEY_GENERATION`](Self::KEY_GENERATION) or
    /// [`KEY_AUDIT`](Self::KEY_AUDIT).
    pub slot: u64,
    /// How many steps of that slot came before.
    pub number: u32,
    /// What the parties do.
    pub phase: Phase,
}

impl Step {
    /// The slot of key generation and its trial election. Real slots start at 1.
    pub const KEY_GENERATION: u64 = 0;
    /// The slot of a [`KeyAudit`](crate::KeyAudit).
    pub const KEY_AUDIT: u64 = u64::MAX;
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.slot {
            Self::KEY_GENERATION => f.write_str("key generation")?,
            Self::KEY_AUDIT => f.write_str("key audit")?,
            slot => write!(f, "slot {slot}")?,
        }
        write!(f, ", step {} ({})", u64::from(self.number) + 1, self.phase.name())
    }
}

/// The steps of the DKG. Those of its trial election are numbered after them.
pub(crate) const DKG_STEPS: u32 = 2;
