//! `lattice elect verify`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lattice_bft::{Certificate, ChainId, Handover, Members};
use lattice_wire::Message;
use qelect::net::{LightClient, SlotResult};
use serde_json::json;

use super::certificates::{EXTENSION, MAX_FILE_LEN};
use super::printer::slot_line;
use crate::console::{Console, table};
use crate::failure::{Failure, Status};
use crate::{files, roster};

/// Check slots' results from their certificates alone, without the log or the network
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lattice elect verify certificates --roster roster.toml
  lattice elect verify slot-0000000007.cert handover-0000000412.cert --roster roster.toml --json")]
pub(super) struct Arguments {
    /// Files from `elect run --certificates`, or their folder, with the handovers since the roster
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A roster that you trust, and that the validators have had (- for standard input)
    #[arg(long, value_name = "FILE")]
    roster: PathBuf,
    /// Accept only the log with this identifier, since one roster can have run several
    #[arg(long, value_name = "HEX", value_parser = chain_id)]
    chain: Option<ChainId>,
}

fn chain_id(text: &str) -> Result<ChainId, &'static str> {
    let mut bytes = [0; 32];
    hex::decode_to_slice(text.trim(), &mut bytes).map_err(|_| "expected 64 hex digits")?;
    Ok(ChainId::from_bytes(bytes))
}

/// A folder may hold more certificates than fit in memory, so those of a file are read again.
enum Source {
    File(PathBuf),
    Piped(Box<Certificate>),
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let paths = expand(&arguments.files)?;
    files::check_inputs(paths.iter().chain([&arguments.roster]).map(PathBuf::as_path))?;
    let roster = roster::read(&arguments.roster)?;
    let (mut handovers, mut certificates) = (Vec::new(), Vec::new());
    for path in paths {
        let bytes = files::read(&path, MAX_FILE_LEN)?;
        if files::kind_of(&bytes) == Some(Handover::KIND.name()) {
            handovers.push((files::decode::<Handover>(&path, &bytes)?, path));
        } else if path.is_file() {
            certificates.push(Source::File(path));
        } else {
            certificates.push(Source::Piped(Box::new(files::decode(&path, &bytes)?)));
        }
    }
    let earlier = drop_earlier(&mut handovers, &Members::new(&roster)?);
    let (since, earlier) = (earlier.last().map_or(0, Handover::height), earlier.len());
    if handovers.is_empty() && certificates.is_empty() {
        return Err(Failure::input("there is no certificate, and no handover since the roster"));
    } else if earlier > 0 {
        console.note(format_args!(
            "{earlier} of the handovers lead up to the roster, and are not checked"
        ));
    }

    let (mut client, mut chain) = (LightClient::new(&roster)?, arguments.chain);
    let mut check_chain = |found: ChainId| match *chain.get_or_insert(found) {
        expected if expected == found => Ok(()),
        expected => Err(format!("it is from the log {found}, not from {expected}")),
    };
    let mut signers = &roster;
    // Each validator's copy of a handover may have other signers.
    let distinct =
        Vec::from_iter(handovers.chunk_by(|(one, _), (next, _)| one.height() == next.height()));
    for copies in &distinct {
        let (first, first_path) = &copies[0];
        for (copy, path) in *copies {
            check_chain(copy.chain()).map_err(|reason| refused(path, reason))?;
            LightClient::new(signers)?.follow(copy).map_err(|reason| refused(path, reason))?;
            if copy.members() != first.members() {
                return Err(refused(path, "the log has forked: another handover has its height"));
            }
        }
        client.follow(first).map_err(|reason| refused(first_path, reason))?;
        signers = first.members().roster();
    }
    let mut results = BTreeMap::new();
    for source in certificates {
        let (certificate, path) = match source {
            Source::File(path) => (files::decode(&path, &files::read(&path, MAX_FILE_LEN)?)?, path),
            Source::Piped(certificate) => (*certificate, PathBuf::from("-")),
        };
        check_chain(certificate.chain()).map_err(|reason| refused(&path, reason))?;
        if certificate.height() <= since {
            return Err(refused(
                &path,
                "it is older than the roster; give the roster of its time, or the first",
            ));
        }
        let result = client.verify(&certificate).map_err(|reason| refused(&path, reason))?;
        if *results.entry(result.slot).or_insert_with(|| result.clone()) != result {
            return Err(refused(
                &path,
                "the log has forked: its slot has another certified result",
            ));
        }
    }
    print(&results, distinct.len(), chain.expect("a file was checked"), console)
}

fn refused(path: &Path, reason: impl std::fmt::Display) -> Failure {
    Failure::check(reason).about(files::name(path).display())
}

/// Puts a folder's certificates in its place.
fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut expanded = Vec::new();
    for path in paths {
        if !path.is_dir() {
            expanded.push(path.clone());
            continue;
        }
        let mut found = Vec::new();
        for entry in path.read_dir().map_err(|error| Failure::io(path, &error))? {
            let entry = entry.map_err(|error| Failure::io(path, &error))?;
            let is_ours = entry.path().extension().is_some_and(|extension| extension == EXTENSION);
            found.extend(
                (is_ours && !lattice_store::is_litter(&entry.file_name())).then(|| entry.path()),
            );
        }
        found.sort();
        expanded.append(&mut found);
    }
    Ok(expanded)
}

/// Sorts the handovers, and drops those that lead up to the trusted members, whom they
/// cannot vouch for. Gives the latter.
fn drop_earlier(handovers: &mut Vec<(Handover, PathBuf)>, trusted: &Members) -> Vec<Handover> {
    handovers.sort_by_key(|(handover, _)| handover.height());
    let before = handovers.iter().take_while(|(handover, _)| !handover.is_from(trusted));
    let names_them = |handover: &Handover| handover.height() > 1 && handover.members() == trusted;
    let last = before.zip(1..).filter(|((handover, _), _)| names_them(handover)).last();
    let count = last.map_or(0, |(_, count)| count);
    handovers.drain(..count).map(|(handover, _)| handover).collect()
}

fn print(
    results: &BTreeMap<u64, SlotResult>,
    handovers: usize,
    chain: ChainId,
    console: &Console,
) -> Result<Status, Failure> {
    let row = |result: &SlotResult| {
        let outcome = match result.leader {
            Some(leader) if leader.claimed() => "claimed",
            Some(_) => "missed",
            None => "void",
        };
        let (name, payload) = (result.name.clone(), result.payload.map(hex::encode));
        let [slot, epoch] = [result.slot, result.epoch].map(|number| number.to_string());
        vec![slot, epoch, name.unwrap_or_default(), outcome.to_owned(), payload.unwrap_or_default()]
    };
    let rows = table(&["slot", "epoch", "leader", "outcome", "payload"], results.values().map(row));
    let slots = Vec::from_iter(results.values().map(slot_line));
    for (before, after) in
        results.keys().zip(results.keys().skip(1)).filter(|&(one, next)| next - one > 1)
    {
        console.note(format_args!(
            "no certificate was given for the slots between {before} and {after}"
        ));
    }
    let rows = if results.is_empty() { String::new() } else { rows + "\n" };
    console.result(
        format_args!(
            "{rows}certified in the log {chain}: {} slot(s), {handovers} handover(s)",
            results.len()
        ),
        &json!({ "ok": true, "chain": chain.to_string(), "handovers": handovers, "slots": slots }),
    )?;
    Ok(Status::Success)
}
