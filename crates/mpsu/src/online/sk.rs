//! `sk` after the membership tests: shares of each row times its keep bit.

use futures_util::future::{try_join, try_join_all};
use lattice_core::SecretVec;

use super::{Matches, Shard, ShardComm, keep};
use crate::Error;
use crate::primitives::bits::{xor_chosen_into, xor_into};

/// Our block under the earlier parties' entry masks.
pub(super) async fn erase(comm: &ShardComm<'_>, matches: Matches) -> Result<SecretVec, Error> {
    let mut keep = keep::bits(comm, matches).await?;
    let own_keep = keep.remove(&comm.me);
    let share_later = keep.into_iter().map(|(block, keep)| share_block(comm, block, keep));
    let collect_own = async {
        match own_keep {
            Some(keep) => collect_block(comm, keep).await,
            None => Ok(SecretVec::default()),
        }
    };
    Ok(try_join(try_join_all(share_later), collect_own).await?.1)
}

/// Multiplies our share of a later block's keep bits into its rows, and hands its owner the
/// result under our entry mask.
async fn share_block(comm: &ShardComm<'_>, block: usize, keep: SecretVec) -> Result<(), Error> {
    let (me, plan) = (comm.me, comm.shard.plan());
    let ots = 0..plan.bins(block);
    comm.send(block, comm.shard.material.choosing[&block].rows.mask(&ots, &keep)).await?;
    let masked_rows = comm.receive(block, ots.len() * plan.row_len()).await?;
    let share = move |shard: &Shard| {
        let entry_masks = &shard.material.shuffle.entry_masks;
        let mut share = entry_masks[shard.plan().block_bytes(me + 1, block)].to_vec();
        shard.material.choosing[&block].rows.add_share(&ots, &keep, &masked_rows, &mut share);
        share
    };
    comm.send(block, comm.on_shard(share).await).await
}

/// Our rows that are kept and zeros for the others, under the earlier parties' entry masks.
async fn collect_block(comm: &ShardComm<'_>, keep: SecretVec) -> Result<SecretVec, Error> {
    let (me, bins) = (comm.me, comm.shard.table.len());
    let offer = move |shard: &Shard| {
        let rows = shard.rows();
        let mask = |peer| shard.material.sending[&peer].rows.mask(&(0..bins), &rows);
        let mut block = SecretVec::zeroed(rows.len());
        xor_chosen_into(&mut block, &keep, &rows);
        ((0..me).map(mask).collect::<Vec<_>>(), block)
    };
    let (offers, mut block) = comm.on_shard(offer).await;
    for (peer, offer) in offers.into_iter().enumerate() {
        comm.send(peer, offer).await?;
    }
    let mut answers = Vec::new();
    for peer in 0..me {
        answers.push((comm.receive(peer, bins / 8).await?, comm.receive(peer, block.len()).await?));
    }
    let collect = move |shard: &Shard| {
        for (peer, (masked_keep, share)) in answers.iter().enumerate() {
            shard.material.sending[&peer].rows.add_share(&(0..bins), masked_keep, &mut block);
            xor_into(&mut block, share);
        }
        block
    };
    Ok(comm.on_shard(collect).await)
}
