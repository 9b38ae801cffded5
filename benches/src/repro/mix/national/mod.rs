//! `repro mix --national`: a large election through separate `lattice` processes.

mod cache;
mod election;
mod load;
mod local;
mod readers;
mod relay;
mod services;
mod site;
mod tables;
mod usage;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::value_parser;
pub(in crate::repro) use load::{Options as LoadOptions, play as play_load};
use tripwire_mixnet::sizing::{self, Traffic};

use self::services::Services;
use super::step::MILLION;
use crate::mix::MIXERS;
use crate::repro::Report;
use crate::repro::units::size;

/// For PostgreSQL's write-ahead log, and whatever else uses the disk.
const SPARE_BYTES: u64 = 3 << 30;

#[derive(Debug, clap::Args)]
#[group(id = "national-options")]
pub(super) struct Options {
    /// Run only a national election on PostgreSQL and S3, under `cargo xtask with-services`, with
    /// --ballots ballots and with a tenth of them [default: 1000000, or as many as the disk holds]
    #[arg(long, conflicts_with = "step")]
    pub(super) national: bool,
    /// The command to run, built with the feature `large` [default: `lattice` beside this program]
    #[arg(long, value_name = "FILE", requires = "national")]
    lattice: Option<PathBuf>,
    /// Count the bytes of a voter and of `status` on a roll of N, and on a hundredth of it
    #[arg(long, value_name = "N", default_value_t = MILLION, requires = "national", value_parser = value_parser!(u32).range(100..=10_000_000))]
    roll: u32,
    /// Also compare `lattice mix local` with that of this earlier command
    #[arg(long, value_name = "FILE", requires_all = ["national", "local"])]
    released: Option<PathBuf>,
    /// The ballots for that, such as PrefLib's 00001-00000001.soi of Dublin North
    #[arg(long, value_name = "FILE", requires = "released")]
    local: Option<PathBuf>,
}

pub(super) fn run(options: &Options, ballots: Option<u32>, report: &Report) -> anyhow::Result<()> {
    let beside = || env::current_exe().map(|own| own.with_file_name("lattice"));
    let lattice = absolute(&options.lattice.clone().map_or_else(beside, Ok)?)?;
    let services = Services::from_environment()?;
    ensure!(ballots.is_none_or(|it| it >= 10), "--ballots must be at least 10");

    if let Some((released, file)) = options.released.as_ref().zip(options.local.as_ref()) {
        local::run([&absolute(released)?, &lattice], &absolute(file)?, report)?;
    }
    readers::run(&lattice, options.roll, report)?;

    let many = match ballots {
        Some(ballots) => ballots,
        None => affordable(lattice_store::available_space(report.directory())?)?,
    };
    let small = election::run(&lattice, &services, many / 10, report)?;
    let large = election::run(&lattice, &services, many, report)?;
    tables::print(&small, &large, report);
    Ok(())
}

fn absolute(path: &Path) -> anyhow::Result<PathBuf> {
    path.canonicalize().with_context(|| path.display().to_string())
}

/// The most bytes that all parties hold at once, as they share one disk here.
fn disk_bytes(ballots: u32) -> u64 {
    let Traffic { auditor, server, .. } =
        Traffic::new(&site::terms(ballots), MIXERS, MIXERS, ballots.into());
    2 * stored_bytes(ballots)
        + MIXERS as u64 * (auditor.down + auditor.up)
        + server.down
        + server.up
}

/// What the board stores, and the mirror again, with a tenth for their indices and pages.
fn stored_bytes(ballots: u32) -> u64 {
    sizing::disk_bytes(&site::terms(ballots), MIXERS, MIXERS, ballots.into()) / 10 * 11
}

fn affordable(free: u64) -> anyhow::Result<u32> {
    // The smaller election's board stays in the services.
    let fits =
        |&ballots: &u32| disk_bytes(ballots) + stored_bytes(ballots / 10) + SPARE_BYTES <= free;
    let ballots = (1..=MILLION / 1000).rev().map(|thousands| thousands * 1000).find(fits);
    let ballots = ballots.context("the disk is too full; choose another --out")?;
    if ballots < MILLION {
        let needed = size(disk_bytes(MILLION));
        println!(
            "\nSCALED DOWN to {ballots} ballots: a million need {needed}, and {} is free.",
            size(free)
        );
    }
    Ok(ballots)
}
