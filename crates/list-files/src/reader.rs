//! One pass over a file, an item at a time.

use std::fmt;
use std::io::{BufReader, Read};

use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::form::Values;
use crate::form::raw::RawLines;
use crate::reading::Reading;
use crate::summary::{NoteKind, Summary};
use crate::{ItemType, Options};

/// Reads a list once, from a file or a pipe, and holds only the current line and the names that
/// the file allows.
///
/// It gives repeats as often as they occur, and so knows no limit on the count. It cannot take an
/// item back, so it refuses a blocklist that allows a name after it has blocked one.
pub struct Reader<'a> {
    name: String,
    form: Form<'a>,
    pub(crate) reading: Reading,
    item: Vec<u8>,
    last_skipped: u64,
    /// What would have read the first line that was skipped.
    first_remedy: Option<Remedy>,
}

enum Form<'a> {
    Text(Box<Values<'a>>),
    Bytes(RawLines<'a>),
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
    /// If the options clash, or the input is unreadable, an archive, or lacks a column that was named.
    pub fn new(name: &str, input: impl Read + Send + 'a, options: &Options) -> Result<Self> {
        options.check()?;
        let mut reading = Reading::new(options.clone());
        let form = if options.item_type == ItemType::Bytes {
            Form::Bytes(RawLines::new(BufReader::new(input)))
        } else {
            let values = Values::open(input, &mut reading).map_err(|error| error.in_file(name))?;
            Form::Text(Box::new(values))
        };
        let name = name.to_owned();
        Ok(Self { name, form, reading, item: Vec::new(), last_skipped: 0, first_remedy: None })
    }

    /// The next item, or `None` at the end.
    ///
    /// # Errors
    /// If a line is unreadable, ambiguous, not of the type or past a limit, or if every entry was
    /// skipped. The error names the line. Discard the earlier items, which a fault in the encoding
    /// or an exception puts in doubt.
    pub fn next_item(&mut self) -> Result<Option<Item<'_>>> {
        if self.next_candidate()?.is_some() {
            self.reading.progress.mark();
            self.reading.exceptions.is_too_late = true;
            return Ok(Some(Item { bytes: &self.item, line: self.reading.line }));
        } else if !self.reading.exceptions.is_too_late {
            self.check_empty()?;
        }
        Ok(None)
    }

    /// What has been left out or judged so far.
    pub fn summary(&self) -> &Summary {
        &self.reading.summary
    }

    /// The next item, which a later exception may take back.
    pub(crate) fn next_candidate(&mut self) -> Result<Option<&[u8]>> {
        let Self { form, reading, item, .. } = self;
        let error = loop {
            let found = match form {
                Form::Text(values) => values.next(reading, item),
                Form::Bytes(lines) => lines.next(reading, item),
            };
            match found {
                Ok(true) if reading.withdraws(item) => {}
                Ok(found) => return Ok(found.then_some(&item[..])),
                Err(error)
                    if error.kind() == ErrorKind::Invalid && reading.options.skip_invalid =>
                {
                    if self.last_skipped == 0 {
                        self.first_remedy = error.remedy();
                    }
                    if std::mem::replace(&mut self.last_skipped, reading.line) != reading.line {
                        reading.note(NoteKind::Skipped, || error.cause().to_owned());
                    }
                }
                Err(error) => break error,
            }
        };
        Err(error.at(reading.line).in_file(&self.name))
    }

    /// A file without items may be empty, but must not have been read in the wrong way.
    pub(crate) fn check_empty(&self) -> Result<()> {
        use NoteKind::{Allowed, EmptyCells, Filtered, LeftOut, Skipped};
        let first_of = |kind| self.summary().notes().iter().find(|note| note.kind == kind);
        let losses = [Skipped, Allowed, LeftOut, Filtered, EmptyCells];
        let Some(note) = losses.into_iter().find_map(first_of) else { return Ok(()) };
        let cause = format!("{}; every entry was skipped, so no item is left", note.message);
        let error = Error::new(ErrorKind::AllSkipped, cause).settled_by(self.first_remedy);
        Err(error.at(note.line).in_file(&self.name))
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        error.at(self.reading.line).in_file(&self.name)
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("name", &self.name).finish_non_exhaustive()
    }
}
