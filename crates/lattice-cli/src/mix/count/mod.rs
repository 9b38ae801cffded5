//! `lattice mix count`

mod json;
mod text;

use std::borrow::Cow;
use std::path::Path;

use ballot_count::Outcome;
use clap::value_parser;
use serde_json::Value;
use tripwire_mixnet::Fingerprint;
use tripwire_mixnet::net::Location;
use tripwire_mixnet::ranked::BallotStyle;

use super::conclude;
use super::input::ballots::{self, Reading};
use super::opened::{Opened, contest_index};
use super::style::style_of;
use super::tally::Tally;
use super::verify::AuditArgs;
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::{self, refuse};

/// Print the winners and the rounds, for an election or for a file of ballots
///
/// A board is audited first, and the exit status is that of `lattice mix verify`. The count is
/// printed after accept (0), after qualified (5), and if only the posted result is wrong (1).
#[derive(clap::Args)]
#[command(
    mut_arg("location", |location| location.value_name("BOARD_OR_FILE").help(
        "The board's URL, an export of it, or a BLT, PrefLib, CSV or JSON file (- for standard input)"
    )),
    after_help = "\
Examples:
  lattice mix count election
  lattice mix count ballots.soi --seats 4"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    audit_args: AuditArgs,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten, next_help_heading = "A file of ballots")]
    reading: Reading,
}

/// What to count.
#[derive(clap::Args, Default)]
struct Choice {
    /// The number of seats to fill [default: the election's or the file's, or else 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    seats: Option<u16>,
    /// Count only this contest, from 1 [default: all]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    contest: Option<u16>,
}

/// A count, and what it rests on.
struct Results<'a> {
    tally: Tally,
    /// A plain file has no audit.
    board: Option<&'a Opened>,
    /// How a plain file was read.
    input: Option<Value>,
    /// Whether `--seats` made this another count than the election's.
    is_hypothetical: bool,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let Arguments { audit_args, choice, reading } = arguments;
    let location = &audit_args.board.location;
    match location {
        Location::Export(path) if !path.is_dir() && !audit_args.has_flags() => {
            count_file(path, reading, choice, console)
        }
        Location::Export(path) if path.is_file() || files::is_standard_input(path) => Err(refuse(
            path,
            "a file of ballots cannot be audited, so it takes no --fingerprint, --mirror, --full \
             or --evidence",
        )),
        _ if reading.has_flags() => Err(Failure::input(
            "--format and the other flags for reading go with a file of ballots, and not a board",
        )
        .about(location)),
        _ => count_board(audit_args, choice, console),
    }
}

/// Audits a board and prints its count, as `lattice mix count BOARD --fingerprint HEX` does.
#[expect(dead_code, reason = "`lattice demo booth` is to call it")]
pub(crate) fn print_count(
    location: Location,
    fingerprint: Option<Fingerprint>,
    console: &Console,
) -> Result<Status, Failure> {
    count_board(&AuditArgs::new(location, fingerprint), &Choice::default(), console)
}

fn count_board(
    audit_args: &AuditArgs,
    choice: &Choice,
    console: &Console,
) -> Result<Status, Failure> {
    let opened = Opened::audit(audit_args, "counted", console)?;
    let (style, only) = choice.apply(&opened.style)?;
    let seats = |style: &BallotStyle| {
        Vec::from_iter(style.contests.iter().map(|contest| contest.seats.unwrap_or(1)))
    };
    let results = Results {
        tally: Tally::of_messages(&style, only, |visit| opened.read(visit, console))?,
        board: Some(&opened),
        input: None,
        is_hypothetical: seats(&style) != seats(&opened.style),
    };
    conclude(console, &results, &results.to_json(), opened.judged.failure().as_ref())
}

fn count_file(
    path: &Path,
    reading: &Reading,
    choice: &Choice,
    console: &Console,
) -> Result<Status, Failure> {
    let file = reading.read(path, console)?;
    if file.header().ballots == 0 {
        return Err(refuse(path, "it holds no ballots"));
    }
    let tally = Tally::of_file(&choice.apply(&style_of(file.header()))?.0, &file)?;
    let question = &tally.questions[0];
    if let Outcome::Failed(limit) = question.count.outcome {
        return Err(refuse(path, limit));
    }
    if question.contest.seats.is_none() {
        console.note("note: the file states no seats, so it is counted for 1");
    }
    let input = Some(ballots::reading(&file));
    let results = Results { tally, board: None, input, is_hypothetical: false };
    conclude(console, &results, &results.to_json(), None)
}

impl Choice {
    /// The style with these seats, and the index of the one contest to count, if not all are.
    fn apply<'a>(
        &self,
        style: &'a BallotStyle,
    ) -> Result<(Cow<'a, BallotStyle>, Option<usize>), Failure> {
        if self.contest.is_none() && self.seats.is_none() {
            return Ok((Cow::Borrowed(style), None));
        }
        if self.contest.is_none() && style.contests.len() > 1 {
            return Err(Failure::input("--seats needs --contest, as the ballots have several"));
        }
        let (index, mut style) = (contest_index(style, self.contest)?, style.clone());
        let contest = &mut style.contests[index];
        let candidates = contest.candidates.len();
        if self.seats.is_some_and(|seats| usize::from(seats) > candidates) {
            return Err(Failure::input(format_args!("--seats must be from 1 to {candidates}")));
        }
        contest.seats = self.seats.or(contest.seats);
        Ok((Cow::Owned(style), Some(index)))
    }
}
