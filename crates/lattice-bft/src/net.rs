//! Runs a [`Node`] over a standing mesh of `lattice-net`.
//!
//! The links live on the caller's tokio runtime. The node has a thread of its own, since it waits
//! for the disk.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use lattice_net::{
    Identity, LinkEvent, LinkEvents, Options, PeerFault, PublicIdentity, StandingMesh, UsageError,
};
use tokio::sync::{mpsc, oneshot};
use tracing::warn;

use crate::members::NodeId;
use crate::node::{Node, Runner};
use crate::replica::Status;
use crate::{Error, lock};

/// The node waits while this many of its events are unread.
const UNREAD_EVENTS: usize = 1024;
/// The most messages that the node takes at once, so that a flood cannot keep it from its timers.
/// A long message counts as one for each 64 KiB.
const BATCH: usize = 64;
/// For what is still unsent when the node has ended.
const FAREWELL: Duration = Duration::from_secs(2);

/// How the node's thread ended: by a panic, an error or a stop.
type Outcome<N> = thread::Result<Result<(), <N as Node>::Error>>;

enum Order<N: Node> {
    Command(N::Command),
    /// A job panicked, and so does the node.
    Panic(Box<dyn std::any::Any + Send>),
    Stop,
}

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
    let (mesh, links) = StandingMesh::listen(identity, &address, options).await?;

    let ((orders, inbox), (outbox, events)) =
        (mpsc::unbounded_channel(), mpsc::channel(UNREAD_EVENTS));
    let (mesh, status) = (Arc::new(mesh), Arc::new(Mutex::new(status)));
    let handle = Handle { orders, mesh, status, last_absent: Arc::default() };
    let driver = Driver {
        runner: Runner::new(node),
        handle: handle.clone(),
        runtime: tokio::runtime::Handle::current(),
        links,
        inbox,
        outbox,
        keys: HashMap::new(),
        ids: HashMap::new(),
    };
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
    events: mpsc::Receiver<N::Event>,
    end: Option<oneshot::Receiver<Outcome<N>>>,
}

impl<N: Node> Running<N> {
    /// The node's next event, its error, or `None` once it has stopped. It is cancel-safe.
    ///
    /// A node stands still while 1,024 of its events are unread.
    pub async fn next(&mut self) -> Result<Option<N::Event>, N::Error> {
        if let Some(event) = self.events.recv().await {
            return Ok(Some(event));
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
        while self.next().await?.is_some() {}
        Ok(())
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

struct Driver<N: Node> {
    runner: Runner<N>,
    handle: Handle<N>,
    runtime: tokio::runtime::Handle,
    links: LinkEvents,
    inbox: mpsc::UnboundedReceiver<Order<N>>,
    outbox: mpsc::Sender<N::Event>,
    keys: HashMap<NodeId, PublicIdentity>,
    ids: HashMap<PublicIdentity, NodeId>,
}

struct Unpark(thread::Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl<N: Node> Driver<N> {
    fn run(mut self) -> Result<(), N::Error> {
        let (origin, waker) = (Instant::now(), Waker::from(Arc::new(Unpark(thread::current()))));
        let mut commands = Vec::new();
        loop {
            let outcome = self.runner.turn(origin.elapsed(), commands);
            if outcome.is_ok() {
                self.transmit();
            }
            self.report();
            if outcome.is_err() || self.runner.is_done() {
                return outcome;
            }
            commands = self.wait(origin, &mut Context::from_waker(&waker));
        }
    }

    fn transmit(&mut self) {
        let (replica, mesh) = (self.runner.node.replica(), &self.handle.mesh);
        if replica.take_roster_change() {
            let members = || {
                replica.rosters().iter().flat_map(|it| it.ids().iter().zip(it.roster().members()))
            };
            self.keys = members().map(|(&id, member)| (id, member.public.clone())).collect();
            self.ids = members().map(|(&id, member)| (member.public.clone(), id)).collect();
            mesh.set_peers(members().map(|(_, member)| member));
        }
        for sent in replica.take_transmissions() {
            let outcome = self.keys.get(&sent.to).map(|key| mesh.send(key, sent.class, sent.bytes));
            if let Some(Err(error)) = outcome {
                warn!(%error, "a message was not sent");
            }
        }
        for job in self.runner.cx.jobs.drain(..) {
            let orders = self.handle.orders.clone();
            let run =
                || catch_unwind(AssertUnwindSafe(job)).map_or_else(Order::Panic, Order::Command);
            self.runtime.spawn_blocking(move || drop(orders.send(run())));
        }
    }

    fn report(&mut self) {
        *lock(&self.handle.status) = self.runner.node.replica().status();
        for event in self.runner.cx.events.drain(..) {
            // An owner that has gone has told us to stop.
            let _ = self.outbox.blocking_send(event);
        }
    }

    /// Waits for input or a deadline, hands the replica its part, and gives the commands.
    fn wait(&mut self, origin: Instant, cx: &mut Context<'_>) -> Vec<N::Command> {
        let (deadline, mut commands) = (self.runner.deadline(), Vec::new());
        loop {
            let mut inputs = 0;
            while let Poll::Ready(Some(order)) = self.inbox.poll_recv(cx) {
                inputs += 1;
                match order {
                    Order::Command(command) => commands.push(command),
                    Order::Panic(panic) => resume_unwind(panic),
                    Order::Stop => self.runner.cx.stop(),
                }
            }
            while inputs < BATCH
                && let Poll::Ready(Some((key, event))) = self.links.poll_next(cx)
            {
                inputs += if let LinkEvent::Message(_, bytes) = &event {
                    1 + (bytes.len() >> 16)
                } else {
                    1
                };
                self.ids.get(&key).inspect(|&&id| self.runner.node.replica().receive(id, event));
            }
            match deadline.map(|deadline| deadline.saturating_sub(origin.elapsed())) {
                left if inputs > 0 || left == Some(Duration::ZERO) => return commands,
                Some(left) => thread::park_timeout(left),
                None => thread::park(),
            }
        }
    }
}
