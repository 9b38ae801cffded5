//! `lattice mix export`

use std::io;

use ballot_files::{ErrorKind, Format};
use tripwire_mixnet::{Audit, Verdict};

use super::observer::Observed;
use super::style::profile_of;
use super::verify::{self, Shown};
use crate::console::Console;
use crate::failure::Failure;

/// Audit a board, and if it is accepted print its ballots, with equal rankings merged
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  lattice mix export election --format blt --seats 4 > mixed.blt"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    board: Observed,
    /// blt, preflib, csv or json [default: the input's format, or json under --json]
    #[arg(long)]
    format: Option<Format>,
    /// The number of seats to write, which BLT needs [default: the manifest's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    seats: Option<u16>,
    /// Which contest to print, from 1, if the ballots have several
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    contest: Option<u16>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    if console.wants_json() && arguments.format.is_some_and(|format| format != Format::Json) {
        return Err(Failure::input("--json and --format ask for different formats"));
    }
    let name = &arguments.board.location;
    let (copy, verdict) =
        verify::audit(&arguments.board, Audit::new().excuse_result_cosignatures(), console)?;
    let Verdict::Accept(report) = &verdict else {
        let refusal = format!("nothing is exported, as the verdict is {}", Shown(&verdict));
        let failure = verify::failure(&verdict).expect("only `accept` is no failure");
        return Err(failure.saying(refusal).about(name));
    };
    if arguments.board.fingerprint.is_none() {
        console.note(format_args!("note: this election's fingerprint is {}", report.fingerprint));
    }
    for auditor in &report.missing_cosigners {
        console.note(format_args!(
            "warning: {auditor} has not cosigned the result, though every rule of the audit holds"
        ));
    }
    let style = (report.manifest().terms().style.as_ref())
        .ok_or_else(|| Failure::input("its messages are not ranked ballots").about(name))?;
    let contests = style.contests.len();
    let index = match arguments.contest.map(usize::from) {
        None if contests == 1 => 0,
        Some(number) if number <= contests => number - 1,
        _ => return Err(Failure::input(format_args!("--contest must be from 1 to {contests}"))),
    };
    let source_format = style.source_format.parse().ok().filter(|_| !console.wants_json());
    let format = arguments.format.or(source_format).unwrap_or(Format::Json);
    let mut seats = arguments.seats.or(style.contests[index].seats);
    if format == Format::Blt && seats.is_none() {
        console.note("warning: the election states no seats, so 1 is written; set it with --seats");
        seats = Some(1);
    }

    let profile = profile_of(report, &copy, style, index, seats)?;
    let contest = profile.contest();
    let mut texts = contest.candidates.iter().chain([&contest.title]);
    if format == Format::Blt && texts.any(|text| text.contains('"')) {
        console.note("note: BLT cannot hold a \" within a name or title, so ' is written instead");
    }
    if report.spoilt > 0 {
        console.note(format_args!("note: {} spoilt ballot(s) are left out", report.spoilt));
    }
    console.stream(|out| {
        profile.write(format, out).map_err(|error| match error.kind() {
            ErrorKind::Io(kind) => io::Error::new(kind, error),
            _ => io::Error::other(error),
        })
    })
}
