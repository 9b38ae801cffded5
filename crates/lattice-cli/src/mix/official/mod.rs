//! The commands of the administrator, the credential authority, auditors and mix servers.

mod credentials;
mod desk;
mod keys;
mod store;

use std::path::PathBuf;

use clap::Subcommand;
use tripwire_mixnet::roles::{Official, Step};

use self::desk::Desk;
use self::store::Own;
use super::input::{description, evidence, voters};
use super::place::Place;
use crate::console::Console;
use crate::failure::{Failure, Status};

#[derive(Subcommand)]
pub(super) enum Command {
    Init(keys::Init),
    /// Administrator: post the terms and the officials' keys
    #[command(allow_missing_positional = true)]
    #[command(after_help = "Example:\n  lattice mix manifest $BOARD election.toml --state admin")]
    Manifest {
        /// The board's URL, which --out does not need
        url: Option<String>,
        /// The election's description
        description: PathBuf,
        #[command(flatten)]
        own: Own,
        /// Write a bundle to FILE, for `lattice mix post`, instead of posting
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Credential authority: check the manifest, and post the roll
    #[command(after_help = "\
Example:
  lattice mix roll $BOARD election.toml voters.csv --state authority")]
    Roll {
        #[command(flatten)]
        first: FirstTurn,
        #[command(flatten)]
        voters: voters::Arguments,
    },
    /// Auditor or mix server: check the manifest, and post your encryption keys
    #[command(after_help = "Example:\n  lattice mix keys $BOARD election.toml --state server-1")]
    Keys(FirstTurn),
    CheckKey(keys::CheckKey),
    /// Administrator: start the vote, which fixes the election's fingerprint
    #[command(after_help = "Example:\n  lattice mix start $BOARD --state admin")]
    Start(Turn),
    Credentials(credentials::Arguments),
    /// Auditor: post your trip wires
    #[command(after_help = "Example:\n  lattice mix wires $BOARD --state auditor-1")]
    Wires(Turn),
    /// Administrator: end the vote
    #[command(after_help = "Example:\n  lattice mix close $BOARD --state admin")]
    Close(Turn),
    /// Auditor: open the gate for each voter's last ballot, if voters could vote again
    #[command(after_help = "Example:\n  lattice mix gate $BOARD --state auditor-1")]
    Gate(Turn),
    /// Auditor or mix server: remove your layer, and post the shuffled list
    ///
    /// A mix server's key is erased as soon as the board has the list. If you posted a bundle, run
    /// this again on a newer export to erase it.
    #[command(after_help = "\
Examples:
  lattice mix shuffle $BOARD --state server-1
  lattice mix shuffle export --state server-1 --out list.bundle")]
    Shuffle(Turn),
    /// Auditor: disclose your trip wires and your own shuffle, once the last list is in
    #[command(after_help = "Example:\n  lattice mix open $BOARD --state auditor-1")]
    Open(Turn),
    /// Auditor: audit the mix, and only if it passes publish your key to the ballots
    #[command(after_help = "\
Example:
  lattice mix release $BOARD --state auditor-1 --evidence receipts/*.txt")]
    Release {
        #[command(flatten)]
        turn: Turn,
        #[command(flatten)]
        evidence: evidence::Files,
    },
    /// Administrator: open the mixed ballots, and post them
    #[command(after_help = "Example:\n  lattice mix result $BOARD --state admin")]
    Result(Turn),
    /// Auditor: vouch for the log at its start, close and result
    ///
    /// An auditor's other steps do this in passing, so only the result needs this command.
    #[command(after_help = "Example:\n  lattice mix cosign $BOARD --state auditor-1")]
    Cosign(Turn),
    /// Any official: halt the election for good, and erase your keys to the ballots
    #[command(after_help = "\
Example:
  lattice mix abort $BOARD --state auditor-1 --reason 'Voters are being turned away'")]
    Abort {
        #[command(flatten)]
        turn: Turn,
        /// Why, for everyone to read
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
}

/// What every step takes.
#[derive(clap::Args)]
pub(super) struct Turn {
    /// The board's URL, or with --out an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Place,
    #[command(flatten)]
    own: Own,
    /// Write a bundle to FILE, for `lattice mix post`, instead of posting
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// The step in which an official approves the manifest.
#[derive(clap::Args)]
pub(super) struct FirstTurn {
    #[command(flatten)]
    turn: Turn,
    /// Your own copy of the election's description, with keys that you had from their owners
    description: PathBuf,
}

pub(super) fn run(command: &Command, console: &Console) -> Result<Status, Failure> {
    let take = |turn: &Turn, step| Desk::open(turn)?.take(step, console);
    let join = |FirstTurn { turn, description }: &FirstTurn, step: Step<'_>| {
        Desk::join(turn, &description::read(description)?, console)?.take(step, console)
    };
    match command {
        Command::Init(arguments) => keys::init(arguments, console),
        Command::CheckKey(arguments) => keys::check(arguments, console),
        Command::Credentials(arguments) => credentials::run(arguments, console),
        Command::Manifest { url, description, own, out } => {
            let description = description::read(description)?;
            Desk::found(url.as_deref(), own, out.as_deref(), &description)?
                .take(Step::Manifest, console)
        }
        Command::Roll { first, voters } => {
            join(first, Step::Roll(&voters.read(voters::Purpose::Roll, console)?.names()))
        }
        Command::Keys(first) => join(first, Step::Keys),
        Command::Start(turn) => take(turn, Step::Start),
        Command::Wires(turn) => take(turn, Step::Wires),
        Command::Close(turn) => take(turn, Step::Close),
        Command::Gate(turn) => take(turn, Step::Gate),
        Command::Shuffle(turn) => take(turn, Step::Mix),
        Command::Open(turn) => take(turn, Step::Open),
        Command::Release { turn, evidence } => {
            let (shown, desk) = (evidence.read()?, Desk::open(turn)?);
            shown.warn_of_ignored(desk.manifest(), console);
            desk.take(Step::Release(&shown.evidence), console)
        }
        Command::Result(turn) => take(turn, Step::Result),
        Command::Cosign(turn) => take(turn, Step::Cosign),
        Command::Abort { turn, reason } => {
            if reason.len() > Official::MAX_REASON_LEN {
                let most = Official::MAX_REASON_LEN;
                return Err(Failure::input(format_args!("--reason has at most {most} bytes")));
            }
            take(turn, Step::Abort(reason))
        }
    }?;
    Ok(Status::Success)
}
