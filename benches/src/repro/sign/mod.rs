//! `cargo xtask repro sign`: the experiments of the thesis that first implemented GKS23.

mod counts;
mod parties;
mod tables;
mod thesis;
mod traffic;
mod trial;

use clap::value_parser;
use gks23::{Budget, Parameters, RingSize, Setup};

pub(super) use self::parties::{Options as PartyOptions, play};
use self::tables::Tables;
use self::trial::Setting;
use super::Report;
use super::process::peak_against_limit;
use super::units::{size, time};

/// The size of most of the thesis's experiments, and the largest that we allow.
const USUAL: (u16, u16) = (3, 5);
const LARGEST: (u16, u16) = (16, Parameters::MAX_PARTIES);

/// The budgets and rings that are compared at the usual size.
const SETS: [(Budget, RingSize); 4] = [
    (Budget::One, RingSize::Small),
    (Budget::Year, RingSize::Small),
    (Budget::Year, RingSize::Large),
    (Budget::Max, RingSize::Large),
];

#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// Keys made under each set-up for the spread of times [default: 4, or 100 with --full]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=1000))]
    runs: Option<u32>,
    /// The threshold of the run with a process for each party [default: half the parties]
    #[arg(long, short, value_name = "T", requires = "parties")]
    threshold: Option<u16>,
    /// The size of that run [default: 3 of 5, and with --full also 16 of 32]
    #[arg(long, short = 'n', value_name = "N", value_parser = value_parser!(u16).range(2..=32))]
    parties: Option<u16>,
}

/// One size with the thesis's budget of 365 signatures.
fn year((threshold, parties): (u16, u16), setup: Setup) -> Setting {
    (Parameters::new(threshold, parties, Budget::Year).expect("a size of the thesis"), setup)
}

fn usual((budget, ring): (Budget, RingSize)) -> Setting {
    let parameters = Parameters::with_ring(USUAL.0, USUAL.1, budget, ring);
    (parameters.expect("one of the sets"), Setup::default())
}

/// The sizes of figure 4.1.
fn by_parties() -> impl Iterator<Item = (u16, u16)> {
    (3..=9).map(|parties| (3, parties))
}

/// The sizes of figure 4.2.
fn by_threshold() -> impl Iterator<Item = (u16, u16)> {
    (2..=7).map(|threshold| (threshold, 7))
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    let apart = match options.parties {
        Some(parties) => vec![(options.threshold.unwrap_or(parties.div_ceil(2).max(2)), parties)],
        None if report.full() => vec![USUAL, LARGEST],
        None => vec![USUAL],
    };
    for &(threshold, parties) in &apart {
        Parameters::new(threshold, parties, Budget::default())?;
    }

    let runs = options.runs.unwrap_or(if report.full() { 100 } else { 4 });
    let mut wanted = Vec::from_iter(SETS.map(|set| (usual(set), 1)));
    for &setup in Setup::ALL {
        wanted.push((year(USUAL, setup), runs));
        wanted.extend(thesis::GRID.map(|(size, _)| (year(size, setup), 1)));
        wanted.extend(by_parties().chain(by_threshold()).map(|size| (year(size, setup), 1)));
    }

    let tables = Tables { trials: trial::run_all(wanted)?, report };
    tables.spread();
    tables.grid();
    tables.growth()?;
    traffic::print(&tables)?;
    tables.steps();
    tables.sets();
    processes(&apart, report)
}

fn processes(sizes: &[(u16, u16)], report: &Report) -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for &(threshold, parties) in sizes {
        let all = parties::run(threshold, parties, report)?;
        let signers = || all.iter().filter(|spent| spent.signature.is_some());
        let keygen = all.iter().map(|spent| spent.keygen_seconds).sum::<f64>() / f64::from(parties);
        let sign = signers().map(|spent| spent.sign_seconds).sum::<f64>() / f64::from(threshold);
        let signature_len = signers().flat_map(|spent| &spent.signature).map(Vec::len).max();
        rows.push(vec![
            format!("{threshold} of {parties}"),
            time(keygen),
            size(all[0].keygen_sent as u64),
            time(sign),
            size(signature_len.unwrap_or(0) as u64),
            peak_against_limit(all.iter().filter_map(|spent| spent.peak).max()),
        ]);
    }
    report.table(
        "One party in a process of its own, default set",
        &["Size", "Key generation", "Sent for it", "Signing", "Signature", "Peak memory"],
        &rows,
        "Every party is a process that reads the others' messages from files, one at a time. Times \
         are the mean CPU time, with that reading, of one key and its first signature. The peak is \
         the greatest resident memory of any party.",
    );
    Ok(())
}
