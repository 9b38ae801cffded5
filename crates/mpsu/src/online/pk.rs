//! PK-MPSU after the membership tests: each earlier party obliviously keeps or erases each encrypted
//! row, and then the ciphertexts are mixed down to the leader.

use std::sync::Arc;

use futures_util::future::{try_join, try_join_all};
use lattice_core::SecretVec;
use lattice_net::Bytes;
use rayon::prelude::*;

use super::elgamal::{JointKey, KeyRing, POINT_LEN, Points, SecretKey, embed};
use super::{Matches, Shard, ShardComm};
use crate::endpoint::{Comm, Generator};
use crate::primitives::bits::{gather, xor, xor_chosen_into, xor_into};
use crate::primitives::waksman::random_order;
use crate::{Error, Plan};

/// So that a run shows progress, and a failed one stops working soon.
const ROWS_PER_JOB: usize = 2048;
const NOT_A_POINT: &str = "it sent bytes that encode no point";

pub(super) async fn exchange_keys(comm: &Comm<'_>, plan: &Plan) -> Result<Arc<KeyRing>, Error> {
    let (points, mut rng) = (plan.points_per_row(), comm.rng("elgamal key"));
    let generate = move || {
        let (secret, mut public) =
            (SecretKey::generate(points, &mut rng), vec![0; points * POINT_LEN]);
        secret.public().encode(&mut public);
        (secret, Bytes::from(public))
    };
    let (secret, public) = comm.work(generate).await;
    let mut publics = vec![public.clone(); plan.parties()];
    try_join_all(comm.peers().map(|peer| comm.send(peer, public.clone()))).await?;
    for peer in comm.peers() {
        publics[peer] = comm.receive(peer, public.len()).await?;
    }
    let combine = move || {
        let (mut joint, mut previous) = (Vec::new(), None);
        for (party, public) in publics.iter().enumerate() {
            let mut sum = Points::decode(public).ok_or(party)?;
            previous.iter().for_each(|previous| sum.add(previous));
            joint.push(JointKey::new(&sum));
            previous = Some(sum);
        }
        Ok(Arc::new(KeyRing { secret, joint }))
    };
    comm.work(combine).await.map_err(|party| comm.malformed(party, NOT_A_POINT))
}

/// Our block, encrypted, once we have also done our part for every later one.
pub(super) async fn erase(comm: &ShardComm<'_>, mut matches: Matches) -> Result<Bytes, Error> {
    let later = matches.split_off(&comm.me);
    let later = later.into_iter().map(|(block, bits)| pick(comm, block, bits));
    Ok(try_join(try_join_all(later), offer_block(comm, matches)).await?.1)
}

/// A decryption mix from the last party down to the leader, each putting its block in front.
pub(super) async fn shuffle(comm: &ShardComm<'_>, block: Bytes) -> Result<SecretVec, Error> {
    let (me, plan) = (comm.me, comm.shard.plan());
    let (len, row_len) = (plan.row_ot_len(), plan.row_len());
    let later = comm.receive(me + 1, plan.rows_from(me + 1) * len).await?;
    let pass_on = move |keys: &KeyRing, ciphertext: &[u8], out: &mut [u8], rng: &mut Generator| {
        let mut points = Points::decode(ciphertext)?;
        keys.secret.strip(&mut points);
        if me == 0 {
            points.extract(out);
        } else {
            points.add(&keys.joint[me - 1].encrypt_nothing(rng));
            points.encode(out);
        }
        Some(())
    };
    if me == 0 {
        return map_rows(comm, (1, later), [len, row_len], "decrypt", pass_on).await;
    }
    let own = map_rows(comm, (0, block), [len; 2], "rerandomise", pass_on).await?;
    let later = map_rows(comm, (me + 1, later), [len; 2], "rerandomise", pass_on).await?;
    let (rows, mut rng) = (plan.rows_from(me), comm.rng("permutation"));
    let mix = move || {
        gather(&SecretVec::concat(&[&own, &later]), len, &random_order(rows, &mut rng)).to_vec()
    };
    comm.send(me - 1, comm.work(mix).await).await.map(|()| SecretVec::default())
}

/// Our block, encrypted, once every earlier party has erased the rows that it holds.
async fn offer_block(comm: &ShardComm<'_>, matches: Matches) -> Result<Bytes, Error> {
    let (me, plan) = (comm.me, comm.shard.plan());
    let (len, bins) = (plan.row_ot_len(), plan.bins(me));
    let rows = Bytes::from_owner(comm.on_shard(Shard::rows).await);
    let encrypt = |_: &KeyRing, row: &[u8], ciphertext: &mut [u8], _: &mut Generator| {
        embed(row, ciphertext);
        Some(())
    };
    let block = map_rows(comm, (me, rows), [plan.row_len(), len], "embed", encrypt).await?;
    let mut block = Bytes::from_owner(block);
    // Each bin has an encryption of nothing of its own. A shared one would show the matches.
    let both = move |keys: &KeyRing, ciphertext: &[u8], out: &mut [u8], rng: &mut Generator| {
        let (mut kept, erased) = (Points::decode(ciphertext)?, keys.joint[me].encrypt_nothing(rng));
        kept.add(&erased);
        kept.encode(&mut out[..len]);
        erased.encode(&mut out[len..]);
        Some(())
    };
    for (peer, bits) in matches.into_iter().rev() {
        let pairs = map_rows(comm, (peer + 1, block), [len, 2 * len], "encrypt", both).await?;
        let masked_bits = comm.receive(peer, bins / 8).await?;
        let offer = move |shard: &Shard| {
            let every_other =
                |first| (0..bins as u32).map(|bin| 2 * bin + first).collect::<Vec<_>>();
            let [kept, erased] = [0, 1].map(|first| gather(&pairs, len, &every_other(first)));
            let gaps = SecretVec::from(xor(&kept, &erased));
            let offers = &shard.material.sending[&peer].rows;
            // The peer's OT opens the kept row only if its bit equals ours.
            let mut first = xor(&kept, &offers.zeros);
            xor_chosen_into(&mut first, &SecretVec::from(xor(&bits, &masked_bits)), &gaps);
            first.extend(offers.mask(&(0..bins), &gaps));
            first
        };
        comm.send(peer, comm.on_shard(offer).await).await?;
        block = comm.receive(peer, bins * len).await?;
    }
    Ok(block)
}

/// Takes one ciphertext of each pair that a later party offers, and returns it rerandomised.
async fn pick(comm: &ShardComm<'_>, block: usize, bits: SecretVec) -> Result<(), Error> {
    let (len, bins) = (comm.shard.plan().row_ot_len(), comm.shard.plan().bins(block));
    comm.send(block, comm.shard.material.choosing[&block].rows.mask(&(0..bins), &bits)).await?;
    let offer = comm.receive(block, 2 * bins * len).await?;
    let open = move |shard: &Shard| {
        let (picks, (first, gaps)) =
            (&shard.material.choosing[&block].rows, offer.split_at(bins * len));
        let mut picked = picks.chosen.clone();
        xor_into(&mut picked, first);
        xor_chosen_into(&mut picked, &picks.choices, gaps);
        picked
    };
    let picked = Bytes::from_owner(comm.on_shard(open).await);
    let map = move |keys: &KeyRing, ciphertext: &[u8], out: &mut [u8], rng: &mut Generator| {
        let mut points = Points::decode(ciphertext)?;
        points.add(&keys.joint[block].encrypt_nothing(rng));
        points.encode(out);
        Some(())
    };
    let fresh = map_rows(comm, (block, picked), [len; 2], "rerandomise", map).await?;
    comm.send(block, fresh.to_vec()).await
}

/// Maps rows of one length to rows of another on all workers, and blames their source for a failure.
async fn map_rows<F>(
    comm: &ShardComm<'_>,
    (source, rows): (usize, Bytes),
    [from_len, to_len]: [usize; 2],
    purpose: &'static str,
    map: F,
) -> Result<SecretVec, Error>
where
    F: Fn(&KeyRing, &[u8], &mut [u8], &mut Generator) -> Option<()> + Copy + Send + Sync + 'static,
{
    let mut mapped = SecretVec::with_capacity(rows.len() / from_len * to_len);
    for part in rows.chunks(ROWS_PER_JOB * from_len) {
        let (part, randomness) = (rows.slice_ref(part), comm.endpoint.randomness.clone());
        let job = move |shard: &Shard| {
            let keys = shard.run.keys.as_ref().expect("this variant exchanges keys");
            let mut out = SecretVec::zeroed(part.len() / from_len * to_len);
            let rows = part.par_chunks(from_len).zip(out.par_chunks_mut(to_len)).with_min_len(32);
            let rng = || randomness(purpose);
            rows.try_for_each_init(rng, |rng, (from, to)| map(keys, from, to, rng))?;
            Some(out)
        };
        let out = comm.on_shard(job).await;
        mapped.extend_from_slice(&out.ok_or_else(|| comm.malformed(source, NOT_A_POINT))?);
    }
    Ok(mapped)
}
