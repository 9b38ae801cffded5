//! `lattice mix check-receipt` and `lattice mix trace`

use std::path::PathBuf;

use lattice_store::{Access, create_file};
use serde_json::json;
use tripwire_mixnet::archive::Archive;
use tripwire_mixnet::audit::{self, Followed, Receipt, Standing};
use tripwire_mixnet::net::{TraceSecret, armor::encode};
use tripwire_mixnet::{Audit, Error, Progress};

use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files;
use crate::mix::conclude;
use crate::mix::input::armor;
use crate::mix::observer::Observed;

/// Voter: check that your ballot is in the log that is counted
///
/// The answer is recorded, counted or superseded (exit status 0), or missing (1). After an abort, the
/// status is 4. A recorded ballot is counted once an auditor has opened the gate, after the close.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix check-receipt $BOARD my-vote/receipt-1.txt")]
pub(super) struct CheckReceipt {
    #[command(flatten)]
    board: Observed,
    /// The receipt (- for standard input)
    receipt: PathBuf,
}

/// Voter: follow your ballot through the lists, if you voted with --keep-secret
///
/// It has arrived (exit status 0), is on its way (4), or was not mixed or has vanished (1).
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix trace $BOARD my-vote/trace-1.secret")]
pub(super) struct Trace {
    #[command(flatten)]
    board: Observed,
    /// The ballot's secret
    secret: PathBuf,
    /// If the ballot has vanished, write the proof to FILE. Showing it can expose your vote.
    #[arg(long, value_name = "FILE")]
    complaint: Option<PathBuf>,
    /// Read an encrypted secret's passphrase from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

pub(super) fn check_receipt(
    arguments: &CheckReceipt,
    console: &Console,
) -> Result<Status, Failure> {
    let (board, receipt) = (&arguments.board, armor::read::<Receipt>(&arguments.receipt)?);
    let check = |audit: &Audit, archive: &dyn Archive| audit.follow_receipt(archive, &receipt);
    let Followed { standing, tracker, later, .. } = match check_briefly(board, &receipt)? {
        Some(followed) => followed,
        None => board.examine(Audit::new(), console, check)?,
    };
    let place = format!("the ballot is record {} of the log", receipt.position() + 1);
    let mut text = match &standing {
        Standing::Counted { closed: false, .. } => {
            let advice = "Check again after it, and tell an auditor if it never shows.";
            format!("recorded: {place}\nThe board shows no close yet. {advice}")
        }
        Standing::Counted { cosigners, .. } if cosigners.is_empty() => format!(
            "recorded: {place}\nNo auditor has yet vouched for this log, so check again later."
        ),
        Standing::Counted { cosigners, .. } => {
            let names: Vec<_> = cosigners.iter().map(ToString::to_string).collect();
            format!("counted: {place}\nThis is the log to be mixed, says {}.", names.join(", "))
        }
        Standing::Missing(blame) => format!(
            "missing: {blame}\nThe receipt is the evidence. Send it to the auditors at once."
        ),
        _ => format!("superseded: {place}, but a later one of its voter replaces it"),
    };
    let failure = match &standing {
        Standing::Missing(blame) => Some(Failure::check(blame)),
        _ => None,
    };
    let mut json = json!(standing);
    (json["tracker"], json["later_tracker"]) = (json!(tracker), json!(later));
    text.extend(tracker.map(|tracker| format!("\nIts tracker is {tracker}.")));
    text.extend(later.map(|later| format!("\nThat of the later one is {later}.")));
    conclude(console, text, &json, failure.as_ref())
}

fn check_briefly(board: &Observed, receipt: &Receipt) -> Result<Option<Followed>, Error> {
    let Ok(remote) = board.location.remote() else { return Ok(None) };
    match board.location.status(board.fingerprint, None, &Progress::default()) {
        Ok(status) if status.fingerprint.is_some() => {
            receipt.check_briefly(&remote, &status.manifest)
        }
        // A board that has gone back to before its start is for the full check to convict.
        Ok(_) | Err(Error::NotReady(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

pub(super) fn trace(arguments: &Trace, console: &Console) -> Result<Status, Failure> {
    let TraceSecret { election, secret, message } =
        files::read_secret(&arguments.secret, arguments.passphrase_file.as_deref())?;
    if arguments.board.fingerprint.is_some_and(|pinned| pinned != election) {
        return Err(Failure::input("the ballot is of another election than --fingerprint names"));
    }
    let follow = |audit: &Audit, archive: &dyn Archive| audit.trace(archive, &secret, &message);
    let trace = arguments.board.examine(Audit::new().fingerprint(election), console, follow)?;
    let (failure, name, text) = match trace {
        audit::Trace::Arrived => (None, "arrived", "it is in the last list".to_owned()),
        audit::Trace::Awaiting(party) => {
            let failure = Failure::new(Status::Unfinished, format_args!("waiting for {party}"));
            let failure = failure.with("missing", json!([party]));
            (Some(failure), "awaiting", format!("it has come as far as {party}"))
        }
        audit::Trace::Vanished(complaint) => {
            let advice = match &arguments.complaint {
                Some(path) => {
                    create_file(path, encode(&complaint).as_bytes(), Access::Owner)?;
                    format!("{} proves it to an auditor", path.display())
                }
                None => "--complaint FILE writes the proof for an auditor".to_owned(),
            };
            let text = format!("a mixer lost it\n{advice}, but can expose your vote.");
            (Some(Failure::check("a mixer lost the ballot")), "vanished", text)
        }
        _ => {
            let text = "it was superseded, or never posted".to_owned();
            (Some(Failure::check("the ballot was not mixed")), "unmixed", text)
        }
    };
    conclude(console, format_args!("{name}: {text}"), &json!({ "trace": name }), failure.as_ref())
}
