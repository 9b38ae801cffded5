//! `lattice mix vote`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use lattice_wire::Message;
use serde_json::json;
use tripwire_mixnet::audit::Fault;
use tripwire_mixnet::net::{Cast, Remote};
use tripwire_mixnet::ranked::BallotStyle;
use tripwire_mixnet::roles::{Credential, Election, LastBallot, Vote};
use tripwire_mixnet::{Error, Record, Revoting, Secret, Terms, system_rng};
use zeroize::Zeroizing;

use super::wallet::{TraceSecret, Wallet};
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::{self, Protection, refuse};
use crate::mix::bundle::{Bundle, Draft};
use crate::mix::input::{choice, read_credential, read_text};
use crate::mix::place::{Place, keep_evidence, not_a_url};
use crate::mix::{now, show};

pub(in crate::mix) const REPLACES: &str = "\nIt replaces an earlier ballot of this credential.";

/// Voter: seal and post your ballot, and keep its receipt
///
/// The sealed ballot is saved before it is sent. After any error, run the same command again: it
/// sends the same bytes, since sealing one vote twice can expose it. Without --out, the exit status is
/// 0 only if the board shows this ballot as the one that counts.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice mix vote $BOARD credential.txt ballot.txt --state my-vote
  echo 'Birch > Alder = Cedar' | lattice mix vote $BOARD credential.txt --state my-vote --again")]
pub(in crate::mix) struct Arguments {
    /// The board's URL, or with --out an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Place,
    /// A file with the credential that you were sent, such as the saved message
    credential: PathBuf,
    /// A file of candidates' names, favourite first: one a line or joined by >, with = for a tie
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

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let Arguments { board, out, dry_run, resend, .. } = arguments;
    let ballot = (!resend).then_some(arguments.ballot.as_path());
    let inputs = [Some(arguments.credential.as_path()), ballot, arguments.protection.input()];
    files::check_inputs(inputs.into_iter().flatten())?;
    let remote = board.remote()?.filter(|_| out.is_none());
    if remote.is_none() && out.is_none() && !dry_run {
        return Err(not_a_url(board));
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
        console.result(choice::spell(&ranks, style), &json!({ "ranks": *ranks }))?;
        return Ok(Status::Success);
    };

    let mut wallet = Wallet::open(state, &credential)?;
    if let Some((remote, held)) = remote.as_ref().zip(wallet.last_receipt()?) {
        let extends =
            remote.checkpoint_after(held.checkpoint(), &election.manifest().officials().board);
        extends.map_err(|error| keep_evidence(error, &wallet.evidence_stem()))?;
    }
    if *resend && wallet.sealed == 0 {
        return Err(refuse(state, "it holds no ballot to send"));
    } else if *resend {
        console.note("Sending the ballot that was sealed before. No new choice is read.");
    }
    if let Some(opens) = terms.opens_at.filter(|&opens| !resend && now() < opens) {
        return Err(Failure::input(format_args!("voting opens at {}", show::time(opens))));
    }
    // The question names the voter, so it is put only to a board that is about to get the ballot.
    let last = match &remote {
        Some(remote) => remote.last_ballot(&election, &credential.secret)?,
        None => election.last_ballot(&credential.secret)?,
    };
    let saved = (wallet.sealed > 0).then(|| wallet.latest()).transpose()?;
    let saved = saved.as_ref().and_then(Bundle::ballot);
    let is_excluded = last.zip(saved).is_some_and(|(last, saved)| last.excludes(saved));
    let is_another = last.zip(saved).is_some_and(|(last, saved)| !last.is(saved));
    let has_revoting = terms.revoting != Revoting::None;
    let replaces = arguments.again && has_revoting;
    // Away from the board, a saved ballot may have been replaced unseen.
    let must_renew = replaces && (is_excluded || out.is_some());
    let encode = |ranks: Zeroizing<Vec<u16>>| style.encode(&ranks, terms.message_len);
    match ranks.map(encode).transpose()?.map(Zeroizing::new) {
        Some(message) if must_renew || !wallet.is_unconfirmed(&message)? => {
            require_may_cast(replaces, terms, last, &wallet)?;
            let earlier = last.map(|last| last.sequence).max(saved.and_then(Record::sequence));
            let sequence = if has_revoting { sequence_after(earlier) } else { 0 };
            seal(arguments, &election, &credential, (sequence, message), &mut wallet)?;
        }
        _ if is_excluded => return Err(explain(Error::Superseded, terms, &wallet)),
        // Only a directory's first ballot can have been sealed without --again.
        _ if is_another && wallet.sealed == 1 => require_may_cast(replaces, terms, last, &wallet)?,
        _ => {}
    }
    let bundle = wallet.latest()?;
    let (mut text, receipt, replaces) = match (remote, out) {
        (Some(remote), _) => {
            let Cast { receipt, replaces, .. } = send(&bundle, &remote, &wallet)?;
            let (position, path) = (receipt.position() + 1, wallet.receipt_path(wallet.sealed));
            let replaced = if replaces { REPLACES } else { "" };
            let text = format!("Your ballot is record {position} of the log.{replaced}");
            let text = format!("{text}\nIts receipt is in {}.", path.display());
            (text, Some((position, path)), Some(replaces))
        }
        (None, out) => {
            let out = out.as_deref().expect("a step without a URL has --out");
            Draft::start(out)?.finish(&bundle.manifest, &bundle.contribution)?;
            let next = "It counts only once you send it with `lattice mix post`.";
            (format!("Your ballot is in {}. {next}", out.display()), None, None)
        }
    };
    if let Some(path) = wallet.trace_path() {
        text += &format!("\n{} can trace it, and proves how you voted.", path.display());
    }
    let shown = |path: &PathBuf| path.to_string_lossy().into_owned();
    let json = json!({
        "record": bundle.contribution.record.as_ref().map(Record::id),
        "position": receipt.as_ref().map(|(position, _)| position),
        "receipt": receipt.as_ref().map(|(_, path)| shown(path)),
        "replaces": replaces,
        "trace_secret": wallet.trace_path().as_ref().map(shown),
        "bundle": out.as_ref().map(shown),
    });
    console.result(text, &json)?;
    // Last of all, so that a run that was killed is still known for the same.
    if receipt.is_some()
        && let Err(failure) = wallet.forget_choice()
    {
        console.note(format_args!("warning: {failure}"));
    }
    Ok(Status::Success)
}

fn read_choice(
    Arguments { ballot, .. }: &Arguments,
    style: &BallotStyle,
    console: &Console,
) -> Result<Zeroizing<Vec<u16>>, Failure> {
    if files::is_standard_input(ballot) && io::stdin().is_terminal() {
        console.note(show::contests(style));
        console.note("\nType names, favourite first and one a line. End with Ctrl-D.");
    }
    let ranks = choice::parse(&read_text(ballot)?, style);
    ranks.map(Zeroizing::new).map_err(|reason| refuse(ballot, reason))
}

/// A ballot is replaced only on request, and without the gate a second must never exist.
fn require_may_cast(
    replaces: bool,
    terms: &Terms,
    last: Option<LastBallot>,
    wallet: &Wallet<'_>,
) -> Result<(), Failure> {
    let may_replace = terms.revoting != Revoting::None;
    if replaces || (wallet.sealed == 0 && last.is_none()) {
        return Ok(());
    } else if wallet.sealed == 0 && !may_replace {
        return Err(explain(Error::Superseded, terms, wallet));
    }
    let receipt = wallet.receipt_path(wallet.sealed);
    let past = if receipt.exists() {
        format!("you have already voted, and the receipt is in {}", receipt.display())
    } else if let Some(last) = last {
        format!("this credential has already voted, in record {} of the log", last.position + 1)
    } else {
        "you have sealed another ballot, which the board may have; --resend sends it".to_owned()
    };
    let remedy =
        if may_replace { "add --again to replace it" } else { "this election allows no second" };
    Err(Failure::input(format_args!("this ballot is not cast: {past}; {remedy}")))
}

/// The clock puts it after a ballot that another device has sealed and the board does not show.
fn sequence_after(earlier: Option<u32>) -> u32 {
    let clock = u32::try_from(now()).unwrap_or(u32::MAX);
    clock.max(earlier.unwrap_or(0).saturating_add(1))
}

fn seal(
    arguments: &Arguments,
    election: &Election,
    credential: &Credential,
    (sequence, message): (u32, Zeroizing<Vec<u8>>),
    wallet: &mut Wallet<'_>,
) -> Result<(), Failure> {
    let passphrase = arguments.protection.passphrase()?;
    if passphrase.is_some() && !arguments.keep_secret {
        return Err(Failure::input("a passphrase protects only the file of --keep-secret"));
    }
    let secret = Secret::generate(&mut system_rng());
    let vote =
        Vote { credential: &credential.secret, sequence, message: &message, onion_secret: &secret };
    let ballot = election.ballot(vote)?;
    let trace = TraceSecret { election: election.fingerprint(), secret, message };
    let kept = || files::seal(trace.to_secret_bytes(), passphrase.as_ref());
    let kept = arguments.keep_secret.then(kept).transpose()?;
    wallet.add(election.manifest(), ballot, &trace.message, kept.as_ref().map(|bytes| &bytes[..]))
}

fn send(bundle: &Bundle, remote: &Remote, wallet: &Wallet<'_>) -> Result<Cast, Failure> {
    let cast =
        bundle.cast(remote).map_err(|error| explain(error, bundle.manifest.terms(), wallet))?;
    wallet.keep_receipt(&cast.receipt).map(|()| cast)
}

fn explain(error: Error, terms: &Terms, wallet: &Wallet<'_>) -> Failure {
    use Fault::{Cap, LateBallot, Sequence};
    // These stand for good, so the next ballot is a new one whatever it says.
    if matches!(error, Error::Superseded | Error::Refused(Sequence | Cap | LateBallot))
        && let Err(failure) = wallet.forget_choice()
    {
        return failure;
    }
    let retry = || "Your ballot is saved. Run the same command to send it again.".to_owned();
    let text = format!("{error}\n{}", advice(&error, terms).unwrap_or_else(retry));
    Failure::from(error).saying(text)
}

/// What a voter can do about a ballot that does not count, unless that is to try again.
pub(in crate::mix) fn advice(error: &Error, terms: &Terms) -> Option<String> {
    Some(match (error, terms.revoting) {
        (Error::Refused(Fault::Cap), Revoting::Last { cap }) => {
            format!("A voter may post {cap}, and the last that the board took counts.")
        }
        (Error::Superseded | Error::Refused(Fault::Sequence), Revoting::Last { .. }) => {
            "To replace the ballot that the board has, give your choice anew and vote with --again.".to_owned()
        }
        (Error::Superseded | Error::Refused(Fault::Sequence | Fault::Cap), _) => {
            "A credential votes only once. If that was not you, tell an auditor.".to_owned()
        }
        (Error::Refused(Fault::LateBallot | Fault::Phase), _) => {
            "`lattice mix status` says where the vote stands. Do not seal your vote anew in another \
             directory: the board has seen this ballot, and a second can expose it."
                .to_owned()
        }
        _ => return None,
    })
}
