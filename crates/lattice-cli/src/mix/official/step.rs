//! Taking one step from the command line, and saying what became of it.

use std::path::Path;

use serde_json::{Value, json};
use tripwire_mixnet::net::{Delivery, Location, OfficialDir};
use tripwire_mixnet::roles::Step;
use tripwire_mixnet::{Error, Party, Progress, Record, RecordType, Role};

use crate::console::Console;
use crate::failure::Failure;
use crate::mix::with_progress;

/// Runs `work` with a progress bar.
pub(super) fn working<T>(
    official: &mut OfficialDir,
    console: &Console,
    work: impl FnOnce(&mut OfficialDir) -> T,
) -> T {
    let done = with_progress(console, |progress| {
        official.set_progress(progress);
        work(official)
    });
    official.set_progress(&Progress::default());
    done
}

pub(super) fn erasure(party: Party) -> String {
    format!(
        "The keys with which {party} could open ballots are erased. Destroy their backups now, and \
         make a new one if the election goes on."
    )
}

/// Takes the step, and reports it.
pub(super) fn take_step(
    mut official: OfficialDir,
    step: Step<'_>,
    board: &Location,
    out: Option<&Path>,
    console: &Console,
) -> Result<(), Failure> {
    let (party, was_erased) = (official.party()?, official.is_erased());
    let delivery = working(&mut official, console, |official| match out {
        Some(out) => official.take_offline(step, board, out),
        None => official.take(step, board),
    });
    if official.is_erased() && !was_erased {
        console.note(erasure(party));
    }
    if let (Step::Abort(_), Err(Error::Network(_))) = (step, &delivery) {
        console.note("You have halted for good. Run this again to post the abort.");
    }
    let delivery = delivery?;
    if let Delivery::Bundled(Some(record)) = &delivery {
        let (kind, own) = (record.record_type(), step.record_type());
        let sequel = match own.filter(|&own| own != kind) {
            Some(own) => Some(format!("for the `{own}`")),
            None if kind == RecordType::Share => Some("in case another share is due".to_owned()),
            None if (party.role, kind) == (Role::Server, RecordType::List) => {
                Some("to erase the key".to_owned())
            }
            None => None,
        };
        if let Some(sequel) = sequel {
            console.note(format_args!(
                "Once it is posted, run this again on a newer export {sequel}."
            ));
        }
    }
    let (text, json) = describe(party, step, &delivery, out);
    console.result(text, &json)
}

pub(super) fn describe(
    party: Party,
    step: Step<'_>,
    delivery: &Delivery,
    out: Option<&Path>,
) -> (String, Value) {
    let mut kind = step.record_type();
    let (fate, id, position, bundle) = match delivery {
        Delivery::AlreadyLogged => ("already in the log".to_owned(), None, None, None),
        Delivery::Posted(None) => ("in the log".to_owned(), None, None, None),
        Delivery::Posted(Some(receipt)) => {
            let position = receipt.position() + 1;
            (format!("record {position} of the log"), Some(receipt.record()), Some(position), None)
        }
        Delivery::Bundled(record) => {
            kind = record.as_ref().map(Record::record_type).or(kind);
            let name = out.map(Path::to_string_lossy).unwrap_or_default();
            let fate = format!("in {name}. Send it with `lattice mix post`");
            (fate, record.as_ref().map(Record::id), None, Some(name))
        }
    };
    let mut text = match (step, kind) {
        (Step::Summons(it) | Step::Share { dealer: it, .. } | Step::Proxy(it), Some(kind)) => {
            format!("The `{kind}` for {it} is {fate}.")
        }
        // Whoever posted it, it is the election's.
        (Step::Close | Step::Result, Some(kind)) if id.is_none() => {
            format!("The `{kind}` is {fate}.")
        }
        (_, Some(kind)) => format!("The `{kind}` of {party} is {fate}."),
        (_, None) => format!("Every cosignature that {party} owes is {fate}."),
    };
    if let (Step::Start, Some(fingerprint)) = (step, id) {
        text += &format!("\nThe election's fingerprint is {fingerprint}.");
    }
    (
        text,
        json!({ "party": party, "type": kind, "record": id, "position": position, "bundle": bundle }),
    )
}
