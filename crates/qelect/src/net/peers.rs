//! The other validators: the latest note of each kind from each, and who has left its seat.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use lattice_net::{Bytes, Fault, Group, Network, Signature, Tag, Topic, Transport};
use lattice_wire::PartyId;
use tokio::sync::watch;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{Instant, sleep, timeout_at};

use super::checkpoint::{Checkpoint, Position, Signatures};
use super::notes::{Seating, Signal, Welcome};
use super::spool::{digest_of, file_of};
use super::{Error, Settings};
use crate::wire::Digest;

/// How often a lost link is looked at, and a note that a new link may have missed is sent again.
pub(super) const TICK: Duration = Duration::from_millis(200);

/// What one peer has said. A later note takes the place of an earlier one, which bounds memory.
#[derive(Default)]
pub(super) struct Heard {
    /// Its visit, its seating, and since when we know of that visit.
    pub(super) presence: Option<(u64, Seating, Instant)>,
    pub(super) welcome: Option<Box<Welcome>>,
    /// By [`Word`](super::checkpoint::Word).
    pub(super) signed: [Option<(Position, Signature)>; 2],
    pub(super) release: Option<(Position, Signatures)>,
    parcel: Option<(Digest, Bytes)>,
}

/// By party.
type Inboxes = watch::Sender<Vec<Heard>>;

pub(super) struct Peers<'a> {
    pub(super) network: &'a Network,
    /// Our own latest visit to the lobby.
    pub(super) visit: u64,
    notes: Notes,
    inboxes: Inboxes,
    _listeners: JoinSet<()>,
}

/// A topic whose tag never changes is a queue that moves to each new link.
#[derive(Clone)]
struct Notes {
    topic: Topic,
    limit: usize,
    lifetime: Duration,
}

impl Notes {
    fn post(&self, to: PartyId, note: Bytes) {
        self.topic.post(to, Tag::default(), note, Instant::now() + self.lifetime);
    }

    /// `None` for bytes that are no note, and an error if the link is lost.
    async fn next(&self, from: PartyId) -> Result<Option<Signal>, Fault> {
        let len = self.topic.arrival(from, Tag::default()).await?;
        if len > self.limit {
            return Ok(None);
        }
        Ok(Signal::from_bytes(&self.topic.fetch(from, Tag::default(), len).await?).ok())
    }

    async fn listen(self, peer: PartyId, inboxes: Inboxes, messages: PathBuf) {
        // A peer that asked again and again could fill our memory with copies.
        let mut served = HashSet::new();
        loop {
            match self.next(peer).await {
                Ok(Some(Signal::Want(digest))) => {
                    let path = file_of(&messages, &digest);
                    let file = match served.contains(&digest) {
                        true => None,
                        false => spawn_blocking(|| std::fs::read(path).ok()).await.ok().flatten(),
                    };
                    served.extend(file.is_some().then_some(digest));
                    self.post(
                        peer,
                        Signal::Parcel(digest, file.unwrap_or_default().into()).to_bytes(),
                    );
                }
                Ok(Some(note)) => {
                    inboxes.send_modify(|inboxes| inboxes[peer.index()].take_in(note))
                }
                other => {
                    if other.is_err() {
                        served.clear();
                    }
                    inboxes.send_modify(|inboxes| inboxes[peer.index()].presence = None);
                    sleep(TICK).await;
                }
            }
        }
    }
}

impl Heard {
    fn take_in(&mut self, note: Signal) {
        match note {
            Signal::Presence { visit, seating } => {
                let known = self.presence.filter(|&(earlier, ..)| earlier == visit);
                self.presence = Some((visit, seating, known.map_or_else(Instant::now, |k| k.2)));
            }
            Signal::Welcome(welcome) => self.welcome = Some(welcome),
            Signal::Signed(word, at, signature) => {
                self.signed[word as usize] = Some((at, signature))
            }
            Signal::Release(at, signatures) => self.release = Some((at, signatures)),
            Signal::Parcel(digest, broadcast) => self.parcel = Some((digest, broadcast)),
            Signal::Want(_) => {}
        }
    }
}

/// A validator that wants a seat.
pub(super) struct Visitor {
    pub(super) party: PartyId,
    pub(super) visit: u64,
    pub(super) position: Position,
    pub(super) promised: u64,
    pub(super) since: Instant,
}

impl<'a> Peers<'a> {
    pub(super) fn new(
        network: &'a Network,
        settings: &Settings,
        messages: PathBuf,
    ) -> Result<Self, Error> {
        let committee = settings.committee;
        // Above a state with its tickets and records, and a broadcast with a message for each lane.
        let limit_per_lane = (2 << 20) + usize::from(committee.parties()) * (64 << 10);
        let limit = (usize::from(committee.lanes()) + 1) * limit_per_lane;
        let topic = network.topic("qelect notes")?;
        let notes = Notes { topic, limit, lifetime: settings.longest_round() };
        let inboxes = Inboxes::new(committee.members().map(|_| Heard::default()).collect());
        let listen = |peer| notes.clone().listen(peer, inboxes.clone(), messages.clone());
        let listeners = network.group().peers().map(listen).collect();
        Ok(Self { network, visit: 0, notes, inboxes, _listeners: listeners })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = PartyId> + Clone {
        self.network.group().peers()
    }

    pub(super) fn is_linked(&self, peer: PartyId) -> bool {
        self.network.status(peer).is_ok()
    }

    pub(super) fn tell(&self, to: impl IntoIterator<Item = PartyId>, note: &Signal) {
        let (me, note) = (self.network.group().me(), note.to_bytes());
        to.into_iter().filter(|&to| to != me).for_each(|to| self.notes.post(to, note.clone()));
    }

    /// Takes something out of a peer's inbox, without waking anybody.
    pub(super) fn take<T>(
        &self,
        peer: PartyId,
        take: impl FnOnce(&mut Heard) -> Option<T>,
    ) -> Option<T> {
        let mut taken = None;
        self.inboxes.send_if_modified(|inboxes| {
            taken = take(&mut inboxes[peer.index()]);
            false
        });
        taken
    }

    pub(super) fn news(&self) -> News {
        News(self.inboxes.subscribe())
    }

    /// In rising order.
    pub(super) fn visitors(&self) -> Vec<Visitor> {
        let visitor = |party: PartyId| match self.inboxes.borrow()[party.index()].presence? {
            (visit, Seating::Lobby { position, promised }, since) => {
                Some(Visitor { party, visit, position, promised, since })
            }
            (_, Seating::Seated(_), _) => None,
        };
        self.all().filter(|&peer| self.is_linked(peer)).filter_map(visitor).collect()
    }

    /// Whether there is no point in waiting for a peer in the round after this checkpoint.
    pub(super) fn has_left(&self, peer: PartyId, checkpoint: &Checkpoint) -> bool {
        let Some(seat) = checkpoint.seat(peer) else { return true };
        let is_elsewhere = |(visit, seating, _)| match seating {
            Seating::Seated(epoch) if visit == seat.visit => epoch != checkpoint.position.epoch,
            _ => visit > seat.visit,
        };
        let presence = self.inboxes.borrow()[peer.index()].presence;
        !self.is_linked(peer) || presence.is_some_and(is_elsewhere)
    }

    /// Asks one peer for a kept broadcast.
    pub(super) async fn ask(&self, peer: PartyId, digest: Digest, until: Instant) -> Option<Bytes> {
        let mut news = self.news();
        self.tell([peer], &Signal::Want(digest));
        while self.is_linked(peer) && Instant::now() < until {
            let parcel = self.take(peer, |heard| heard.parcel.take_if(|(of, _)| *of == digest));
            if let Some((_, broadcast)) = parcel {
                return (digest_of(&broadcast) == digest).then_some(broadcast);
            }
            news.wait().await;
        }
        None
    }
}

pub(super) struct News(watch::Receiver<Vec<Heard>>);

impl News {
    /// Waits for a note or a lost link since the last call, or for a [`TICK`].
    pub(super) async fn wait(&mut self) {
        let _ = timeout_at(Instant::now() + TICK, self.0.changed()).await;
    }
}

/// A topic among those who have seats. Anybody else fails at once, though its link may be up.
pub(super) struct SeatedTopic<'a> {
    pub(super) topic: Topic,
    pub(super) peers: &'a Peers<'a>,
    pub(super) checkpoint: &'a Checkpoint,
}

impl Transport for SeatedTopic<'_> {
    fn group(&self) -> &Group {
        self.topic.group()
    }

    fn name(&self) -> &str {
        self.topic.name()
    }

    fn post(&self, to: PartyId, tag: Tag, message: Bytes, expires: Instant) {
        if self.checkpoint.seat(to).is_some() {
            self.topic.post(to, tag, message, expires);
        }
    }

    async fn arrival(&self, from: PartyId, tag: Tag) -> Result<usize, Fault> {
        let mut news = self.peers.news();
        let departure = async {
            while !self.peers.has_left(from, self.checkpoint) {
                news.wait().await;
            }
        };
        tokio::select! {
            biased;
            len = self.topic.arrival(from, tag), if self.checkpoint.seat(from).is_some() => len,
            () = departure => Err(self.peers.network.status(from).err().unwrap_or(Fault::Skipped)),
        }
    }

    async fn fetch(&self, from: PartyId, tag: Tag, len: usize) -> Result<Bytes, Fault> {
        self.topic.fetch(from, tag, len).await
    }
}
