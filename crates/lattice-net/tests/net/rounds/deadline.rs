use std::collections::HashMap;
use std::io;
use std::time::Duration;

use futures_util::future::join_all;
use lattice_net::{Bytes, Digest, Error, Fault, Round, Store};
use tokio::time::{Instant, sleep};

use super::broker::{Broker, Parcel, Port};
use super::forge::{OTHER, Said, extended, said};
use super::{LIMIT, TIMEOUT, Verdict, agree, agree_on, malformed, me, message, named, round};
use crate::support::{assert_usage, party};

const SECOND: Duration = Duration::from_secs(1);

async fn play(round: Round, ports: &[Port], faults: usize) -> Vec<Result<Verdict, Error>> {
    let start = Instant::now();
    let outcomes = join_all(ports.iter().map(|port| agree(&round, port, start, faults))).await;
    assert!(start.elapsed() <= TIMEOUT * (2 * faults as u32 + 2));
    outcomes
}

fn ports(broker: &Broker, numbers: impl IntoIterator<Item = u16>) -> Vec<Port> {
    numbers.into_iter().map(|number| broker.port(number)).collect()
}

#[track_caller]
fn assert_all(outcomes: &[Result<Verdict, Error>], verdict: &Verdict) {
    outcomes.iter().for_each(|outcome| assert_eq!(outcome.as_ref().unwrap(), verdict));
}

/// Has a party that is otherwise silent supply these in a relay, and stay listened to until then.
fn inject(broker: &Broker, from: u16, to: u16, relay: u16, supplies: &[Parcel]) {
    for earlier in 1..=relay {
        broker.send(from, Parcel::new(to, 2 * earlier - 1, said(from, OTHER).listed()));
        if earlier == relay {
            supplies.iter().for_each(|supply| broker.send(from, supply.clone()));
        }
        broker.send(from, Parcel::new(to, 2 * earlier, ""));
    }
}

#[tokio::test(start_paused = true)]
async fn without_faults_nothing_is_relayed_and_nobody_waits() {
    for (count, faults) in [(1, 0), (3, 0), (2, 1), (5, 2), (4, 3)] {
        let (broker, start) = (Broker::new(count), Instant::now());
        let outcomes = play(round(1), &ports(&broker, 1..=count), faults).await;
        assert_all(&outcomes, &Verdict::of(count, &[], &[]));
        assert_eq!((broker.fetched(1, 2), start.elapsed()), (vec![], Duration::ZERO));
        assert!(faults < 2 || broker.fetched(1, 3).iter().all(|&(_, list_len)| list_len == 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_death_at_any_point_leaves_agreement_and_costs_no_time() {
    // It sends to four peers in each of four steps.
    for posts in 0..=16 {
        let (broker, start, mut sent) = (Broker::new(5), Instant::now(), 0);
        let (mut ports, reaper) = (ports(&broker, 1..=4), broker.clone());
        ports.push(broker.port(5).tampered(move |parcel| {
            if sent == posts {
                reaper.kill(5);
            }
            sent += 1;
            vec![parcel]
        }));
        let round = round(1);
        let live = async {
            let outcomes = play(round.clone(), &ports[..4], 2).await;
            assert_eq!(start.elapsed(), Duration::ZERO);
            outcomes
        };
        let (outcomes, _) = tokio::join!(live, agree(&round, &ports[4], start, 2));
        assert_all(&outcomes, &Verdict::of(5, if posts == 0 { &[5] } else { &[] }, &[]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_message_comes_from_just_enough_holders_and_survives_those_that_withhold_it() {
    for withholder in [None, Some(2), Some(3)] {
        let broker = Broker::new(7);
        (2..=6).for_each(|to| broker.send(7, Parcel::new(to, 0, said(7, &message(7)).announced())));
        broker.kill(7);
        let port = |number| match withholder == Some(number) {
            true => broker
                .port(number)
                .tampered(|p| vec![if p.tag.step == 2 { p.holding("") } else { p }]),
            false => broker.port(number),
        };
        let outcomes = play(round(1), &Vec::from_iter((1..=6).map(port)), 2).await;
        assert_all(&outcomes, &Verdict::of(7, &[], &[]));
        let fetched = broker.fetched(1, 2).into_iter().filter(|(_, len)| *len > 0);
        let mut suppliers: Vec<u16> = fetched.map(|(from, _)| from).collect();
        suppliers.sort();
        assert!(suppliers.into_iter().eq((2..=4).filter(|&number| withholder != Some(number))));
    }
}

#[tokio::test(start_paused = true)]
async fn an_equivocator_is_convicted_by_all_however_late_its_second_message_shows() {
    for relay in 0..=2 {
        let broker = Broker::new(6);
        (1..=3).for_each(|to| {
            let own = if (relay, to) == (0, 1) { OTHER.into() } else { message(6) };
            broker.send(6, Parcel::new(to, 0, said(6, &own).announced()));
        });
        let supply = said(6, OTHER).relayed(&[5, 4][..relay.into()]);
        inject(&broker, 5, 1, relay, &[Parcel::new(1, 2 * relay, supply)]);
        let outcomes = play(round(1), &ports(&broker, 1..=3), 3).await;
        assert_all(&outcomes, &Verdict::of(6, &[4, 5], &[6]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_sender_of_many_messages_is_convicted_by_any_two() {
    let broker = Broker::new(6);
    (1..=5).for_each(|to| broker.send(6, Parcel::new(to, 0, said(6, &[to as u8]).announced())));
    let (round, first, mut store) = (round(1), broker.port(1), HashMap::new());
    let own = message(1);
    let first = round.broadcast_by_deadline(&first, Some(&own), Instant::now(), 2, &mut store);
    let others = ports(&broker, 2..=5);
    let (first, others) = tokio::join!(first, play(round.clone(), &others, 2));
    assert_all(&others, &Verdict::of(6, &[], &[6]));
    assert_eq!((first.unwrap().equivocations.len(), store.len()), (1, 5 + 2));
    assert!((1..=5).flat_map(|by| broker.fetched(by, 4)).all(|(_, len)| len == 0));
}

/// Parties 4 and 5 show party 1 a message of party 5 at the last moment of a relay.
async fn after_injection(relay: u16, supply: Vec<u8>) -> Vec<Result<Verdict, Error>> {
    let (broker, moment) = (Broker::new(5), TIMEOUT * (2 * u32::from(relay) + 1) - SECOND);
    inject(&broker, 4, 1, relay, &[Parcel::new(1, 2 * relay, supply).after(moment)]);
    play(round(1), &ports(&broker, 1..=3), 2).await
}

#[tokio::test(start_paused = true)]
async fn a_message_injected_with_just_enough_signatures_reaches_all() {
    let outcomes = after_injection(1, said(5, &message(5)).relayed(&[4])).await;
    assert_all(&outcomes, &Verdict::of(5, &[4], &[]));
}

#[tokio::test(start_paused = true)]
async fn a_message_injected_in_the_last_relay_with_too_few_signatures_reaches_nobody() {
    let late = said(5, OTHER);
    let padded = |signer: u16, signature: Vec<u8>| {
        let chain = late.relayed(&[4]);
        [&chain[..chain.len() - OTHER.len()], &signer.to_le_bytes(), &signature, OTHER].concat()
    };
    // Party 6 is in the roster, but not in the run.
    let chains = [&[4][..], &[4, 4], &[4, 5], &[4, 6]].map(|signers| late.relayed(signers));
    let forged = [late.signed_by(4), Said { round: 2, ..late }.signed_by(2)].map(|s| padded(2, s));
    for supply in chains.into_iter().chain(forged) {
        assert_all(&after_injection(2, supply).await, &Verdict::of(5, &[4, 5], &[]));
    }
}

/// What party 1 holds against party 2 for its list and its relay. Parties 3 and 4 are silent.
async fn charge(list: Vec<u8>, supplies: Vec<Vec<u8>>) -> Fault {
    let broker = Broker::new(4);
    broker.send(2, Parcel::new(1, 0, ""));
    broker.send(2, Parcel::new(1, 1, list));
    supplies.into_iter().for_each(|supply| broker.send(2, Parcel::new(1, 2, supply)));
    let round = round(1).senders([1, 2, 3].map(party));
    let error = agree(&round, &broker.port(1), Instant::now(), 1).await.unwrap_err();
    let faults = named(&error);
    assert_eq!(faults[1..], [(3, Fault::Silent), (4, Fault::Silent)]);
    faults[0].1.clone()
}

#[tokio::test(start_paused = true)]
async fn each_flaw_in_a_relay_is_held_against_the_relayer() {
    let (lie, list) = (said(3, OTHER), said(3, OTHER).listed());
    let good = lie.relayed(&[2]);
    assert_eq!(charge(list.clone(), vec![good.clone(); 2]).await, Fault::Silent);

    let resigned = |signature| [&list[..], signature, &good[lie.claimed().len()..]].concat();
    let replays = lie.replays();
    let forged = replays.iter().map(|s| (vec![resigned(&s[..])], "a signature is not valid"));
    let flaws = [
        (vec![good.clone(); 3], "it relayed more messages than we can lack"),
        (vec![[&good[..], b"!"].concat()], "a relayed message is not the one that was signed"),
        (vec![lie.relayed(&[3])], "a party signed one relayed message twice"),
        (
            vec![said(4, OTHER).relayed(&[2])],
            "it passed on a message from a party that is no sender",
        ),
    ];
    for (supplies, what) in forged.chain(flaws) {
        assert_eq!(charge(list.clone(), supplies).await, malformed(what));
    }
    let long = said(3, &[0; LIMIT + 1]).relayed(&[2]);
    assert!(matches!(charge(list.clone(), vec![long]).await, Fault::TooLarge { .. }));
    assert!(matches!(charge(list.repeat(9), vec![]).await, Fault::TooLarge { .. }));
    for (list, supplies) in [(list.repeat(2), vec![]), (vec![1], vec![]), (list, vec![vec![1]])] {
        assert!(matches!(charge(list, supplies).await, Fault::Malformed(_)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_asks_for_everything_gets_nothing() {
    let broker = Broker::new(4);
    let greedy = broker.port(4).tampered(|p| vec![if p.tag.step == 1 { p.holding("") } else { p }]);
    let (posts, posted) = std::sync::mpsc::channel();
    let watched = broker.port(1).tampered(move |parcel| {
        posts.send((parcel.tag.step, parcel.bytes.len())).unwrap();
        vec![parcel]
    });
    let outcomes = play(round(1), &[watched, broker.port(2), broker.port(3), greedy], 1).await;
    assert_all(&outcomes, &Verdict::of(4, &[], &[]));
    assert!(posted.try_iter().filter(|(step, _)| *step == 2).eq([(2, 0)]));
}

/// Party 2 must give party 1 three messages in relay 2, and is held up for as long as it can be.
/// Party 1 is kept far ahead, and its room is then taken by one trickling message after another.
#[tokio::test(start_paused = true)]
async fn faulty_parties_cannot_crowd_an_honest_relay_out_of_the_budget() {
    for transfer in [TIMEOUT / 5 - SECOND, TIMEOUT - SECOND, 10 * TIMEOUT] {
        let broker = Broker::new(5);
        let late = [(3, 4), (4, 5), (5, 4)].map(|(sender, signer)| {
            Parcel::new(2, 2, said(sender, &message(sender)).relayed(&[signer]))
        });
        inject(&broker, 4, 2, 1, &late);
        for from in 3..=5 {
            broker.send(from, Parcel::new(1, 0, ""));
            // Party 1 holds this message, and so does not look at the signatures.
            let junk = [said(1, &message(1)).listed(), vec![0; 10_000]].concat();
            let junk = Parcel::new(1, 4, junk).after(4 * TIMEOUT - SECOND).taking(transfer);
            inject(&broker, from, 1, 2, &vec![junk; 6]);
        }
        let due = Instant::now() + 4 * TIMEOUT;
        let held_up =
            move |p: Parcel| vec![if p.tag.step == 4 { p.after(due - Instant::now()) } else { p }];
        let ports = [broker.port(1), broker.port(2).tampered(held_up)];
        assert_all(&play(round(1).budget(0), &ports, 3).await, &Verdict::of(5, &[], &[]));
        let fetched = broker.fetched(1, 4);
        assert_eq!(fetched.iter().filter(|&&(from, len)| from == 2 && len > 0).count(), 3);
    }
}

#[tokio::test(start_paused = true)]
async fn a_late_party_gets_the_agreed_result_or_an_error() {
    // Party 4 tells party 5 that its message arrived.
    let flatter = |parcel: Parcel| match (parcel.to, parcel.tag.step) {
        (5, 1) => {
            let list = extended(&parcel.bytes, said(5, &message(5)));
            vec![parcel.holding(list)]
        }
        _ => vec![parcel],
    };
    let (round, mut results) = (round(1), 0);
    for halves in 0..16 {
        let (broker, start) = (Broker::new(5), Instant::now());
        let (mut ports, port) = (ports(&broker, 1..=3), broker.port(5));
        ports.push(broker.port(4).tampered(flatter));
        let late = async {
            sleep(TIMEOUT * halves / 2 + SECOND).await;
            agree(&round, &port, start, 2).await
        };
        let (outcomes, late) = tokio::join!(play(round.clone(), &ports, 2), late);
        let verdict = Verdict::of(5, if halves < 2 { &[] } else { &[5] }, &[]);
        assert_all(&outcomes[..3], &verdict);
        match late {
            Ok(result) => {
                assert_eq!(result, verdict);
                results += 1;
            }
            Err(error) => assert!(named(&error).iter().all(|(_, fault)| !fault.is_cheating())),
        }
    }
    assert!(results >= 4);
}

#[tokio::test(start_paused = true)]
async fn a_restarted_party_gets_back_the_message_of_its_earlier_life() {
    let (broker, start, round) = (Broker::new(4), Instant::now(), round(1));
    broker.send(4, Parcel::new(2, 0, said(4, &message(4)).announced()));
    let (others, restarted) = (ports(&broker, 1..=3), broker.port(4));
    let (mut outcomes, own) =
        tokio::join!(play(round.clone(), &others, 1), agree_on(&round, &restarted, None, start, 1));
    outcomes.push(own);
    assert_all(&outcomes, &Verdict::of(4, &[], &[]));
}

/// Party 3 reaches only party 1, and each relay to party 2 is lost without a trace.
#[tokio::test(start_paused = true)]
async fn a_party_that_lost_a_relay_gets_an_error_and_not_a_wrong_result() {
    let broker = Broker::new(5);
    let only_first = |p: Parcel| vec![if p.tag.step == 0 && p.to != 1 { p.holding("") } else { p }];
    let mut ports = ports(&broker, 1..=5);
    ports[2] = broker.port(3).tampered(only_first);
    for index in [0, 3, 4] {
        let lossy = |p: Parcel| match (p.to, p.tag.step) {
            (2, 2 | 4) if !p.bytes.is_empty() => vec![],
            _ => vec![p],
        };
        ports[index] = ports[index].clone().tampered(lossy);
    }
    let mut outcomes = play(round(1), &ports, 2).await;
    let faults = named(&outcomes.remove(1).unwrap_err());
    assert!(faults.len() == 4 && faults.iter().all(|(_, f)| matches!(f, Fault::Mismatch { .. })));
    assert_all(&outcomes, &Verdict::of(5, &[], &[]));
}

/// Party 1 is the only sender among five, and all repeat its lists. `voters` then send `vote`, or
/// else repeat its hash. Also gives that hash.
async fn after_votes(
    own: Option<&[u8]>,
    voters: u16,
    vote: Option<Bytes>,
) -> (Option<Verdict>, Bytes) {
    let (broker, (hashes, hash)) = (Broker::new(5), std::sync::mpsc::channel());
    let port = broker.port(1).tampered(move |Parcel { to, tag, bytes, .. }| {
        if tag.step < 5 {
            broker.send(to, Parcel::new(1, tag.step, bytes));
        } else if to <= 1 + voters {
            hashes.send(bytes.clone()).unwrap();
            broker.send(to, Parcel::new(1, tag.step, vote.clone().unwrap_or(bytes)));
        }
        vec![]
    });
    let outcome = agree_on(&round(1).senders([party(1)]), &port, own, Instant::now(), 2).await;
    (outcome.ok(), hash.try_recv().unwrap())
}

#[tokio::test(start_paused = true)]
async fn a_result_needs_the_word_of_all_but_the_faults() {
    let (own, (_, without_ours)) = (message(1), after_votes(None, 1, None).await);
    for (vote, missing) in [(None, &[][..]), (Some(without_ours), &[1])] {
        assert_eq!(after_votes(Some(&own), 1, vote.clone()).await.0, None);
        assert_eq!(after_votes(Some(&own), 2, vote).await.0, Some(Verdict::of(1, missing, &[])));
    }
}

#[tokio::test(start_paused = true)]
async fn the_only_honest_party_keeps_its_own_message() {
    let outcomes = play(round(1), &[Broker::new(3).port(1)], 2).await;
    assert_all(&outcomes, &Verdict::of(3, &[2, 3], &[]));
}

#[tokio::test(start_paused = true)]
async fn more_faults_than_allowed_are_an_error_that_names_them() {
    let broker = Broker::new(5);
    broker.kill(5);
    for outcome in play(round(1), &ports(&broker, 1..=3), 1).await {
        assert_eq!(named(&outcome.unwrap_err()), [(4, Fault::Silent), (5, Fault::Closed)]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_sender_with_nothing_to_say_is_missing_and_no_fault() {
    let (broker, start) = (Broker::new(4), Instant::now());
    let round = round(1).senders([1, 2, 3].map(party));
    let outcomes = join_all(ports(&broker, 1..=4).into_iter().map(async |port| {
        agree_on(&round, &port, (me(&port) == 2).then(|| message(2)).as_deref(), start, 1).await
    }));
    assert_all(&outcomes.await, &Verdict::of(3, &[1, 3], &[]));
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn our_own_slips_and_a_failing_store_blame_nobody() {
    struct Full;
    impl Store for Full {
        fn put(&mut self, _: Digest, _: Bytes) -> io::Result<()> {
            Err(io::ErrorKind::StorageFull.into())
        }
        fn get(&mut self, digest: Digest) -> io::Result<Bytes> {
            Store::get(&mut HashMap::new(), digest)
        }
    }
    let (port, start) = (Broker::new(2).port(1), Instant::now());
    let send = async |round, len, faults| {
        agree_on(&round, &port, Some(&vec![0; len]), start, faults).await
    };
    assert_usage!(send(round(1), 1, 2).await, TooManyFaults { faults: 2, parties: 2 });
    assert_usage!(send(round(1), LIMIT + 1, 1).await, MessageTooLong { .. });
    assert_usage!(send(round(1).senders([]), 1, 1).await, NotASender);
    let outcome = round(1).broadcast_by_deadline(&port, Some(b""), start, 1, &mut Full).await;
    assert!(matches!(outcome, Err(Error::Store(_))));
}
