//! Runs a [`Node`] over a standing mesh of `lattice-net`.
//!
//! The links live on the caller's tokio runtime. The node has a thread of its own, since it waits
//! for the disk.

mod driver;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{fmt, thread};

use lattice_net::{Identity, Options, PeerFault, StandingMesh, UsageError};
use tokio::sync::{mpsc, oneshot};

use self::driver::{Driver, Order, Report};
use crate::node::{Node, Runner};
use crate::replica::Status;
use crate::{Error, lock};

/// The node waits while this many of its events are unread.
const UNREAD_EVENTS: usize = 1024;
/// For what is still unsent when the node has ended.
const FAREWELL: Duration = Duration::from_secs(2);

/// How the node's thread ended: by a panic, an error or a stop.
type Outcome<N> = thread::Result<Result<(), <N as Node>::Error>>;

/// Listens at our address in the roster, and starts the node. It does not wait for any peer.
///
/// All peers must share the protocol, version and parameters of `options`, so give only those that
/// never change. Its `listen`, `timeout`, `window` and `shape` apply too.
pub async fn start<N: Node>(
    mut node: N,
    identity: &Identity,
    options: &Options,
) -> Result<Running<N>, Error> {
    let (replica, key) = (node.replica(), identity.public());
    let me = ([&replica.config().members].into_iter().chain(replica.rosters()))
        .find_map(|members| members.roster().holder_of(key));
    let me =
        me.ok_or_else(|| lattice_net::Error::from(UsageError::KeyNotInRoster(key.fingerprint())))?;
    let (address, status) = (me.address.clone(), replica.status());
    replica.acknowledge();
    let (mesh, links) = StandingMesh::listen(identity, &address, options).await?;

    let ((orders, inbox), (outbox, events)) =
        (mpsc::unbounded_channel(), mpsc::channel(UNREAD_EVENTS));
    let (mesh, status) = (Arc::new(mesh), Arc::new(Mutex::new(status)));
    let handle = Handle { orders, mesh, status, last_absent: Arc::default() };
    let mut driver = Driver {
        runner: Runner::new(node),
        handle: handle.clone(),
        runtime: tokio::runtime::Handle::current(),
        links,
        inbox,
        outbox,
        keys: Default::default(),
        ids: Default::default(),
    };
    // The first turn replays blocks, and meanwhile our peers must not be refused as strangers.
    driver.transmit();
    let (ended, end) = oneshot::channel();
    let (Handle { mesh, last_absent, .. }, runtime) = (handle.clone(), driver.runtime.clone());
    thread::spawn(move || {
        let outcome = catch_unwind(AssertUnwindSafe(|| driver.run()));
        last_absent.get_or_init(|| mesh.absent());
        runtime.spawn(async move {
            mesh.close(FAREWELL).await;
            let _ = ended.send(outcome);
        });
    });
    Ok(Running { handle, events, end: Some(end) })
}

/// A node that has been started. Dropping it stops the node, without waiting.
pub struct Running<N: Node> {
    handle: Handle<N>,
    events: mpsc::Receiver<Report<N>>,
    end: Option<oneshot::Receiver<Outcome<N>>>,
}

impl<N: Node> Running<N> {
    /// The node's next event, its error, or `None` once it has stopped. It is cancel-safe.
    ///
    /// A node stands still while 1,024 of its events are unread. Before a snapshot it also waits
    /// until you have come back for more, so a crash loses no event that you had yet to act on.
    pub async fn next(&mut self) -> Result<Option<N::Event>, N::Error> {
        while let Some(report) = self.events.recv().await {
            match report {
                Report::Event(event) => return Ok(Some(event)),
                Report::Barrier(passed) => _ = passed.send(()),
            }
        }
        let Some(end) = &mut self.end else { return Ok(None) };
        let outcome = end.await;
        self.end = None;
        match outcome {
            Ok(outcome) => outcome.unwrap_or_else(|panic| resume_unwind(panic)).map(|()| None),
            Err(_) => Err(Error::Stopped.into()),
        }
    }

    /// For talking to the node from elsewhere.
    pub fn handle(&self) -> Handle<N> {
        self.handle.clone()
    }

    /// Stops the node, and waits until it has been dropped and its address is free. Its unread
    /// events are lost.
    pub async fn close(mut self) -> Result<(), N::Error> {
        self.handle.stop();
        // No barrier is passed here, so no snapshot gets ahead of these events.
        while self.events.recv().await.is_some() {}
        self.next().await.map(drop)
    }
}

impl<N: Node> Drop for Running<N> {
    fn drop(&mut self) {
        self.handle.stop();
    }
}

/// Talks to a running node from any thread. Clones are cheap.
pub struct Handle<N: Node> {
    orders: mpsc::UnboundedSender<Order<N>>,
    mesh: Arc<StandingMesh>,
    status: Arc<Mutex<Status>>,
    last_absent: Arc<OnceLock<Vec<PeerFault>>>,
}

/// The bytes of all messages since the start, without the framing of links and of TLS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// To all peers.
    pub sent: u64,
    /// From all peers.
    pub received: u64,
}

impl<N: Node> Handle<N> {
    /// Passes a command to the node, unless that has stopped.
    pub fn command(&self, command: N::Command) {
        let _ = self.orders.send(Order::Command(command));
    }

    /// Does what [`Context::stop`](crate::Context::stop) does.
    pub fn stop(&self) {
        let _ = self.orders.send(Order::Stop);
    }

    /// The replica's figures.
    pub fn status(&self) -> Status {
        *lock(&self.status)
    }

    /// The bytes so far.
    pub fn traffic(&self) -> Traffic {
        let traffic = self.mesh.traffic();
        Traffic { sent: traffic.sent.values().sum(), received: traffic.received.values().sum() }
    }

    /// The peers that have no link, or had none when the node ended, and why.
    pub fn absent(&self) -> Vec<PeerFault> {
        self.last_absent.get().cloned().unwrap_or_else(|| self.mesh.absent())
    }
}

impl<N: Node> Clone for Handle<N> {
    fn clone(&self) -> Self {
        Self {
            orders: self.orders.clone(),
            mesh: self.mesh.clone(),
            status: self.status.clone(),
            last_absent: self.last_absent.clone(),
        }
    }
}

impl<N: Node> fmt::Debug for Handle<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("status", &self.status()).finish_non_exhaustive()
    }
}

impl<N: Node> fmt::Debug for Running<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("handle", &self.handle).finish_non_exhaustive()
    }
}
