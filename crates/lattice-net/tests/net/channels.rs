//! Channels and streams, in memory and on a paused clock unless a test says otherwise.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use lattice_net::{
    Bytes, Channel, Error, Fault, Message, Network, Options, PublicIdentity, Shape, Stream,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, sleep, timeout};

use crate::support::{assert_usage, fault_of, identity, mesh, options, party};

const SECOND: Duration = Duration::from_secs(1);
const WINDOW: usize = 64 << 10;

fn pair(options: &Options) -> [Network; 2] {
    Network::in_memory(2, options).unwrap().try_into().unwrap()
}

fn channels([one, two]: &[Network; 2], name: &str) -> (Channel, Channel) {
    (one.channel(party(2), name).unwrap(), two.channel(party(1), name).unwrap())
}

fn streams([one, two]: &[Network; 2], name: &str) -> (Stream, Stream) {
    (one.stream(party(2), name).unwrap(), two.stream(party(1), name).unwrap())
}

/// 100 kB a second.
fn slow() -> Options {
    options().shape(Shape::new(800_000, Duration::ZERO))
}

fn pattern(len: usize) -> Bytes {
    (0..len).map(|index| (index % 251) as u8).collect()
}

async fn drain(stream: &mut Stream) -> Result<usize, Error> {
    let mut len = 0;
    while let Some(piece) = stream.receive().await? {
        len += piece.len();
    }
    Ok(len)
}

#[tokio::test(start_paused = true)]
async fn typed_messages_arrive_in_order_though_the_reader_opens_late() {
    let [one, two] = pair(&options());
    let keys: Vec<_> = (1..=20).map(|number| identity(number).public().clone()).collect();
    let near = one.channel(party(2), "keys").unwrap();
    for key in &keys {
        near.send(key).await.unwrap();
    }
    drop(near);
    sleep(SECOND).await;
    let far = two.channel(party(1), "keys").unwrap();
    for key in &keys {
        assert_eq!(&far.receive::<PublicIdentity>(4096).await.unwrap(), key);
    }
    assert_eq!(fault_of(1, far.receive_bytes(0).await), Fault::Closed);
}

#[tokio::test(start_paused = true)]
async fn a_wrong_kind_or_length_is_the_senders_fault() {
    let networks = pair(&options());
    let ((near, far), key) = (channels(&networks, "keys"), identity(1));
    near.send(&key).await.unwrap();
    assert!(matches!(fault_of(1, far.receive::<PublicIdentity>(4096).await), Fault::Malformed(_)));

    let len = key.public().to_bytes().len();
    near.send(key.public()).await.unwrap();
    let fault = fault_of(1, far.receive::<PublicIdentity>(len - 1).await);
    assert_eq!(fault, Fault::TooLarge { len: len as u64, limit: len as u64 - 1 });
    assert_eq!(&far.receive::<PublicIdentity>(len).await.unwrap(), key.public());
}

#[tokio::test(start_paused = true)]
async fn our_own_mistakes_name_nobody() {
    let networks = pair(&options());
    let (mut stream, _far) = streams(&networks, "done");
    stream.finish();
    assert_usage!(stream.send("more").await, StreamFinished { .. });
    let network = &networks[0];
    assert_usage!(network.channel(party(1), "ourselves"), NotAPeer(_));
    assert_usage!(network.channel(party(3), "nobody"), NotAPeer(_));
    assert_usage!(network.linked(party(3)).await, NotAPeer(_));
    assert_usage!(network.stream(party(2), &"n".repeat(256)), NameTooLong);
    assert_usage!(network.topic(&"a".repeat(1 << 16)), NameTooLong);
}

#[tokio::test(start_paused = true)]
async fn what_nobody_reads_is_bounded_and_holds_up_nothing_else() {
    const PIECE: usize = 4096;
    let networks = pair(&options().window(WINDOW));
    let ((channel, _unread), (mut stream, mut unread)) =
        (channels(&networks, "a"), streams(&networks, "a"));
    let (mut on_channel, mut on_stream) = (0, 0);
    let error = loop {
        match channel.send_bytes(vec![0; PIECE]).await {
            Ok(()) => on_channel += PIECE,
            error => break error,
        }
        assert!(on_channel <= 2 * WINDOW + PIECE);
    };
    assert!(fault_of(2, error) == Fault::NotReading && on_channel > WINDOW);
    let error = loop {
        match stream.send(vec![0; PIECE]).await {
            Ok(()) => on_stream += PIECE,
            error => break error,
        }
        assert!(on_stream <= WINDOW + (1 << 20) + PIECE);
    };
    assert_eq!(fault_of(2, error), Fault::NotReading);

    let (near, far) = channels(&networks, "b");
    near.send_bytes(pattern(1 << 20)).await.unwrap();
    assert!(far.receive_bytes(1 << 20).await.unwrap() == pattern(1 << 20));
    stream.finish();
    assert_eq!(drain(&mut unread).await.unwrap(), on_stream);
}

#[tokio::test(start_paused = true)]
async fn a_short_message_overtakes_a_long_one_on_another_channel() {
    let networks = pair(&slow());
    let (long, short, start) =
        (channels(&networks, "long"), channels(&networks, "short"), Instant::now());
    long.0.send_bytes(pattern(1 << 20)).await.unwrap();
    sleep(SECOND).await;
    short.0.send_bytes("now").await.unwrap();
    assert_eq!(short.1.receive_bytes(3).await.unwrap(), "now");
    assert!(start.elapsed() < 2 * SECOND);
}

#[tokio::test]
async fn everyone_sends_32_mib_over_sockets_before_reading() {
    let options = options().window(WINDOW).timeout(3600 * SECOND);
    let (networks, message) = (mesh(3, &options).await, pattern(32 << 20));
    join_all(networks.iter().map(async |network| {
        let open = |peer| network.channel(peer, "bulk").unwrap();
        let channels: Vec<_> = network.group().peers().map(open).collect();
        for channel in &channels {
            channel.send_bytes(message.clone()).await.unwrap();
        }
        for channel in &channels {
            assert!(channel.receive_bytes(message.len()).await.unwrap() == message);
        }
    }))
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_stream_reads_and_writes_both_ways_through_tokios_traits() {
    let networks = pair(&options().window(WINDOW));
    let ((near, far), data, mut echo) =
        (streams(&networks, "echo"), pattern(3_000_001), Vec::new());
    let ((mut near_in, mut near_out), (mut far_in, mut far_out)) =
        (tokio::io::split(near), tokio::io::split(far));
    tokio::try_join!(
        async { near_out.write_all(&data).await.and(near_out.shutdown().await) },
        async { tokio::io::copy(&mut far_in, &mut far_out).await.and(far_out.shutdown().await) },
        near_in.read_to_end(&mut echo),
    )
    .unwrap();
    assert!(echo == data);
}

#[tokio::test(start_paused = true)]
async fn a_cut_stream_never_passes_for_a_whole_one() {
    for cause in ["dropped", "killed", "aborted", "reader leaves"] {
        let networks = pair(&options().window(WINDOW));
        let (mut near, mut far) = streams(&networks, "cut");
        let [one, two] = networks;
        near.send(pattern(4 * WINDOW)).await.unwrap();
        if cause != "dropped" {
            near.finish();
        }
        sleep(SECOND).await;
        match cause {
            "dropped" => drop(near),
            "killed" => drop(one),
            "aborted" => one.abort("").await,
            _ => {
                // Data of its own keeps the link up after it has said that it reads no more.
                let busy = two.channel(party(1), "busy").unwrap();
                busy.send_bytes(pattern(WINDOW)).await.unwrap();
                let (closed, ()) = tokio::join!(two.close(), sleep(SECOND).map(|()| drop(near)));
                assert_eq!(fault_of(1, closed), Fault::NotReading);
            }
        }
        let error = far.read_to_end(&mut Vec::new()).await.expect_err(cause);
        assert!(!error.downcast::<Error>().unwrap().faults().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_peer_is_named_at_the_timeout() {
    let networks = pair(&options().timeout(10 * SECOND));
    let ((_near, channel), (_quiet, mut stream)) =
        (channels(&networks, "a"), streams(&networks, "a"));
    let start = Instant::now();
    assert_eq!(fault_of(1, channel.receive_bytes(1).await), Fault::Silent);
    assert_eq!(fault_of(1, stream.receive().await), Fault::Silent);
    assert_eq!(start.elapsed().as_secs(), 20);
    assert_eq!(networks[1].status(party(1)), Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_slow_sender_is_named_but_a_steady_reader_is_not() {
    let networks = pair(&slow().timeout(2 * SECOND));
    let (near, far) = channels(&networks, "slow");
    near.send_bytes(pattern(300_000)).await.unwrap();
    assert_eq!(fault_of(1, far.receive_bytes(300_000).await), Fault::Slow);
    assert!(far.receive_bytes(300_000).await.unwrap() == pattern(300_000));

    let networks = pair(&slow().timeout(2 * SECOND).window(WINDOW));
    let (near, far) = channels(&networks, "steady");
    near.send_bytes(pattern(600_000)).await.unwrap();
    let read = async { while far.receive_bytes(600_000).await.is_err() {} };
    tokio::join!(near.send_bytes("next"), read).0.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_killed_peer_is_named_at_once_by_every_wait() {
    let networks = pair(&options().window(WINDOW));
    let ((channel, _a), (mut reading, _b), (mut writing, _c)) =
        (channels(&networks, "a"), streams(&networks, "b"), streams(&networks, "c"));
    channel.send_bytes(pattern(2 << 20)).await.unwrap();
    writing.send(pattern(2 << 20)).await.unwrap();
    let ([one, two], start) = (networks, Instant::now());
    let (sent, received, written, read, ()) = tokio::join!(
        channel.send_bytes("more"),
        channel.receive_bytes(1),
        writing.send("more"),
        reading.receive(),
        sleep(SECOND).map(|()| drop(two)),
    );
    for fault in [fault_of(2, sent), fault_of(2, received), fault_of(2, written), fault_of(2, read)]
    {
        assert_eq!(fault, Fault::Closed);
    }
    assert_eq!((start.elapsed().as_secs(), one.status(party(2))), (1, Err(Fault::Closed)));
}

#[tokio::test(start_paused = true)]
async fn a_reopened_name_pairs_in_the_order_of_opening() {
    let [one, two] = pair(&options());
    for word in ["first", "second", "third"] {
        let channel = one.channel(party(2), "again").unwrap();
        channel.send_bytes(word).await.unwrap();
        channel.send_bytes("unread").await.unwrap();
    }
    for word in ["first", "second", "third"] {
        assert_eq!(two.channel(party(1), "again").unwrap().receive_bytes(9).await.unwrap(), word);
    }
}

#[tokio::test(start_paused = true)]
async fn cancelled_waits_lose_and_repeat_nothing() {
    let networks = pair(&slow().window(WINDOW));
    let (near, far) = channels(&networks, "cancel");
    near.send_bytes(pattern(300_000)).await.unwrap();
    assert!(timeout(SECOND / 10, near.send_bytes("withdrawn")).await.is_err());
    for _ in 0..5 {
        assert!(timeout(SECOND / 10, far.receive_bytes(300_000)).await.is_err());
    }
    assert!(far.receive_bytes(300_000).await.unwrap() == pattern(300_000));
    near.send_bytes("next").await.unwrap();
    assert_eq!(far.receive_bytes(9).await.unwrap(), "next");
}

#[tokio::test(start_paused = true)]
async fn dropping_our_network_ends_its_waits_and_tasks() {
    let networks = pair(&options());
    let (near, _far) = channels(&networks, "a");
    let [one, _two] = networks;
    let (received, ()) = tokio::join!(near.receive_bytes(1), sleep(SECOND).map(|()| drop(one)));
    assert_eq!(fault_of(2, received), Fault::Cancelled);
    sleep(SECOND).await;
    assert_eq!(tokio::runtime::Handle::current().metrics().num_alive_tasks(), 0);
}
