//! `lattice mix verify`

use std::fmt;

use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::audit::{LayerKind, Report};
use tripwire_mixnet::{Audit, Verdict};

use super::input::evidence;
use super::observer::Observed;
use super::{conclude, unfinished};
use crate::console::Console;
use crate::failure::{Failure, Status};

/// Audit a board from public data alone
///
/// The verdict is accept (exit status 0), blame or damaged (1), or incomplete (4).
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix verify election --report audit.html")]
pub(super) struct Arguments {
    #[command(flatten)]
    board: Observed,
    #[command(flatten)]
    evidence: evidence::Files,
    #[command(flatten)]
    page: super::report::Destination,
}

/// The verdict, and the copy of the board that it is about.
pub(super) fn audit(
    board: &Observed,
    audit: Audit,
    console: &Console,
) -> Result<(Directory, Verdict), Failure> {
    let (copy, verdict) = board.examine(audit, console, |audit, archive| audit.verify(archive))?;
    if board.fingerprint.is_none() && matches!(verdict, Verdict::Accept(_)) {
        console.note(
            "note: anyone can make a board that verifies, so compare the fingerprint with the \
             announced one, or pass --fingerprint",
        );
    }
    Ok((copy, verdict))
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let shown = arguments.evidence.read()?;
    arguments.page.check(arguments.board.directory())?;
    let (copy, verdict) = audit(&arguments.board, shown.audit(), console)?;
    if let Verdict::Accept(report) = &verdict {
        shown.warn_of_ignored(report.manifest(), console);
    }
    match arguments.page.write(&verdict, &copy, arguments.board.fingerprint, console) {
        Ok(()) => print(&verdict, console),
        // The verdict may have taken hours.
        Err(failure) => {
            conclude(console, Shown(&verdict), &verdict, Some(&failure)).and(Err(failure))
        }
    }
}

pub(super) fn print(verdict: &Verdict, console: &Console) -> Result<Status, Failure> {
    conclude(console, Shown(verdict), verdict, failure(verdict).as_ref())
}

/// What any verdict but `accept` is to the command.
pub(super) fn failure(verdict: &Verdict) -> Option<Failure> {
    match verdict {
        Verdict::Accept(_) => None,
        Verdict::Blame(blame) => Some(Failure::check(blame)),
        Verdict::Damaged(damage) => Some(Failure::check(damage)),
        Verdict::Incomplete(waiting) => Some(unfinished(waiting)),
    }
}

/// A verdict as people read it.
pub(super) struct Shown<'a>(pub(super) &'a Verdict);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Verdict::Accept(report) => write_report(report, f),
            Verdict::Blame(blame) => {
                write!(f, "blame: {blame}")?;
                blame.records.iter().try_for_each(|id| write!(f, "\n  record {id}"))
            }
            Verdict::Damaged(damage) => {
                write!(f, "damaged: {damage}\nThis blames nobody, as the copy may be at fault.")
            }
            Verdict::Incomplete(waiting) => write!(f, "incomplete: {waiting}"),
        }
    }
}

fn write_report(report: &Report, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Report { fingerprint, suite, auditors, servers, tripwires, .. } = report;
    writeln!(f, "accept: every rule of the audit holds\n")?;
    writeln!(f, "Fingerprint  {fingerprint}")?;
    writeln!(f, "Suite        {suite}")?;
    writeln!(f, "Mixers       {auditors} auditor(s) and {servers} mix server(s)")?;
    writeln!(f, "Trip wires   {tripwires} from each auditor\n")?;

    let dropped = report.layers.iter().map(|layer| layer.rejected + layer.duplicates).sum();
    for (name, count) in [
        ("Voters on the roll", report.roll),
        ("Ballots posted", report.posted),
        ("  superseded", report.superseded),
        ("  dropped", dropped),
        ("  spoilt", report.spoilt),
        ("  blank", report.blank),
        ("  valid", report.valid),
    ] {
        writeln!(f, "{name:<20}{count:>10}")?;
    }

    writeln!(f, "\n{:<20}{:>10}{:>10}{:>12}  Counts", "Layer", "Inputs", "Rejected", "Duplicates")?;
    for layer in &report.layers {
        let name = match (layer.party, layer.kind) {
            (Some(party), _) => party.to_string(),
            (None, LayerKind::Gate) => "gate".to_owned(),
            (None, _) => "repetition".to_owned(),
        };
        let standing = if layer.kind == LayerKind::Main { "claimed" } else { "recomputed" };
        let (inputs, rejected, duplicates) = (layer.inputs, layer.rejected, layer.duplicates);
        writeln!(f, "{name:<20}{inputs:>10}{rejected:>10}{duplicates:>12}  {standing}")?;
    }

    write!(
        f,
        "\nWith one honest auditor, changes to ballots pass unnoticed with a chance of at most:"
    )?;
    for escape in &report.delta {
        let (changed, chance) = (escape.changed, escape.probability);
        match chance {
            ..1e-300 => write!(f, "\n{changed:>10} changed  1e-300")?,
            ..1e-3 => write!(f, "\n{changed:>10} changed  {chance:.1e}")?,
            _ => write!(f, "\n{changed:>10} changed  {chance:.4}")?,
        }
        if changed == report.unproven_drops {
            write!(f, "  (as many as the mix servers claim to have dropped)")?;
        }
    }
    Ok(())
}
