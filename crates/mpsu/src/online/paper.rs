//! `sk-paper` after the membership tests: a match drowns the tagged row in random masks, and then
//! every party shuffles all rows.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use lattice_core::rand_core::Rng;
use lattice_net::Bytes;

use super::{Matches, Shard, derive};
use crate::bits::{xor_chosen_into, xor_into};
use crate::multiply::Cursor;
use crate::secret::{Secret, fresh_rng};
use crate::session::Lane;
use crate::{Error, Plan};

/// The test of a block at an earlier party, whose outcome multiplies one mask from each masker.
#[derive(Clone, Copy)]
struct Test {
    holder: usize,
    block: usize,
}

impl Test {
    /// The tests for which a party draws a mask. Were one left out, the two parties of a test and
    /// the leader could recognise the masked row.
    fn masked_by(masker: usize, plan: &Plan) -> impl Iterator<Item = Self> + use<> {
        let blocks = if masker == 0 { 0..0 } else { masker..plan.parties() };
        blocks.flat_map(|block| (0..block).map(move |holder| Self { holder, block }))
    }

    /// Those of them in which a party has a share, each with its OTs.
    fn between(masker: usize, chooser: usize, plan: &Plan) -> Vec<(Self, Range<usize>)> {
        let mut cursor = Cursor::default();
        let shared = Self::masked_by(masker, plan).filter(|test| test.partner(chooser).is_some());
        shared.map(|test| (test, cursor.next(plan.bins(test.block)))).collect()
    }

    fn partner(self, party: usize) -> Option<usize> {
        [self.holder, self.block].contains(&party).then(|| self.holder + self.block - party)
    }

    fn share(self, party: usize, matches: &Matches) -> &[u8] {
        &matches[&(self.holder + self.block - party)]
    }
}

/// The shuffled rows whose tags are right, and zeros for the others, at the leader.
pub(super) async fn run(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    matches: Matches,
) -> Result<Secret, Error> {
    let (me, plan) = (lane.me, shard.plan());
    let (last, len) = (plan.parties() - 1, plan.rows_from(0) * plan.row_len());
    let mut rows = masked_share(lane, shard, Arc::new(matches)).await?;
    if me == 0 {
        rows = add_received(lane, rows, 1..last + 1).await?;
        #[cfg(test)]
        lane.session.probe.entered(&rows);
    } else {
        lane.send(0, rows.to_vec()).await?;
        rows = add_received(lane, Secret::zeroed(len), me - 1..me).await?;
    }
    let mixed = lane.work_on(shard, move |shard| shard.mix(&rows)).await;
    lane.send(if me == last { 0 } else { me + 1 }, mixed).await?;
    let exit_mask = &shard.material.shuffle.exit_mask;
    if me == 0 {
        let rows = add_received(lane, exit_mask.clone(), 1..last + 1).await?;
        #[cfg(test)]
        lane.session.probe.opened(&rows);
        return Ok(lane.work_on(shard, move |shard| shard.clear_untagged(rows)).await);
    }
    if me < last {
        lane.send(0, exit_mask.to_vec()).await?;
    }
    Ok(Secret::default())
}

async fn add_received(
    lane: &Lane<'_>,
    mut rows: Secret,
    peers: Range<usize>,
) -> Result<Secret, Error> {
    for peer in peers {
        let more = lane.receive(peer, rows.len()).await?;
        let add = move || {
            xor_into(&mut rows, &more);
            rows
        };
        rows = lane.work(add).await;
    }
    Ok(rows)
}

/// Our share of all rows after the multi-party secret-shared random OT, under our entry mask.
async fn masked_share(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    matches: Arc<Matches>,
) -> Result<Secret, Error> {
    let (me, plan) = (lane.me, shard.plan());
    let ours = matches.clone();
    let (mut share, messages) =
        lane.work_on(shard, move |shard| shard.offer_masks(me, &ours)).await;
    for (peer, message) in messages {
        lane.send(peer, message).await?;
    }
    for peer in lane.peers() {
        let masks_len = plan.demand(peer, me).row_ots * plan.row_len();
        let mut masks = lane.receive(peer, masks_len + plan.demand(me, peer).row_ots / 8).await?;
        let (bits, matches) = (masks.split_off(masks_len), matches.clone());
        let add = move |shard: &Shard| {
            shard.add_products([me, peer], &matches, [masks, bits], &mut share);
            share
        };
        share = lane.work_on(shard, add).await;
    }
    Ok(share)
}

impl Shard {
    /// Our share so far, and for each peer our masks and then our bits, both under their OTs.
    fn offer_masks(&self, me: usize, matches: &Matches) -> (Secret, BTreeMap<usize, Vec<u8>>) {
        let plan = self.plan();
        let mut share = self.material.shuffle.entry_masks.clone();
        xor_into(&mut share[plan.block_bytes(0, me)], &self.tagged_rows());
        let mut messages: BTreeMap<_, _> = matches.keys().map(|&peer| (peer, Vec::new())).collect();
        let mut cursors = vec![Cursor::default(); plan.parties()];
        for test in Test::masked_by(me, plan) {
            let block = &mut share[plan.block_bytes(0, test.block)];
            let masks = Secret::random(block.len());
            #[cfg(test)]
            let masks = self.run.probe.drowning((test.holder, test.block), masks);
            for chooser in [test.holder, test.block] {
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
            for (test, ots) in Test::between(masker, me, plan) {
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
        for (test, ots) in Test::between(peer, me, plan) {
            let block = &mut share[plan.block_bytes(0, test.block)];
            let (picks, masks) = (&self.material.choosing[&peer].rows, masks.split_to(block.len()));
            picks.add_share(&ots, test.share(me, matches), &masks, block);
        }
        for (test, ots) in Test::between(me, peer, plan) {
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
    fn tagged_rows(&self) -> Secret {
        let (mut rows, mut rng) = (self.rows(), fresh_rng());
        self.each_tag(&mut rows, |row, tag| match row[0] {
            0 => rng.fill_bytes(row),
            _ => row.rchunks_mut(tag.len()).take(1).for_each(|end| end.copy_from_slice(tag)),
        });
        rows
    }

    fn clear_untagged(&self, mut rows: Secret) -> Secret {
        self.each_tag(&mut rows, |row, tag| {
            if !row.ends_with(tag) {
                row.fill(0);
            }
        });
        rows
    }
}
