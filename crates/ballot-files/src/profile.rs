//! Merged ballots, ready to be written.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};

use crate::error::{Result, refuse};
use crate::text::too_many_ballots;
use crate::{BallotFile, Contest, Format, MAX_BALLOTS, Ranking, blt, csv, json, preflib};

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

    /// Merges all of a file's ballots.
    ///
    /// # Errors
    /// If the file has changed or can no longer be read.
    pub fn read(file: &BallotFile) -> Result<Self> {
        let mut profile = Self::new(file.header().contest.clone())?;
        for ballot in file.ballots()? {
            let ballot = ballot?;
            profile.add(ballot.ranking, ballot.count)?;
        }
        Ok(profile)
    }

    /// Adds `count` ballots with one ranking.
    ///
    /// # Errors
    /// If it ranks a candidate that the contest lacks, or the total would pass [`MAX_BALLOTS`].
    pub fn add(&mut self, ranking: Ranking, count: u64) -> Result<()> {
        let (span, candidates) = (ranking.span(), self.contest.candidates.len());
        if span > candidates {
            refuse!("a ballot ranks candidate {span}, but there are only {candidates}");
        }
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

    /// Writes UTF-8 that reads back as an equal profile. The output is buffered and flushed.
    ///
    /// BLT is the exception: it gets `'` for each `"` in a name or title, and `Untitled` for no title.
    ///
    /// # Errors
    /// If `out` fails, or if the format is BLT and the contest has no [`seats`](Contest::seats).
    pub fn write(&self, format: Format, out: impl Write) -> Result<()> {
        let mut out = BufWriter::new(out);
        match format {
            Format::Blt => blt::write(self, &mut out),
            Format::PrefLib => preflib::write(self, &mut out),
            Format::Csv => csv::write(self, &mut out),
            Format::Json => json::write(self, &mut out),
        }?;
        Ok(out.flush()?)
    }
}
