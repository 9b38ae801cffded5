//! Hands each line of text to the reader of its form, and turns the values into items.

mod column;
mod heading;
mod json;
mod line;
pub(crate) mod raw;
mod remarks;

use std::io::{BufReader, Cursor, Read};

use text_files::{DELIMITERS, Lines, Rows, excerpt};

use self::column::ItemColumn;
use crate::error::{Error, ErrorKind, Remedy, Result, ambiguous, invalid};
use crate::reading::Reading;
use crate::rule::{Rule, Rules, hosts};
use crate::text::{is_comment, is_plain_comment, trim};
use crate::{ItemType, NoteKind, Options};

/// How much of a table's start decides its form and its delimiter.
const SAMPLE_BYTES: u64 = 64 << 10;

pub(crate) struct Values<'a> {
    lines: Lines<'a>,
    table: Option<ItemColumn>,
    rules: Rules,
    /// The current line's values, of which those before `position` have been given.
    values: String,
    position: usize,
    has_names: bool,
    has_columns: bool,
}

impl<'a> Values<'a> {
    pub(crate) fn open(mut input: impl Read + Send + 'a, reading: &mut Reading) -> Result<Self> {
        let (column, encoding) = (reading.options.column.clone(), reading.options.encoding);
        let (mut sample, mut rows) = (Vec::new(), None);
        if column.is_some() {
            input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
            if !json::starts(&mut Lines::new(&sample[..], encoding)?) {
                rows = Some(Rows::detect(&mut Lines::new(&sample[..], encoding)?));
            }
        }
        let mut lines = Lines::new(BufReader::new(Cursor::new(sample).chain(input)), encoding)?;
        let start = |(rows, column)| ItemColumn::start(rows, column, &mut lines, reading);
        let table = rows.zip(column.as_ref()).map(start).transpose()?;
        let (rules, values) = Default::default();
        Ok(Self { lines, table, rules, values, position: 0, has_names: false, has_columns: false })
    }

    /// Replaces `item` with the next one, if there is one.
    pub(crate) fn next(&mut self, reading: &mut Reading, item: &mut Vec<u8>) -> Result<bool> {
        let Options { item_type, max_length, addresses, .. } = reading.options;
        loop {
            let rest = self.values[self.position..].trim_start();
            if rest.is_empty() {
                if self.next_line(reading)? {
                    continue;
                }
                return Ok(false);
            } else if self.position > 0 {
                reading.progress.count_name();
            }
            let end = if self.has_names { rest.find(char::is_whitespace) } else { None };
            let (value, after) = rest.split_at(end.unwrap_or(rest.len()));
            self.position = self.values.len() - after.len();
            // Outside a hosts entry, 0.0.0.0 shows that the list is of another type.
            let may_be_boilerplate =
                item_type == ItemType::Domain && (self.has_names || value != "0.0.0.0");
            if !(may_be_boilerplate && hosts::is_boilerplate(value)) {
                check_encoding(guess(&self.lines), item_type, value)?;
                item_type.read(value, max_length, addresses, item)?;
                if self.has_columns {
                    // They are not quoted, since they may be passwords.
                    let message = || format!("ignored the columns after {}", excerpt(value));
                    reading.note(NoteKind::ExtraColumns, message);
                }
                return Ok(true);
            }
        }
    }

    /// Loads the next line's values, which may be none.
    fn next_line(&mut self, reading: &mut Reading) -> Result<bool> {
        self.values.clear();
        (self.position, self.has_names, self.has_columns) = (0, false, false);
        if !reading.advance(&mut self.lines)? {
            return self.finish(reading).map(|()| false);
        }
        let (item_type, has_column) = (reading.options.item_type, reading.options.column.is_some());
        let (whole, is_text) = (self.lines.current(), item_type == ItemType::Text);
        let text = trim(whole);
        if holds_nothing(text, reading) {
            return Ok(true);
        }
        // In text, even what looks like a space at either end may be a letter of another encoding.
        if let Some(table) = &mut self.table {
            let cell = table.cell(&mut self.lines, reading)?.unwrap_or("");
            check_encoding(guess(&self.lines).filter(|_| is_text), item_type, cell)?;
            self.values.push_str(trim(cell));
        } else if has_column || (!is_text && json::is_object(text)) {
            json::read(text, reading, &mut self.values)?;
        } else if item_type == ItemType::Domain
            && let Some(rule) =
                self.rules.read(text, whole.starts_with([' ', '\t']), reading.line)?
        {
            self.has_names = true;
            apply(rule, text, guess(&self.lines), reading, &mut self.values)?;
        } else {
            check_encoding(guess(&self.lines).filter(|_| is_text), item_type, whole)?;
            let (value, has_columns) = first_column(text, reading)?;
            self.values.push_str(value);
            self.has_columns = has_columns;
        }
        Ok(true)
    }

    fn finish(&self, reading: &mut Reading) -> Result<()> {
        if let Some(line) = self.lines.fell_back_at()
            && reading.summary.notes().iter().all(|note| note.kind != NoteKind::Encoding)
        {
            let message = "this is not UTF-8, but every item is ASCII";
            reading.summary.add(NoteKind::Encoding, line, || message.into());
        }
        self.rules.finish(&reading.options)
    }
}

/// Whether a trimmed line is blank or a comment.
fn holds_nothing(text: &str, reading: &mut Reading) -> bool {
    let is_text = reading.options.item_type == ItemType::Text;
    if !is_text && reading.options.column.is_none() {
        return text.is_empty() || is_comment(text);
    } else if !text.starts_with('#') || (is_text && reading.options.keep_comments) {
        return text.is_empty();
    }
    // Text may be a hashtag, and a row may start with a number such as #12.
    let is_comment = is_plain_comment(text);
    if !is_comment {
        reading.note(NoteKind::LikeComments, || {
            format!("took {} for data, since no space follows the #", excerpt(text))
        });
    } else if is_text {
        reading.note(NoteKind::Comments, || format!("took {} for a comment", excerpt(text)));
    }
    is_comment
}

/// Adds the names that a rule blocks to `values`, and records those that it allows.
fn apply(
    rule: Rule<'_>,
    text: &str,
    guess: Option<&str>,
    reading: &mut Reading,
    values: &mut String,
) -> Result<()> {
    let reason = match rule {
        Rule::Nothing => return Ok(()),
        Rule::Blocks(names) => {
            values.push_str(&names);
            return Ok(());
        }
        Rule::Allows(names, reach, reason) => {
            check_encoding(guess, ItemType::Domain, &names)?;
            for (at, name) in names.split_whitespace().enumerate() {
                if at > 0 {
                    reading.progress.count_name();
                }
                if let Some(name) = reach.key(name) {
                    reading.exceptions.add(name, reach, reading.line)?;
                }
            }
            reason
        }
        Rule::Other(reason) => reason,
    };
    reading.note(NoteKind::LeftOut, || format!("{} {reason}", excerpt(text)));
    Ok(())
}

/// The line's value, and whether other columns follow it.
fn first_column<'t>(text: &'t str, reading: &mut Reading) -> Result<(&'t str, bool)> {
    let (value, columns) = line::split(&reading.options, text)?;
    if columns.is_empty() {
        return Ok((value, false));
    } else if heading::is_like_heading(value)
        && heading::is_vague(value, &reading.options)
        && text.split(DELIMITERS).any(heading::is_type_heading)
    {
        // Skipping these headings would pool the rows of every type.
        let cause = format!("{} heads a table with a type column", excerpt(text));
        return Err(ambiguous(cause, Remedy::Filters));
    } else if value.is_empty() {
        return Err(invalid(format!("the first column of {} is empty", excerpt(text))));
    }
    remarks::check(
        value,
        columns.split(DELIMITERS).map(|cell| cell.trim_matches([' ', '"'])),
        reading,
    )?;
    Ok((value, true))
}

/// What to suggest, if the encoding is only a guess.
fn guess(lines: &Lines<'_>) -> Option<&'static str> {
    lines
        .is_guess()
        .then(|| lines.fell_back_at().map_or("utf-16le or utf-16be", |_| "windows-1252"))
}

/// Refuses a value whose item would depend on a guess at the encoding.
fn check_encoding(guess: Option<&str>, item_type: ItemType, value: &str) -> Result<()> {
    let Some(guess) = guess else { return Ok(()) };
    let named = value.rsplit_once('<').filter(|_| item_type == ItemType::Email);
    if named.map_or(value, |(_, address)| address).is_ascii() {
        return Ok(());
    }
    let cause = format!(
        "{} is not ASCII, and the file is not UTF-8; name its encoding, such as {guess}",
        excerpt(value)
    );
    Err(Error::new(ErrorKind::Encoding, cause))
}
