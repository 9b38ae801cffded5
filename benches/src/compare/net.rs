//! `cargo xtask compare net`

use std::time::{Duration, Instant};

use lattice_net::Shape;
use tokio::runtime::{Builder, Runtime};

use super::{Row, SETTING};
use crate::net::{PRESETS, Pair, WRITE_LEN, bare, copy_bytes, pass_buffers, round_trip};

pub(super) const METHOD: &str = "\
32 MiB over loopback in writes of 64 KiB, with default options and the same cipher suite. In `bulk`
both sides copy, through `AsyncWrite` and `AsyncRead`. In `bulk-zero-copy` we pass buffers and the
peer still copies, so the work is not equal. The other rows hold shaped links against their
settings. Times are the least seen.";

const PEER: &str = "tokio-rustls";
/// 32 MiB, or two windows, so that each turn depends on the reader's credit.
const BULK_WRITES: usize = 512;
const BULK_TURNS: usize = 100;
const LEAST_THROUGHPUT: f64 = 0.9;
const TOLERANCE: f64 = 0.1;

pub(super) fn run(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let runtime = Runtime::new()?;
    runtime.block_on(bulk(report))?;
    for (name, shape) in &PRESETS {
        let times = runtime.block_on(bandwidth(shape))?;
        report(Row::new(format!("{name}-bandwidth"), SETTING, times).within(TOLERANCE));
    }
    // On one thread, no sleeping core has to be woken, which alone can take 0.02 ms.
    Builder::new_current_thread().enable_all().build()?.block_on(delays(report))
}

/// Does the work, and lowers `least` to its nanoseconds.
async fn timed<T>(least: &mut f64, work: impl Future<Output = T>) -> T {
    let start = Instant::now();
    let result = work.await;
    *least = least.min(nanoseconds(start.elapsed()));
    result
}

fn nanoseconds(time: Duration) -> f64 {
    time.as_nanos() as f64
}

async fn bulk(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let pair = Pair::new(None).await?;
    let (mut ours, mut theirs) = (pair.streams()?, bare::streams().await?);
    let [mut passed, mut copied, mut peer] = [f64::INFINITY; 3];
    for _ in 0..BULK_TURNS {
        ours = timed(&mut passed, pass_buffers(ours, BULK_WRITES)).await?;
        theirs = timed(&mut peer, copy_bytes(theirs, BULK_WRITES)).await?;
        ours = timed(&mut copied, copy_bytes(ours, BULK_WRITES)).await?;
    }
    report(Row::new("bulk", PEER, (copied, peer)).at_most(LEAST_THROUGHPUT.recip()));
    report(Row::new("bulk-zero-copy", PEER, (passed, peer)));
    Ok(())
}

/// The time of a transfer less the delay, and what the bandwidth alone would make it.
async fn bandwidth(shape: &Shape) -> anyhow::Result<(f64, f64)> {
    let bytes_per_second = shape.bits_per_second() as usize / 8;
    let writes = (bytes_per_second / 2).min(64 << 20) / WRITE_LEN;
    let wanted = (writes * WRITE_LEN) as f64 / bytes_per_second as f64;

    let pair = Pair::new(Some(shape.clone())).await?;
    let (mut streams, mut least) = (pair.streams()?, f64::INFINITY);
    for _ in 0..(2.0 / wanted) as usize {
        // The reader's credit must have come back before the clock starts.
        tokio::time::sleep(2 * shape.delay()).await;
        streams = timed(&mut least, pass_buffers(streams, writes)).await?;
    }
    Ok((least - nanoseconds(shape.delay()), wanted * 1e9))
}

/// A shape adds its delay to loopback's own, which counts only beside a setting of microseconds.
/// Such a setting gets three rows: the whole delay, loopback's part, and the shape's.
async fn delays(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let unshaped = Pair::new(None).await?;
    for (name, shape) in PRESETS {
        let (wanted, pair) = (nanoseconds(shape.delay()), Pair::new(Some(shape)).await?);
        let (shaped, plain) = (pair.channels()?, unshaped.channels()?);
        let (start, [mut whole, mut loopback]) = (Instant::now(), [f64::INFINITY; 2]);
        while start.elapsed() < Duration::from_secs(1) {
            timed(&mut whole, round_trip(&shaped)).await?;
            timed(&mut loopback, round_trip(&plain)).await?;
        }
        let row =
            |case, trip: f64| Row::new(format!("{name}-{case}"), SETTING, (trip / 2.0, wanted));
        report(row("delay", whole).within(TOLERANCE));
        if loopback / 2.0 > TOLERANCE * wanted {
            report(row("delay-loopback", loopback));
            report(row("delay-added", whole - loopback).within(TOLERANCE));
        }
    }
    Ok(())
}
