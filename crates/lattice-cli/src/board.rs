//! `lattice board`

mod copies;
mod listen;
mod mirror;
mod serve;
mod storage;

use clap::Subcommand;

pub(crate) use self::listen::warn_of_faults;
use crate::console::Console;
use crate::failure::{Failure, Status};

/// Keep the public bulletin board of a mix-net election, or a mirror of it
#[derive(clap::Args)]
#[command(after_help = "\
Example, with the mirror on a second machine:
  lattice board serve --dir board --mirror https://mirror.example.org
  lattice board mirror --dir mirror --board FINGERPRINT
  lattice board backup-key --dir board --out /media/safe/board.key
  lattice board backup-key --dir mirror --out /media/safe/mirror.key
  lattice board export --dir board --out election")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Mirror(mirror::Mirror),
    BackupKey(copies::BackupKey),
    Restore(copies::Restore),
    Export(copies::Export),
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::Serve(arguments) => serve::run(&arguments, console),
        Command::Mirror(arguments) => mirror::run(&arguments, console),
        Command::BackupKey(arguments) => copies::backup_key(&arguments, console),
        Command::Restore(arguments) => copies::restore(&arguments, console),
        Command::Export(arguments) => copies::export(&arguments, console),
    }
}

fn fingerprint(text: &str) -> Result<[u8; 32], &'static str> {
    let digits: String = text.split([' ', ':', '-']).collect();
    hex::FromHex::from_hex(digits.trim()).map_err(|_| "a fingerprint is 64 hex digits")
}
