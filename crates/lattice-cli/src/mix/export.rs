//! `lattice mix export`

use std::io;

use ballot_files::{ErrorKind, Format};
use tripwire_mixnet::audit::{Fault, Subject};
use tripwire_mixnet::{Audit, Verdict};

use super::show::REHEARSAL;
use super::style::profile_of;
use super::verdict::{Judged, reservations};
use super::verify::AuditArgs;
use super::with_progress;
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

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    if console.wants_json() && arguments.format.is_some_and(|format| format != Format::Json) {
        return Err(Failure::input("--json and --format ask for different formats"));
    }
    let board = &arguments.audit_args.board;
    let (copy, judged) = arguments.audit_args.judge(Audit::excuse_result_cosignatures, console)?;
    let (report, failure) = (judged.verdict.report(), judged.failure());
    let has_ballots = report.is_some() || is_wrong_result(&judged.verdict);
    let Some(Subject { manifest, fingerprint: Some(fingerprint), .. }) =
        judged.subject.as_ref().filter(|_| has_ballots)
    else {
        let refusal = format!("nothing is exported, as the verdict is {judged}");
        let failure = failure.expect("only `accept` is no failure");
        return Err(failure.saying(refusal).about(&board.location));
    };
    if board.fingerprint.is_none() {
        console.note(format_args!("note: this election's fingerprint is {fingerprint}"));
    }
    warn(&judged, console);
    let style = (manifest.terms().style.as_ref()).ok_or_else(|| {
        Failure::input("its messages are not ranked ballots").about(&board.location)
    })?;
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

    let read = |visit: &mut dyn FnMut(&[u8])| match report {
        Some(report) => Ok(report.read_messages(&copy, visit)?),
        None => with_progress(console, |progress| {
            let audit = Audit::new().fingerprint(*fingerprint).excuse_result_cosignatures();
            let verdict = audit.progress(progress).open_ballots(&copy, visit)?;
            let changed =
                || Failure::check("it changed while it was being read").about(&board.location);
            is_wrong_result(&verdict).then_some(()).ok_or_else(changed)
        }),
    };
    let (profile, spoilt) = profile_of(read, style, index, seats)?;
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

/// Every other rule then holds, so the last list has the true ballots.
fn is_wrong_result(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Blame(blame) if blame.fault == Fault::Result)
}

fn warn(judged: &Judged, console: &Console) {
    if judged.is_rehearsal() {
        console.note(REHEARSAL);
    }
    match &judged.verdict {
        Verdict::Qualified(report) => {
            console.note(format_args!("warning: the verdict is qualified: {}", reservations(report)))
        }
        Verdict::Blame(blame) => console.note(format_args!(
            "warning: {blame}\nThese are the true ballots from the last list, and not the posted ones."
        )),
        _ => {}
    }
    for auditor in judged.verdict.report().iter().flat_map(|report| &report.missing_cosigners) {
        console.note(format_args!(
            "warning: {auditor} has not cosigned the result, though every rule of the audit holds"
        ));
    }
}
