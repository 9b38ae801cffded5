//! One voter's order of preference.

use crate::MAX_CANDIDATES;
use crate::error::{Result, refuse};
use crate::text::candidate_count;

/// Some of the candidates in order of preference, perhaps with ties. The default is a blank ballot.
///
/// Equal preferences are equal values, however a file spelled them. With `serde`, a ranking is
/// its list of [`groups`](Self::groups).
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Vec<Vec<u16>>", into = "Vec<Vec<u16>>"))]
#[doc(alias("preference order", "RCV"))]
pub struct Ranking {
    /// Sorted, with ranks that rise from 1 without gaps and no candidate twice.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Mark {
    pub(crate) rank: u16,
    pub(crate) candidate: u16,
}

/// A ranking, and how many voters cast it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Ballot {
    /// The order of preference.
    pub ranking: Ranking,
    /// At least 1.
    pub count: u64,
}

impl Ranking {
    /// Takes one rank per candidate: 1 is the favourite, 0 is unranked and equal ranks are ties.
    ///
    /// # Errors
    /// If the ranks have a gap, or the number of candidates is zero or above the limit.
    pub fn from_ranks(ranks: &[u16]) -> Result<Self> {
        candidate_count(ranks.len() as u64)?;
        let marks = ranks.iter().zip(0..).map(|(&rank, candidate)| Mark { rank, candidate });
        let mut marks: Vec<_> = marks.filter(|mark| mark.rank != 0).collect();
        marks.sort_unstable();
        if close_gaps(&mut marks) {
            refuse!("the ranks have a gap");
        }
        Ok(Self { marks })
    }

    /// Takes groups of tied candidates, best first.
    ///
    /// # Errors
    /// If a group is empty, or a candidate is repeated or above the limit.
    pub fn from_groups(
        groups: impl IntoIterator<Item = impl IntoIterator<Item = u16>>,
    ) -> Result<Self> {
        let mut seen = [false; MAX_CANDIDATES];
        let mut marks = Vec::new();
        for (group, rank) in groups.into_iter().zip(1..) {
            let before = marks.len();
            for candidate in group {
                match seen.get_mut(usize::from(candidate)) {
                    Some(seen @ false) => *seen = true,
                    _ => refuse!("the candidate at index {candidate} is repeated or out of range"),
                }
                marks.push(Mark { rank, candidate });
            }
            if marks.len() == before {
                refuse!("rank {rank} is empty");
            }
        }
        marks.sort_unstable();
        Ok(Self { marks })
    }

    /// One rank for each of `candidates`, as [`from_ranks`](Self::from_ranks) takes them.
    ///
    /// # Panics
    /// If a candidate beyond that number is ranked. A file's ballots always fit its header.
    pub fn to_ranks(&self, candidates: usize) -> Vec<u16> {
        let mut ranks = vec![0; candidates];
        for mark in &self.marks {
            ranks[usize::from(mark.candidate)] = mark.rank;
        }
        ranks
    }

    /// The groups of tied candidates, best first, each in ascending order.
    pub fn groups(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = u16>> {
        let groups = self.marks.chunk_by(|a, b| a.rank == b.rank);
        groups.map(|group| group.iter().map(|mark| mark.candidate))
    }

    /// How many candidates are ranked.
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// Whether the ballot is blank.
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Whether two candidates share a rank.
    pub fn has_ties(&self) -> bool {
        self.marks.last().is_some_and(|last| usize::from(last.rank) < self.marks.len())
    }

    /// The least number of candidates that a contest needs to hold this ranking.
    pub(crate) fn span(&self) -> usize {
        self.marks.iter().map(|mark| usize::from(mark.candidate) + 1).max().unwrap_or(0)
    }

    /// Takes sorted marks of distinct candidates, and says whether a gap had to be closed.
    pub(crate) fn from_sorted(mut marks: Vec<Mark>) -> (Self, bool) {
        let had_gap = close_gaps(&mut marks);
        (Self { marks }, had_gap)
    }
}

fn close_gaps(sorted: &mut [Mark]) -> bool {
    let mut had_gap = false;
    for (group, rank) in sorted.chunk_by_mut(|a, b| a.rank == b.rank).zip(1..) {
        had_gap |= group[0].rank != rank;
        group.iter_mut().for_each(|mark| mark.rank = rank);
    }
    had_gap
}

impl TryFrom<Vec<Vec<u16>>> for Ranking {
    type Error = crate::Error;

    fn try_from(groups: Vec<Vec<u16>>) -> Result<Self> {
        Self::from_groups(groups)
    }
}

impl From<Ranking> for Vec<Vec<u16>> {
    fn from(ranking: Ranking) -> Self {
        ranking.groups().map(Iterator::collect).collect()
    }
}
