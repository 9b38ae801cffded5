//! `lattice mix show`, and the terms of an election as people read them.

use std::path::{Path, PathBuf};

use lattice_wire::Message;
use safe_text::printable;
use serde::Serialize;
use serde_json::{Value, json};
use tripwire_mixnet::audit::Receipt;
use tripwire_mixnet::net::Bundle;
use tripwire_mixnet::ranked::{BallotStyle, Kind};
use tripwire_mixnet::roles::Credential;
use tripwire_mixnet::{Manifest, Record, Revoting, VerifyingKey};

use super::input::voters::{self, ListFile, Purpose, Voters};
use super::input::{armor, choice, description, text_of};
use super::style::filed;
use crate::console::{Console, table};
use crate::failure::Failure;
use crate::files::{self, refuse};

/// What every verdict and status of a rehearsal says.
pub(super) const REHEARSAL: &str = "This is a rehearsal, and not a binding election.";

/// Print a description, voter list, public key, credential, receipt or bundle as it is understood
///
/// It prints no secret. A description's name must end in .toml.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice mix show election.toml")]
pub(super) struct Arguments {
    /// The file (- for standard input)
    file: PathBuf,
    #[command(flatten)]
    layout: voters::ListFlags,
}

/// A list's JSON, which is written without a copy of the list.
#[derive(Serialize)]
#[serde(tag = "kind", rename = "voters")]
struct VoterList<'a> {
    #[serde(flatten)]
    voters: &'a Voters,
}

pub(super) fn run(
    Arguments { file, layout }: &Arguments,
    console: &Console,
) -> Result<(), Failure> {
    let (text, json) = if file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")) {
        let described = description::read(file)?;
        description::warn(&described, console);
        election(&described)
    } else if Bundle::is_at(file) {
        bundle(&Bundle::open(file)?)
    } else {
        let source = ListFile::open(file)?;
        match source.small().map(|bytes| describe(file, bytes)).transpose()?.flatten() {
            Some(described) => described,
            None => return list(&layout.read(&source, Purpose::Roll)?, console),
        }
    };
    console.result(text, &json)
}

fn list(voters: &Voters, console: &Console) -> Result<(), Failure> {
    voters.describe(console);
    if console.wants_json() {
        return console.result("", &VoterList { voters });
    }
    console.stream(|out| {
        writeln!(out, "{} voter(s):", voters.count)?;
        voters.spellings().try_for_each(|voter| writeln!(out, "{}", printable(voter)))
    })
}

/// `None` for what can only be a list of voters.
fn describe(file: &Path, bytes: &[u8]) -> Result<Option<(String, Value)>, Failure> {
    if let Some(bytes) = armor::unwrap(file, bytes)? {
        return message(file, &bytes).map(Some);
    }
    let text = text_of(file, bytes)?;
    if !Credential::is_in(&text) {
        return Ok(None);
    }
    let Credential { election, .. } = text.parse().map_err(|error| refuse(file, error))?;
    let text = format!("A credential for the election with the fingerprint {election}");
    Ok(Some((text, json!({ "kind": "credential", "fingerprint": election }))))
}

fn message(file: &Path, bytes: &[u8]) -> Result<(String, Value), Failure> {
    let kind = files::kind_of(bytes).unwrap_or_default();
    if kind == Manifest::KIND.name() {
        Ok(election(&files::decode(file, bytes)?))
    } else if kind == VerifyingKey::KIND.name() {
        let digest = hex::encode(files::decode::<VerifyingKey>(file, bytes)?.digest());
        let text = format!("A public key with the fingerprint {digest}");
        Ok((text, json!({ "kind": "key", "fingerprint": digest })))
    } else if kind == Receipt::KIND.name() || kind.is_empty() {
        let receipt: Receipt = files::decode(file, bytes)?;
        let (id, position) = (receipt.record(), receipt.position() + 1);
        let text = format!("A receipt, not checked here, for record {position} with the ID {id}");
        Ok((text, json!({ "kind": "receipt", "record": id, "position": position })))
    } else {
        Ok((format!("A file of the kind {kind:?}"), json!({ "kind": kind })))
    }
}

fn bundle(Bundle { manifest, contribution, .. }: &Bundle) -> (String, Value) {
    let (record, lines) = (contribution.record.as_ref(), contribution.cosignatures.len());
    let content = record.map_or("no record".to_owned(), |record| {
        format!("the `{}` of {}", record.record_type(), record.author())
    });
    let id = manifest.id();
    let json = json!({
        "kind": "bundle", "manifest": id, "record": record.map(Record::id), "cosignatures": lines,
        "type": record.map(Record::record_type), "party": record.map(Record::author),
    });
    (format!("A bundle with {content} and {lines} cosignature(s), for the manifest {id}"), json)
}

fn election(manifest: &Manifest) -> (String, Value) {
    let terms = manifest.terms();
    let fingerprint = |key: &VerifyingKey| hex::encode(key.digest());
    let keys = || manifest.officials().iter().map(|(party, key)| (party, fingerprint(key)));
    let mirrors = Vec::from_iter(terms.mirrors.iter().map(fingerprint));
    let mut rows = Vec::from_iter(keys().map(|(party, key)| vec![party.to_string(), key]));
    let numbered = mirrors.iter().zip(1..).map(|(key, n)| vec![format!("mirror {n}"), key.clone()]);
    rows.splice(1..1, numbered);
    let text = format!(
        "{}{}\n\n{}\n{}",
        if terms.rehearsal { format!("{REHEARSAL}\n\n") } else { String::new() },
        terms.style.as_ref().map_or("Messages that are not ballots".to_owned(), contests),
        String::from_iter(spell(manifest).iter().map(|(name, it)| format!("{name:13}{it}\n"))),
        table(&["Official", "Fingerprint"], rows.into_iter())
    );
    let keys = keys().map(|(party, key)| json!({ "party": party, "fingerprint": key }));
    let json = json!({
        "kind": "election", "terms": terms, "officials": Vec::from_iter(keys), "mirrors": mirrors,
    });
    (text, json)
}

/// Each term with its value in words.
fn spell(manifest: &Manifest) -> Vec<(&'static str, String)> {
    let (terms, officials) = (manifest.terms(), manifest.officials());
    let revoting = match terms.revoting {
        Revoting::Last { cap } => format!("the last of at most {cap} ballot(s) counts"),
        _ => "none".to_owned(),
    };
    let mut lines = vec![
        ("Version", terms.version().to_string()),
        ("Suite", terms.suite.to_string()),
        ("Trip wires", format!("{} from each auditor", terms.tripwires)),
        ("Minimum", format!("{} voter(s)", terms.min_ballots)),
        ("Re-voting", revoting),
        ("Opens", terms.opens_at.map_or("at the start".to_owned(), time)),
        ("Closes", terms.closes_at.map_or("when an official says".to_owned(), time)),
    ];
    if terms.version() == 1 {
        return lines;
    }
    let mixers = officials.auditors.len() + officials.servers.len();
    let grace = jiff::SignedDuration::from_secs(terms.grace.into());
    let recovery = match terms.recovery {
        0 => "none, so the election needs every auditor and server".to_owned(),
        k => format!("by {k} of the {mixers} auditors and servers, {grace:#} after a summons"),
    };
    let mirrors = match terms.mirrors.len() {
        0 => "none".to_owned(),
        count => format!("{count}, of which {} must sign", count / 2 + 1),
    };
    lines.extend([
        ("Voters", format!("at most {}", terms.voters)),
        ("Amendments", format!("at most {} replaced or late credential(s)", terms.amendments)),
        ("Margin", format!("{} vote(s)", terms.margin)),
        ("Risk", format!("{}%", f64::from(terms.risk) / 1e4)),
        ("Mirrors", mirrors),
        ("Recovery", recovery),
    ]);
    lines
}

/// The ballot paper.
pub(super) fn contests(style: &BallotStyle) -> String {
    // The mark keeps a description's lines from passing for candidates or terms.
    let described = |indent, text: &str| {
        Vec::from_iter(text.lines().map(|line| format!("{indent}# {line}").trim_end().to_owned()))
    };
    let mut lines = Vec::from_iter((!style.title.is_empty()).then(|| printable(&style.title)));
    lines.extend(described("", &style.description));
    lines.extend((!lines.is_empty()).then(String::new));
    for (index, contest) in style.contests.iter().enumerate() {
        let seats = contest.seats.map(|seats| format!("{seats} seat(s), ")).unwrap_or_default();
        let rule = match contest.kind {
            Kind::Ranked if contest.ties => "ranked, ties allowed".to_owned(),
            Kind::Ranked => "ranked, no ties".to_owned(),
            other => filed(other).to_string(),
        };
        lines.push(format!("{}  {seats}{rule}", printable(&choice::heading(style, index))));
        lines.extend(described("  ", &contest.description));
        for (name, number) in contest.candidates.iter().zip(0..) {
            let standing = if contest.withdrawn.contains(&number) { "  (withdrawn)" } else { "" };
            lines.push(format!("  {}{standing}", printable(name)));
        }
    }
    lines.join("\n")
}

/// A POSIX time, in UTC.
pub(super) fn time(seconds: u64) -> String {
    let time = i64::try_from(seconds).ok().and_then(|at| jiff::Timestamp::from_second(at).ok());
    time.map_or_else(|| format!("POSIX time {seconds}"), |time| time.to_string())
}
