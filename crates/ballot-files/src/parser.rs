//! What the four parsers share.

use text_files::Lines;

use crate::contest::seat_count;
use crate::error::{Error, ErrorKind, Result, over_limit, refuse};
use crate::input_file::InputFile;
use crate::ranking::Mark;
use crate::text::{clean_title, excerpt, number};
use crate::{Contest, Kind, MAX_CANDIDATES, Note, Ranking, TakenColumns};

/// A parser is run to its end in both passes. Its errors need a line only if it is not the current.
pub(crate) trait Parser: Send {
    /// Passes the next ballot's preferences to [`Input::mark`] and returns its count.
    fn next_ballot(&mut self, input: &mut Input) -> Result<Option<u64>>;

    /// Reads what follows the ballots, which came to `total`, and checks what the file declared.
    fn finish(&mut self, input: &mut Input, total: u64) -> Result<Contest>;
}

/// The text being parsed, the ballot being built and what the caller is to be told.
pub(crate) struct Input {
    pub(crate) file: InputFile,
    pub(crate) lines: Lines<'static>,
    pub(crate) notes: Vec<Note>,
    pub(crate) columns: Option<TakenColumns>,
    keep_first_of_repeats: bool,
    marks: Vec<Mark>,
    marked: Vec<bool>,
}

impl Input {
    pub(crate) fn open(file: &InputFile, keep_first_of_repeats: bool) -> Result<Self> {
        let (lines, marked) = (file.lines()?, vec![false; MAX_CANDIDATES]);
        let (notes, columns, marks) = Default::default();
        Ok(Self { file: file.clone(), lines, notes, columns, keep_first_of_repeats, marks, marked })
    }

    /// Notes something about the current line, unless the same has been said before.
    pub(crate) fn note(&mut self, message: &str) {
        self.note_at(self.lines.number(), message);
    }

    pub(crate) fn note_at(&mut self, line: u64, message: &str) {
        if self.notes.iter().all(|note| note.message != message) {
            self.notes.push(Note { line, message: message.to_owned() });
        }
    }

    /// Adds a preference, which the file spelled `spelling`. A candidate's best rank must come first.
    pub(crate) fn mark(&mut self, rank: usize, candidate: u16, spelling: &str) -> Result<()> {
        let Ok(rank) = u16::try_from(rank) else {
            return Err(over_limit(format!("the ballot has more than {} ranks", u16::MAX)));
        };
        if !std::mem::replace(&mut self.marked[usize::from(candidate)], true) {
            self.marks.push(Mark { rank, candidate });
        } else if self.keep_first_of_repeats {
            self.note("a candidate ranked twice keeps the better rank");
        } else {
            let cause = format!("the ballot ranks candidate {} twice", excerpt(spelling.trim()));
            return Err(Error::new(ErrorKind::RepeatedCandidate, cause));
        }
        Ok(())
    }

    /// Whether the ballot being built has no preferences.
    pub(crate) fn is_blank(&self) -> bool {
        self.marks.is_empty()
    }

    /// The preferences marked since the last call.
    pub(crate) fn take_ranking(&mut self) -> Ranking {
        self.marks.iter().for_each(|mark| self.marked[usize::from(mark.candidate)] = false);
        self.marks.sort_unstable();
        let (ranking, had_gap) = Ranking::from_sorted(self.marks.clone());
        self.marks.clear();
        if had_gap {
            self.note("where a rank is skipped, the later preferences move up");
        }
        ranking
    }
}

/// A value from a file's heading, with its line, to be checked once the rest is known.
pub(crate) struct Declared {
    pub(crate) line: u64,
    pub(crate) text: String,
}

impl Declared {
    /// Fills `slot`, which a file may do only once.
    pub(crate) fn set(slot: &mut Option<Self>, line: u64, text: &str) -> Result<()> {
        match slot.replace(Self { line, text: text.trim().to_owned() }) {
            Some(earlier) => refuse!("this was already stated on line {}", earlier.line),
            None => Ok(()),
        }
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        read(&self.text).map_err(|error| error.at(self.line))
    }

    /// Checks that the file holds as many `things` as it says.
    pub(crate) fn check(&self, found: u64, things: &str) -> Result<()> {
        let declared = self.read(|text| number(text, &format!("the number of {things}")))?;
        if declared != found {
            let hint = if found < declared { "; is it cut short?" } else { "" };
            let line = self.line;
            refuse!("the file has {found} {things}, but line {line} declares {declared}{hint}");
        }
        Ok(())
    }
}

/// The parts of a contest that PrefLib and CSV keep in comments.
#[derive(Default)]
pub(crate) struct Metadata {
    pub(crate) title: Option<Declared>,
    pub(crate) kind: Option<Declared>,
    pub(crate) seats: Option<Declared>,
    pub(crate) withdrawn: Option<Declared>,
}

impl Metadata {
    pub(crate) fn contest(&self, candidates: Vec<String>) -> Result<Contest> {
        let count = candidates.len();
        let mut contest = Contest::new("", candidates);
        if let Some(title) = &self.title {
            contest.title = title.read(clean_title)?;
        }
        if let Some(kind) = &self.kind {
            contest.kind = kind.read(|text| Kind::read(text, count))?;
        }
        if let Some(seats) = &self.seats {
            let read = |text: &str| seat_count(number(text, "the number of seats")?, count);
            contest.seats = Some(seats.read(read)?);
        }
        if let Some(withdrawn) = &self.withdrawn {
            withdrawn.read(|text| {
                text.split_whitespace().try_for_each(|number| contest.withdraw(number, count))
            })?;
        }
        Ok(contest)
    }
}
