//! One pass over a file, an item at a time.

use std::fmt;
use std::io::{BufReader, Cursor, Read};

use text_files::{Lines, Rows, excerpt};

use crate::column::Table;
use crate::error::{ErrorKind, Result};
use crate::item::trim;
use crate::line::{self, Found};
use crate::summary::{NoteKind, Summary};
use crate::{Error, ItemType, Options};

/// How much of a CSV file's start decides its delimiter.
const SAMPLE_BYTES: u64 = 64 << 10;

/// Reads a list once, from a file or a pipe, and holds only the current line.
///
/// It gives repeats as often as they occur, and so knows no limit on the count.
pub struct Reader<'a> {
    name: String,
    options: Options,
    lines: Lines<'a>,
    table: Option<Table>,
    summary: Summary,
    /// The current line's values, of which those before `position` have been given.
    values: String,
    position: usize,
    has_names: bool,
    line: u64,
    last_skipped: u64,
    item: Vec<u8>,
}

/// A canonical item, and where it stood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item<'a> {
    /// The canonical bytes.
    pub bytes: &'a [u8],
    /// The line, counted from 1.
    pub line: u64,
}

impl<'a> Reader<'a> {
    /// Starts reading. `name` labels the errors.
    ///
    /// # Errors
    /// If the input is unreadable or an archive, or lacks the column that was named.
    pub fn new(name: &str, input: impl Read + Send + 'a, options: &Options) -> Result<Self> {
        let (lines, table) = open(input, options).map_err(|error| error.in_file(name))?;
        Ok(Self {
            name: name.to_owned(),
            options: options.clone(),
            lines,
            table,
            summary: Summary::default(),
            values: String::new(),
            position: 0,
            has_names: false,
            line: 0,
            last_skipped: 0,
            item: Vec::new(),
        })
    }

    /// The next item, or `None` at the end.
    ///
    /// # Errors
    /// If a line is unreadable, not of the type, or too long. The error names the line.
    pub fn next_item(&mut self) -> Result<Option<Item<'_>>> {
        loop {
            match self.advance() {
                Ok(found) => {
                    return Ok(found.then_some(Item { bytes: &self.item, line: self.line }));
                }
                Err(error) if error.kind() == ErrorKind::Invalid && self.options.skip_invalid => {
                    if std::mem::replace(&mut self.last_skipped, self.line) != self.line {
                        self.summary.add(NoteKind::Skipped, self.line, || error.cause);
                    }
                }
                Err(error) => return Err(self.locate(error)),
            }
        }
    }

    /// What has been left out or judged so far.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        error.at(self.line).in_file(&self.name)
    }

    fn advance(&mut self) -> Result<bool> {
        let Options { item_type, max_length, .. } = self.options;
        loop {
            let rest = self.values[self.position..].trim_start();
            if rest.is_empty() {
                if self.next_line()? {
                    continue;
                }
                return Ok(false);
            }
            let end = if self.has_names { rest.find(char::is_whitespace) } else { None };
            let (value, after) = rest.split_at(end.unwrap_or(rest.len()));
            self.position = self.values.len() - after.len();
            // Outside a hosts entry, 0.0.0.0 shows that the list is of another type.
            let may_be_boilerplate =
                item_type == ItemType::Domain && (self.has_names || value != "0.0.0.0");
            if !(may_be_boilerplate && line::is_boilerplate(value)) {
                return item_type.read(value, max_length, &mut self.item).map(|()| true);
            }
        }
    }

    /// Loads the next line's values, which may be none.
    fn next_line(&mut self) -> Result<bool> {
        self.values.clear();
        (self.position, self.has_names) = (0, false);
        if !self.lines.advance_to_text()? {
            if let Some(line) = self.lines.fell_back_at()
                && self.summary.notes().iter().all(|note| note.kind != NoteKind::Encoding)
            {
                let message = "this is not UTF-8, so it was read as Windows-1252";
                self.summary.add(NoteKind::Encoding, line, || message.into());
            }
            return Ok(false);
        }
        self.line = self.lines.number();
        if self.holds_nothing() {
            return Ok(true);
        }
        if let Some(table) = &mut self.table {
            let cell = table.cell(&mut self.lines, &self.options, &mut self.summary)?;
            self.values.push_str(cell.unwrap_or(""));
            return Ok(true);
        }
        let text = trim(self.lines.current());
        match line::split(self.options.item_type, text)? {
            Found::Names(names) => {
                self.values.push_str(names);
                self.has_names = true;
            }
            Found::One("", "") => {}
            Found::One("", _) => {
                return Err(Error::invalid(format!(
                    "the first column of {} is empty",
                    excerpt(text)
                )));
            }
            Found::One(value, columns) => {
                if !columns.is_empty() && self.options.item_type.accepts(value) {
                    // They are not quoted, since they may be passwords.
                    let message = || format!("ignored the columns after {}", excerpt(value));
                    self.summary.add(NoteKind::ExtraColumns, self.line, message);
                }
                self.values.push_str(value);
            }
        }
        Ok(true)
    }

    /// Whether the current line is blank or a comment.
    fn holds_nothing(&mut self) -> bool {
        let (text, is_text) =
            (trim(self.lines.current()), self.options.item_type == ItemType::Text);
        if !is_text && self.table.is_none() {
            return text.is_empty() || line::is_comment(text);
        } else if !text.starts_with('#') || (is_text && self.options.keep_comments) {
            return text.is_empty();
        }
        // Text may be a hashtag, and a row may start with a number such as #12.
        let is_comment = line::is_plain_comment(text);
        if !is_comment {
            self.summary.add(NoteKind::LikeComments, self.line, || {
                format!("took {} for data, since no space follows the #", excerpt(text))
            });
        } else if is_text {
            let message = || format!("took {} for a comment", excerpt(text));
            self.summary.add(NoteKind::Comments, self.line, message);
        }
        is_comment
    }
}

fn open<'a>(
    mut input: impl Read + Send + 'a,
    options: &Options,
) -> Result<(Lines<'a>, Option<Table>)> {
    let Some(column) = &options.column else {
        return Ok((Lines::new(BufReader::new(input), options.encoding)?, None));
    };
    let mut sample = Vec::new();
    input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let rows = Rows::detect(&mut Lines::new(&sample[..], options.encoding)?);
    let mut lines = Lines::new(Cursor::new(sample).chain(BufReader::new(input)), options.encoding)?;
    let table = Table::start(rows, column, &mut lines)?;
    Ok((lines, Some(table)))
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("name", &self.name).finish_non_exhaustive()
    }
}
