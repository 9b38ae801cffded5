//! Lines to rows of cells.
//!
//! The `csv` crate never refuses a row: an unclosed quote makes the rest of the file one cell, and
//! `"2"1` becomes `21`. Here both are errors with a line, in bounded memory.

use std::fmt;

use crate::error::{Error, ErrorKind, Result};
use crate::{Lines, MAX_LINE_LEN, excerpt, take_quoted};

/// In rising order of preference: names hold commas far more often than they hold tabs.
pub const DELIMITERS: [char; 4] = ['|', ',', ';', '\t'];
const SAMPLE_LINES: usize = 50;
/// A spreadsheet's full width, which some pad every row to.
const MAX_COLUMNS: usize = 16_384;

/// The current row of a CSV file.
#[doc(alias = "CSV")]
pub struct Rows {
    delimiter: char,
    text: String,
    ends: Vec<usize>,
}

impl Rows {
    /// Takes the delimiter from Excel's `sep=` line, or else the one that most early lines have.
    pub fn detect(lines: &mut Lines<'_>) -> Self {
        let mut votes = DELIMITERS.map(|delimiter| (delimiter, 0));
        let (mut stated, mut in_quotes) = (None, false);
        for _ in 0..SAMPLE_LINES {
            // A fault is left for the real pass, which may meet an earlier one.
            if stated.is_some() || !lines.advance_to_text().unwrap_or(false) {
                break;
            }
            let line = lines.current();
            stated =
                line.trim_matches('"').strip_prefix("sep=").and_then(|rest| rest.chars().next());
            if line.starts_with('#') && !in_quotes {
                continue;
            }
            for (delimiter, lines) in &mut votes {
                let mut outside_quotes = line.split('"').skip(in_quotes.into()).step_by(2);
                *lines += usize::from(outside_quotes.any(|text| text.contains(*delimiter)));
            }
            // A quoted cell may span lines, but a stray quote in a title opens none.
            let opens_cell =
                |(at, _)| at == 0 || line[..at].trim_end_matches(' ').ends_with(DELIMITERS);
            if in_quotes || line.match_indices('"').any(opens_cell) {
                in_quotes ^= line.matches('"').count() % 2 == 1;
            }
        }
        let commonest = votes.into_iter().filter(|vote| vote.1 > 0).max_by_key(|vote| vote.1);
        let delimiter = stated.or(commonest.map(|vote| vote.0)).unwrap_or(',');
        Self { delimiter, text: String::new(), ends: Vec::new() }
    }

    /// What separates the cells.
    pub fn delimiter(&self) -> char {
        self.delimiter
    }

    /// The number of cells.
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// A trimmed cell, which is empty beyond the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.untrimmed(column).trim()
    }

    /// A cell with the space around it.
    pub fn untrimmed(&self, column: usize) -> &str {
        let start = column.checked_sub(1).and_then(|before| self.ends.get(before)).unwrap_or(&0);
        self.ends.get(column).map_or("", |&end| &self.text[*start..end])
    }

    /// Every cell, trimmed.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// The cells that are not empty.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// Moves to the next row, if there is one.
    pub fn advance(&mut self, lines: &mut Lines<'_>) -> Result<bool> {
        self.ends.clear();
        if !lines.advance_to_text()? {
            return Ok(false);
        }
        self.read(lines).map(|()| true)
    }

    /// Moves to the next row that holds anything, and gives the line on which it starts. Comments
    /// and Excel's `sep=` line are passed over, and need not close their quotes.
    pub fn advance_to_data(&mut self, lines: &mut Lines<'_>) -> Result<Option<u64>> {
        while lines.advance_to_text()? {
            let (line, start) = (lines.number(), lines.current().trim_start_matches([' ', '"']));
            // `#1042` may be a member's number, and `#,Name` a row of headings.
            if !(start.starts_with("# ") || start.trim_end() == "#" || start.starts_with("sep=")) {
                self.read(lines)?;
                if self.filled().next().is_some() {
                    return Ok(Some(line));
                }
            }
        }
        Ok(None)
    }

    /// Reads the row that starts on the current line.
    pub fn read(&mut self, lines: &mut Lines<'_>) -> Result<()> {
        self.text.clear();
        self.ends.clear();
        let first_line = lines.number();
        let mut in_quotes =
            self.split(lines.current(), false).map_err(|error| error.at(first_line))?;
        while in_quotes {
            self.text.push('\n');
            if self.text.len() > MAX_LINE_LEN || !lines.advance()? {
                return Err(
                    Error::new(ErrorKind::Malformed, "the quote is never closed").at(first_line)
                );
            }
            in_quotes = self.split(lines.current(), true).map_err(|error| error.at(first_line))?;
        }
        Ok(())
    }

    /// Adds a line's cells to the row, and says whether the line ends inside quotes.
    fn split(&mut self, mut rest: &str, mut in_quotes: bool) -> Result<bool> {
        loop {
            if let Some(inside) = rest.trim_start_matches(' ').strip_prefix('"')
                && !in_quotes
            {
                (rest, in_quotes) = (inside, true);
            }
            if in_quotes {
                let Some(after) = take_quoted(rest, &mut self.text) else { return Ok(true) };
                rest = after;
            }
            let (plain, next) = match rest.split_once(self.delimiter) {
                Some((plain, next)) => (plain, Some(next)),
                None => (rest, None),
            };
            if std::mem::take(&mut in_quotes) && !plain.trim().is_empty() {
                let cause = format!("{} follows a closing quote", excerpt(plain));
                return Err(Error::new(ErrorKind::Malformed, cause));
            }
            if self.ends.len() == MAX_COLUMNS {
                let cause = format!("the row has more than {MAX_COLUMNS} cells");
                return Err(Error::new(ErrorKind::Limit, cause));
            }
            self.text.push_str(plain);
            self.ends.push(self.text.len());
            let Some(next) = next else { return Ok(false) };
            rest = next;
        }
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("delimiter", &self.delimiter).finish_non_exhaustive()
    }
}
