//! `cargo xtask repro core`

use lattice_core::Backend;

use super::{Plot, Report};
use crate::ntt::{Direction, against_peer, largest_prime};

#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// The width of the prime
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(20..=62))]
    bits: u32,
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    let degrees: Vec<usize> = if report.full() {
        (4..=15).map(|log| 1 << log).collect()
    } else {
        vec![256, 1024, 4096, 8192, 32768]
    };
    let mut rows: Vec<Vec<String>> =
        degrees.iter().map(|degree| vec![degree.to_string()]).collect();
    let mut head = vec!["Length".to_owned()];
    let mut series = Vec::new();
    let mut peer = vec![[f64::INFINITY; 2]; degrees.len()];
    let mut column = |name: String, times: Vec<[f64; 2]>| {
        for (row, [forward, inverse]) in rows.iter_mut().zip(&times) {
            row.push(format!("{:.2} / {:.2}", forward / 1e3, inverse / 1e3));
        }
        let points = degrees.iter().zip(&times).map(|(&n, [forward, _])| (n as f64, forward / 1e3));
        series.push((name.clone(), points.collect()));
        head.push(name);
    };

    for backend in Backend::available().filter(|&backend| backend <= Backend::active()) {
        let measure = |(&degree, peer): (&usize, &mut [f64; 2])| {
            [Direction::Forward, Direction::Inverse].map(|direction| {
                let prime = largest_prime(options.bits, degree);
                let (ours, theirs) = against_peer(backend, prime, degree, direction);
                peer[direction as usize] = peer[direction as usize].min(theirs);
                ours
            })
        };
        column(backend.to_string(), degrees.iter().zip(&mut peer).map(measure).collect());
    }
    column("tfhe-ntt".to_owned(), peer);

    let title = format!("Forward / inverse NTT modulo a {}-bit prime, in µs", options.bits);
    let note = "Least times on one core. Both inverses include the scaling. The core has no paper \
                of its own, so the yardstick is tfhe-ntt, measured in the same run.";
    report.table(&title, &head.iter().map(String::as_str).collect::<Vec<_>>(), &rows, note);
    report.plot("core", Plot { title: "Forward NTT", x_label: "length", y_label: "µs", series })
}
