//! What the first pass over a file learns.

use std::fmt;

use crate::{Contest, Format};

/// What a file is, and how many ballots it has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Header {
    /// The format that the file was read as.
    pub format: Format,
    /// The title, seats, candidates and withdrawals.
    pub contest: Contest,
    /// The sum of all counts, blank ballots included.
    pub ballots: u64,
    /// Whether any ballot gives two candidates the same rank.
    pub has_ties: bool,
}

/// How a CSV file's columns were taken. Each is called by its heading, or else `column N`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct TakenColumns {
    /// What the columns of preferences hold.
    pub cells: Cells,
    /// The columns of preferences, in order of candidate or of rank.
    pub preferences: Vec<String>,
    /// The column that says how many ballots a row stands for.
    pub count: Option<String>,
    /// All the others that have a heading.
    pub ignored: Vec<String>,
}

/// What a CSV file's columns of preferences hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Cells {
    /// Each column is a candidate's.
    Ranks,
    /// Each column is a rank's, or one column holds whole rankings.
    Names,
}

/// A judgement that the reader made, which whoever supplied the file should see.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Note {
    /// The first line that it applies to.
    pub line: u64,
    /// What was decided. It is safe to write to a terminal.
    pub message: String,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}
