use std::sync::mpsc;
use std::time::Duration;

use futures_util::future::join_all;
use lattice_net::{Error, Fault, Signature};
use tokio::time::{Instant, timeout};

use super::broker::{Broker, Parcel, ROSTER, RUN, TOPIC};
use super::forge::{OTHER, said};
use super::{
    LIMIT, Messages, TIMEOUT, agree, broadcast, broadcast_of, drain, malformed, message, messages,
    named, round,
};
use crate::support::{assert_usage, party};

/// The outcomes of parties 1 and 2, when the messages of party 3 are tampered with.
async fn against(
    tamper: impl FnMut(Parcel) -> Vec<Parcel> + Send + 'static,
) -> [Result<Messages, Error>; 2] {
    let (broker, round) = (Broker::new(3), round(1));
    let ports = [broker.port(1), broker.port(2), broker.port(3).tampered(tamper)];
    let mut outcomes = join_all(ports.iter().map(|port| broadcast(&round, port))).await;
    outcomes.pop();
    outcomes.try_into().unwrap()
}

/// What party 1 says of an echo of party 3, and of the claims that it then shows.
async fn faults_after(echo: &'static [u8], claims: Vec<u8>) -> Vec<(u16, Fault)> {
    let [one, two] = against(move |parcel| match (parcel.to, parcel.tag.step) {
        (1, 1) => vec![parcel.holding(echo), Parcel::new(1, 2, claims.clone())],
        _ => vec![parcel],
    })
    .await;
    assert_eq!(two.unwrap(), messages(1..=3));
    named(&one.unwrap_err())
}

#[tokio::test(start_paused = true)]
async fn an_equivocator_is_named_with_evidence_even_if_it_falls_silent() {
    for last_step in 0..=2 {
        let outcomes = against(move |parcel| match (parcel.to, parcel.tag.step) {
            (2, 0) => vec![parcel.holding(said(3, OTHER).announced())],
            (_, step) => Vec::from_iter((step <= last_step).then_some(parcel)),
        });
        for outcome in outcomes.await {
            let faults = named(&outcome.unwrap_err());
            let [(3, Fault::Equivocated(evidence))] = &faults[..] else { panic!("{faults:?}") };
            assert!(evidence.verify(&ROSTER));
            let about = (evidence.sender(), evidence.run, &*evidence.topic, evidence.round);
            assert_eq!(about, (party(3), RUN, TOPIC, 1));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_signature_on_the_same_message_is_no_equivocation() {
    let outcomes = against(|parcel| match (parcel.to, parcel.tag.step) {
        (2, 0) => vec![parcel.holding(said(3, &message(3)).announced())],
        _ => vec![parcel],
    });
    assert_eq!(outcomes.await.map(Result::unwrap), [messages(1..=3), messages(1..=3)]);
}

#[tokio::test(start_paused = true)]
async fn a_bad_signature_is_named_and_the_others_hear_why_at_once() {
    let own = said(3, OTHER);
    for signature in own.replays().into_iter().chain([own.signed_by(2), vec![0; Signature::LEN]]) {
        let start = Instant::now();
        let [one, two] = against(move |parcel| match (parcel.to, parcel.tag.step) {
            (1, 0) => vec![parcel.holding([&signature, OTHER].concat())],
            _ => vec![parcel],
        })
        .await;
        let one = one.unwrap_err();
        assert_eq!(named(&one), [(3, malformed("a signature is not valid"))]);
        assert_eq!(named(&two.unwrap_err()), [(1, Fault::Stopped(one.to_string()))]);
        assert_eq!(start.elapsed(), Duration::ZERO);
    }
}

#[tokio::test(start_paused = true)]
async fn an_announcement_that_is_too_short_or_too_long_is_cheating() {
    for bytes in [vec![], vec![0; Signature::LEN - 1], said(3, &[0; LIMIT + 1]).announced()] {
        let outcomes = against(move |parcel| vec![parcel.holding(bytes.clone())]);
        for outcome in outcomes.await {
            assert!(
                matches!(&named(&outcome.unwrap_err())[..], [(3, fault)] if fault.is_cheating())
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn no_replayed_signature_frames_an_honest_sender() {
    for victim in [1, 2] {
        let lie = said(victim, OTHER);
        for signature in lie.replays().into_iter().chain([lie.signed_by(3)]) {
            let faults = faults_after(&[0; 33], [lie.listed(), signature].concat()).await;
            assert_eq!(faults, [(3, malformed("a signature is not valid"))]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_echo_that_its_claims_do_not_bear_out_is_named() {
    for claims in [vec![], said(2, &message(2)).claimed(), said(4, OTHER).claimed()] {
        let faults = faults_after(&[0; 33], claims).await;
        assert_eq!(faults, [(3, malformed("it echoed messages that nobody signed"))]);
    }
    for (echo, claims) in [(&[0][..], vec![1]), (&[0], vec![0; 99_999]), (&[0; 502], vec![])] {
        assert!(matches!(&faults_after(echo, claims).await[..], [(3, f)] if f.is_cheating()));
    }
    for echo in [&[][..], &[2; 33]] {
        assert_eq!(
            faults_after(echo, vec![]).await,
            [(3, malformed("its echo is of no known kind"))]
        );
    }
    let stopped = Fault::Stopped(r"\u{1b}[2J".to_owned());
    assert_eq!(faults_after(b"\x01\x1b[2J", vec![]).await, [(3, stopped)]);
}

#[tokio::test(start_paused = true)]
async fn nobody_finishes_without_every_echo() {
    let start = Instant::now();
    let [one, two] = against(|p| Vec::from_iter(((p.to, p.tag.step) != (1, 1)).then_some(p))).await;
    assert_eq!(named(&one.unwrap_err()), [(3, Fault::Silent)]);
    assert_eq!((two.unwrap(), start.elapsed()), (messages(1..=3), 2 * TIMEOUT));
}

#[tokio::test(start_paused = true)]
async fn a_subset_sends_and_all_confirm() {
    let (broker, round) = (Broker::new(4), round(1).senders([2, 4].map(party)).budget(0));
    join_all((1..=4).map(async |me| {
        let own = (me % 2 == 0).then(|| message(me));
        let outcome = broadcast_of(&round, &broker.port(me), own.as_deref()).await;
        assert_eq!(outcome.unwrap(), messages([2, 4]));
    }))
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_broadcast_that_was_cancelled_while_confirming_never_finishes() {
    let port = Broker::new(2).port(1);
    let mut broadcast = round(1).senders([]).broadcast(&port, None).unwrap();
    timeout(TIMEOUT / 2, broadcast.next()).await.unwrap_err();
    assert_usage!(broadcast.next().await, BroadcastAbandoned);
}

/// Party 1 deals party 2 a bad share, and party 3 a good one.
#[tokio::test(start_paused = true)]
async fn a_party_with_a_good_share_does_not_finish_if_another_got_a_bad_one() {
    let broker = Broker::new(3);
    let outcomes = join_all((1..=3).map(async |me| {
        let port = broker.port(me);
        let share = |to| if (me, to) == (1, party(2)) { "bad" } else { "good" };
        let shares = drain(&mut round(1).exchange(&port, share).unwrap()).await.unwrap();
        if shares.values().any(|share| share == "bad") {
            broker.kill(me);
            return None;
        }
        Some(broadcast_of(&round(2), &port, Some(b"content")).await)
    }));
    let third = outcomes.await.pop().flatten().unwrap();
    assert_eq!(named(&third.unwrap_err()), [(2, Fault::Closed)]);
}

#[tokio::test(start_paused = true)]
async fn a_round_is_never_signed_twice() {
    let (posts, posted) = mpsc::channel();
    let port = Broker::new(2).port(1).tampered(move |parcel| {
        posts.send(parcel.tag.round).unwrap();
        vec![]
    });
    drop(round(5).broadcast(&port, Some(b"first")).unwrap());
    for number in [5, 4] {
        let (round, port) = (round(number), port.clone());
        assert_usage!(broadcast(&round, &port).await, RoundOutOfOrder { last: 5, .. });
        assert_usage!(agree(&round, &port, Instant::now(), 1).await, RoundOutOfOrder { .. });
    }
    drop(round(4).broadcast(&port.on("another"), Some(b"second")).unwrap());
    assert!(posted.try_iter().eq([5, 4]));
}
