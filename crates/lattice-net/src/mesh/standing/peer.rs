//! One peer of a standing mesh, and the task that keeps its link up.
//!
//! Both ends call, so that one open firewall is enough and a restarted party need not wait for its
//! peer to notice. The newest connection wins. Crossed calls would end each other, so the end with
//! the higher key holds back.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::join_all;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};
use tracing::debug;

use super::{LinkEvent, Shared, StandingMesh, TrafficClass};
use crate::link::{Link, Mailbox};
use crate::mesh::greet::{Failure, Greeted, HANDSHAKE_TIMEOUT, LONGEST_PAUSE, longer};
use crate::mesh::tls::Connection;
use crate::{Fault, Member, PeerFault, Tag, lock};

const CLASSES: [(TrafficClass, &str); 3] = [
    (TrafficClass::Control, "control"),
    (TrafficClass::Data, "data"),
    (TrafficClass::Bulk, "bulk"),
];
const MOST_UNSENT: usize = 128 << 20;
/// Longer than the other end's longest pause and a handshake.
const HOLD_BACK: Duration = Duration::from_millis(1500);

type Call = Result<Greeted, Failure>;

pub(super) struct Peer {
    member: Mutex<Member>,
    /// Its link, or why it has none.
    link: Mutex<Result<Arc<Linked>, Fault>>,
    calls: mpsc::Sender<Call>,
    leaving: AtomicBool,
}

struct Linked {
    link: Arc<Link>,
    mailboxes: [Mailbox; CLASSES.len()],
    overflowed: tokio::sync::Notify,
}

impl Peer {
    pub(super) fn new(member: &Member) -> (Arc<Self>, mpsc::Receiver<Call>) {
        let (calls, incoming) = mpsc::channel(1);
        let link = Mutex::new(Err(Fault::NotConnected { hint: None }));
        let member = Mutex::new(member.clone());
        (Arc::new(Self { member, link, calls, leaving: AtomicBool::new(false) }), incoming)
    }

    /// A new address is used from the next call on.
    pub(super) fn update(&self, member: &Member) {
        lock(&self.member).clone_from(member);
    }

    pub(super) fn absence(&self) -> Option<PeerFault> {
        let (fault, member) = (lock(&self.link).clone().err()?, lock(&self.member));
        Some(PeerFault { party: member.party, name: member.name.clone(), fault })
    }

    pub(super) fn send(&self, class: TrafficClass, message: Bytes) {
        let Ok(linked) = lock(&self.link).clone() else { return };
        let mailbox = &linked.mailboxes[class as usize];
        if mailbox.substream.unsent() > MOST_UNSENT {
            linked.link.end(Fault::NotReading);
            linked.overflowed.notify_one();
        }
        // A link that has ended says so itself.
        let _ = mailbox.post(Tag::default(), message, None);
    }

    pub(super) async fn called(&self, call: Call) {
        let _ = self.calls.send(call).await;
    }

    pub(super) async fn leave(&self) {
        self.leaving.store(true, Relaxed);
        let linked = lock(&self.link).clone();
        if let Ok(linked) = linked {
            linked.link.leave("");
            let _ = linked.link.ended().await;
        }
    }

    pub(super) async fn keep(
        self: Arc<Self>,
        shared: Arc<Shared>,
        mut calls: mpsc::Receiver<Call>,
    ) {
        let (mut pause, mut newer) = (Duration::ZERO, None);
        while !self.leaving.load(Relaxed) {
            let connection = match newer.take() {
                Some(connection) => connection,
                None => tokio::select! {
                    connection = self.call(&shared, &mut pause) => connection,
                    connection = self.await_call(&shared, &mut calls) => connection,
                },
            };
            let since = Instant::now();
            let fault = tokio::select! {
                fault = self.carry(&shared, connection) => fault,
                // A peer that calls has lost the old connection, whatever our end of it shows.
                connection = self.await_call(&shared, &mut calls) => {
                    newer = Some(connection);
                    Fault::Closed
                }
            };
            *lock(&self.link) = Err(fault.clone());
            self.report(&shared, LinkEvent::Down(fault)).await;
            if since.elapsed() > LONGEST_PAUSE {
                pause = Duration::ZERO;
            }
        }
    }

    async fn call(&self, shared: &Shared, pause: &mut Duration) -> Connection {
        let mut limit = HANDSHAKE_TIMEOUT;
        loop {
            let member = lock(&self.member).clone();
            sleep(if shared.me < member.public { *pause } else { HOLD_BACK }).await;
            *pause = longer(*pause);
            match shared.greeter.call(&member, &mut limit).await {
                Ok((connection, _)) => return connection,
                Err(failure) => self.note(shared, failure.fault).await,
            }
        }
    }

    async fn await_call(&self, shared: &Shared, calls: &mut mpsc::Receiver<Call>) -> Connection {
        loop {
            match calls.recv().await.expect("the peer holds a sender") {
                Ok((connection, _)) => return connection,
                Err(Failure { fault: fault @ Fault::Mismatch { .. }, .. }) => {
                    self.note(shared, fault).await;
                }
                Err(_) => {}
            }
        }
    }

    /// Reports why there is no link, unless that is known.
    async fn note(&self, shared: &Shared, fault: Fault) {
        match &mut *lock(&self.link) {
            Err(known) if *known != fault => *known = fault.clone(),
            _ => return,
        }
        debug!(peer = lock(&self.member).party.number(), cause = %fault, "no link");
        self.report(shared, LinkEvent::Down(fault)).await;
    }

    /// Runs one link until it has ended and its messages have been handed on.
    async fn carry(&self, shared: &Shared, connection: Connection) -> Fault {
        let (options, party) = (&shared.options, lock(&self.member).party);
        let link = Link::new(party, shared.meter.clone());
        let driver = link.clone().drive(connection, options.timeout, options.shape.clone());
        let mailboxes =
            CLASSES.map(|(_, name)| Mailbox::eager(link.open("class", name), options.window));
        let linked = Arc::new(Linked { link, mailboxes, overflowed: Default::default() });
        *lock(&self.link) = Ok(linked.clone());
        let read = async {
            self.report(shared, LinkEvent::Up).await;
            let ends = join_all(CLASSES.map(|(class, _)| self.read(shared, &linked, class))).await;
            // Our own leaving must not be cut short by the peer's answer to it.
            if self.leaving.load(Relaxed) {
                let _ = linked.link.ended().await;
            }
            ends.into_iter().next().unwrap_or(Fault::Closed)
        };
        let drive = async {
            driver.await;
            std::future::pending().await
        };
        tokio::select! {
            fault = read => fault,
            never = drive => never,
            () = linked.overflowed.notified() => Fault::NotReading,
        }
    }

    async fn read(&self, shared: &Shared, linked: &Linked, class: TrafficClass) -> Fault {
        let mailbox = &linked.mailboxes[class as usize];
        loop {
            match mailbox.fetch(Tag::default(), StandingMesh::MAX_MESSAGE_LEN).await {
                Ok(message) => self.report(shared, LinkEvent::Message(class, message)).await,
                Err(fault) => {
                    // The other classes would otherwise keep half a link alive.
                    if fault.is_cheating() || fault == Fault::Skipped {
                        linked.link.end(fault.clone());
                    }
                    return fault;
                }
            }
        }
    }

    async fn report(&self, shared: &Shared, event: LinkEvent) {
        let key = lock(&self.member).public.clone();
        // Nobody listens once the owner is done.
        let _ = shared.events.send((key, event)).await;
    }
}
