//! The batch membership test: shares of whether each of an asker's bins holds a holder's item.
//!
//! A VOLE for each bin is an oblivious function, which the asker learns at its own item only. The
//! holder stores the bin's label under that function at each of its items that could be in the bin.
//! So the asker recovers the label if the item is there, and random bits if not.

use std::sync::Arc;

use oblivious_transfer::{ReceiverVoles, SenderVoles};

use super::{Shard, derive};
use crate::bits::{field, low_bits, pack_fields, warm};
use crate::okvs::Okvs;
use crate::secret::Secret;
use crate::session::Lane;
use crate::shard::{DIGEST_BITS, Entry};
use crate::{Error, equal};

pub(super) async fn test(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    peer: usize,
) -> Result<Secret, Error> {
    if lane.me < peer { hold(lane, shard, peer).await } else { ask(lane, shard, peer).await }
}

async fn hold(lane: &Lane<'_>, shard: &Arc<Shard>, asker: usize) -> Result<Secret, Error> {
    let (me, plan) = (lane.me, shard.plan());
    let (bins, label_bits) = (plan.bins(asker), plan.label_bits);
    let offsets = lane.receive(asker, bins * plan.vole_bits(asker) / 8).await?;
    let store = lane.work_on(shard, move |shard| shard.store(me, asker, &offsets)).await?;
    lane.send(asker, store).await?;
    let query = lane.receive(asker, equal::query_len(bins, label_bits)).await?;
    let reply = move |shard: &Shard| shard.as_holder(asker).1.reply(label_bits, &query);
    let (outcomes, reply) = lane.work_on(shard, reply).await;
    #[cfg(test)]
    let (outcomes, reply) = lane.session.probe.replying(outcomes, reply);
    lane.send(asker, reply).await.map(|()| outcomes)
}

async fn ask(lane: &Lane<'_>, shard: &Arc<Shard>, holder: usize) -> Result<Secret, Error> {
    let (me, plan) = (lane.me, shard.plan());
    let (bins, label_bits) = (plan.bins(me), plan.label_bits);
    let (keys, offsets) = lane.work_on(shard, move |shard| shard.offsets(holder)).await;
    lane.send(holder, offsets).await?;
    let store = lane.receive(holder, (plan.cells(holder) * label_bits).div_ceil(8)).await?;
    let query = move |shard: &Shard| {
        let (voles, tests) = shard.as_asker(holder);
        let mut guesses = shard.okvs(holder, me).decode(&store, &keys);
        guesses.iter_mut().zip(voles.hashes().iter()).for_each(|(guess, hash)| *guess ^= hash);
        tests.query(label_bits, &guesses)
    };
    lane.send(holder, lane.work_on(shard, query).await).await?;
    let reply = lane.receive(holder, equal::reply_len(bins, label_bits)).await?;
    Ok(lane.work_on(shard, move |shard| shard.as_asker(holder).1.finish(label_bits, &reply)).await)
}

fn key(digest: u128, bin: usize) -> u128 {
    digest | (bin as u128) << DIGEST_BITS
}

impl Shard {
    fn as_holder(&self, asker: usize) -> &(SenderVoles, equal::Holder) {
        self.material.sending[&asker].tests.as_ref().expect("each later party asks us")
    }

    fn as_asker(&self, holder: usize) -> &(ReceiverVoles, equal::Asker) {
        self.material.choosing[&holder].tests.as_ref().expect("we ask each earlier party")
    }

    fn okvs(&self, holder: usize, asker: usize) -> Okvs {
        let salt = derive(&self.run.salt, "key-value store", &[self.index, holder, asker]);
        Okvs::new(&salt, self.plan().cells(holder), self.plan().label_bits)
    }

    /// Each bin's key, and the offsets that move the VOLEs' random points to our digests.
    fn offsets(&self, holder: usize) -> (Secret<u128>, Vec<u8>) {
        let voles = &self.as_asker(holder).0;
        let mut keys = Secret::<u128>::random(voles.len());
        warm(self.entries());
        for (bin, (slot, entry)) in keys.iter_mut().zip(self.bins()).enumerate() {
            *slot = key(entry.map_or(*slot & low_bits(DIGEST_BITS), Entry::digest), bin);
        }
        let offset = |(key, scalar): (&u128, &u128)| key & low_bits(DIGEST_BITS) ^ scalar;
        let offsets =
            pack_fields(keys.iter().zip(voles.scalars()).map(offset), voles.scalar_bits());
        (keys, offsets)
    }

    fn store(&self, me: usize, asker: usize, offsets: &[u8]) -> Result<Vec<u8>, Error> {
        let ((voles, tests), label_bits) = (self.as_holder(asker), self.plan().label_bits);
        let count = 3 * self.entries().len();
        let [mut keys, mut points, mut values] = [(); 3].map(|()| Secret::<u128>::zeroed(count));
        let mut bins = Secret::<u32>::zeroed(count);
        warm(offsets);
        for (index, entry) in self.entries().iter().enumerate() {
            for (at, bin) in (3 * index..).zip(entry.bins(voles.len())) {
                bins[at] = bin.into();
                keys[at] = key(entry.digest(), bin.into());
                points[at] = entry.digest() ^ field(offsets, voles.scalar_bits(), bin.into());
            }
        }
        warm(voles.keys());
        voles.hash_at(&bins, &points, &mut values);
        warm(&tests.labels);
        for (value, &bin) in values.iter_mut().zip(bins.iter()) {
            *value ^= tests.label(label_bits, bin as usize);
        }
        self.okvs(me, asker).encode(&keys, &values)
    }
}
