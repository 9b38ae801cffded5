//! A table's headings and rows, before anything is known of what they hold.

use text_files::{DELIMITERS, Rows, heading_key};

use super::words::{Heading, Meaning, unguard};
use crate::error::{Error, Result, malformed, refuse, unclear};
use crate::parser::{Declared, Input, Metadata};
use crate::text::{digits, excerpt, excerpts, whole_number};
use crate::{Headings, Setting, TableOptions};

pub(super) struct BallotTable {
    pub(super) rows: Rows,
    pub(super) metadata: Metadata,
    pub(super) declared_ballots: Option<Declared>,
    /// One for each column.
    pub(super) headings: Vec<Heading>,
    /// The line of the headings, or else of the first row.
    pub(super) line: u64,
    first_ballot_line: u64,
    /// The row that ended the search for headings is a ballot, still to be read.
    has_pending_row: bool,
}

impl BallotTable {
    /// Reads up to the first ballot.
    pub(super) fn start(input: &mut Input, options: &TableOptions) -> Result<Self> {
        let mut table = Self::open(input, options)?;
        if options.headings == Headings::Absent {
            let width = Self::look_ahead(input, options, |table, ahead| {
                let mut width = 0;
                while table.advance(ahead)? {
                    let mut columns = 0..table.rows.width();
                    let last = columns.rfind(|&column| !table.rows.cell(column).is_empty());
                    width = width.max(last.map_or(0, |last| last + 1));
                }
                Ok(width)
            })?;
            table.headings = vec![Heading { text: String::new(), meaning: Meaning::Other }; width];
        }
        Ok(table)
    }

    /// Lends a second cursor at the first ballot. Its notes are dropped.
    pub(super) fn look_ahead<T>(
        input: &Input,
        options: &TableOptions,
        read: impl FnOnce(&mut Self, &mut Input) -> Result<T>,
    ) -> Result<T> {
        let mut ahead = Input::open(&input.file, false)?;
        let result = Self::open(&mut ahead, options).and_then(|mut at| read(&mut at, &mut ahead));
        result.map_err(|error| error.at(ahead.lines.number()))
    }

    fn open(input: &mut Input, options: &TableOptions) -> Result<Self> {
        let mut table = Self {
            rows: Rows::detect(&mut input.file.lines()?),
            metadata: Metadata::default(),
            declared_ballots: None,
            headings: Vec::new(),
            line: 0,
            first_ballot_line: options.first_ballot_line.unwrap_or(0),
            has_pending_row: options.headings == Headings::Absent,
        };
        table.find_first_row(input, options)?;
        table.line = input.lines.number();
        if !table.has_pending_row {
            let heading = |text: &str| Heading { text: text.into(), meaning: Meaning::of(text) };
            table.headings = table.rows.cells().map(heading).collect();
        }
        Ok(table)
    }

    fn find_first_row(&mut self, input: &mut Input, options: &TableOptions) -> Result<()> {
        while self.rows.advance(&mut input.lines)? {
            let first = self.rows.cell(0);
            let name = first.split(DELIMITERS).next().unwrap_or(first);
            let slot = match name.to_ascii_lowercase().as_str() {
                "# title" => Some(&mut self.metadata.title),
                "# kind" => Some(&mut self.metadata.kind),
                "# seats" => Some(&mut self.metadata.seats),
                "# withdrawn" => Some(&mut self.metadata.withdrawn),
                "# total ballots" => Some(&mut self.declared_ballots),
                _ => None,
            };
            if let Some(slot) = slot {
                if name != first {
                    refuse!("this row has another delimiter than the ballots have");
                }
                Declared::set(slot, input.lines.number(), &unguard(self.rows.cell(1)))?;
                continue;
            }
            let is_comment = first.starts_with('#') && Meaning::of(first) == Meaning::Other;
            let mut filled = self.rows.filled();
            match (options.headings, filled.next(), filled.next()) {
                (_, None, _) => continue,
                _ if first.starts_with("sep=") => continue,
                (Headings::Absent, ..) => return Ok(()),
                (Headings::Line(line), ..) if input.lines.number() >= line => return Ok(()),
                _ if is_comment => continue,
                (Headings::Line(_), ..) => {}
                (_, Some(only), None) if !matches!(Meaning::of(only), Meaning::Rank(_)) => {
                    if options.columns.iter().any(|column| heading_key(column) == heading_key(only))
                    {
                        return Ok(());
                    } else if whole_number(only).is_some() {
                        break;
                    }
                }
                _ => return Ok(()),
            }
            input.note("the text above the headings is ignored");
        }
        unclear!(
            [HeadingLine, NoHeadings],
            "expected a row of headings, parted by commas, semicolons or tabs"
        )
    }

    /// Moves to the next ballot's row, if there is one.
    pub(super) fn advance(&mut self, input: &mut Input) -> Result<bool> {
        while std::mem::take(&mut self.has_pending_row) || self.rows.advance(&mut input.lines)? {
            let first = self.rows.cell(0);
            if input.lines.number() < self.first_ballot_line {
                input.note("the rows above the first ballot are ignored");
            } else if self.rows.filled().next().is_none() {
                input.note("empty rows are skipped; a blank ballot needs a count or an id");
            } else if first.starts_with("# ") || first == "#" && self.rows.width() == 1 {
                input.note("rows that start with `# ` are skipped as comments");
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What to call a column.
    pub(super) fn label(&self, column: usize) -> String {
        match self.headings[column].text.as_str() {
            "" => format!("column {}", column + 1),
            text => text.to_owned(),
        }
    }

    /// The columns that the caller names, in that order and each once.
    pub(super) fn find(&self, names: &[String]) -> Result<Vec<usize>> {
        let (mut found, mut seen) = (Vec::new(), vec![false; self.headings.len()]);
        for name in names {
            let columns = self.find_one(name.trim())?;
            found.extend(columns.filter(|&column| !std::mem::replace(&mut seen[column], true)));
        }
        Ok(found)
    }

    fn find_one(&self, name: &str) -> Result<std::ops::Range<usize>> {
        let texts = || self.headings.iter().map(|heading| heading.text.as_str());
        let (first, last) = name.split_once('-').unwrap_or((name, name));
        let numbers = digits(first).zip(digits(last));
        let is_exact = numbers.is_some() || texts().any(|text| text == name);
        let matches = |text: &str| {
            if is_exact { text == name } else { heading_key(text) == heading_key(name) }
        };
        let mut headed = texts().enumerate().filter(|(_, text)| !text.is_empty() && matches(text));
        match (headed.next(), headed.next(), numbers) {
            (Some((column, _)), None, _) => Ok(column..column + 1),
            (Some(_), Some(_), _) => {
                refuse!("two columns are headed {}; give a number instead", excerpt(name))
            }
            (_, _, Some((first @ 1.., last))) if first <= last && last <= texts().len() as u64 => {
                Ok(first as usize - 1..last as usize)
            }
            _ => {
                let labels = (0..texts().len()).map(|column| self.label(column));
                refuse!("there is no column {}; there are {}", excerpt(name), excerpts(labels))
            }
        }
    }

    pub(super) fn heading_in_cell(&self, name: &str) -> Error {
        let (name, line) = (excerpt(name), self.line);
        let cause = format!("{name} is both a heading and a cell, so line {line} may be a ballot");
        malformed(cause).settled_by([Setting::NoHeadings])
    }
}
