//! `cargo xtask repro union`: the experiments of Dong, Zhang, Bai and Chen's artifact appendix.

mod appendix;
mod player;
mod targets;
mod trial;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use clap::value_parser;
use mpsu::Variant;

pub(super) use self::player::{Options as PlayerOptions, play};
use super::Report;
use crate::net::PRESETS;

/// The sizes that are measured. With any of the four lists, every combination runs in place of the
/// usual tables. `--full` takes about half an hour, and needs 4 GB of memory and 3 GB of disk.
#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// Measure our targets instead, with a process for each party; the lists choose among them
    #[arg(long, conflicts_with = "network")]
    targets: bool,
    /// The logarithms of the set sizes, such as 12,16 [default: 12]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = value_parser!(u32).range(0..=20))]
    sizes: Vec<u32>,
    /// The numbers of parties [default: 3]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = RangedU64ValueParser::<usize>::from(2..=10))]
    parties: Vec<usize>,
    /// Any of sk, pk and sk-paper [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    variant: Vec<Variant>,
    /// The bandwidths, which all links share, and the delays [default: lan]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = PossibleValuesParser::new(PRESETS.map(|(name, _)| name)))]
    network: Vec<String>,
    /// Keep the best of this many runs [default: 1, or 3 for the short targets]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Each party's budget for its shards in flight [default: the library's]
    #[arg(long, value_name = "MIB")]
    memory: Option<u16>,
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    if options.targets { targets::run(options, report) } else { appendix::run(options, report) }
}
