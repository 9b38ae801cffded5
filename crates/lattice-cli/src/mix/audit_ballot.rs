//! `lattice mix audit-ballot`

use std::path::Path;

use safe_text::printable;
use serde_json::json;
use tripwire_mixnet::Fingerprint;
use tripwire_mixnet::net::Location;
use tripwire_mixnet::roles::{Disclosure, Election};

use crate::console::Console;
use crate::failure::Failure;
use crate::files::refuse;
use crate::mix::input::{choice, read_text};

/// Voter: see what a booth sealed in a ballot that you tested
///
/// It seals the disclosed choice again. The booth was honest if the tracker, the voter's number and
/// the choice are all as you expect.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice mix audit-ballot $BOARD 'https://vote.example.org/booth.html#board=...&audit=mixaudit1-...'")]
pub(super) struct Arguments {
    /// The board's URL, or an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Location,
    /// The link that the booth showed, or a file that holds it (- for standard input)
    link: String,
    /// Refuse a ballot of any election but the one with this fingerprint
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { board, link, fingerprint } = arguments;
    let disclosure: Disclosure = if link.contains("mixaudit1-") || link.contains("#board=") {
        link.parse().map_err(|error| Failure::input(error).about("the link"))?
    } else {
        let path = Path::new(link);
        read_text(path)?.parse().map_err(|error| refuse(path, error))?
    };
    let election = disclosure.election;
    if fingerprint.is_some_and(|pinned| pinned != election) {
        let reason = format_args!("the ballot was sealed for another election, {election}");
        return Err(Failure::check(reason));
    }
    let read = Election::read(&*board.setup()?, election);
    let read = read.map_err(|error| Failure::from(error).about(board))?;
    let (tracker, number) = (read.reseal(&disclosure)?, u64::from(disclosure.voter) + 1);
    let style = read.manifest().terms().style.as_ref();
    let (style, ranks) = style
        .and_then(|style| Some((style, style.decode(&disclosure.message)?)))
        .ok_or_else(|| Failure::check("the booth sealed a spoilt ballot; tell an auditor"))?;
    console.result(
        format_args!(
            "Election  {}\nTracker   {tracker}\nVoter     {number}\n\n{}",
            format!("{} {election}", printable(&style.title)).trim_start(),
            choice::spell(&ranks, style)
        ),
        &json!({ "fingerprint": election, "tracker": tracker, "voter": number, "ranks": ranks }),
    )
}
