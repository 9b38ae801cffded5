//! How sure an audited result is, in plain words.

use ballot_count::{Lead, Outcome};
use tripwire_mixnet::audit::{Assurance, ContestReport, Report};
use tripwire_mixnet::sizing;

use super::Question;
use crate::mix::figures::{AtMost, Counted, Risk};

/// How sure one question's winners are.
pub(in crate::mix) struct Standing {
    /// Whether there is nothing to warn of.
    pub(in crate::mix) is_safe: bool,
    pub(in crate::mix) label: &'static str,
    pub(in crate::mix) reason: String,
}

/// δ for this election.
pub(in crate::mix) fn escape(report: &Report, changed: u64) -> f64 {
    sizing::delta(report.mixed, report.tripwires.into(), changed)
}

pub(in crate::mix) fn standing(question: &Question, report: &Report) -> Standing {
    let ContestReport { lead, changes, delta, assurance, .. } =
        report.assess(&question.contest, &question.count);
    let (Some(lead), Some(changes), Some(delta)) = (lead, changes, delta) else {
        return without_lead(question);
    };
    let is_bound = matches!(question.count.lead, Lead::AtLeast(_)) && question.standing().len() > 2;
    let is = if is_bound { "at the closest stage of the count is at least" } else { "is" };
    let size = format!("The lead {is} {}.", Counted(lead, "vote"));
    let (ballots, chance) = (Counted(changes, "ballot"), AtMost(delta));
    let could = if is_bound { "might" } else { "could" };
    let reason = match assurance {
        Assurance::Confirmed => format!(
            "{size} Undoing it would take tampering with {ballots} or more, which would escape \
             the audit with a chance of at most {chance}."
        ),
        _ if lead == 0 && is_bound => {
            "A round was too close to show any lead, so a single ballot might matter.".to_owned()
        }
        _ if lead == 0 => "A single ballot could change the outcome.".to_owned(),
        _ if changes == 0 => format!(
            "{size} The ballots from late or replaced credentials {could} account for all of it."
        ),
        _ => format!(
            "{size} Tampering with {ballots} {could} undo it, and would escape the audit with a \
             chance of at most {chance}. That is more than the {} that this election allows.",
            Risk(report.risk)
        ),
    };
    let label = match assurance {
        Assurance::Confirmed => "Lead confirmed",
        Assurance::Narrow if lead == 0 => "No lead",
        Assurance::Narrow => "Narrow lead",
        _ => "Lead not confirmed",
    };
    Standing { is_safe: assurance == Assurance::Confirmed, label, reason }
}

fn without_lead(question: &Question) -> Standing {
    let unknown = |ballots: &str| {
        let reason = format!(
            "A ranked count {ballots} gives no lead, so the audit cannot say how many ballots \
             would change who wins."
        );
        (false, "Lead unknown", reason)
    };
    let (is_safe, label, reason) = match question.count.outcome {
        Outcome::Uncontested => (true, "Uncontested", "No ballot could change who wins.".into()),
        Outcome::Failed(_) => (false, "Not counted", "There are no winners to confirm.".into()),
        _ if question.seats() > 1 => unknown("for several seats"),
        _ => unknown("with equal ranks"),
    };
    Standing { is_safe, label, reason }
}

/// What holds for every question alike: how much tampering would show, and who must be honest.
pub(in crate::mix) fn in_general(report: &Report) -> Option<String> {
    if report.mixed == 0 {
        return None;
    }
    let chance = |changed| AtMost(escape(report, changed));
    let more = match report.covered {
        Some(1) => String::new(),
        Some(many) => {
            format!(" For {} or more, it is at most {}.", Counted(many, "ballot"), chance(many))
        }
        None => format!(
            " This election had so few trip wires that even for changing every ballot the bound \
             is {}.",
            chance(report.mixed)
        ),
    };
    let recovery = match report.manifest().terms().recovery {
        0 => String::new(),
        holders => format!(
            ", and fewer than {holders} of the {} auditors and mix servers cheated together",
            report.auditors + report.servers
        ),
    };
    Some(format!(
        "Tampering with a single ballot would escape the audit with a chance of at most {}.{more} \
         These chances hold if at least one auditor was honest{recovery}.",
        chance(1)
    ))
}

/// What else weakens the result: a fact each, and what follows from it.
pub(in crate::mix) fn reservations(report: &Report) -> Vec<(String, String)> {
    let shared = report.shared.iter().map(|dealer| {
        (
            format!("Other officials published shares of the keys of {dealer}."),
            "They do that to finish without an absent official. Its part then protects neither \
             the result nor the secrecy of the votes, and both rest on the others."
                .to_owned(),
        )
    });
    let drops = Some(report.unproven_drops).filter(|&drops| drops > 0).map(|drops| {
        (
            format!("The mix servers dropped {} on their own word.", Counted(drops, "ballot")),
            format!(
                "They say that each was unreadable or a copy, which the audit cannot check. \
                 Dropping as many good ballots would escape it with a chance of at most {}.",
                AtMost(escape(report, drops))
            ),
        )
    });
    let amended = (report.amended > 0).then(|| {
        (
            format!(
                "{} came from late or replaced credentials.",
                Counted(report.amended, "ballot")
            ),
            "The audit cannot tell who cast them, so each is taken off the number of ballots that \
             would undo a lead."
                .to_owned(),
        )
    });
    shared.chain(drops).chain(amended).collect()
}
