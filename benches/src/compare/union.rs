//! `cargo xtask compare union`

use std::hint::black_box;
use std::time::Instant;

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128Enc, Block};
use anyhow::Context;
use mpsu::{Local, Variant};
use tokio::runtime::Runtime;

use super::Row;
use crate::net::Pair;
use crate::timing::{least_ns_between, process_seconds};
use crate::union::Case;
use crate::union::cots::{Ends, ROUND};

pub(super) const METHOD: &str = "\
Three parties with 2^16 items of 8 bytes each, in rows of 8 bytes, all in this process with TLS between
them. The command's default rows have 255 bytes, and cost far more. `sk-online` spends prepared
batches, and `sk-total` prepares nothing. The peer is our own code for the paper's logic. Times are
the least seen by the clock.";

const UNION_TURNS: u32 = 5;
const COT_TURNS: u32 = 20;
/// These stay in the first cache.
const AES_BLOCKS: usize = 1024;
/// The OT rows are for this many OTs, and as many blocks.
const MILLION: f64 = 1e6;
const COTS_PER_SECOND: f64 = 60e6;

pub(super) fn run(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let runtime = Runtime::new()?;
    runtime.block_on(unions(report))?;
    silent_ot(&runtime, report)
}

async fn unions(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let [mut online, mut total] = [[f64::INFINITY; 2]; 2];
    for _ in 0..UNION_TURNS {
        for (at, variant) in [Variant::Sk, Variant::SkPaper].into_iter().enumerate() {
            let (case, scratch) = (Case::new(variant, 3, 16), tempfile::tempdir()?);
            let prepared = Local::over_tls().prepared_in(scratch.path());
            let phase = case.run(&case.party(), &prepared).await?.total().online;
            let time = phase.elapsed.context("a prepared run has no online time")?;
            online[at] = online[at].min(time.as_nanos() as f64);
            let time = case.run(&case.party(), &Local::over_tls()).await?.total().elapsed;
            total[at] = total[at].min(time.as_nanos() as f64);
        }
    }
    report(Row::new("sk-online", Variant::SkPaper.name(), online.into()));
    report(Row::new("sk-total", Variant::SkPaper.name(), total.into()));
    Ok(())
}

/// `silent-ot` is by the clock, and `silent-ot-cpu` is the CPU time of both ends and their link.
fn silent_ot(runtime: &Runtime, report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let pair = runtime.block_on(Pair::new(None))?;
    let mut ends = Ends::new(pair.channels()?)?;
    let [mut clock, mut cpu] = [f64::INFINITY; 2];
    let round = || {
        let (start, before) = (Instant::now(), process_seconds());
        ends.round(runtime)?;
        clock = clock.min(start.elapsed().as_secs_f64());
        cpu = cpu.min(process_seconds() - before);
        Ok(())
    };
    let (cipher, mut blocks) = (Aes128Enc::new(&[7; 16].into()), [Block::default(); AES_BLOCKS]);
    let encrypt = || cipher.encrypt_blocks(black_box(&mut blocks));
    let aes = least_ns_between(COT_TURNS, round, encrypt)? * MILLION / AES_BLOCKS as f64;

    let times = |seconds: f64| (seconds * 1e9 * MILLION / ROUND as f64, aes);
    report(Row::new("silent-ot", "aes", times(clock)).rate(MILLION, COTS_PER_SECOND));
    report(Row::new("silent-ot-cpu", "aes", times(cpu)));
    Ok(())
}
