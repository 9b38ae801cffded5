//! `lattice board backup-key`, `restore` and `export`

use std::path::PathBuf;

use lattice_store::{Access, create_file, parent_of};
use serde_json::json;
use tripwire_mixnet::net::{Host, Restored, back_up_key};
use tripwire_mixnet::{Error, Message, Secret};

use super::storage::Storing;
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::{self, Protection, check_new, open_secret_with, read_secret, refuse, seal};
use crate::mix::with_progress;

/// Copy the key of a board or a mirror, which may be running; an election needs that first
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  lattice board backup-key --dir board --out /media/safe/board.key"
)]
pub(super) struct BackupKey {
    /// The directory of the board or the mirror
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// A new file, to be kept on another disk; whoever reads it can sign as this board or mirror
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    protection: Protection,
}

/// Rebuild a board from the backup of its key and the longest of some copies of its log
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice board restore --dir board --key /media/safe/board.key https://mirror.example.org election")]
pub(super) struct Restore {
    /// A new directory, or an old copy of the board to bring up to date
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// What `lattice board backup-key` wrote
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The backup's passphrase is the one line of FILE (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
    /// The URLs or stopped directories of mirrors, exports, and auditors' copies of the board
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    storing: Storing,
}

/// Write the election on a stopped board or mirror as plain files, which anyone can verify
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice board export --dir board --out election")]
pub(super) struct Export {
    /// The directory of the board or the mirror
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// A new directory, or an earlier export to bring up to date
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    storing: Storing,
}

pub(super) fn backup_key(arguments: &BackupKey, console: &Console) -> Result<Status, Failure> {
    let BackupKey { dir, out, protection } = arguments;
    if let (Ok(dir), Ok(folder)) = (dir.canonicalize(), parent_of(out).canonicalize())
        && folder.starts_with(dir)
    {
        return Err(refuse(out, "it would be lost with the key; choose another disk"));
    }
    let key = back_up_key(dir, |secret| {
        let (passphrase, bytes) = (protection.passphrase()?, secret.to_secret_bytes());
        // An earlier run may have been killed once it had written the file.
        let is_written = || {
            let given = passphrase.clone().map(|passphrase| || Ok(passphrase));
            let found = open_secret_with::<Secret>(out, files::read(out, files::KEY_LIMIT)?, given);
            found.map(|found| found.to_secret_bytes() == bytes)
        };
        if out.is_file() && is_written().unwrap_or(false) {
            return Ok(());
        }
        check_new(out)?;
        Ok::<_, Failure>(create_file(out, &seal(bytes, passphrase.as_ref())?, Access::Owner)?)
    })?;
    console.result(
        format_args!("Copied the key to {}; keep it secret, and on another disk", out.display()),
        &json!({"fingerprint": hex::encode(key.digest())}),
    )?;
    Ok(Status::Success)
}

pub(super) fn restore(arguments: &Restore, console: &Console) -> Result<Status, Failure> {
    let Restore { dir, key, passphrase_file, sources, storing } = arguments;
    let backup = read_secret(key, passphrase_file.as_deref())?;
    let restored = Host::restore(dir, &backup, sources, &storing.open()?);
    let Restored { records, missing_files, .. } = restored.map_err(advise)?;
    for name in &missing_files {
        console.note(format_args!("warning: no source has {name}; its author must send it again"));
    }
    console.result(
        format_args!("Restored {records} records to {}", dir.display()),
        &json!({"records": records, "missing_files": missing_files}),
    )?;
    Ok(Status::Success)
}

pub(super) fn export(arguments: &Export, console: &Console) -> Result<Status, Failure> {
    let (Export { dir, out, .. }, storage) = (arguments, arguments.storing.open()?);
    let exported = with_progress(console, |it| Host::export_with(dir, &storage, out, it));
    let (_, head) = exported.map_err(advise)?;
    console.result(
        format_args!("Exported {} records to {}", head.size(), out.display()),
        &json!({"records": head.size(), "root": hex::encode(head.root())}),
    )?;
    Ok(Status::Success)
}

fn advise(error: Error) -> Failure {
    match &error {
        Error::Storage(cause) if matches!(cause.kind(), lattice_store::ErrorKind::InUse) => {
            Failure::input(format_args!("{error}; stop the board first, or read it by its URL"))
        }
        _ => error.into(),
    }
}
