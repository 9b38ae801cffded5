//! What a count finds.

use std::fmt;

use crate::limits::Limit;

/// The result of one contest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    /// For each candidate, the ballots that choose them, or that rank no standing candidate higher.
    pub totals: Vec<u64>,
    /// From the highest total down, or in the order of their election.
    pub winners: Vec<u16>,
    /// How safe the winners are.
    pub lead: Lead,
    /// Whether the ballots filled the seats, and if not, why.
    pub outcome: Outcome,
    /// The rounds of a ranked count that is [`Outcome::Decided`].
    pub rounds: Vec<Round>,
}

impl Count {
    /// A count with no winners so far.
    pub(crate) fn new(totals: Vec<u64>, outcome: Outcome) -> Self {
        let lead = if matches!(outcome, Outcome::Tied(_)) { Lead::Exact(0) } else { Lead::Unknown };
        Self { totals, winners: Vec::new(), lead, outcome, rounds: Vec::new() }
    }
}

/// A lead in votes. Changing fewer than `⌈lead / 2⌉` ballots cannot elect anyone else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lead {
    /// The last winner's total less the first loser's.
    Exact(u64),
    /// A lower bound, for a ranked contest with one seat and no tied ranks.
    AtLeast(u64),
    /// Any other ranked contest, an uncontested one, or a count that failed.
    Unknown,
}

impl Lead {
    /// The lead or its lower bound, if either is known.
    pub fn votes(self) -> Option<u64> {
        match self {
            Self::Exact(votes) | Self::AtLeast(votes) => Some(votes),
            Self::Unknown => None,
        }
    }
}

/// How a count ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The ballots filled every seat.
    Decided,
    /// There is a seat for every standing candidate, or none at all, so no ballot matters.
    Uncontested,
    /// These candidates are level for the seats that the winners leave.
    Tied(Vec<u16>),
    /// There are no winners.
    Failed(Limit),
}

/// One round of a ranked count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Round {
    /// Each candidate's votes when the round was decided.
    pub votes: Vec<Votes>,
    /// What a candidate had to exceed.
    pub quota: Votes,
    /// Those who exceeded the quota, or in the last round were left with a seat each.
    pub elected: Vec<u16>,
    /// The candidate with the fewest votes, if nobody exceeded the quota.
    pub defeated: Option<u16>,
    /// Those level for defeat, if there were several. The first of them is `defeated`.
    pub tied: Vec<u16>,
}

/// A number of votes, rounded down. It prints with six decimal places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Votes {
    /// In millionths of a vote.
    pub millionths: u64,
}

impl fmt::Display for Votes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (whole, part) = (self.millionths / 1_000_000, self.millionths % 1_000_000);
        f.pad_integral(true, "", &format!("{whole}.{part:06}"))
    }
}
