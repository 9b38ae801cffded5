//! The commands of voters.

mod follow;
mod vote;

use clap::Subcommand;
pub(super) use vote::{REPLACES, advise};

use crate::console::Console;
use crate::failure::{Failure, Status};

#[derive(Subcommand)]
pub(super) enum Command {
    Vote(vote::Arguments),
    CheckReceipt(follow::CheckReceipt),
    Trace(follow::Trace),
}

pub(super) fn run(command: &Command, console: &Console) -> Result<Status, Failure> {
    match command {
        Command::Vote(arguments) => vote::run(arguments, console),
        Command::CheckReceipt(arguments) => follow::check_receipt(arguments, console),
        Command::Trace(arguments) => follow::trace(arguments, console),
    }
}
