//! What is fixed before an election: its terms, its limits, and the names of parties and records.

mod party;
pub mod ranked;
mod record;
mod suite;

pub use party::{Party, Role};
use ranked::{BallotStyle, MAX_CANDIDATES, MAX_CONTESTS, MAX_TEXT_LEN};
pub use record::{Fingerprint, Milestone, RecordId, RecordType};
pub use suite::Suite;
pub(crate) use suite::TAG_LEN;

/// The most auditors, and the most mix servers, that an election may have.
pub const MAX_PER_ROLE: usize = 32;
/// The most voters on a roll.
pub const MAX_VOTERS: u32 = 1 << 24;
/// The longest message.
pub const MAX_MESSAGE_LEN: usize = 1 << 20;

/// A term, a name or a ranking that no election allows.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum ParamsError {
    #[error("{name} is {value}, but must be from {least} to {most}")]
    OutOfRange { name: &'static str, value: usize, least: usize, most: usize },
    #[error("a roll has at most {MAX_VOTERS} voters, not {0}")]
    TooManyVoters(usize),
    #[error("voting must close after it opens")]
    ClosesBeforeOpening,
    #[error("the suites are lwe1024, mlkem768, mlkem1024")]
    UnknownSuite,
    #[error("a fingerprint or record ID is 64 hex digits")]
    MalformedId,
    #[error("a ballot style has 1 to {MAX_CONTESTS} contests and a short format name")]
    Style,
    #[error(
        "contest {number} needs 1 to {MAX_CANDIDATES} candidates, texts of at most {MAX_TEXT_LEN} \
         bytes, and seats and withdrawals that fit its candidates"
    )]
    Contest { number: usize },
    #[error("{0} bytes do not hold a ballot")]
    ShortMessage(usize),
    #[error("a ballot has one rank for each candidate, no gaps, and ties only where allowed")]
    Ranks,
}

pub(crate) fn check_roll_len(voters: usize) -> Result<(), ParamsError> {
    if voters > MAX_VOTERS as usize { Err(ParamsError::TooManyVoters(voters)) } else { Ok(()) }
}

/// Whether a voter may post more than one ballot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Revoting {
    /// The board takes only the first ballot.
    #[default]
    None,
    /// The last ballot counts. A gate layer keeps the earlier ones shut.
    Last {
        /// The most ballots of one voter.
        cap: u32,
    },
}

impl Revoting {
    /// The last of at most ten ballots counts.
    pub const LAST: Self = Self::Last { cap: 10 };

    pub(crate) fn cap(self) -> u32 {
        match self {
            Self::None => 1,
            Self::Last { cap } => cap,
        }
    }
}

/// What the administrator decides before an election.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Terms {
    /// The KEM of every layer.
    pub suite: Suite,
    /// The length of every message.
    pub message_len: usize,
    /// How messages hold ranked ballots, or `None` if they are opaque.
    pub style: Option<BallotStyle>,
    /// The trip wires of each auditor. [`sizing::tripwires`](crate::sizing::tripwires) derives it.
    pub tripwires: u32,
    /// Whether a voter may post again.
    pub revoting: Revoting,
    /// The fewest voters whose ballots may be mixed.
    pub min_ballots: u32,
    /// The POSIX time before which the board takes no ballot.
    pub opens_at: Option<u64>,
    /// The POSIX time from which the board takes no ballot, and before which it takes no `close`.
    pub closes_at: Option<u64>,
}

impl Terms {
    /// Opaque messages of this length, the default suite, no re-voting and no times.
    pub fn opaque(message_len: usize, tripwires: u32) -> Self {
        Self {
            suite: Suite::default(),
            message_len,
            style: None,
            tripwires,
            revoting: Revoting::None,
            min_ballots: 1,
            opens_at: None,
            closes_at: None,
        }
    }

    /// The same for ranked ballots, in the shortest message that holds them.
    pub fn ranked(style: BallotStyle, tripwires: u32) -> Self {
        let message_len = style.encoded_len();
        Self { style: Some(style), ..Self::opaque(message_len, tripwires) }
    }

    /// Checks every limit for an election with so many auditors and mix servers.
    pub fn validate(&self, auditors: usize, servers: usize) -> Result<(), ParamsError> {
        let shortest = self.style.as_ref().map_or(1, BallotStyle::encoded_len);
        let any = u32::MAX as usize;
        for (name, value, least, most) in [
            ("the number of auditors", auditors, 1, MAX_PER_ROLE),
            ("the number of mix servers", servers, 1, MAX_PER_ROLE),
            ("the message length", self.message_len, shortest, MAX_MESSAGE_LEN),
            ("the number of trip wires", self.tripwires as usize, 1, any),
            ("the cap on a voter's ballots", self.revoting.cap() as usize, 1, any),
            ("the least number of ballots", self.min_ballots as usize, 1, any),
        ] {
            if !(least..=most).contains(&value) {
                return Err(ParamsError::OutOfRange { name, value, least, most });
            }
        }
        if self.closes_at.is_some_and(|closes| closes <= self.opens_at.unwrap_or(0)) {
            return Err(ParamsError::ClosesBeforeOpening);
        }
        self.style.as_ref().map_or(Ok(()), BallotStyle::validate)
    }

    pub(crate) fn shape(&self, auditors: usize, servers: usize) -> OnionShape {
        OnionShape {
            suite: self.suite,
            message_len: self.message_len,
            auditors,
            servers,
            gated: self.revoting != Revoting::None,
        }
    }
}

/// What fixes the layers. Layer 0 is the gate, step `k` removes layer `k + 1`, and the repetition
/// layer comes last.
#[derive(Clone, Copy)]
pub(crate) struct OnionShape {
    pub(crate) suite: Suite,
    pub(crate) message_len: usize,
    pub(crate) auditors: usize,
    pub(crate) servers: usize,
    pub(crate) gated: bool,
}

impl OnionShape {
    pub(crate) fn steps(self) -> usize {
        self.auditors + self.servers
    }

    /// The layer that a step removes. After the last step, that is the repetition layer.
    pub(crate) fn layer_of(step: usize) -> u16 {
        step as u16 + 1
    }

    /// The length of the items that enter a step, or that leave the last one.
    pub(crate) fn item_len(self, step: usize) -> usize {
        let single = (self.steps() - step) * self.suite.overhead(1);
        single + self.suite.overhead(self.auditors) + self.message_len
    }

    pub(crate) fn ballot_len(self) -> usize {
        self.item_len(0) + usize::from(self.gated) * self.suite.overhead(self.auditors)
    }

    /// How many public keys a party of this role posts.
    pub(crate) fn keys_of(self, role: Role) -> usize {
        if role == Role::Auditor { 2 + usize::from(self.gated) } else { 1 }
    }

    pub(crate) fn auditors(self) -> impl Iterator<Item = Party> {
        (0..self.auditors as u32).map(Party::auditor)
    }

    /// The parties in mixing order.
    pub(crate) fn mixers(self) -> impl Iterator<Item = Party> {
        self.auditors().chain((0..self.servers as u32).map(Party::server))
    }

    pub(crate) fn mixer(self, step: usize) -> Party {
        self.mixers().nth(step).expect("callers pass a step of this election")
    }

    pub(crate) fn step_of(self, mixer: Party) -> usize {
        mixer.index as usize + if mixer.role == Role::Server { self.auditors } else { 0 }
    }
}
