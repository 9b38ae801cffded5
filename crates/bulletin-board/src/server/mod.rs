//! A board over HTTP/1.1. TLS is left to a proxy.

mod bodies;
mod connections;
mod files;
mod routes;
mod service;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use service::Service;
use tokio::sync::oneshot;

use crate::{Board, Mirror, Rules};

/// Each has a stack, which counts against a cap on the address space.
const MAX_WORKER_THREADS: usize = 64;

/// What a client may cost the server. The rules limit the size of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most open connections; 512 by default. A new one then takes the place of the one whose
    /// last request began longest ago, so that stalled clients cannot keep others out.
    pub connections: NonZeroUsize,
    /// How long a request's head may take, or a connection idle; 20 seconds by default. A body has
    /// as long again, and a second more for each 8 KiB that has arrived. With its answer, a request
    /// may take 30 times as long.
    pub timeout: Duration,
    /// The memory for the bodies of all requests together; 64 MiB by default. Beyond it, the oldest
    /// large body that is still arriving is refused as busy.
    pub body_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let connections = NonZeroUsize::new(512).expect("it is not zero");
        Self { connections, timeout: Duration::from_secs(20), body_bytes: 64 << 20 }
    }
}

/// A board that is being served, on threads of its own. Dropping this stops it and closes the board.
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct Server {
    address: SocketAddr,
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Starts to serve. `on_fault` hears of each failure of the board's storage, with the path,
    /// which clients are not told. Off loopback, the rules must [admit](Rules::admit_strangers)
    /// strangers.
    pub fn start<R: Rules>(
        board: Board<R>,
        listener: TcpListener,
        mut limits: Limits,
        on_fault: impl Fn(&lattice_store::Error) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        // Beyond these, sums of times and counts of permits would overflow.
        limits.timeout = limits.timeout.min(Duration::from_secs(86_400));
        limits.connections = limits.connections.min(NonZeroUsize::MIN.saturating_add(1 << 20));
        let address = listener.local_addr()?;
        if !address.ip().to_canonical().is_loopback() {
            let refused = |error| io::Error::new(io::ErrorKind::InvalidInput, error);
            board.admit_strangers().map_err(refused)?;
        }
        listener.set_nonblocking(true)?;
        // This thread only moves bytes. Hashes, signatures and commits run on the blocking pool.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(MAX_WORKER_THREADS)
            .enable_all()
            .build()?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let service = Arc::new(Service::new(board, limits, Box::new(on_fault)));
        let router = routes::router(service.clone());
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("board".to_owned()).spawn(move || {
            runtime.spawn(connections::accept(listener, router, limits));
            let _ = runtime.block_on(stopped);
            // Closing a board blocks, which nothing within a runtime may.
            drop((runtime, service));
        })?;
        tracing::info!(%address, "serving");
        Ok(Self { address, stop: Some(stop), thread: Some(thread) })
    }

    /// As [`start`](Self::start), for a mirror.
    pub fn start_mirror(
        mirror: Mirror,
        listener: TcpListener,
        limits: Limits,
        on_fault: impl Fn(&lattice_store::Error) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        Self::start(mirror.0, listener, limits, on_fault)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The same as a URL.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves until the process ends. The log survives any way in which it does.
    pub fn wait(self) -> ! {
        loop {
            thread::park();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.take();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// No code of the server panics while it holds one of its locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
