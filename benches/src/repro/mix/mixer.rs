//! The last mix server's step in a process of its own, from one file to another.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;
use std::{fs, io};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use tripwire_mixnet::archive::{Archive, ArchiveMut, Directory, FileName};
use tripwire_mixnet::onion::{Layer, LayerKey, Listing, SecretKey, step};
use tripwire_mixnet::{Fingerprint, Party, RecordType, Secret, Suite};

use crate::repro::process::{self, peak_memory};
use crate::timing::process_seconds;

pub(super) const INPUT: FileName = FileName::Items(RecordType::List, Party::server(1));
pub(super) const OUTPUT: FileName = FileName::Items(RecordType::List, Party::server(2));

const TASK_FILE: &str = "task";
const ELECTION: Fingerprint = Fingerprint::from_bytes([1; 32]);
const LAYER: u16 = 6;

/// The mix server of `repro mix --step`.
#[derive(Debug, clap::Args)]
pub(in crate::repro) struct Options {
    scratch: PathBuf,
}

/// What the server is told.
#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub(super) suite: Suite,
    pub(super) secret: [u8; 32],
    pub(super) input: Listing,
    pub(super) threads: usize,
}

/// What it did, and what its whole process used.
#[derive(Serialize, Deserialize)]
pub(super) struct Run {
    pub(super) output: Listing,
    pub(super) cpu_seconds: f64,
    pub(super) wall_seconds: f64,
    pub(super) peak_bytes: Option<usize>,
}

/// The layer that the server with this secret removes.
pub(super) fn layer(suite: Suite, secret: [u8; 32]) -> anyhow::Result<Layer> {
    let key = SecretKey::from_secret(suite, &Secret::from_array(secret));
    Ok(Layer::new(ELECTION, LAYER, vec![key.public_key()])?)
}

/// Has another process mix the [`INPUT`] of `scratch` into its [`OUTPUT`].
pub(super) fn run(task: &Task, scratch: &Path) -> anyhow::Result<Run> {
    fs::write(scratch.join(TASK_FILE), serde_json::to_vec(task)?)?;
    let output = process::party("mix-server", scratch)?.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the mix server's process has failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The other side of [`run`].
pub(in crate::repro) fn play(Options { scratch }: &Options) -> anyhow::Result<()> {
    let start = Instant::now();
    let task: Task = serde_json::from_slice(&fs::read(scratch.join(TASK_FILE))?)?;
    rayon::ThreadPoolBuilder::new().num_threads(task.threads).build_global()?;
    let key = SecretKey::from_secret(task.suite, &Secret::from_array(task.secret));
    let key = LayerKey::new(ELECTION, LAYER, vec![key])?;

    let mut store = Directory::open(scratch)?;
    let mut list = store.draft(OUTPUT)?;
    let input = store.open(INPUT)?.context("the input list is missing")?;
    let output = step(&key, &*input, &task.input, &mut list)?.output;
    drop(input);
    store.commit(OUTPUT, list)?;

    let (cpu_seconds, wall_seconds) = (process_seconds(), start.elapsed().as_secs_f64());
    let run = Run { output, cpu_seconds, wall_seconds, peak_bytes: peak_memory() };
    Ok(serde_json::to_writer(io::stdout(), &run)?)
}
