//! `sk` after the membership tests: each row times its keep bit, and the shuffle down to the leader.

use std::sync::Arc;

use futures_util::future::try_join_all;

use super::{Matches, Shard, keep};
use crate::Error;
use crate::bits::{gather, xor, xor_chosen_into, xor_into};
use crate::secret::Secret;
use crate::session::Lane;

/// The shuffled rows, at the leader.
pub(super) async fn run(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    matches: Matches,
) -> Result<Secret, Error> {
    let (me, plan) = (lane.me, shard.plan());
    let mut keep = keep::bits(lane, shard, matches).await?;
    let own_keep = keep.remove(&me);
    let share_later = keep.into_iter().map(|(block, keep)| share_block(lane, shard, block, keep));
    let collect_own = async {
        match own_keep {
            Some(keep) => collect_block(lane, shard, keep).await,
            None => Ok(Secret::default()),
        }
    };
    let (_, block) = futures_util::future::try_join(try_join_all(share_later), collect_own).await?;
    #[cfg(test)]
    lane.session.probe.entered(&block);

    let later = match plan.rows_from(me + 1) * plan.row_len() {
        0 => Default::default(),
        len => lane.receive(me + 1, len).await?,
    };
    if me == 0 {
        let open = move |shard: &Shard| xor(&later, &shard.material.shuffle.exit_mask).into();
        return Ok(lane.work_on(shard, open).await);
    }
    let mixed =
        lane.work_on(shard, move |shard| shard.mix(&Secret::concat(&[&block, &later]))).await;
    lane.send(me - 1, mixed).await.map(|()| Secret::default())
}

/// Multiplies our share of a later block's keep bits into its rows, and hands its owner the
/// result under our entry mask.
async fn share_block(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    block: usize,
    keep: Secret,
) -> Result<(), Error> {
    let (me, plan) = (lane.me, shard.plan());
    let ots = 0..plan.bins(block);
    lane.send(block, shard.material.choosing[&block].rows.mask(&ots, &keep)).await?;
    let masked_rows = lane.receive(block, ots.len() * plan.row_len()).await?;
    let share = move |shard: &Shard| {
        let entry_masks = &shard.material.shuffle.entry_masks;
        let mut share = entry_masks[shard.plan().block_bytes(me + 1, block)].to_vec();
        shard.material.choosing[&block].rows.add_share(&ots, &keep, &masked_rows, &mut share);
        share
    };
    lane.send(block, lane.work_on(shard, share).await).await
}

/// Our rows that are kept and zeros for the others, under the earlier parties' entry masks.
async fn collect_block(lane: &Lane<'_>, shard: &Arc<Shard>, keep: Secret) -> Result<Secret, Error> {
    let (me, bins) = (lane.me, shard.table.len());
    let offer = move |shard: &Shard| {
        let rows = shard.rows();
        let mask = |peer| shard.material.sending[&peer].rows.mask(&(0..bins), &rows);
        let mut block = Secret::zeroed(rows.len());
        xor_chosen_into(&mut block, &keep, &rows);
        ((0..me).map(mask).collect::<Vec<_>>(), block)
    };
    let (offers, mut block) = lane.work_on(shard, offer).await;
    for (peer, offer) in offers.into_iter().enumerate() {
        lane.send(peer, offer).await?;
    }
    let mut answers = Vec::new();
    for peer in 0..me {
        answers.push((lane.receive(peer, bins / 8).await?, lane.receive(peer, block.len()).await?));
    }
    let collect = move |shard: &Shard| {
        for (peer, (masked_keep, share)) in answers.iter().enumerate() {
            shard.material.sending[&peer].rows.add_share(&(0..bins), masked_keep, &mut block);
            xor_into(&mut block, share);
        }
        block
    };
    Ok(lane.work_on(shard, collect).await)
}

impl Shard {
    /// Our turn in the shuffle.
    pub(super) fn mix(&self, rows: &[u8]) -> Vec<u8> {
        let shuffle = &self.material.shuffle;
        xor(&gather(rows, self.plan().row_len(), &shuffle.order), &shuffle.correction)
    }
}
