//! Each role's costs beside those that the design computes, and how they grow.

use super::election::Run;
use super::site::{AUDITORS, Cost, SERVERS};
use crate::repro::Report;
use crate::repro::process::{MIB, peak_against_limit};
use crate::repro::units::{against, size, time};

const TEN_MILLION: f64 = 1e7;
/// How much dearer a ballot may be among ten times as many.
const MOST_GROWTH: f64 = 1.3;

/// For a million ballots: gigabytes down and up, and minutes of CPU time.
type Designed = [Option<f64>; 3];

/// A role, its parties, and what the design computes for the busiest. A board's and a mirror's
/// bytes down are what they store, and the mirror's time is that for the log alone.
const ROLES: [(&str, &[&str], Designed); 9] = [
    ("Board", &["board"], [Some(116.0), None, Some(8.8)]),
    ("Mirror", &["mirror"], [Some(116.0), None, Some(1.0)]),
    ("Busiest auditor", &AUDITORS, [Some(58.0), Some(18.0), Some(11.7)]),
    ("Busiest server", &SERVERS, [Some(15.0), Some(13.0), Some(1.27)]),
    ("Verifier", &["verifier"], [Some(38.0), Some(0.0), Some(8.9)]),
    ("Authority", &["authority"], [None; 3]),
    ("Administrator", &["administrator"], [None; 3]),
    ("`status` at the end", &["status"], [None; 3]),
    ("All voters, in one process", &["voters"], [None; 3]),
];

/// Each figure is the greatest among these parties.
fn busiest(run: &Run, parties: &[&str]) -> Cost {
    parties.iter().map(|party| run.costs[party]).fold(
        Cost::default(),
        |mut most, Cost { traffic, usage }| {
            most.traffic.down = most.traffic.down.max(traffic.down);
            most.traffic.up = most.traffic.up.max(traffic.up);
            most.usage.cpu_seconds = most.usage.cpu_seconds.max(usage.cpu_seconds);
            most.usage.peak_bytes = most.usage.peak_bytes.max(usage.peak_bytes);
            most.usage.disk_reads = most.usage.disk_reads.max(usage.disk_reads);
            most
        },
    )
}

/// Bytes down and up, and seconds of CPU time.
fn figures(cost: Cost) -> [f64; 3] {
    [cost.traffic.down as f64, cost.traffic.up as f64, cost.usage.cpu_seconds]
}

/// The name of a role, and its figures for so many ballots, each with the design's.
fn beside(role: &str, ours: [f64; 3], designed: Designed, ballots: f64) -> Vec<String> {
    let bytes: fn(f64) -> String = |it| size(it as u64);
    let columns = [(bytes, 1e9), (bytes, 1e9), (time, 60.0)].into_iter().zip(ours).zip(designed);
    let cells = columns.map(|(((print, unit), ours), designed)| match designed {
        Some(designed) => format!("{} ({})", print(ours), print(designed * unit * ballots / 1e6)),
        None => print(ours),
    });
    [role.to_owned()].into_iter().chain(cells).collect()
}

pub(super) fn print(small: &Run, large: &Run, report: &Report) {
    [small, large].into_iter().for_each(|run| measured(run, report));
    growth(small, large, report);
    for ballots in [1e6, TEN_MILLION].into_iter().filter(|&it| it > large.ballots.into()) {
        extrapolated(small, large, ballots, report);
    }
}

fn measured(run: &Run, report: &Report) {
    let rows = ROLES.map(|(role, parties, designed)| {
        let cost = busiest(run, parties);
        let mut row = beside(role, figures(cost), designed, run.ballots.into());
        row.extend([
            peak_against_limit(Some(cost.usage.peak_bytes as usize)),
            size(cost.usage.disk_reads),
        ]);
        row
    });
    report.table(
        &format!("{} ballots on PostgreSQL and S3, measured", run.ballots),
        &["Role", "Down (design)", "Up (design)", "CPU (design)", "Peak memory", "Read from disk"],
        &rows,
        &format!(
            "Each step is a process of its own, with {} wires an auditor and messages of 25 bytes. \
             Bytes are those of HTTP, counted by relays on loopback. CPU time includes the \
             kernel's and the count, which the design's leaves out. Large files are dropped from \
             the page cache five times a second. The board's row leaves out PostgreSQL, the S3 \
             store and the bytes to them, and the design's time for a mirror is for its log alone.",
            super::site::terms(run.ballots).tripwires
        ),
    );
}

fn growth(small: &Run, large: &Run, report: &Report) {
    let row = |role: &str, seconds: &dyn Fn(&Run) -> f64| {
        let [few, many] = [small, large].map(|run| seconds(run) / f64::from(run.ballots));
        let growth = against(many / few, MOST_GROWTH, |it| format!("{it:.2}"));
        vec![role.to_owned(), time(few), time(many), growth]
    };
    let designed = ROLES.iter().filter(|(.., designed)| designed[2].is_some());
    let mut rows: Vec<_> = designed
        .map(|(role, parties, _)| row(role, &|run| busiest(run, parties).usage.cpu_seconds))
        .collect();
    rows.push(row("All processes", &|run| run.costs.values().map(|it| it.usage.cpu_seconds).sum()));
    report.table(
        "The CPU time of one ballot",
        &[
            "Role",
            &format!("Among {}", small.ballots),
            &format!("Among {}", large.ballots),
            "Growth",
        ],
        &rows,
        "Both elections read their files from disk.",
    );
}

fn extrapolated(small: &Run, large: &Run, ballots: f64, report: &Report) {
    let beyond = (ballots - f64::from(large.ballots)) / f64::from(large.ballots - small.ballots);
    let line = |few: f64, many: f64| many + (many - few).max(0.0) * beyond;
    let rows = ROLES.map(|(role, parties, designed)| {
        let [few, many] = [small, large].map(|run| busiest(run, parties));
        let ours = std::array::from_fn(|at| line(figures(few)[at], figures(many)[at]));
        let peak = line(few.usage.peak_bytes as f64, many.usage.peak_bytes as f64);
        let mut row = beside(role, ours, designed, ballots);
        row.push(format!("{:.0} MiB", peak / MIB as f64));
        row
    });
    report.table(
        &format!("{ballots} ballots, EXTRAPOLATED and not measured"),
        &["Role", "Down (design)", "Up (design)", "CPU (design)", "Peak memory"],
        &rows,
        &format!(
            "Each figure lies on the straight line through the runs of {} and {} ballots. That \
             overstates memory where the smaller run did not fill buffers of a fixed size.",
            small.ballots, large.ballots
        ),
    );
}
