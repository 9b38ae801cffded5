//! What every route does: read a body within limits, call the board, and explain a refusal.

use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use lattice_store::ErrorKind;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::Limits;
use super::bodies::{Bodies, BodyBuffer};
use crate::protocol::write_refusal;
use crate::{Board, Cause, Error, Refusal, Rules};

/// A body earns a second for each so many bytes.
const BYTES_PER_SECOND: u64 = 8 << 10;
/// The most pieces of files that are in memory to be checked.
const PIECES_AT_ONCE: usize = 8;

type OnFault = Box<dyn Fn(&lattice_store::Error) + Send + Sync>;

pub(super) struct Service<R> {
    pub(super) board: Board<R>,
    timeout: Duration,
    bodies: Bodies,
    /// Work goes on after its connection has gone, so it has a limit of its own.
    workers: Arc<Semaphore>,
    pieces: Arc<Semaphore>,
    on_fault: OnFault,
}

impl<R: Rules> Service<R> {
    pub(super) fn new(board: Board<R>, limits: Limits, on_fault: OnFault) -> Self {
        let workers = Arc::new(Semaphore::new(limits.connections.get()));
        let bodies = Bodies::new(limits.body_bytes);
        let pieces = Arc::new(Semaphore::new(PIECES_AT_ONCE));
        Self { board, timeout: limits.timeout, bodies, workers, pieces, on_fault }
    }

    /// Reads a body of at most `limit` bytes, and runs a blocking call on it.
    pub(super) async fn call_with<T: Send + 'static>(
        self: &Arc<Self>,
        body: Body,
        limit: usize,
        work: impl FnOnce(&Board<R>, Vec<u8>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (mut arriving, held) = self.begin(body, limit)?;
        while let Some(chunk) = arriving.next().await? {
            held.extend(&chunk)?;
        }
        self.call_on(held, work).await
    }

    /// Runs a blocking call on a body that has arrived.
    pub(super) async fn call_on<T: Send + 'static>(
        self: &Arc<Self>,
        mut held: BodyBuffer,
        work: impl FnOnce(&Board<R>, Vec<u8>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        let bytes = held.finish()?;
        self.call(move |board| {
            let _held = held;
            work(board, bytes)
        })
        .await
    }

    /// As [`Self::receive`], with a place in the memory for bodies.
    pub(super) fn begin(
        &self,
        body: Body,
        limit: usize,
    ) -> Result<(Arriving, BodyBuffer), Refusal> {
        let longest = body.size_hint().exact().map_or(limit, |exact| exact as usize);
        Ok((self.receive(body, limit)?, self.bodies.begin(longest)))
    }

    /// Starts to read a body of at most `limit` bytes.
    pub(super) fn receive(&self, body: Body, limit: usize) -> Result<Arriving, Refusal> {
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large(limit));
        }
        let (chunks, timeout) = (body.into_data_stream(), self.timeout);
        Ok(Arriving { chunks, length: 0, limit, start: Instant::now(), timeout })
    }

    /// As [`Self::call`], for work that holds a piece of a file in memory.
    pub(super) async fn call_on_piece(
        self: &Arc<Self>,
        work: impl FnOnce(&Board<R>) -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Refusal> {
        let permit = self.pieces.clone().acquire_owned().await;
        self.call(move |board| {
            let _permit = permit;
            work(board)
        })
        .await
    }

    /// Runs a blocking call on the board. It completes even if the client leaves.
    pub(super) async fn call<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Board<R>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (service, permit) = (self.clone(), self.workers.clone().acquire_owned().await);
        let finished = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work(&service.board).map_err(|error| service.explain(error))
        });
        finished.await.unwrap_or_else(|_| Err(Cause::Broken.because("the board has failed")))
    }

    fn explain(&self, error: Error) -> Refusal {
        let error = match error {
            Error::Refused(refusal) => return refusal,
            Error::Storage(error) => error,
            other => return Cause::Broken.because(other),
        };
        (self.on_fault)(&error);
        match error.kind() {
            ErrorKind::Io(io)
                if matches!(io.kind(), StorageFull | QuotaExceeded | FileTooLarge) =>
            {
                Cause::DiskFull.because("the board's disk is full; try again later")
            }
            _ => Cause::Broken.because("the board's disk has failed; try again later"),
        }
    }
}

/// A body that must keep to a length and a pace.
pub(super) struct Arriving {
    chunks: BodyDataStream,
    length: usize,
    limit: usize,
    start: Instant,
    timeout: Duration,
}

impl Arriving {
    pub(super) async fn next(&mut self) -> Result<Option<Bytes>, Refusal> {
        let Self { length, limit, .. } = *self;
        let allowed = self.timeout + Duration::from_secs(length as u64 / BYTES_PER_SECOND);
        match timeout_at(self.start + allowed, self.chunks.next()).await {
            Ok(None) => Ok(None),
            Ok(Some(Ok(chunk))) if length + chunk.len() > limit => Err(too_large(limit)),
            Ok(Some(Ok(chunk))) => {
                self.length += chunk.len();
                Ok(Some(chunk))
            }
            Ok(Some(Err(_))) => Err(Cause::BadRequest.because("the body broke off")),
            Err(_) => {
                Err(Cause::TooSlow.because(format!("only {length} bytes came in {allowed:?}")))
            }
        }
    }
}

fn too_large(limit: usize) -> Refusal {
    Cause::TooLarge.because(format!("the limit is {limit} bytes"))
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, body) = write_refusal(&self);
        tracing::debug!(status, cause = ?self.cause, "request refused");
        (StatusCode::from_u16(status).expect("the table holds statuses"), body).into_response()
    }
}
