//! `lattice mix fetch` and `lattice mix post`, which stand in for a machine that is offline.

use std::path::PathBuf;

use lattice_store::{Access, replace_file};
use serde_json::json;
use tripwire_mixnet::net::Remote;
use tripwire_mixnet::{Record, RecordType};

use super::bundle::Bundle;
use super::input::armor;
use super::place::keep_evidence;
use super::with_progress;
use crate::console::Console;
use crate::failure::{Failure, Status};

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
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix post $BOARD list.bundle")]
pub(super) struct Post {
    /// The board's URL
    url: String,
    /// The bundle. A ballot's receipt is written beside it.
    bundle: PathBuf,
}

pub(super) fn fetch(Fetch { url, dir }: &Fetch, console: &Console) -> Result<Status, Failure> {
    let mut remote = Remote::new(url)?;
    let mirrored = with_progress(console, |progress| {
        remote.set_progress(progress);
        remote.mirror(dir)
    });
    mirrored.map_err(|error| keep_evidence(error, dir))?;
    let dir = dir.to_string_lossy();
    console.result(format_args!("{dir} is up to date."), &json!({ "export": dir }))?;
    Ok(Status::Success)
}

pub(super) fn post(arguments: &Post, console: &Console) -> Result<Status, Failure> {
    let bundle = Bundle::open(&arguments.bundle)?;
    let remote = Remote::new(&arguments.url)?;
    let receipt = with_progress(console, |progress| bundle.post(&remote, progress))?;
    let record = bundle.contribution.record.as_ref();
    let mut text = match record.zip(receipt.as_ref()) {
        Some((record, receipt)) => format!(
            "The `{}` of {} is record {} of the log.",
            record.record_type(),
            record.author(),
            receipt.position() + 1
        ),
        None => format!("Posted {} cosignature(s).", bundle.contribution.cosignatures.len()),
    };
    let mut saved = None;
    if let Some(receipt) = &receipt
        && record.map(Record::record_type) == Some(RecordType::Ballot)
    {
        let path = arguments.bundle.with_added_extension("receipt.txt");
        replace_file(&path, armor::encode(receipt).as_bytes(), Access::Owner)?;
        text += &format!("\nIts receipt is in {}.", path.display());
        saved = Some(path.to_string_lossy().into_owned());
    }
    let position = receipt.map(|receipt| receipt.position() + 1);
    let json = json!({ "record": record.map(Record::id), "position": position, "receipt": saved });
    console.result(text, &json)?;
    Ok(Status::Success)
}
