//! What rounds need from a network.

use bytes::Bytes;
use lattice_wire::PartyId;
use tokio::time::Instant;

use crate::{Fault, Group};

/// Which exchange of a topic a message belongs to. A sender's tags never go down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag {
    /// The number of the [`Round`](crate::Round).
    pub round: u64,
    /// The step within it, from 0.
    pub step: u16,
}

/// What carries the rounds of one topic. [`Topic`](crate::Topic) does it over the mesh; implement
/// this to use a message broker or a chain's gossip instead.
///
/// It must keep the order of one sender's messages with the same tag, and must not pass off one
/// party's message as another's. Broadcasts need no secrecy. Waits need no time limit of their own,
/// but must be safe to drop.
pub trait Transport: Sync {
    /// The run.
    fn group(&self) -> &Group;

    /// The same for all parties, and different for each topic of the run. Signatures cover it.
    fn name(&self) -> &str;

    /// Queues a message without waiting. It may be dropped if it has not left when it expires.
    fn post(&self, to: PartyId, tag: Tag, message: Bytes, expires: Instant);

    /// Waits for a peer's next message with this tag to be on offer, and gives its length. Messages
    /// with earlier tags will never be asked for again.
    fn arrival(&self, from: PartyId, tag: Tag)
    -> impl Future<Output = Result<usize, Fault>> + Send;

    /// Takes that message, now that there is room for its `len` bytes.
    fn fetch(
        &self,
        from: PartyId,
        tag: Tag,
        len: usize,
    ) -> impl Future<Output = Result<Bytes, Fault>> + Send;
}
