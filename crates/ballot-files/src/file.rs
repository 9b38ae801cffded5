//! The two passes over a file.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fmt, path::Path};

use crate::error::{Error, ErrorKind, Result, changed};
use crate::input_file::{Content, InputFile};
use crate::kind::Shape;
use crate::parser::{Input, Parser};
use crate::text::too_many_ballots;
use crate::{
    Ballot, Contest, Format, Header, MAX_BALLOTS, Note, Options, TableOptions, TakenColumns, blt,
    csv, json, preflib,
};

/// A ballot file that has been checked from end to end.
#[derive(Clone, Debug)]
pub struct BallotFile {
    name: String,
    source: InputFile,
    options: Options,
    header: Header,
    columns: Option<TakenColumns>,
    notes: Vec<Note>,
    checksum: u64,
}

impl BallotFile {
    /// Reads and checks the whole file, keeping only its header.
    ///
    /// # Errors
    /// If the file is unreadable, malformed, ambiguous or over a limit. The error names the line.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        Self::check(&path.to_string_lossy(), Content::Path(path.to_owned()), options)
    }

    /// As [`open`](Self::open), for a file in memory. `name` gives the extension and labels errors.
    ///
    /// # Errors
    /// As for `open`.
    pub fn from_bytes(name: &str, bytes: &[u8], options: &Options) -> Result<Self> {
        Self::check(name, Content::Bytes(bytes.into()), options)
    }

    /// The format, the contest and the totals.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How a CSV file's columns were taken. Show them to the user, with the candidates.
    pub fn columns(&self) -> Option<&TakenColumns> {
        self.columns.as_ref()
    }

    /// The judgements that reading the file took, such as a guessed encoding. Show them to the user.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Reads the ballots in the file's order.
    ///
    /// They never exceed the header's candidates, total or ties, even if the file has changed. Any
    /// other change is reported by the last item, so read to the end before relying on them.
    ///
    /// # Errors
    /// If the file can no longer be read.
    pub fn ballots(&self) -> Result<Ballots<'_>> {
        let Header { format, contest, .. } = &self.header;
        let pass = Pass::start(&self.source, *format, &self.options, Some(contest));
        Ok(Ballots { file: self, pass: Some(pass.map_err(|error| error.in_file(&self.name))?) })
    }

    fn check(name: &str, content: Content, options: &Options) -> Result<Self> {
        let source = InputFile { content, encoding: options.encoding };
        Self::first_pass(name, source, options.clone()).map_err(|error| error.in_file(name))
    }

    fn first_pass(name: &str, source: InputFile, options: Options) -> Result<Self> {
        let format = match options.format.or_else(|| Format::from_path(name)) {
            Some(format) => format,
            None => Format::from_content(source.lines()?)?,
        };
        if format != Format::Csv && options.table != TableOptions::default() {
            let cause =
                format!("this is {format}, and columns and candidates are chosen only in CSV");
            return Err(Error::new(ErrorKind::Format, cause));
        }
        let mut pass = Pass::start(&source, format, &options, None)?;
        // The kind may follow the ballots, so each shape is kept with its first line.
        let (mut has_ties, mut shapes) = (false, BTreeMap::new());
        while let Some(ballot) = pass.next_ballot()? {
            has_ties |= ballot.ranking.has_ties();
            shapes.entry(Shape::of(&ballot.ranking)).or_insert(pass.input.lines.number());
        }
        let contest = pass.finish()?;
        let unfit =
            shapes.into_iter().filter_map(|(it, line)| Some((contest.kind.check(it).err()?, line)));
        if let Some((error, line)) = unfit.min_by_key(|&(_, line)| line) {
            return Err(error.at(line));
        }
        if let Some(line) = pass.input.lines.fell_back_at() {
            let message = "the text is not UTF-8 and was read as Windows-1252; \
                           name its encoding if the names look wrong";
            pass.input.note_at(line, message);
        }
        let mut notes = pass.input.notes;
        notes.sort_by_key(|note| note.line);
        let header = Header { format, contest, ballots: pass.total, has_ties };
        let (columns, checksum) = (pass.input.columns, pass.checksum.finish());
        Ok(Self { name: name.to_owned(), source, options, header, columns, notes, checksum })
    }
}

/// The second pass over a [`BallotFile`]. It ends after its first error.
pub struct Ballots<'a> {
    file: &'a BallotFile,
    pass: Option<Pass>,
}

impl Ballots<'_> {
    fn next_ballot(&mut self) -> Result<Option<Ballot>> {
        let Some(pass) = &mut self.pass else { return Ok(None) };
        let header = &self.file.header;
        let ballot = pass.next_ballot()?;
        let unchanged = match &ballot {
            Some(Ballot { ranking, .. }) => {
                pass.total <= header.ballots
                    && ranking.span() <= header.contest.candidates.len()
                    && (header.has_ties || !ranking.has_ties())
            }
            None => {
                pass.finish()? == header.contest && pass.checksum.finish() == self.file.checksum
            }
        };
        if !unchanged {
            return Err(changed());
        }
        Ok(ballot)
    }
}

impl Iterator for Ballots<'_> {
    type Item = Result<Ballot>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.next_ballot().map_err(|error| error.in_file(&self.file.name)).transpose();
        if !matches!(item, Some(Ok(_))) {
            self.pass = None;
        }
        item
    }
}

impl std::iter::FusedIterator for Ballots<'_> {}

impl fmt::Debug for Ballots<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ballots").field("file", &self.file.name).finish_non_exhaustive()
    }
}

struct Pass {
    input: Input,
    parser: Box<dyn Parser>,
    total: u64,
    /// Notices an edit between the passes. It is no defence against whoever can write the file.
    checksum: DefaultHasher,
}

impl Pass {
    /// `known` is what the first pass found.
    fn start(
        source: &InputFile,
        format: Format,
        options: &Options,
        known: Option<&Contest>,
    ) -> Result<Self> {
        fn boxed(parser: impl Parser + 'static) -> Box<dyn Parser> {
            Box::new(parser)
        }
        let mut input = Input::open(source, options.keep_first_of_repeats)?;
        let parser = match format {
            Format::Blt => blt::Reader::start(&mut input).map(boxed),
            Format::PrefLib => preflib::Reader::start(&mut input).map(boxed),
            Format::Csv => csv::Reader::start(&mut input, &options.table, known).map(boxed),
            Format::Json => json::Reader::start(&mut input).map(boxed),
        };
        let parser = parser.map_err(|error| error.at(input.lines.number()))?;
        Ok(Self { input, parser, total: 0, checksum: DefaultHasher::new() })
    }

    fn next_ballot(&mut self) -> Result<Option<Ballot>> {
        loop {
            let count = self.parser.next_ballot(&mut self.input);
            let line = self.input.lines.number();
            let Some(count) = count.map_err(|error| error.at(line))? else { return Ok(None) };
            let ballot = Ballot { ranking: self.input.take_ranking(), count };
            self.total = self.total.saturating_add(count);
            if self.total > MAX_BALLOTS {
                return Err(too_many_ballots().at(line));
            }
            if count > 0 {
                ballot.hash(&mut self.checksum);
                return Ok(Some(ballot));
            }
        }
    }

    fn finish(&mut self) -> Result<Contest> {
        let contest = self.parser.finish(&mut self.input, self.total);
        contest.map_err(|error| error.at(self.input.lines.number()))
    }
}
