//! Merged ballots, ready to be written.

use std::collections::BTreeMap;

use crate::error::{Result, refuse};
use crate::kind::Shape;
use crate::text::too_many_ballots;
use crate::{Contest, Format, MAX_BALLOTS, Ranking};

/// A contest and how many voters cast each ranking. It forgets the order in which ballots came.
///
/// Its memory grows with the number of distinct rankings, not with the number of ballots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    contest: Contest,
    counts: BTreeMap<Ranking, u64>,
    ballots: u64,
}

impl Profile {
    /// A profile with no ballots.
    ///
    /// # Errors
    /// If [`Contest::validate`] fails.
    pub fn new(contest: Contest) -> Result<Self> {
        contest.validate()?;
        Ok(Self { contest, counts: BTreeMap::new(), ballots: 0 })
    }

    /// Adds `count` ballots with one ranking.
    ///
    /// # Errors
    /// If it ranks a candidate that the contest lacks or is not of the contest's kind, or the total
    /// would pass [`MAX_BALLOTS`].
    pub fn add(&mut self, ranking: Ranking, count: u64) -> Result<()> {
        let (span, candidates) = (ranking.span(), self.contest.candidates.len());
        if span > candidates {
            refuse!("a ballot ranks candidate {span}, but there are only {candidates}");
        }
        self.contest.kind.check(Shape::of(&ranking))?;
        if count > MAX_BALLOTS - self.ballots {
            return Err(too_many_ballots());
        }
        if count > 0 {
            self.ballots += count;
            *self.counts.entry(ranking).or_default() += count;
        }
        Ok(())
    }

    /// What the ballots are about.
    pub fn contest(&self) -> &Contest {
        &self.contest
    }

    /// The sum of all counts.
    pub fn ballots(&self) -> u64 {
        self.ballots
    }

    /// Whether any ballot gives two candidates the same rank.
    pub fn has_ties(&self) -> bool {
        self.counts.keys().any(Ranking::has_ties)
    }

    /// The distinct rankings in ascending order, each with its count.
    pub fn rankings(&self) -> impl ExactSizeIterator<Item = (&Ranking, u64)> {
        self.counts.iter().map(|(ranking, &count)| (ranking, count))
    }

    /// The extension for this profile in `format`. PrefLib's is the narrowest of `soc`, `soi`,
    /// `toc` and `toi` that fits the ballots.
    pub fn extension(&self, format: Format) -> &'static str {
        let ranks_all = |ranking: &Ranking| ranking.len() == self.contest.candidates.len();
        match format {
            Format::Blt => "blt",
            Format::PrefLib => {
                match (self.has_ties(), self.ballots > 0 && self.counts.keys().all(ranks_all)) {
                    (false, true) => "soc",
                    (false, false) => "soi",
                    (true, true) => "toc",
                    (true, false) => "toi",
                }
            }
            Format::Csv => "csv",
            Format::Json => "json",
        }
    }
}
