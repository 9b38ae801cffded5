//! `lattice mix local` beside that of an earlier release, in the same run.

use std::path::Path;
use std::process::Command;

use super::usage::measure;
use crate::repro::units::{against, size, time};
use crate::repro::{Report, process};

const WIRES: &str = "5000";
const MOST_RATIO: f64 = 0.5;
/// Other work on the machine only ever adds time, so the least of so many runs counts.
const RUNS: usize = 2;

/// The commands are the earlier one and ours.
pub(super) fn run(commands: [&Path; 2], ballots: &Path, report: &Report) -> anyhow::Result<()> {
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        for (lattice, runs) in commands.into_iter().zip(&mut runs) {
            eprintln!("{} mix local", lattice.display());
            let scratch = process::scratch(report, 0)?;
            let mut command = Command::new(lattice);
            command.args(["mix", "local", "--auditors=3", "--servers=3", "--tripwires", WIRES]);
            runs.push(
                measure(command.arg(ballots).arg("--out").arg(scratch.path().join("board")))?.1,
            );
        }
    }
    let [theirs, ours] = runs.map(|mut runs| {
        runs.sort_by(|left, right| left.cpu_seconds.total_cmp(&right.cpu_seconds));
        runs[0]
    });
    let ratio = against(ours.cpu_seconds / theirs.cpu_seconds, MOST_RATIO, |it| format!("{it:.2}"));
    let rows = [("Released", theirs, "1".to_owned()), ("This one", ours, ratio)].map(
        |(name, usage, ratio)| {
            vec![name.to_owned(), time(usage.cpu_seconds), size(usage.peak_bytes), ratio]
        },
    );
    report.table(
        &format!("`lattice mix local` on {}", ballots.file_name().unwrap_or_default().display()),
        &["Command", "CPU", "Peak memory", "CPU over the released"],
        &rows,
        &format!(
            "There are 3 auditors, 3 servers and {WIRES} wires an auditor. The commands take turns, \
             and each row is the better of {RUNS} runs. CPU time includes the kernel's."
        ),
    );
    Ok(())
}
