//! The process that plays one party of a trial, or all of them.
//!
//! It reads its [`Job`] as a line of JSON, and its last line is what it has [`Spent`]. In between,
//! a single party prints the address that it listens on, and reads everyone's.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use lattice_net::{Identity, Network, Roster};
use mpsu::{Batch, Local, Party, Report};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use crate::repro::net::{preset, runtime};
use crate::repro::process::{MIB, peak_memory};
use crate::timing::process_seconds;
use crate::union::Case;

/// Nobody is silent here, and all parties wait for the same few cores.
const TIMEOUT: Duration = Duration::from_secs(600);

/// One process of `repro union`.
#[derive(Debug, clap::Args)]
pub(in crate::repro) struct Options {
    scratch: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) case: Case,
    /// The budget in MiB.
    pub(super) memory: Option<u16>,
    pub(super) role: Role,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Role {
    /// Only links in one process can share their bandwidth. The phases run one after the other.
    All { network: String },
    /// The seeds are those of everyone's identity in this trial.
    One { position: usize, seeds: Vec<[u8; 32]>, step: Step },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Step {
    Whole,
    Offline,
    Online,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Spent {
    /// One for each party of the process.
    pub(super) reports: Vec<Report>,
    pub(super) cpu_seconds: f64,
    pub(super) peak: Option<usize>,
}

impl Spent {
    fn since(cpu_seconds: f64, reports: Vec<Report>) -> Self {
        Self { reports, cpu_seconds: process_seconds() - cpu_seconds, peak: peak_memory() }
    }
}

pub(in crate::repro) fn play(Options { scratch }: &Options) -> anyhow::Result<()> {
    let Job { case, memory, role } = hear()?;
    let budget = memory.map(|memory| usize::from(memory) * MIB);
    let party = budget.into_iter().fold(case.party(), Party::budget);
    let runtime = runtime(case.parties as u16)?;
    let spent = match role {
        Role::All { network } => {
            let how = Local::over_tls().shape(preset(&network).shared()).prepared_in(scratch);
            Spent::since(process_seconds(), runtime.block_on(case.run(&party, &how))?.reports)
        }
        Role::One { position, seeds, step } => {
            let batch = scratch.join(format!("party-{}", position + 1));
            runtime.block_on(play_one(case, &party, (position, &seeds), step, &batch))?
        }
    };
    say(&spent)
}

async fn play_one(
    case: Case,
    party: &Party,
    (position, seeds): (usize, &[[u8; 32]]),
    step: Step,
    directory: &Path,
) -> anyhow::Result<Spent> {
    let set = (step != Step::Offline).then(|| case.set(position)).transpose()?;
    let open = || Batch::open_with_record(directory, directory.with_extension("spent"));
    let batch = (step == Step::Online).then(open).transpose()?;
    let network = connect(position, seeds).await?;

    let before = process_seconds();
    let outcome = match (set, batch) {
        (None, _) => {
            return Ok(Spent::since(before, vec![party.prepare(network, directory).await?]));
        }
        (Some(set), None) => party.run(network, &set).await?,
        (Some(set), Some(batch)) => party.run_prepared(network, &set, batch).await?,
    };
    let spent = Spent::since(before, vec![outcome.report]);
    if position == 0 {
        case.check(&outcome.union.context("the leader has no union")?)?;
    }
    Ok(spent)
}

async fn connect(position: usize, seeds: &[[u8; 32]]) -> anyhow::Result<Network> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let identities = Vec::from_iter(seeds.iter().map(Identity::from_seed));
    say(&listener.local_addr()?)?;
    let mut roster = Roster::new();
    for ((number, identity), address) in (1..).zip(&identities).zip(hear::<Vec<SocketAddr>>()?) {
        roster.add(&format!("p{number}"), address.into(), identity.public().clone())?;
    }
    let options = mpsu::options().timeout(TIMEOUT);
    Ok(Network::connect_on(listener, &identities[position], &roster, &options).await?)
}

fn hear<T: DeserializeOwned>() -> anyhow::Result<T> {
    let mut line = String::new();
    ensure!(io::stdin().read_line(&mut line)? > 0, "the run has been given up");
    Ok(serde_json::from_str(&line)?)
}

fn say(value: &impl Serialize) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(value)?)?)
}
