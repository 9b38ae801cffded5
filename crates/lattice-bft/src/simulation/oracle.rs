//! Judges the replicas by what they send, and by nothing that they keep.

use std::collections::BTreeMap;

use lattice_net::TrafficClass;
use malachitebft_core_consensus::HIDDEN_LOCK_ROUND;

use crate::codec::{Codec, Digest};
use crate::consensus::Turn;
use crate::header::{BlockHash, Phase};
use crate::keys::ChainId;
use crate::members::NodeId;
use crate::message::{Packet, Progress, Transmission};

/// Older heights are forgotten, so that a long run does not grow by what watches it.
const REMEMBERED_HEIGHTS: u64 = 2048;

#[derive(Default)]
pub(super) struct Oracle {
    pub(super) allows_forks: bool,
    blocks: BTreeMap<(u64, ChainId), BlockHash>,
    /// By height, process and turn.
    signed: BTreeMap<(u64, usize, Turn), Digest>,
}

impl Oracle {
    pub(super) fn forget_votes(&mut self, process: usize) {
        self.signed.retain(|(_, signer, _), _| *signer != process);
    }

    pub(super) fn watch(&mut self, process: usize, id: NodeId, sent: &[Transmission]) {
        let copies = sent.chunk_by(|one, next| one.bytes.as_ptr() == next.bytes.as_ptr());
        for first in copies.map(|copies| &copies[0]).filter(|it| it.class == TrafficClass::Control)
        {
            match Packet::decode(&first.bytes).expect("a replica sends what it can read") {
                Packet::Progress(Progress {
                    chain: Some(chain), height, hash: Some(hash), ..
                }) => {
                    let agrees = *self.blocks.entry((height, chain)).or_insert(hash) == hash;
                    assert!(agrees || self.allows_forks, "the log forked at height {height}");
                    self.forget_before(height.saturating_sub(REMEMBERED_HEIGHTS));
                }
                Packet::Consensus(gossip) => {
                    let Some((_, turn, digest)) = gossip.statement().filter(|it| it.0 == id) else {
                        continue;
                    };
                    // From there on a replica also passes on the proposal that it locks, which
                    // may be its twin's.
                    if turn.1 == Phase::Propose && turn.0 >= HIDDEN_LOCK_ROUND {
                        continue;
                    }
                    let height = gossip.height();
                    let earlier = *self.signed.entry((height, process, turn)).or_insert(digest);
                    assert!(
                        earlier == digest,
                        "process {process} signed {turn:?} twice at height {height}"
                    );
                }
                _ => {}
            }
        }
    }

    fn forget_before(&mut self, height: u64) {
        while let Some(oldest) = self.blocks.first_entry().filter(|it| it.key().0 < height) {
            oldest.remove();
        }
        while let Some(oldest) = self.signed.first_entry().filter(|it| it.key().0 < height) {
            oldest.remove();
        }
    }
}
