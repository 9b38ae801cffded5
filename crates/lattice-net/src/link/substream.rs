use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use tokio::time::Instant;

use super::Link;
use super::frame::{Frame, FrameKind};
use super::state::{LinkState, Parcel};
use crate::{Fault, lock};

/// Our end of a substream. Dropping it stops the peer's writes, and ends ours once they have gone.
pub(crate) struct Substream {
    link: Arc<Link>,
    id: u64,
}

impl Substream {
    pub(super) fn claim(link: Arc<Link>, id: u64) -> Self {
        lock(&link.state).claim(id);
        Self { link, id }
    }

    pub(crate) fn is_on(&self, link: &Arc<Link>) -> bool {
        Arc::ptr_eq(&self.link, link)
    }

    /// Lets the peer get this far ahead of our reading.
    pub(crate) fn grant(&self, ahead: usize) {
        self.top_up(&mut lock(&self.link.state), ahead);
    }

    fn top_up(&self, state: &mut LinkState, ahead: usize) {
        let substream = state.substream(self.id);
        let short = ahead.saturating_sub(substream.granted + substream.unread);
        if short >= ahead / 4 && substream.finished.is_none() {
            substream.granted += short;
            state.send_first(Frame::bare(FrameKind::Credit, self.id, short as u32));
        }
    }

    /// Up to `most` bytes, or `None` once the peer has finished. It keeps `ahead` bytes granted.
    pub(crate) fn poll_read(
        &self,
        cx: &mut Context<'_>,
        most: usize,
        ahead: usize,
    ) -> Poll<Result<Option<Bytes>, Fault>> {
        let state = &mut *lock(&self.link.state);
        self.top_up(state, ahead);
        let substream = state.substream(self.id);
        if let Some(front) = substream.inbox.front_mut() {
            let piece = front.split_to(most.min(front.len()));
            if front.is_empty() {
                substream.inbox.pop_front();
            }
            substream.unread -= piece.len();
            self.link.meter.received(self.link.peer, piece.len());
            return Poll::Ready(Ok(Some(piece)));
        }
        substream.reader = Some(cx.waker().clone());
        match (substream.finished, &state.ended) {
            (Some(true), _) => Poll::Ready(Ok(None)),
            (Some(false), _) | (None, Some(_)) => Poll::Ready(Err(why_gone(state))),
            (None, None) => Poll::Pending,
        }
    }

    /// Ready once fewer than `most` of our bytes wait to be sent.
    pub(crate) fn poll_room(&self, cx: &mut Context<'_>, most: usize) -> Poll<()> {
        let mut state = lock(&self.link.state);
        let substream = state.substream(self.id);
        if substream.unsent < most {
            return Poll::Ready(());
        }
        substream.writer = Some(cx.waker().clone());
        // Waking a task for each frame would cost more than sending it.
        substream.wake_at = most / 4;
        Poll::Pending
    }

    pub(crate) fn unsent(&self) -> usize {
        lock(&self.link.state).substream(self.id).unsent
    }

    /// Queues bytes, which then go out with no further call.
    pub(crate) fn write(&self, parts: [Bytes; 2], expires: Option<Instant>) -> Result<(), Fault> {
        let state = &mut *lock(&self.link.state);
        if state.leaving || state.substream(self.id).ending.is_some() {
            return Err(Fault::Cancelled);
        }
        if state.substream(self.id).stopped || state.peer_left.is_some() || state.ended.is_some() {
            return Err(why_gone(state));
        }
        let len = parts[0].len() + parts[1].len();
        if len > 0 {
            self.link.meter.sent(self.link.peer, len);
            state.enqueue(self.id, Parcel { parts, expires });
        }
        Ok(())
    }

    /// Ends our data on purpose.
    pub(crate) fn finish(&self) {
        let mut state = lock(&self.link.state);
        state.substream(self.id).ending = Some(true);
        state.review(self.id);
    }
}

fn why_gone(state: &LinkState) -> Fault {
    state.ended.clone().or_else(|| state.peer_left.clone()).unwrap_or(Fault::Closed)
}

impl Drop for Substream {
    fn drop(&mut self) {
        lock(&self.link.state).release(self.id);
    }
}
