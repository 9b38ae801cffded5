//! A file of plain ballots, and how it was understood.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use ballot_files::{BallotFile, Cells, Encoding, Format, Headings, Options, Overvote, Setting};
use safe_text::printable;
use serde_json::{Value, json};

use crate::console::Console;
use crate::failure::Failure;
use crate::files;

/// A pipe cannot be read twice, so it is held in memory.
const MAX_PIPED_BYTES: usize = 64 << 20;

#[derive(clap::Args)]
#[group(id = "ballot-file")]
pub(in crate::mix) struct Arguments {
    /// A BLT, PrefLib, CSV or JSON file, or - for standard input
    ballots: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

/// The flags that say how to read the file.
#[derive(clap::Args)]
pub(in crate::mix) struct Reading {
    /// The file's format: blt, preflib, csv or json [default: from its name or content]
    #[arg(long)]
    format: Option<Format>,
    /// The file's encoding, such as windows-1250 [default: UTF-8, or else Windows-1252]
    #[arg(long)]
    encoding: Option<Encoding>,
    /// Keep the best rank of a candidate whom a ballot ranks twice, instead of refusing the file
    #[arg(long)]
    keep_first_of_repeats: bool,
    #[command(flatten)]
    table: TableFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "CSV ballots")]
struct TableFlags {
    /// A column of preferences: its heading, its number or a range such as 4-9; may be repeated
    /// [default: by the headings]
    #[arg(long)]
    column: Vec<String>,
    /// A column that holds neither preferences nor counts; may be repeated
    #[arg(long, value_name = "COLUMN")]
    ignore_column: Vec<String>,
    /// The column that says how many ballots a row stands for [default: count, weight or the like]
    #[arg(long, value_name = "COLUMN")]
    count_column: Option<String>,
    /// The form's question to read, or its first words
    #[arg(long, value_name = "TEXT", conflicts_with = "column")]
    question: Option<String>,
    /// A candidate; repeat it for each [default: those in the headings or the cells]
    #[arg(long, value_name = "NAME")]
    candidate: Vec<String>,
    /// Pass over any name that is no --candidate, instead of refusing the file
    #[arg(long, requires = "candidate")]
    skip_write_ins: bool,
    /// What parts the names in a cell that holds a whole ranking
    #[arg(long, value_name = "CHARACTER")]
    separator: Option<char>,
    /// At the word overvote, skip that rank or end the ballot, instead of refusing the file
    #[arg(long, value_name = "skip|end")]
    overvote: Option<Overvote>,
    /// The file has no headings, and each row holds a ballot's names, favourite first
    #[arg(long, conflicts_with = "heading_line")]
    no_headings: bool,
    /// The line that has the headings [default: the first that is no title]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    heading_line: Option<u64>,
    /// The line of the first ballot [default: the one after the headings]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    first_ballot_line: Option<u64>,
}

impl Arguments {
    pub(in crate::mix) fn path(&self) -> &Path {
        files::name(&self.ballots)
    }

    pub(in crate::mix) fn read(&self, console: &Console) -> Result<BallotFile, Failure> {
        self.reading.read(&self.ballots, console)
    }
}

impl Reading {
    pub(in crate::mix) fn has_flags(&self) -> bool {
        self.options() != Options::default()
    }

    /// Checks the whole file, and says what was taken from it.
    pub(in crate::mix) fn read(
        &self,
        path: &Path,
        console: &Console,
    ) -> Result<BallotFile, Failure> {
        let file = self.open(path)?;
        let name = files::name(path).display();
        file.notes().iter().for_each(|note| console.note(format_args!("note: {name}: {note}")));
        if let Some(columns) = file.columns() {
            let cells = if columns.cells == Cells::Ranks { "ranks" } else { "names" };
            console.note(format_args!("Columns of {cells}: {}", listed(&columns.preferences)));
            if columns.count.is_some() {
                console
                    .note(format_args!("Column of counts: {}", listed(columns.count.as_slice())));
            }
        }
        console.note(format_args!("Candidates: {}", listed(&file.header().contest.candidates)));
        Ok(file)
    }

    fn open(&self, path: &Path) -> Result<BallotFile, Failure> {
        let options = self.options();
        let piped = if files::is_standard_input(path) {
            lattice_store::read_bounded(io::stdin(), MAX_PIPED_BYTES)
        } else if path.exists() && !path.is_file() && !path.is_dir() {
            let pipe = File::open(path).map_err(|error| Failure::io(path, &error))?;
            lattice_store::read_bounded(pipe, MAX_PIPED_BYTES)
        } else {
            return BallotFile::open(path, &options).map_err(with_flags);
        };
        let name = files::name(path).to_string_lossy();
        let bytes = piped.map_err(|error| Failure::from(error).about(&name))?;
        BallotFile::from_bytes(&name, &bytes, &options).map_err(with_flags)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.format = self.format;
        options.encoding = self.encoding;
        options.keep_first_of_repeats = self.keep_first_of_repeats;
        let (table, flags) = (&mut options.table, &self.table);
        table.headings = match flags.heading_line {
            Some(line) => Headings::Line(line),
            None if flags.no_headings => Headings::Absent,
            None => Headings::First,
        };
        table.first_ballot_line = flags.first_ballot_line;
        table.columns.clone_from(&flags.column);
        table.ignored_columns.clone_from(&flags.ignore_column);
        table.count_column.clone_from(&flags.count_column);
        table.question.clone_from(&flags.question);
        table.candidates.clone_from(&flags.candidate);
        table.skip_write_ins = flags.skip_write_ins;
        table.separator = flags.separator;
        table.overvote = flags.overvote;
        options
    }
}

/// What `--json` says of how a file was read.
pub(in crate::mix) fn reading(file: &BallotFile) -> Value {
    let header = file.header();
    json!({
        "format": header.format, "ballots": header.ballots, "ties": header.has_ties,
        "candidates": header.contest.candidates, "columns": file.columns(), "notes": file.notes(),
    })
}

fn listed(texts: &[String]) -> String {
    Vec::from_iter(texts.iter().map(|text| format!("`{}`", printable(text)))).join(", ")
}

fn with_flags(error: ballot_files::Error) -> Failure {
    if error.settings().is_empty() {
        return error.into();
    }
    let advice = error.settings().iter().map(|setting| match setting {
        Setting::NoHeadings => "--no-headings reads every row as a ballot's names",
        Setting::HeadingLine => {
            "--heading-line N and --first-ballot-line N choose among several rows of headings"
        }
        Setting::Columns => {
            "--column COLUMN takes only the columns that you give, by heading, number or range"
        }
        Setting::IgnoredColumns => "--ignore-column COLUMN leaves a column out",
        Setting::CountColumn => "--count-column COLUMN reads a column as numbers of ballots",
        Setting::Question => "--question TEXT reads one question",
        Setting::Candidates => "--candidate NAME, once for each, says who the candidates are",
        Setting::SkipWriteIns => "--skip-write-ins passes over any name that is no --candidate",
        Setting::Separator => "--separator CHARACTER reads a whole ranking from one cell",
        Setting::Overvote => "--overvote skip passes over that rank; --overvote end stops there",
    });
    Failure::input(advice.fold(error.to_string(), |text, advice| text + "\n  " + advice))
}
