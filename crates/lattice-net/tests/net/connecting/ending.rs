use std::time::Duration;

use lattice_net::Fault;

use super::{Testbed, at_last, cuts, fault_of, options, until};
use crate::support::party;

/// A relay's task lasts until both its ends have closed, so the count covers sockets too.
#[tokio::test]
async fn cancelling_at_any_point_leaks_no_task_or_socket() {
    let tasks = || tokio::runtime::Handle::current().metrics().num_alive_tasks();
    for cut in cuts().await {
        for options in [options(), options().quorum(3).patience(Duration::ZERO)] {
            until(|| tasks() == 0).await;
            let testbed = Testbed::new(3).await;
            let idle = tasks();
            testbed.proxy(2).limit(Some(cut));
            let parties = [1, 2, 3].map(|number| testbed.start(number, &options));
            until(|| {
                testbed.proxy(2).is_stuck() || parties.iter().all(|party| party.is_finished())
            })
            .await;
            parties.into_iter().for_each(|party| party.abort());
            until(|| {
                // Calls that nobody took wait on our own copies of the listeners.
                testbed.sites.iter().for_each(|(socket, _)| drop(socket.accept()));
                tasks() == idle
            })
            .await;
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_listener_is_closed_when_close_returns() {
    use std::os::fd::AsRawFd;

    for _ in 0..20 {
        let (roster, mut listeners) = crate::support::roster(1).await;
        let path = format!("/proc/self/fd/{}", listeners[0].as_raw_fd());
        let socket = std::fs::read_link(&path).unwrap();
        let network =
            crate::support::join(listeners.remove(0), 1, &roster, &options().quorum(1)).await;
        network.unwrap().close().await.unwrap();
        assert_ne!(std::fs::read_link(&path).ok(), Some(socket));
    }
}

#[tokio::test]
async fn close_delivers_everything() {
    let testbed = Testbed::new(2).await;
    let [one, two] = testbed.run([1, 2], &options()).await;
    let (near, far) =
        (one.channel(party(2), "last").unwrap(), two.channel(party(1), "last").unwrap());
    for index in 0..12 {
        near.send_bytes(vec![index; 1 << 20]).await.unwrap();
    }
    one.close().await.unwrap();
    for index in 0..12 {
        assert!(far.receive_bytes(1 << 20).await.unwrap() == vec![index; 1 << 20]);
    }
    assert_eq!(fault_of(1, far.receive_bytes(0).await), Fault::Closed);
    two.close().await.unwrap();
}

#[tokio::test]
async fn close_names_a_peer_that_our_data_never_reached() {
    let testbed = Testbed::new(2).await;
    let [one, _two] = testbed.run([1, 2], &options()).await;
    testbed.proxy(1).freeze();
    one.channel(party(2), "lost").unwrap().send_bytes("lost").await.unwrap();
    let closed = at_last(tokio::spawn(one.close())).await;
    assert!(matches!(fault_of(2, closed), Fault::NotReading | Fault::Silent));
}

#[tokio::test]
async fn a_party_that_is_closing_keeps_no_new_link() {
    let testbed = Testbed::new(3).await;
    let [one, _two, _three] = testbed.run([1, 2, 3], &options().quorum(3)).await;
    one.channel(party(3), "never read").unwrap().send_bytes(vec![0; 1 << 20]).await.unwrap();
    let (before, closing) = (testbed.proxy(1).greeted(), tokio::spawn(one.close()));
    // Party 2 calls a second time only if its first new link was ended too.
    until(|| testbed.proxy(1).greeted() >= before + 2).await;
    assert!(!closing.is_finished());
}

#[tokio::test]
async fn abort_passes_on_its_reason_as_plain_text() {
    for options in [options(), options().quorum(2)] {
        let testbed = Testbed::new(2).await;
        let [one, two] = testbed.run([1, 2], &options).await;
        let channel = two.channel(party(1), "any").unwrap();
        one.abort(format!("no\x1b[2J\n{}", "é".repeat(400))).await;
        let fault = fault_of(1, channel.receive_bytes(0).await);
        assert_eq!(fault, Fault::Stopped(format!("no\\u{{1b}}[2J\\n{}", "é".repeat(246))));
    }
}
