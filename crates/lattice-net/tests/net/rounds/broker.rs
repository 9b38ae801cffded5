//! A message broker: a transport that shares no code with the mesh, and lets a party cheat.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use lattice_net::{Bytes, Fault, Group, Identity, PartyId, Roster, RunId, Tag, Transport};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::support::{identity, party, roster_at};

pub(super) const RUN: RunId = RunId::from_bytes([7; 32]);
pub(super) const TOPIC: &str = "topic";

static IDENTITIES: LazyLock<Vec<Identity>> = LazyLock::new(|| (1..=8).map(identity).collect());

/// Eight parties, of whom a run takes the first few.
pub(super) static ROSTER: LazyLock<Roster> =
    LazyLock::new(|| roster_at((1..=8).map(|port| ([127, 0, 0, 1], port).into())));

#[derive(Clone)]
pub(super) struct Parcel {
    pub(super) to: u16,
    pub(super) tag: Tag,
    pub(super) bytes: Bytes,
    /// The length that is announced, if that is a lie.
    pub(super) len: Option<usize>,
    /// The time until it is on offer, and the time that fetching it takes.
    pub(super) delay: Duration,
    pub(super) transfer: Duration,
}

impl Parcel {
    /// For round 1.
    pub(super) fn new(to: u16, step: u16, bytes: impl Into<Bytes>) -> Self {
        let (tag, bytes) = (Tag { round: 1, step }, bytes.into());
        Self { to, tag, bytes, len: None, delay: Duration::ZERO, transfer: Duration::ZERO }
    }

    pub(super) fn holding(self, bytes: impl Into<Bytes>) -> Self {
        Self { bytes: bytes.into(), ..self }
    }

    pub(super) fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub(super) fn taking(self, transfer: Duration) -> Self {
        Self { transfer, ..self }
    }
}

/// The topic, the sender, the recipient and the tag.
type Key = (String, u16, u16, Tag);

#[derive(Default)]
struct BrokerState {
    queues: HashMap<Key, VecDeque<(Instant, Parcel)>>,
    dead: BTreeSet<u16>,
    /// Each fetch that was begun, with its sender.
    fetched: Vec<(u16, Parcel)>,
}

#[derive(Clone)]
pub(super) struct Broker {
    count: u16,
    state: watch::Sender<BrokerState>,
}

impl Broker {
    pub(super) fn new(count: u16) -> Self {
        Self { count, state: watch::Sender::default() }
    }

    pub(super) fn port(&self, number: u16) -> Port {
        let (identity, parties) = (&IDENTITIES[party(number).index()], (1..=self.count).map(party));
        let group = Group::new(identity, &ROSTER, parties, RUN).unwrap();
        let tamper = Arc::new(Mutex::new(|parcel| vec![parcel]));
        Port { broker: self.clone(), group, topic: TOPIC, tamper }
    }

    pub(super) fn send(&self, from: u16, parcel: Parcel) {
        self.send_on(TOPIC, from, parcel);
    }

    fn send_on(&self, topic: &str, from: u16, parcel: Parcel) {
        self.state.send_modify(|state| {
            if !state.dead.contains(&from) {
                let key = (topic.to_owned(), from, parcel.to, parcel.tag);
                let due = Instant::now() + parcel.delay;
                state.queues.entry(key).or_default().push_back((due, parcel));
            }
        });
    }

    /// What it sent before still arrives.
    pub(super) fn kill(&self, number: u16) {
        self.state.send_modify(|state| state.dead.extend([number]));
    }

    /// The sender and the length of each message of a step that a party began to fetch.
    pub(super) fn fetched(&self, by: u16, step: u16) -> Vec<(u16, usize)> {
        let state = self.state.borrow();
        let fetched = state.fetched.iter().filter(|(_, p)| p.to == by && p.tag.step == step);
        fetched.map(|(from, parcel)| (*from, parcel.bytes.len())).collect()
    }
}

type Tamper = dyn FnMut(Parcel) -> Vec<Parcel> + Send;

/// One party's end of one topic.
#[derive(Clone)]
pub(super) struct Port {
    broker: Broker,
    group: Group,
    topic: &'static str,
    tamper: Arc<Mutex<Tamper>>,
}

impl Port {
    pub(super) fn on(&self, topic: &'static str) -> Self {
        Self { topic, ..self.clone() }
    }

    /// Sends what `tamper` makes of each message, instead of the message.
    pub(super) fn tampered(
        self,
        tamper: impl FnMut(Parcel) -> Vec<Parcel> + Send + 'static,
    ) -> Self {
        Self { tamper: Arc::new(Mutex::new(tamper)), ..self }
    }

    fn key(&self, from: PartyId, tag: Tag) -> Key {
        (self.topic.to_owned(), from.number(), self.group.me().number(), tag)
    }
}

impl Transport for Port {
    fn group(&self) -> &Group {
        &self.group
    }

    fn name(&self) -> &str {
        self.topic
    }

    fn post(&self, to: PartyId, tag: Tag, message: Bytes, _: Instant) {
        let parcel = Parcel { tag, ..Parcel::new(to.number(), 0, message) };
        for parcel in self.tamper.lock().unwrap()(parcel) {
            self.broker.send_on(self.topic, self.group.me().number(), parcel);
        }
    }

    async fn arrival(&self, from: PartyId, tag: Tag) -> Result<usize, Fault> {
        let (key, mut changes) = (self.key(from, tag), self.broker.state.subscribe());
        let front = |state: &BrokerState| state.queues.get(&key).and_then(VecDeque::front).cloned();
        let known =
            |state: &BrokerState| front(state).is_some() || state.dead.contains(&from.number());
        let (due, parcel) = front(&changes.wait_for(known).await.unwrap()).ok_or(Fault::Closed)?;
        if due > Instant::now() {
            sleep_until(due).await;
        }
        Ok(parcel.len.unwrap_or(parcel.bytes.len()))
    }

    async fn fetch(&self, from: PartyId, tag: Tag, _: usize) -> Result<Bytes, Fault> {
        let mut taken = None;
        self.broker.state.send_if_modified(|state| {
            let (_, parcel) =
                state.queues.get_mut(&self.key(from, tag)).unwrap().pop_front().unwrap();
            state.fetched.push((from.number(), parcel.clone()));
            taken = Some(parcel);
            false
        });
        // In pieces, so that a transfer moves only while somebody waits for it.
        let Parcel { bytes, transfer, .. } = taken.unwrap();
        for _ in 0..if transfer.is_zero() { 0 } else { 4 } {
            sleep(transfer / 4).await;
        }
        Ok(bytes)
    }
}
