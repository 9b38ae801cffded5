//! What reading left out, and the judgements that it took.

use std::fmt;

/// What a reader did besides giving items. Show the notes to whoever supplied the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Summary {
    notes: Vec<Note>,
}

/// One judgement, with all the lines that it was applied to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Note {
    /// Which judgement.
    pub kind: NoteKind,
    /// The first line, counted from 1.
    pub line: u64,
    /// How many lines.
    pub count: u64,
    /// What happened on the first line, safe to write to a terminal.
    pub message: String,
}

/// The judgements that a reader reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum NoteKind {
    /// Lines were not of the type, and were skipped on request.
    Skipped,
    /// The text is not UTF-8, which made no difference to the items.
    Encoding,
    /// Columns after the item were ignored.
    ExtraColumns,
    /// Lines of a list of text were taken for comments.
    Comments,
    /// Lines of text or of CSV start with `#`, and were taken for data.
    LikeComments,
    /// A column chosen by number was taken to have a heading, or to have none.
    Heading,
    /// Rows have nothing in the column.
    EmptyCells,
    /// Lines are rules that block no whole name.
    LeftOut,
    /// Names that the file blocks were left out, because it also allows them.
    Allowed,
    /// Rows did not pass the filters.
    Filtered,
    /// A type column has one value in every row.
    RowType,
    /// This member of the JSON objects was taken.
    Member,
    /// Lines of bytes keep a carriage return or a byte-order mark.
    Marks,
}

impl Summary {
    /// At most one note of each kind, in the order in which they were made.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// How many lines were skipped because they were not of the type.
    pub fn skipped(&self) -> u64 {
        self.notes.iter().find(|note| note.kind == NoteKind::Skipped).map_or(0, |note| note.count)
    }

    pub(crate) fn add(&mut self, kind: NoteKind, line: u64, message: impl FnOnce() -> String) {
        match self.notes.iter_mut().find(|note| note.kind == kind) {
            Some(note) => note.count += 1,
            None => self.notes.push(Note { kind, line, count: 1, message: message() }),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, count, message, .. } = self;
        match (self.kind, count) {
            (NoteKind::Skipped, 1) => write!(f, "skipped 1 line, line {line}: {message}"),
            (NoteKind::Skipped, _) => {
                write!(f, "skipped {count} lines, the first line {line}: {message}")
            }
            (NoteKind::LeftOut | NoteKind::Filtered, 1) => {
                write!(f, "left out line {line}: {message}")
            }
            (NoteKind::LeftOut | NoteKind::Filtered, _) => {
                write!(f, "left out {count} lines, the first line {line}: {message}")
            }
            (_, 1) => write!(f, "line {line}: {message}"),
            _ => write!(f, "line {line} and {} more: {message}", count - 1),
        }
    }
}
