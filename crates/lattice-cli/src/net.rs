//! `lattice net`

use std::cell::RefCell;
use std::time::Duration;

use lattice_net::{Fault, LinkReport, Options, PartyId, check};
use serde_json::Value;

use crate::console::{Console, table};
use crate::failure::{Failure, Status};
use crate::party::{self, Party};
use crate::roster::describe;

/// How often the user hears who is still awaited.
const REMINDER: Duration = Duration::from_secs(10);

type LinkResult = (PartyId, Result<LinkReport, Fault>);

/// Try the links between the parties of a roster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lattice net check --roster roster.toml --id alice.id")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Connect to everyone, and print each link's round-trip time and throughput, or why it failed
    #[command(after_help = CHECK_HELP)]
    Check(party::Arguments),
}

const CHECK_HELP: &str = "\
All parties run this at about the same time, in any order. Each calls those before it in the
roster. A link is loaded for a second in each direction, and links share the bandwidth.

Example:
  lattice net check --roster roster.toml --id alice.id

Exit status (the first that applies):
  1 a party broke the protocol, 2 bad input, or the parties' rosters, keys or settings differ,
  3 a party is absent or a link failed, 0 every link works";

pub(crate) fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    let Command::Check(arguments) = arguments.command;
    let party = arguments.load()?;
    if party.parties.len() < 2 {
        return Err(Failure::input("there is no link to check: you are the only party"));
    }
    let runtime = party::runtime()?;
    let links = runtime.block_on(measure(&party, console));
    // A name server that does not answer would otherwise hold up the exit.
    runtime.shutdown_background();
    report(&party, &links?, console)
}

async fn measure(party: &Party, console: &Console) -> Result<Vec<LinkResult>, Failure> {
    let options = party.apply(Options::new("lattice net check", 1));
    let awaited = RefCell::new(None);
    let progress = |peers: &[PartyId]| {
        if awaited.replace(Some(peers.to_vec())).is_none() {
            let Party { me, listen, timeout, .. } = party;
            let (seconds, names) = (timeout.as_secs_f64(), names(party, peers));
            console.note(format_args!(
                "{me} is listening on {listen}, and waits up to {seconds} s for {names}"
            ));
        }
    };
    let remind = async {
        loop {
            tokio::time::sleep(REMINDER).await;
            if let Some(peers) = awaited.borrow().as_ref().filter(|peers| !peers.is_empty()) {
                console.note(format_args!("still waiting for {}", names(party, peers)));
            }
        }
    };
    tokio::select! {
        links = check(&party.identity, &party.roster, &options, progress) => Ok(links?),
        never = remind => never,
    }
}

fn names(party: &Party, peers: &[PartyId]) -> String {
    const SHOWN: usize = 10;
    let names: Vec<&str> =
        peers.iter().take(SHOWN).map(|&peer| &*party.member(peer).name).collect();
    match peers.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

fn report(party: &Party, links: &[LinkResult], console: &Console) -> Result<Status, Failure> {
    let faults = || links.iter().filter_map(|(peer, link)| Some((*peer, link.as_ref().err()?)));
    let failed: Vec<PartyId> = faults().map(|(peer, _)| peer).collect();
    let failure = (!failed.is_empty()).then(|| {
        party::failure(format_args!("no working link to {}", names(party, &failed)), faults())
    });
    let header = ["party", "name", "round trip", "sending", "receiving"];
    let rows = table(&header, links.iter().map(|link| row(party, link)));
    let fingerprint = party.roster.fingerprint().to_string();
    let mut json = Value::Object(failure.as_ref().map(Failure::to_json).unwrap_or_default());
    json["ok"] = failure.is_none().into();
    json["fingerprint"] = fingerprint.as_str().into();
    json["me"] = describe(&party.me);
    json["links"] = links.iter().map(|link| object(party, link)).collect();
    console.result(format_args!("{rows}\n\nroster fingerprint: {fingerprint}"), &json)?;
    failure.map_or(Ok(Status::Success), Err)
}

fn row(party: &Party, (peer, link): &LinkResult) -> Vec<String> {
    let mut row = vec![peer.number().to_string(), party.member(*peer).name.clone()];
    match link {
        Ok(report) => row.extend([
            format!("{:.2} ms", milliseconds(report)),
            rate(report.sent_bits_per_second),
            rate(report.received_bits_per_second),
        ]),
        Err(fault) => row.push(format!("failed: it {fault}")),
    }
    row
}

fn object(party: &Party, (peer, link): &LinkResult) -> Value {
    let mut object = describe(party.member(*peer));
    object["ok"] = link.is_ok().into();
    match link {
        Ok(report) => {
            object["round_trip_ms"] = milliseconds(report).into();
            object["sent_bits_per_second"] = report.sent_bits_per_second.into();
            object["received_bits_per_second"] = report.received_bits_per_second.into();
        }
        Err(fault) => {
            object["error"] = fault.to_string().into();
            object["status"] = (party::status_of([fault]) as u8).into();
        }
    }
    object
}

fn milliseconds(report: &LinkReport) -> f64 {
    report.round_trip.as_nanos() as f64 / 1e6
}

fn rate(bits_per_second: f64) -> String {
    match bits_per_second {
        1e9.. => format!("{:.2} Gbit/s", bits_per_second / 1e9),
        1e6.. => format!("{:.1} Mbit/s", bits_per_second / 1e6),
        _ => format!("{:.0} kbit/s", bits_per_second / 1e3),
    }
}
