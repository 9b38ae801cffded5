//! The online part of the secret-shared shuffle: each party permutes the masked rows, adds its
//! correction and passes them on.

use std::ops::Range;

use lattice_core::SecretVec;
use lattice_net::Bytes;

use super::{Shard, ShardComm};
use crate::Error;
use crate::primitives::bits::{gather, xor, xor_into};

/// For `sk`: from the last party down to the leader, each putting its block in front.
pub(super) async fn downwards(comm: &ShardComm<'_>, block: Bytes) -> Result<SecretVec, Error> {
    let (me, plan) = (comm.me, comm.shard.plan());
    let later = comm.receive(me + 1, plan.rows_from(me + 1) * plan.row_len()).await?;
    if me == 0 {
        let open = move |shard: &Shard| xor(&later, &shard.material.shuffle.exit_mask).into();
        return Ok(comm.on_shard(open).await);
    }
    let mix = move |shard: &Shard| mix(shard, &SecretVec::concat(&[&block, &later]));
    comm.send(me - 1, comm.on_shard(mix).await).await.map(|()| SecretVec::default())
}

/// For `sk-paper`: all rows go from the leader through every party, and back to it.
pub(super) async fn by_everyone(comm: &ShardComm<'_>, gathered: Bytes) -> Result<SecretVec, Error> {
    let (me, plan) = (comm.me, comm.shard.plan());
    let (last, len) = (plan.parties() - 1, plan.rows_from(0) * plan.row_len());
    let rows = if me == 0 { gathered } else { comm.receive(me - 1, len).await? };
    let mixed = comm.on_shard(move |shard| mix(shard, &rows)).await;
    comm.send(if me == last { 0 } else { me + 1 }, mixed).await?;
    let exit_mask = &comm.shard.material.shuffle.exit_mask;
    if me == 0 {
        return add_received(comm, exit_mask.clone(), 1..last + 1).await;
    }
    if me < last {
        comm.send(0, exit_mask.to_vec()).await?;
    }
    Ok(SecretVec::default())
}

fn mix(shard: &Shard, rows: &[u8]) -> Vec<u8> {
    let shuffle = &shard.material.shuffle;
    xor(&gather(rows, shard.plan().row_len(), &shuffle.order), &shuffle.correction)
}

pub(super) async fn add_received(
    comm: &ShardComm<'_>,
    mut rows: SecretVec,
    peers: Range<usize>,
) -> Result<SecretVec, Error> {
    for peer in peers {
        let more = comm.receive(peer, rows.len()).await?;
        let add = move || {
            xor_into(&mut rows, &more);
            rows
        };
        rows = comm.work(add).await;
    }
    Ok(rows)
}
