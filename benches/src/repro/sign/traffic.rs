//! Message sizes and exchanges, by size and set-up.

use std::collections::BTreeSet;

use gks23::Setup;

use super::tables::{JOBS, Tables, sent};
use super::{by_parties, by_threshold, thesis, year};
use crate::repro::Plot;
use crate::repro::units::size;

/// The bytes and exchanges of each of the [`JOBS`].
type Traffic = [(u64, usize); 2];

pub(super) fn print(tables: &Tables<'_>) -> anyhow::Result<()> {
    let both = |at: (u16, u16), setup: Setup| -> [Traffic; 2] {
        let runs = tables.runs(year(at, setup));
        let ours = runs.map(|runs| (sent(&runs[0], |_| true), runs[0].report.exchanges.len()));
        [thesis::traffic(at.1, setup), ours]
    };
    let sizes =
        thesis::GRID.map(|(at, _)| at).into_iter().chain(by_parties()).chain(by_threshold());
    let mut rows = Vec::new();
    for at in BTreeSet::from_iter(sizes) {
        for &setup in Setup::ALL {
            let mut row = vec![format!("{} of {}", at.0, at.1), setup.to_string()];
            for job in 0..JOBS.len() {
                let cell = |of: Traffic| format!("{} in {}", size(of[job].0), of[job].1);
                row.extend(both(at, setup).map(cell));
            }
            rows.push(row);
        }
    }
    tables.report.table(
        "One party's bytes and exchanges by size, 365 signatures (tables 4.1 and 4.2)",
        &["Size", "Set-up", "Thesis: key generation", "Ours", "Thesis: signing", "Ours"],
        &rows,
        "The thesis's bytes follow from its formulas, and are what each peer gets. Ours are counted: \
         each broadcast once, and all private openings. We have larger rings, and proofs of shortness.",
    );

    let mut series = Vec::new();
    for (source, name) in ["thesis", "ours"].into_iter().enumerate() {
        // Signing does not depend on the set-up.
        for (job, setup) in
            [(0, Setup::CoinToss), (0, Setup::CommonString), (1, Setup::CommonString)]
        {
            let point = |at: (u16, u16)| (at.1.into(), both(at, setup)[source][job].0 as f64 / 1e3);
            let label = format!("{}, {setup}, {name}", JOBS[job].to_lowercase());
            series.push((label, by_parties().map(point).collect()));
        }
    }
    let (title, x_label, y_label) = ("What one party sends, at t = 3", "parties", "kB");
    tables.report.plot("sign-traffic", Plot { title, x_label, y_label, series })
}
