//! `lattice mix vote`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use lattice_wire::Message;
use serde_json::json;
use tripwire_mixnet::audit::{Fault, Receipt};
use tripwire_mixnet::net::Remote;
use tripwire_mixnet::ranked::BallotStyle;
use tripwire_mixnet::roles::{Credential, Election, Vote};
use tripwire_mixnet::{Error, Progress, Record, Revoting, Secret, Terms, system_rng};
use zeroize::Zeroizing;

use super::wallet::{TraceSecret, Wallet};
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::{self, Protection, refuse};
use crate::mix::bundle::{Bundle, Draft};
use crate::mix::input::{choice, read_credential, read_text};
use crate::mix::place::{Place, keep_evidence, not_a_url};
use crate::mix::{now, show};

/// Voter: seal and post your ballot, and keep its receipt
///
/// The sealed ballot is saved before it is sent. After any error, run the same command again: it
/// sends the same bytes, since sealing one vote twice can expose it.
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
    /// Replace your earlier ballot, if the election allows that
    #[arg(long)]
    again: bool,
    /// Send the ballot that is already sealed, and read no other
    #[arg(long, conflicts_with_all = ["again", "dry_run", "ballot", "keep_secret"])]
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
    if let Some(ranks) = ranks {
        let message = Zeroizing::new(style.encode(&ranks, terms.message_len)?);
        if !wallet.is_unconfirmed(&message)? {
            require_may_seal(arguments.again, terms, &wallet)?;
            seal(arguments, &election, &credential, message, &mut wallet)?;
        }
    } else if wallet.sealed == 0 {
        return Err(refuse(state, "it holds no ballot to send"));
    }
    let bundle = wallet.latest()?;
    let (mut text, receipt) = match (remote, out) {
        (Some(remote), _) => {
            let receipt = send(&bundle, &remote, &wallet)?;
            let (position, path) = (receipt.position() + 1, wallet.receipt_path(wallet.sealed));
            let text = format!("Your ballot is record {position} of the log.\nIts receipt is in");
            (format!("{text} {}.", path.display()), Some((position, path)))
        }
        (None, out) => {
            let out = out.as_deref().expect("a step without a URL has --out");
            Draft::start(out)?.finish(&bundle.manifest, &bundle.contribution)?;
            (format!("Your ballot is in {}. Send it with `lattice mix post`.", out.display()), None)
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
        "trace_secret": wallet.trace_path().as_ref().map(shown),
        "bundle": out.as_ref().map(shown),
    });
    console.result(text, &json)?;
    // Last of all, so that a run that was killed is still known for the same.
    if receipt.is_some() {
        wallet.forget_choice()?;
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

/// Without the gate, a second ballot of one voter must never exist.
fn require_may_seal(again: bool, terms: &Terms, wallet: &Wallet<'_>) -> Result<(), Failure> {
    if let Some(opens) = terms.opens_at.filter(|&opens| now() < opens) {
        return Err(Failure::input(format_args!("voting opens at {}", show::time(opens))));
    }
    let may_replace = terms.revoting != Revoting::None;
    if wallet.sealed == 0 || (again && may_replace) {
        return Ok(());
    }
    let receipt = wallet.receipt_path(wallet.sealed);
    let past = if receipt.exists() {
        format!("you have already voted, and the receipt is in {}", receipt.display())
    } else {
        "you have sealed another ballot, which the board may have; --resend sends it".to_owned()
    };
    let remedy =
        if may_replace { "add --again to replace it" } else { "this election allows no second" };
    Err(Failure::input(format_args!("this ballot is not cast: {past}; {remedy}")))
}

fn seal(
    arguments: &Arguments,
    election: &Election,
    credential: &Credential,
    message: Zeroizing<Vec<u8>>,
    wallet: &mut Wallet<'_>,
) -> Result<(), Failure> {
    let passphrase = arguments.protection.passphrase()?;
    if passphrase.is_some() && !arguments.keep_secret {
        return Err(Failure::input("a passphrase protects only the file of --keep-secret"));
    }
    // The clock lets a voter replace a ballot from a device that has never seen it.
    let sequence = if election.manifest().terms().revoting == Revoting::None {
        0
    } else {
        let latest = (wallet.sealed > 0).then(|| wallet.latest()).transpose()?;
        let earlier = latest.and_then(|bundle| bundle.contribution.record?.sequence());
        let clock = u32::try_from(now()).unwrap_or(u32::MAX);
        earlier.map_or(clock, |earlier| clock.max(earlier.saturating_add(1)))
    };
    let secret = Secret::generate(&mut system_rng());
    let vote =
        Vote { credential: &credential.secret, sequence, message: &message, onion_secret: &secret };
    let ballot = election.ballot(vote)?;
    let trace = TraceSecret { election: election.fingerprint(), secret, message };
    let kept = || files::seal(trace.to_secret_bytes(), passphrase.as_ref());
    let kept = arguments.keep_secret.then(kept).transpose()?;
    wallet.add(election.manifest(), ballot, &trace.message, kept.as_ref().map(|bytes| &bytes[..]))
}

fn send(bundle: &Bundle, remote: &Remote, wallet: &Wallet<'_>) -> Result<Receipt, Failure> {
    let error = match bundle.post(remote, &Progress::default()) {
        Ok(Some(receipt)) => return wallet.keep_receipt(&receipt).map(|()| receipt),
        Ok(None) => return Err(Failure::input("the saved bundle holds no ballot")),
        Err(error) => error,
    };
    let terms = bundle.manifest.terms();
    let advice = match (&error, terms.revoting) {
        (Error::Refused(Fault::Cap), Revoting::Last { cap }) => {
            format!("A voter may post {cap}, and the last that the board took counts.")
        }
        (Error::Refused(Fault::Sequence), Revoting::Last { .. }) => {
            "It has a later ballot of this credential. To replace that, vote --again.".to_owned()
        }
        (Error::Refused(Fault::Sequence | Fault::Cap), _) => {
            "This credential has already voted. If that was not you, tell an auditor.".to_owned()
        }
        (Error::Refused(Fault::LateBallot | Fault::Phase), _) => {
            "`lattice mix status` says where the vote stands. Do not seal your vote anew in another \
             directory: the board has seen this ballot, and a second can expose it."
                .to_owned()
        }
        _ => "Your ballot is saved. Run the same command to send it again.".to_owned(),
    };
    // These refusals stand for good, so the next ballot is a new one whatever it says.
    if matches!(error, Error::Refused(Fault::Sequence | Fault::Cap | Fault::LateBallot)) {
        wallet.forget_choice()?;
    }
    let failure = Failure::from(error);
    Err(Failure::new(failure.status(), format_args!("{failure}\n{advice}")))
}
