//! Point-to-point byte streams, for bulk data.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{fmt, io};

use bytes::Bytes;
use lattice_wire::PartyId;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Sleep, sleep};

use super::channel::Endpoint;
use crate::link::{BUFFER_LEN, PooledBuffer, Substream};
use crate::{Error, Fault, UsageError};

/// A write waits while this many bytes are unsent.
const SEND_BUFFER: usize = 1 << 20;

/// Bytes to and from one peer, with back-pressure. See [`Network::stream`](crate::Network::stream).
///
/// [`send`](Self::send) and [`receive`](Self::receive) pass buffers without copying them. It is also
/// an [`AsyncRead`] and an [`AsyncWrite`], whose errors wrap an [`Error`]. Each write is a frame, so
/// buffer small ones; nothing needs flushing.
///
/// The reader sees a clean end only after [`finish`](Self::finish) or a shutdown. If the writer
/// drops the stream or dies, it gets an error, so a cut stream never passes for a whole one.
pub struct Stream {
    endpoint: Endpoint,
    substream: Substream,
    reading: Stall,
    writing: Stall,
    /// What was unsent when a write last had to wait. Any less is progress.
    backlog: usize,
    finished: bool,
}

/// Times how long one direction has made no progress.
type Stall = Option<Pin<Box<Sleep>>>;

impl Endpoint {
    fn limit<T>(
        &self,
        stall: &mut Stall,
        cx: &mut Context<'_>,
        poll: Poll<Result<T, Fault>>,
        fault: Fault,
    ) -> Poll<Result<T, Error>> {
        let result = match poll {
            Poll::Ready(result) => result,
            Poll::Pending => {
                let timer = stall.get_or_insert_with(|| Box::pin(sleep(self.timeout)));
                ready!(timer.as_mut().poll(cx));
                Err(fault)
            }
        };
        *stall = None;
        Poll::Ready(result.map_err(|fault| self.error(fault)))
    }
}

impl Stream {
    pub(super) fn new(endpoint: Endpoint, substream: Substream) -> Self {
        substream.grant(endpoint.window);
        Self { endpoint, substream, reading: None, writing: None, backlog: 0, finished: false }
    }

    /// The other end.
    pub fn peer(&self) -> PartyId {
        self.endpoint.peer
    }

    /// Queues bytes, once less than a mebibyte of earlier ones is unsent.
    pub async fn send(&mut self, bytes: impl Into<Bytes>) -> Result<(), Error> {
        self.writing = None;
        poll_fn(|cx| self.poll_room(cx)).await?;
        self.queue(bytes.into())
    }

    /// The next bytes, in pieces of no particular size, or `None` at the end. Cancelling loses none.
    pub async fn receive(&mut self) -> Result<Option<Bytes>, Error> {
        self.reading = None;
        poll_fn(|cx| self.poll_piece(cx, usize::MAX)).await
    }

    /// Says that we have no more to send. We can still receive.
    pub fn finish(&mut self) {
        self.finished = true;
        self.substream.finish();
    }

    fn poll_piece(
        &mut self,
        cx: &mut Context<'_>,
        most: usize,
    ) -> Poll<Result<Option<Bytes>, Error>> {
        let piece = self.substream.poll_read(cx, most, self.endpoint.window);
        self.endpoint.limit(&mut self.reading, cx, piece, Fault::Silent)
    }

    fn poll_room(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Error>> {
        let (room, unsent) =
            (self.substream.poll_room(cx, SEND_BUFFER).map(Ok), self.substream.unsent());
        if std::mem::replace(&mut self.backlog, unsent) != unsent {
            self.writing = None;
        }
        self.endpoint.limit(&mut self.writing, cx, room, Fault::NotReading)
    }

    fn queue(&self, bytes: Bytes) -> Result<(), Error> {
        if self.finished {
            let name = self.endpoint.name.clone();
            return Err(UsageError::StreamFinished { name, peer: self.peer() }.into());
        }
        let queued = self.substream.write([bytes, Bytes::new()], None);
        queued.map_err(|fault| self.endpoint.error(fault))
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if buffer.remaining() > 0 {
            buffer.put_slice(&ready!(self.poll_piece(cx, buffer.remaining()))?.unwrap_or_default());
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        ready!(self.poll_room(cx))?;
        let taken = &bytes[..bytes.len().min(BUFFER_LEN)];
        let mut buffer = PooledBuffer::new(taken.len());
        buffer.0.extend_from_slice(taken);
        self.queue(buffer.freeze())?;
        Poll::Ready(Ok(taken.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.finish();
        Poll::Ready(Ok(()))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stream {:?} with {}", self.endpoint.name, self.peer())
    }
}
