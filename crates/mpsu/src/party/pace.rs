//! How many shards are worth having in flight.
//!
//! Shards in flight share their round trips, but they push each other out of the caches, and each
//! takes fresh memory from the system. So near parties run only a few.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;

use crate::endpoint::Comm;
use crate::{Error, Plan};

/// With no more shards than this, there is less to gain than the round trip that measuring costs.
const FEW_SHARDS: usize = 4;
/// A shard has work for a thread during its waits, if a round trip takes no longer than this.
const ROUND_TRIP_PER_SHARD: Duration = Duration::from_millis(4);

/// Times a round trip to every peer. All parties must call this at the same point.
pub(crate) async fn in_flight(
    comm: &Comm<'_>,
    plan: &Plan,
    budget: usize,
    with_offline: bool,
) -> Result<usize, Error> {
    let fitting = (budget / plan.shard_memory(comm.me, with_offline)).max(1);
    if plan.shards <= FEW_SHARDS {
        return Ok(fitting.min(plan.shards));
    }
    let start = Instant::now();
    let echo = async |peer: usize| {
        for _ in 0..2 {
            comm.send(peer, &[0][..]).await?;
            comm.receive(peer, 1).await?;
        }
        Ok::<_, Error>(())
    };
    try_join_all(comm.peers().map(echo)).await?;
    Ok(fitting.min(for_round_trip(start.elapsed(), rayon::current_num_threads())))
}

/// One more than the threads can work on, so that the next is always ready.
fn for_round_trip(time: Duration, threads: usize) -> usize {
    1 + threads * (1 + time.div_duration_f64(ROUND_TRIP_PER_SHARD) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_parties_run_few_shards_and_far_ones_many() {
        let shards = |millis| for_round_trip(Duration::from_millis(millis), 2);
        assert_eq!([0, 3, 10, 160].map(shards), [3, 3, 7, 83]);
    }
}
