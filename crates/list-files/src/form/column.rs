//! Finds one column's cell in each row of a CSV file.

use text_files::{Lines, Rows, excerpt, excerpts};

use super::heading::{self, is_like_heading};
use super::remarks;
use crate::error::{Error, ErrorKind, Result, invalid};
use crate::reading::Reading;
use crate::text::{is_plain_comment, trim};
use crate::{Column, ItemType, NoteKind, Options};

/// How many rows of titles may stand above the headings.
const MAX_TITLE_ROWS: usize = 50;

pub(crate) struct ItemColumn {
    rows: Rows,
    column: usize,
    /// Empty if there are none.
    headings: Vec<String>,
    /// With a column chosen by number, the first row may or may not hold headings.
    awaits_first_row: bool,
    /// The column of each of the options' filters.
    filtered: Vec<usize>,
    /// A column that says what each row holds, if the user has not chosen by it.
    type_column: Option<usize>,
}

impl ItemColumn {
    /// With a column chosen by name, this reads up to the headings.
    pub(crate) fn start(
        rows: Rows,
        column: &Column,
        lines: &mut Lines<'_>,
        reading: &mut Reading,
    ) -> Result<Self> {
        let mut table = Self {
            rows,
            column: 0,
            headings: Vec::new(),
            awaits_first_row: matches!(column, Column::Number(_)),
            filtered: Vec::new(),
            type_column: None,
        };
        match column {
            Column::Number(number) => table.column = number.get() - 1,
            Column::Name(name) => {
                table.find_headings(name, lines, reading)?;
                table
                    .find_other_columns(&reading.options)
                    .map_err(|error| error.at(reading.line))?;
            }
        }
        Ok(table)
    }

    fn find_headings(
        &mut self,
        name: &str,
        lines: &mut Lines<'_>,
        reading: &mut Reading,
    ) -> Result<()> {
        let (mut widest, mut titles) = ((1, Vec::new()), 0);
        while titles < MAX_TITLE_ROWS && reading.advance(lines)? {
            let (line, text) = (lines.number(), trim(lines.current()));
            // Many feeds put their headings in the last comment.
            let is_comment = is_plain_comment(text);
            let cells: Vec<String> = if is_comment {
                text.split(self.rows.delimiter()).map(str::to_owned).collect()
            } else {
                titles += 1;
                self.rows.read(lines)?;
                self.rows.cells().map(str::to_owned).collect()
            };
            if let Some(column) = position(name, &cells).map_err(|error| error.at(line))? {
                (self.column, self.headings) = (column, cells);
                return Ok(());
            } else if !is_comment && cells.len() > widest.1.len() {
                widest = (line, cells);
            }
        }
        Err(no_column(name, &widest.1, "the file has no rows").at(widest.0))
    }

    /// Finds the columns that choose rows, once the headings are known.
    fn find_other_columns(&mut self, options: &Options) -> Result<()> {
        let if_unheaded = "choose both columns by name, or both by number";
        for filter in &options.filters {
            self.filtered.push(match &filter.column {
                Column::Number(number) => number.get() - 1,
                Column::Name(name) => position(name, &self.headings)?
                    .ok_or_else(|| no_column(name, &self.headings, if_unheaded))?,
            });
        }
        if self.headings.get(self.column).is_some_and(|own| heading::is_vague(own, options)) {
            let column = self.headings.iter().position(|other| heading::is_type_heading(other));
            self.type_column = column.filter(|&at| self.is_other(at));
        }
        Ok(())
    }

    /// The cell of the row that starts on the current line, untrimmed, unless the row holds no item.
    pub(crate) fn cell(
        &mut self,
        lines: &mut Lines<'_>,
        reading: &mut Reading,
    ) -> Result<Option<&str>> {
        if self.awaits_first_row && lines.current().trim_matches('"').starts_with("sep=") {
            return Ok(None);
        }
        self.rows.read(lines)?;
        // Joined files repeat their headings, but a lone column of passwords can hold `password`.
        let may_be_item = reading.options.item_type == ItemType::Text && self.headings.len() == 1;
        let repeats_headings = !may_be_item && self.rows.cells().eq(&self.headings);
        let is_empty = trim(self.rows.untrimmed(self.column)).is_empty();
        if repeats_headings || (is_empty && self.rows.filled().next().is_none()) {
            return Ok(None);
        }
        self.check_width()?;
        if std::mem::take(&mut self.awaits_first_row) && self.take_headings(reading)? {
            return Ok(None);
        }
        let mut filters = reading.options.filters.iter().zip(&self.filtered);
        if let Some((_, &at)) = filters.find(|(filter, at)| !filter.passes(self.rows.cell(**at))) {
            let message = || format!("column {} has {}", at + 1, excerpt(self.rows.cell(at)));
            reading.note(NoteKind::Filtered, message);
            return Ok(None);
        }
        if is_empty {
            reading.note(NoteKind::EmptyCells, || "the cell is empty".into());
            return Ok(None);
        }
        if let Some(at) = self.type_column {
            heading::check_row_type(&self.headings[at], self.rows.cell(at), reading)?;
        }
        let cell = self.rows.untrimmed(self.column);
        let others = (0..self.rows.width()).filter(|&at| self.is_other(at));
        remarks::check(cell, others.map(|at| self.rows.untrimmed(at)), reading)?;
        Ok(Some(cell))
    }

    fn is_other(&self, column: usize) -> bool {
        column != self.column && !self.filtered.contains(&column)
    }

    /// Says whether the first row holds headings, when the column was chosen by number.
    fn take_headings(&mut self, reading: &mut Reading) -> Result<bool> {
        let cell = trim(self.rows.cell(self.column));
        if reading.options.item_type == ItemType::Text {
            reading.note(NoteKind::Heading, || {
                let cell = excerpt(cell);
                format!("took {cell} for an item; if it is a heading, choose the column by name")
            });
        } else if is_like_heading(cell) && !reading.options.accepts(cell) {
            reading.note(NoteKind::Heading, || format!("took {} for a heading", excerpt(cell)));
            self.headings = self.rows.cells().map(str::to_owned).collect();
        }
        self.find_other_columns(&reading.options)?;
        Ok(!self.headings.is_empty())
    }

    /// A delimiter that lacks its quotes would shift the cells, or cut the item short.
    fn check_width(&self) -> Result<()> {
        let (width, headings) = (self.rows.width(), self.headings.len());
        if width <= self.column {
            let (start, column) = (excerpt(self.rows.cell(0)), self.column + 1);
            Err(invalid(format!("the row, which starts {start}, has no column {column}")))
        } else if headings > 0 && self.rows.cells().skip(headings).any(|cell| !cell.is_empty()) {
            Err(invalid(format!("the row has {width} cells, but only {headings} have headings")))
        } else {
            Ok(())
        }
    }
}

fn position(name: &str, headings: &[String]) -> Result<Option<usize>> {
    let wanted = heading::key(name);
    let mut found = (0..headings.len()).filter(|&at| heading::key(&headings[at]) == wanted);
    match (found.next(), found.next()) {
        (first, None) => Ok(first),
        _ => {
            let cause = format!("two columns are named {}; choose one by number", excerpt(name));
            Err(Error::new(ErrorKind::Options, cause))
        }
    }
}

fn no_column(name: &str, row: &[String], if_empty: &str) -> Error {
    let seen =
        if row.is_empty() { if_empty.into() } else { format!("this row has {}", excerpts(row)) };
    Error::new(ErrorKind::Options, format!("no column is named {}: {seen}", excerpt(name)))
}
