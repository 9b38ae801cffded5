//! The standing mesh.

use std::time::Duration;

use lattice_net::LinkEvent::{self, Down, Message, Up};
use lattice_net::TrafficClass::{Bulk, Control};
use lattice_net::{Bytes, Fault, LinkEvents, Options, Roster, StandingMesh};
use tokio::net::TcpListener;

use crate::support::{assert_usage, identity, options, party, roster, roster_at};

struct End {
    mesh: StandingMesh,
    events: LinkEvents,
}

impl End {
    fn new(listener: TcpListener, number: u16, roster: &Roster, options: &Options) -> Self {
        let (mesh, events) = StandingMesh::listen_on(listener, &identity(number), options).unwrap();
        mesh.set_peers(roster.members());
        Self { mesh, events }
    }

    async fn until(&mut self, peer: u16, wanted: impl Fn(&LinkEvent) -> bool) -> LinkEvent {
        let (key, limit) = (identity(peer).public().clone(), Duration::from_secs(120));
        let search = async {
            loop {
                match self.events.next().await.unwrap() {
                    (from, event) if from == key && wanted(&event) => return event,
                    _ => {}
                }
            }
        };
        tokio::time::timeout(limit, search).await.expect("the event")
    }

    async fn linked(&mut self, peer: u16) {
        self.until(peer, |event| *event == Up).await;
    }

    async fn message(&mut self, peer: u16) -> LinkEvent {
        self.until(peer, |event| matches!(event, Message(..))).await
    }

    fn send(&self, peer: u16, bytes: impl Into<Bytes>) {
        self.mesh.send(identity(peer).public(), Bulk, bytes.into()).unwrap();
    }
}

async fn pair(first: &Options, second: &Options) -> (Roster, End, End) {
    let (roster, mut listeners) = roster(2).await;
    let second = End::new(listeners.remove(1), 2, &roster, second);
    (roster.clone(), End::new(listeners.remove(0), 1, &roster, first), second)
}

#[tokio::test]
async fn a_link_comes_back_after_each_restart_of_either_end() {
    let (roster, first, second) = pair(&options(), &options()).await;
    let mut ends = vec![first, second];
    for (round, restarted) in [0, 1, 1, 0].into_iter().enumerate() {
        ends[0].linked(2).await;
        ends[1].linked(1).await;
        let (me, peer) = (restarted as u16 + 1, 2 - restarted as u16);
        let last_words = Bytes::from(vec![round as u8; 3 << 20]);
        ends[restarted].send(peer, last_words.clone());
        ends.remove(restarted).mesh.close(Duration::from_secs(60)).await;
        assert_eq!(ends[0].message(me).await, Message(Bulk, last_words));
        ends[0].until(me, |event| matches!(event, Down(_))).await;
        assert_eq!(ends[0].mesh.absent()[0].party, party(me));

        let listener = TcpListener::bind(roster.members()[restarted].address.as_str()).await;
        ends.insert(restarted, End::new(listener.unwrap(), me, &roster, &options()));
    }
}

#[tokio::test]
async fn one_reachable_end_is_enough() {
    for reachable in 0..2 {
        let (_, listeners) = roster(3).await;
        let address = |index: usize| listeners[index].local_addr().unwrap();
        // The third socket never answers.
        let roster = roster_at([0, 1].map(|i| address(if i == reachable { i } else { 2 })));
        let mut listeners = listeners.into_iter();
        let mut ends =
            [1, 2].map(|me| End::new(listeners.next().unwrap(), me, &roster, &options()));
        ends[0].linked(2).await;
        ends[1].linked(1).await;
    }
}

#[tokio::test]
async fn a_differing_parameter_is_named() {
    let lanes = |lanes: u8| options().parameter("lanes", lanes);
    let (_, mut first, mut second) = pair(&lanes(1), &lanes(2)).await;
    for (end, peer, ours, theirs) in [(&mut first, 2, "1", "2"), (&mut second, 1, "2", "1")] {
        let (field, ours, theirs) = ("parameter lanes".into(), ours.into(), theirs.into());
        let expected = Down(Fault::Mismatch { field, ours, theirs });
        assert_eq!(end.until(peer, |event| *event == Up || *event == expected).await, expected);
    }
}

#[tokio::test]
async fn peers_come_and_go() {
    let (roster, mut listeners) = roster(2).await;
    let mut joiner = End::new(listeners.remove(1), 2, &roster, &options());
    let mut host = End::new(listeners.remove(0), 1, &Roster::new(), &options());
    joiner.until(1, |event| *event == Down(Fault::RefusedUs)).await;

    host.mesh.set_peers(roster.members());
    host.linked(2).await;
    joiner.linked(1).await;
    // Naming a peer again keeps its link.
    host.mesh.set_peers(roster.members());
    host.send(2, "welcome");
    assert_eq!(joiner.until(1, |_| true).await, Message(Bulk, "welcome".into()));
    assert_eq!(host.mesh.traffic().sent[&party(2)], 14 + 7);

    host.mesh.set_peers([]);
    joiner.until(1, |event| *event == Down(Fault::RefusedUs)).await;
}

#[tokio::test]
async fn a_short_message_overtakes_a_long_one() {
    let (_, mut first, mut second) = pair(&options(), &options()).await;
    first.linked(2).await;
    first.send(2, vec![0; 24 << 20]);
    first.mesh.send(identity(2).public(), Control, "vote".into()).unwrap();
    assert_eq!(second.message(1).await, Message(Control, "vote".into()));
    assert!(matches!(second.message(1).await, Message(Bulk, bytes) if bytes.len() == 24 << 20));
}

#[tokio::test]
async fn what_a_peer_leaves_unread_is_bounded() {
    let (_, mut first, _second) = pair(&options(), &options()).await;
    first.linked(2).await;
    let longest = Bytes::from(vec![0; StandingMesh::MAX_MESSAGE_LEN]);
    (0..6).for_each(|_| first.send(2, longest.clone()));
    assert_eq!(first.until(2, |_| true).await, Down(Fault::NotReading));

    let too_long = vec![0; StandingMesh::MAX_MESSAGE_LEN + 1].into();
    assert_usage!(first.mesh.send(identity(2).public(), Bulk, too_long), MessageTooLong { .. });
}

#[test]
fn a_statement_binds_its_signer_label_and_message() {
    let signature = identity(1).sign_statement("vote", b"yes");
    let verifies = |signer, label, message: &[u8]| {
        identity(signer).public().verifies_statement(label, message, &signature)
    };
    assert!(verifies(1, "vote", b"yes"));
    assert!(!verifies(2, "vote", b"yes") && !verifies(1, "veto", b"yes"));
    assert!(!verifies(1, "vote", b"no") && !verifies(1, "votey", b"es"));
}
