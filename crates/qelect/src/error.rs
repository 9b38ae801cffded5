//! Why a call fails, and what an audit can prove.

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
    #[error(transparent)]
    Mismatch(#[from] Mismatch),
    /// A claim does not parse or does not verify. That blames nobody.
    #[error("the claim of {party} is refused: {reason}")]
    BadClaim { party: PartyId, reason: ClaimError },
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
    /// Other parties stopped the run.
    #[error(transparent)]
    Aborted(#[from] Abort<Fault>),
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

/// Which values do not belong together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Mismatch {
    #[error("the slot's election is under way with other stakes")]
    OtherStakes,
    #[error("the secret key and the state name other key holders")]
    OtherHolders,
    #[error("the election already has its token")]
    HasToken,
    #[error("the record does not hold this election's round 1")]
    NoRoundOne,
    #[error("the record is of another key, or does not follow its lane's last election")]
    OtherElection,
    #[error("the record holds a step that cannot have happened")]
    ImpossibleStep,
    #[error("the record's round 1 does not follow from its mixers' messages")]
    FalseRoundOne,
    #[error("tickets can be kept only before the first step")]
    AlreadyStarted,
    #[error("the earlier key was made in a run of the same identifier")]
    SameRun,
    #[error("the earlier key has other numbers of parties or lanes")]
    OtherSizes,
    #[error("honest parties reached different results")]
    Diverged,
    #[error("the roster and the committee differ in size")]
    RosterSize,
}

/// Why a claim is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum ClaimError {
    #[error("the election has no token yet")]
    NoToken,
    #[error("it has no new ticket")]
    NoNewTicket,
    #[error("it only registers a ticket")]
    OnlyATicket,
    #[error("it does not open the sender's ticket")]
    WrongOpening,
    #[error("the ticket did not win")]
    DidNotWin,
    #[error(transparent)]
    Malformed(#[from] DecodeError),
}

/// What an audit proved against a party. Silence is never a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[doc(alias = "blame")]
pub enum Fault {
    /// A mixer's message does not follow from the coin that it opened.
    #[error("sent a message that does not follow from the coin it opened")]
    WrongCoin,
    /// A mixer's message does not follow from the coin in its escrow.
    #[error("sent a message that does not follow from the coin in its escrow")]
    WrongEscrow,
    /// A dealer's piece of the key, or a share that it sealed, does not follow from its coin.
    #[error("made a dealing that does not follow from its coin")]
    WrongDealing,
    /// A signer's share is further from the truth than flooding allows.
    #[error("sent a wrong decryption share")]
    WrongShare,
}
