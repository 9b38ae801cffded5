//! The paper's two example elections: a cheat's risk, and what they cost to run.

use anyhow::{bail, ensure};
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::{Audit, Verdict, sizing};

use super::{Options, timed};
use crate::mix::{self, MIXERS};
use crate::repro::units::{basis, size, time};
use crate::repro::{Plot, Report};

/// The voters of the paper's two examples, and the `k` at which it puts the risk at 99%.
const EXAMPLES: [(u32, u64); 2] = [(100, 1), (100_000, 7)];
const EXAMPLE_WIRES: u32 = 100_000;

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    risk(report)?;
    elections(options, report)
}

fn risk(report: &Report) -> anyhow::Result<()> {
    let delta = |voters: u32, changed| sizing::delta(voters.into(), EXAMPLE_WIRES.into(), changed);
    let row = |(voters, k): (u32, u64)| {
        let risk = |changed| format!("{:.4}%", 100.0 * (1.0 - delta(voters, changed)));
        vec![voters.to_string(), k.to_string(), "at least 99%".to_owned(), risk(k), risk(k + 1)]
    };
    report.table(
        "A cheat's risk with 100,000 wires (section 7)",
        &["Voters", "k", "Paper", "Ours: k changes", "Ours: k + 1 changes"],
        &EXAMPLES.map(row),
        "Computed from the formula that the verifier reports, which is the paper's theorem 1.",
    );
    let curve = |(voters, _)| {
        let points = (1..=8).map(|changed| (changed as f64, 1.0 / delta(voters, changed)));
        (format!("{voters} voters"), points.filter(|point| point.1 < 1e13).collect())
    };
    let mut series = Vec::from(EXAMPLES.map(curve));
    series.push(("The paper's 99% risk".to_owned(), vec![(1.0, 100.0), (8.0, 100.0)]));
    let (title, x_label, y_label) =
        ("The example elections, with 100,000 wires", "Ballots changed", "One cheat escapes in");
    report.plot("mix-examples", Plot { title, x_label, y_label, series })
}

fn elections(options: &Options, report: &Report) -> anyhow::Result<()> {
    let wires = if report.full() { EXAMPLE_WIRES } else { options.tripwires };
    let scale = f64::from(EXAMPLE_WIRES) / f64::from(wires);
    let disk = |wires, voters: u32| {
        sizing::disk_bytes(&mix::terms(options.suite, wires), MIXERS, MIXERS, voters.into())
    };
    let mut rows = Vec::new();
    for (all_voters, _) in EXAMPLES {
        let voters = (f64::from(all_voters) / scale).ceil() as u32;
        let (needed, free) =
            (disk(wires, voters), lattice_store::available_space(report.directory())?);
        ensure!(
            needed <= free,
            "{}: the election needs {}, but only {} is free; lower --tripwires or choose another --out",
            report.directory().display(),
            size(needed),
            size(free),
        );
        let scratch = tempfile::tempdir_in(report.directory())?;
        let store = Directory::create(scratch.path().join("board"))?;
        let (export, running) =
            timed(|| mix::election(store, mix::terms(options.suite, wires), voters));
        let export = export?;
        let (verdict, verifying) = timed(|| Audit::new().verify(&export));
        match verdict? {
            Verdict::Accept(audit) if audit.valid == u64::from(voters) => (),
            other => bail!("an honest election was not accepted in full: {other:?}"),
        }
        rows.push(vec![
            all_voters.to_string(),
            size(disk(EXAMPLE_WIRES, all_voters)),
            time(running * scale),
            time(verifying * scale),
            basis(wires, EXAMPLE_WIRES, &format!("wires and {voters} voter(s)")),
        ]);
    }
    report.table(
        &format!("The example elections with 100,000 wires, {} (section 7)", options.suite),
        &["Voters", "Export", "Whole election", "Verify", "Basis"],
        &rows,
        &format!(
            "The paper gives no times for these. Ours have {MIXERS} auditors and {MIXERS} mix \
             servers, and play every voter and official, on disk with {} thread(s). The export's \
             size is computed. An extrapolation assumes that the files stay in the page cache.",
            rayon::current_num_threads()
        ),
    );
    Ok(())
}
