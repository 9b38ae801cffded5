//! The union's last step: the leader sorts it, and perhaps sends it to everyone.

use lattice_core::SecretVec;
use lattice_net::Bytes;
use lattice_wire::Message;

use crate::endpoint::{Comm, Endpoint, compute};
use crate::primitives::bits::padded;
use crate::{Error, Plan, Recipients, Set, UnionOutcome};

/// The union goes to everyone in messages of this many bytes.
const UNION_PART: usize = 1 << 20;

/// The union, at those who are to have it.
pub(crate) async fn deliver(
    comm: &Comm<'_>,
    plan: &Plan,
    set: &Set,
    mut found: Vec<Set>,
) -> Result<Option<Set>, Error> {
    let is_for_everyone = plan.settings.recipients == Recipients::Everyone;
    if comm.me > 0 {
        return if is_for_everyone { receive_union(comm, plan).await.map(Some) } else { Ok(None) };
    }
    // Sorting also hides which items are the leader's own.
    found.push(set.clone());
    let union = comm.work(move || Set::merge(&found)).await;
    if is_for_everyone {
        let copy = union.clone();
        let bytes = Bytes::from_owner(comm.work(move || copy.to_secret_bytes()).await);
        let len = Bytes::copy_from_slice(&(bytes.len() as u32).to_le_bytes());
        let parts = bytes.chunks(UNION_PART).map(|part| bytes.slice_ref(part));
        for part in [len].into_iter().chain(parts) {
            for peer in comm.peers() {
                comm.send(peer, part.clone()).await?;
            }
        }
    }
    Ok(Some(union))
}

/// Leaves the endpoint, and then refuses a union from the leader that lacks any of our own items.
///
/// In that order, since both the verdict and the time that it takes depend on our set.
pub(crate) async fn conclude(
    endpoint: Endpoint,
    set: &Set,
    result: Result<UnionOutcome, Error>,
) -> Result<UnionOutcome, Error> {
    let (is_leader, set) = (endpoint.me == 0, set.clone());
    let outcome = endpoint.leave(result).await?;
    let Some(union) = outcome.union.clone().filter(|_| !is_leader) else { return Ok(outcome) };
    match compute(move || set.count_outside(&union)).await.0 {
        0 => Ok(outcome),
        lacking => Err(Error::Incomplete { lacking }),
    }
}

async fn receive_union(comm: &Comm<'_>, plan: &Plan) -> Result<Set, Error> {
    let (most, max_length) = (plan.bounds().iter().sum::<usize>(), plan.settings.max_length);
    let len = u32::from_le_bytes(padded(&comm.receive(0, 4).await?)) as usize;
    if len > Set::default().to_bytes().len() + most * (max_length + 1) {
        return Err(comm.malformed(0, "its union is longer than all sets together"));
    }
    let mut bytes = SecretVec::with_capacity(len);
    while bytes.len() < len {
        bytes.extend_from_slice(&comm.receive(0, UNION_PART.min(len - bytes.len())).await?);
    }
    let decode =
        move || Set::from_bytes(&bytes).ok().filter(|set| set.check(max_length, most).is_ok());
    comm.work(decode).await.ok_or_else(|| comm.malformed(0, "its union is not a set of items"))
}
