//! `cargo xtask repro elect --validators`: whole validators, each a process with its own directory.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, ensure};
use lattice_net::{Identity, Roster};
use qelect::Committee;
use qelect::net::{Event, Node, Settings};
use serde::{Deserialize, Serialize};

use crate::repro::Report;
use crate::repro::process::{self, MIB, peak_memory};
use crate::repro::units::{against, size, time};
use crate::timing::process_seconds;

/// The first slots share the processors with key generation.
const WARM_UP: u64 = 2;
/// No validator is late with this, however many share a core.
const PATIENCE: Duration = Duration::from_secs(600);
/// The short run outlasts the second snapshot, after which blocks are pruned.
const SHORT_RUN: u64 = 300;
/// How much more the long run may hold than the short one.
const LEVEL: f64 = 1.25;

/// For so many validators: the most bytes that each receives in a slot at the default threshold and
/// at the least, and the fewest slots a second at the least, on two cores.
const TARGETS: [(u16, [f64; 2], f64); 3] =
    [(4, [2.2e6, 0.85e6], 20.0), (8, [3.7e6, 1.4e6], 9.0), (32, [13e6, 6.2e6], 0.7)];

/// One validator of `repro elect --validators`.
#[derive(Debug, clap::Args)]
pub(in crate::repro) struct Options {
    scratch: PathBuf,
    index: u8,
    threshold: u16,
    /// The slots after which it takes a sample. It stops at the last.
    marks: Vec<u64>,
}

/// One validator's totals since its start.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sample {
    seconds: f64,
    cpu_seconds: f64,
    received: u64,
    height: u64,
    peak_memory: Option<usize>,
    peak_disk: u64,
}

fn identity(index: u8) -> Identity {
    Identity::from_seed(&[index; 32])
}

fn disk_use(directory: &Path) -> u64 {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let len = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => disk_use(&entry.path()),
        found => found.map_or(0, |found| found.len()),
    };
    entries.map(len).sum()
}

/// Prints a sample for the first key, and one for each mark.
pub(in crate::repro) fn play(options: &Options) -> anyhow::Result<()> {
    let Options { scratch, index, threshold, marks } = options;
    let roster: Roster = fs::read_to_string(scratch.join("roster"))?.parse()?;
    let (count, state) = (roster.members().len(), scratch.join(index.to_string()));
    let committee = Committee::new(count as u16)?.with_threshold(*threshold)?;
    let settings = Settings::new(committee, vec![1; count])?
        .last_slot(*marks.last().context("no slot is marked")?)
        .step_timeout(PATIENCE)
        .timeout(PATIENCE);
    let node = Node::open(&state, &identity(*index), &roster, settings, None)?;
    let (handle, start, mut samples, mut peak_disk) =
        (node.handle(), Instant::now(), Vec::new(), 0);
    node.run(|event| {
        let is_marked = match event {
            Event::Key { .. } => samples.is_empty(),
            Event::Slot(result) if result.leader.is_some_and(|leader| leader.claimed()) => {
                peak_disk = peak_disk.max(disk_use(&state));
                marks.contains(&result.slot)
            }
            Event::Slot(_) => return Err(io::Error::other("a slot was missed or void")),
            _ => false,
        };
        if is_marked {
            let (metrics, seconds) = (handle.metrics(), start.elapsed().as_secs_f64());
            let (received, height, cpu_seconds) =
                (metrics.bytes_received, metrics.height, process_seconds());
            samples.push(Sample {
                seconds,
                cpu_seconds,
                received,
                height,
                peak_memory: peak_memory(),
                peak_disk,
            });
        }
        Ok(())
    })?;
    Ok(serde_json::to_writer(io::stdout(), &samples)?)
}

/// Ends those that are left if one fails, since validators wait for each other for ever.
struct Processes(Vec<Child>);

impl Drop for Processes {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| _ = child.kill().and_then(|()| child.wait()));
    }
}

/// Each validator's samples.
fn measure(
    count: u16,
    threshold: u16,
    marks: [u64; 2],
    report: &Report,
) -> anyhow::Result<Vec<[Sample; 3]>> {
    eprintln!("Running {count} validators at threshold {threshold} for {} slots.", marks[1]);
    let scratch = process::scratch(report, u64::from(count).pow(3) * 400_000 + (1 << 30))?;
    let (mut roster, mut ports) = (Roster::new(), Vec::new());
    for index in 0..count as u8 {
        let port = TcpListener::bind("127.0.0.1:0")?;
        roster.add(
            &format!("v{index}"),
            port.local_addr()?.into(),
            identity(index).public().clone(),
        )?;
        ports.push(port);
    }
    fs::write(scratch.path().join("roster"), roster.to_string())?;
    drop(ports);
    let mut processes = Processes(Vec::new());
    for index in 0..count {
        let mut command = process::party("elect-validator", scratch.path())?;
        command
            .args([index, threshold].map(|it| it.to_string()))
            .args(marks.map(|it| it.to_string()));
        processes.0.push(command.stdout(Stdio::piped()).spawn()?);
    }
    loop {
        let ends = processes.0.iter_mut().map(Child::try_wait).collect::<Result<Vec<_>, _>>()?;
        ensure!(ends.iter().flatten().all(|end| end.success()), "a validator has failed");
        if ends.iter().all(Option::is_some) {
            break;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    let samples = |child: &mut Child| {
        Ok(serde_json::from_reader(child.stdout.take().context("it is piped")?)?)
    };
    processes.0.iter_mut().map(samples).collect()
}

fn row(count: u16, is_default: bool, report: &Report) -> anyhow::Result<Vec<String>> {
    let threshold = if is_default {
        Committee::new(count)?.threshold()
    } else {
        (count - 2 * count / 3).max(2)
    };
    let slots = (400 / u64::from(count)).max(12);
    let all = measure(count, threshold, [WARM_UP, WARM_UP + slots], report)?;
    let mean =
        |of: &dyn Fn(&[Sample; 3]) -> f64| all.iter().map(of).sum::<f64>() / f64::from(count);
    let per_slot =
        |of: fn(&Sample) -> f64| mean(&|[_, first, last]| of(last) - of(first)) / slots as f64;
    let (received, rate) = (per_slot(|it| it.received as f64), 1.0 / per_slot(|it| it.seconds));
    let (target, bytes) =
        (TARGETS.iter().find(|target| target.0 == count), |bytes: f64| size(bytes as u64));
    Ok(vec![
        count.to_string(),
        threshold.to_string(),
        target.map_or(bytes(received), |(_, most, _)| {
            against(received, most[usize::from(!is_default)], bytes)
        }),
        match target.filter(|_| !is_default) {
            Some(&(.., least)) => {
                format!("{rate:.2} ({} {least})", if rate >= least { "meets" } else { "MISSES" })
            }
            None => format!("{rate:.2}"),
        },
        time(per_slot(|it| it.cpu_seconds) * f64::from(count)),
        format!("{:.1}", per_slot(|it| it.height as f64)),
        bytes(mean(&|[key, ..]| key.received as f64)),
        time(mean(&|[key, ..]| key.seconds)),
    ])
}

/// Runs each number of validators at the default threshold and at the least.
pub(super) fn costs(counts: &[u16], report: &Report) -> anyhow::Result<()> {
    let cases = counts.iter().flat_map(|&count| [(count, true), (count, false)]);
    let rows = cases.map(|(count, is_default)| row(count, is_default, report));
    report.table(
        "Validators on one machine",
        &[
            "Validators",
            "Threshold",
            "Received in a slot",
            "Slots a second",
            "CPU of all in a slot",
            "Blocks in a slot",
            "Received for a key",
            "Time to the key",
        ],
        &rows.collect::<Result<Vec<_>, _>>()?,
        &format!(
            "Each validator is a process with one lane, TLS on loopback and synced writes, and all \
             share {} cores. The first threshold is the default, and the second the least that is \
             allowed. Bytes are those of messages, without the framing of TLS, as a mean over the \
             validators and over the slots after the first {WARM_UP}. A key includes its trial \
             election. The targets for slots a second are for two cores.",
            std::thread::available_parallelism()?
        ),
    );
    Ok(())
}

/// Runs four validators for ten times the short run, and compares the peaks.
pub(super) fn growth(report: &Report) -> anyhow::Result<()> {
    let all = measure(4, Committee::new(4)?.threshold(), [SHORT_RUN, 10 * SHORT_RUN], report)?;
    let row = |name: &str, of: fn(&Sample) -> f64| {
        let [short, long] =
            [1, 2].map(|mark| all.iter().map(|it| of(&it[mark])).fold(0.0, f64::max));
        let print = |bytes: f64| format!("{:.1} MiB", bytes / MIB as f64);
        vec![name.to_owned(), print(short), against(long, LEVEL * short, print)]
    };
    report.table(
        "Four validators over a long run",
        &["Peak of any one", &format!("{SHORT_RUN} slots"), &format!("{} slots", 10 * SHORT_RUN)],
        &[row("Memory", |it| it.peak_memory.map_or(f64::NAN, |it| it as f64)), row("Disk", |it| it.peak_disk as f64)],
        "Memory is the most that the process has had resident. The state directory is measured after each slot.",
    );
    Ok(())
}
