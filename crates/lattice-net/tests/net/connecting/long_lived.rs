use std::time::Duration;

use lattice_net::{Fault, Options};

use super::{HOUR, Testbed, at_last, fault_of, joined, settle, talk, until};
use crate::support::party;

fn options(quorum: usize) -> Options {
    super::options().quorum(quorum).patience(Duration::from_millis(20))
}

#[tokio::test]
async fn a_quorum_starts_and_the_rest_join_later() {
    let testbed = Testbed::new(5).await;
    let [two, _three, five] = testbed.run([2, 3, 5], &options(3)).await;
    assert!(!two.joined_late() && two.status(party(1)).is_err());
    for late in testbed.run([1, 4], &options(3)).await {
        assert!(late.joined_late() && late.group().run() == two.group().run());
        tokio::join!(talk(&late, &two), talk(&late, &five));
    }
}

#[tokio::test]
async fn fewer_than_a_quorum_name_the_absent() {
    let testbed = Testbed::new(4).await;
    let (one, _two) = (testbed.start(1, &options(3)), testbed.start(2, &options(3)));
    until(|| testbed.proxy(1).greeted() == 1).await;
    let error = at_last(one).await.unwrap_err();
    assert!(error.faults().iter().map(|named| named.party).eq([3, 4].map(party)), "{error}");
}

#[tokio::test]
async fn patience_waits_for_everyone_and_no_longer() {
    let (testbed, options) = (Testbed::new(3).await, options(2).patience(HOUR));
    let (one, two) = (testbed.start(1, &options), testbed.start(2, &options));
    until(|| testbed.proxy(1).greeted() == 1).await;
    settle().await;
    let all = joined([one, two, testbed.start(3, &options)]).await;
    assert!(all.iter().all(|network| !network.joined_late()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn impatient_parties_whose_proposals_cross_end_up_in_one_run() {
    for _ in 0..10 {
        let (testbed, options) = (Testbed::new(5).await, options(3).patience(Duration::ZERO));
        testbed.run([1, 2, 3, 4, 5], &options).await;
    }
}

#[tokio::test]
async fn a_cut_link_is_redialled_but_its_channels_stay_broken() {
    let testbed = Testbed::new(2).await;
    let [one, two] = testbed.run([1, 2], &options(2)).await;
    for _ in 0..3 {
        let old = (one.channel(party(2), "old").unwrap(), two.channel(party(1), "old").unwrap());
        testbed.proxy(1).cut();
        assert_eq!(fault_of(2, old.0.receive_bytes(0).await), Fault::Closed);
        assert_eq!(fault_of(1, old.1.receive_bytes(0).await), Fault::Closed);
        talk(&one, &two).await;
        assert!(old.0.send_bytes("late").await.is_err());
    }
}

#[tokio::test]
async fn a_restarted_caller_or_callee_rejoins_even_over_a_half_open_link() {
    for (restarted, half_open) in [(1, false), (1, true), (2, false), (2, true)] {
        let testbed = Testbed::new(2).await;
        let [first_life, steady] = testbed.run([restarted, 3 - restarted], &options(2)).await;
        let old = steady.channel(party(restarted), "old").unwrap();
        if half_open {
            testbed.proxy(1).freeze();
        }
        drop(first_life);
        settle().await;
        assert!(!half_open || steady.status(party(restarted)).is_ok());

        let [second_life] = testbed.run([restarted], &options(2)).await;
        assert!(second_life.joined_late() && second_life.group().run() == steady.group().run());
        assert_eq!(fault_of(restarted, old.receive_bytes(0).await), Fault::Closed);
        talk(&second_life, &steady).await;
    }
}

#[tokio::test]
async fn a_peer_left_over_from_an_earlier_run_draws_nobody_into_it() {
    let testbed = Testbed::new(4).await;
    let [stale, two, three] = testbed.run([1, 2, 3], &options(3)).await;
    drop((two, three));
    let before = testbed.proxy(1).greeted();
    let four = testbed.start(4, &options(3));
    until(|| testbed.proxy(1).greeted() > before).await;
    settle().await;
    let [four, ..] =
        joined([four, testbed.start(2, &options(3)), testbed.start(3, &options(3))]).await;
    assert!(four.group().run() != stale.group().run() && !four.joined_late());
    until(|| matches!(four.status(party(1)), Err(Fault::Mismatch { field, .. }) if field == "run"))
        .await;
}
