//! Finds one column's cell in each row of a CSV file.

use text_files::{Lines, Rows, excerpt, excerpts};

use crate::error::{Error, ErrorKind, Result};
use crate::item::trim;
use crate::line::is_plain_comment;
use crate::summary::{NoteKind, Summary};
use crate::{Column, ItemType, Options};

/// How many rows of titles may stand above the headings.
const MAX_TITLE_ROWS: usize = 50;

pub(crate) struct Table {
    rows: Rows,
    column: usize,
    /// Empty if there are none.
    headings: Vec<String>,
    /// With a column chosen by number, the first row may or may not hold headings.
    awaits_first_row: bool,
}

impl Table {
    /// With a column chosen by name, this reads up to the headings.
    pub(crate) fn start(rows: Rows, column: &Column, lines: &mut Lines<'_>) -> Result<Self> {
        let mut table = Self { rows, column: 0, headings: Vec::new(), awaits_first_row: false };
        match column {
            Column::Number(number) => {
                (table.column, table.awaits_first_row) = (number.get() - 1, true)
            }
            Column::Name(name) => table.find_headings(name, lines)?,
        }
        Ok(table)
    }

    fn find_headings(&mut self, name: &str, lines: &mut Lines<'_>) -> Result<()> {
        let (wanted, mut widest, mut titles) = (heading_key(name), (1, Vec::new()), 0);
        while titles < MAX_TITLE_ROWS && lines.advance_to_text()? {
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
            let mut found = (0..cells.len()).filter(|&at| heading_key(&cells[at]) == wanted);
            match (found.next(), found.next()) {
                (Some(column), None) => {
                    (self.column, self.headings) = (column, cells);
                    return Ok(());
                }
                (Some(_), Some(_)) => {
                    let cause =
                        format!("two columns are named {}; choose one by number", excerpt(name));
                    return Err(Error::new(ErrorKind::Options, cause).at(line));
                }
                _ if !is_comment && cells.len() > widest.1.len() => widest = (line, cells),
                _ => {}
            }
        }
        let (line, cells) = widest;
        let seen = match cells.iter().map(String::as_str).collect::<Vec<_>>() {
            cells if cells.is_empty() => "the file has no rows".to_owned(),
            cells => format!("this row has {}", excerpts(&cells)),
        };
        let cause = format!("no column is named {}: {seen}", excerpt(name));
        Err(Error::new(ErrorKind::Options, cause).at(line))
    }

    /// The cell of the row that starts on the current line, unless the row holds no item.
    pub(crate) fn cell(
        &mut self,
        lines: &mut Lines<'_>,
        options: &Options,
        summary: &mut Summary,
    ) -> Result<Option<&str>> {
        let line = lines.number();
        if self.awaits_first_row && lines.current().trim_matches('"').starts_with("sep=") {
            return Ok(None);
        }
        self.rows.read(lines)?;
        // Joined files repeat their headings, but a lone column of passwords can hold `password`.
        let may_be_item = options.item_type == ItemType::Text && self.headings.len() == 1;
        let repeats_headings = !may_be_item && self.rows.cells().eq(&self.headings);
        if repeats_headings || self.rows.filled().next().is_none() {
            return Ok(None);
        }
        self.check_width()?;
        let cell = trim(self.rows.cell(self.column));
        if std::mem::take(&mut self.awaits_first_row) {
            if options.item_type == ItemType::Text {
                summary.add(NoteKind::Heading, line, || {
                    format!(
                        "took {} for an item; if it is a heading, choose the column by name",
                        excerpt(cell)
                    )
                });
            } else if is_like_heading(cell) && !options.item_type.accepts(cell) {
                summary.add(NoteKind::Heading, line, || {
                    format!("took {} for a heading", excerpt(cell))
                });
                self.headings = self.rows.cells().map(str::to_owned).collect();
                return Ok(None);
            }
        }
        if cell.is_empty() {
            summary.add(NoteKind::EmptyCells, line, || "the cell is empty".into());
        }
        Ok(Some(cell).filter(|cell| !cell.is_empty()))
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

/// A heading without what its spellings differ in.
fn heading_key(cell: &str) -> String {
    let words =
        trim(cell).trim_start_matches('#').split(|c: char| c.is_whitespace() || "\"_-".contains(c));
    words.collect::<String>().to_lowercase()
}

/// Tells `SHA-256` and `e-mail` from a mistyped first item, which has to be refused.
fn is_like_heading(cell: &str) -> bool {
    cell.contains(|c: char| c.is_alphabetic())
        && !cell.contains(['.', ':', '@'])
        && cell.bytes().filter(u8::is_ascii_digit).count() <= 4
        && !cell.bytes().all(|byte| byte.is_ascii_hexdigit())
}
