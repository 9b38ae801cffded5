//! `pk` after the membership tests: each earlier party obliviously keeps or erases each encrypted
//! row, and then the ciphertexts are mixed down to the leader.

use std::sync::Arc;

use futures_util::future::{try_join, try_join_all};
use lattice_core::sample::AesPrg;
use lattice_net::Bytes;
use rayon::prelude::*;

use super::elgamal::{JointKey, Keys, POINT_LEN, Points, SecretKey, embed};
use super::{Matches, Shard};
use crate::bits::{gather, xor, xor_chosen_into, xor_into};
use crate::secret::{Secret, fresh_rng};
use crate::session::Lane;
use crate::waksman::random_order;
use crate::{Error, Plan};

/// So that a run shows progress, and a failed one stops working soon.
const ROWS_PER_JOB: usize = 2048;
const NOT_A_POINT: &str = "it sent bytes that encode no point";

pub(super) async fn exchange_keys(lane: &Lane<'_>, plan: &Plan) -> Result<Arc<Keys>, Error> {
    let points = plan.points_per_row();
    let generate = move || {
        let (secret, mut public) = (SecretKey::generate(points), vec![0; points * POINT_LEN]);
        secret.public().encode(&mut public);
        (secret, Bytes::from(public))
    };
    let (secret, public) = lane.work(generate).await;
    let mut publics = vec![public.clone(); plan.parties()];
    try_join_all(lane.peers().map(|peer| lane.send(peer, public.clone()))).await?;
    for peer in lane.peers() {
        publics[peer] = lane.receive(peer, public.len()).await?;
    }
    let combine = move || {
        let (mut joint, mut previous) = (Vec::new(), None);
        for (party, public) in publics.iter().enumerate() {
            let mut sum = Points::decode(public).ok_or(party)?;
            previous.iter().for_each(|previous| sum.add(previous));
            joint.push(JointKey::new(&sum));
            previous = Some(sum);
        }
        Ok(Arc::new(Keys { secret, joint }))
    };
    lane.work(combine).await.map_err(|party| lane.malformed(party, NOT_A_POINT))
}

/// The shuffled rows, at the leader.
pub(super) async fn run(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    mut matches: Matches,
) -> Result<Secret, Error> {
    let (me, plan) = (lane.me, shard.plan());
    let (len, row_len) = (plan.row_ot_len(), plan.row_len());
    let later =
        matches.split_off(&me).into_iter().map(|(block, bits)| pick(lane, shard, block, bits));
    let (_, block) = try_join(try_join_all(later), offer_block(lane, shard, matches)).await?;

    let later = match plan.rows_from(me + 1) * len {
        0 => Bytes::new(),
        len => lane.receive(me + 1, len).await?,
    };
    if me == 0 {
        let decrypt = |keys: &Keys, ciphertext: &[u8], row: &mut [u8], _: &mut AesPrg| {
            let mut points = Points::decode(ciphertext)?;
            keys.secret.strip(&mut points);
            points.extract(row);
            Some(())
        };
        return map_rows(lane, shard, (1, later), [len, row_len], decrypt).await;
    }
    let is_rerandomised = is_rerandomised(lane);
    let pass_on = move |keys: &Keys, ciphertext: &[u8], out: &mut [u8], rng: &mut AesPrg| {
        let mut points = Points::decode(ciphertext)?;
        keys.secret.strip(&mut points);
        if is_rerandomised {
            points.add(&keys.joint[me - 1].encrypt_nothing(rng));
        }
        points.encode(out);
        Some(())
    };
    let own = map_rows(lane, shard, (0, block), [len; 2], pass_on).await?;
    let later = map_rows(lane, shard, (me + 1, later), [len; 2], pass_on).await?;
    let rows = plan.rows_from(me);
    let order = lane.work(move || random_order(rows)).await;
    #[cfg(test)]
    let order = lane.session.probe.order(order);
    let mix = move || gather(&Secret::concat(&[&own, &later]), len, &order).to_vec();
    lane.send(me - 1, lane.work(mix).await).await.map(|()| Secret::default())
}

#[cfg(not(test))]
fn is_rerandomised(_: &Lane<'_>) -> bool {
    true
}

#[cfg(test)]
fn is_rerandomised(lane: &Lane<'_>) -> bool {
    lane.session.probe.rerandomises()
}

/// Our block, encrypted, once every earlier party has erased the rows that it holds.
async fn offer_block(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    matches: Matches,
) -> Result<Bytes, Error> {
    let (me, plan) = (lane.me, shard.plan());
    let (len, bins) = (plan.row_ot_len(), plan.bins(me));
    let rows = Bytes::from_owner(lane.work_on(shard, Shard::rows).await);
    let encrypt = |_: &Keys, row: &[u8], ciphertext: &mut [u8], _: &mut AesPrg| {
        embed(row, ciphertext);
        Some(())
    };
    let mut block =
        Bytes::from_owner(map_rows(lane, shard, (me, rows), [plan.row_len(), len], encrypt).await?);
    // Each bin has an encryption of nothing of its own. A shared one would show the matches.
    let both = move |keys: &Keys, ciphertext: &[u8], out: &mut [u8], rng: &mut AesPrg| {
        let (mut kept, erased) = (Points::decode(ciphertext)?, keys.joint[me].encrypt_nothing(rng));
        kept.add(&erased);
        kept.encode(&mut out[..len]);
        erased.encode(&mut out[len..]);
        Some(())
    };
    for (peer, bits) in matches.into_iter().rev() {
        let pairs = map_rows(lane, shard, (peer + 1, block), [len, 2 * len], both).await?;
        #[cfg(test)]
        lane.session.probe.offered(peer, &pairs);
        let masked_bits = lane.receive(peer, bins / 8).await?;
        let offer = move |shard: &Shard| {
            let every_other =
                |first| (0..bins as u32).map(|bin| 2 * bin + first).collect::<Vec<_>>();
            let [kept, erased] = [0, 1].map(|first| gather(&pairs, len, &every_other(first)));
            let gaps = Secret::from(xor(&kept, &erased));
            let offers = &shard.material.sending[&peer].rows;
            // The peer's OT opens the kept row only if its bit equals ours.
            let mut first = xor(&kept, &offers.zeros);
            xor_chosen_into(&mut first, &Secret::from(xor(&bits, &masked_bits)), &gaps);
            first.extend(offers.mask(&(0..bins), &gaps));
            first
        };
        lane.send(peer, lane.work_on(shard, offer).await).await?;
        block = lane.receive(peer, bins * len).await?;
    }
    Ok(block)
}

/// Takes one ciphertext of each pair that a later party offers, and returns it rerandomised.
async fn pick(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    block: usize,
    bits: Secret,
) -> Result<(), Error> {
    let (len, bins) = (shard.plan().row_ot_len(), shard.plan().bins(block));
    lane.send(block, shard.material.choosing[&block].rows.mask(&(0..bins), &bits)).await?;
    let offer = lane.receive(block, 2 * bins * len).await?;
    let open = move |shard: &Shard| {
        let (picks, (first, gaps)) =
            (&shard.material.choosing[&block].rows, offer.split_at(bins * len));
        let mut picked = picks.chosen.clone();
        xor_into(&mut picked, first);
        xor_chosen_into(&mut picked, &picks.choices, gaps);
        picked
    };
    let picked = Bytes::from_owner(lane.work_on(shard, open).await);
    let is_rerandomised = is_rerandomised(lane);
    let rerandomise = move |keys: &Keys, ciphertext: &[u8], out: &mut [u8], rng: &mut AesPrg| {
        let mut points = Points::decode(ciphertext)?;
        if is_rerandomised {
            points.add(&keys.joint[block].encrypt_nothing(rng));
        }
        points.encode(out);
        Some(())
    };
    let fresh = map_rows(lane, shard, (block, picked), [len; 2], rerandomise).await?;
    lane.send(block, fresh.to_vec()).await
}

/// Maps rows of one length to rows of another on all workers, and blames their source for a failure.
async fn map_rows(
    lane: &Lane<'_>,
    shard: &Arc<Shard>,
    (source, rows): (usize, Bytes),
    [from_len, to_len]: [usize; 2],
    map: impl Fn(&Keys, &[u8], &mut [u8], &mut AesPrg) -> Option<()> + Copy + Send + Sync + 'static,
) -> Result<Secret, Error> {
    let mut mapped = Secret::with_capacity(rows.len() / from_len * to_len);
    for part in rows.chunks(ROWS_PER_JOB * from_len) {
        let part = rows.slice_ref(part);
        let job = move |shard: &Shard| {
            let (keys, mut out) = (shard.keys(), Secret::zeroed(part.len() / from_len * to_len));
            let rows = part.par_chunks(from_len).zip(out.par_chunks_mut(to_len)).with_min_len(32);
            rows.try_for_each_init(fresh_rng, |rng, (from, to)| map(keys, from, to, rng))?;
            Some(out)
        };
        let out = lane.work_on(shard, job).await;
        mapped.extend_from_slice(&out.ok_or_else(|| lane.malformed(source, NOT_A_POINT))?);
    }
    Ok(mapped)
}

impl Shard {
    pub(crate) fn keys(&self) -> &Keys {
        self.run.keys.as_ref().expect("this variant exchanges keys")
    }
}
