//! Answering peers. A short request can have a long answer, so each peer has a rate.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::time::Duration;

use super::Replica;
use crate::Error;
use crate::application::Application;
use crate::codec::Digest;
use crate::members::NodeId;
use crate::message::Packet;

/// The bytes a second that one identity is served, whatever becomes of its links.
const RATE: f64 = (32 << 20) as f64;
/// An answer takes no further block once it has this many bytes.
const BATCH_LEN: usize = 2 << 20;

impl<A: Application> Replica<A> {
    /// An honest peer has one request of each kind under way, so a second replaces the first.
    pub(super) fn queue_request(&mut self, from: NodeId, request: Packet) {
        if let Some(peer) = self.peers.get_mut(&from) {
            peer.requests.retain(|other| discriminant(other) != discriminant(&request));
            peer.requests.push_back(request);
        }
    }

    /// Says whether one was due.
    pub(super) fn serve_a_request(&mut self) -> Result<bool, Error> {
        self.served_until.retain(|_, until| *until > self.now);
        let waiting = self.peers.iter().filter(|(_, peer)| !peer.requests.is_empty());
        let next = waiting.map(|(&id, _)| (self.served_until.get(&id).copied(), id)).min();
        let Some((_, to)) = next.filter(|(until, _)| until.is_none_or(|it| self.is_due(it))) else {
            return Ok(false);
        };
        let queued = self.outbox.len();
        match self.peers.get_mut(&to).and_then(|peer| peer.requests.pop_front()) {
            Some(Packet::Hello(members, _)) => self.serve_history(to, &members),
            Some(Packet::GetTransactions(digests)) => self.serve_transactions(to, digests),
            Some(Packet::Fetch(height, count)) => self.serve_blocks(to, height, count as usize)?,
            Some(Packet::GetHeader(height)) => self.serve_header(to, height)?,
            _ => {}
        }
        let len: usize = self.outbox[queued..].iter().map(|sent| sent.bytes.len()).sum();
        self.charge(to, len);
        Ok(true)
    }

    fn charge(&mut self, peer: NodeId, len: usize) {
        *self.served_until.entry(peer).or_insert(self.now) +=
            Duration::from_secs_f64(len as f64 / RATE);
    }

    fn serve_history(&mut self, to: NodeId, members: &Digest) {
        let handovers = self.handovers().iter().map(|handover| &handover.certified);
        let mut headers = self.tip.certified.iter().chain(handovers);
        let proof = headers.find(|certified| certified.header.members == *members).cloned();
        self.tell(to, &Packet::History(self.progress(), proof));
    }

    fn serve_transactions(&mut self, to: NodeId, digests: Vec<Digest>) {
        for digest in BTreeSet::from_iter(digests) {
            if let Some(signed) = self.find_transaction(&digest) {
                self.tell(to, &Packet::Transaction(self.height(), signed.envelope()));
            }
        }
        self.tell(to, &Packet::Served);
    }

    fn serve_blocks(
        &mut self,
        to: NodeId,
        theirs: Option<u64>,
        handovers: usize,
    ) -> Result<(), Error> {
        let (mut blocks, mut len) = (Vec::new(), 0);
        for height in theirs.into_iter().flat_map(|theirs| theirs..self.height()) {
            let Some((block, block_len)) = self.store.blocks.get(height + 1)? else { break };
            blocks.push(block);
            len += block_len;
            if len >= BATCH_LEN {
                break;
            }
        }
        let answer = match self.store.snapshot_height() {
            _ if !blocks.is_empty() => Packet::Blocks(blocks),
            Some(height) if theirs < Some(height) => {
                match self.handovers().get(handovers).filter(|next| next.height() <= height.max(1))
                {
                    Some(handover) => Packet::Handover(handover.clone()),
                    None => self.store.snapshot()?.map_or(Packet::Nothing, Packet::Snapshot),
                }
            }
            _ => Packet::Nothing,
        };
        self.tell(to, &answer);
        Ok(())
    }

    fn serve_header(&mut self, to: NodeId, height: u64) -> Result<(), Error> {
        if let Some((block, len)) = self.store.blocks.get(height)? {
            self.charge(to, len);
            self.tell(to, &Packet::Header(block.certified));
        }
        Ok(())
    }
}
