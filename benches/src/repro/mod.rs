//! The sources' tables, with our figures measured beside the published ones.

mod board;
mod board_link;
mod core;
mod elect;
mod mix;
mod net;
mod process;
mod report;
mod sign;
mod swoosh;
mod union;
mod units;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use lattice_core::Backend;

use report::{Plot, Report};

/// Rebuilds a source's tables as Markdown, with SVG plots.
#[derive(Debug, clap::Parser)]
#[command(bin_name = "cargo xtask repro")]
pub struct Arguments {
    #[command(subcommand)]
    source: Source,
    /// Run the source's largest sizes too
    #[arg(long, global = true)]
    full: bool,
    /// Use at most this many worker threads [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Where the plots and scratch files go
    #[arg(long, global = true, value_name = "DIR", default_value = "target/repro")]
    out: PathBuf,
}

#[derive(Debug, clap::Subcommand)]
enum Source {
    /// NTT times by length and back end, beside `tfhe-ntt`
    Core(core::Options),
    /// Swoosh: cycles and sizes
    Swoosh(swoosh::Options),
    /// The mix net: times and sizes by layer height, and detection rates
    Mix(mix::Options),
    #[command(hide = true)]
    MixServer(mix::MixerOptions),
    #[command(hide = true)]
    MixVoters(mix::LoadOptions),
    /// The mix net's bulletin board: durable ballots a second from many clients, and transfers over a distant link
    Board(board::Options),
    /// Broadcast among 128 parties, beside Qelect's experiment: times and memory
    Net(net::Options),
    /// GKS23: times, sizes, exchanges and operations across (t, n)
    Sign(sign::Options),
    #[command(hide = true)]
    SignParty(sign::PartyOptions),
    /// Qelect: one party's time and traffic by committee size, the rounds of 128 parties, or whole validators
    Elect(elect::Options),
    #[command(hide = true)]
    ElectSigner(elect::SignerOptions),
    #[command(hide = true)]
    ElectValidator(elect::ValidatorOptions),
    /// Private set union: time and bytes by set size, parties, threads and network, or our targets
    Union(union::Options),
    #[command(hide = true)]
    UnionPlayer(union::PlayerOptions),
}

impl Arguments {
    /// Measures and prints.
    pub fn run(self) -> anyhow::Result<()> {
        Backend::from_env().context("LATTICE_BACKEND")?;
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
        }
        let report = || Report::begin(self.out, self.full);
        match &self.source {
            Source::Core(options) => core::run(options, &report()?),
            Source::Swoosh(options) => swoosh::run(options, &report()?),
            Source::Mix(options) => mix::run(options, &report()?),
            Source::MixServer(options) => mix::play(options),
            Source::MixVoters(options) => mix::play_load(options),
            Source::Board(options) => board::run(options, &report()?),
            Source::Net(options) => net::run(options, &report()?),
            Source::Sign(options) => sign::run(options, &report()?),
            Source::SignParty(options) => sign::play(options),
            Source::Elect(options) => elect::run(options, &report()?),
            Source::ElectSigner(options) => elect::play(options),
            Source::ElectValidator(options) => elect::play_validator(options),
            Source::Union(options) => union::run(options, &report()?),
            Source::UnionPlayer(options) => union::play(options),
        }
    }
}
