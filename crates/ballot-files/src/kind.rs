//! Whether ballots rank candidates or only choose them.

use std::fmt;

use crate::Ranking;
use crate::error::{Result, refuse};
use crate::text::excerpt;

/// What a contest asks of a voter. A blank ballot is always allowed.
///
/// A ballot that chooses gives each of its candidates rank 1. Read as a ranking with ties it could
/// elect someone else, so a file states any kind but `Ranked`, in the words of `Display`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
pub enum Kind {
    /// An order of preference.
    #[default]
    Ranked,
    /// Some of the candidates.
    Choose {
        /// The fewest, from 1.
        min: u16,
        /// The most.
        max: u16,
    },
    /// One of two answers.
    YesNo,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ranked => write!(f, "ranked"),
            Self::Choose { min, max } => write!(f, "choose {min} to {max}"),
            Self::YesNo => write!(f, "yes-no"),
        }
    }
}

impl Kind {
    pub(crate) fn read(text: &str, candidates: usize) -> Result<Self> {
        let choose = |min: &str, max: &str| {
            Some(Self::Choose { min: min.parse().ok()?, max: max.parse().ok()? })
        };
        let kind = match text.to_lowercase().split_whitespace().take(5).collect::<Vec<_>>()[..] {
            ["ranked"] => Some(Self::Ranked),
            ["yes-no"] => Some(Self::YesNo),
            ["choose", min, "to", max] => choose(min, max),
            _ => None,
        };
        let Some(kind) = kind else {
            refuse!("the kind is `ranked`, `yes-no` or `choose MIN to MAX`, not {}", excerpt(text));
        };
        kind.validate(candidates).map(|()| kind)
    }

    pub(crate) fn validate(self, candidates: usize) -> Result<()> {
        let fits = match self {
            Self::Ranked => true,
            Self::Choose { min, max } => 1 <= min && min <= max && usize::from(max) <= candidates,
            Self::YesNo => candidates == 2,
        };
        if !fits {
            refuse!("the kind `{self}` does not fit {candidates} candidates");
        }
        Ok(())
    }

    pub(crate) fn check(self, ballot: Shape) -> Result<()> {
        let (min, max) = match self {
            Self::Ranked => return Ok(()),
            Self::Choose { min, max } => (min.into(), max.into()),
            Self::YesNo => (1, 1),
        };
        if ballot.is_ordered {
            refuse!("a ballot has a rank beyond 1, but the contest is `{self}`");
        } else if ballot.chosen > 0 && !(min..=max).contains(&ballot.chosen) {
            refuse!("a ballot chooses {}, but the contest is `{self}`", ballot.chosen);
        }
        Ok(())
    }
}

/// All that a kind asks of a ballot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape {
    chosen: usize,
    is_ordered: bool,
}

impl Shape {
    pub(crate) fn of(ranking: &Ranking) -> Self {
        Self { chosen: ranking.len(), is_ordered: ranking.groups().nth(1).is_some() }
    }
}
