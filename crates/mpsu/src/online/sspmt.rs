//! The batch secret-shared private membership test (ssPMT): shares of whether the item in each of
//! the receiver's bins is in the sender's set.
//!
//! The earlier party of a pair sends. An OPPRF gives the receiver a bin's label if its item is in
//! the set, and a PEQT shares whether it got the label.

use futures_util::future::try_join_all;
use lattice_core::SecretVec;
use oblivious_transfer::{ReceiverVoles, SenderVoles};

use super::hashing::{choices, digest};
use super::{Matches, Shard, ShardComm, derive};
use crate::Error;
use crate::primitives::bits::warm;
use crate::primitives::okvs::Okvs;
use crate::primitives::{opprf, peqt};

pub(crate) async fn run(comm: &ShardComm<'_>) -> Result<Matches, Error> {
    let test = async |peer: usize| match comm.me < peer {
        true => send(comm, peer).await.map(|share| (peer, share)),
        false => receive(comm, peer).await.map(|share| (peer, share)),
    };
    Ok(try_join_all(comm.peers().map(test)).await?.into_iter().collect())
}

async fn send(comm: &ShardComm<'_>, peer: usize) -> Result<SecretVec, Error> {
    let (me, plan) = (comm.me, comm.shard.plan());
    let (bins, label_bits) = (plan.bins(peer), plan.label_bits);
    let [mut for_okvs, mut for_share] = ["okvs", "peqt share"].map(|purpose| comm.rng(purpose));
    let offsets = comm.receive(peer, bins * plan.vole_bits(peer) / 8).await?;
    let program = move |shard: &Shard| {
        let (voles, tests) = shard.as_sender(peer);
        let items = shard.hashed().iter().map(|item| (digest(item), choices(item, bins)));
        let [keys, values] = opprf::program(voles, &offsets, items, (&tests.labels, label_bits));
        shard.okvs(me, peer).encode(&keys, &values, &mut for_okvs)
    };
    comm.send(peer, comm.on_shard(program).await?).await?;
    let query = comm.receive(peer, peqt::query_len(bins, label_bits)).await?;
    let reply =
        move |shard: &Shard| shard.as_sender(peer).1.reply(label_bits, &query, &mut for_share);
    let (share, reply) = comm.on_shard(reply).await;
    comm.send(peer, reply).await.map(|()| share)
}

async fn receive(comm: &ShardComm<'_>, peer: usize) -> Result<SecretVec, Error> {
    let (me, plan, mut rng) = (comm.me, comm.shard.plan(), comm.rng("empty bins"));
    let (bins, label_bits) = (plan.bins(me), plan.label_bits);
    let request = move |shard: &Shard| {
        warm(shard.hashed());
        let digests = shard.table.iter().map(|&at| shard.hashed().get(usize::from(at)).map(digest));
        opprf::request(&shard.as_receiver(peer).0, digests, &mut rng)
    };
    let (keys, offsets) = comm.on_shard(request).await;
    comm.send(peer, offsets).await?;
    let hint = comm.receive(peer, (plan.cells(peer) * label_bits).div_ceil(8)).await?;
    let query = move |shard: &Shard| {
        let (voles, tests) = shard.as_receiver(peer);
        tests.query(label_bits, &opprf::evaluate(voles, &shard.okvs(peer, me), &hint, &keys))
    };
    comm.send(peer, comm.on_shard(query).await).await?;
    let reply = comm.receive(peer, peqt::reply_len(bins, label_bits)).await?;
    Ok(comm.on_shard(move |shard| shard.as_receiver(peer).1.finish(label_bits, &reply)).await)
}

impl Shard {
    fn as_sender(&self, peer: usize) -> &(SenderVoles, peqt::Sender) {
        self.material.sending[&peer].tests.as_ref().expect("each later party tests with us")
    }

    fn as_receiver(&self, peer: usize) -> &(ReceiverVoles, peqt::Receiver) {
        self.material.choosing[&peer].tests.as_ref().expect("we test with each earlier party")
    }

    fn okvs(&self, sender: usize, receiver: usize) -> Okvs {
        let salt = derive(&self.run.salt, "key-value store", &[self.index, sender, receiver]);
        Okvs::new(&salt, self.plan().cells(sender), self.plan().label_bits)
    }
}
