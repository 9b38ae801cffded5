//! Authenticated, private point-to-point channels.

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use lattice_wire::{Message, PartyId};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout, timeout_at};

use crate::link::{Mailbox, Substream};
use crate::{Error, Fault, Group, MAX_MESSAGE_LEN, Tag, UsageError};

/// What a channel and a stream have in common: whose it is, and its limits.
pub(super) struct Endpoint {
    pub(super) group: Group,
    pub(super) peer: PartyId,
    pub(super) sort: &'static str,
    pub(super) name: String,
    pub(super) timeout: Duration,
    pub(super) window: usize,
}

impl Endpoint {
    pub(super) fn error(&self, fault: Fault) -> Error {
        self.group.error(format_args!("{} {:?}", self.sort, self.name), [(self.peer, fault)])
    }
}

/// Ordered, private messages to and from one peer. See [`Network::channel`](crate::Network::channel).
///
/// One task may send while another receives. Nothing is lost in silence: if the link breaks, the
/// channel fails for good, even when the link comes back.
pub struct Channel {
    endpoint: Endpoint,
    mailbox: Arc<Mailbox>,
    /// A substream wakes only one writer.
    sending: Mutex<()>,
    /// The message that is arriving, kept here so that it outlives a cancelled wait.
    arriving: Mutex<Option<BoxFuture<'static, Result<Bytes, Fault>>>>,
}

impl Channel {
    pub(super) fn new(endpoint: Endpoint, substream: Substream) -> Self {
        let mailbox = Arc::new(Mailbox::eager(substream, endpoint.window));
        Self { endpoint, mailbox, sending: Mutex::new(()), arriving: Mutex::new(None) }
    }

    /// The other end.
    pub fn peer(&self) -> PartyId {
        self.endpoint.peer
    }

    /// Queues a message. It waits only while a window of earlier ones is unsent, so parties may all
    /// send before they receive. [`Network::close`](crate::Network::close) waits for delivery.
    pub async fn send(&self, message: &impl Message) -> Result<(), Error> {
        self.send_bytes(Bytes::from_owner(message.to_secret_bytes())).await
    }

    /// As [`send`](Self::send), for bytes in an encoding of your own.
    pub async fn send_bytes(&self, message: impl Into<Bytes>) -> Result<(), Error> {
        let message = message.into();
        UsageError::check_len(message.len(), MAX_MESSAGE_LEN)?;
        let _turn = self.sending.lock().await;
        let substream = &self.mailbox.substream;
        let sent = loop {
            let backlog = substream.unsent();
            let room = poll_fn(|cx| substream.poll_room(cx, self.endpoint.window));
            match timeout(self.endpoint.timeout, room).await {
                Ok(()) => break self.mailbox.post(Tag::default(), message, None),
                Err(_) if substream.unsent() < backlog => {}
                Err(_) => break Err(Fault::NotReading),
            }
        };
        sent.map_err(|fault| self.endpoint.error(fault))
    }

    /// Waits for a message of type `M` whose encoding has at most `limit` bytes.
    ///
    /// A message of another kind, or one that does not decode, is the peer's fault. If this is
    /// cancelled or times out, the next call goes on with the same message.
    pub async fn receive<M: Message>(&self, limit: usize) -> Result<M, Error> {
        let bytes = self.receive_bytes(limit).await?;
        M::from_bytes(&bytes).map_err(|error| self.endpoint.error(error.into()))
    }

    /// As [`receive`](Self::receive), for bytes in an encoding of your own.
    pub async fn receive_bytes(&self, limit: usize) -> Result<Bytes, Error> {
        let mut arriving = self.arriving.lock().await;
        let (tag, deadline) = (Tag::default(), Instant::now() + self.endpoint.timeout);
        let received = async {
            let fetch = match &mut *arriving {
                Some(fetch) => fetch,
                none => {
                    let arrival = timeout_at(deadline, self.mailbox.arrival(tag));
                    let len = arrival.await.map_err(|_| Fault::Silent)??;
                    Fault::check_len(len, limit.min(MAX_MESSAGE_LEN))?;
                    let mailbox = self.mailbox.clone();
                    none.insert(Box::pin(async move { mailbox.fetch(tag, len).await }))
                }
            };
            let message = timeout_at(deadline, fetch).await.map_err(|_| Fault::Slow)?;
            *arriving = None;
            // An earlier call may have begun it under a higher limit.
            message.and_then(|message| Fault::check_len(message.len(), limit).map(|()| message))
        };
        received.await.map_err(|fault| self.endpoint.error(fault))
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "channel {:?} with {}", self.endpoint.name, self.peer())
    }
}
