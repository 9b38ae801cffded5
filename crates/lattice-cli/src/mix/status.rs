//! `lattice mix status`

use serde::Serialize;
use serde_json::json;
use tripwire_mixnet::audit::{self, Awaited, Waiting};
use tripwire_mixnet::net::Location;
use tripwire_mixnet::{Audit, Party, RecordType, Role};

use super::observer::Observed;
use super::{conclude, now, show, unfinished};
use crate::console::{Console, table};
use crate::failure::{Failure, Status};

/// Say where an election stands, who acts next, and with which command
///
/// The exit status is 0 once it is finished, and 4 until then or after an abort. This checks the log
/// but not the mixing, which `lattice mix verify` does.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix status $BOARD")]
pub(super) struct Arguments {
    #[command(flatten)]
    board: Observed,
}

/// A command that someone can run now.
#[derive(Serialize)]
struct Next {
    /// `None` stands for any voter.
    party: Option<Party>,
    step: &'static str,
    command: String,
}

pub(super) fn run(Arguments { board }: &Arguments, console: &Console) -> Result<Status, Failure> {
    let location = &board.location;
    if let Ok(remote) = location.remote()
        && board.is_unpinned()
        && remote.checkpoint()?.is_none()
    {
        let next = [next(Some(Party::ADMINISTRATOR), "manifest", location)];
        let text = format!("setup: the board is empty\n\n{}", commands(&next));
        let failure = Failure::new(Status::Unfinished, "the board is empty")
            .with("missing", json!([Party::ADMINISTRATOR]));
        return conclude(console, text, &json!({ "phase": "setup", "next": next }), Some(&failure));
    }
    let (_, status) = board.examine(Audit::new(), console, |audit, log| audit.status(log))?;
    let audit::ElectionStatus { manifest, fingerprint, roll, turnout, ballots, waiting, .. } =
        &status;
    let ((phase, meaning), next) = (phase(&status), next_steps(&status, location));
    let mut text = format!("{phase}: {meaning}\n\nManifest     {}", manifest.id());
    if let Some(fingerprint) = fingerprint {
        text += &format!("\nFingerprint  {fingerprint}");
        text += &format!("\nTurnout      {turnout} of {roll} voter(s), with {ballots} ballot(s)");
    }
    if !next.is_empty() {
        text += &format!("\n\n{}", commands(&next));
    }
    let json = json!({
        "phase": phase, "manifest": manifest.id(), "fingerprint": fingerprint, "roll": roll,
        "turnout": turnout, "ballots": ballots, "aborted": waiting.aborted, "next": next,
    });
    conclude(console, text, &json, (phase != "finished").then(|| unfinished(waiting)).as_ref())
}

fn due(waiting: &Waiting) -> Option<RecordType> {
    waiting.awaited.iter().find(|one| !one.cosignature).map(|one| one.record)
}

fn phase(status: &audit::ElectionStatus) -> (&'static str, String) {
    use RecordType::*;
    let (waiting, terms) = (&status.waiting, status.manifest.terms());
    if !waiting.aborted.is_empty() {
        let duty = "Every auditor and server now erases its keys with `lattice mix abort`.";
        return ("aborted", format!("{waiting}; nothing is mixed again, so vote anew\n{duty}"));
    }
    let (phase, meaning) = match due(waiting) {
        Some(Roll | Keys | Start) => ("setup", "the vote has not started"),
        Some(Wires | Close) => {
            let mut meaning = match (terms.opens_at, terms.closes_at) {
                (Some(opens), _) if now() < opens => format!("it opens at {}", show::time(opens)),
                (_, Some(closes)) if now() < closes => format!("open until {}", show::time(closes)),
                (_, Some(closes)) => format!("it ended at {}", show::time(closes)),
                _ => "open until the administrator closes it".to_owned(),
            };
            if status.turnout < terms.min_ballots.into() {
                meaning += &format!("; the close needs {} voter(s)", terms.min_ballots);
            }
            return ("voting", meaning);
        }
        Some(Gate | List) => ("mixing", "the vote is closed"),
        Some(Open | Release) => ("auditing", "the last list is in, and the ballots are still shut"),
        Some(_) => ("result", "the auditors have released the ballots"),
        None if waiting.awaited.is_empty() => ("finished", "`lattice mix verify` audits it"),
        None => ("result", "it is posted, and lacks only cosignatures"),
    };
    (phase, meaning.to_owned())
}

fn next_steps(status: &audit::ElectionStatus, location: &Location) -> Vec<Next> {
    let (waiting, terms) = (&status.waiting, status.manifest.terms());
    let (due, aborted) = (due(waiting), !waiting.aborted.is_empty());
    let has_ended = terms.closes_at.is_some_and(|closes| closes <= now());
    let may_close =
        status.turnout >= terms.min_ballots.into() && (has_ended || terms.closes_at.is_none());
    let mut steps = Vec::new();
    for &Awaited { party, record, cosignature, .. } in &waiting.awaited {
        let step = match record {
            // Until the end, an auditor's next step brings its cosignatures along.
            _ if cosignature && due.is_some() => continue,
            _ if cosignature => "cosign",
            RecordType::Open => "open",
            _ if aborted => continue,
            RecordType::Close if !may_close => continue,
            RecordType::List => "shuffle",
            _ => record.name(),
        };
        if !steps.contains(&(Some(party), step)) {
            steps.push((Some(party), step));
        }
    }
    if matches!(due, Some(RecordType::Wires | RecordType::Close)) && !aborted && !has_ended {
        steps.extend((status.ballots == 0).then_some((Some(Party::AUTHORITY), "credentials")));
        steps.extend(terms.opens_at.is_none_or(|opens| opens <= now()).then_some((None, "vote")));
    }
    steps.into_iter().map(|(party, step)| next(party, step, location)).collect()
}

fn next(party: Option<Party>, step: &'static str, location: &Location) -> Next {
    let inputs = match step {
        "manifest" | "keys" => " election.toml",
        "roll" => " election.toml voters.csv",
        "credentials" => " voters.csv",
        "vote" => " credential.txt ballot.txt",
        _ => "",
    };
    let state = match party.map(|party| (party.role, party.number())) {
        Some((Role::Administrator, _)) => "admin".to_owned(),
        Some((Role::Authority, _)) => "authority".to_owned(),
        Some((Role::Auditor, number)) => format!("auditor-{number}"),
        Some((_, number)) => format!("server-{number}"),
        None => "my-vote".to_owned(),
    };
    let out = match location {
        _ if step == "credentials" => " --out credentials.csv".to_owned(),
        Location::Export(_) => format!(" --out {state}-{step}.bundle"),
        Location::Url(_) => String::new(),
    };
    let location = shell_word(&location.to_string());
    Next {
        party,
        step,
        command: format!("lattice mix {step} {location}{inputs} --state {state}{out}"),
    }
}

fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn commands(next: &[Next]) -> String {
    let who = |one: &Next| one.party.map_or("voters".to_owned(), |party| party.to_string());
    table(&["Next", "Command"], next.iter().map(|one| vec![who(one), one.command.clone()]))
}
