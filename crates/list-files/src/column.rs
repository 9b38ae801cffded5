//! Finds one column's cell in each row of a CSV file.

use text_files::{Lines, Rows, excerpt, excerpts};

use crate::error::{Error, ErrorKind, Result};
use crate::heading::{self, OneType, is_like_heading};
use crate::item::trim;
use crate::line::is_plain_comment;
use crate::state::State;
use crate::{Column, ItemType, NoteKind, Options, remarks};

/// How many rows of titles may stand above the headings.
const MAX_TITLE_ROWS: usize = 50;

pub(crate) struct Table {
    rows: Rows,
    column: usize,
    /// Empty if there are none.
    headings: Vec<String>,
    /// With a column chosen by number, the first row may or may not hold headings.
    awaits_first_row: bool,
    /// The column of each of the options' filters.
    filtered: Vec<usize>,
    /// A column that says what each row holds, if the user has not chosen by it.
    type_column: Option<(usize, OneType)>,
}

impl Table {
    /// With a column chosen by name, this reads up to the headings.
    pub(crate) fn start(
        rows: Rows,
        column: &Column,
        lines: &mut Lines<'_>,
        state: &mut State,
    ) -> Result<Self> {
        let mut table = Self {
            rows,
            column: 0,
            headings: Vec::new(),
            awaits_first_row: false,
            filtered: Vec::new(),
            type_column: None,
        };
        match column {
            Column::Number(number) => {
                (table.column, table.awaits_first_row) = (number.get() - 1, true)
            }
            Column::Name(name) => {
                table.find_headings(name, lines, state)?;
                table.find_other_columns(&state.options).map_err(|error| error.at(state.line))?;
            }
        }
        Ok(table)
    }

    fn find_headings(
        &mut self,
        name: &str,
        lines: &mut Lines<'_>,
        state: &mut State,
    ) -> Result<()> {
        let (mut widest, mut titles) = ((1, Vec::new()), 0);
        while titles < MAX_TITLE_ROWS && state.advance(lines)? {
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
        for filter in &options.filters {
            self.filtered.push(match &filter.column {
                Column::Number(number) => number.get() - 1,
                Column::Name(name) => position(name, &self.headings)?.ok_or_else(|| {
                    no_column(
                        name,
                        &self.headings,
                        "choose both columns by name, or both by number",
                    )
                })?,
            });
        }
        if self.headings.get(self.column).is_some_and(|own| heading::is_vague(own, options)) {
            let column = self.headings.iter().position(|other| heading::is_type_heading(other));
            let column = column.filter(|at| *at != self.column && !self.filtered.contains(at));
            self.type_column = column.map(|column| (column, OneType::default()));
        }
        Ok(())
    }

    /// The cell of the row that starts on the current line, untrimmed, unless the row holds no item.
    pub(crate) fn cell(
        &mut self,
        lines: &mut Lines<'_>,
        state: &mut State,
    ) -> Result<Option<&str>> {
        if self.awaits_first_row && lines.current().trim_matches('"').starts_with("sep=") {
            return Ok(None);
        }
        self.rows.read(lines)?;
        // Joined files repeat their headings, but a lone column of passwords can hold `password`.
        let may_be_item = state.options.item_type == ItemType::Text && self.headings.len() == 1;
        let repeats_headings = !may_be_item && self.rows.cells().eq(&self.headings);
        let is_empty = trim(self.rows.untrimmed(self.column)).is_empty();
        if repeats_headings || (is_empty && self.rows.filled().next().is_none()) {
            return Ok(None);
        }
        self.check_width()?;
        if std::mem::take(&mut self.awaits_first_row) && self.take_headings(state)? {
            return Ok(None);
        }
        let mut filters = state.options.filters.iter().zip(&self.filtered);
        if let Some((_, &at)) = filters.find(|(filter, at)| !filter.passes(self.rows.cell(**at))) {
            let message = || format!("column {} has {}", at + 1, excerpt(self.rows.cell(at)));
            state.note(NoteKind::Filtered, message);
            return Ok(None);
        }
        if is_empty {
            state.note(NoteKind::EmptyCells, || "the cell is empty".into());
            return Ok(None);
        }
        if let Some((at, one_type)) = &mut self.type_column {
            one_type.check(&self.headings[*at], self.rows.cell(*at), state)?;
        }
        let cell = self.rows.untrimmed(self.column);
        let others =
            (0..self.rows.width()).filter(|at| *at != self.column && !self.filtered.contains(at));
        remarks::check(cell, others.map(|at| self.rows.untrimmed(at)), state)?;
        Ok(Some(cell))
    }

    /// Says whether the first row holds headings, when the column was chosen by number.
    fn take_headings(&mut self, state: &mut State) -> Result<bool> {
        let cell = trim(self.rows.cell(self.column));
        if state.options.item_type == ItemType::Text {
            state.note(NoteKind::Heading, || {
                format!(
                    "took {} for an item; if it is a heading, choose the column by name",
                    excerpt(cell)
                )
            });
        } else if is_like_heading(cell) && !state.options.accepts(cell) {
            state.note(NoteKind::Heading, || format!("took {} for a heading", excerpt(cell)));
            self.headings = self.rows.cells().map(str::to_owned).collect();
        }
        self.find_other_columns(&state.options)?;
        Ok(!self.headings.is_empty())
    }

    /// A delimiter that lacks its quotes would shift the cells, or cut the item short.
    fn check_width(&self) -> Result<()> {
        let (width, headings) = (self.rows.width(), self.headings.len());
        if width <= self.column {
            let cause = format!(
                "the row, which starts {}, has no column {}",
                excerpt(self.rows.cell(0)),
                self.column + 1
            );
            Err(Error::invalid(cause))
        } else if headings > 0 && self.rows.cells().skip(headings).any(|cell| !cell.is_empty()) {
            Err(Error::invalid(format!(
                "the row has {width} cells, but only {headings} have headings"
            )))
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
    let seen = match row.iter().map(String::as_str).collect::<Vec<_>>() {
        cells if cells.is_empty() => if_empty.to_owned(),
        cells => format!("this row has {}", excerpts(&cells)),
    };
    Error::new(ErrorKind::Options, format!("no column is named {}: {seen}", excerpt(name)))
}
