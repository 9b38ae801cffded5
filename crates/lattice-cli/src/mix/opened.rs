//! The ballots of a board, once its audit shows them to be the true ones.

use tripwire_mixnet::audit::{Fault, Subject};
use tripwire_mixnet::net::Replica;
use tripwire_mixnet::ranked::BallotStyle;
use tripwire_mixnet::{Audit, Fingerprint, Verdict};

use super::show::REHEARSAL;
use super::verdict::{Judged, reservations};
use super::verify::AuditArgs;
use super::with_progress;
use crate::console::Console;
use crate::failure::Failure;

pub(super) struct Opened {
    pub(super) judged: Judged,
    pub(super) fingerprint: Fingerprint,
    pub(super) style: BallotStyle,
    copy: Replica,
    /// What messages call the board.
    name: String,
}

impl Opened {
    /// Audits a board, and warns of what it finds. A refusal says that nothing is `done`.
    pub(super) fn audit(
        audit_args: &AuditArgs,
        done: &str,
        console: &Console,
    ) -> Result<Self, Failure> {
        let name = audit_args.board.location.to_string();
        let (copy, judged) = audit_args.judge(Audit::excuse_result_cosignatures, console)?;
        let has_ballots = judged.verdict.report().is_some() || is_wrong_result(&judged.verdict);
        let Some(&Subject { ref manifest, fingerprint: Some(fingerprint), .. }) =
            judged.subject.as_ref().filter(|_| has_ballots)
        else {
            let refusal = format!("nothing is {done}, as the verdict is {judged}");
            let failure = judged.failure().expect("only `accept` is no failure");
            return Err(failure.saying(refusal).about(name));
        };
        if audit_args.board.fingerprint.is_none() {
            console.note(format_args!("note: this election's fingerprint is {fingerprint}"));
        }
        warn(&judged, console);
        let Some(style) = manifest.terms().style.clone() else {
            return Err(Failure::input("its messages are not ranked ballots").about(name));
        };
        Ok(Self { judged, fingerprint, style, copy, name })
    }

    /// Shows `visit` every message, the spoilt too. Use nothing before this returns.
    pub(super) fn read(
        &self,
        visit: &mut dyn FnMut(&[u8]),
        console: &Console,
    ) -> Result<(), Failure> {
        if let Some(report) = self.judged.verdict.report() {
            return Ok(report.read_messages(&self.copy, visit)?);
        }
        with_progress(console, |progress| {
            let audit = Audit::new().fingerprint(self.fingerprint).excuse_result_cosignatures();
            let verdict = audit.progress(progress).open_ballots(&self.copy, visit)?;
            let changed = || Failure::check("it changed while it was being read").about(&self.name);
            is_wrong_result(&verdict).then_some(()).ok_or_else(changed)
        })
    }
}

/// The index of the contest that `--contest` names, which only a ballot with several needs.
pub(super) fn contest_index(style: &BallotStyle, number: Option<u16>) -> Result<usize, Failure> {
    let contests = style.contests.len();
    match number.map(usize::from) {
        None if contests == 1 => Ok(0),
        Some(number) if number <= contests => Ok(number - 1),
        _ => Err(Failure::input(format_args!("--contest must be from 1 to {contests}"))),
    }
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
