//! The commands of the administrator, the credential authority, auditors and mix servers.

mod amend;
pub(crate) mod attend;
mod backup;
mod chores;
mod credentials;
mod keys;
mod mailing;
mod recovery;
mod step;

use std::path::PathBuf;

use clap::Subcommand;
use tripwire_mixnet::net::{Location, Remote};
use tripwire_mixnet::roles::{Official, Step};
use tripwire_mixnet::{Error, Misuse};

use self::keys::StateArgs;
use self::recovery::About;
use self::step::{take_step, working};
use super::input::{description, evidence, voters};
use crate::console::Console;
use crate::failure::Failure;

#[derive(Subcommand)]
pub(super) enum Command {
    Init(keys::Init),
    Attend(attend::Arguments),
    Backup(backup::Write),
    Restore(backup::Restore),
    CheckKey(backup::CheckKey),
    /// Administrator: post the terms and the officials' keys
    ///
    /// Until the vote has started, a changed description replaces the manifest on the same board.
    /// The other officials then check the new one, and post their keys again.
    #[command(allow_missing_positional = true)]
    #[command(after_help = "Example:\n  lattice mix manifest $BOARD election.toml --state admin")]
    Manifest {
        /// The board's URL, which --out does not need
        url: Option<String>,
        /// The election's description
        description: PathBuf,
        #[command(flatten)]
        dir: StateArgs,
        /// Write a bundle to FILE, for `lattice mix post`, instead of posting
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Replace the manifest though the description is the same, to be rid of a wrong roll
        #[arg(long)]
        again: bool,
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
    /// Administrator: start the vote, which fixes the election's fingerprint
    #[command(after_help = "Example:\n  lattice mix start $BOARD --state admin")]
    Start(Turn),
    Credentials(credentials::Arguments),
    Amend(amend::Arguments),
    /// Auditor: post your trip wires, and your `deal`
    #[command(after_help = "Example:\n  lattice mix wires $BOARD --state auditor-1")]
    Wires(Turn),
    /// Auditor or mix server: give the other mixers sealed shares of your keys
    ///
    /// With these they can finish the election without you. No ballot is taken until all are in.
    #[command(after_help = "Example:\n  lattice mix deal $BOARD --state server-1")]
    Deal(Turn),
    /// Auditor: copy and check the ballots so far, so that the count has less to do
    ///
    /// A receipt among the evidence that the log lacks suspends you, until the board is put right.
    #[command(after_help = "Example:\n  lattice mix follow $BOARD --state auditor-1")]
    Follow {
        #[command(flatten)]
        chore: chores::Chore,
        #[command(flatten)]
        evidence: evidence::Files,
    },
    /// Any auditor: end the vote
    ///
    /// In an election of version 1 this is for the administrator, and in a rehearsal for either.
    #[command(after_help = "Example:\n  lattice mix close $BOARD --state auditor-1")]
    Close(Turn),
    /// Auditor: open the gate for each voter's last ballot
    #[command(after_help = "Example:\n  lattice mix gate $BOARD --state auditor-1")]
    Gate(Turn),
    /// Auditor or mix server: remove your layer, and post the shuffled list
    ///
    /// An auditor first posts its `gate`. A mix server's key is erased as soon as the board and your
    /// state directory both hold the list. If you posted a bundle, run this again on a newer export
    /// to erase it. Running it again also uploads a list that the board has lost or damaged.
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
    /// Any auditor: open the mixed ballots, and post them
    ///
    /// In an election of version 1 this is for the administrator, and in a rehearsal for either.
    #[command(after_help = "Example:\n  lattice mix result $BOARD --state auditor-1")]
    Result(Turn),
    /// Auditor: vouch for the log at its start, close and result
    ///
    /// An auditor's other steps do this in passing, so only the result needs this command.
    #[command(after_help = "Example:\n  lattice mix cosign $BOARD --state auditor-1")]
    Cosign(Turn),
    /// Auditor or mix server: after the result or an abort, erase every secret that is left
    #[command(after_help = "Example:\n  lattice mix finish $BOARD --state server-1")]
    Finish(chores::Chore),
    /// Auditor or mix server: call a mixer whose record is missing, which starts the grace
    #[command(after_help = "Example:\n  lattice mix summon $BOARD server-2 --state auditor-1")]
    Summon(About),
    Share(recovery::Share),
    /// Any auditor: shuffle for a missing mixer, once enough shares of its key are published
    #[command(after_help = "Example:\n  lattice mix proxy $BOARD server-2 --state auditor-1")]
    Proxy(About),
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
    board: Location,
    #[command(flatten)]
    dir: StateArgs,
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

impl Turn {
    /// A step that could not be posted is refused before a passphrase is asked for.
    fn outlet(&self) -> Result<&StateArgs, Failure> {
        self.out.is_none().then(|| self.board.remote()).transpose()?;
        Ok(&self.dir)
    }
}

pub(super) fn run(command: &Command, console: &Console) -> Result<(), Failure> {
    let act = |official, turn: &Turn, step: Step<'_>| {
        take_step(official, step, &turn.board, turn.out.as_deref(), console)
    };
    let take = |turn: &Turn, step| act(turn.outlet()?.resume(console)?, turn, step);
    let join = |FirstTurn { turn, description: path }: &FirstTurn, step: Step<'_>| {
        let (agreed, mut official) = (description::read(path)?, turn.outlet()?.open(console)?);
        description::warn(&agreed, console);
        let joined = working(&mut official, console, |official| {
            official.join(&turn.board, agreed.terms(), agreed.officials())
        });
        joined.map_err(|error| turn.dir.refusal(error, path))?;
        act(official, turn, step)
    };
    match command {
        Command::Init(arguments) => keys::init(arguments, console),
        Command::Attend(arguments) => attend::run(arguments, console),
        Command::Backup(arguments) => backup::write(arguments, console),
        Command::Restore(arguments) => backup::restore(arguments, console),
        Command::CheckKey(arguments) => backup::check(arguments, console),
        Command::Follow { chore, evidence } => chores::follow(chore, evidence, console),
        Command::Finish(arguments) => chores::finish(arguments, console),
        Command::Share(arguments) => recovery::share(arguments, console),
        Command::Summon(About { turn, mixer }) => take(turn, Step::Summons(*mixer)),
        Command::Proxy(About { turn, mixer }) => take(turn, Step::Proxy(*mixer)),
        Command::Deal(turn) => take(turn, Step::Deal),
        Command::Credentials(arguments) => credentials::run(arguments, console),
        Command::Amend(arguments) => amend::run(arguments, console),
        Command::Manifest { url, description: path, dir, out, again } => {
            let agreed = description::read(path)?;
            if url.is_none() && out.is_none() {
                return Err(Failure::input("give the board's URL, or --out for a bundle"));
            }
            let (mut official, remote) =
                (dir.open(console)?, url.as_deref().map(Remote::new).transpose()?);
            let (terms, officials) = (agreed.terms(), agreed.officials());
            let proposed = if *again {
                official.propose_again(remote.as_ref(), terms, officials)
            } else {
                official.propose(remote.as_ref(), terms, officials)
            };
            if let Err(Error::Invalid(Misuse::OldTerms)) = proposed {
                description::require_current(path, &agreed)?;
            }
            proposed.map_err(|error| dir.refusal(error, path))?;
            description::warn(&agreed, console);
            let board = Location::Url(url.clone().unwrap_or_default());
            take_step(official, Step::Manifest, &board, out.as_deref(), console)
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
            let (shown, official) = (evidence.read()?, turn.outlet()?.resume(console)?);
            shown.warn_of_ignored(official.manifest()?, console);
            act(official, turn, Step::Release(&shown.evidence))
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
    }
}
