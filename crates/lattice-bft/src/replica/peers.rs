//! The links, what we know of each peer, and its messages that came too early.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use lattice_net::{Bytes, Fault, LinkEvent, TrafficClass};
use tracing::debug;

use super::history::History;
use super::{Event, Replica};
use crate::Error;
use crate::application::Application;
use crate::block::MAX_BLOCK_LEN;
use crate::codec::{Codec, Digest};
use crate::members::NodeId;
use crate::message::{Packet, Progress, Transmission};

/// What one peer can make us hold for later heights. Beyond it, its oldest messages go.
const MOST_HELD_BYTES: usize = 2 * MAX_BLOCK_LEN;
/// What a held message counts for at least, which bounds their number.
const LEAST_HELD_LEN: usize = 16 << 10;
/// The most bytes in one of the application's own messages.
const MAX_MESSAGE_LEN: usize = 16 << 20;

pub(super) enum Input {
    Link(LinkEvent),
    /// A packet that was held, with the length of its encoding.
    Held(Box<Packet>, usize),
}

/// A peer that has a link. All of this is forgotten with the link.
#[derive(Default)]
pub(super) struct Peer {
    pub(super) progress: Progress,
    pub(super) history: History,
    /// Its height when it was linked, which is what catching up aims for.
    pub(super) first_height: u64,
    /// The name and both values of the first setting in which it differs as a founder.
    pub(super) difference: Option<[String; 3]>,
    pub(super) is_difference_told: bool,
    /// Its requests that we have yet to answer.
    pub(super) requests: VecDeque<Packet>,
    /// When we asked it for transactions that are yet to come, and for which.
    pub(super) owed: Option<(Duration, BTreeSet<Digest>)>,
    /// Its answer to our `Fetch` is yet to come. We take none that we did not ask for.
    pub(super) owes_blocks: bool,
    /// It is left alone for a while after an answer that was of no use.
    pub(super) rests_until: Duration,
    /// When we last asked it for blocks. Peers take turns, so that a slow one cannot hold us back.
    pub(super) asked_at: Duration,
    /// Each with the height that we must reach first, and its size.
    held: VecDeque<(u64, Box<Packet>, usize)>,
    held_bytes: usize,
}

impl<A: Application> Replica<A> {
    /// Sends a message outside the log, of at most 16 MiB.
    ///
    /// Messages to one peer keep their order. Those that find no link, or are under way when it
    /// breaks, are lost: send again what still matters on [`Event::Linked`].
    ///
    /// # Panics
    /// If the message is longer.
    pub fn send(&mut self, to: NodeId, message: impl Into<Bytes>) {
        let bytes = message.into();
        assert!(bytes.len() <= MAX_MESSAGE_LEN, "a message has at most 16 MiB");
        if self.is_linked(to) {
            self.outbox.push(Transmission { to, class: TrafficClass::Bulk, bytes });
        }
    }

    /// Whether there is a link to this peer.
    pub fn is_linked(&self, peer: NodeId) -> bool {
        self.peers.contains_key(&peer)
    }

    pub(super) fn linked_members(&self) -> impl Iterator<Item = &Peer> + Clone {
        self.members().ids().iter().filter_map(|id| self.peers.get(id))
    }

    /// Whether it keeps another log than ours.
    pub(super) fn is_foreign(&self, peer: &Peer) -> bool {
        self.chain().zip(peer.progress.chain).is_some_and(|(ours, theirs)| ours != theirs)
    }

    pub(super) fn tell(&mut self, to: NodeId, packet: &Packet) {
        let (class, bytes) = (packet.class(), packet.encode().into());
        self.outbox.push(Transmission { to, class, bytes });
    }

    pub(super) fn tell_all(&mut self, packet: &Packet) {
        let (class, bytes) = (packet.class(), Bytes::from(packet.encode()));
        let copies = self.peers.keys().map(|&to| Transmission { to, class, bytes: bytes.clone() });
        self.outbox.extend(copies);
    }

    pub(super) fn progress(&self) -> Progress {
        Progress {
            chain: self.chain(),
            height: self.height(),
            hash: (self.height() > 0).then_some(self.tip.hash),
            voting: self.may_vote(),
            started: self.undecided.is_some(),
        }
    }

    pub(super) fn announce(&mut self) {
        let progress = self.progress();
        if std::mem::replace(&mut self.announced, progress) != progress {
            self.tell_all(&Packet::Progress(progress));
        }
    }

    pub(super) fn handle(&mut self, from: NodeId, input: Input) -> Result<(), Error> {
        match input {
            Input::Link(LinkEvent::Up) if self.is_peer(from) => {
                self.unlink(from);
                self.peers.insert(from, Peer::default());
                self.events.push_back(Event::Linked(from));
                self.ask_for_history(from);
                self.resend_round(from);
                self.resend_offers(from);
            }
            Input::Link(LinkEvent::Down(fault)) => {
                self.unlink(from);
                if let Fault::Mismatch { field: name, ours, theirs } = fault {
                    self.events.push_back(Event::Mismatch { peer: from, name, ours, theirs });
                }
            }
            _ if !self.is_linked(from) => {}
            Input::Link(LinkEvent::Up) => {}
            Input::Link(LinkEvent::Message(TrafficClass::Bulk, bytes)) => {
                self.events.push_back(Event::Message { from, bytes });
            }
            Input::Link(LinkEvent::Message(_, bytes)) => match Packet::decode(&bytes) {
                Ok(packet) => return self.dispatch(from, packet, bytes.len()),
                Err(error) => debug!(peer = ?from, %error, "a message was dropped"),
            },
            Input::Held(packet, len) => return self.dispatch(from, *packet, len),
        }
        Ok(())
    }

    pub(super) fn unlink(&mut self, id: NodeId) {
        if self.peers.remove(&id).is_some() {
            self.events.push_back(Event::Unlinked(id));
        }
    }

    fn dispatch(&mut self, from: NodeId, packet: Packet, len: usize) -> Result<(), Error> {
        let is_foreign = self.peers.get(&from).is_none_or(|peer| self.is_foreign(peer));
        if let Some(height) = self.must_wait_for(&packet).filter(|_| !is_foreign) {
            self.hold(from, height, packet, len);
            return Ok(());
        }
        let is_asked = self.peers.get(&from).is_some_and(|peer| peer.owes_blocks);
        match packet {
            Packet::Hello(members, settings) => {
                self.compare_settings(from, &settings);
                self.queue_request(from, Packet::Hello(members, Vec::new()));
            }
            Packet::History(progress, proof) => self.learn_history(from, progress, proof.as_ref()),
            Packet::Progress(progress) => self.learn_progress(from, progress),
            _ if is_foreign => {}
            Packet::GetTransactions(_) | Packet::Fetch(..) | Packet::GetHeader(_) => {
                self.queue_request(from, packet)
            }
            _ if self.is_retired => {}
            Packet::Consensus(gossip) => self.hear(from, gossip)?,
            Packet::Transaction(_, envelope) => self.admit(envelope),
            Packet::Offer(_, digests) => self.consider_offer(from, digests),
            Packet::Served => drop(self.peers.entry(from).and_modify(|peer| peer.owed = None)),
            Packet::Blocks(_) | Packet::Handover(_) | Packet::Snapshot(_) if !is_asked => {}
            Packet::Blocks(blocks) => self.take_blocks(from, blocks),
            Packet::Handover(handover) => self.take_handover(from, &handover)?,
            Packet::Snapshot(snapshot) => self.take_snapshot(from, &snapshot)?,
            Packet::Nothing => self.end_request(from, false),
            Packet::Header(theirs) => self.compare(theirs)?,
        }
        Ok(())
    }

    /// The height after which this packet can be handled, if it cannot be now.
    fn must_wait_for(&self, packet: &Packet) -> Option<u64> {
        let (height, is_ready) = match packet {
            Packet::Consensus(gossip) => (gossip.height().checked_sub(1)?, self.may_vote()),
            Packet::Transaction(height, _) | Packet::Offer(height, _) => (*height, true),
            _ => return None,
        };
        (height > self.height() || (height == self.height() && !is_ready)).then_some(height)
    }

    fn hold(&mut self, from: NodeId, height: u64, packet: Packet, len: usize) {
        let Some(peer) = self.peers.get_mut(&from) else { return };
        let len = len.max(LEAST_HELD_LEN);
        peer.held.push_back((height, Box::new(packet), len));
        peer.held_bytes += len;
        while peer.held_bytes > MOST_HELD_BYTES {
            peer.held_bytes -= peer.held.pop_front().map_or(0, |(_, _, len)| len);
        }
    }

    /// Puts the held packets whose height has come before all that arrived after them.
    pub(super) fn release_held(&mut self) {
        let reached = self.tip.height;
        for (&from, peer) in &mut self.peers {
            let (due, early): (VecDeque<_>, _) =
                peer.held.drain(..).partition(|(height, ..)| *height <= reached);
            peer.held = early;
            for (_, packet, len) in due.into_iter().rev() {
                peer.held_bytes -= len;
                self.inbox.push_front((from, Input::Held(packet, len)));
            }
        }
    }

    #[cfg(test)]
    pub(crate) fn held_bytes(&self) -> usize {
        self.peers.values().map(|peer| peer.held_bytes).sum()
    }
}
