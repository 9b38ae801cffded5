//! `lattice mix status`

mod posted;

use safe_text::printable;
use serde::Serialize;
use serde_json::json;
use tripwire_mixnet::audit::{self, Awaited, Waiting};
use tripwire_mixnet::net::Location;
use tripwire_mixnet::{Party, RecordType, Role};

use super::observer::Observed;
use super::{conclude, now, show, unfinished};
use crate::console::{Console, table};
use crate::failure::{Failure, Status};

/// Say where an election stands, who acts next, and with which command
///
/// The exit status is 0 once it is finished, and 4 until then or after an abort. From a URL it reads
/// only the officials' records, and takes the board's word for the turnout, and its author's for the
/// result. `lattice mix verify` is the audit.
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
        let next = [next(Some(Party::ADMINISTRATOR), "manifest", "", location)];
        let text = format!("setup: the board is empty\n\n{}", commands(&next, location));
        let failure = Failure::new(Status::Unfinished, "the board is empty")
            .with("missing", json!([Party::ADMINISTRATOR]));
        return conclude(console, text, &json!({ "phase": "setup", "next": next }), Some(&failure));
    }
    let status = board
        .read(console, |mirror, progress| location.status(board.fingerprint, mirror, progress))?;
    let audit::ElectionStatus { manifest, fingerprint, roll, turnout, ballots, waiting, .. } =
        &status;
    let ((phase, meaning), next) = (phase(&status), next_steps(&status, location));
    let (mut text, rehearsal) = (format!("{phase}: {meaning}"), manifest.terms().rehearsal);
    if rehearsal {
        text += &format!("\n{}", show::REHEARSAL);
    }
    text += "\n";
    let title = manifest.terms().style.as_ref().map(|it| &it.title).filter(|it| !it.is_empty());
    text.extend(title.map(|title| format!("\nElection     {}", printable(title))));
    text += &format!("\nManifest     {}", manifest.id());
    if let Some(fingerprint) = fingerprint {
        text += &format!("\nFingerprint  {fingerprint}");
        text += &format!("\nTurnout      {turnout} of {roll} voter(s), with {ballots} ballot(s)");
    }
    for (label, mixers) in [("Summoned", &status.summoned), ("Shared", &status.shared)] {
        text.extend(mixers.iter().map(|mixer| format!("\n{label:13}{mixer}")));
    }
    if let Some(result) = &status.result {
        text.extend(posted::text(result, manifest.terms()).map(|it| format!("\n\n{it}")));
    } else if due(waiting).is_none() && waiting.aborted.is_empty() {
        text +=
            "\n\nNo count could give the posted result. `lattice mix verify` says who is at fault.";
    }
    if !next.is_empty() {
        text += &format!("\n\n{}", commands(&next, location));
    }
    text.extend(recovery(&status, location).map(|advice| format!("\n{advice}")));
    let json = json!({
        "phase": phase, "manifest": manifest.id(), "fingerprint": fingerprint, "roll": roll,
        "turnout": turnout, "ballots": ballots, "aborted": waiting.aborted, "next": next,
        "rehearsal": rehearsal, "summoned": status.summoned, "shared": status.shared,
        "title": title, "result": status.result.as_ref().map(|it| posted::json(it, manifest.terms())),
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
        return (
            "aborted",
            format!(
                "{waiting}; nothing is mixed again, so vote anew, with new state directories\n{duty}"
            ),
        );
    }
    let (phase, meaning) = match due(waiting) {
        Some(Roll | Keys | Escrow | Start) => ("setup", "the vote has not started"),
        Some(Wires | Deal) if terms.version() > 1 => {
            ("setup", "the vote has started, but takes no ballot until these are in")
        }
        Some(Wires | Close) => {
            let mut meaning = match (terms.opens_at, terms.closes_at) {
                (Some(opens), _) if now() < opens => format!("it opens at {}", show::time(opens)),
                (_, Some(closes)) if now() < closes => format!("open until {}", show::time(closes)),
                (_, Some(closes)) => format!("it ended at {}", show::time(closes)),
                _ => "open until it is closed".to_owned(),
            };
            if status.turnout < terms.min_ballots.into() {
                meaning += &format!("; the close needs {} voter(s)", terms.min_ballots);
                if terms.closes_at.is_some_and(|closes| closes <= now()) {
                    meaning += ", so an official must run `lattice mix abort`";
                }
            }
            return ("voting", meaning);
        }
        Some(Gate | List | Proxy) => ("mixing", "the vote is closed"),
        Some(Open | Release) => ("auditing", "the last list is in, and the ballots are still shut"),
        Some(_) => ("result", "the auditors have released the ballots"),
        None if waiting.awaited.is_empty() && terms.recovery > 0 => (
            "finished",
            "`lattice mix verify` audits it, and each auditor and server that does not attend runs \
             `lattice mix finish`",
        ),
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
            RecordType::Escrow => "keys",
            _ => record.name(),
        };
        if !steps.contains(&(Some(party), step)) {
            steps.push((Some(party), step));
        }
    }
    let is_open =
        due == Some(RecordType::Close) || (due == Some(RecordType::Wires) && terms.version() == 1);
    if is_open && !aborted && !has_ended {
        steps.extend((status.ballots == 0).then_some((Some(Party::AUTHORITY), "credentials")));
        steps.extend(terms.opens_at.is_none_or(|opens| opens <= now()).then_some((None, "vote")));
    }
    let absent = status.summoned.first().map(|&mixer| state_of(Some(mixer))).unwrap_or_default();
    steps.into_iter().map(|(party, step)| next(party, step, &absent, location)).collect()
}

/// What the others can do about each mixer who is awaited after the close. It takes a person's
/// decision, so it is not among the next commands.
fn recovery(status: &audit::ElectionStatus, location: &Location) -> impl Iterator<Item = String> {
    use RecordType::{Gate, List, Open, Release};
    let (terms, board) = (status.manifest.terms(), shell_word(&location.to_string()));
    let is_on = terms.recovery > 0 && status.waiting.aborted.is_empty();
    let missing = status.waiting.awaited.iter().filter(move |it| {
        is_on && !it.cosignature && matches!(it.record, Gate | List | Open | Release)
    });
    let (summoned, unsummoned): (Vec<_>, Vec<_>) =
        missing.map(|it| it.party).partition(|party| status.summoned.contains(party));
    let summon = unsummoned.first().map(|_| {
        format!("For one who stays away, another auditor or server runs `lattice mix summon {board} ...`.")
    });
    let share = move |mixer| {
        format!(
            "If {mixer} lets the grace pass and will not return, {} others each run `lattice mix \
             share {board} {}`.",
            terms.recovery,
            state_of(Some(mixer))
        )
    };
    summoned.into_iter().map(share).chain(summon)
}

/// A name for a party's state directory, and for a mixer on the command line.
fn state_of(party: Option<Party>) -> String {
    match party {
        None => "my-vote".to_owned(),
        Some(Party::ADMINISTRATOR) => "admin".to_owned(),
        Some(Party::AUTHORITY) => "authority".to_owned(),
        Some(Party::ANY_AUDITOR) => "auditor-1".to_owned(),
        Some(party) if party.role == Role::Auditor => format!("auditor-{}", party.number()),
        Some(party) => format!("server-{}", party.number()),
    }
}

fn next(party: Option<Party>, step: &'static str, absent: &str, location: &Location) -> Next {
    let inputs = match step {
        "manifest" | "keys" => " election.toml",
        "roll" => " election.toml voters.csv",
        "credentials" => " voters.csv",
        "vote" => " credential.txt ballot.txt",
        "proxy" => &format!(" {absent}"),
        _ => "",
    };
    // Any auditor but the absent one will do for a proxy.
    let state = Some(state_of(party)).filter(|state| step != "proxy" || state != absent);
    let state = state.unwrap_or_else(|| "auditor-2".to_owned());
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

pub(super) fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn commands(next: &[Next], location: &Location) -> String {
    let who = |one: &Next| one.party.map_or("voters".to_owned(), |party| party.to_string());
    let rows = next.iter().map(|one| vec![who(one), one.command.clone()]);
    let mut text = table(&["Next", "Command"], rows);
    if let Location::Url(url) = location {
        let attend = format!("lattice mix attend {} election.toml --state DIR", shell_word(url));
        text += &format!("\n\n`{attend}` takes an official's steps as they fall due.");
    }
    text
}
