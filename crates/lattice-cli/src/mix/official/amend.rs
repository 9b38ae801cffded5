//! `lattice mix amend`

use std::path::PathBuf;

use clap::ArgGroup;
use serde_json::json;
use tripwire_mixnet::net::{Location, OfficialDir};
use tripwire_mixnet::roles::{Amendment, Change, Fate};
use tripwire_mixnet::{Error, Misuse};

use super::keys::StateArgs;
use super::mailing::{self, Mailing};
use super::step::working;
use crate::console::Console;
use crate::failure::Failure;
use crate::mix::input::voters::{self, Purpose, Voters};
use crate::mix::link;

/// Credential authority: add late voters, or replace exposed credentials, until voting ends
///
/// Each change is a public record without names, and the description's `amendments` caps them. A
/// credential that is only lost needs none: `lattice mix credentials` gives it again. After a crash
/// or a network fault, run the same command again.
#[derive(clap::Args)]
#[command(group = ArgGroup::new("change").required(true), after_help = "\
Examples:
  lattice mix amend $BOARD members.csv --add --state authority --out late.csv
  lattice mix amend $BOARD exposed.csv --replace --state authority --out new.csv \\
    --booth https://vote.example.org")]
pub(in crate::mix) struct Arguments {
    /// The board's URL, or with --bundle an export of it
    #[arg(value_name = "DIR_OR_URL")]
    board: Location,
    #[command(flatten)]
    voters: voters::Arguments,
    /// Add those who are not on the roll. The list has the late voters alone, or everyone
    #[arg(long, group = "change")]
    add: bool,
    /// Give everyone in the list a new credential, and shut out the old one
    #[arg(long, group = "change")]
    replace: bool,
    /// Replace also a credential that is itself a replacement
    #[arg(long, conflicts_with = "add")]
    again: bool,
    #[command(flatten)]
    dir: StateArgs,
    /// The new file for their credentials, which only you can read
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    links: link::Flags,
    /// Write a bundle to FILE, for `lattice mix post`, instead of posting
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { board, out, bundle, .. } = arguments;
    let (change, purpose) = match (arguments.add, arguments.again) {
        (true, _) => (Change::Add, Purpose::Roll),
        (_, false) => (Change::Replace, Purpose::Credentials),
        (_, true) => (Change::ReplaceAgain, Purpose::Credentials),
    };
    let links = arguments.links.links(board)?;
    let voters = arguments.voters.read(purpose, console)?;
    mailing::require_room(out)?;
    board.require_outside(out)?;
    let (mut authority, mut names) = (arguments.dir.resume(console)?, voters.names());
    // A file in its place is from an earlier run of this command, or else refused below.
    let is_repeat = out.symlink_metadata().is_ok();
    let plan = |it: &mut OfficialDir| it.plan_amendment(change, &names, is_repeat, board);
    let amendment = working(&mut authority, console, plan).map_err(|it| refusal(it, &voters))?;
    let is_due = amendment.fates.contains(&Fate::Due);
    if is_due && is_repeat {
        return Err(mailing::taken(out));
    } else if is_due && bundle.is_none() && matches!(board, Location::Export(_)) {
        return Err(Failure::input("an export takes no posts; add --bundle FILE, or give the URL"));
    }
    if !working(&mut authority, console, |it| it.amend(&amendment, board, bundle.as_deref()))? {
        let (text, mut json) = describe(change, &voters, &amendment, None);
        let name = bundle.as_deref().unwrap_or(out).to_string_lossy();
        json["bundle"] = json!(name);
        let text = format!(
            "{text}\nThe `amend` is in {name}. Send it with `lattice mix post`, and then run this \
             again on a newer export for the credentials."
        );
        return console.result(text, &json);
    }
    let is_chosen = &|place: usize| amendment.fates[place] != Fate::Unchanged;
    let mut fates = amendment.fates.iter();
    names.retain(|_| fates.next() != Some(&Fate::Unchanged));
    let issue = |it: &mut OfficialDir| it.new_credentials(&amendment, &names, board);
    let written =
        working(&mut authority, console, issue).map_err(Failure::from).and_then(|issued| {
            let mailing =
                Mailing { voters: &voters, is_chosen, issued: &issued, links: links.as_ref() };
            Ok((mailing.write(out)?, issued.places))
        });
    if written.is_err() && is_due {
        console.note("The amendment is posted. Run this again for its credentials.");
    }
    let ((sequel, more), places) = written?;
    let (mut text, mut json) = describe(change, &voters, &amendment, Some(&places));
    authority.delivered(&amendment)?;
    if !is_due && bundle.is_none() && change != Change::Add {
        text += "\nNothing is replaced this time. If these credentials are exposed too, give \
                 --again and a new --out.";
    }
    for (name, value) in more.as_object().into_iter().flatten() {
        json[name] = value.clone();
    }
    console.result(format_args!("{text}\n{sequel}"), &json)
}

fn refusal(error: Error, voters: &Voters) -> Failure {
    match &error {
        Error::Invalid(Misuse::UnknownVoters(places)) => voters.refuse(
            places,
            "is not on the roll; spell it as the roll's list did, or --add a late voter",
        ),
        Error::Invalid(Misuse::ReplacedBefore(places)) => voters.refuse(
            places,
            "has had a new credential already, which `lattice mix credentials` gives again; if \
             that one is exposed too, add --again",
        ),
        Error::Invalid(Misuse::NobodyToAdd) => Failure::input(format_args!(
            "{error}; `lattice mix credentials` gives their credentials again"
        )),
        _ => error.into(),
    }
}

/// A line for each voter whom it changes. Their places on the roll are known once it is posted.
fn describe(
    change: Change,
    voters: &Voters,
    Amendment { fates, left, .. }: &Amendment,
    places: Option<&[u32]>,
) -> (String, serde_json::Value) {
    let verb = if change == Change::Add { "added" } else { "replaced" };
    let (mut lines, mut changed) = (Vec::new(), Vec::new());
    for (name, &fate) in voters.spellings().zip(fates).filter(|(_, it)| **it != Fate::Unchanged) {
        let (earlier, number) = (fate == Fate::Done, places.map(|all| all[changed.len()] + 1));
        let when = match (earlier, number) {
            (true, _) => "already ",
            (_, None) => "to be ",
            _ => "",
        };
        let numbered = number.map(|number| format!(" (voter {number})")).unwrap_or_default();
        lines.push(format!("{name}: {when}{verb}{numbered}"));
        changed.push(
            json!({ "voter": name, "voter_number": number, "change": verb, "earlier": earlier }),
        );
    }
    let unchanged = fates.len() - changed.len();
    if unchanged > 0 {
        lines.push(format!("The other {unchanged} were on the roll, and keep their credentials."));
    }
    lines.push(format!("The election allows {left} more amendment(s)."));
    (lines.join("\n"), json!({ "voters": changed, "unchanged": unchanged, "left": left }))
}
