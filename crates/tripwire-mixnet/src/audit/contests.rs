//! How sure each contest's outcome is.

use crate::Terms;
use crate::board::record::Tally;
use crate::ranked::{Contest, Kind};
use crate::sizing::delta;

/// Whether the trip wires rule out, within the election's risk, that changed ballots decided a
/// contest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Assurance {
    /// They do.
    Confirmed,
    /// They do not: the lead is too small.
    Narrow,
    /// The lead is not known, or only a lower bound on it that is too small.
    Unknown,
}

/// The count of one contest.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ContestReport {
    /// Each candidate's votes, or first preferences.
    pub totals: Vec<u64>,
    /// Indices of candidates. A tie or a failed count leaves seats unfilled.
    pub winners: Vec<u16>,
    /// The last winner's lead in votes. Among more than two ranked candidates, it is a lower bound.
    pub lead: Option<u64>,
    /// The changed ballots that could overturn that lead, less the ballots under amended keys.
    pub changes: Option<u64>,
    /// The most that the chance can be of changing so many unnoticed.
    pub delta: Option<f64>,
    /// What follows from that chance.
    pub assurance: Assurance,
}

impl ContestReport {
    /// Of the `mixed` ballots, the credential authority could have cast the `amended` ones.
    pub(super) fn all(terms: &Terms, tallies: &[Tally], mixed: u64, amended: u64) -> Vec<Self> {
        let contests = terms.style.iter().flat_map(|style| &style.contests).zip(tallies);
        contests.map(|(contest, tally)| Self::new(contest, tally, terms, mixed, amended)).collect()
    }

    pub(super) fn new(
        contest: &Contest,
        tally: &Tally,
        terms: &Terms,
        mixed: u64,
        amended: u64,
    ) -> Self {
        let Tally { totals, winners, lead } = tally.clone();
        let changes = lead.map(|lead| lead.div_ceil(2).saturating_sub(amended));
        let delta = changes.map(|changes| delta(mixed, terms.tripwires.into(), changes));
        // Between two candidates there is no elimination, and so no slack in the bound.
        let is_exact =
            contest.kind != Kind::Ranked || contest.candidates.len() - contest.withdrawn.len() == 2;
        let assurance = match delta {
            Some(delta) if delta <= terms.risk() => Assurance::Confirmed,
            Some(_) if is_exact => Assurance::Narrow,
            _ => Assurance::Unknown,
        };
        Self { totals, winners, lead, changes, delta, assurance }
    }
}
