//! `cargo xtask repro net`: the communication experiment of Qelect's artifact appendix.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, iter};

use anyhow::{Context, ensure};
use clap::builder::PossibleValuesParser;
use clap::value_parser;
use lattice_net::rand_core::Rng;
use lattice_net::{Bytes, Digest, Network, PartyId, Round, Shape, Store, system_rng};
use tokio::runtime::Runtime;
use tokio::time::Instant;

use super::process::{MIB, peak_memory};
use super::{Plot, Report};
use crate::net::{PRESETS, all, mesh};
use crate::timing::process_seconds;

pub(super) const PUBLISHED_PARTIES: u16 = 128;
pub(super) const PUBLISHED_BYTES: u32 = 1 << 20;
/// The setting, the seconds claimed for two rounds, and the real and user seconds logged for one.
pub(super) const PUBLISHED: [(&str, f64, f64, f64); 2] =
    [("LAN", 25.0, 2.192, 13.059), ("WAN", 42.0, 8.772, 20.370)];

const MEMORY_LIMIT: usize = 2048 * MIB;
/// The parties share one process, so their byte budgets are equal parts of this.
const ALL_BUDGETS: usize = 256 * MIB;
/// Nobody is silent here, and all parties wait for the same few cores.
const TIMEOUT: Duration = Duration::from_secs(3600);
const SPARE_DESCRIPTORS: u64 = 64;

#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// The largest run; an eighth, a quarter and half as many parties run first
    #[arg(long, default_value_t = PUBLISHED_PARTIES, value_parser = value_parser!(u16).range(2..=1024))]
    parties: u16,
    /// The size of each party's message
    #[arg(long, default_value_t = PUBLISHED_BYTES, value_parser = value_parser!(u32).range(1..=1 << 30))]
    bytes: u32,
    /// Give each link this bandwidth and delay [default: plain loopback]
    #[arg(long, value_parser = PossibleValuesParser::new(PRESETS.map(|(name, _)| name)))]
    network: Option<String>,
    /// Use the broadcast that agrees on a deadline although F parties fail
    #[arg(long, value_name = "F")]
    faults: Option<u16>,
}

/// What each party sends in one round, if anything.
pub(super) type Load = Arc<[Option<Bytes>]>;

/// Each party's message is its own window on one random string, so the load takes little memory.
pub(super) fn random_load(parties: u16, len: u32) -> Load {
    let (parties, len) = (usize::from(parties), len as usize);
    let mut random = vec![0; len + parties];
    system_rng().fill_bytes(&mut random);
    let random = Bytes::from(random);
    (0..parties).map(|start| Some(random.slice(start..start + len))).collect()
}

pub(super) struct Measured {
    parties: u16,
    connecting: f64,
    /// Seconds by the wall clock.
    pub(super) rounds: Vec<f64>,
    /// Seconds of CPU time in each round, for all parties together.
    pub(super) work: Vec<f64>,
    sent_by_each: u64,
    peak_memory: Option<usize>,
}

impl Measured {
    fn both_rounds(&self) -> f64 {
        self.rounds.iter().sum()
    }

    fn row(&self) -> Vec<String> {
        let seconds = [self.connecting, self.rounds[0], self.rounds[1], self.both_rounds()];
        let sent = format!("{:.1}", self.sent_by_each as f64 / MIB as f64);
        let memory = self.peak_memory.map_or("unknown".to_owned(), |peak| (peak / MIB).to_string());
        let seconds = seconds.map(|seconds| format!("{seconds:.2}"));
        iter::once(self.parties.to_string()).chain(seconds).chain([sent, memory]).collect()
    }
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    let faults = options.faults.unwrap_or(0);
    ensure!(faults < options.parties, "--faults must be below the {} parties", options.parties);
    let (runtime, threads) = (runtime(options.parties)?, rayon::current_num_threads());
    let shape = options.network.as_deref().map(preset);

    let sizes = [8, 4, 2, 1].map(|part| options.parties / part);
    let mut runs = Vec::new();
    for parties in sizes.into_iter().filter(|&parties| parties > faults.max(1)) {
        eprintln!("Running {parties} parties.");
        let loads = [(); 2].map(|()| random_load(parties, options.bytes));
        runs.push(runtime.block_on(measure(&loads, shape.clone(), options.faults))?);
    }
    print_published(report);
    print_measured(&runs, options, threads, report);
    plot(&runs, report)?;

    let peak = runs.last().and_then(|run| run.peak_memory);
    if let Some(peak) = peak
        && options.parties <= PUBLISHED_PARTIES
        && options.bytes <= PUBLISHED_BYTES
    {
        ensure!(peak <= MEMORY_LIMIT, "the peak of {} MiB is above 2 GiB", peak / MIB);
        println!("\nThe peak of {} MiB is within 2 GiB.", peak / MIB);
    }
    Ok(())
}

pub(super) fn preset(name: &str) -> Shape {
    PRESETS.into_iter().find(|preset| preset.0 == name).expect("the parser allows no other").1
}

/// Has as many threads as rayon, and enough file descriptors for so many parties.
pub(super) fn runtime(parties: u16) -> anyhow::Result<Runtime> {
    allow_descriptors(parties)?;
    let threads = rayon::current_num_threads();
    Ok(tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?)
}

/// Each party has a listener and a socket for each peer.
fn allow_descriptors(parties: u16) -> anyhow::Result<()> {
    let needed = u64::from(parties).pow(2) + SPARE_DESCRIPTORS;
    let allowed = rlimit::increase_nofile_limit(needed).context("raising the open-file limit")?;
    ensure!(
        allowed >= needed,
        "{parties} parties need {needed} file descriptors, but the hard limit is {allowed}: \
         raise it (`ulimit -Hn`), or pass --parties {} or fewer",
        allowed.saturating_sub(SPARE_DESCRIPTORS).isqrt()
    );
    Ok(())
}

/// Connects the parties, and broadcasts one load after the other.
pub(super) async fn measure(
    loads: &[Load],
    shape: Option<Shape>,
    faults: Option<u16>,
) -> anyhow::Result<Measured> {
    let terms = lattice_net::Options::new("broadcast experiment", 1).timeout(TIMEOUT);
    let terms = shape.into_iter().fold(terms, lattice_net::Options::shape);
    let (parties, start) = (u16::try_from(loads[0].len())?, Instant::now());
    let mut networks = mesh(parties, &terms).await?;
    let (connecting, mut rounds, mut work) = (start.elapsed().as_secs_f64(), vec![], vec![]);

    for (number, load) in (1..).zip(loads) {
        let (script, before) = (Script::new(number, load.clone(), faults), process_seconds());
        networks = all(networks.into_iter().map(|network| script.clone().play(network))).await?;
        rounds.push(script.start.elapsed().as_secs_f64());
        work.push(process_seconds() - before);
    }
    let sent_by_each = networks[0].traffic().iter().flat_map(|phase| phase.sent.values()).sum();
    all(networks.into_iter().map(async |network| Ok(network.close().await?))).await?;
    Ok(Measured { parties, connecting, rounds, work, sent_by_each, peak_memory: peak_memory() })
}

/// One round, as all parties know it.
#[derive(Clone)]
struct Script {
    round: Round,
    faults: Option<u16>,
    load: Load,
    store: SharedStore,
    start: Instant,
}

impl Script {
    fn new(number: u64, load: Load, faults: Option<u16>) -> Self {
        let longest = load.iter().flatten().map(Bytes::len).max().unwrap_or(0);
        let round = Round::new(number, longest).senders(senders(&load));
        let round = round.budget(ALL_BUDGETS / load.len()).timeout(TIMEOUT);
        Self { round, faults, load, store: SharedStore::default(), start: Instant::now() }
    }

    async fn play(self, network: Network) -> anyhow::Result<Network> {
        let (topic, me) = (network.topic("experiment")?, network.group().me());
        let mut awaited: BTreeSet<PartyId> = senders(&self.load).collect();
        let mut check = |sender: PartyId, message: Bytes| {
            let right = awaited.remove(&sender) && Some(message) == self.load[sender.index()];
            ensure!(right, "{me} got a wrong message from {sender}");
            Ok(())
        };
        let mine = self.load[me.index()].as_deref();
        if let Some(faults) = self.faults {
            let mut store = self.store.clone();
            let agreed = self
                .round
                .broadcast_by_deadline(&topic, mine, self.start, faults.into(), &mut store)
                .await?;
            for (sender, digest) in agreed.delivered {
                check(sender, store.get(digest)?)?;
            }
        } else {
            let mut broadcast = self.round.broadcast(&topic, mine)?;
            while let Some((sender, message)) = broadcast.next().await? {
                check(sender, message)?;
            }
        }
        ensure!(awaited.is_empty(), "{me} lacks the messages of {} parties", awaited.len());
        Ok(network)
    }
}

fn senders(load: &Load) -> impl Iterator<Item = PartyId> {
    (0..load.len()).filter(|&index| load[index].is_some()).filter_map(PartyId::from_index)
}

/// Keeps each message once for all parties. With a store each, 128 parties would hold 16 GiB.
#[derive(Clone, Default)]
struct SharedStore(Arc<Mutex<HashMap<Digest, Bytes>>>);

impl Store for SharedStore {
    fn put(&mut self, digest: Digest, message: Bytes) -> io::Result<()> {
        self.0.lock().expect("no holder panics").entry(digest).or_insert(message);
        Ok(())
    }

    fn get(&mut self, digest: Digest) -> io::Result<Bytes> {
        Store::get(&mut *self.0.lock().expect("no holder panics"), digest)
    }
}

pub(super) fn print_published(report: &Report) {
    let row = |(setting, claimed, real, user): (&str, f64, f64, f64)| {
        let figures = [claimed, 2.0 * real, 2.0 * user].map(|seconds| format!("{seconds:.1}"));
        iter::once(setting.to_owned()).chain(figures).collect()
    };
    report.table(
        "Published: 128 parties, two rounds of 1 MiB, in seconds",
        &["Network", "Claimed", "Twice the logged real time", "Twice the logged user time"],
        &PUBLISHED.map(row),
        "From the artifact appendix of Qelect (Wang and Zhang, USENIX Security 2025), on 128 AWS \
         c6i.2xlarge machines with 8 vCPUs and 16 GB each: in Ohio for LAN, and spread over Ohio, \
         California, Ireland and Singapore for WAN. Its logs time one party that copies a file to \
         all with parallel-scp, with no signed message and no echo.",
    );
}

fn print_measured(runs: &[Measured], options: &Options, threads: usize, report: &Report) {
    let links = options.network.as_ref().map_or("unshaped".to_owned(), |name| {
        format!("each with the bandwidth and delay of {name} to itself")
    });
    let broadcast = options.faults.map_or("Broadcast is by echo.".to_owned(), |faults| {
        format!(
            "Broadcast is by deadline and allows for {faults} faults, though none occurs. Each \
             party hashes its own copy of a message, and then all share one store keyed by digest."
        )
    });
    report.table(
        &format!("Ours: two rounds of {} bytes from each party, in seconds", options.bytes),
        &["Parties", "Connect", "Round 1", "Round 2", "Both", "MiB sent by each", "Peak MiB"],
        &runs.iter().map(Measured::row).collect::<Vec<_>>(),
        &format!(
            "All parties share one process and {threads} threads, so the times are those of all \
             their work together. Links are TLS on loopback sockets, {links}. {broadcast} Every \
             party checks every signature and byte, within an equal part of {} MiB as its budget. \
             The peak is the process's resident memory so far, without the kernel's socket buffers.",
            ALL_BUDGETS / MIB
        ),
    );
}

fn plot(runs: &[Measured], report: &Report) -> anyhow::Result<()> {
    let ours = |name: &str, seconds: fn(&Measured) -> f64| {
        (name.to_owned(), runs.iter().map(|run| (f64::from(run.parties), seconds(run))).collect())
    };
    let mut series = vec![
        ours("ours, two rounds, all in one process", Measured::both_rounds),
        ours("ours, connecting", |run| run.connecting),
    ];
    series.extend(PUBLISHED.map(|(setting, claimed, ..)| {
        (format!("published, {setting}, 128 machines"), vec![(PUBLISHED_PARTIES.into(), claimed)])
    }));
    let title = "Two broadcast rounds";
    report.plot("net", Plot { title, x_label: "parties", y_label: "seconds", series })
}
