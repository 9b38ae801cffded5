//! The credential authority's list of voters.

mod columns;
mod details;
mod faults;
mod file;
mod mailbox;
mod reading;

use std::path::PathBuf;

use serde::{Serialize, Serializer};
use text_files::{Encoding, Rows, excerpt, excerpts};

pub(in crate::mix) use self::columns::{ListFlags, Purpose};
use self::columns::{Taken, VoterColumns};
use self::details::Details;
pub(in crate::mix) use self::details::NUMBER_COLUMN;
use self::faults::Faults;
pub(in crate::mix) use self::file::ListFile;
use super::folded;
use crate::console::Console;
use crate::failure::Failure;

#[derive(clap::Args)]
#[group(id = "voter-list")]
pub(in crate::mix) struct Arguments {
    /// A CSV file of the voters, or their e-mail addresses one a line (- for standard input)
    voters: PathBuf,
    #[command(flatten)]
    flags: ListFlags,
}

/// At least one voter, and no name or mailbox twice.
#[derive(Serialize)]
pub(in crate::mix) struct Voters {
    #[serde(flatten)]
    pub(in crate::mix) taken: Taken,
    /// One a line, since a string for each would take three times the memory.
    #[serde(rename = "voters", serialize_with = "as_lines")]
    spellings: String,
    #[serde(skip)]
    pub(in crate::mix) count: usize,
    #[serde(skip)]
    source: Source,
}

/// What it takes to read the rows again, which spares holding them.
struct Source {
    file: ListFile,
    encoding: Option<Encoding>,
    columns: VoterColumns,
    details: Details,
}

/// One voter's row.
pub(in crate::mix) struct Voter<'a> {
    /// Among the voters, from 0.
    pub(in crate::mix) place: usize,
    line: u64,
    row: &'a Rows,
    key: usize,
}

impl Voter<'_> {
    pub(in crate::mix) fn name(&self) -> &str {
        self.row.cell(self.key)
    }

    /// The cell in one of the [other columns](Voters::other_columns).
    pub(in crate::mix) fn detail(&self, column: usize) -> &str {
        if column == self.key { "" } else { self.row.cell(column) }
    }
}

const CHANGED: &str = "it changed while it was being read";

fn as_lines<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(text.lines())
}

impl Voters {
    /// The names from which credentials derive, which do not depend on how the file was saved.
    pub(in crate::mix) fn names(&self) -> Vec<String> {
        self.spellings().map(folded).collect()
    }

    /// The same as the file spells them.
    pub(in crate::mix) fn spellings(&self) -> impl Iterator<Item = &str> {
        self.spellings.lines()
    }

    /// The columns besides the voters', with headings that differ from the `reserved` ones.
    pub(in crate::mix) fn other_columns(&self, reserved: &[&str]) -> Vec<(usize, String)> {
        let Source { columns, details, .. } = &self.source;
        details.columns(columns.texts(), columns.key, reserved)
    }

    pub(in crate::mix) fn is_beyond_ascii(&self) -> bool {
        self.source.details.is_beyond_ascii
    }

    /// Reads the rows again, and makes sure that each still names the same voter.
    pub(in crate::mix) fn each(
        &self,
        mut visit: impl FnMut(Voter<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Source { file, encoding, columns, .. } = &self.source;
        let (mut names, mut faults, mut done) =
            (self.spellings().enumerate(), Faults::default(), Ok(()));
        file.each_row(*encoding, &mut faults, |line, row| {
            if line > columns.heading_line() {
                let key = columns.key_of(row);
                done = match names.next().filter(|&(_, name)| name == row.cell(key)) {
                    Some((place, _)) => visit(Voter { place, line, row, key }),
                    None => Err(file.refuse(CHANGED)),
                };
            }
            Ok(done.is_ok())
        })?;
        done.and(faults.require_none(&file.path))?;
        names.next().map_or(Ok(()), |_| Err(file.refuse(CHANGED)))
    }

    /// Says this of the voters at these places, which are sorted, each with their line.
    pub(in crate::mix) fn refuse(&self, places: &[usize], predicate: &str) -> Failure {
        let (file, mut faults) = (&self.source.file, Faults::default());
        let read = self.each(|voter| {
            if places.binary_search(&voter.place).is_ok() {
                faults.add(voter.line, format!("{} {predicate}", excerpt(voter.name())));
            }
            Ok(())
        });
        read.and(faults.require_none(&file.path)).err().unwrap_or_else(|| file.refuse(CHANGED))
    }

    pub(in crate::mix) fn describe(&self, console: &Console) {
        let (count, column) = (self.count, excerpt(&self.taken.column));
        console.note(format_args!("The list has {count} voter(s), told apart by {column}."));
        if !self.taken.ignored.is_empty() {
            console.note(format_args!("Not taken: {}.", excerpts(&self.taken.ignored)));
        }
    }
}

impl Arguments {
    pub(in crate::mix) fn read(
        &self,
        purpose: Purpose,
        console: &Console,
    ) -> Result<Voters, Failure> {
        let voters = self.flags.read(&ListFile::open(&self.voters)?, purpose)?;
        voters.describe(console);
        Ok(voters)
    }
}
