//! `lattice board mirror`

use std::path::{Path, PathBuf};

use tripwire_mixnet::VerifyingKey;
use tripwire_mixnet::net::MirrorHost;

use super::fingerprint;
use super::listen::{Limiting, announce, listen, warn_of_faults};
use super::storage::Storing;
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::{read_public, read_secret};

/// Keep a copy of a board on another machine, so that the loss of either disk loses no ballot
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice board mirror --dir mirror --board board.pub
  lattice board mirror --dir new-mirror --board board.pub --key /media/safe/mirror.key")]
pub(super) struct Mirror {
    /// The mirror's key and its copy of the log; a missing or empty directory starts a new mirror
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// The board to follow: its board.pub, or the fingerprint that it prints
    #[arg(long, value_name = "FILE|FINGERPRINT")]
    board: PathBuf,
    /// Where to listen; port 0 takes any free port
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8751")]
    listen: String,
    /// Rebuild a lost mirror from the backup of its key; the board then fills it again
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// The backup's passphrase is the one line of FILE (- for standard input)
    #[arg(long, value_name = "FILE", requires = "key")]
    passphrase_file: Option<PathBuf>,
    #[command(flatten)]
    storing: Storing,
    #[command(flatten)]
    limiting: Limiting,
}

pub(super) fn run(arguments: &Mirror, console: &Console) -> Result<Status, Failure> {
    let (dir, board) = (&arguments.dir, board(&arguments.board)?);
    let (listener, storage) = (listen(&arguments.listen, false)?, arguments.storing.open()?);
    let host = match &arguments.key {
        Some(path) => {
            let backup = read_secret(path, arguments.passphrase_file.as_deref())?;
            MirrorHost::rebuild(dir, &backup, board, &storage)?
        }
        None => MirrorHost::open(dir, board, &storage)?,
    };
    let shown = (host.verifying_key().clone(), host.checkpoint()?);
    let server = host.serve(listener, arguments.limiting.limits(), warn_of_faults())?;
    announce(server, shown, Some(&dir.join("mirror.pub")), console)
}

fn board(given: &Path) -> Result<[u8; 32], Failure> {
    match given.to_str().map(fingerprint) {
        Some(Ok(digest)) => Ok(digest),
        _ => Ok(read_public::<VerifyingKey>(given).map_err(|it| it.about("--board"))?.digest()),
    }
}
