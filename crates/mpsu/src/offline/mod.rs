//! The offline phase, which turns oblivious transfers into one shard's [`Material`].

mod permute;
mod shuffle;
mod supply;

use std::sync::Arc;

use futures_util::future::{try_join, try_join_all};
use lattice_net::Bytes;

use self::shuffle::Permuter;
use self::supply::{Chooser, Drawn, Sender};
pub(crate) use self::supply::{Ration, Supply};
use crate::material::{Choosing, Material, Sending};
use crate::multiply::{Offers, Picks};
use crate::session::Lane;
use crate::shard::DIGEST_BITS;
use crate::{Error, Plan, equal};

pub(crate) async fn make(
    lane: &Lane<'_>,
    plan: &Arc<Plan>,
    ration: Ration,
) -> Result<Material, Error> {
    let Ration { mut sending, mut choosing } = ration;
    let me = lane.me;
    let theirs = sending.iter_mut();
    let theirs =
        theirs.map(|(&peer, drawn)| (peer, drawn.cots.take(plan.demand(me, peer).switches)));
    let theirs: Vec<_> = theirs.collect();
    let ours = choosing.iter_mut();
    let ours = ours.map(|(&peer, drawn)| (peer, drawn.cots.take(plan.demand(peer, me).switches)));
    let permuter = Permuter::announce(lane, plan, ours.collect()).await?;

    // Each link carries the masked settings of a permutation first, and then the corrections.
    let listen = async |((peer, drawn), (_, cots)): ((usize, Drawn<Chooser>), (usize, _))| {
        let settings = lane.receive(peer, plan.demand(me, peer).switches.div_ceil(8)).await?;
        let len = equal::corrections_len(plan.demand(peer, me).tests, plan.label_bits);
        let (corrections, plan) = (lane.receive(peer, len).await?, plan.clone());
        let made = lane.work(move || make_choosing(&plan, peer, me, drawn, &corrections)).await;
        Ok::<_, Error>(((peer, made), (peer, (cots, settings))))
    };
    let speak = async |(peer, drawn): (usize, Drawn<Sender>)| {
        let plan = plan.clone();
        let (made, corrections) = lane.work(move || make_sending(&plan, me, peer, drawn)).await;
        lane.send(peer, corrections).await.map(|()| (peer, made))
    };
    let speaking = try_join_all(sending.into_iter().map(speak));
    let listening = try_join_all(choosing.into_iter().zip(theirs).map(listen));
    let (sending, heard) = try_join(speaking, listening).await?;
    let (choosing, theirs) = heard.into_iter().unzip();

    let shuffle = shuffle::make(lane, plan, permuter, theirs).await?;
    Ok(Material { sending: sending.into_iter().collect(), choosing, shuffle })
}

/// Also gives the corrections of the equality tests.
fn make_sending(plan: &Plan, me: usize, peer: usize, drawn: Drawn<Sender>) -> (Sending, Vec<u8>) {
    let (Drawn { mut cots, voles }, demand) = (drawn, plan.demand(me, peer));
    let (mut tests, mut corrections) = (None, Vec::new());
    if demand.tests > 0 {
        let voles =
            voles.unwrap_or_else(|| cots.take(demand.tests * DIGEST_BITS).into_voles(DIGEST_BITS));
        let for_tests = cots.take(demand.tests * equal::cots_per_test(plan.label_bits));
        let (holder, message) = equal::Holder::prepare(for_tests, plan.label_bits);
        (tests, corrections) = (Some((voles, holder)), message);
    }
    let bits = Offers::new(cots.take(demand.bit_ots), 1);
    (Sending { tests, bits, rows: Offers::new(cots, 8 * plan.row_ot_len()) }, corrections)
}

fn make_choosing(
    plan: &Plan,
    peer: usize,
    me: usize,
    drawn: Drawn<Chooser>,
    corrections: &Bytes,
) -> Choosing {
    let (Drawn { mut cots, voles }, demand) = (drawn, plan.demand(peer, me));
    let tests = (demand.tests > 0).then(|| {
        let voles =
            voles.unwrap_or_else(|| cots.take(demand.tests * DIGEST_BITS).into_voles(DIGEST_BITS));
        let for_tests = cots.take(demand.tests * equal::cots_per_test(plan.label_bits));
        (voles, equal::Asker::prepare(for_tests, plan.label_bits, corrections))
    });
    let bits = Picks::new(cots.take(demand.bit_ots), 1);
    Choosing { tests, bits, rows: Picks::new(cots, 8 * plan.row_ot_len()) }
}
