use std::time::Duration;

use futures_util::future::join_all;
use lattice_net::{Bytes, Fault, Round};
use tokio::time::{Instant, sleep, timeout};

use super::broker::{Broker, Parcel, Port};
use super::{LIMIT, TIMEOUT, broadcast, drain, message, messages, named, round};
use crate::support::{assert_usage, party};

const SECOND: Duration = Duration::from_secs(1);

/// Party 1 of a run in which parties 2 and up have sent it their messages, as `tamper` left them.
fn first_of(count: u16, tamper: impl Fn(u16, Parcel) -> Parcel) -> (Broker, Port) {
    let broker = Broker::new(count);
    (2..=count).for_each(|from| broker.send(from, tamper(from, Parcel::new(1, 0, message(from)))));
    let port = broker.port(1);
    (broker, port)
}

/// Each sender's outcome, in the order of their handing over.
async fn outcomes(round: Round, port: &Port) -> Vec<(u16, Result<Bytes, Fault>)> {
    let (mut inbox, mut all) = (round.exchange(port, |_| "").unwrap(), Vec::new());
    while let Some((sender, outcome)) = inbox.next_or_fault().await {
        all.push((sender.number(), outcome));
    }
    all
}

#[tokio::test(start_paused = true)]
async fn messages_are_handed_over_as_they_arrive_and_waiting_is_safe_to_cancel() {
    let (_, port) = first_of(4, |from, p| p.after(SECOND * 10 * (5 - from).into()).taking(SECOND));
    let (start, mut inbox) = (Instant::now(), round(1).exchange(&port, |_| "").unwrap());
    for (sender, seconds) in [(4, 11), (3, 21), (2, 31)] {
        let next = loop {
            if let Ok(next) = timeout(SECOND / 3, inbox.next()).await {
                break next.unwrap();
            }
        };
        assert_eq!(next, Some((party(sender), message(sender))));
        assert_eq!(start.elapsed().as_secs(), seconds);
    }
    assert_eq!(inbox.next().await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_names_exactly_the_late_and_the_slow_for_good() {
    let (_, port) = first_of(6, |from, parcel| match from {
        2 => parcel.after(TIMEOUT - SECOND),
        3 => parcel.after(TIMEOUT + SECOND / 100),
        4 => parcel.taking(TIMEOUT + SECOND),
        5 => parcel.after(1000 * TIMEOUT),
        _ => parcel,
    });
    let (start, mut inbox) = (Instant::now(), round(1).exchange(&port, |_| "").unwrap());
    for _ in 0..2 {
        let error = drain(&mut inbox).await.unwrap_err();
        assert_eq!(named(&error), [(3, Fault::Silent), (4, Fault::Slow), (5, Fault::Silent)]);
        assert!(error.to_string().starts_with("round 1 of \"topic\": party 3 (p3) sent nothing"));
        assert_eq!(start.elapsed(), TIMEOUT);
    }
    assert_eq!(inbox.next_or_fault().await, None);
}

#[tokio::test(start_paused = true)]
async fn senders_that_close_are_named_at_once_and_those_still_in_time_are_not() {
    let broker = Broker::new(4);
    [2, 4].into_iter().for_each(|number| broker.kill(number));
    let (start, port) = (Instant::now(), broker.port(1));
    let error = drain(&mut round(1).exchange(&port, |_| "").unwrap()).await.unwrap_err();
    assert_eq!(named(&error), [(2, Fault::Closed), (4, Fault::Closed)]);
    assert!(start.elapsed() < SECOND);
}

#[tokio::test(start_paused = true)]
async fn a_length_above_the_limit_is_refused_unfetched_and_a_false_one_when_it_shows() {
    let (broker, port) = first_of(4, |from, parcel| match from {
        2 => parcel.holding(vec![0; LIMIT + 1]),
        3 => Parcel { len: Some(1), ..parcel },
        _ => parcel,
    });
    let mut outcomes = outcomes(round(1), &port).await;
    outcomes.sort_by_key(|(sender, _)| *sender);
    let too_large = |len, limit| Err(Fault::TooLarge { len, limit });
    assert_eq!(outcomes, [(2, too_large(101, 100)), (3, too_large(100, 1)), (4, Ok(message(4)))]);
    assert_eq!(broker.fetched(1, 0), [(3, LIMIT), (4, LIMIT)]);
}

#[tokio::test(start_paused = true)]
async fn the_budget_bounds_what_is_fetched_and_not_yet_given_back() {
    for (budget, at_once) in [(0, 1), (2 * LIMIT - 1, 1), (3 * LIMIT, 3), (usize::MAX, 7)] {
        let (broker, port) = first_of(8, |from, parcel| parcel.taking(SECOND * from.into()));
        let mut inbox = round(1).budget(budget).exchange(&port, |_| "").unwrap();
        for given_back in 0..7 {
            inbox.next().await.unwrap().unwrap();
            assert_eq!(broker.fetched(1, 0).len(), (given_back + at_once).min(7));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn senders_that_hog_the_budget_lose_it_after_their_share() {
    let (_, port) = first_of(5, |from, p| p.taking(if from < 5 { TIMEOUT } else { SECOND }));
    let (start, slow) = (Instant::now(), |sender| (sender, Err(Fault::Slow)));
    let outcomes = outcomes(round(1).budget(0), &port).await;
    assert_eq!(outcomes, [slow(2), slow(3), slow(4), (5, Ok(message(5)))]);
    assert_eq!(start.elapsed(), 3 * TIMEOUT / 5 + SECOND);
}

#[tokio::test(start_paused = true)]
async fn a_long_transfer_is_charged_only_while_others_wait() {
    let (_, port) = first_of(3, |from, parcel| match from {
        2 => parcel.taking(80 * SECOND),
        _ => parcel.after(70 * SECOND),
    });
    assert_eq!(outcomes(round(1).budget(0), &port).await, [2, 3].map(|p| (p, Ok(message(p)))));
}

#[tokio::test(start_paused = true)]
async fn no_sender_is_charged_for_the_callers_work() {
    let (_, port) = first_of(8, |from, parcel| parcel.taking(SECOND * from.into()));
    let mut inbox = round(1).budget(2 * LIMIT).exchange(&port, |_| "").unwrap();
    assert_eq!(inbox.next().await.unwrap(), Some((party(2), message(2))));
    sleep(TIMEOUT / 2).await;
    assert_eq!(drain(&mut inbox).await.unwrap(), messages(3..=8));
}

#[tokio::test(start_paused = true)]
async fn only_the_senders_send_and_each_recipient_gets_its_own_message() {
    let (broker, round) = (Broker::new(4), round(1).senders([2, 3].map(party)));
    join_all((1..=4).map(async |me| {
        let port = broker.port(me);
        let mut inbox = round.exchange(&port, |to| vec![me as u8, to.number() as u8]).unwrap();
        let expected = [2, 3].into_iter().filter(|&from| from != me);
        let expected = expected.map(|from| (from, vec![from as u8, me as u8].into())).collect();
        assert_eq!(drain(&mut inbox).await.unwrap(), expected);
    }))
    .await;
}

#[tokio::test(start_paused = true)]
async fn our_own_slips_are_refused_and_blame_nobody() {
    let (_, port) = first_of(2, |_, parcel| parcel);
    assert_usage!(round(1).exchange(&port, |_| vec![0; LIMIT + 1]), MessageTooLong { .. });
    assert_usage!(round(1).broadcast(&port, Some(&[0; LIMIT + 1])), MessageTooLong { .. });
    assert_usage!(round(1).senders([party(3)]).exchange(&port, |_| ""), UnknownSender(_));
    assert_usage!(round(1).broadcast(&port, None), NoMessage);
    assert_usage!(round(1).senders([]).broadcast(&port, Some(b"")), NotASender);

    let mut first = round(1).exchange(&port, |_| "").unwrap();
    assert_usage!(round(2).exchange(&port, |_| ""), RoundUnderWay { last: 1, .. });
    first.next().await.unwrap();
    let mut failed = round(2).exchange(&port, |_| "").unwrap();
    failed.next().await.unwrap_err();
    drop(round(3).broadcast(&port, Some(b"")).unwrap());
    assert_eq!(named(&broadcast(&round(4), &port).await.unwrap_err()), [(2, Fault::Silent)]);
}
