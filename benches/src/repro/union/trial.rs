//! One union in fresh processes, and the sums of what they spent.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use anyhow::ensure;
use lattice_core::rand_core::Rng;
use mpsu::Phase;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Options;
use super::player::{Job, Role, Spent, Step};
use crate::repro::{Report, process};
use crate::union::Case;

/// A running player, which is ended if it is dropped early.
struct Player {
    child: Child,
    lines: BufReader<ChildStdout>,
}

impl Player {
    fn start(scratch: &Path, threads: usize, job: &Job) -> anyhow::Result<Self> {
        let mut command = process::party("union-player", scratch)?;
        command.args(["--threads", &threads.to_string()]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut player = Self { child, lines };
        player.tell(job).map(|()| player)
    }

    fn tell(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        let input = self.child.stdin.as_mut().expect("it is piped");
        Ok(writeln!(input, "{}", serde_json::to_string(value)?)?)
    }

    fn hear<T: DeserializeOwned>(&mut self) -> anyhow::Result<T> {
        let mut line = String::new();
        ensure!(self.lines.read_line(&mut line)? > 0, "a party's process has failed");
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// What one phase cost.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    /// The longest time by any party's clock, or zero if the phase did not run by itself.
    pub(super) seconds: f64,
    /// On all links.
    pub(super) bytes: u64,
    /// Sent and received.
    pub(super) leader_bytes: u64,
}

/// What all processes of a run spent.
pub(super) struct Measured {
    pub(super) seconds: f64,
    pub(super) cpu_seconds: f64,
    /// That of the largest process.
    pub(super) peak: Option<usize>,
    pub(super) offline: Cost,
    pub(super) online: Cost,
}

impl Measured {
    fn new(spent: &[Spent]) -> Self {
        let reports = Vec::from_iter(spent.iter().flat_map(|spent| &spent.reports));
        let longest = |time: &dyn Fn(&mpsu::Report) -> Option<Duration>| {
            reports.iter().filter_map(|report| time(report)).max().unwrap_or_default().as_secs_f64()
        };
        let cost = |phase: fn(&mpsu::Report) -> Phase| Cost {
            seconds: longest(&|report| phase(report).elapsed),
            bytes: reports.iter().map(|report| phase(report).sent).sum(),
            leader_bytes: phase(reports[0]).sent + phase(reports[0]).received,
        };
        Self {
            seconds: longest(&|report| Some(report.elapsed)),
            cpu_seconds: spent.iter().map(|spent| spent.cpu_seconds).sum(),
            peak: spent.iter().filter_map(|spent| spent.peak).max(),
            offline: cost(|report| report.offline),
            online: cost(|report| report.online),
        }
    }

    /// The fastest of some runs, with the largest peak of any.
    pub(super) fn best_of(
        runs: u32,
        run: impl Fn() -> anyhow::Result<Self>,
    ) -> anyhow::Result<Self> {
        (1..runs).try_fold(run()?, |best, _| {
            let next = run()?;
            let peak = best.peak.max(next.peak);
            Ok(Self { peak, ..if next.seconds < best.seconds { next } else { best } })
        })
    }
}

/// All parties in one process with so many threads, on links that share this network.
pub(super) fn together(
    case: Case,
    (network, threads): (&str, usize),
    options: &Options,
    report: &Report,
) -> anyhow::Result<Measured> {
    let scratch = process::scratch(report, case.stored_bytes()?)?;
    let job = Job { case, memory: options.memory, role: Role::All { network: network.to_owned() } };
    Ok(Measured::new(&[Player::start(scratch.path(), threads, &job)?.hear()?]))
}

/// A process for each party, on plain loopback. Of a prepared run, this is the online phase, but
/// with the peak of both.
pub(super) fn apart(
    case: Case,
    is_prepared: bool,
    options: &Options,
    report: &Report,
) -> anyhow::Result<Measured> {
    let scratch = process::scratch(report, if is_prepared { case.stored_bytes()? } else { 0 })?;
    let mut seeds = vec![[0; 32]; case.parties];
    lattice_core::system_rng().fill_bytes(seeds.as_flattened_mut());
    let run = |step| {
        let start = |position| {
            let role = Role::One { position, seeds: seeds.clone(), step };
            let job = Job { case, memory: options.memory, role };
            Player::start(scratch.path(), rayon::current_num_threads(), &job)
        };
        let mut players = (0..case.parties).map(start).collect::<anyhow::Result<Vec<_>>>()?;
        let addresses: Vec<SocketAddr> = hear_all(&mut players)?;
        players.iter_mut().try_for_each(|player| player.tell(&addresses))?;
        anyhow::Ok(Measured::new(&hear_all(&mut players)?))
    };
    if !is_prepared {
        return run(Step::Whole);
    }
    let (offline, online) = (run(Step::Offline)?, run(Step::Online)?);
    Ok(Measured { peak: offline.peak.max(online.peak), ..online })
}

fn hear_all<T: DeserializeOwned>(players: &mut [Player]) -> anyhow::Result<Vec<T>> {
    players.iter_mut().map(Player::hear).collect()
}
