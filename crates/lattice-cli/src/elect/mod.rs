//! `lattice elect`

mod certificates;
pub(crate) mod local;
mod metrics;
mod payloads;
mod printer;
mod run;
mod stakes;
mod verify;

use qelect::{Abort, Committee, Error};

use crate::console::Console;
use crate::failure::{Failure, Status};

/// Elect secret leaders by stake (a variant of Qelect)
///
/// Only the leader learns each result, and it proves it when its slot comes. Cheating is found by
/// an audit after the slot, and is not prevented.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice elect local --parties 8 --elections 5")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Local(local::Arguments),
    Run(Box<run::Arguments>),
    Stakes(stakes::Arguments),
    Verify(verify::Arguments),
}

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    match arguments.command {
        Command::Local(arguments) => local::run(&arguments, console),
        Command::Run(arguments) => run::run(&arguments, console),
        Command::Stakes(arguments) => stakes::run(&arguments, console),
        Command::Verify(arguments) => verify::run(&arguments, console),
    }
}

/// The sizes that a key is made for.
#[derive(clap::Args)]
struct Sizes {
    /// Elections need T validators online, and withstand one fewer who are corrupt [default: a majority]
    #[arg(long, value_name = "T")]
    threshold: Option<u16>,
    /// Invite only a sample of I validators to mix, which saves traffic but assumes that the
    /// attacker picks its validators before it knows the sample [default: all]
    #[arg(long, value_name = "I")]
    invited: Option<u16>,
    /// Keep up to L elections under way, so that leaders are drawn ahead of their slots
    #[arg(long, value_name = "L", default_value_t = 1)]
    lanes: u16,
}

impl Sizes {
    fn committee(&self, parties: u16) -> Result<Committee, Failure> {
        let about = |flag| move |error| Failure::input(error).about(flag);
        let committee = Committee::new(parties)?;
        let threshold = self.threshold.unwrap_or(committee.threshold());
        let committee = committee.with_threshold(threshold).map_err(about("--threshold"))?;
        let invited = self.invited.unwrap_or(parties);
        let committee = committee.with_invited(invited).map_err(about("--invited"))?;
        committee.with_lanes(self.lanes).map_err(about("--lanes"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Ledger(error) => error.into(),
            Error::OutOfRange { .. }
            | Error::TooFewInvited { .. }
            | Error::StakeCount { .. }
            | Error::NoStake => Self::input(error),
            Error::Aborted(Abort::Missing { ref parties, .. }) => {
                Self::system(&error).missing(parties.clone())
            }
            Error::Aborted(ref abort) => Self::check(&error).cheaters(abort.culprits()),
            Error::Store(_) | Error::Unavailable { .. } => Self::system(error),
            _ => Self::check(error),
        }
    }
}
