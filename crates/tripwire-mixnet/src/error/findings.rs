//! What a check of the log can find: a cheat, damage, or a record that is still awaited.

use std::fmt;

use crate::{Party, RecordId, RecordType};

/// The first broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{party} broke rule {rule}: {fault} ({evidence})")]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
#[doc(alias("accountability", "identifiable abort"))]
pub struct Blame {
    /// Who broke it. It is never a voter.
    pub party: Party,
    /// The rule, from 1 to 8.
    pub rule: u8,
    /// The check within that rule.
    pub fault: Fault,
    /// The signed records that show it.
    pub records: Vec<RecordId>,
    /// What to look at in them.
    pub evidence: String,
}

impl Blame {
    pub(crate) fn new(
        party: Party,
        fault: Fault,
        records: impl IntoIterator<Item = RecordId>,
        evidence: impl fmt::Display,
    ) -> Self {
        let records = records.into_iter().collect();
        Self { party, rule: fault.rule(), fault, records, evidence: evidence.to_string() }
    }
}

/// One check of one rule. The board gives those of rule 1 as its reasons for a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Fault {
    #[error("two signed checkpoints cannot be of one log")]
    Fork,
    #[error("the log is shorter than an earlier signed checkpoint")]
    Truncation,
    #[error("a signature is not valid")]
    Signature,
    #[error("a record belongs to another election")]
    Context,
    #[error("a record's author may not post it")]
    Author,
    #[error("a record is out of turn, or outside its phase")]
    Phase,
    #[error("a record is malformed or has the wrong size")]
    Malformed,
    #[error("a record is in the log twice")]
    Repeated,
    #[error("two different records are signed for one step")]
    TwoRecords,
    #[error("a record acts on something that is not in this log")]
    ForeignParent,
    #[error("an encapsulation key is posted twice")]
    DuplicateKey,
    #[error("a ballot's key is not the one on the roll")]
    NotOnRoll,
    #[error("a ballot does not follow its voter's last")]
    Sequence,
    #[error("a voter has more ballots than the manifest allows")]
    Cap,
    #[error("the vote is closed with fewer ballots than the minimum")]
    TooFewBallots,
    #[error("the vote is closed before the closing time")]
    EarlyClose,
    #[error("voting has not opened yet")]
    EarlyBallot,
    #[error("voting has closed")]
    LateBallot,
    #[error("an amendment is over the cap, or does not fit the roll")]
    Amendment,
    #[error("a share is not the one that its dealer committed to")]
    Share,
    #[error("shares of more mixers are published than the terms allow")]
    TooManyDealers,
    #[error("a record names the wrong parent")]
    WrongParent,
    #[error("a wire file holds the wrong number of items")]
    WireCount,
    #[error("a file's items have the wrong size")]
    ItemSize,
    #[error("a file is not in strictly ascending order")]
    Order,
    #[error("a list's counts do not add up to its input")]
    Balance,
    #[error("a gate's root is not that of the voters' last ballots")]
    GateRoot,
    #[error("a gate or mixing secret does not give the posted key")]
    OpenedKey,
    #[error("the posted wires are not those of the opened secret")]
    Wires,
    #[error("an explicit step is not what its key gives")]
    ExplicitStep,
    #[error("a trip wire went in and did not come out")]
    WireLost,
    #[error("a voter's complaint shows a valid item that went in and did not come out")]
    BallotLost,
    #[error("a repetition secret does not give the posted key")]
    ReleasedKey,
    #[error("the result is not what the last list holds")]
    Result,
}

impl Fault {
    /// The rule that this check belongs to.
    pub fn rule(self) -> u8 {
        use Fault::*;
        match self {
            Fork | Truncation | Signature | Context | Author | Phase | Malformed | Repeated
            | TwoRecords | ForeignParent | DuplicateKey | NotOnRoll | Sequence | Cap
            | TooFewBallots | EarlyClose | EarlyBallot | LateBallot | Amendment | Share
            | TooManyDealers => 1,
            WrongParent | WireCount | ItemSize | Order | Balance | GateRoot => 2,
            OpenedKey => 3,
            Wires => 4,
            ExplicitStep => 5,
            WireLost | BallotLost => 6,
            ReleasedKey => 7,
            Result => 8,
        }
    }
}

/// A file that is missing, unexpected, or not what was signed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
// A stranger chose the name, and a newline in it could pass for another verdict.
#[error("{}: {reason}", safe_text::printable(.file))]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Damage {
    /// Its name in the export.
    pub file: String,
    /// What is wrong with it.
    pub reason: String,
}

/// Where an unfinished election stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Waiting {
    /// Who acts next, or would have but for an abort.
    pub awaited: Vec<Awaited>,
    /// Who has halted the election.
    pub aborted: Vec<Aborted>,
}

/// Something that has not been posted. The board may be hiding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Awaited {
    /// Who posts it.
    pub party: Party,
    /// The record, or the one whose checkpoint lacks a cosignature.
    pub record: RecordType,
    /// Whether it is a cosignature.
    pub cosignature: bool,
}

/// An `abort` record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Aborted {
    /// Its author.
    pub party: Party,
    /// The author's own words.
    pub reason: String,
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let aborted = |Aborted { party, reason }: &Aborted| format!("{party} ({reason:?})");
        let awaited = |&Awaited { party, record, cosignature }: &Awaited| {
            format!("{party} to {} `{record}`", if cosignature { "cosign" } else { "post" })
        };
        let (opening, names): (_, Vec<_>) = if self.aborted.is_empty() {
            ("waiting for", self.awaited.iter().map(awaited).collect())
        } else {
            ("aborted by", self.aborted.iter().map(aborted).collect())
        };
        write!(f, "{opening} {}", names.join(", "))
    }
}
