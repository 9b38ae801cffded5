//! What a caller can tell the reader.

use std::str::FromStr;

use crate::error::{Error, Result, refuse};
use crate::text::excerpt;
use crate::{Encoding, Format};

/// Overrides for reading. By default, everything is worked out from the file.
///
/// ```
/// let mut options = ballot_files::Options::default();
/// options.format = Some("csv".parse()?);
/// options.encoding = Some("iso-8859-2".parse()?);
/// options.table.question = Some("Treasurer".into());
/// # Ok::<(), ballot_files::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The format, whatever the extension and the content suggest.
    pub format: Option<Format>,
    /// The encoding of a file that has no byte-order mark.
    pub encoding: Option<Encoding>,
    /// Keep the best rank of a candidate whom a ballot ranks twice, instead of refusing the file.
    pub keep_first_of_repeats: bool,
    /// How to read CSV. A file in another format is refused if any of these is set.
    pub table: TableOptions,
}

/// What a CSV file may leave in doubt.
///
/// A column is named by its heading, or else by its number from 1 or a range such as `4-9`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableOptions {
    /// Where the headings are.
    pub headings: Headings,
    /// The line of the first ballot, if other rows follow the headings.
    pub first_ballot_line: Option<u64>,
    /// The columns that hold the preferences. The others are ignored, but for the counts.
    pub columns: Vec<String>,
    /// Columns that hold neither preferences nor counts.
    pub ignored_columns: Vec<String>,
    /// The column that says how many ballots a row stands for.
    pub count_column: Option<String>,
    /// The question to read, or its first words, where headings are `Question [answer]`.
    pub question: Option<String>,
    /// All the candidates. Headings and cells match them whatever their case and punctuation.
    pub candidates: Vec<String>,
    /// Pass over a name that is not among `candidates`, instead of refusing the file.
    pub skip_write_ins: bool,
    /// What parts the names in a cell that holds a whole ranking.
    pub separator: Option<char>,
    /// What the word `overvote` does. Without a rule, the file is refused.
    pub overvote: Option<Overvote>,
}

/// Where a table's headings are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Headings {
    /// In the first row that is not a title or a comment.
    #[default]
    First,
    /// On this line, counted from 1.
    Line(u64),
    /// Nowhere: every row is a ballot's names, favourite first.
    Absent,
}

/// What becomes of a rank that a voter gave to several candidates, where the file does not say
/// which. It parses from `skip` or `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overvote {
    /// The later preferences move up.
    Skip,
    /// The later preferences are dropped.
    End,
}

impl FromStr for Overvote {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "skip" => Ok(Self::Skip),
            "end" => Ok(Self::End),
            _ => refuse!("{} is neither skip nor end", excerpt(name)),
        }
    }
}
