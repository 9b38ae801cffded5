//! Fetching the blocks, handovers and snapshots that we missed, and noticing a fork.

use std::collections::VecDeque;
use std::time::Duration;

use tracing::{debug, info};

use super::chain::Tip;
use super::{Event, Replica};
use crate::Error;
use crate::application::Application;
use crate::block::{DecidedBlock, Snapshot};
use crate::header::CertifiedHeader;
use crate::light::Handover;
use crate::members::NodeId;
use crate::message::{Packet, Progress};
use crate::store::Fork;

/// Further behind than this, we do not expect to decide a block from its votes.
const NEAR: u64 = 4;

#[derive(Default)]
pub(super) struct Fetching {
    /// Whom we have asked, and until when we wait.
    request: Option<(NodeId, Duration)>,
    /// Not yet verified, each with its sender.
    blocks: VecDeque<(NodeId, DecidedBlock)>,
    /// The height at which we saw a peer ahead, and when.
    behind_since: Option<(u64, Duration)>,
    /// The requests in a row that ran out of time. Each doubles the next one's.
    timeouts: u32,
    /// The height at which we were first offered a snapshot only a little ahead, and when.
    near_snapshot: Option<(u64, Duration)>,
}

impl<A: Application> Replica<A> {
    pub(super) fn fetch_if_behind(&mut self) {
        if let Some((asked, deadline)) = self.fetching.request {
            if self.is_linked(asked) && !self.is_due(deadline) {
                return;
            }
            self.fetching.timeouts = (self.fetching.timeouts + 1).min(3);
            self.fetching.request = None;
            return self.wake_now();
        }
        let Some(chain) = self.chain_to_follow() else { return };
        let ours = self.chain().map(|_| self.height());
        let ahead = self.peers.iter().filter(|(_, peer)| {
            peer.progress.chain == Some(chain)
                && Some(peer.progress.height) > ours
                && !peer.owes_blocks
        });
        let now = self.now;
        let best = ahead.min_by_key(|(_, peer)| (peer.rests_until.max(now), peer.asked_at));
        let Some((&id, peer)) = best else { return };
        let (lead, rests_until) = (peer.progress.height - self.height(), peer.rests_until);

        let since = match self.fetching.behind_since {
            Some((height, since)) if height == self.height() => since,
            _ => self.fetching.behind_since.insert((self.height(), now)).1,
        };
        // Someone is always the first to decide, and the votes for that are about to reach us.
        let expects_votes = self.undecided.is_some() && lead <= NEAR && !self.is_proposer_absent();
        let grace = self.after_long_transactions(since + self.config.round_timeout / 8);
        if self.is_due(rests_until.max(if expects_votes { grace } else { since })) {
            let held = self.store.handovers().iter().filter(|handover| handover.chain() == chain);
            self.tell(id, &Packet::Fetch(ours, held.count() as u32));
            let deadline = now + self.config.round_timeout * (2 << self.fetching.timeouts);
            self.fetching.request = Some((id, deadline));
            self.peers.entry(id).and_modify(|peer| (peer.asked_at, peer.owes_blocks) = (now, true));
            self.is_due(deadline);
        }
    }

    pub(super) fn end_request(&mut self, from: NodeId, was_useful: bool) {
        self.fetching.request.take_if(|(asked, _)| *asked == from);
        let Some(peer) = self.peers.get_mut(&from) else { return };
        peer.owes_blocks = false;
        if was_useful {
            self.fetching.timeouts = 0;
        } else {
            debug!(peer = ?from, "a peer did not deliver");
            peer.rests_until = self.now + self.config.round_timeout;
        }
    }

    pub(super) fn take_blocks(&mut self, from: NodeId, blocks: Vec<DecidedBlock>) {
        let next = self.height() + 1;
        let is_useful = blocks.iter().any(|block| block.certified.header.height == next);
        // We may have decided them in the meantime, and then the peer did nothing wrong.
        let has_moved =
            self.fetching.behind_since.is_some_and(|(height, _)| height < self.height());
        self.end_request(from, is_useful || has_moved);
        if self.chain().is_some() {
            let wanted =
                blocks.into_iter().skip_while(|block| block.certified.header.height < next);
            self.fetching.blocks = wanted.map(|block| (from, block)).collect();
        }
    }

    /// Says whether there was a fetched block.
    pub(super) fn apply_fetched(&mut self) -> Result<bool, Error> {
        let Some((from, block)) = self.fetching.blocks.pop_front() else { return Ok(false) };
        let (header, height) = (&block.certified.header, self.height() + 1);
        let is_certified = header.height == height
            && Some(header.chain()) == self.chain()
            && block.certified.verify(self.members(), &self.keys().verifier()).is_ok();
        let Some(transactions) = block.transactions().filter(|_| is_certified) else {
            self.fetching.blocks.clear();
            self.end_request(from, false);
            return Ok(true);
        };
        if let Some(ours) = self.tip.certified.clone() {
            let is_same_height = ours.header.height == height;
            if header.parent != self.tip.hash || (is_same_height && ours.header != *header) {
                return Err(self.store.save_fork(&Fork { ours, theirs: block.certified }));
            }
        }
        if !(self.follows(header) && self.are_valid(&transactions)) {
            return Err(Error::Diverged { height });
        }
        self.commit(block, &transactions).map(|()| true)
    }

    pub(super) fn take_handover(&mut self, from: NodeId, handover: &Handover) -> Result<(), Error> {
        let (chain, verifier) = (handover.chain(), self.keys().verifier());
        let signers = match self.store.handovers().last().filter(|last| last.chain() == chain) {
            Some(last) => {
                (handover.certified.header.last_handover == last.height()).then(|| last.members())
            }
            // The chain's name is this header's hash, so it vouches for the founders.
            None => (handover.height() == 1).then(|| handover.members()),
        };
        let is_next = Some(chain) == self.chain_to_follow()
            && signers.is_some_and(|signers| handover.verify(signers, &verifier).is_ok());
        self.end_request(from, is_next);
        if is_next { self.store.add_handover(handover) } else { Ok(()) }
    }

    pub(super) fn take_snapshot(&mut self, from: NodeId, snapshot: &Snapshot) -> Result<(), Error> {
        let (height, is_empty) = (snapshot.height(), self.chain().is_none());
        let is_ahead = Some(snapshot.next.header.chain()) == self.chain_to_follow()
            && (is_empty || height > self.height());
        let restored =
            is_ahead.then(|| Tip::restore(snapshot, &self.store, &self.keys().verifier()));
        let restored =
            restored.and_then(Result::ok).filter(|_| is_empty || self.may_skip_to(height));
        self.end_request(from, restored.is_some());
        let Some((state, mut tip)) = restored else { return Ok(()) };
        if is_empty && !self.standing.is_founder {
            self.store.set_joining(true)?;
        }
        self.store.install_snapshot(snapshot)?;
        info!(height, chain = %tip.chain, "took a snapshot from a peer");
        (self.state, tip.since) = (state, self.now);
        self.events.push_back(Event::Restored { height });
        self.move_to(tip);
        Ok(())
    }

    /// The application learns things from blocks that a snapshot does not hold, and a corrupt peer
    /// can make a true snapshot at any height. An honest one has the blocks for a short gap, unless
    /// it has just taken a snapshot itself, so the others get some time to deliver them.
    fn may_skip_to(&mut self, height: u64) -> bool {
        let (ours, config) = (self.height(), &self.config);
        self.fetching.near_snapshot.take_if(|(height, _)| *height != ours);
        let (_, since) = *self.fetching.near_snapshot.get_or_insert((ours, self.now));
        height - ours > config.snapshot_interval || self.now >= since + config.round_timeout * 8
    }

    /// A peer that is ahead shows a fork by its next block. This is for the others.
    pub(super) fn look_for_fork(&mut self, from: NodeId, theirs: Progress) {
        let ours = self.store.blocks.hash(theirs.height).filter(|_| theirs.chain == self.chain());
        if ours.is_some() && ours != theirs.hash {
            self.tell(from, &Packet::GetHeader(theirs.height));
        }
    }

    pub(super) fn compare(&mut self, theirs: CertifiedHeader) -> Result<(), Error> {
        let (header, verifier) = (&theirs.header, self.keys().verifier());
        let members = self.store.members_at(header.height);
        let is_fork = Some(header.chain()) == self.chain()
            && self.store.blocks.hash(header.height).is_some_and(|ours| ours != header.hash())
            && members.is_some_and(|members| theirs.verify(members, &verifier).is_ok());
        match is_fork.then(|| self.store.blocks.get(header.height)).transpose()?.flatten() {
            Some((block, _)) => Err(self.store.save_fork(&Fork { ours: block.certified, theirs })),
            None => Ok(()),
        }
    }
}
