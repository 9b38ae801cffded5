//! `lattice mix verify`

use tripwire_mixnet::net::{Location, Replica};
use tripwire_mixnet::{Audit, Fingerprint};

use super::conclude;
use super::input::evidence;
use super::observer::Observed;
use super::report::Request;
use super::verdict::Judged;
use crate::console::Console;
use crate::failure::{Failure, Status};

/// Audit a board from public data alone
///
/// The verdict is accept (exit status 0), qualified (5), blame or damaged (1), or incomplete (4).
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix verify election --report audit.html")]
pub(super) struct Arguments {
    #[command(flatten)]
    audit_args: AuditArgs,
    #[command(flatten)]
    page: super::report::Destination,
}

/// What an audit takes.
#[derive(clap::Args)]
pub(super) struct AuditArgs {
    #[command(flatten)]
    pub(super) board: Observed,
    /// Download and check every byte, as is always done for an export. Otherwise the audit of a URL
    /// is the short one, which reads the log, the lists' digests and the last list.
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    evidence: evidence::Files,
}

impl AuditArgs {
    pub(super) fn new(location: Location, fingerprint: Option<Fingerprint>) -> Self {
        let board = Observed { location, fingerprint, mirror: None };
        Self { board, full: false, evidence: evidence::Files::default() }
    }

    pub(super) fn has_flags(&self) -> bool {
        let Self { board: Observed { fingerprint, mirror, .. }, full, evidence } = self;
        fingerprint.is_some() || mirror.is_some() || *full || evidence.paths().next().is_some()
    }

    /// The verdict, and the copy of the board that it is about. `adapt` changes the audit first.
    pub(super) fn judge(
        &self,
        adapt: fn(Audit) -> Audit,
        console: &Console,
    ) -> Result<(Replica, Judged), Failure> {
        let (board, shown) = (&self.board, self.evidence.read()?);
        let (audit, pinned) = (adapt(shown.audit()), board.fingerprint);
        let (copy, verdict) = board.read(console, |mirror, progress| {
            board.location.verify(&audit, pinned, mirror, self.full, progress)
        })?;
        if let Some(report) = verdict.report() {
            shown.warn_of_ignored(report.manifest(), console);
            if pinned.is_none() {
                console.note(
                    "note: anyone can make a board that verifies, so compare the fingerprint with \
                     the announced one, or pass --fingerprint",
                );
            }
        }
        let judged = Judged::new(verdict, &copy)?;
        Ok((copy, judged))
    }
}

pub(super) fn run(
    Arguments { audit_args, page }: &Arguments,
    console: &Console,
) -> Result<Status, Failure> {
    page.check(audit_args.board.directory())?;
    let (copy, judged) = audit_args.judge(|audit| audit, console)?;
    let request = Request {
        location: &audit_args.board.location,
        pinned: audit_args.board.fingerprint,
        full: audit_args.full,
        evidence: audit_args.evidence.paths().collect(),
    };
    match page.write(&judged, &copy, &request, console) {
        Ok(()) => judged.print(console),
        // The verdict may have taken hours.
        Err(failure) => conclude(console, &judged, &judged, Some(&failure)).and(Err(failure)),
    }
}
