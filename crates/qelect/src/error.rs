use std::{fmt, io};

use lattice_wire::{Abort, DecodeError, PartyId};

use crate::Step;

/// Why a call failed. Only [`Aborted`](Self::Aborted) can blame anybody.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// A size or number that the caller chose is out of range.
    #[error("{name} is {value}, but must be from {least} to {most}")]
    OutOfRange { name: &'static str, value: u64, least: u64, most: u64 },
    /// The sample of mixers is too small to be sure of an honest one.
    #[error("all of {invited} invited mixers might be corrupt: invite at least {least}")]
    TooFewInvited { invited: u16, least: u16 },
    /// There is not one stake for each party.
    #[error("there are {found} stakes for {parties} parties")]
    StakeCount { found: usize, parties: u16 },
    /// Nobody can win.
    #[error("no party has both a stake and a ticket")]
    NoStake,
    /// The slot is not after the last one of its lane.
    #[error("slot {slot} is over: its lane has reached slot {reached}")]
    SlotPassed { slot: u64, reached: u64 },
    /// Another election must end first.
    #[error("the election of slot {0} has not ended")]
    Unfinished(u64),
    /// No election is under way for the slot.
    #[error("no election is under way for slot {0}")]
    NoElection(u64),
    /// The key holds no more elections. Generate another.
    #[error("the key is retired, because an election under it was void")]
    Retired,
    /// The key is opened only to explain a void election.
    #[error("no election calls for a key audit")]
    NoDispute,
    /// The run has ended, and has no more steps.
    #[error("this run has ended")]
    Ended,
    /// Two values that must belong together do not.
    #[error("{0}")]
    Mismatch(&'static str),
    /// A claim does not parse or does not verify. That blames nobody.
    #[error("the claim of {party} is refused: {reason}")]
    BadClaim { party: PartyId, reason: DecodeError },
    /// The store lacks a message that is needed, or holds other bytes than before. Anybody's copy
    /// will do: put it there and call again.
    #[error("{step}: the message of {sender} is missing from the store, or has changed")]
    Unavailable { step: Step, sender: PartyId },
    /// The store failed.
    #[error("the message store failed: {0}")]
    Store(#[from] io::Error),
    /// The ledger failed, or refused a message that contradicts an earlier one. Send nothing.
    #[error("the ledger: {0}")]
    Ledger(#[from] lattice_store::Error),
    /// These parties saw another key generation than we did, or say so.
    #[error("key generation: another transcript was confirmed by {}", list(.0))]
    Disagreement(Vec<PartyId>),
    /// Other parties stopped the run.
    #[error(transparent)]
    Aborted(#[from] Abort<Fault>),
}

fn list(parties: &[PartyId]) -> String {
    Vec::from_iter(parties.iter().map(PartyId::to_string)).join(", ")
}

impl Error {
    pub(crate) fn check_range(
        name: &'static str,
        value: impl Into<u64>,
        least: u64,
        most: impl Into<u64>,
    ) -> Result<(), Self> {
        let (value, most) = (value.into(), most.into());
        if (least..=most).contains(&value) {
            return Ok(());
        }
        Err(Self::OutOfRange { name, value, least, most })
    }

    pub(crate) fn missing(step: impl fmt::Display, parties: Vec<PartyId>) -> Self {
        Abort::Missing { step: step.to_string(), parties }.into()
    }

    /// For a stored value that parses, and that no run could have produced.
    pub(crate) fn into_decode_error(self) -> DecodeError {
        DecodeError::invalid(self.to_string())
    }
}

/// What an audit proved against a party. Silence is never a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Fault {
    /// A mixer's message does not follow from the coin that it opened.
    WrongCoin,
    /// A mixer's message does not follow from the coin in its escrow.
    WrongEscrow,
    /// A dealer's piece of the key, or its shares, do not follow from its coin.
    WrongDealing,
    /// A signer's share is further from the truth than flooding allows.
    WrongShare,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrongCoin => "sent a message that does not follow from the coin it opened",
            Self::WrongEscrow => "sent a message that does not follow from the coin in its escrow",
            Self::WrongDealing => "made a dealing that does not follow from its coin",
            Self::WrongShare => "sent a wrong decryption share",
        })
    }
}
