//! Our own targets for time, traffic and memory, with a process for each party.

use anyhow::ensure;
use mpsu::Variant;

use super::Options;
use super::trial::{self, Measured};
use crate::repro::Report;
use crate::repro::process::{MIB, peak_against};
use crate::repro::units::{against, size, time};
use crate::timing::allowance;
use crate::union::Case;

/// A run with a longer target than this is not repeated, unless `--runs` says so.
const SHORT_SECONDS: f64 = 20.0;

struct Target {
    case: Case,
    /// Only the online phase is timed.
    is_prepared: bool,
    seconds: f64,
    online_bytes: f64,
    peak: usize,
}

const fn target(case: Case, is_prepared: bool, seconds: f64, mb: f64, mib: usize) -> Target {
    Target { case, is_prepared, seconds, online_bytes: mb * 1e6, peak: mib * MIB }
}

const TARGETS: [Target; 5] = [
    target(Case::new(Variant::Sk, 3, 20), true, 1.5, 370.0, 256),
    target(Case::new(Variant::Sk, 3, 20), false, 10.0, 370.0, 256),
    target(Case::new(Variant::Sk, 10, 16), false, 20.0, 320.0, 256),
    target(Case::new(Variant::Pk, 3, 16), false, 36.0, 85.0, 256),
    target(Case::new(Variant::Sk, 10, 20), false, 240.0, 6300.0, 512),
];

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    let is_wanted = |Target { case, .. }: &&Target| {
        allows(&options.variant, case.variant)
            && allows(&options.parties, case.parties)
            && allows(&options.sizes, case.log_size)
    };
    let rows = TARGETS.iter().filter(is_wanted).map(|target| target.row(options, report));
    let rows = rows.collect::<anyhow::Result<Vec<_>>>()?;
    ensure!(!rows.is_empty(), "no target has that variant, number of parties and size");
    report.table(
        "Our targets, for all parties on two cores",
        &["Case", "Phase", "Time", "CPU time", "Online bytes", "Offline bytes", "Peak of a party"],
        &rows,
        &format!(
            "Each party is a process with {} threads, and links are TLS on loopback. The sets are \
             disjoint, items have 8 bytes, and the leader's union is checked. A time runs from the \
             handshake to the last party's end, and is the best of its runs; an online phase begins \
             with its batches open. CPU time is that of all parties, the kernel's included. Bytes \
             are those of the messages on all links. The peak is the most that any party had \
             resident in any run. Without AVX-512, the targets allow 1.6 times as long. Published: \
             4.4 s online for sk at 3 × 2^20, on a 32-core 2.7 GHz Xeon and after a dealer.",
            rayon::current_num_threads()
        ),
    );
    Ok(())
}

fn allows<T: PartialEq>(list: &[T], value: T) -> bool {
    list.is_empty() || list.contains(&value)
}

impl Target {
    fn row(&self, options: &Options, report: &Report) -> anyhow::Result<Vec<String>> {
        let phase = if self.is_prepared { "online" } else { "in all" };
        let runs = options.runs.unwrap_or(if self.seconds <= SHORT_SECONDS { 3 } else { 1 });
        let measured = Measured::best_of(runs, || {
            let run = trial::apart(self.case, self.is_prepared, options, report)?;
            let (clock, cpu) = (time(run.seconds), time(run.cpu_seconds));
            eprintln!("{}, {phase}: {clock}, and {cpu} of CPU time.", self.case);
            Ok(run)
        })?;
        Ok(vec![
            self.case.to_string(),
            phase.to_owned(),
            against(measured.seconds, self.seconds * allowance(), time),
            time(measured.cpu_seconds),
            against(measured.online.bytes as f64, self.online_bytes, |bytes| size(bytes as u64)),
            if self.is_prepared { String::new() } else { size(measured.offline.bytes) },
            peak_against(measured.peak, self.peak),
        ])
    }
}
