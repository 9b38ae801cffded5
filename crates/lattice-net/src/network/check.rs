//! Trying every link, for operators.

use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{FuturesUnordered, StreamExt};
use lattice_wire::{PartyId, Reader};
use tokio::time::{Instant, timeout};

use crate::{Error, Fault, Identity, Network, Options, Roster, Stream, mesh};

const PINGS: usize = 5;
/// How long each direction is loaded.
const LOAD: Duration = Duration::from_secs(1);
static FILLER: [u8; 64 << 10] = [0; 64 << 10];

/// What [`check`] measured on one link.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LinkReport {
    /// The least of five round trips.
    pub round_trip: Duration,
    /// From us to the peer, as the peer timed it.
    pub sent_bits_per_second: f64,
    /// From the peer to us.
    pub received_bits_per_second: f64,
}

/// Links us to every peer that is checking too, and measures each link or says why it failed.
///
/// One bad link does not stop the others. Links are measured as they come up, so they may share
/// the bandwidth as they would in a round. The results are in the roster's order.
///
/// `awaiting` hears which peers have neither connected nor failed: first when we have begun to
/// listen, and then at each change.
pub async fn check(
    identity: &Identity,
    roster: &Roster,
    options: &Options,
    mut awaiting: impl FnMut(&[PartyId]),
) -> Result<Vec<(PartyId, Result<LinkReport, Fault>)>, Error> {
    let (mesh, mut settled) = mesh::survey(identity, roster, options).await?;
    let network = Network::new(mesh);
    let mut awaited: Vec<PartyId> = network.group().peers().collect();
    awaiting(&awaited);
    let (mut running, mut results) = (FuturesUnordered::new(), Vec::new());
    loop {
        tokio::select! {
            Some((peer, linked)) = settled.recv() => {
                awaited.retain(|&other| other != peer);
                awaiting(&awaited);
                running.push(measure(&network, peer, linked));
            }
            Some(result) = running.next() => results.push(result),
            else => break,
        }
    }
    drop(running);
    // Every measurement is in, so a link that fails now changes none of them.
    let _ = network.close().await;
    results.sort_by_key(|(peer, _)| *peer);
    Ok(results)
}

async fn measure(
    network: &Network,
    peer: PartyId,
    linked: Result<(), Fault>,
) -> (PartyId, Result<LinkReport, Fault>) {
    let measured = async {
        linked?;
        let patience = network.mesh.options.timeout + 10 * LOAD;
        let report = timeout(patience, exchange(network, peer)).await.map_err(|_| Fault::Slow)?;
        report.map_err(|error| {
            error.faults().first().map_or(Fault::Closed, |named| named.fault.clone())
        })
    };
    (peer, measured.await)
}

/// The lower number goes first in each part.
async fn exchange(network: &Network, peer: PartyId) -> Result<LinkReport, Error> {
    let (first, control) = (network.group().me() < peer, network.channel(peer, "check")?);
    let mut round_trip = Duration::MAX;
    if !first {
        control.receive_bytes(0).await?;
    }
    for _ in 0..PINGS {
        let start = Instant::now();
        control.send_bytes(Bytes::new()).await?;
        control.receive_bytes(0).await?;
        round_trip = round_trip.min(start.elapsed());
    }
    if first {
        control.send_bytes(Bytes::new()).await?;
    }

    let (mut sent, mut received) = (0, 0);
    for our_turn in [first, !first] {
        let load = network.stream(peer, "check")?;
        if our_turn {
            send_load(load).await;
            let rate = control.receive_bytes(8).await?;
            let short = |error| network.group().error("checking", [(peer, Fault::from(error))]);
            sent = Reader::new(&rate).u64().map_err(short)?;
        } else {
            received = time_load(load).await?;
            control.send_bytes(received.to_le_bytes().to_vec()).await?;
        }
    }
    Ok(LinkReport {
        round_trip,
        sent_bits_per_second: sent as f64,
        received_bits_per_second: received as f64,
    })
}

/// Sends until the peer drops the stream, so that a slow link has no queue to drain afterwards. If
/// the link broke instead, the wait for the peer's figure says so.
async fn send_load(mut stream: Stream) {
    while stream.send(Bytes::from_static(&FILLER)).await.is_ok() {}
}

/// Bits a second, from the arrival of the first piece on.
async fn time_load(mut stream: Stream) -> Result<u64, Error> {
    stream.receive().await?;
    let (start, mut bytes) = (Instant::now(), 0);
    while start.elapsed() < LOAD
        && let Some(piece) = stream.receive().await?
    {
        bytes += piece.len() as u64;
    }
    Ok((8.0 * bytes as f64 / start.elapsed().as_secs_f64()) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    /// The slower link could not drain a stream's queue within the timeout.
    #[tokio::test(start_paused = true)]
    async fn shaped_links_are_measured_at_their_settings() {
        for rate in [500_000, 50_000_000] {
            let shape = Shape::new(rate, Duration::from_millis(20));
            let options = Options::new("check", 1).timeout(Duration::from_secs(10)).shape(shape);
            let ends = Network::in_memory(2, &options).unwrap();
            let from = |end: usize| measure(&ends[end], ends[1 - end].group().me(), Ok(()));
            let ((_, near), (_, far)) = tokio::join!(from(0), from(1));
            let (near, far) = (near.unwrap(), far.unwrap());
            assert_eq!(near.sent_bits_per_second, far.received_bits_per_second);
            for report in [near, far] {
                assert!((40..50).contains(&report.round_trip.as_millis()), "{report:?}");
                let ratio = report.received_bits_per_second / rate as f64;
                assert!((0.9..1.1).contains(&ratio), "{report:?}");
            }
        }
    }
}
