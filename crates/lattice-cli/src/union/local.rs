//! `lattice union local`

use std::path::PathBuf;

use mpsu::Local;

use super::output::{Destination, Finished};
use super::{drive, input, setup};
use crate::console::Console;
use crate::failure::Failure;
use crate::files;

/// Play one party for each file on this machine, and print the union, one item a line
///
/// The parties run the whole protocol, each with its own state. But this one process reads every
/// list, so the run keeps nothing secret from whoever starts it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lattice union local hosts blocked.txt --type domain
  lattice union local a.csv b.csv c.csv --type hash --column sha256 --max-length 32 --out all.txt")]
pub(super) struct Arguments {
    /// From 2 to 10 lists (- for standard input)
    #[arg(value_name = "FILE", required = true, num_args = 2..=mpsu::MAX_PARTIES)]
    lists: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    setup: setup::Flags,
    #[command(flatten)]
    reading: input::Flags,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<(), Failure> {
    let Arguments { lists, destination, setup, reading } = arguments;
    files::check_inputs(lists.iter().map(PathBuf::as_path))?;
    let setup = &setup.for_local(lists.len())?;
    let output = destination.open(0)?;
    let read = |(position, path): (usize, &PathBuf)| reading.read(path, setup, position, console);
    let (sets, inputs): (Vec<_>, Vec<_>) =
        lists.iter().enumerate().map(read).collect::<Result<_, _>>()?;

    let outcome = drive(console, setup.participant(), async |participant| {
        mpsu::local(participant, &sets, &Local::in_memory()).await
    })?;
    let (union, report) = (Some(&outcome.union), &outcome.total());
    output.deliver(&Finished { setup, inputs: &inputs, union, report }, None, console)
}
