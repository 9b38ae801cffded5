//! `lattice mix follow` and `lattice mix finish`, which post no record.

use serde_json::json;
use tripwire_mixnet::net::{Agenda, Location};
use tripwire_mixnet::{Party, Role};

use super::keys::StateArgs;
use super::step::working;
use crate::console::Console;
use crate::failure::Failure;
use crate::mix::input::evidence;

#[derive(clap::Args)]
pub(in crate::mix) struct Chore {
    /// The board's URL, or an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Location,
    #[command(flatten)]
    dir: StateArgs,
}

pub(super) fn follow(
    Chore { board, dir }: &Chore,
    evidence: &evidence::Files,
    console: &Console,
) -> Result<(), Failure> {
    let (shown, mut official) = (evidence.read()?, dir.resume(console)?);
    let party = official.party()?;
    if party.role != Role::Auditor {
        return Err(Failure::input(format_args!(
            "it is not for {party} to keep a copy of the log"
        )));
    }
    shown.warn_of_ignored(official.manifest()?, console);
    let Agenda { records, .. } = working(&mut official, console, |official| {
        official.weigh(&shown.evidence, board).and_then(|()| official.agenda(board))
    })?;
    console.result(
        format_args!("All {records} record(s) of the log are checked by {party}."),
        &json!({ "party": party, "records": records }),
    )
}

pub(super) fn finish(Chore { board, dir }: &Chore, console: &Console) -> Result<(), Failure> {
    let mut official = dir.resume(console)?;
    let party = official.party()?;
    working(&mut official, console, |official| official.finish(board))?;
    console.result(finished(party), &json!({ "party": party, "finished": true }))
}

pub(super) fn finished(party: Party) -> String {
    format!(
        "No secret that opens a ballot or a share is left with {party}. Destroy every backup now."
    )
}
