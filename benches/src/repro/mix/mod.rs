//! `cargo xtask repro mix`: the figures of Boyen, Haines and Müller's trip-wire mix net.

mod cheat;
mod detection;
mod examples;
mod layers;
mod mixer;
mod national;
mod step;

use std::time::Instant;

use clap::value_parser;
pub(super) use mixer::{Options as MixerOptions, play};
pub(super) use national::{LoadOptions, play_load};
use tripwire_mixnet::Suite;

use super::Report;

/// The sizes that are measured. Larger ones are extrapolated, unless `--full` is given, which
/// needs 2.4 GB of memory and 38 GB of disk. The height of a million layers is always extrapolated.
#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// The KEM of every layer: lwe1024, mlkem768 or mlkem1024
    #[arg(long, default_value_t = Suite::Lwe1024)]
    suite: Suite,
    /// Measure layers up to this height
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u16).range(1..=1000))]
    max_height: u16,
    /// Measure one layer on at most this many ballots [default: 100000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    ballots: Option<u32>,
    /// Run the example elections with this many wires an auditor, and voters in proportion
    #[arg(long, value_name = "N", default_value_t = 3000, value_parser = value_parser!(u32).range(1..=100_000))]
    tripwires: u32,
    /// Measure each rate of detection in this many elections [default: 100, or 2000 with --full]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    elections: Option<u32>,
    /// Measure only one step of the last mix server, from file to file, over this many items and
    /// over a tenth of them [default ITEMS: 1000000, which needs 16 GB of disk]
    #[arg(long, value_name = "ITEMS", num_args = 0..=1, default_missing_value = "1000000", value_parser = value_parser!(u32).range(10..))]
    step: Option<u32>,
    #[command(flatten)]
    national: national::Options,
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    if options.national.national {
        return national::run(&options.national, options.ballots, report);
    } else if let Some(items) = options.step {
        return step::run(options.suite, items, report);
    }
    layers::run(options, report)?;
    examples::run(options, report)?;
    detection::run(options, report)?;
    if report.full() { step::run(options.suite, step::MILLION, report) } else { Ok(()) }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}
