//! The multi-party secret-shared random OT (mss-ROT) of `sk-paper`: a match adds random masks to the
//! row, which spoil its tag.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use lattice_core::SecretVec;
use lattice_core::rand_core::Rng;
use lattice_net::Bytes;

use super::shuffle::add_received;
use super::{Matches, Shard, ShardComm, derive};
use crate::endpoint::Generator;
use crate::primitives::bits::{xor_chosen_into, xor_into};
use crate::primitives::rot::Cursor;
use crate::{Error, Plan};

/// The membership test of a block at an earlier party. Its outcome multiplies each masker's mask.
#[derive(Clone, Copy)]
pub(crate) struct Pmt {
    pub(crate) sender: usize,
    pub(crate) block: usize,
}

impl Pmt {
    /// The tests for which a party draws a mask. Were one left out, the two parties of a test and
    /// the leader could recognise the masked row.
    pub(crate) fn masked_by(masker: usize, plan: &Plan) -> impl Iterator<Item = Self> + use<> {
        let blocks = if masker == 0 { 0..0 } else { masker..plan.parties() };
        blocks.flat_map(|block| (0..block).map(move |sender| Self { sender, block }))
    }

    /// Those of them in which a party has a share, each with its OTs.
    fn between(masker: usize, chooser: usize, plan: &Plan) -> Vec<(Self, Range<usize>)> {
        let mut cursor = Cursor::default();
        let shared = Self::masked_by(masker, plan).filter(|test| test.partner(chooser).is_some());
        shared.map(|test| (test, cursor.next(plan.bins(test.block)))).collect()
    }

    fn partner(self, party: usize) -> Option<usize> {
        [self.sender, self.block].contains(&party).then(|| self.sender + self.block - party)
    }

    fn share(self, party: usize, matches: &Matches) -> &[u8] {
        &matches[&(self.sender + self.block - party)]
    }
}

/// All rows under everyone's entry masks, at the leader. The others get none.
pub(super) async fn erase(comm: &ShardComm<'_>, matches: Matches) -> Result<SecretVec, Error> {
    let (me, plan) = (comm.me, comm.shard.plan());
    let matches = Arc::new(matches);
    let (ours, rngs) =
        (matches.clone(), ["empty rows", "mss-rot masks"].map(|name| comm.rng(name)));
    let offer = move |shard: &Shard| shard.offer_masks(me, &ours, rngs);
    let (mut share, messages) = comm.on_shard(offer).await;
    for (peer, message) in messages {
        comm.send(peer, message).await?;
    }
    for peer in comm.peers() {
        let masks_len = plan.demand(peer, me).row_ots * plan.row_len();
        let mut masks = comm.receive(peer, masks_len + plan.demand(me, peer).row_ots / 8).await?;
        let (bits, matches) = (masks.split_off(masks_len), matches.clone());
        let add = move |shard: &Shard| {
            shard.add_products([me, peer], &matches, [masks, bits], &mut share);
            share
        };
        share = comm.on_shard(add).await;
    }
    if me == 0 {
        return add_received(comm, share, 1..plan.parties()).await;
    }
    comm.send(0, share.to_vec()).await.map(|()| SecretVec::default())
}

impl Shard {
    /// Our share so far, and for each peer our masks and then our bits, both under their OTs.
    fn offer_masks(
        &self,
        me: usize,
        matches: &Matches,
        [mut for_rows, mut for_masks]: [Generator; 2],
    ) -> (SecretVec, BTreeMap<usize, Vec<u8>>) {
        let plan = self.plan();
        let mut share = self.material.shuffle.entry_masks.clone();
        xor_into(&mut share[plan.block_bytes(0, me)], &self.tagged_rows(&mut for_rows));
        let mut messages: BTreeMap<_, _> = matches.keys().map(|&peer| (peer, Vec::new())).collect();
        let mut cursors = vec![Cursor::default(); plan.parties()];
        for test in Pmt::masked_by(me, plan) {
            let block = &mut share[plan.block_bytes(0, test.block)];
            let masks = SecretVec::random(block.len(), &mut for_masks);
            for chooser in [test.sender, test.block] {
                match messages.get_mut(&chooser) {
                    Some(message) => {
                        let ots = cursors[chooser].next(plan.bins(test.block));
                        message.extend(self.material.sending[&chooser].rows.mask(&ots, &masks));
                    }
                    None => xor_chosen_into(block, test.share(me, matches), &masks),
                }
            }
        }
        for (&masker, message) in &mut messages {
            let picks = &self.material.choosing[&masker].rows;
            for (test, ots) in Pmt::between(masker, me, plan) {
                message.extend(picks.mask(&ots, test.share(me, matches)));
            }
        }
        (share, messages)
    }

    fn add_products(
        &self,
        [me, peer]: [usize; 2],
        matches: &Matches,
        [mut masks, mut bits]: [Bytes; 2],
        share: &mut [u8],
    ) {
        let plan = self.plan();
        for (test, ots) in Pmt::between(peer, me, plan) {
            let block = &mut share[plan.block_bytes(0, test.block)];
            let (picks, masks) = (&self.material.choosing[&peer].rows, masks.split_to(block.len()));
            picks.add_share(&ots, test.share(me, matches), &masks, block);
        }
        for (test, ots) in Pmt::between(me, peer, plan) {
            let block = &mut share[plan.block_bytes(0, test.block)];
            self.material.sending[&peer].rows.add_share(&ots, &bits.split_to(ots.len() / 8), block);
        }
    }

    /// Calls `visit` with each row and the tag that it should end with.
    pub(crate) fn each_tag(&self, rows: &mut [u8], mut visit: impl FnMut(&mut [u8], &[u8])) {
        let (key, row_len) = (derive(&self.run.salt, "tags", &[]), self.plan().row_len());
        let tag_len = self.plan().tag_len;
        for row in rows.chunks_mut(row_len) {
            let hash = blake3::keyed_hash(&key, &row[..row_len - tag_len]);
            visit(row, &hash.as_bytes()[..tag_len]);
        }
    }

    /// Our block, with random bits for the empty bins.
    fn tagged_rows(&self, rng: &mut Generator) -> SecretVec {
        let mut rows = self.rows();
        self.each_tag(&mut rows, |row, tag| match row[0] {
            0 => rng.fill_bytes(row),
            _ => row.rchunks_mut(tag.len()).take(1).for_each(|end| end.copy_from_slice(tag)),
        });
        rows
    }

    pub(super) fn clear_untagged(&self, rows: &mut [u8]) {
        self.each_tag(rows, |row, tag| {
            if !row.ends_with(tag) {
                row.fill(0);
            }
        });
    }
}
