//! `lattice mix vote`

use std::cell::Cell;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use serde_json::json;
use tripwire_mixnet::audit::Fault;
use tripwire_mixnet::net::{Cast, Choice, Location, Wallet};
use tripwire_mixnet::ranked::BallotStyle;
use tripwire_mixnet::roles::Election;
use tripwire_mixnet::{Error, Misuse, Record, Revoting, Terms};
use zeroize::Zeroizing;

use crate::console::Console;
use crate::failure::Failure;
use crate::files::{self, Protection, refuse};
use crate::mix::input::{choice, read_credential, read_text};
use crate::mix::show;

pub(super) const REPLACES: &str = "\nIt replaces an earlier ballot of this credential.";

/// Voter: seal and post your ballot, and keep its receipt
///
/// The sealed ballot is saved before it is sent. After any error, run the same command again: it
/// sends the same bytes. Without --out, the exit status is
/// 0 only if the board shows this ballot as the one that counts.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice mix vote $BOARD credential.txt ballot.txt --state my-vote
  echo 'Birch > Alder = Cedar' | lattice mix vote $BOARD credential.txt --state my-vote --again")]
pub(super) struct Arguments {
    /// The board's URL, or with --out an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Location,
    /// A file with the credential that you were sent, such as the saved message
    credential: PathBuf,
    /// A file of names, one a line. A ranking has the favourite first, and may be joined by >, with
    /// = for a tie. Chosen names may be joined by commas.
    #[arg(default_value = "-")]
    ballot: PathBuf,
    /// Where to keep your sealed ballots and receipts
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    state: Option<PathBuf>,
    /// Replace your earlier ballot, from this directory or any other, if the election allows that
    #[arg(long)]
    again: bool,
    /// Send the ballot that is already sealed, and read no other
    #[arg(long, conflicts_with_all = ["dry_run", "ballot", "keep_secret"])]
    resend: bool,
    /// Print the ballot as it is understood, and cast nothing
    #[arg(long)]
    dry_run: bool,
    /// Keep the secret that `lattice mix trace` needs. It proves your vote to whoever gets it.
    #[arg(long)]
    keep_secret: bool,
    #[command(flatten)]
    protection: Protection,
    /// Write a bundle to FILE, for `lattice mix post`, instead of posting
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { board, out, dry_run, resend, again, keep_secret, protection, .. } = arguments;
    let ballot = (!resend).then_some(arguments.ballot.as_path());
    let inputs = [Some(arguments.credential.as_path()), ballot, protection.input()];
    files::check_inputs(inputs.into_iter().flatten())?;
    if let Some(out) = out {
        board.require_outside(out)?;
    } else if !dry_run {
        board.remote()?;
    }
    let credential = read_credential(&arguments.credential)?;
    let election = Election::read(&*board.setup()?, credential.election)
        .map_err(|error| Failure::from(error).about(board))?;
    election.check_credential(&credential.secret)?;
    let terms = election.manifest().terms();
    let style = (terms.style.as_ref())
        .ok_or_else(|| Failure::input("this election's messages are not ranked ballots"))?;
    let ranks = (!resend).then(|| read_choice(arguments, style, console)).transpose()?;
    let (Some(state), false) = (&arguments.state, dry_run) else {
        let ranks = ranks.unwrap_or_default();
        return console.result(choice::spell(&ranks, style), &json!({ "ranks": *ranks }));
    };

    let mut wallet = Wallet::open(state, &credential, &election)?;
    let message = ranks.map(|ranks| style.encode(&ranks, terms.message_len)).transpose()?;
    let message = message.map(Zeroizing::new);
    let message = message.as_ref().map(|message| &message[..]);
    if protection.is_wanted() && !keep_secret && !resend {
        return Err(Failure::input("a passphrase protects only the file of --keep-secret"));
    } else if *resend && wallet.is_empty() {
        return Err(refuse(state, Misuse::NoBallot));
    } else if *resend {
        console.note("Sending the ballot that was sealed before. No new choice is read.");
    }
    let unread = Cell::new(None);
    let ask = || protection.passphrase().map_err(|failure| unread.set(Some(failure))).ok()?;
    let explain = |error, is_saved| unread.take().unwrap_or_else(|| advise(error, terms, is_saved));
    let passphrase = protection.is_wanted().then_some(&ask as _);
    let choice = Choice { message, again: *again, keep_secret: *keep_secret, passphrase };
    let (mut text, record, tracker, receipt, replaces) = if let Some(out) = out {
        let bundle = wallet.vote_offline(choice, out).map_err(|error| explain(error, false))?;
        let next = "It counts only once you send it with `lattice mix post`.";
        let text = format!("Your ballot is in {}. {next}", out.display());
        let ballot = bundle.ballot();
        (text, ballot.map(Record::id), ballot.and_then(Record::tracker), None, None)
    } else {
        let cast = wallet.vote(choice, &board.remote()?);
        let is_saved = message.is_none_or(|it| wallet.is_unconfirmed(it).unwrap_or(false));
        let Cast { receipt, replaces, tracker, .. } =
            cast.map_err(|error| explain(error, is_saved))?;
        let (position, path) = (receipt.position() + 1, wallet.receipt_path());
        let replaced = if replaces { REPLACES } else { "" };
        let text = format!("Your ballot is record {position} of the log.{replaced}");
        let text = format!("{text}\nIts receipt is in {}.", path.display());
        (text, Some(receipt.record()), Some(tracker), Some((position, path)), Some(replaces))
    };
    text.extend(tracker.map(|tracker| format!("\nIts tracker is {tracker}.")));
    if let Some(path) = wallet.trace_path() {
        text += &format!("\n{} can trace it, and proves how you voted.", path.display());
    } else if *keep_secret {
        text += "\nIt was sealed earlier, without --keep-secret, so it cannot be traced.";
    }
    let shown = |path: &PathBuf| path.to_string_lossy().into_owned();
    let json = json!({
        "record": record,
        "tracker": tracker,
        "position": receipt.as_ref().map(|(position, _)| position),
        "receipt": receipt.as_ref().map(|(_, path)| shown(path)),
        "replaces": replaces,
        "trace_secret": wallet.trace_path().as_ref().map(shown),
        "bundle": out.as_ref().map(shown),
    });
    // The choice's hash goes last of all, so that a run that failed is still known for the same.
    if let Err(failure) = console.result(text, &json) {
        std::mem::forget(wallet);
        return Err(failure);
    } else if let Err(failure) = wallet.close() {
        console.note(format_args!("warning: {failure}"));
    }
    Ok(())
}

fn read_choice(
    Arguments { ballot, .. }: &Arguments,
    style: &BallotStyle,
    console: &Console,
) -> Result<Zeroizing<Vec<u16>>, Failure> {
    if files::is_standard_input(ballot) && io::stdin().is_terminal() {
        console.note(show::contests(style));
        let headed = if style.contests.len() > 1 { "each [contest], and under it " } else { "" };
        console.note(format_args!(
            "\nType {headed}one name or answer a line, or the word blank. In a ranking, put your \
             favourite first. End with Ctrl-D."
        ));
    }
    let ranks = choice::parse(&read_text(ballot)?, style);
    ranks.map(Zeroizing::new).map_err(|reason| refuse(ballot, reason))
}

/// Adds what a voter can do about a ballot that does not count.
pub(super) fn advise(error: Error, terms: &Terms, is_saved: bool) -> Failure {
    use Misuse::{HasReceipt, HasSealed, HasVoted, NotOpen};
    let may_replace = terms.revoting != Revoting::None;
    let advice = match (&error, terms.revoting) {
        (&Error::Invalid(NotOpen(opens)), _) => {
            return Failure::input(format_args!("voting opens at {}", show::time(opens)));
        }
        (Error::Invalid(past @ (HasReceipt(_) | HasVoted { .. } | HasSealed)), _) => {
            let resend = if matches!(past, HasSealed) { "; --resend sends it" } else { "" };
            let is_unsent = matches!(past, HasSealed) && terms.version() > 1;
            let remedy = if may_replace || is_unsent {
                "add --again to replace it"
            } else {
                "this election allows no second"
            };
            return Failure::input(format!("this ballot is not cast: {past}{resend}; {remedy}"));
        }
        (Error::Refused(Fault::Cap), Revoting::Last { cap }) => {
            &format!("A voter may post {cap}, and the last that the board took counts.")
        }
        (Error::Superseded | Error::Refused(Fault::Sequence), _) if may_replace => {
            "To replace the ballot that the board has, give your choice anew and vote with --again, \
             from the board's URL or a new export."
        }
        (Error::Superseded | Error::Refused(Fault::Sequence | Fault::Cap), _) => {
            "A credential votes only once. If that was not you, tell an auditor."
        }
        (Error::Refused(Fault::EarlyBallot), _) if is_saved => {
            "Your ballot is saved. Run the same command once `lattice mix status` says `voting`."
        }
        (Error::Refused(Fault::LateBallot | Fault::Phase), _) if terms.version() > 1 => {
            "`lattice mix status` says where the vote stands."
        }
        (Error::Refused(Fault::LateBallot | Fault::Phase), _) => {
            "`lattice mix status` says where the vote stands. Do not seal your vote anew in another \
             directory: the board has seen this ballot, and a second can expose it."
        }
        (Error::Network(_) | Error::Refused(_) | Error::Damaged(_), _) if is_saved => {
            "Your ballot is saved. Run the same command to send it again."
        }
        _ => return error.into(),
    };
    let text = format!("{error}\n{advice}");
    Failure::from(error).saying(text)
}
