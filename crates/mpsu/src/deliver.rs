//! The union's last step: the leader sorts it, and perhaps sends it to everyone.

use lattice_net::Bytes;
use lattice_net::tokio::task::spawn_blocking;
use lattice_wire::Message;

use crate::bits::padded;
use crate::secret::Secret;
use crate::session::{Lane, Session, joined};
use crate::{Error, Outcome, Plan, Recipients, Set};

/// The union goes to everyone in messages of this many bytes.
const UNION_PART: usize = 1 << 20;

/// The union, at those who are to have it.
pub(crate) async fn deliver(
    lane: &Lane<'_>,
    plan: &Plan,
    set: &Set,
    mut found: Vec<Set>,
) -> Result<Option<Set>, Error> {
    let is_for_everyone = plan.settings.recipients == Recipients::Everyone;
    if lane.me > 0 {
        return if is_for_everyone { receive_union(lane, plan).await.map(Some) } else { Ok(None) };
    }
    // Sorting also hides which items are the leader's own.
    found.push(set.clone());
    let union = lane.work(move || Set::merge(&found)).await;
    if is_for_everyone {
        let copy = union.clone();
        let bytes = Bytes::from_owner(lane.work(move || copy.to_secret_bytes()).await);
        let len = Bytes::copy_from_slice(&(bytes.len() as u32).to_le_bytes());
        for part in [len].into_iter().chain(bytes.chunks(UNION_PART).map(|at| bytes.slice_ref(at)))
        {
            for peer in lane.peers() {
                lane.send(peer, part.clone()).await?;
            }
        }
    }
    Ok(Some(union))
}

/// Leaves the session, and then refuses a union from the leader that lacks any of our own items.
///
/// In that order, since both the verdict and the time that it takes depend on our set.
pub(crate) async fn conclude(
    session: Session,
    set: &Set,
    result: Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    let (is_leader, set) = (session.me == 0, set.clone());
    let outcome = session.leave(result).await?;
    let Some(union) = outcome.union.clone().filter(|_| !is_leader) else { return Ok(outcome) };
    match joined(spawn_blocking(move || set.count_outside(&union)).await) {
        0 => Ok(outcome),
        lacking => Err(Error::Incomplete { lacking }),
    }
}

async fn receive_union(lane: &Lane<'_>, plan: &Plan) -> Result<Set, Error> {
    let (most, max_length) = (plan.bounds().iter().sum::<usize>(), plan.settings.max_length);
    let len = u32::from_le_bytes(padded(&lane.receive(0, 4).await?)) as usize;
    if len > Set::default().to_bytes().len() + most * (max_length + 1) {
        return Err(lane.malformed(0, "its union is longer than all sets together"));
    }
    let mut bytes = Secret::with_capacity(len);
    while bytes.len() < len {
        bytes.extend_from_slice(&lane.receive(0, UNION_PART.min(len - bytes.len())).await?);
    }
    let decode =
        move || Set::from_bytes(&bytes).ok().filter(|set| set.check(max_length, most).is_ok());
    lane.work(decode).await.ok_or_else(|| lane.malformed(0, "its union is not a set of items"))
}
