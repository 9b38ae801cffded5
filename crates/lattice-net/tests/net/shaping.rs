//! Shaped links on a paused clock, and the counts of bytes and rounds.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use lattice_net::{Bytes, Network, Round, Shape, Signature, Traffic};
use tokio::time::{Instant, sleep};

use crate::support::{options, party};

const WANS: [Shape; 3] = [Shape::WAN_1G, Shape::WAN_400M, Shape::WAN_50M];
/// Three default windows, so that the writer depends on credit coming back in time.
const BULK_LEN: usize = 48 << 20;
const MESSAGE_HEADER_LEN: u64 = 14;

fn shaped(count: u16, shape: &Shape) -> Vec<Network> {
    Network::in_memory(count, &options().shape(shape.clone())).unwrap()
}

fn wire_time(shape: &Shape, len: usize) -> Duration {
    Duration::from_secs_f64(8.0 * len as f64 / shape.bits_per_second() as f64)
}

#[track_caller]
fn assert_near(measured: Duration, wanted: Duration) {
    let ratio = measured.div_duration_f64(wanted);
    assert!((0.9..=1.1).contains(&ratio), "{measured:?} is not within 10% of {wanted:?}");
}

/// How long these bytes take on an open stream, less the delay.
async fn transfer(from: &Network, to: &Network, len: usize, shape: &Shape) -> Duration {
    let name = format!("from {}", from.group().me());
    let mut writer = from.stream(to.group().me(), &name).unwrap();
    let mut reader = to.stream(from.group().me(), &name).unwrap();
    sleep(Duration::from_secs(1)).await;
    let (start, mut got) = (Instant::now(), 0);
    writer.send(vec![0; len]).await.unwrap();
    writer.finish();
    while got < len {
        got += reader.receive().await.unwrap().unwrap().len();
    }
    start.elapsed() - shape.delay()
}

async fn one_way_delay(networks: &[Network]) -> Duration {
    const TRIPS: u32 = 10;
    let near = networks[0].channel(party(2), "ping").unwrap();
    let far = networks[1].channel(party(1), "ping").unwrap();
    let start = Instant::now();
    for _ in 0..TRIPS {
        for (from, to) in [(&near, &far), (&far, &near)] {
            from.send_bytes(&b"?"[..]).await.unwrap();
            to.receive_bytes(1).await.unwrap();
        }
    }
    start.elapsed() / (2 * TRIPS)
}

#[test]
fn the_presets_are_the_papers_settings() {
    let settings = [Shape::LAN].into_iter().chain(WANS);
    let settings = settings.map(|s| (s.bits_per_second() / 1_000_000, s.delay().as_micros()));
    assert!(settings.eq([(10_000, 20), (1_000, 40_000), (400, 80_000), (50, 80_000)]));
}

#[tokio::test(start_paused = true)]
async fn each_preset_has_its_bandwidth_in_both_directions_at_once() {
    for shape in [Shape::LAN].iter().chain(&WANS) {
        let networks = shaped(2, shape);
        let ways = [(0, 1), (1, 0)]
            .map(|(from, to)| transfer(&networks[from], &networks[to], BULK_LEN, shape));
        for time in join_all(ways).await {
            assert_near(time, wire_time(shape, BULK_LEN));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn each_wan_has_its_delay() {
    for shape in &WANS {
        assert_near(one_way_delay(&shaped(2, shape)).await, shape.delay());
    }
}

/// The paused clock moves in whole milliseconds, each fifty times this delay.
#[tokio::test(start_paused = true)]
async fn the_lan_delay_is_not_rounded_up_to_a_timer_tick() {
    assert!(one_way_delay(&shaped(2, &Shape::LAN)).await <= Shape::LAN.delay());
}

#[tokio::test(start_paused = true)]
async fn links_divide_a_shared_shape_and_no_other() {
    const LEN: usize = 8 << 20;
    for (shape, sharers) in [(Shape::WAN_400M, 1), (Shape::WAN_400M.shared(), 3)] {
        let networks = shaped(3, &shape);
        let ring = (0..3).map(|i| transfer(&networks[i], &networks[(i + 1) % 3], LEN, &shape));
        for time in join_all(ring).await {
            assert_near(time, sharers * wire_time(&shape, LEN));
        }
        assert_near(one_way_delay(&networks).await, shape.delay());
    }
}

#[tokio::test(start_paused = true)]
async fn closing_delivers_what_is_still_on_the_wire() {
    let mut networks = shaped(2, &Shape::WAN_50M);
    let (far, near) = (networks.remove(1), networks.remove(0));
    let (message, inbox) = (Bytes::from(vec![7; 1 << 20]), far.channel(party(1), "last").unwrap());
    near.channel(party(2), "last").unwrap().send_bytes(message.clone()).await.unwrap();
    near.close().await.unwrap();
    assert!(inbox.receive_bytes(message.len()).await.unwrap() == message);
}

/// A phase's name, its rounds, and the bytes sent and received by party number.
type PhaseCounts<'a> = (&'a str, u64, Vec<(u16, u64)>, Vec<(u16, u64)>);

fn summary(traffic: &[Traffic]) -> Vec<PhaseCounts<'_>> {
    let bytes = |counts: &BTreeMap<lattice_net::PartyId, u64>| {
        counts.iter().map(|(peer, &bytes)| (peer.number(), bytes)).collect()
    };
    traffic.iter().map(|t| (&*t.phase, t.rounds, bytes(&t.sent), bytes(&t.received))).collect()
}

#[tokio::test(start_paused = true)]
async fn each_phase_counts_its_own_bytes_and_rounds() {
    let networks = Network::in_memory(2, &options()).unwrap();
    let begin = |phase| networks.iter().for_each(|network| network.begin_phase(phase));
    let near = networks[0].channel(party(2), "talk").unwrap();
    let far = networks[1].channel(party(1), "talk").unwrap();
    let ask_twice_and_answer = async || {
        for _ in 0..2 {
            near.send_bytes(vec![1; 100]).await.unwrap();
            far.receive_bytes(100).await.unwrap();
        }
        far.send_bytes(vec![2; 7]).await.unwrap();
        near.receive_bytes(7).await.unwrap();
    };
    ask_twice_and_answer().await;
    begin("talk");
    ask_twice_and_answer().await;
    begin("bulk");
    transfer(&networks[0], &networks[1], 1_000_000, &Shape::new(1, Duration::ZERO)).await;
    begin("talk");
    ask_twice_and_answer().await;

    let (asked, answered) = (2 * (MESSAGE_HEADER_LEN + 100), MESSAGE_HEADER_LEN + 7);
    assert_eq!(
        summary(&networks[0].traffic()),
        [
            ("", 1, vec![(2, asked)], vec![(2, answered)]),
            ("talk", 2, vec![(2, 2 * asked)], vec![(2, 2 * answered)]),
            ("bulk", 0, vec![(2, 1_000_000)], vec![]),
        ]
    );
    assert_eq!(summary(&networks[1].traffic())[2], ("bulk", 0, vec![], vec![(1, 1_000_000)]));
}

#[tokio::test(start_paused = true)]
async fn an_exchange_is_one_round_and_a_broadcast_two() {
    const LEN: usize = 50_000;
    let networks = Network::in_memory(3, &options()).unwrap();
    let play = async |network: &Network| {
        let topic = network.topic("counted").unwrap();
        network.begin_phase("exchange");
        let mut inbox = Round::new(1, LEN).exchange(&topic, |_| vec![1; LEN]).unwrap();
        while inbox.next().await.unwrap().is_some() {}
        network.begin_phase("broadcast");
        let mut broadcast = Round::new(2, LEN).broadcast(&topic, Some(&[2; LEN])).unwrap();
        while broadcast.next().await.unwrap().is_some() {}
    };
    join_all(networks.iter().map(play)).await;

    let plain = MESSAGE_HEADER_LEN + LEN as u64;
    let echo = MESSAGE_HEADER_LEN + 1 + 32;
    let signed_and_echoed = plain + Signature::LEN as u64 + echo;
    for network in &networks {
        let each = |bytes| network.group().peers().map(|peer| (peer.number(), bytes)).collect();
        assert_eq!(
            summary(&network.traffic()),
            [
                ("exchange", 1, each(plain), each(plain)),
                ("broadcast", 2, each(signed_and_echoed), each(signed_and_echoed)),
            ]
        );
    }
}
