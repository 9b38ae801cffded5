//! The generators of correlated OTs, one for each direction with each peer.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use oblivious_transfer::passive::{OFFER_LEN, REVERSAL_COTS, answer_len, reversal_len};
pub(super) use oblivious_transfer::passive::{Receiver as Chooser, Sender};
use oblivious_transfer::{Config, ReceiverCots, ReceiverVoles, SenderCots, SenderVoles};

use crate::secret::fresh_rng;
use crate::session::Lane;
use crate::{Error, Plan};

type Extended<T> = Result<(T, Vec<u8>), oblivious_transfer::Error>;

/// Either end of a generator. Both make the same calls, and one of them writes the messages.
pub(crate) trait End: Send + Sized + 'static {
    type Cots: Send;
    type Voles: Send;
    const COTS: Call<Self, Self::Cots>;
    const VOLES: Call<Self, Self::Voles>;
}

pub(crate) struct Call<E, T> {
    incoming_len: fn(&E, usize) -> usize,
    extend: fn(&mut E, usize, &[u8]) -> Extended<T>,
}

impl End for Sender {
    type Cots = SenderCots;
    type Voles = SenderVoles;
    const COTS: Call<Self, SenderCots> =
        Call { incoming_len: Self::cots_incoming_len, extend: Self::cots };
    const VOLES: Call<Self, SenderVoles> =
        Call { incoming_len: Self::voles_incoming_len, extend: Self::voles };
}

impl End for Chooser {
    type Cots = ReceiverCots;
    type Voles = ReceiverVoles;
    const COTS: Call<Self, ReceiverCots> =
        Call { incoming_len: Self::cots_incoming_len, extend: Self::cots };
    const VOLES: Call<Self, ReceiverVoles> =
        Call { incoming_len: Self::voles_incoming_len, extend: Self::voles };
}

/// One shard's correlations with one peer in one direction.
pub(crate) struct Drawn<E: End> {
    pub(super) cots: E::Cots,
    /// Unless they are to be packed from the COTs.
    pub(super) voles: Option<E::Voles>,
}

/// One shard's correlations with each peer.
pub(crate) struct Ration {
    pub(super) sending: BTreeMap<usize, Drawn<Sender>>,
    pub(super) choosing: BTreeMap<usize, Drawn<Chooser>>,
}

struct Pair {
    peer: usize,
    sender: Box<Sender>,
    chooser: Box<Chooser>,
}

pub(crate) struct Supply<'a> {
    lane: Lane<'a>,
    pairs: Vec<Pair>,
}

impl<'a> Supply<'a> {
    pub(crate) async fn start(lane: Lane<'a>, plan: &Plan) -> Result<Self, Error> {
        let start = async |peer: usize| match lane.me < peer {
            true => start_as_lower(&lane, plan, peer).await,
            false => start_as_higher(&lane, plan, peer).await,
        };
        let pairs = try_join_all(lane.peers().map(start)).await?;
        Ok(Self { lane, pairs })
    }

    /// The correlations of the next shard. Silent ones are expanded only as they are spent.
    pub(crate) async fn draw(&mut self, plan: &Plan) -> Result<Ration, Error> {
        let (lane, me) = (&self.lane, self.lane.me);
        let draw_pair = async |Pair { peer, sender, chooser }| {
            let sending = draw(lane, peer, sender, plan.draw(me, peer));
            let choosing = draw(lane, peer, chooser, plan.draw(peer, me));
            // Both directions share a channel, so the lower party's goes first.
            let ((sender, sending), (chooser, choosing)) = if me < peer {
                (sending.await?, choosing.await?)
            } else {
                let choosing = choosing.await?;
                (sending.await?, choosing)
            };
            Ok::<_, Error>((Pair { peer, sender, chooser }, sending, choosing))
        };
        let mut ration = Ration { sending: BTreeMap::new(), choosing: BTreeMap::new() };
        let drawn =
            try_join_all(std::mem::take(&mut self.pairs).into_iter().map(draw_pair)).await?;
        for (pair, sending, choosing) in drawn {
            ration.sending.insert(pair.peer, sending);
            ration.choosing.insert(pair.peer, choosing);
            self.pairs.push(pair);
        }
        Ok(ration)
    }
}

fn config(lane: &Lane<'_>, plan: &Plan, sender: usize, chooser: usize) -> Config {
    let (run, parties) = (lane.session.network.group().run(), lane.session.parties());
    Config::new(run, parties[sender], parties[chooser], plan.mode(sender, chooser))
}

async fn start_as_lower(lane: &Lane<'_>, plan: &Plan, peer: usize) -> Result<Pair, Error> {
    let (config, back) = (config(lane, plan, lane.me, peer), plan.mode(peer, lane.me));
    let (offered, offer) = lane.work(move || Sender::offer(config, &mut fresh_rng())).await;
    lane.send(peer, offer).await?;
    let answer = lane.receive(peer, answer_len(plan.mode(lane.me, peer))).await?;
    let sender = lane.work(move || offered.finish(&answer).map(Box::new)).await;
    let sender = sender.map_err(|error| lane.malformed(peer, error))?;
    let (sender, cots) = extend(lane, peer, sender, Sender::COTS, REVERSAL_COTS).await?;
    let (chooser, reversal) =
        lane.work(move || Chooser::reversed(cots, back, &mut fresh_rng())).await;
    lane.send(peer, reversal).await?;
    Ok(Pair { peer, sender, chooser: Box::new(chooser) })
}

async fn start_as_higher(lane: &Lane<'_>, plan: &Plan, peer: usize) -> Result<Pair, Error> {
    let (config, back) = (config(lane, plan, peer, lane.me), plan.mode(lane.me, peer));
    let offer = lane.receive(peer, OFFER_LEN).await?;
    let answered = lane.work(move || Chooser::answer(config, &offer, &mut fresh_rng())).await;
    let (chooser, answer) = answered.map_err(|error| lane.malformed(peer, error))?;
    lane.send(peer, answer).await?;
    let (chooser, cots) =
        extend(lane, peer, Box::new(chooser), Chooser::COTS, REVERSAL_COTS).await?;
    let reversal = lane.receive(peer, reversal_len(back)).await?;
    let sender = lane.work(move || Sender::reversed(cots, back, &reversal, &mut fresh_rng())).await;
    let sender = Box::new(sender.map_err(|error| lane.malformed(peer, error))?);
    Ok(Pair { peer, sender, chooser })
}

async fn draw<E: End>(
    lane: &Lane<'_>,
    peer: usize,
    end: Box<E>,
    (cots, voles): (usize, usize),
) -> Result<(Box<E>, Drawn<E>), Error> {
    let (end, cots) = extend(lane, peer, end, E::COTS, cots).await?;
    if voles == 0 {
        return Ok((end, Drawn { cots, voles: None }));
    }
    let (end, voles) = extend(lane, peer, end, E::VOLES, voles).await?;
    Ok((end, Drawn { cots, voles: Some(voles) }))
}

async fn extend<E: End, T: Send + 'static>(
    lane: &Lane<'_>,
    peer: usize,
    mut end: Box<E>,
    call: Call<E, T>,
    count: usize,
) -> Result<(Box<E>, T), Error> {
    let incoming = lane.receive(peer, (call.incoming_len)(&end, count)).await?;
    let (result, end) = lane.work(move || ((call.extend)(&mut end, count, &incoming), end)).await;
    let (batch, outgoing) = result.map_err(|error| lane.malformed(peer, error))?;
    lane.send(peer, outgoing).await?;
    Ok((end, batch))
}
