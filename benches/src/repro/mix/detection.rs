//! How often the real audit catches a cheating server, against the formula for δ.

use rayon::prelude::*;
use tripwire_mixnet::{Suite, sizing};

use super::{Options, cheat};
use crate::mix;
use crate::repro::{Plot, Report};

const VOTERS: usize = 30;
/// Wires, and the numbers of items to drop among them.
const CASES: [(u32, &[usize]); 3] = [(3, &[1, 3, 8]), (10, &[1, 3, 8]), (30, &[1, 3])];
/// The quickest to set up. The rate does not depend on the suite.
const SUITE: Suite = Suite::MlKem768;

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    let elections = options.elections.unwrap_or(if report.full() { 2000 } else { 100 });
    let (mut rows, mut series) = (Vec::new(), Vec::new());
    for (wires, drops) in CASES {
        let terms = mix::terms(SUITE, wires);
        let (mut predicted, mut measured) = (Vec::new(), Vec::new());
        for &dropped in drops {
            let play = |_| cheat::escapes(&terms, VOTERS, dropped).map(u32::from);
            let escaped = (0..elections).into_par_iter().map(play).sum::<anyhow::Result<u32>>()?;
            let share = f64::from(escaped) / f64::from(elections);
            let delta = sizing::delta(VOTERS as u64, wires.into(), dropped as u64);
            let error = (delta * (1.0 - delta) / f64::from(elections)).sqrt();
            rows.push(vec![
                wires.to_string(),
                dropped.to_string(),
                format!("{delta:.4}"),
                format!("{share:.4}"),
                format!("{escaped} of {elections}"),
                format!("{:+.1}", (share - delta) / error),
            ]);
            predicted.push((dropped as f64, 100.0 * (1.0 - delta)));
            measured.push((dropped as f64, 100.0 * (1.0 - share)));
        }
        series.push((format!("{wires} wires, 1 − δ"), predicted));
        series.push((format!("{wires} wires, measured"), measured));
    }
    report.table(
        "Measured escapes against δ (theorem 1)",
        &["Wires", "Dropped", "Paper: δ", "Ours", "Accepted", "Standard errors off"],
        &rows,
        &format!(
            "The paper proves δ and does not measure it. Each trial is a whole {SUITE} election \
             with fresh secrets, {VOTERS} voters, one auditor, and one mix server that drops items \
             at random and calls them rejects. The verifier judges each, and every one that it \
             does not accept must blame that server."
        ),
    );
    let title = &format!("Cheats caught in {elections} elections of {VOTERS} voters");
    report.plot(
        "mix-detection",
        Plot { title, x_label: "Items dropped", y_label: "Per cent", series },
    )
}
