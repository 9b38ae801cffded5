//! The `lattice` command. It is a library only so that the fuzzer can call it, and has no API.

mod board;
mod completions;
mod console;
mod demo;
mod elect;
mod failure;
mod files;
#[cfg(test)]
mod help_tests;
mod http;
mod id;
mod info;
mod mix;
mod net;
mod party;
mod roster;
mod sign;
mod signals;
mod swoosh;
mod text;
mod union;
mod verbose;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};
use lattice_core::Backend;

use crate::console::Console;
use crate::failure::{Failure, Status};

/// Post-quantum protocols on SIMD lattice arithmetic. None of this code has been audited.
#[derive(Parser)]
#[command(name = "lattice", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Use at most this many worker threads [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print what the network and the protocols do; give it twice for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

const AFTER_HELP: &str = "\
Example:
  lattice demo

Environment:
  LATTICE_BACKEND  portable, avx2 or avx512: caps the SIMD kernels in use

Exit status:
  0 success, 1 a cryptographic check failed or a party was blamed, 2 wrong usage or bad input,
  3 a network or disk fault, 4 the election is not finished yet, 5 its verdict is qualified";

#[derive(Subcommand)]
enum Command {
    /// Run the protocols at real parameters on built-in inputs, and check each result
    Demo(demo::Arguments),
    /// Print the version and the SIMD back end in use
    #[command(after_help = "Example:\n  lattice info --json")]
    Info,
    Id(id::Arguments),
    Roster(roster::Arguments),
    Net(net::Arguments),
    Swoosh(swoosh::Arguments),
    Mix(mix::Arguments),
    Board(board::Arguments),
    Sign(sign::Arguments),
    Elect(elect::Arguments),
    Union(union::Arguments),
    Completions(completions::Arguments),
}

#[doc(hidden)]
pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let words: Vec<OsString> = words.into_iter().collect();
    let arguments = Arguments::try_parse_from(&words).unwrap_or_else(|error| {
        let mut flags = words.iter().take_while(|&word| word != "--");
        if error.use_stderr() && flags.any(|word| word == "--json") {
            let text = error.render().to_string();
            let reason =
                text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            Console::new(true).error_object(&Failure::input(reason));
        }
        error.exit()
    });
    let console = Console::new(arguments.json);
    let status = run(arguments, &console).unwrap_or_else(|failure| {
        console.error(&failure);
        failure.status()
    });
    ExitCode::from(status as u8)
}

fn run(arguments: Arguments, console: &Console) -> Result<Status, Failure> {
    verbose::print_events(arguments.verbose);
    Backend::from_env().map_err(|error| Failure::input(error).about("LATTICE_BACKEND"))?;
    lattice_wire::try_system_rng().map_err(Failure::system)?;
    signals::watch()?;
    if let Some(threads) = arguments.threads {
        let cores = std::thread::available_parallelism().unwrap_or(threads);
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.min(cores).get())
            .build_global()
            .map_err(|error| Failure::system(error).about("--threads"))?;
    }
    match arguments.command {
        Command::Demo(arguments) => demo::run(&arguments, console),
        Command::Info => info::run(console),
        Command::Id(arguments) => id::run(arguments, console),
        Command::Roster(arguments) => roster::run(arguments, console),
        Command::Net(arguments) => net::run(arguments, console),
        Command::Swoosh(arguments) => swoosh::run(arguments, console),
        Command::Mix(arguments) => mix::run(arguments, console),
        Command::Board(arguments) => board::run(arguments, console),
        Command::Sign(arguments) => sign::run(arguments, console),
        Command::Elect(arguments) => elect::run(arguments, console),
        Command::Union(arguments) => union::run(arguments, console),
        Command::Completions(arguments) => {
            completions::run(&arguments, Arguments::command(), console)
        }
    }
}
