//! The commands of the administrator, the credential authority, auditors and mix servers.

mod credentials;
mod keys;

use std::path::{Path, PathBuf};

use clap::Subcommand;
use serde_json::json;
use tripwire_mixnet::net::{Delivery, Location, OfficialDir, Remote};
use tripwire_mixnet::roles::{Official, Step};
use tripwire_mixnet::{Error, Record, Role};

use self::keys::StateArgs;
use super::input::{description, evidence, voters};
use super::with_progress;
use crate::console::Console;
use crate::failure::Failure;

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
        dir: StateArgs,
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
    let take = |turn: &Turn, step| act(turn.outlet()?.resume()?, turn, step);
    let join = |FirstTurn { turn, description: path }: &FirstTurn, step: Step<'_>| {
        let (agreed, mut official) = (description::read(path)?, turn.outlet()?.open()?);
        let joined = with_progress(console, |progress| {
            official.set_progress(progress);
            official.join(&turn.board, agreed.terms(), agreed.officials())
        });
        joined.map_err(|error| turn.dir.refusal(error, path))?;
        act(official, turn, step)
    };
    match command {
        Command::Init(arguments) => keys::init(arguments, console),
        Command::CheckKey(arguments) => keys::check(arguments, console),
        Command::Credentials(arguments) => credentials::run(arguments, console),
        Command::Manifest { url, description: path, dir, out } => {
            let agreed = description::read(path)?;
            if url.is_none() && out.is_none() {
                return Err(Failure::input("give the board's URL, or --out for a bundle"));
            }
            let (mut official, remote) =
                (dir.open()?, url.as_deref().map(Remote::new).transpose()?);
            let proposed = official.propose(remote.as_ref(), agreed.terms(), agreed.officials());
            proposed.map_err(|error| dir.refusal(error, path))?;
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
            let (shown, official) = (evidence.read()?, turn.outlet()?.resume()?);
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

/// Takes the step, and reports it.
fn take_step(
    mut official: OfficialDir,
    step: Step<'_>,
    board: &Location,
    out: Option<&Path>,
    console: &Console,
) -> Result<(), Failure> {
    let (party, kind, was_erased) = (official.party()?, step.record_type(), official.is_erased());
    let delivery = with_progress(console, |progress| {
        official.set_progress(progress);
        match out {
            Some(out) => official.take_offline(step, board, out),
            None => official.take(step, board),
        }
    });
    if official.is_erased() && !was_erased {
        console.note(format_args!(
            "The keys with which {party} could open ballots are erased. Destroy their backups now."
        ));
    }
    if let (Step::Abort(_), Err(Error::Network(_))) = (step, &delivery) {
        console.note("You have halted for good. Run this again to post the abort.");
    }
    let (fate, id, position, bundle) = match delivery? {
        Delivery::AlreadyLogged => ("already in the log".to_owned(), None, None, None),
        Delivery::Posted(None) => ("in the log".to_owned(), None, None, None),
        Delivery::Posted(Some(receipt)) => {
            let position = receipt.position() + 1;
            (format!("record {position} of the log"), Some(receipt.record()), Some(position), None)
        }
        Delivery::Bundled(record) => {
            if party.role == Role::Server && matches!(step, Step::Mix) {
                console.note("Once it is posted, run this on a newer export to erase the key.");
            }
            let name = out.map(Path::to_string_lossy).unwrap_or_default();
            let fate = format!("in {name}. Send it with `lattice mix post`");
            (fate, record.as_ref().map(Record::id), None, Some(name))
        }
    };
    let mut text = match kind {
        Some(kind) => format!("The `{kind}` of {party} is {fate}."),
        None => format!("Every cosignature that {party} owes is {fate}."),
    };
    if let (Step::Start, Some(fingerprint)) = (step, id) {
        text += &format!("\nThe election's fingerprint is {fingerprint}.");
    }
    let json = json!({ "party": party, "type": kind, "record": id, "position": position, "bundle": bundle });
    console.result(text, &json)
}
