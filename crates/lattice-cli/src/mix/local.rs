//! `lattice mix local`

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use ballot_files::{BallotFile, Encoding, Format, Options};
use indicatif::DecimalBytes;
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::{
    Audit, LocalElection, MAX_PER_ROLE, Parties, Suite, Terms, sizing, system_rng,
};

use super::style::{cast_file, style_of};
use super::{verify, with_progress};
use crate::console::Console;
use crate::failure::{Failure, Status};

/// A pipe cannot be read twice, so it is held in memory.
const MAX_PIPED_BYTES: usize = 64 << 20;
const DEFAULT_CHANGES: u64 = 100;
const DEFAULT_DELTA: f64 = 0.01;
const DEFAULT_LEAST_TRIPWIRES: u32 = 100;

/// Play every role of an election on this machine, and leave its board in a directory
///
/// Each party has its own keys and checks the others, but this one process holds them all and
/// reads every ballot, so the run keeps nothing secret from whoever starts it.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lattice mix local ballots.soi --out election --servers 3 --auditors 3 --tripwires 5000")]
pub(super) struct Arguments {
    /// A BLT, PrefLib, CSV or JSON file, or - for standard input
    ballots: PathBuf,
    /// Where to leave the board: a new or empty directory
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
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
    /// The file's format: blt, preflib, csv or json [default: from its name or content]
    #[arg(long)]
    format: Option<Format>,
    /// The file's encoding, such as windows-1250 [default: UTF-8, or else Windows-1252]
    #[arg(long)]
    encoding: Option<Encoding>,
    /// Keep the best rank of a candidate whom a ballot ranks twice, instead of refusing the file
    #[arg(long)]
    keep_first_of_repeats: bool,
}

fn party_count() -> impl clap::builder::TypedValueParser<Value = u8> {
    clap::value_parser!(u8).range(1..=MAX_PER_ROLE as i64)
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status, Failure> {
    let (name, out) = (arguments.ballots.display(), arguments.out.as_path());
    let file = read_ballots(arguments)?;
    file.notes().iter().for_each(|note| console.note(format_args!("note: {name}: {note}")));
    let ballots = file.header().ballots;
    let voters = (u32::try_from(ballots).ok().filter(|&voters| voters > 0))
        .ok_or_else(|| Failure::input("it holds no ballots").about(&name))?;
    let parties =
        Parties { auditors: arguments.auditors.into(), servers: arguments.servers.into(), voters };
    let tripwires = arguments.tripwires.unwrap_or_else(|| {
        let enough = sizing::tripwires(ballots, DEFAULT_CHANGES, DEFAULT_DELTA);
        enough.unwrap_or(u32::MAX).max(DEFAULT_LEAST_TRIPWIRES)
    });
    let mut terms = Terms::ranked(style_of(file.header()), tripwires);
    terms.suite = arguments.suite;
    terms.min_ballots = voters;

    let existed = out.symlink_metadata().is_ok();
    let store = Directory::create(out)?;
    let unfinished = Unfinished { path: out, existed };
    check_space(out, &terms, parties, console)?;
    let start = Instant::now();
    let verdict = with_progress(console, |progress| -> Result<_, Failure> {
        let mut election =
            LocalElection::start(store, terms, parties, progress, &mut system_rng())?;
        cast_file(&mut election, &file)?;
        let audit = Audit::new().fingerprint(election.fingerprint()).progress(progress);
        Ok(audit.verify(&election.finish()?)?)
    })?;
    std::mem::forget(unfinished);
    console.note(format_args!(
        "The election and its audit took {:.1?}. The board is in {}.",
        start.elapsed(),
        out.display()
    ));
    verify::print(&verdict, console)
}

fn read_ballots(arguments: &Arguments) -> Result<BallotFile, Failure> {
    let mut options = Options::default();
    options.format = arguments.format;
    options.encoding = arguments.encoding;
    options.keep_first_of_repeats = arguments.keep_first_of_repeats;
    let path = arguments.ballots.as_path();
    let (name, piped) = if path == Path::new("-") {
        ("standard input".into(), lattice_store::read_bounded(io::stdin(), MAX_PIPED_BYTES))
    } else if path.exists() && !path.is_file() && !path.is_dir() {
        let pipe = File::open(path).map_err(|error| Failure::io(path, &error))?;
        (path.to_string_lossy(), lattice_store::read_bounded(pipe, MAX_PIPED_BYTES))
    } else {
        return Ok(BallotFile::open(path, &options)?);
    };
    let bytes = piped.map_err(|error| Failure::from(error).about(&name))?;
    Ok(BallotFile::from_bytes(&name, &bytes, &options)?)
}

fn check_space(
    out: &Path,
    terms: &Terms,
    parties: Parties,
    console: &Console,
) -> Result<(), Failure> {
    let Parties { auditors, servers, voters } = parties;
    let needed = DecimalBytes(sizing::disk_bytes(terms, auditors, servers, voters.into()));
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

/// Takes away what a failed run made. Its keys are gone, so nothing could finish that election.
struct Unfinished<'a> {
    path: &'a Path,
    /// Whether the directory was there, empty, before the run.
    existed: bool,
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        // The run's own error is the one to report, and what stays behind does not verify.
        for entry in fs::read_dir(self.path).into_iter().flatten().flatten() {
            let _ = fs::remove_file(entry.path());
        }
        if !self.existed {
            let _ = fs::remove_dir(self.path);
        }
    }
}
