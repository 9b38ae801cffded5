//! `lattice mix credentials`

use std::path::{Path, PathBuf};

use lattice_store::{Access, ErrorKind, create_file, read_file, require_modes};
use serde_json::{Value, json};
use tripwire_mixnet::net::{Location, OfficialDir};
use tripwire_mixnet::roles::Credential;
use zeroize::Zeroizing;

use super::keys::StateArgs;
use super::step::working;
use crate::console::Console;
use crate::failure::Failure;
use crate::mix::input::voters::{self, Purpose, Voters};

/// Credential authority: write each voter's credential to a CSV file, for a mail merge
///
/// A credential includes the election's fingerprint, so this follows the start. For a voter who has
/// lost one, a list of that voter alone gives it again.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice mix credentials $BOARD voters.csv --state authority --out credentials.csv")]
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
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let (voters, out) = (arguments.voters.read(Purpose::Credentials, console)?, &arguments.out);
    require_room(out)?;
    let mut authority = arguments.dir.resume(console)?;
    let issue = |it: &mut OfficialDir| it.credentials(&voters.names(), &arguments.board);
    let (text, json) = write(&voters, &working(&mut authority, console, issue)?, out)?;
    console.result(text, &json)
}

/// Refuses a place where the file could not be written, or not be kept from others.
pub(super) fn require_room(out: &Path) -> Result<(), Failure> {
    let folder = lattice_store::parent_of(out);
    folder.read_dir().map_err(|error| Failure::io(folder, &error))?;
    Ok(require_modes(folder)?)
}

/// Gives what to report.
pub(super) fn write(
    voters: &Voters,
    credentials: &[Credential],
    out: &Path,
) -> Result<(String, Value), Failure> {
    let table = table(voters, credentials);
    match create_file(out, table.as_bytes(), Access::Owner) {
        // An earlier run of this very command wrote it.
        Err(error)
            if matches!(error.kind(), ErrorKind::Exists)
                && out.is_file()
                && read_file(out, table.len()).is_ok_and(|old| *old == table.as_bytes()) => {}
        written => written?,
    }
    let (count, election, out) =
        (credentials.len(), credentials[0].election, out.to_string_lossy());
    Ok((
        format!(
            "{out} holds {count} credential(s). Send each voter their own, and then destroy it.\n\
             The election's fingerprint is {election}."
        ),
        json!({
            "out": out, "credentials": count, "fingerprint": election,
            "column": voters.taken.column, "ignored": voters.taken.ignored,
        }),
    ))
}

fn table(voters: &Voters, credentials: &[Credential]) -> Zeroizing<String> {
    const HEADING: &str = "voter,credential\n";
    let cells: Vec<_> = voters.spellings().map(safe_text::csv_cell).collect();
    // Reserved in full, because a string that grows leaves unwiped copies behind.
    let row_len = credentials[0].to_secret_text().len() + 2;
    let length = cells.iter().map(|cell| cell.len() + row_len).sum::<usize>() + HEADING.len();
    let mut table = Zeroizing::new(String::with_capacity(length));
    table.push_str(HEADING);
    for (cell, credential) in cells.iter().zip(credentials) {
        table.extend([cell, ",", &credential.to_secret_text(), "\n"]);
    }
    table
}
