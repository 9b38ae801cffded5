//! The keep bit of each bin, shared among its owner and all earlier parties: none of those holds
//! its item.
//!
//! A block's bit starts as the outcome of its test at the leader. Step `i` multiplies in the test
//! at party `i`, for all later blocks at once. That takes one product of bits for each pair of an
//! old share and a new one, in which the later party chooses.

use std::collections::BTreeMap;

use super::{Matches, Shard};
use crate::Error;
use crate::bits::xor_and_into;
use crate::multiply::Cursor;
use crate::secret::Secret;
use crate::session::Lane;

/// For each block from ours upwards, our share of its keep bits.
pub(super) type Keep = BTreeMap<usize, Secret>;

/// Our factor in one product with a peer.
struct Product<'a> {
    block: usize,
    factor: &'a [u8],
}

pub(super) async fn bits(
    lane: &Lane<'_>,
    shard: &Shard,
    mut absent: Matches,
) -> Result<Keep, Error> {
    let (me, parties) = (lane.me, shard.plan().parties());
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
        let zeros = |block| (block, Secret::zeroed(shard.plan().bins(block) / 8));
        let mut next: Keep = blocks.map(zeros).collect();
        if me > step {
            let own = next.get_mut(&me).expect("our block is a later one");
            xor_and_into(own, &keep[&me], &absent[&step]);
        }
        let mut pending = Vec::new();
        for peer in lane.peers() {
            let mut message = Vec::new();
            let mut products = Vec::new();
            for product in self::products(me, peer, step, parties, &keep, &absent) {
                let ots = cursors[peer].next(8 * product.factor.len());
                message.extend(match me < peer {
                    true => shard.material.sending[&peer].bits.mask(&ots, product.factor),
                    false => shard.material.choosing[&peer].bits.mask(&ots, product.factor),
                });
                products.push((product, ots));
            }
            pending.push((peer, message.len(), products));
            lane.send(peer, message).await?;
        }
        for (peer, len, products) in pending {
            let mut message = lane.receive(peer, len).await?;
            for (Product { block, factor }, ots) in products {
                let theirs = message.split_to(factor.len());
                let share = next.get_mut(&block).expect("we have a share in each of our products");
                match me < peer {
                    true => shard.material.sending[&peer].bits.add_share(&ots, &theirs, share),
                    false => {
                        shard.material.choosing[&peer].bits.add_share(&ots, factor, &theirs, share)
                    }
                }
            }
        }
        keep.append(&mut next);
    }
    // Both ends could use an OT twice and still agree, so nothing else would show it.
    debug_assert!(lane.peers().all(|peer| {
        cursors[peer].next(0).start == shard.plan().demand(me.min(peer), me.max(peer)).bit_ots
    }));
    Ok(keep)
}

/// The products between us and one peer in one step, in the order of their blocks.
fn products<'a>(
    me: usize,
    peer: usize,
    step: usize,
    parties: usize,
    keep: &'a Keep,
    absent: &'a Matches,
) -> impl Iterator<Item = Product<'a>> {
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
        Product { block, factor }
    })
}
