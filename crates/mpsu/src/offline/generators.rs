//! The generators of correlated OTs, one for each direction with each peer.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use oblivious_transfer::passive::{OFFER_LEN, REVERSAL_COTS, answer_len, reversal_len};
use oblivious_transfer::passive::{Receiver as Chooser, Sender};
use oblivious_transfer::{Config, ReceiverCots, ReceiverVoles, SenderCots, SenderVoles};

use crate::endpoint::{Comm, Endpoint, PhaseName};
use crate::{Error, Plan};

/// One shard's correlations with one peer in one direction.
pub(super) struct Drawn<C, V> {
    pub(super) cots: C,
    /// Unless they are to be packed from the COTs.
    pub(super) voles: Option<V>,
}

pub(super) type Sent = Drawn<SenderCots, SenderVoles>;
pub(super) type Chosen = Drawn<ReceiverCots, ReceiverVoles>;

/// Either end of a generator makes the same calls, and one of them writes the messages.
struct Call<E, T>(fn(&E, usize) -> usize, fn(&mut E, usize, &[u8]) -> Extended<T>);
type Extended<T> = Result<(T, Vec<u8>), oblivious_transfer::Error>;

const SEND_COTS: Call<Sender, SenderCots> = Call(Sender::cots_incoming_len, Sender::cots);
const SEND_VOLES: Call<Sender, SenderVoles> = Call(Sender::voles_incoming_len, Sender::voles);
const CHOOSE_COTS: Call<Chooser, ReceiverCots> = Call(Chooser::cots_incoming_len, Chooser::cots);
const CHOOSE_VOLES: Call<Chooser, ReceiverVoles> =
    Call(Chooser::voles_incoming_len, Chooser::voles);

/// One shard's correlations with each peer.
pub(super) type Correlations = (BTreeMap<usize, Sent>, BTreeMap<usize, Chosen>);

struct Pair {
    peer: usize,
    sender: Box<Sender>,
    chooser: Box<Chooser>,
}

pub(super) struct OtGenerators<'a> {
    comm: Comm<'a>,
    pairs: Vec<Pair>,
}

impl<'a> OtGenerators<'a> {
    pub(super) async fn start(endpoint: &'a Endpoint, plan: &Plan) -> Result<Self, Error> {
        let comm = endpoint.open("supply", PhaseName::Offline)?;
        let start = async |peer: usize| match comm.me < peer {
            true => start_as_lower(&comm, plan, peer).await,
            false => start_as_higher(&comm, plan, peer).await,
        };
        let pairs = try_join_all(comm.peers().map(start)).await?;
        Ok(Self { comm, pairs })
    }

    /// The correlations of the next shard. Silent ones are expanded only as they are spent.
    pub(super) async fn draw(self, plan: &Plan) -> Result<(Self, Correlations), Error> {
        let (comm, me) = (&self.comm, self.comm.me);
        let draw_pair = async |Pair { peer, sender, chooser }| {
            let sending = draw(comm, peer, sender, (SEND_COTS, SEND_VOLES), plan.draw(me, peer));
            let choosing =
                draw(comm, peer, chooser, (CHOOSE_COTS, CHOOSE_VOLES), plan.draw(peer, me));
            // Both directions share a channel, so the lower party's goes first.
            let ((sender, sending), (chooser, choosing)) = if me < peer {
                (sending.await?, choosing.await?)
            } else {
                let choosing = choosing.await?;
                (sending.await?, choosing)
            };
            Ok::<_, Error>((Pair { peer, sender, chooser }, ((peer, sending), (peer, choosing))))
        };
        let (pairs, drawn) =
            try_join_all(self.pairs.into_iter().map(draw_pair)).await?.into_iter().unzip();
        Ok((Self { comm: self.comm, pairs }, drawn))
    }
}

fn config(comm: &Comm<'_>, plan: &Plan, sender: usize, chooser: usize) -> Config {
    let (run, parties) = (comm.endpoint.network.group().run(), comm.endpoint.parties());
    Config::new(run, parties[sender], parties[chooser], plan.mode(sender, chooser))
}

async fn start_as_lower(comm: &Comm<'_>, plan: &Plan, peer: usize) -> Result<Pair, Error> {
    let (config, back) = (config(comm, plan, comm.me, peer), plan.mode(peer, comm.me));
    let [mut rng, mut rng_back] = ["ot", "ot back"].map(|purpose| comm.rng(purpose));
    let (offered, offer) = comm.work(move || Sender::offer(config, &mut rng)).await;
    comm.send(peer, offer).await?;
    let answer = comm.receive(peer, answer_len(plan.mode(comm.me, peer))).await?;
    let sender = comm.work(move || offered.finish(&answer).map(Box::new)).await;
    let sender = sender.map_err(|error| comm.malformed(peer, error))?;
    let (sender, cots) = extend(comm, peer, sender, SEND_COTS, REVERSAL_COTS).await?;
    let (chooser, reversal) = comm.work(move || Chooser::reversed(cots, back, &mut rng_back)).await;
    comm.send(peer, reversal).await?;
    Ok(Pair { peer, sender, chooser: Box::new(chooser) })
}

async fn start_as_higher(comm: &Comm<'_>, plan: &Plan, peer: usize) -> Result<Pair, Error> {
    let (config, back) = (config(comm, plan, peer, comm.me), plan.mode(comm.me, peer));
    let [mut rng, mut rng_back] = ["ot", "ot back"].map(|purpose| comm.rng(purpose));
    let offer = comm.receive(peer, OFFER_LEN).await?;
    let answered = comm.work(move || Chooser::answer(config, &offer, &mut rng)).await;
    let (chooser, answer) = answered.map_err(|error| comm.malformed(peer, error))?;
    comm.send(peer, answer).await?;
    let (chooser, cots) = extend(comm, peer, Box::new(chooser), CHOOSE_COTS, REVERSAL_COTS).await?;
    let reversal = comm.receive(peer, reversal_len(back)).await?;
    let sender = comm.work(move || Sender::reversed(cots, back, &reversal, &mut rng_back)).await;
    let sender = Box::new(sender.map_err(|error| comm.malformed(peer, error))?);
    Ok(Pair { peer, sender, chooser })
}

async fn draw<E: Send + 'static, C: Send + 'static, V: Send + 'static>(
    comm: &Comm<'_>,
    peer: usize,
    end: Box<E>,
    calls: (Call<E, C>, Call<E, V>),
    (cots, voles): (usize, usize),
) -> Result<(Box<E>, Drawn<C, V>), Error> {
    let (end, cots) = extend(comm, peer, end, calls.0, cots).await?;
    if voles == 0 {
        return Ok((end, Drawn { cots, voles: None }));
    }
    let (end, voles) = extend(comm, peer, end, calls.1, voles).await?;
    Ok((end, Drawn { cots, voles: Some(voles) }))
}

async fn extend<E: Send + 'static, T: Send + 'static>(
    comm: &Comm<'_>,
    peer: usize,
    mut end: Box<E>,
    Call(incoming_len, extend): Call<E, T>,
    count: usize,
) -> Result<(Box<E>, T), Error> {
    let incoming = comm.receive(peer, incoming_len(&end, count)).await?;
    let (result, end) = comm.work(move || (extend(&mut end, count, &incoming), end)).await;
    let (batch, outgoing) = result.map_err(|error| comm.malformed(peer, error))?;
    comm.send(peer, outgoing).await?;
    Ok((end, batch))
}
