//! `lattice mix backup`, `restore` and `check-key`

use std::path::PathBuf;

use serde_json::json;
use tripwire_mixnet::net::{Backup, Location, OfficialDir};
use tripwire_mixnet::{Error, Misuse};

use super::keys::{StateArgs, unlocking};
use crate::console::Console;
use crate::failure::Failure;
use crate::files;
use crate::mix::with_progress;

/// Any official: write your keys and ledger to one encrypted file, and read it back
///
/// Run it after `init`, and again whenever you like, also while `attend` runs. The file takes the
/// passphrase of your state directory. If that has none, you give a new one. Destroy every backup
/// once the election is over.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  lattice mix backup --state server-1 --out /media/stick/server-1.backup"
)]
pub(in crate::mix) struct Write {
    #[command(flatten)]
    dir: StateArgs,
    /// A new file, or an earlier backup of yours to replace
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

/// Any official: make a new state directory from a backup
///
/// Its ledger knows only what came before the backup, so never use it beside the original.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  lattice mix restore /media/stick/server-1.backup --state server-1"
)]
pub(in crate::mix) struct Restore {
    /// The file from `lattice mix backup`
    backup: PathBuf,
    #[command(flatten)]
    dir: StateArgs,
}

/// Any official: prove that a backup could safely take over
///
/// --state names a file from `lattice mix backup`, or a state directory. It must give your posted
/// keys, and its ledger must know of your steps since the close. This changes nothing.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  lattice mix check-key $BOARD --state /media/stick/server-1.backup"
)]
#[command(mut_arg("state", |arg| arg.value_name("FILE_OR_DIR").help("The backup")))]
pub(in crate::mix) struct CheckKey {
    /// The board's URL, or an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Location,
    #[command(flatten)]
    dir: StateArgs,
}

pub(super) fn write(Write { dir, out }: &Write, console: &Console) -> Result<(), Failure> {
    if files::is_standard_input(out) {
        return Err(Failure::input("- means standard input; a backup needs a file name"));
    }
    let mut passphrase = dir.given()?;
    let backup = unlocking(&mut passphrase, |it| Backup::of(&dir.state, it))??;
    let passphrase = passphrase.map_or_else(files::ask_twice, Ok)?;
    backup.write(out, &passphrase)?;
    let (out, fingerprint) = (out.to_string_lossy(), hex::encode(backup.verifying_key().digest()));
    console.result(
        format_args!("{out} is written, and reads back whole. Keep it on another disk."),
        &json!({ "out": out, "role": backup.role(), "fingerprint": fingerprint }),
    )
}

pub(super) fn restore(
    Restore { backup: file, dir }: &Restore,
    console: &Console,
) -> Result<(), Failure> {
    let mut passphrase = dir.given()?;
    let backup = unlocking(&mut passphrase, |it| Backup::open(file, it))??;
    backup.restore(&dir.state, passphrase.as_deref().map_or("", String::as_str))?;
    let (state, fingerprint) =
        (dir.state.to_string_lossy(), hex::encode(backup.verifying_key().digest()));
    let keys = if backup.is_encrypted() { "under the same passphrase" } else { "not encrypted" };
    console.result(
        format_args!(
            "{state} is restored, and its keys are {keys}. Go on with `lattice mix attend`.\n\
             fingerprint: {fingerprint}"
        ),
        &json!({ "state": state, "role": backup.role(), "fingerprint": fingerprint }),
    )
}

pub(super) fn check(CheckKey { board, dir }: &CheckKey, console: &Console) -> Result<(), Failure> {
    let (path, name) = (&dir.state, dir.state.display());
    let checked = unlocking(&mut dir.given()?, |passphrase| {
        with_progress(console, |progress| {
            if path.is_file() {
                Backup::open(path, passphrase)?.check(board, progress)
            } else {
                OfficialDir::check_backup(path, passphrase, board, progress)
            }
        })
    });
    let party = checked?.map_err(|error| match error {
        Error::Storage(_) | Error::Invalid(Misuse::NoKeyring(_) | Misuse::NoLedger(_)) => {
            error.into()
        }
        _ => Failure::from(error).about(&name),
    })?;
    console.result(
        format_args!("{name} restores every posted key of {party}."),
        &json!({ "party": party, "restores": true }),
    )
}
