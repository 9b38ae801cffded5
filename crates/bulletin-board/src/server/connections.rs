//! The limits on connections, and on the time that each may take.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{self, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::{Limits, lock};
use crate::Cause;
use crate::protocol::write_refusal;

const MAX_HEAD_LEN: usize = 16 << 10;
const MAX_BUFFER_LEN: usize = 128 << 10;
/// A request and its answer may take this many timeouts.
const TIMEOUTS_PER_ANSWER: u32 = 30;

/// The open connections, in the order in which their last requests began.
#[derive(Default)]
struct Queue {
    by_ticket: BTreeMap<u64, Arc<Notify>>,
    tickets: u64,
}

impl Queue {
    fn join(&mut self, evicted: Arc<Notify>) -> u64 {
        self.tickets += 1;
        self.by_ticket.insert(self.tickets, evicted);
        self.tickets
    }

    fn evict_first(&mut self) {
        if let Some((_, evicted)) = self.by_ticket.pop_first() {
            tracing::debug!("oldest connection closed");
            evicted.notify_one();
        }
    }
}

/// One connection's place in the queue.
struct QueueTicket {
    queue: Arc<Mutex<Queue>>,
    ticket: AtomicU64,
    evicted: Arc<Notify>,
    renewed: Notify,
}

impl QueueTicket {
    fn new(queue: Arc<Mutex<Queue>>) -> Self {
        let evicted = Arc::new(Notify::new());
        let ticket = lock(&queue).join(evicted.clone()).into();
        Self { queue, ticket, evicted, renewed: Notify::new() }
    }

    fn renew(&self) {
        let mut queue = lock(&self.queue);
        if let Some(evicted) = queue.by_ticket.remove(&self.ticket.load(Ordering::Relaxed)) {
            self.ticket.store(queue.join(evicted), Ordering::Relaxed);
        }
        self.renewed.notify_one();
    }

    async fn expired(&self, after: Duration) {
        while timeout(after, self.renewed.notified()).await.is_ok() {}
    }
}

impl Drop for QueueTicket {
    fn drop(&mut self) {
        lock(&self.queue).by_ticket.remove(self.ticket.get_mut());
    }
}

pub(super) async fn accept(listener: TcpListener, router: Router, limits: Limits) {
    let queue = Arc::new(Mutex::new(Queue::default()));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The usual cause is a lack of descriptors.
            lock(&queue).evict_first();
            sleep(Duration::from_millis(10)).await;
            continue;
        };
        if lock(&queue).by_ticket.len() >= limits.connections.get() {
            lock(&queue).evict_first();
        }
        let (queued, router) = (QueueTicket::new(queue.clone()), router.clone());
        tokio::spawn(async move {
            tokio::select! {
                () = serve(stream, router, &queued, limits) => {}
                () = queued.evicted.notified() => {}
                () = queued.expired(limits.timeout * TIMEOUTS_PER_ANSWER) => {}
            }
        });
        // A flood of new connections must not evict those that have had no turn yet.
        tokio::task::yield_now().await;
    }
}

async fn serve(mut stream: TcpStream, router: Router, queued: &QueueTicket, limits: Limits) {
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        queued.renew();
        router.call(request)
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.timeout)
        .max_header_size(MAX_HEAD_LEN)
        .max_buf_size(MAX_BUFFER_LEN)
        .serve_connection(TokioIo::new(&mut stream), service);
    let timed_out = (&mut connection).await.is_err_and(|error| error.is_timeout());
    let head_has_begun = !connection.into_parts().read_buf.is_empty();
    if timed_out && head_has_begun {
        let reason = format!("the request's head took more than {:?}", limits.timeout);
        let (status, body) = write_refusal(&Cause::TooSlow.because(reason));
        let answer = format!(
            "HTTP/1.1 {status} Request Timeout\r\nconnection: close\r\n\
             content-type: text/plain\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        let _ = stream.write_all(answer.as_bytes()).await;
    }
    // Closing with unread input resets the connection, and the client would lose the reason.
    let _ = stream.shutdown().await;
    let _ = timeout(limits.timeout, io::copy(&mut stream, &mut io::sink())).await;
}
