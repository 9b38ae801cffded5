//! What is fixed before an election: its terms, its limits, and the names of parties and records.

pub(crate) mod delta;
mod party;
pub mod ranked;
mod record;
mod shape;
mod suite;
mod terms;

pub use party::{Party, Role, VerifyingKey};
use ranked::{MAX_CANDIDATES, MAX_CONTESTS, MAX_DESCRIPTION_LEN, MAX_TEXT_LEN};
pub(crate) use record::Seed;
pub use record::{Fingerprint, Milestone, RecordId, RecordType};
pub(crate) use shape::OnionShape;
pub use suite::Suite;
pub(crate) use suite::TAG_LEN;
pub use terms::{Revoting, Stakes, Terms};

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
    #[error("an election that is no rehearsal needs a closing time")]
    NoClosingTime,
    #[error("a margin of {margin} among {voters} voters takes {} trip wires", .least.map_or("too many".into(), |it| it.to_string()))]
    FewTripwires { margin: u32, voters: u32, least: Option<u32> },
    #[error("an election has 1, 3 or 5 mirrors, or none, and not {0}")]
    Mirrors(usize),
    #[error("recovery needs two auditors and two mix servers")]
    NoRecovery,
    #[error(
        "contest {number} is too long to count: a ranked one has at most {} candidates, or {} with ties",
        ballot_count::MAX_RANKED_CANDIDATES,
        terms::MOST_WITH_TIES
    )]
    Uncountable { number: usize },
    #[error("an election of version 1 has none of the later terms")]
    LaterTerms,
    #[error("the suites are lwe1024, mlkem768, mlkem1024")]
    UnknownSuite,
    #[error("a fingerprint or record ID is 64 hex digits")]
    MalformedId,
    #[error(
        "a ballot style has 1 to {MAX_CONTESTS} contests, a title and format name of at most \
         {MAX_TEXT_LEN} bytes, and a description of at most {MAX_DESCRIPTION_LEN}"
    )]
    Style,
    #[error(
        "contest {number} needs 1 to {MAX_CANDIDATES} candidates, texts of at most {MAX_TEXT_LEN} \
         bytes, a description of at most {MAX_DESCRIPTION_LEN}, and seats, choices and \
         withdrawals that fit its candidates"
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
