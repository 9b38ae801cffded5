//! A stream multiplexer: many substreams over one connection, with credit-based flow control.
//!
//! A writer may only send what its reader has granted. The connection itself is always read, so a
//! substream that nobody reads holds up no other, and a peer cannot fill our memory.

mod batch;
mod buffer;
mod driver;
pub(crate) mod frame;
mod mailbox;
mod shape;
mod socket;
mod state;
mod substream;
#[cfg(test)]
mod tests;
mod traffic;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub(crate) use batch::BATCH_LEN;
pub(crate) use buffer::{BUFFER_LEN, PooledBuffer};
use bytes::Bytes;
use lattice_wire::{Blake3, PartyId, Transcript};
pub(crate) use mailbox::Mailbox;
pub use shape::Shape;
pub(crate) use socket::{Socket, socket};
pub(crate) use substream::Substream;
use tokio::sync::watch;
use tracing::info;
pub(crate) use traffic::Meter;
pub use traffic::Traffic;

use self::frame::{Frame, FrameKind};
use self::state::LinkState;
use crate::limits::clipped;
use crate::{Fault, lock};

/// What may be sent on a substream before its reader has granted anything.
pub(crate) const FIRST_WINDOW: usize = 16 << 10;

pub(crate) struct Link {
    peer: PartyId,
    meter: Arc<Meter>,
    state: Mutex<LinkState>,
    /// How often each name has been opened. The two ends pair their substreams in that order.
    opened: Mutex<HashMap<u64, u64>>,
    /// Once the link has ended, the fault that kept data from the peer, if any did.
    outcome: watch::Sender<Option<Result<(), Fault>>>,
}

impl Link {
    pub(crate) fn new(peer: PartyId, meter: Arc<Meter>) -> Arc<Self> {
        info!(peer = peer.number(), "link up");
        let (state, opened, outcome) = Default::default();
        Arc::new(Self { peer, meter, state, opened, outcome })
    }

    /// `sort` keeps a channel, a stream and a topic of one name apart.
    pub(crate) fn open(self: &Arc<Self>, sort: &str, name: &str) -> Substream {
        let short = |digest: [u8; 32]| {
            u64::from_le_bytes(*digest.first_chunk().expect("a digest is longer"))
        };
        let mut transcript = Transcript::<Blake3>::new("lattice-net lane");
        let mut opened = lock(&self.opened);
        let count = opened.entry(short(transcript.field(sort).field(name).digest())).or_default();
        *count += 1;
        Substream::claim(self.clone(), short(transcript.number(*count).digest()))
    }

    /// Why the link is down, if it is.
    pub(crate) fn fault(&self) -> Option<Fault> {
        lock(&self.state).ended.clone()
    }

    /// Tells the peer that we read no more, and ends the link once our data has gone.
    pub(crate) fn leave(&self, reason: &str) {
        let mut state = lock(&self.state);
        if !std::mem::replace(&mut state.leaving, true) {
            let reason = Bytes::copy_from_slice(clipped(reason).as_bytes());
            state.send_first(Frame::carrying(FrameKind::Leave, 0, [reason, Bytes::new()]));
        }
    }

    /// Waits for the end. It is a fault only if it cut short our leaving.
    pub(crate) async fn ended(&self) -> Result<(), Fault> {
        let mut outcome = self.outcome.subscribe();
        let outcome = outcome.wait_for(Option::is_some).await;
        outcome.ok().and_then(|outcome| outcome.clone()).unwrap_or(Ok(()))
    }

    pub(crate) fn end(&self, fault: Fault) {
        let mut state = lock(&self.state);
        if state.ended.is_none() {
            // Without the peer's own close, what we wrote may never have arrived.
            let confirmed = fault == Fault::Closed || state.peer_left.is_some();
            let lost = state.leaving && (state.has_unsent_data() || !confirmed);
            self.outcome.send_replace(Some(if lost { Err(fault.clone()) } else { Ok(()) }));
            state.end(fault);
            let cause = state.ended.as_ref().map(tracing::field::display);
            info!(peer = self.peer.number(), cause, "link down");
        }
    }
}
