//! What the parts of a reader share, whatever the file's form.

mod exceptions;
mod progress;

use text_files::{Lines, excerpt};

use self::exceptions::Exceptions;
use self::progress::Progress;
use crate::error::Result;
use crate::{NoteKind, Options, Summary};

pub(crate) struct Reading {
    pub(crate) options: Options,
    pub(crate) summary: Summary,
    pub(crate) progress: Progress,
    pub(crate) exceptions: Exceptions,
    /// The line on which the current entry starts.
    pub(crate) line: u64,
    /// Whether a number beside an address could not be its prefix length.
    pub(crate) has_counts: bool,
    /// What the first row has in the column that says what each row holds.
    pub(crate) row_type: Option<String>,
    /// The member of the JSON objects that was taken, if the user named none.
    pub(crate) member: Option<String>,
}

impl Reading {
    pub(crate) fn new(options: Options) -> Self {
        let (summary, progress, exceptions, row_type, member) = Default::default();
        Self {
            options,
            summary,
            progress,
            exceptions,
            line: 0,
            has_counts: false,
            row_type,
            member,
        }
    }

    pub(crate) fn note(&mut self, kind: NoteKind, message: impl FnOnce() -> String) {
        self.summary.add(kind, self.line, message);
    }

    /// Moves to the next line that is not blank, if there is one.
    pub(crate) fn advance(&mut self, lines: &mut Lines<'_>) -> Result<bool> {
        while lines.advance()? {
            self.progress.reach(lines.number(), lines.offset())?;
            if !lines.current().trim_start().is_empty() {
                self.line = lines.number();
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether an exception takes this item back, which is then noted.
    pub(crate) fn withdraws(&mut self, item: &[u8]) -> bool {
        let line = if self.exceptions.is_empty() { None } else { self.exceptions.line_of(item) };
        let Some(line) = line else { return false };
        self.summary.add(NoteKind::Allowed, line, || {
            let name = excerpt(&String::from_utf8_lossy(item));
            format!("left out {name}, which another line blocks but this one allows")
        });
        true
    }
}
