//! `repro mix --step`: CPU time and memory of the last mix server's step, at two sizes.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use lattice_core::rand_core::{Rng, SeedableRng};
use lattice_core::{Backend, system_rng};
use lattice_wire::merkle::{Frontier, Hash, leaf_hash};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tripwire_mixnet::Suite;
use tripwire_mixnet::archive::{Archive, ArchiveMut, Directory};
use tripwire_mixnet::onion::{Listing, Route};

use super::mixer::{self, INPUT, OUTPUT, Run, Task};
use crate::mix::{self, MIXERS};
use crate::repro::units::{against, basis, size, time};
use crate::repro::{Plot, Report};

pub(super) const MILLION: u32 = 1_000_000;
/// The paper's seconds to decrypt a million ballots of height 0.
const THEIR_SECONDS: f64 = 132.22;
const MOST_BYTES: f64 = 256e6;
/// What a step holds of each item between its passes.
const KEPT_BYTES_AN_ITEM: f64 = 88.0;
/// How much dearer ten times the items may be.
const MOST_RATIO: f64 = 11.0;
/// The short run is the noisier, so the median of this many counts.
const SHORT_RUNS: usize = 3;

const MESSAGE_LEN: usize = 64;
const TAG_LEN: usize = 16;
const ITEMS_AT_ONCE: usize = 1920;
/// One name, so that a run can clear away what a killed one left.
const SCRATCH: &str = "mix-step-scratch";

pub(super) fn run(suite: Suite, wanted: u32, report: &Report) -> anyhow::Result<()> {
    let parent = report.directory();
    match std::fs::remove_dir_all(parent.join(SCRATCH)) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error).context(SCRATCH),
        _ => {}
    }
    let item_bytes = (2 * output_len(suite) + suite.ciphertext_len() + TAG_LEN) as u64;
    let free = lattice_store::available_space(parent)?;
    let items = affordable(wanted, item_bytes, free);
    let shortage = format!(
        "{wanted} items need {} of disk and a tenth to spare, but {} has only {} free",
        size(u64::from(wanted) * item_bytes),
        parent.display(),
        size(free),
    );
    ensure!(items > 0, "{shortage}; choose another --out");
    if items < wanted {
        println!("\nSCALED DOWN to {items} items: {shortage}.");
    }

    let (few, many) = (items / 10, items);
    let short = measure(suite, few, SHORT_RUNS, parent)?;
    let long = measure(suite, many, 1, parent)?;
    let row = |items: u32, run: &Run| {
        vec![
            items.to_string(),
            size(u64::from(items) * item_bytes),
            time(run.cpu_seconds),
            time(run.cpu_seconds / f64::from(items)),
            time(run.wall_seconds),
            run.peak_bytes.map_or("unknown".to_owned(), |bytes| size(bytes as u64)),
        ]
    };
    report.table(
        &format!("The last mix server's step, file to file, {suite}"),
        &["Items", "Both files", "CPU", "CPU an item", "Wall", "Peak memory"],
        &[row(few, &short), row(many, &long)],
        &format!(
            "Each run is a process of its own with {} thread(s), and its CPU time includes the \
             kernel's and the final sync. The first row is the median of {SHORT_RUNS} runs. Items \
             are as long as with {MIXERS} auditors and messages of {MESSAGE_LEN} bytes. Random \
             bytes stand for the layer beneath, which a server cannot open. The output file is \
             checked against the sorted plaintexts. Files may be in the page cache.",
            rayon::current_num_threads()
        ),
    );
    targets((few, &short), (many, &long), report);

    let points = |seconds: [f64; 2]| [few, many].map(f64::from).into_iter().zip(seconds).collect();
    let theirs = [few, many].map(|items| THEIR_SECONDS * f64::from(items) / f64::from(MILLION));
    let series = vec![
        ("Paper, decryption in memory, pro rata".to_owned(), points(theirs)),
        ("Ours, whole step".to_owned(), points([short.cpu_seconds, long.cpu_seconds])),
    ];
    let title = "One step, file to file";
    report.plot("mix-step", Plot { title, x_label: "Items", y_label: "CPU seconds", series })
}

/// The bytes beneath the last server's layer: the auditors' joint layer around a message.
fn output_len(suite: Suite) -> usize {
    MIXERS * suite.ciphertext_len() + TAG_LEN + MESSAGE_LEN
}

/// The wanted number of items, or else as many tens as fit in nine tenths of the free disk.
fn affordable(wanted: u32, item_bytes: u64, free: u64) -> u32 {
    let fitting = free / 10 * 9 / item_bytes;
    if fitting < wanted.into() { (fitting / 10 * 10) as u32 } else { wanted }
}

fn targets((few, short): (u32, &Run), (many, long): (u32, &Run), report: &Report) {
    let most_seconds = if Backend::active().name() == "avx512" { 45.0 } else { 70.0 };
    let seconds = long.cpu_seconds * f64::from(MILLION) / f64::from(many);
    // The buffers vary from run to run by more than a short list takes, so no slope is fitted.
    let growth = KEPT_BYTES_AN_ITEM * (f64::from(MILLION) - f64::from(many));
    let peak = long.peak_bytes.map_or("unknown".to_owned(), |peak| {
        against(peak as f64 + growth, MOST_BYTES, |bytes| size(bytes as u64))
    });
    let ratio =
        against(long.cpu_seconds / short.cpu_seconds, MOST_RATIO, |ratio| format!("{ratio:.2}"));
    let basis = &basis(many, MILLION, "items");
    let rows = [
        [
            "CPU time, a million items",
            &time(THEIR_SECONDS),
            &against(seconds, most_seconds, time),
            basis,
        ],
        ["Peak memory, a million items", "", &peak, basis],
        [&format!("CPU time, {many} items over {few}"), "", &ratio, "measured"],
    ];
    report.table(
        "The step against its targets",
        &["", "Paper", "Ours", "Basis"],
        &rows.map(|row| row.map(str::to_owned).to_vec()),
        "The paper only decrypts, in memory, items of 2.1 kB, on one core of an Intel i7-8565U \
         that has AVX2, so part of any gain is hardware.",
    );
}

/// The median by CPU time of so many runs over one input. The files are gone when this returns.
fn measure(suite: Suite, items: u32, runs: usize, parent: &Path) -> anyhow::Result<Run> {
    let scratch = tempfile::Builder::new().prefix(SCRATCH).rand_bytes(0).tempdir_in(parent)?;
    let mut store = Directory::open(&scratch)?;
    let (task, expected) = write_input(suite, items as usize, &mut store)?;
    let mut done = Vec::new();
    for _ in 0..runs {
        let run = mixer::run(&task, scratch.path())?;
        let written = read_output(&store, expected.item_len)?;
        ensure!(run.output == expected && written == expected, "the step's output is wrong");
        store.remove(OUTPUT)?;
        done.push(run);
    }
    done.sort_by(|left, right| left.cpu_seconds.total_cmp(&right.cpu_seconds));
    Ok(done.swap_remove(runs / 2))
}

/// Seals random plaintexts under a new key, and gives the listing that they have once sorted.
fn write_input(
    suite: Suite,
    items: usize,
    store: &mut Directory,
) -> anyhow::Result<(Task, Listing)> {
    let mut rng = ChaCha8Rng::from_rng(&mut system_rng());
    let mut secret = [0; 32];
    rng.fill_bytes(&mut secret);
    let inner_len = output_len(suite);
    let route = Route::new(vec![mixer::layer(suite, secret)?], inner_len)?;

    let (mut file, mut inputs, mut outputs) = (store.draft(INPUT)?, Vec::new(), Vec::new());
    for first in (0..items).step_by(ITEMS_AT_ONCE) {
        let count = ITEMS_AT_ONCE.min(items - first);
        let mut plaintexts = vec![0; count * inner_len];
        rng.fill_bytes(&mut plaintexts);
        let sealed = route.seal_many(&mix::secrets(count), &plaintexts)?;
        outputs.par_extend(plaintexts.par_chunks(inner_len).map(leaf_hash));
        inputs.par_extend(sealed.par_chunks(route.onion_len()).map(leaf_hash));
        file.write_all(&sealed)?;
    }
    store.commit(INPUT, file)?;
    outputs.par_sort_unstable();
    let (input, threads) = (listing(inputs, route.onion_len()), rayon::current_num_threads());
    Ok((Task { suite, secret, input, threads }, listing(outputs, inner_len)))
}

fn read_output(store: &Directory, item_len: usize) -> anyhow::Result<Listing> {
    let file = store.open(OUTPUT)?.context("the output list is missing")?;
    let (mut buffer, mut digests) = (vec![0; ITEMS_AT_ONCE * item_len], Vec::new());
    for offset in (0..file.size()).step_by(buffer.len()) {
        buffer.truncate((file.size() - offset) as usize);
        file.read_at(offset, &mut buffer)?;
        digests.par_extend(buffer.par_chunks(item_len).map(leaf_hash));
    }
    Ok(listing(digests, item_len))
}

fn listing(digests: Vec<Hash>, item_len: usize) -> Listing {
    let tree: Frontier = digests.into_iter().collect();
    Listing { count: tree.len(), item_len, root: tree.root() }
}

#[cfg(test)]
mod tests {
    use super::affordable;

    #[test]
    fn a_run_shrinks_to_the_free_disk() {
        let item_bytes = 8_800 + 6_608;
        assert_eq!(affordable(1_000_000, item_bytes, 18_000_000_000), 1_000_000);
        assert_eq!(affordable(1_000_000, item_bytes, 10_000_000_000), 584_110);
        assert_eq!(affordable(1_000_000, item_bytes, 100_000), 0);
    }
}
