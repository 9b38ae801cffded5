//! `lattice mix credentials`

use std::path::PathBuf;

use tripwire_mixnet::net::{Location, OfficialDir};
use tripwire_mixnet::{Error, Misuse};

use super::keys::StateArgs;
use super::mailing::{Mailing, require_room};
use super::step::working;
use crate::console::Console;
use crate::failure::Failure;
use crate::mix::input::voters::{self, Purpose};
use crate::mix::link;

/// Credential authority: write each voter's credential to a CSV file, for a mail merge
///
/// A credential includes the election's fingerprint, so this follows the start. For a voter who has
/// lost one, a list of that voter alone gives it again. The file keeps the list's other columns.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice mix credentials $BOARD voters.csv --state authority --out credentials.csv \\
    --booth https://vote.example.org")]
pub(in crate::mix) struct Arguments {
    /// The board's URL, or an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Location,
    #[command(flatten)]
    voters: voters::Arguments,
    #[command(flatten)]
    dir: StateArgs,
    /// The new file, which only you can read
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    links: link::Flags,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { board, out, .. } = arguments;
    let links = arguments.links.links(board)?;
    let voters = &arguments.voters.read(Purpose::Credentials, console)?;
    require_room(out)?;
    let mut authority = arguments.dir.resume(console)?;
    let issue = |it: &mut OfficialDir| it.credentials(&voters.names(), board);
    let issued = &working(&mut authority, console, issue).map_err(|error| match error {
        Error::Invalid(Misuse::UnknownVoters(places)) => voters.refuse(
            &places,
            "is not on the roll; spell it as the roll's list did, or give a late voter to \
             `lattice mix amend --add`",
        ),
        error => error.into(),
    })?;
    let mailing = Mailing { voters, is_chosen: &|_| true, issued, links: links.as_ref() };
    let (text, json) = mailing.write(out)?;
    console.result(text, &json)
}
