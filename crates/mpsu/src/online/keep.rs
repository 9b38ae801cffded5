//! The keep bit of each bin, shared among its owner and all earlier parties: none of those holds
//! its item.
//!
//! A block's bit starts as the outcome of its test at the leader. Step `i` multiplies in the test
//! at party `i`, for all later blocks at once. That takes one product of bits for each pair of an
//! old share and a new one, in which the later party chooses.

use std::collections::BTreeMap;

use lattice_core::SecretVec;

use super::{Matches, ShardComm};
use crate::Error;
use crate::primitives::bits::xor_and_into;
use crate::primitives::rot::Cursor;

/// For each block from ours upwards, our share of its keep bits.
pub(super) type Keep = BTreeMap<usize, SecretVec>;

pub(super) async fn bits(comm: &ShardComm<'_>, mut absent: Matches) -> Result<Keep, Error> {
    let (me, plan, material) = (comm.me, comm.shard.plan(), &comm.shard.material);
    let parties = plan.parties();
    for (_, share) in absent.range_mut(..me) {
        share.iter_mut().for_each(|bits| *bits = !*bits);
    }
    let mut keep: Keep = match me {
        0 => absent.clone(),
        _ => [(me, absent[&0].clone())].into(),
    };
    let mut cursors = vec![Cursor::default(); parties];
    for step in 1..parties - 1 {
        let blocks = (step + 1..parties).filter(|&block| me <= step || me == block);
        let zeros = |block| (block, SecretVec::zeroed(plan.bins(block) / 8));
        let mut next: Keep = blocks.map(zeros).collect();
        if me > step {
            let own = next.get_mut(&me).expect("our block is a later one");
            xor_and_into(own, &keep[&me], &absent[&step]);
        }
        let mut pending = Vec::new();
        for peer in comm.peers() {
            let mut message = Vec::new();
            let mut products = Vec::new();
            for (block, factor) in self::products(me, peer, step, parties, &keep, &absent) {
                let ots = cursors[peer].next(8 * factor.len());
                message.extend(match me < peer {
                    true => material.sending[&peer].bits.mask(&ots, factor),
                    false => material.choosing[&peer].bits.mask(&ots, factor),
                });
                products.push((block, factor, ots));
            }
            pending.push((peer, message.len(), products));
            comm.send(peer, message).await?;
        }
        for (peer, len, products) in pending {
            let mut message = comm.receive(peer, len).await?;
            for (block, factor, ots) in products {
                let theirs = message.split_to(factor.len());
                let share = next.get_mut(&block).expect("we have a share in each of our products");
                match me < peer {
                    true => material.sending[&peer].bits.add_share(&ots, &theirs, share),
                    false => material.choosing[&peer].bits.add_share(&ots, factor, &theirs, share),
                }
            }
        }
        keep.append(&mut next);
    }
    // Both ends could use an OT twice and still agree, so nothing else would show it.
    debug_assert!(comm.peers().all(|peer| {
        cursors[peer].next(0).start == plan.demand(me.min(peer), me.max(peer)).bit_ots
    }));
    Ok(keep)
}

/// The block and our factor of each product with one peer in one step, in the order of the blocks.
fn products<'a>(
    me: usize,
    peer: usize,
    step: usize,
    parties: usize,
    keep: &'a Keep,
    absent: &'a Matches,
) -> impl Iterator<Item = (usize, &'a [u8])> {
    let (lower, higher) = (me.min(peer), me.max(peer));
    let blocks = match () {
        () if higher == step => step + 1..parties,
        () if lower <= step && step < higher => higher..higher + 1,
        () => 0..0,
    };
    blocks.map(move |block| {
        let factor = match () {
            () if me == step => &absent[&block],
            () if me == block && peer != step => &absent[&step],
            () => &keep[&block],
        };
        (block, &factor[..])
    })
}
