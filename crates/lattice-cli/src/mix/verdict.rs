//! A verdict as people and programs read it.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;
use safe_text::printable;
use serde::Serialize;
use tripwire_mixnet::archive::Archive;
use tripwire_mixnet::audit::{Assurance, ContestReport, LayerKind, Report, Subject};
use tripwire_mixnet::ranked::{Contest, Kind};
use tripwire_mixnet::{Error, Verdict};

use super::figures::{AtMost, Risk};
use super::show::REHEARSAL;
use super::tally::turnout;
use super::{conclude, unfinished};
use crate::console::{Console, table};
use crate::failure::{Failure, Status};

/// A verdict, with the election that it is about.
#[derive(Serialize)]
pub(super) struct Judged {
    #[serde(flatten)]
    pub(super) verdict: Verdict,
    #[serde(skip)]
    pub(super) subject: Option<Subject>,
    /// A report has this member already.
    #[serde(skip_serializing_if = "Option::is_none")]
    rehearsal: Option<bool>,
}

impl Judged {
    pub(super) fn new(verdict: Verdict, archive: &dyn Archive) -> Result<Self, Error> {
        let (subject, rehearsal) = match (verdict.report(), &verdict) {
            (Some(report), _) => (Some(report.subject()), None),
            // Nothing in a damaged copy is known to be the election's.
            (None, Verdict::Damaged(_)) => (None, None),
            (None, _) => {
                let subject = Subject::read(archive)?;
                let rehearsal = subject.manifest.terms().rehearsal;
                (Some(subject), Some(rehearsal))
            }
        };
        Ok(Self { verdict, subject, rehearsal })
    }

    pub(super) fn is_rehearsal(&self) -> bool {
        self.subject.as_ref().is_some_and(|subject| subject.manifest.terms().rehearsal)
    }

    /// The verdict in one word.
    pub(super) fn name(&self) -> &'static str {
        match self.verdict {
            Verdict::Accept(_) => "accept",
            Verdict::Qualified(_) => "qualified",
            Verdict::Blame(_) => "blame",
            Verdict::Damaged(_) => "damaged",
            Verdict::Incomplete(_) => "incomplete",
        }
    }

    /// The verdict and its reason.
    pub(super) fn headline(&self) -> String {
        let (name, holds) = (self.name(), "every rule of the audit holds");
        match &self.verdict {
            Verdict::Accept(_) => format!("{name}: {holds}"),
            Verdict::Qualified(report) => format!("{name}: {holds}, but {}", reservations(report)),
            Verdict::Blame(blame) => format!("{name}: {blame}"),
            Verdict::Damaged(damage) => format!("{name}: {damage}"),
            Verdict::Incomplete(waiting) => format!("{name}: {waiting}"),
        }
    }

    /// What any verdict but `accept` is to the command.
    pub(super) fn failure(&self) -> Option<Failure> {
        match &self.verdict {
            Verdict::Accept(_) => None,
            Verdict::Qualified(report) => {
                Some(Failure::new(Status::Qualified, reservations(report)))
            }
            Verdict::Blame(blame) => Some(Failure::check(blame)),
            Verdict::Damaged(damage) => Some(Failure::check(damage)),
            Verdict::Incomplete(waiting) => Some(unfinished(waiting)),
        }
    }

    pub(super) fn print(&self, console: &Console) -> Result<Status, Failure> {
        conclude(console, self, self, self.failure().as_ref())
    }
}

/// Why an election that breaks no rule is only `qualified`.
pub(super) fn reservations(report: &Report) -> String {
    let narrow = (report.contests.iter().zip(1..))
        .filter(|(contest, _)| contest.assurance == Assurance::Narrow && !report.rehearsal)
        .map(|(_, number)| format!("the lead in contest {number} is narrow"));
    let shared = report.shared.iter().map(|dealer| format!("seeds of {dealer} were shared"));
    Vec::from_iter(narrow.chain(shared)).join(", and ")
}

fn assurance(contest: &ContestReport) -> &'static str {
    match contest.assurance {
        Assurance::Confirmed => "confirmed",
        Assurance::Narrow => "narrow",
        _ => "unknown",
    }
}

fn contest(report: &Report, index: usize) -> Option<&Contest> {
    report.manifest().terms().style.as_ref()?.contests.get(index)
}

/// The lead in the contest with this index. Ranked ballots give only a lower bound.
fn lead(report: &Report, index: usize) -> Option<String> {
    let bound = if contest(report, index)?.kind == Kind::Ranked { "at least " } else { "" };
    Some(format!("{bound}{}", HumanCount(report.contests[index].lead?)))
}

/// The names of those who won the contest with this index.
fn winners(report: &Report, index: usize) -> Vec<&str> {
    let names = contest(report, index).map(|contest| &contest.candidates);
    let name = |&winner: &u16| names?.get(usize::from(winner)).map(String::as_str);
    report.contests[index].winners.iter().filter_map(name).collect()
}

impl Display for Judged {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        match &self.verdict {
            Verdict::Blame(blame) => {
                blame.records.iter().try_for_each(|id| write!(f, "\n  record {id}"))?;
            }
            Verdict::Damaged(_) => write!(f, "\nThis blames nobody, as the copy may be at fault.")?,
            _ => {}
        }
        if self.is_rehearsal() {
            write!(f, "\n{REHEARSAL}")?;
        }
        let Some(report) = self.verdict.report() else { return Ok(()) };
        if report.short {
            write!(f, "\nThis was the short audit. --full also reads every byte of every list.")?;
        }
        write_balance(report, f)?;
        write_contests(report, f)
    }
}

fn write_contests(report: &Report, f: &mut Formatter<'_>) -> fmt::Result {
    if report.contests.is_empty() {
        return Ok(());
    }
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".to_owned());
    let rows = report.contests.iter().enumerate().map(|(index, contest)| {
        vec![
            (index + 1).to_string(),
            or_dash(lead(report, index)),
            or_dash(contest.changes.map(|changes| changes.to_string())),
            or_dash(contest.delta.map(|delta| AtMost(delta).to_string())),
            assurance(contest).to_owned(),
            printable(&winners(report, index).join(", ")),
        ]
    });
    let header = ["Contest", "Lead", "Changes to undo it", "Chance", "Outcome", "Won by"];
    write!(f, "\n\n{}\n", table(&header, rows))?;
    let risk = Risk(report.risk);
    match report.covered {
        Some(changes) => write!(f, "The risk of {risk} covers {changes} or more change(s).")?,
        None => write!(f, "The risk of {risk} covers no number of changes.")?,
    }
    if report.contests.iter().any(|contest| contest.lead == Some(0)) {
        write!(
            f,
            "\nA lead of 0 may be a tie. A ranked count breaks one by the order of the candidates."
        )?;
    }
    if report.amended > 0 {
        let amended = report.amended;
        write!(f, "\n{amended} ballot(s) under amended keys count as changes already made.")?;
    }
    Ok(())
}

fn write_balance(report: &Report, f: &mut Formatter<'_>) -> fmt::Result {
    let Report { fingerprint, suite, auditors, servers, tripwires, .. } = report;
    writeln!(f, "\n\nFingerprint  {fingerprint}")?;
    writeln!(f, "Suite        {suite}")?;
    writeln!(f, "Mixers       {auditors} auditor(s) and {servers} mix server(s)")?;
    writeln!(f, "Trip wires   {tripwires} from each auditor\n")?;

    for (name, count) in [
        ("Voters on the roll", report.roll),
        ("Ballots posted", report.posted),
        ("  superseded", report.superseded),
        ("  dropped", turnout::dropped(report)),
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
        let changed = escape.changed;
        write!(f, "\n{changed:>10} changed  {}", AtMost(escape.probability))?;
        if changed == report.unproven_drops {
            write!(f, "  (as many as the mix servers claim to have dropped)")?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tripwire_mixnet::archive::Memory;
    use tripwire_mixnet::ranked::BallotStyle;
    use tripwire_mixnet::{LocalElection, Parties, Progress, Suite, Terms, system_rng};

    use super::*;

    /// A binding election cannot close at once, so a rehearsal's report stands in for its own.
    #[test]
    fn a_narrow_lead_is_named_and_has_its_own_status() {
        let mut levy = Contest::new("Levy", ["Yes", "No"]);
        levy.kind = Kind::YesNo;
        let (mut terms, rng) = (Terms::ranked(BallotStyle::new(vec![levy]), 1), &mut system_rng());
        terms.suite = Suite::MlKem768;
        let parties = Parties { auditors: 1, servers: 1, voters: 1 };
        let mut election =
            LocalElection::start(Memory::new(), terms, parties, &Progress::default(), rng).unwrap();
        election.cast([[1, 1, 0, 0, 0]], rng).unwrap();
        let (board, Verdict::Accept(mut report)) = election.conclude().unwrap() else {
            panic!("a narrow lead leaves a rehearsal accepted");
        };
        assert_eq!(reservations(&report), "");
        report.rehearsal = false;
        let judged = Judged::new(Verdict::Qualified(report), &board).unwrap();
        assert_eq!(judged.failure().unwrap().status() as u8, 5);
        let first = "qualified: every rule of the audit holds, but the lead in contest 1 is narrow";
        assert_eq!(judged.to_string().lines().next(), Some(first));
    }
}
