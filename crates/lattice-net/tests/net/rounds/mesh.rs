//! Rounds over the crate's own topics, in memory and on sockets.

use std::time::Duration;

use futures_util::future::join_all;
use lattice_net::{Bytes, Fault, Group, Network, PartyId, Round, Tag, Topic, Transport};
use tokio::net::TcpSocket;
use tokio::time::{Instant, sleep};

use super::{
    TIMEOUT, Verdict, agree, agree_on, broadcast, drain, me, message, messages, named, round,
};
use crate::support::{join, mesh, options, party, roster_at};

/// Only prompt detection can end a wait of this length.
const FOREVER: Duration = Duration::from_secs(1_000_000);

fn topics(networks: &[Network], name: &str) -> Vec<Topic> {
    networks.iter().map(|network| network.topic(name).unwrap()).collect()
}

#[tokio::test(start_paused = true)]
async fn stale_messages_are_thrown_away_and_a_skipped_round_shows_at_once() {
    let networks = Network::in_memory(2, &options()).unwrap();
    let [one, two] = &topics(&networks, "rounds")[..] else { unreachable!() };
    let (start, large) = (Instant::now(), |number| Round::new(number, 1 << 20));
    drop(large(1).exchange(two, |_| vec![1; 1 << 20]).unwrap());
    drop(large(2).exchange(two, |_| "stale").unwrap());
    drop(round(7).exchange(two, |_| message(2)).unwrap());

    let error = drain(&mut round(3).exchange(one, |_| "").unwrap()).await.unwrap_err();
    assert_eq!(named(&error), [(2, Fault::Skipped)]);
    assert_eq!(drain(&mut round(7).exchange(one, |_| "").unwrap()).await.unwrap(), messages([2]));
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn a_failed_round_that_is_still_held_does_not_block_the_next() {
    let networks = Network::in_memory(3, &options()).unwrap();
    let topics = topics(&networks, "rounds");
    drop(Round::new(1, 999).exchange(&topics[1], |_| vec![0; 999]).unwrap());
    let mut failed = round(1).exchange(&topics[0], |_| "").unwrap();
    let error = failed.next().await.unwrap_err();
    assert_eq!(named(&error), [(2, Fault::TooLarge { len: 999, limit: 100 })]);
    for outcome in
        join_all(topics.iter().map(async |topic| broadcast(&round(2), topic).await)).await
    {
        assert_eq!(outcome.unwrap(), messages(1..=3));
    }
}

#[tokio::test(start_paused = true)]
async fn topics_run_at_once_and_a_stalled_one_holds_up_no_other() {
    let (networks, start) = (Network::in_memory(3, &options()).unwrap(), Instant::now());
    join_all(networks.iter().map(async |network| {
        let [stalled, first, second] = ["a", "b", "c"].map(|name| network.topic(name).unwrap());
        let _unread = Round::new(1, 1 << 20).exchange(&stalled, |_| vec![0; 1 << 20]).unwrap();
        let round = round(1);
        let (echoed, agreed) =
            tokio::join!(broadcast(&round, &first), agree(&round, &second, start, 1));
        assert_eq!((echoed.unwrap(), agreed.unwrap()), (messages(1..=3), Verdict::of(3, &[], &[])));
    }))
    .await;
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn a_flood_of_stale_messages_starves_no_other_sender() {
    let networks = Network::in_memory(3, &options()).unwrap();
    let topics = topics(&networks, "rounds");
    for _ in 0..5000 {
        topics[1].post(party(1), Tag::default(), Bytes::new(), Instant::now() + TIMEOUT);
    }
    topics[1..].iter().for_each(|t| drop(round(1).exchange(t, |_| message(me(t))).unwrap()));
    let mut inbox = round(1).exchange(&topics[0], |_| "").unwrap();
    for sender in [3, 2] {
        assert_eq!(inbox.next().await.unwrap(), Some((party(sender), message(sender))));
    }
}

#[tokio::test(start_paused = true)]
async fn a_message_that_grew_since_its_arrival_counts_as_a_lost_link() {
    let networks = Network::in_memory(2, &options()).unwrap();
    let topics = topics(&networks, "rounds");
    topics[1].post(party(1), Tag::default(), message(2), Instant::now() + TIMEOUT);
    assert_eq!(topics[0].fetch(party(2), Tag::default(), 1).await, Err(Fault::Closed));
}

#[test]
fn messages_above_the_limit_or_the_budget_take_no_memory() {
    const LEN: usize = 1 << 20;
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_time().start_paused(true).build().unwrap();
    let _inside = runtime.enter();
    let networks = Network::in_memory(9, &options()).unwrap();
    let (topics, large) = (topics(&networks, "rounds"), Bytes::from(vec![1; LEN]));
    // The count takes in the senders' pipes and the frames under way, about 3 MiB.
    for (number, limit, count, most) in [(1, LEN, 8, 6 * LEN), (2, LEN - 1, 0, 64 << 10)] {
        let send = |topic: &Topic| {
            let (tag, expires) = (Tag { round: number, step: 0 }, Instant::now() + TIMEOUT);
            topic.post(party(1), tag, large.clone(), expires);
        };
        let (senders, mut received) = (&topics[1..if count == 0 { 2 } else { 9 }], 0);
        let counted = allocation_counter::measure(|| {
            senders.iter().for_each(send);
            let round = Round::new(number, limit).senders(senders.iter().map(|t| t.group().me()));
            let mut inbox = round.budget(LEN).exchange(&topics[0], |_| "").unwrap();
            runtime.block_on(async {
                while let Some((_, outcome)) = inbox.next_or_fault().await {
                    received += usize::from(outcome.is_ok());
                    sleep(TIMEOUT / 100).await;
                }
            });
        });
        assert!(received == count && counted.bytes_max < most as u64, "{received}, {counted:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_party_dropped_half_way_through_its_message_is_still_delivered() {
    let mut networks = mesh(4, &options().timeout(FOREVER)).await;
    let (topics, start) = (topics(&networks, "rounds"), Instant::now());
    let (round, long) = (Round::new(1, 1 << 20).timeout(FOREVER), Bytes::from(vec![4; 1 << 20]));

    // Party 1 takes the whole message. The others have not asked, and so have only its start.
    let unfinished = round.broadcast(&topics[3], Some(&long)).unwrap();
    let (tag, from) = (Tag { round: 1, step: 0 }, party(4));
    let first = Watched { topic: &topics[0], fetched: Default::default() };
    let others = async {
        for topic in &topics[1..3] {
            assert!(topic.arrival(from, tag).await.unwrap() > long.len());
        }
        first.fetched.notified().await;
        drop((unfinished, networks.pop()));
        while networks.iter().any(|network| network.status(from).is_ok()) {
            sleep(Duration::from_millis(5)).await;
        }
        join_all(topics[1..3].iter().map(|topic| agree(&round, topic, start, 1))).await
    };
    let (first, others) = tokio::join!(agree(&round, &first, start, 1), others);
    let mut verdict = Verdict::of(3, &[], &[]);
    verdict.delivered.insert(4, long);
    assert!(others.into_iter().chain([first]).all(|outcome| outcome.unwrap() == verdict));

    let (next, start) = (super::round(2).timeout(FOREVER), Instant::now());
    for outcome in join_all(topics[..3].iter().map(|t| agree_on(&next, t, None, start, 1))).await {
        assert_eq!(outcome.unwrap(), Verdict::of(4, &[1, 2, 3, 4], &[]));
    }
}

/// Tells when a message has been fetched.
struct Watched<'a> {
    topic: &'a Topic,
    fetched: tokio::sync::Notify,
}

impl Transport for Watched<'_> {
    fn group(&self) -> &Group {
        self.topic.group()
    }

    fn name(&self) -> &str {
        self.topic.name()
    }

    fn post(&self, to: PartyId, tag: Tag, message: Bytes, expires: Instant) {
        self.topic.post(to, tag, message, expires);
    }

    async fn arrival(&self, from: PartyId, tag: Tag) -> Result<usize, Fault> {
        self.topic.arrival(from, tag).await
    }

    async fn fetch(&self, from: PartyId, tag: Tag, len: usize) -> Result<Bytes, Fault> {
        let message = self.topic.fetch(from, tag, len).await;
        self.fetched.notify_one();
        message
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn all_send_32_mib_before_they_read_over_small_socket_buffers() {
    const LEN: usize = 32 << 20;
    let listeners = [(); 3].map(|()| {
        // Each link has an accepted socket at one end, which inherits these sizes.
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(64 << 10).unwrap();
        socket.set_send_buffer_size(64 << 10).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        socket.listen(8).unwrap()
    });
    let roster = roster_at(listeners.iter().map(|listener| listener.local_addr().unwrap()));
    let large = Vec::from_iter((0..=3).map(|number| Bytes::from(vec![number; LEN])));
    join_all((1..).zip(listeners).map(async |(number, listener)| {
        let network = join(listener, number, &roster, &options()).await.unwrap();
        let (topic, round) =
            (network.topic("bulk").unwrap(), Round::new(1, LEN).timeout(6 * TIMEOUT));
        let mut inbox =
            round.budget(LEN).exchange(&topic, |_| large[usize::from(number)].clone()).unwrap();
        let received = drain(&mut inbox).await.unwrap();
        assert!(
            received.len() == 2
                && received.iter().all(|(&from, got)| got == &large[usize::from(from)])
        );
        network.close().await.unwrap();
    }))
    .await;
}
