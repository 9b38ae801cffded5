//! `lattice union`

mod input;
mod local;
mod output;
mod remote;
mod rescue;
mod setup;

use clap::Subcommand;
use lattice_net::{Fault, PartyId};
use mpsu::{Error, Party};

use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::party;

const OWN_CHOICES: &str = "Your own choices";

/// Pool several parties' lists without showing who listed what
///
/// This resists parties that follow the protocol and then compare notes. One that deviates can
/// corrupt the union, or probe the other lists.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice union local ours.txt theirs.txt --type domain
  lattice union run ours.txt --type domain --max-items 20000 --roster roster.toml --id alice.id")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Local(local::Arguments),
    Run(remote::Run),
    Prepare(remote::Prepare),
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::Local(arguments) => local::run(&arguments, console),
        Command::Run(arguments) => remote::run(arguments, console),
        Command::Prepare(arguments) => remote::prepare(arguments, console),
    }?;
    Ok(Status::Success)
}

/// Runs a party's work, with its shards on a bar that is gone when this returns.
fn drive<T>(
    console: &Console,
    participant: Party,
    work: impl AsyncFnOnce(&Party) -> Result<T, Error>,
) -> Result<T, Failure> {
    let (runtime, bar) = (party::runtime()?, console.progress("shards", 0));
    let shown = bar.clone();
    let participant = participant.on_progress(move |progress| {
        shown.set_length(progress.total as u64);
        shown.set_position(progress.done as u64);
    });
    let result = runtime.block_on(work(&participant));
    // A name server that does not answer would otherwise hold up the exit.
    runtime.shutdown_background();
    bar.finish_and_clear();
    Ok(result?)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Network(ref cause @ lattice_net::Error::Peers { .. }) => {
                blame(&error, cause.faults().iter().map(|named| (named.party, &named.fault)))
            }
            Error::Network(error) => error.into(),
            Error::Storage(error) => error.into(),
            Error::Peer { party, ref fault, .. } => blame(&error, [(party, fault)]),
            Error::Inconsistent | Error::BadRow | Error::Incomplete { .. } => Self::check(error),
            Error::Unlucky(_) => Self::system(error),
            _ => Self::input(error),
        }
    }
}

/// A party that stopped with a reason is not missing: it may only have reported another's fault.
fn blame<'a>(error: &Error, faults: impl IntoIterator<Item = (PartyId, &'a Fault)>) -> Failure {
    let faults = faults.into_iter().filter(|(_, fault)| !matches!(fault, Fault::Stopped(_)));
    party::failure(error, faults)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_protocol_is_a_failed_check() {
        for error in [Error::Inconsistent, Error::BadRow, Error::Incomplete { lacking: 1 }] {
            assert_eq!(Failure::from(error).status(), Status::CheckFailed);
        }
    }
}
