//! `lattice mix export`

use std::io;

use ballot_files::{ErrorKind, Format, Kind};

use super::opened::{Opened, contest_index};
use super::style::{filed, profile_of};
use super::verify::AuditArgs;
use crate::console::Console;
use crate::failure::{Failure, Status};

/// Audit a board, and print its ballots, with equal rankings merged
///
/// The exit status is that of `lattice mix verify`. The ballots are printed after accept (0), after
/// qualified (5), and if only the posted result is wrong (1).
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  lattice mix export election --format blt --seats 4 > mixed.blt"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    audit_args: AuditArgs,
    /// blt, preflib, csv or json [default: the election's; json under --json; csv in place of blt
    /// for a contest that is not ranked]
    #[arg(long)]
    format: Option<Format>,
    /// The number of seats to write, which BLT needs [default: the manifest's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    seats: Option<u16>,
    /// Which contest to print, from 1, if the ballots have several
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    contest: Option<u16>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    if console.wants_json() && arguments.format.is_some_and(|format| format != Format::Json) {
        return Err(Failure::input("--json and --format ask for different formats"));
    }
    let opened = Opened::audit(&arguments.audit_args, "exported", console)?;
    let (style, failure) = (&opened.style, opened.judged.failure());
    let index = contest_index(style, arguments.contest)?;
    let source_format = style.source_format.parse().ok().filter(|_| !console.wants_json());
    let mut format = arguments.format.or(source_format).unwrap_or(Format::Json);
    let kind = filed(style.contests[index].kind);
    if format == Format::Blt && kind != Kind::Ranked {
        if arguments.format.is_some() {
            return Err(Failure::input(format_args!(
                "BLT holds only rankings, and this contest is `{kind}`, so a counting program could \
                 find another winner; use --format csv, json or preflib"
            )));
        }
        format = Format::Csv;
    }
    let mut seats = arguments.seats.or(style.contests[index].seats);
    if format == Format::Blt && seats.is_none() {
        console.note("warning: the election states no seats, so 1 is written; set it with --seats");
        seats = Some(1);
    }

    let (profile, spoilt) = profile_of(|visit| opened.read(visit, console), style, index, seats)?;
    let contest = profile.contest();
    let mut texts = contest.candidates.iter().chain([&contest.title]);
    if format == Format::Blt && texts.any(|text| text.contains('"')) {
        console.note("note: BLT cannot hold a \" within a name or title, so ' is written instead");
    }
    if spoilt > 0 {
        console.note(format_args!("note: {spoilt} spoilt ballot(s) are left out"));
    }
    console.stream(|out| {
        profile.write(format, out).map_err(|error| match error.kind() {
            ErrorKind::Io(kind) => io::Error::new(kind, error),
            _ => io::Error::other(error),
        })
    })?;
    failure.iter().for_each(|failure| console.error_object(failure));
    Ok(failure.as_ref().map_or(Status::Success, Failure::status))
}
