//! The offline phase, which turns oblivious transfers into one shard's [`Material`].

mod generators;
pub(crate) mod material;
mod permute;
mod shuffle;

use std::sync::Arc;
use std::vec::IntoIter;

use futures_util::future::{try_join, try_join_all};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};

use self::generators::{Chosen, Correlations, Drawn, OtGenerators, Sent};
use self::material::{Choosing, Material, Sending};
use self::shuffle::Permuter;
use crate::endpoint::{Comm, Endpoint, Work};
use crate::params::DIGEST_BITS;
use crate::primitives::peqt;
use crate::primitives::rot::{RotReceiver, RotSender};
use crate::{Error, Plan};

pub(crate) type Shards<'a, T> = BoxStream<'a, Result<T, Error>>;
/// A shard's communicator and material.
pub(crate) type Supplied<'a> = (Comm<'a>, Material);
/// For each shard, the work that gives its material.
pub(crate) type Inputs<'a> = Shards<'a, Work<'a, Supplied<'a>>>;

/// The shards draw their OTs in turn, and the rest of their work may overlap.
pub(crate) async fn shards<'a>(
    endpoint: &'a Endpoint,
    plan: &'a Arc<Plan>,
) -> Result<Inputs<'a>, Error> {
    let comms = endpoint.open_shards(plan.shards)?;
    let generators = OtGenerators::start(endpoint, plan).await?;
    let next = move |(generators, mut comms): (OtGenerators<'a>, IntoIter<Comm<'a>>)| async move {
        let Some(comm) = comms.next() else { return Ok(None) };
        let (generators, drawn) = generators.draw(plan).await?;
        let work = async move { make(&comm, plan, drawn).await.map(|made| (comm, made)) };
        Ok(Some((work.boxed(), (generators, comms))))
    };
    Ok(stream::try_unfold((generators, comms.into_iter()), next).boxed())
}

async fn make(comm: &Comm<'_>, plan: &Arc<Plan>, drawn: Correlations) -> Result<Material, Error> {
    let (mut sending, mut choosing) = drawn;
    let me = comm.me;
    let switches = |sender, chooser| plan.demand(sender, chooser).switches;
    let theirs = sending.iter_mut().map(|(&peer, drawn)| drawn.cots.take(switches(me, peer)));
    let theirs: Vec<_> = theirs.collect();
    let ours =
        choosing.iter_mut().map(|(&peer, drawn)| (peer, drawn.cots.take(switches(peer, me))));
    let permuter = Permuter::announce(comm, plan, ours.collect()).await?;

    // Each link carries the masked settings of a permutation first, and then the corrections.
    let listen = async |((peer, drawn), cots): ((usize, Chosen), _)| {
        let settings = comm.receive(peer, switches(me, peer).div_ceil(8)).await?;
        let len = peqt::corrections_len(plan.demand(peer, me).tests, plan.label_bits);
        let (corrections, plan) = (comm.receive(peer, len).await?, plan.clone());
        let made = comm.work(move || make_choosing(&plan, [me, peer], drawn, &corrections)).await;
        Ok::<_, Error>(((peer, made), (peer, (cots, settings))))
    };
    let speak = async |(peer, drawn): (usize, Sent)| {
        let plan = plan.clone();
        let (made, corrections) = comm.work(move || make_sending(&plan, [me, peer], drawn)).await;
        comm.send(peer, corrections).await.map(|()| (peer, made))
    };
    let speaking = try_join_all(sending.into_iter().map(speak));
    let listening = try_join_all(choosing.into_iter().zip(theirs).map(listen));
    let (sending, heard) = try_join(speaking, listening).await?;
    let (choosing, theirs) = heard.into_iter().unzip();

    let shuffle = shuffle::make(comm, plan, permuter, theirs).await?;
    Ok(Material { sending: sending.into_iter().collect(), choosing, shuffle })
}

/// Also gives the corrections of the equality tests.
fn make_sending(plan: &Plan, [me, peer]: [usize; 2], drawn: Sent) -> (Sending, Vec<u8>) {
    let (Drawn { mut cots, voles }, demand) = (drawn, plan.demand(me, peer));
    let (mut tests, mut corrections) = (None, Vec::new());
    if demand.tests > 0 {
        let voles =
            voles.unwrap_or_else(|| cots.take(demand.tests * DIGEST_BITS).into_voles(DIGEST_BITS));
        let for_tests = cots.take(demand.tests * peqt::cots_per_test(plan.label_bits));
        let (sender, message) = peqt::Sender::prepare(for_tests, plan.label_bits);
        (tests, corrections) = (Some((voles, sender)), message);
    }
    let bits = RotSender::new(cots.take(demand.bit_ots), 1);
    (Sending { tests, bits, rows: RotSender::new(cots, 8 * plan.row_ot_len()) }, corrections)
}

fn make_choosing(
    plan: &Plan,
    [me, peer]: [usize; 2],
    drawn: Chosen,
    corrections: &[u8],
) -> Choosing {
    let (Drawn { mut cots, voles }, demand) = (drawn, plan.demand(peer, me));
    let tests = (demand.tests > 0).then(|| {
        let voles =
            voles.unwrap_or_else(|| cots.take(demand.tests * DIGEST_BITS).into_voles(DIGEST_BITS));
        let for_tests = cots.take(demand.tests * peqt::cots_per_test(plan.label_bits));
        (voles, peqt::Receiver::prepare(for_tests, plan.label_bits, corrections))
    });
    let bits = RotReceiver::new(cots.take(demand.bit_ots), 1);
    Choosing { tests, bits, rows: RotReceiver::new(cots, 8 * plan.row_ot_len()) }
}
