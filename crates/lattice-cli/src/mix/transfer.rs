//! `lattice mix fetch` and `lattice mix post`, which stand in for a machine that is offline.

use std::path::{Path, PathBuf};

use lattice_store::{Access, replace_file};
use serde_json::json;
use tripwire_mixnet::Record;
use tripwire_mixnet::net::{Bundle, Cast, Remote, armor};

use super::vote::{REPLACES, advise};
use super::with_progress;
use crate::console::Console;
use crate::failure::Failure;

/// Copy a board to an export, or bring an earlier copy up to date
///
/// The board's log must extend the copy. If it does not, the two signed checkpoints that prove it
/// are saved beside DIR.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix fetch $BOARD export")]
pub(super) struct Fetch {
    /// The board's URL
    url: String,
    /// The export
    dir: PathBuf,
}

/// Send a bundle that a step wrote with --out to the board
///
/// For a ballot, the exit status is 0 only if the board shows it as the one that counts.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix post $BOARD list.bundle")]
pub(super) struct Post {
    /// The board's URL
    url: String,
    /// The bundle. A ballot's receipt is written beside it.
    bundle: PathBuf,
}

pub(super) fn fetch(Fetch { url, dir }: &Fetch, console: &Console) -> Result<(), Failure> {
    let mut remote = Remote::new(url)?;
    let mirrored = with_progress(console, |progress| {
        remote.set_progress(progress);
        remote.mirror(dir)
    });
    mirrored.map_err(|error| error.save_evidence(dir))?;
    let dir = dir.to_string_lossy();
    console.result(format_args!("{dir} is up to date."), &json!({ "export": dir }))
}

pub(super) fn post(arguments: &Post, console: &Console) -> Result<(), Failure> {
    let bundle = Bundle::open(&arguments.bundle)?;
    let mut remote = Remote::new(&arguments.url)?;
    if bundle.ballot().is_some() {
        return cast(&bundle, &arguments.bundle, &remote, console);
    }
    let receipt = with_progress(console, |progress| {
        remote.set_progress(progress);
        bundle.post(&remote)
    })?;
    let record = bundle.contribution.record.as_ref();
    let text = match record.zip(receipt.as_ref()) {
        Some((record, receipt)) => format!(
            "The `{}` of {} is record {} of the log.",
            record.record_type(),
            record.author(),
            receipt.position() + 1
        ),
        None => format!("Posted {} cosignature(s).", bundle.contribution.cosignatures.len()),
    };
    let position = receipt.map(|receipt| receipt.position() + 1);
    let json = json!({ "record": record.map(Record::id), "position": position, "receipt": null });
    console.result(text, &json)
}

fn cast(bundle: &Bundle, path: &Path, remote: &Remote, console: &Console) -> Result<(), Failure> {
    let Cast { receipt, replaces, tracker, .. } =
        bundle.cast(remote).map_err(|error| advise(error, bundle.manifest.terms(), false))?;
    let (saved, position) = (path.with_added_extension("receipt.txt"), receipt.position() + 1);
    replace_file(&saved, armor::encode(&receipt).as_bytes(), Access::PreferOwner)?;
    let (saved, replaced) = (saved.to_string_lossy(), if replaces { REPLACES } else { "" });
    console.result(
        format_args!(
            "The ballot is record {position} of the log.{replaced}\nIts receipt is in {saved}.\n\
             Its tracker is {tracker}."
        ),
        &json!({
            "record": receipt.record(), "position": position, "receipt": saved, "replaces": replaces,
            "tracker": tracker,
        }),
    )
}
