//! `lattice mix local`

use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::DecimalBytes;
use lattice_store::{Access, AtomicDir};
use serde::Serialize;
use serde_json::Value;
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::{
    LocalElection, MAX_PER_ROLE, MAX_VOTERS, Parties, Suite, Terms, sizing, system_rng,
};

use super::figures::Needed;
use super::input::ballots;
use super::style::{cast_file, style_of};
use super::verdict::Judged;
use super::with_progress;
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files::refuse;

const DEFAULT_CHANGES: u64 = 100;
const DEFAULT_DELTA: f64 = 0.01;
const DEFAULT_LEAST_TRIPWIRES: u32 = 100;

/// Rehearse an election with every role on this machine, and leave its board in a directory
///
/// Each party has its own keys and checks the others, but this one process holds them all and
/// reads every ballot, so the run keeps nothing secret from whoever starts it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice mix local form.csv --question Chair --dry-run
  lattice mix local ballots.soi --out election --servers 3 --auditors 3 --tripwires 5000")]
pub(super) struct Arguments {
    /// Where to leave the board: a new or empty directory
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// Only read the ballots, and say which columns and candidates were taken
    #[arg(long)]
    dry_run: bool,
    /// The number of mix servers
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = party_count())]
    servers: u8,
    /// The number of auditors
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = party_count())]
    auditors: u8,
    /// The trip wires of each auditor [default: at least 100, and enough to catch 100 changed
    /// ballots with a chance of 99%]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    tripwires: Option<u32>,
    /// The encryption of every layer: lwe1024, mlkem768 or mlkem1024
    #[arg(long, default_value_t)]
    suite: Suite,
    #[command(flatten)]
    ballots: ballots::Arguments,
}

/// A verdict on ballots whose columns had to be chosen.
#[derive(Serialize)]
struct VerdictWithInput<'a> {
    #[serde(flatten)]
    verdict: &'a Judged,
    input: Value,
}

fn party_count() -> impl clap::builder::TypedValueParser<Value = u8> {
    clap::value_parser!(u8).range(1..=MAX_PER_ROLE as i64)
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let (file, path) = (arguments.ballots.read(console)?, arguments.ballots.path());
    let ballots = file.header().ballots;
    let voters = match u32::try_from(ballots) {
        Ok(0) => return Err(refuse(path, "it holds no ballots")),
        Ok(voters @ ..=MAX_VOTERS) => voters,
        _ => {
            return Err(refuse(path, format_args!("an election has at most {MAX_VOTERS} ballots")));
        }
    };
    let Some(out) = arguments.out.as_deref().filter(|_| !arguments.dry_run) else {
        console.result(format_args!("{ballots} ballot(s)"), &ballots::reading(&file))?;
        return Ok(Status::Success);
    };
    let parties =
        Parties { auditors: arguments.auditors.into(), servers: arguments.servers.into(), voters };
    let tripwires = arguments.tripwires.unwrap_or_else(|| {
        let enough = sizing::tripwires(ballots, DEFAULT_CHANGES, DEFAULT_DELTA);
        enough.unwrap_or(u32::MAX).max(DEFAULT_LEAST_TRIPWIRES)
    });
    let mut terms = Terms::ranked(style_of(file.header()), tripwires);
    terms.suite = arguments.suite;
    (terms.min_ballots, terms.voters) = (voters, voters);

    // The keys go with this process, so an unfinished board is of no use to anyone.
    let directory = AtomicDir::create(out, Access::Public)?;
    check_space(out, &terms, parties, console)?;
    let store = Directory::create(directory.staging())?;
    let start = Instant::now();
    let verdict = with_progress(console, |progress| -> Result<_, Failure> {
        let mut election =
            LocalElection::start(store, terms, parties, progress, &mut system_rng())?;
        cast_file(&mut election, &file)?;
        let (board, verdict) = election.conclude()?;
        Ok(Judged::new(verdict, &board)?)
    })?;
    directory.commit()?;
    console.note(format_args!(
        "The election and its audit took {:.1?}. The board is in {}.",
        start.elapsed(),
        out.display()
    ));
    if file.columns().is_none() || verdict.failure().is_some() {
        return verdict.print(console);
    }
    console.result(
        &verdict,
        &VerdictWithInput { verdict: &verdict, input: ballots::reading(&file) },
    )?;
    Ok(Status::Success)
}

fn check_space(
    out: &Path,
    terms: &Terms,
    parties: Parties,
    console: &Console,
) -> Result<(), Failure> {
    let Parties { auditors, servers, voters } = parties;
    let needed = Needed(sizing::disk_bytes(terms, auditors, servers, voters.into()));
    let free = DecimalBytes(lattice_store::available_space(out)?);
    if needed.0 > free.0 {
        let shortage = format!(
            "this election needs {needed} of disk, and only {free} is free; fewer parties or trip \
             wires, or --suite mlkem768, need less"
        );
        return Err(Failure::system(shortage).about(out.display()));
    }
    console.note(format_args!(
        "Mixing {voters} ballot(s) with {auditors} auditor(s), {servers} mix server(s) and {} trip \
         wire(s) an auditor, in {}.\nThis needs {needed} of disk, and {free} is free.",
        terms.tripwires, terms.suite
    ));
    Ok(())
}
