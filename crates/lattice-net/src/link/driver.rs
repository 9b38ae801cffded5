//! The task that moves a link's frames, and notices when its peer has gone.

use std::convert::Infallible;
use std::future::{pending, poll_fn};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use bytes::{Buf, BufMut};
use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::{Instant, sleep, sleep_until};

use super::Link;
use super::batch::FrameBatch;
use super::buffer::{BUFFER_LEN, PooledBuffer};
use super::frame::{Frame, FrameHeader, FrameKind, HEADER_LEN, MAX_DATA_LEN};
use super::shape::{DelayLine, Shape};
use crate::{Fault, lock};

/// After this many bytes the readers get a turn, while the bytes are still in the cache.
const READ_RUN: usize = 1 << 20;

/// Ends the link if its task is dropped, even before that has run.
struct Running(Arc<Link>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.end(Fault::Cancelled);
    }
}

impl Link {
    /// Runs the link until it ends, and says why it did.
    pub(crate) fn drive<C: AsyncRead + AsyncWrite + Unpin>(
        self: Arc<Self>,
        connection: C,
        timeout: Duration,
        shape: Option<Shape>,
    ) -> impl Future<Output = Fault> + use<C> {
        let (reader, mut writer) = tokio::io::split(connection);
        let (running, line) = (Running(self), shape.map(DelayLine::new));
        async move {
            let (link, heard) = (&running.0, AtomicBool::new(true));
            let write = async {
                // After a failed write, what the peer sent before it went can still be read.
                let _ = link.write_frames(&mut writer, line).await;
                pending().await
            };
            // In a fixed order, a busy direction would use up each turn of the task.
            let Err(fault) = tokio::select! {
                never = write => never,
                result = link.read_frames(reader, &heard) => result,
                result = link.watch(timeout, &heard) => result,
            };
            link.end(fault.clone());
            link.fault().unwrap_or(fault)
        }
    }

    async fn read_frames(
        &self,
        mut reader: impl AsyncRead + Unpin,
        heard: &AtomicBool,
    ) -> Result<Infallible, Fault> {
        let (mut bytes, mut since_pause) = ([0; HEADER_LEN], 0);
        loop {
            fill(&mut reader, &mut &mut bytes[..], heard).await?;
            let (header, len) = FrameHeader::decode(&bytes)?;
            lock(&self.state).admit(header)?;
            // Only data is long enough to come in several buffers.
            for start in (0..len.max(1)).step_by(BUFFER_LEN) {
                let part = BUFFER_LEN.min(len - start);
                let mut buffer = PooledBuffer::new(part);
                fill(&mut reader, &mut (&mut buffer.0).limit(part), heard).await?;
                lock(&self.state).absorb(header, buffer.freeze());
            }
            since_pause += len;
            if since_pause >= READ_RUN {
                since_pause = 0;
                tokio::task::yield_now().await;
            }
        }
    }

    /// Asks a quiet peer for a sign of life, so that a half-open connection does not last.
    async fn watch(&self, timeout: Duration, heard: &AtomicBool) -> Result<Infallible, Fault> {
        const CHECKS: u32 = 4;
        let mut quiet = 0;
        while quiet < CHECKS {
            sleep(timeout / CHECKS).await;
            quiet = if heard.swap(false, Relaxed) { 0 } else { quiet + 1 };
            if quiet == 1 {
                lock(&self.state).send_first(Frame::bare(FrameKind::Ping, 0, 0));
            }
        }
        Err(Fault::Silent)
    }

    async fn write_frames(
        &self,
        writer: &mut (impl AsyncWrite + Unpin),
        mut line: Option<DelayLine>,
    ) -> io::Result<()> {
        let mut batch = FrameBatch::default();
        loop {
            while !batch.is_full() {
                let mut next = std::pin::pin!(async {
                    match &mut line {
                        Some(line) => self.next_shaped_frame(line).await,
                        None => self.next_frame(MAX_DATA_LEN).await,
                    }
                });
                let frame = match next.as_mut().now_or_never() {
                    Some(frame) => frame,
                    None if batch.has_remaining() => break,
                    None => {
                        writer.flush().await?;
                        next.await
                    }
                };
                let Some(frame) = frame else {
                    writer.write_all_buf(&mut batch).await?;
                    return writer.shutdown().await;
                };
                batch.push(frame);
            }
            if writer.write_buf(&mut batch).await? == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
        }
    }

    /// `None` once we are leaving and all has gone.
    async fn next_frame(&self, most: usize) -> Option<Frame> {
        poll_fn(|cx| {
            let mut state = lock(&self.state);
            state.driver = None;
            let frame = state.next_frame(most);
            if frame.is_some() || (state.leaving && !state.has_unsent_data()) {
                return Poll::Ready(frame);
            }
            state.driver = Some(cx.waker().clone());
            Poll::Pending
        })
        .await
    }

    async fn next_shaped_frame(&self, line: &mut DelayLine) -> Option<Frame> {
        loop {
            let (due_at, opens_at, most) = (line.due_at(), line.opens_at(), line.frame_len());
            let fresh = async {
                wait_until(Some(opens_at)).await;
                self.next_frame(most).await
            };
            tokio::select! {
                biased;
                frame = fresh => match frame {
                    Some(frame) => line.push(frame),
                    None => break wait_until(Some(due_at?)).await,
                },
                () = wait_until(due_at) => break,
            }
        }
        line.pop().await
    }
}

/// A timer would wait for its next tick even if the time has come.
async fn wait_until(time: Option<Instant>) {
    match time {
        Some(time) if time <= Instant::now() => {}
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}

async fn fill(
    reader: &mut (impl AsyncRead + Unpin),
    buffer: &mut impl BufMut,
    heard: &AtomicBool,
) -> Result<(), Fault> {
    while buffer.has_remaining_mut() {
        match reader.read_buf(buffer).await {
            Ok(0) | Err(_) => return Err(Fault::Closed),
            Ok(_) => heard.store(true, Relaxed),
        }
    }
    Ok(())
}
