use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::select_all;
use lattice_net::{Error, Fault};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use super::{
    HOUR, Joining, Testbed, at_last, cuts, fault_of, joined, options, outcome, settle, skip, talk,
    until,
};
use crate::support::{identity, party, roster_at};

#[tokio::test]
async fn an_absent_party_is_named() {
    let testbed = Testbed::new(3).await;
    let (one, three) = (testbed.start(1, &options()), testbed.start(3, &options()));
    until(|| testbed.proxy(1).greeted() == 1).await;
    assert_eq!(fault_of(2, at_last(one).await), Fault::NotConnected { hint: None });
    assert!(matches!(fault_of(2, at_last(three).await), Fault::Unreachable { .. }));
}

/// Connects, waits for a message from any of these peers, and passes on why none came.
fn expect_word(joining: Joining, from: Vec<u16>) -> JoinHandle<Error> {
    tokio::spawn(async move {
        let network = match joining.await.unwrap() {
            Ok(network) => network,
            Err(error) => return error,
        };
        let channels: Vec<_> =
            from.iter().map(|&n| network.channel(party(n), "word").unwrap()).collect();
        let waits = channels.iter().map(|channel| Box::pin(channel.receive_bytes(0)));
        let error = select_all(waits).await.0.unwrap_err();
        network.abort(&error).await;
        error
    })
}

/// Stops the link between parties 2 and 3 after `cut` bytes. Party 1 looks on.
async fn break_set_up(cut: usize, victim: u16, kill: bool) {
    let (testbed, survivor, unhurried) =
        (Testbed::new(3).await, 5 - victim, options().timeout(8000 * HOUR));
    testbed.proxy(2).limit(Some(cut));
    let onlooker = expect_word(testbed.start(1, &unhurried), vec![2, 3]);
    let witness = expect_word(testbed.start(survivor, &options()), vec![victim]);
    let (joining, connected) =
        (testbed.start(victim, &unhurried), Arc::new(AtomicBool::new(false)));
    let (attempt, flag) = (joining.abort_handle(), connected.clone());
    let life = tokio::spawn(async move {
        let _network = joining.await;
        flag.store(true, Relaxed);
        std::future::pending::<()>().await;
    });
    until(|| {
        testbed.proxy(1).greeted() == 2 && (testbed.proxy(2).is_stuck() || connected.load(Relaxed))
    })
    .await;
    let witnessed = if kill {
        attempt.abort();
        life.abort();
        testbed.proxy(2).cut();
        witness.await.unwrap()
    } else {
        at_last(witness).await
    };
    for error in [witnessed, onlooker.await.unwrap()] {
        let is_fair = |named: &lattice_net::PeerFault| match &named.fault {
            Fault::Stopped(reason) => reason.contains(&format!("(p{victim})")),
            _ => named.party == party(victim),
        };
        let fair = !error.faults().is_empty() && error.faults().iter().all(is_fair);
        assert!(fair, "party {victim} stopped after {cut} bytes, but: {error}");
    }
    attempt.abort();
    life.abort();
}

#[tokio::test]
async fn a_party_killed_at_any_step_is_named_at_once_by_all() {
    let cases = cuts().await.into_iter().flat_map(|cut| [(cut, 2), (cut, 3)]);
    let cases = futures_util::stream::iter(cases);
    cases.for_each_concurrent(8, |(cut, victim)| break_set_up(cut, victim, true)).await;
}

#[tokio::test]
async fn a_party_that_stalls_at_any_step_is_named_by_all() {
    for cut in cuts().await {
        break_set_up(cut, 2, false).await;
        break_set_up(cut, 3, false).await;
    }
}

#[tokio::test]
async fn a_cut_or_half_open_handshake_is_tried_again() {
    for half_open in [false, true] {
        let testbed = Testbed::new(2).await;
        testbed.proxy(1).limit(Some(3000));
        let parties = [1, 2].map(|number| testbed.start(number, &options()));
        until(|| testbed.proxy(1).is_stuck()).await;
        testbed.proxy(1).limit(None);
        if half_open {
            skip(Duration::from_secs(11)).await;
        } else {
            testbed.proxy(1).cut();
        }
        joined(parties).await;
    }
}

/// What a real caller says first.
async fn opening() -> Vec<u8> {
    let (listener, testbed) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), Testbed::new(2).await);
    let roster = roster_at([listener.local_addr().unwrap(), testbed.proxy(2).address]);
    let caller = testbed.start_as(2, identity(2), roster, &options());
    let (mut socket, mut bytes) = (listener.accept().await.unwrap().0, vec![0; 5]);
    socket.read_exact(&mut bytes).await.unwrap();
    bytes.resize(5 + usize::from(u16::from_be_bytes([bytes[3], bytes[4]])), 0);
    socket.read_exact(&mut bytes[5..]).await.unwrap();
    caller.abort();
    settle().await;
    bytes
}

#[tokio::test]
async fn strangers_neither_end_nor_delay_a_run() {
    let (testbed, opening) = (Testbed::new(3).await, opening().await);
    let pair = options().parties([party(1), party(2)]);
    let (one, address) = (testbed.start(1, &pair), testbed.sites[0].0.local_addr().unwrap());

    let access_denied = [21, 3, 3, 0, 2, 2, 49];
    let words = [
        &[][..],
        b"GET / HTTP/1.1\r\n\r\n",
        &[0xff; 999],
        &access_denied,
        &opening[..600],
        &opening,
    ];
    let mut strangers = Vec::new();
    for word in words.into_iter().chain([&[][..]; 140]) {
        let mut socket = TcpStream::connect(address).await.unwrap();
        socket.write_all(word).await.unwrap();
        strangers.push(socket);
        tokio::task::yield_now().await;
    }
    // There are too many to keep, so the first has had to go.
    assert!(matches!(strangers[0].read(&mut [0]).await, Ok(0) | Err(_)));

    let key = identity(9);
    let unknown = testbed.start_as(2, key.clone(), testbed.roster_with(2, "p2", &key), &pair);
    assert_eq!(fault_of(1, outcome(unknown).await), Fault::RefusedUs);
    let outsider = testbed.start(3, &options().parties([party(1), party(3)]));
    assert!(matches!(fault_of(1, outcome(outsider).await), Fault::Mismatch { .. }));

    let [one, two] = joined([one, testbed.start(2, &pair)]).await;
    talk(&one, &two).await;
}
