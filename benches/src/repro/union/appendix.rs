//! Offline and online time and bytes by set size, parties, threads and network.

use std::collections::BTreeMap;

use mpsu::Variant;

use super::Options;
use super::trial::{self, Cost, Measured};
use crate::net::PRESETS;
use crate::repro::net::preset;
use crate::repro::units::{size, time};
use crate::repro::{Plot, Report};
use crate::union::Case;

const LAN: &str = "lan";
const VARIANTS: [Variant; 3] = [Variant::Sk, Variant::SkPaper, Variant::Pk];
const PHASES: [&str; 2] = ["offline", "online"];

const DEPARTURES: &str = "Our sk and pk also have a shorter equality test, shuffle fewer rows, and use \
    another key-value store and ristretto255; sk-paper keeps the published logic, but not the dealer. \
    Their sets nearly coincide, and ours are disjoint.";

/// The leader's seconds and bytes in each phase. The authors' program counts MB of 2^20 bytes.
type Published = [(Option<f64>, Option<u64>); 2];
const PUBLISHED: [(Case, Published); 3] = [
    (
        Case::new(Variant::Sk, 3, 12),
        [(Some(13.142), Some(1_917_846)), (Some(3.157), Some(1_772_093))],
    ),
    (Case::new(Variant::Pk, 3, 12), [(Some(0.984), Some(350_224)), (Some(7.984), Some(5_196_743))]),
    (Case::new(Variant::Sk, 3, 20), [(None, None), (Some(4.4), None)]),
];

#[derive(Clone, Copy, PartialEq)]
struct Point<'a> {
    case: Case,
    network: &'a str,
    threads: usize,
}

/// What a table varies, for its plots.
struct Axis {
    name: &'static str,
    label: &'static str,
    value: fn(Point<'_>) -> f64,
}

const SIZE: Axis =
    Axis { name: "size", label: "Items in each set", value: |at| f64::from(1 << at.case.log_size) };
const PARTIES: Axis =
    Axis { name: "parties", label: "Parties", value: |at| at.case.parties as f64 };
const THREADS: Axis = Axis { name: "threads", label: "Threads", value: |at| at.threads as f64 };
const NETWORK: Axis = Axis {
    name: "network",
    label: "Mbit/s",
    value: |at| preset(at.network).bits_per_second() as f64 / 1e6,
};

/// Measures each point once, however many tables show it.
struct Bench<'a> {
    options: &'a Options,
    report: &'a Report,
    known: Vec<(Point<'a>, [Cost; 2])>,
}

fn point(variant: Variant, parties: usize, log_size: u32) -> Point<'static> {
    let case = Case::new(variant, parties, log_size);
    Point { case, network: LAN, threads: rayon::current_num_threads() }
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    let mut bench = Bench { options, report, known: Vec::new() };
    match chosen(options) {
        Some((axis, points)) => bench.table(&axis, &points),
        None => {
            bench.published()?;
            usual(report.full()).iter().try_for_each(|(axis, points)| bench.table(axis, points))
        }
    }
}

/// Every combination of the lists, if there are any, along the longest.
fn chosen(options: &Options) -> Option<(Axis, Vec<Point<'_>>)> {
    fn or<'a, T>(list: &'a [T], default: &'a [T]) -> &'a [T] {
        if list.is_empty() { default } else { list }
    }
    let Options { sizes, parties, variant, network, .. } = options;
    let lists = [(network.len(), NETWORK), (parties.len(), PARTIES), (sizes.len(), SIZE)];
    let (longest, axis) = lists.into_iter().max_by_key(|list| list.0)?;
    let networks = Vec::from_iter(network.iter().map(String::as_str));
    let mut points = Vec::new();
    for &variant in or(variant, &VARIANTS) {
        for &parties in or(parties, &[3]) {
            for &log_size in or(sizes, &[12]) {
                let on = |&network| Point { network, ..point(variant, parties, log_size) };
                points.extend(or(&networks, &[LAN]).iter().map(on));
            }
        }
    }
    (longest + variant.len() > 0).then_some((axis, points))
}

/// The slower variants stop at smaller sizes, and only a full run has every size on every network.
fn usual(is_full: bool) -> [(Axis, Vec<Point<'static>>); 4] {
    let [mut sizes, mut parties, mut threads, mut networks] = [const { Vec::new() }; 4];
    for variant in VARIANTS {
        let (largest, middle, crowded) = match (variant, is_full) {
            (Variant::Sk, false) => (18, 16, 10),
            (Variant::SkPaper, false) => (16, 14, 10),
            (_, false) => (12, 10, 6),
            (Variant::Sk, true) => (20, 20, 16),
            (Variant::SkPaper, true) => (20, 16, 14),
            (_, true) => (20, 16, 12),
        };
        sizes.extend((10..=largest).step_by(2).map(|log_size| point(variant, 3, log_size)));
        let counts = (3..=10).filter(|count| is_full || [3, 5, 10].contains(count));
        parties.extend(counts.map(|count| point(variant, count, crowded)));
        let base = point(variant, 3, middle);
        let counts = [1, 2, 4, 8].into_iter().filter(|&count| count <= base.threads);
        threads.extend(counts.map(|threads| Point { threads, ..base }));
        let base = if is_full { base } else { point(variant, 3, 12) };
        networks.extend(PRESETS.map(|(network, _)| Point { network, ..base }));
    }
    if is_full {
        for points in [&mut sizes, &mut parties] {
            let on = |(network, _)| points.iter().map(move |&point| Point { network, ..point });
            *points = PRESETS.into_iter().flat_map(on).collect();
        }
    }
    [(SIZE, sizes), (PARTIES, parties), (THREADS, threads), (NETWORK, networks)]
}

impl<'a> Bench<'a> {
    fn measure(&mut self, point: Point<'a>) -> anyhow::Result<[Cost; 2]> {
        if let Some(&(_, costs)) = self.known.iter().find(|known| known.0 == point) {
            return Ok(costs);
        }
        let Point { case, network, threads } = point;
        eprintln!("Running {case} on {network} with {threads} thread(s).");
        let run = || trial::together(case, (network, threads), self.options, self.report);
        let Measured { offline, online, .. } =
            Measured::best_of(self.options.runs.unwrap_or(1), run)?;
        self.known.push((point, [offline, online]));
        Ok([offline, online])
    }

    fn published(&mut self) -> anyhow::Result<()> {
        let (mut rows, mut series) = (Vec::new(), Vec::new());
        for (case, theirs) in PUBLISHED {
            let ours = self.measure(point(case.variant, case.parties, case.log_size))?;
            for ((phase, (seconds, bytes)), ours) in PHASES.into_iter().zip(theirs).zip(ours) {
                if let (Some(seconds), "online") = (seconds, phase) {
                    for (whose, seconds) in [("published", seconds), ("ours", ours.seconds)] {
                        // No line joins two sizes, whose published runs were set up differently.
                        let point = (f64::from(1 << case.log_size), seconds);
                        series.push((format!("{case}, {whose}"), vec![point]));
                    }
                }
                let unknown = || "not given".to_owned();
                rows.push(vec![
                    case.to_string(),
                    phase.to_owned(),
                    seconds.map_or_else(unknown, time),
                    time(ours.seconds),
                    bytes.map_or_else(unknown, size),
                    size(ours.leader_bytes),
                ]);
            }
        }
        self.report.table(
            "The published figures",
            &["Case", "Phase", "Published: time", "Ours", "Published: leader's bytes", "Ours"],
            &rows,
            &format!(
                "From Dong, Zhang, Bai and Chen (USENIX Security 2025), on one 32-core 2.7 GHz Xeon \
                 with 128 GB. The figures at 2^12 are their artifact appendix's sample output, with \
                 a thread for each party on a network that it does not name, and that at 2^20 is \
                 their abstract's, on a LAN with an unstated number of threads. **Their sk takes its shuffle from a dealer, whose time \
                 and bytes they leave out. Ours has none,** and its offline phase includes that \
                 work and the base OTs. {DEPARTURES} All our parties share {} threads and 10 Gbit/s.",
                rayon::current_num_threads()
            ),
        );
        let title = "Three parties online, on different hardware";
        let plot = Plot { title, x_label: SIZE.label, y_label: "Seconds", series };
        self.report.plot("union-published", plot)
    }

    fn table(&mut self, axis: &Axis, points: &[Point<'a>]) -> anyhow::Result<()> {
        let costs = points.iter().map(|&point| self.measure(point));
        let costs = costs.collect::<anyhow::Result<Vec<_>>>()?;
        let row = |(point, [offline, online]): (&Point<'_>, &[Cost; 2])| {
            let Point { case, network, threads } = point;
            let mut row = vec![case.to_string(), (*network).to_owned(), threads.to_string()];
            row.extend([offline, online].map(|cost| time(cost.seconds)));
            row.extend([offline.bytes, online.bytes, online.leader_bytes].map(size));
            row
        };
        self.report.table(
            &format!("By {}", axis.name),
            &[
                "Case",
                "Network",
                "Threads",
                "Offline",
                "Online",
                "Offline bytes",
                "Online bytes",
                "Of those, the leader's",
            ],
            &points.iter().zip(&costs).map(row).collect::<Vec<_>>(),
            "All parties share one process and its threads; the appendix gives each party 1 to 8 \
             of its own, and we leave out more than this machine has. \
             Links are TLS on loopback, and share one bandwidth as under its `tc` command: lan is \
             10 Gbit/s with 0.02 ms each way, wan-1g has 40 ms, and wan-400m and wan-50m have 80 ms. \
             The offline phase writes its batches to disk. Sets are disjoint, items have 8 bytes, \
             and each union is checked.",
        );
        self.plot(axis, ("time", "Seconds"), points, &costs, |cost| cost.seconds)?;
        if [SIZE.name, PARTIES.name].contains(&axis.name) {
            let megabytes = |cost: Cost| cost.bytes as f64 / 1e6;
            self.plot(axis, ("bytes", "MB on all links"), points, &costs, megabytes)?;
        }
        Ok(())
    }

    /// Draws a line for each phase of the points that differ only along the axis.
    fn plot(
        &self,
        axis: &Axis,
        (figure, y_label): (&str, &str),
        points: &[Point<'_>],
        costs: &[[Cost; 2]],
        value: impl Fn(Cost) -> f64,
    ) -> anyhow::Result<()> {
        let mut series = BTreeMap::<String, Vec<_>>::new();
        for (&point, costs) in points.iter().zip(costs) {
            let Case { variant, parties, log_size } = point.case;
            let fixed = [
                (PARTIES.name, format!(", {parties} parties")),
                (SIZE.name, format!(", 2^{log_size} items")),
                (NETWORK.name, format!(", {}", point.network)),
            ];
            let fixed = fixed.into_iter().filter(|(name, _)| *name != axis.name);
            let fixed: String = fixed.map(|(_, text)| text).collect();
            for (phase, &cost) in PHASES.into_iter().zip(costs) {
                let line = series.entry(format!("{variant} {phase}{fixed}")).or_default();
                line.push(((axis.value)(point), value(cost)));
            }
        }
        let (title, series) =
            (&format!("A union's {figure} by {}", axis.name), Vec::from_iter(series));
        let plot = Plot { title, x_label: axis.label, y_label, series };
        self.report.plot(&format!("union-{figure}-by-{}", axis.name), plot)
    }
}
