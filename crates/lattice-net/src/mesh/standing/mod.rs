//! Links that belong to no run: each stands for itself, and is made again for as long as we live.

mod peer;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::join_all;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tracing::{info, warn};

use self::peer::Peer;
use super::greet::{self, Caller, Greeter, Host};
use super::messages::Hello;
use super::tls::Tls;
use crate::link::Meter;
use crate::{
    Address, Error, Fault, Identity, Member, Options, PeerFault, PublicIdentity, Traffic,
    UsageError, lock,
};

/// Each may hold a whole message, so they are few. Beyond them, peers wait for credit.
const UNREAD_EVENTS: usize = 16;

/// One of a link's three queues, which take turns, so that a short message need not wait for a long
/// one. Messages keep their order only within a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrafficClass {
    /// For what must not wait, such as votes.
    Control,
    /// For what may be long.
    Data,
    /// For what may be long, and must not hold up the data.
    Bulk,
}

/// What happened on the link to one peer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkEvent {
    /// It is up. Anything that was sent before may have been lost.
    Up,
    /// A message has arrived.
    Message(TrafficClass, Bytes),
    /// It is down, or still cannot be made, for a new reason.
    Down(Fault),
}

/// One party's links to a set of peers that can change.
///
/// Unlike a [`Network`](crate::Network), it has no run and waits for nobody. It calls each peer
/// until a link is up, and again whenever the link is lost. The two ends compare the protocol,
/// version and parameters of their [`Options`], but not their rosters.
///
/// Its methods work on any thread, and never wait. Dropping it ends all links.
pub struct StandingMesh {
    shared: Arc<Shared>,
    runtime: Handle,
    listener: AbortHandle,
    /// Each task of the mesh holds a receiver.
    alive: watch::Sender<()>,
}

/// The events of a [`StandingMesh`], each with its peer. Those of one link come in order.
#[derive(Debug)]
pub struct LinkEvents(mpsc::Receiver<(PublicIdentity, LinkEvent)>);

struct Shared {
    me: PublicIdentity,
    greeter: Greeter,
    options: Options,
    meter: Arc<Meter>,
    peers: Mutex<BTreeMap<PublicIdentity, (Arc<Peer>, AbortHandle)>>,
    events: mpsc::Sender<(PublicIdentity, LinkEvent)>,
    /// About the last caller that was turned away.
    hint: Mutex<String>,
}

/// What the listener and its handshakes hold.
struct Listener {
    shared: Arc<Shared>,
    _alive: watch::Receiver<()>,
}

impl StandingMesh {
    /// The most bytes in one message.
    pub const MAX_MESSAGE_LEN: usize = 48 << 20;

    /// Listens at `address`, or where [`Options::listen`] says. There are no peers yet.
    pub async fn listen(
        identity: &Identity,
        address: &Address,
        options: &Options,
    ) -> Result<(Self, LinkEvents), Error> {
        Self::listen_on(greet::listen(address, options).await?, identity, options)
    }

    /// As [`listen`](Self::listen), with a socket that is already listening.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn listen_on(
        listener: TcpListener,
        identity: &Identity,
        options: &Options,
    ) -> Result<(Self, LinkEvents), Error> {
        let hello = Hello::standing(options, super::nonce())?;
        info!(address = listener.local_addr().ok().map(display), "listening");
        let (events, inbox) = mpsc::channel(UNREAD_EVENTS);
        let shared = Arc::new(Shared {
            me: identity.public().clone(),
            greeter: Greeter { tls: Tls::new(identity), hello, timeout: options.timeout },
            options: options.clone(),
            meter: Arc::default(),
            peers: Mutex::default(),
            events,
            hint: Mutex::default(),
        });
        let (alive, _alive) = watch::channel(());
        let host = Arc::new(Listener { shared: shared.clone(), _alive });
        let listener = tokio::spawn(greet::answer_all((listener, host))).abort_handle();
        Ok((Self { shared, runtime: Handle::current(), listener, alive }, LinkEvents(inbox)))
    }

    /// Links to these parties from now on, and to no others. Our own entry is skipped, and of two
    /// entries for one key the first counts. The links of those who stay are not disturbed, and
    /// those who go get no [`LinkEvent::Down`].
    pub fn set_peers<'a>(&self, members: impl IntoIterator<Item = &'a Member>) {
        let peers = &mut *lock(&self.shared.peers);
        let mut former = std::mem::take(peers);
        for member in members.into_iter().filter(|member| member.public != self.shared.me) {
            peers.entry(member.public.clone()).or_insert_with(|| {
                let kept = former.remove(&member.public);
                kept.inspect(|(peer, _)| peer.update(member)).unwrap_or_else(|| self.add(member))
            });
        }
        former.values().for_each(|(_, task)| task.abort());
    }

    fn add(&self, member: &Member) -> (Arc<Peer>, AbortHandle) {
        let (peer, calls) = Peer::new(member);
        let (keep, alive) = (peer.clone().keep(self.shared.clone(), calls), self.alive.subscribe());
        let task = self.runtime.spawn(async move {
            keep.await;
            drop(alive);
        });
        (peer, task.abort_handle())
    }

    /// Queues a message. It is dropped if the link is down, and lost if the link breaks first.
    ///
    /// A peer that leaves 128 MiB of one class unread loses its link, which bounds our memory.
    pub fn send(
        &self,
        to: &PublicIdentity,
        class: TrafficClass,
        message: Bytes,
    ) -> Result<(), Error> {
        UsageError::check_len(message.len(), Self::MAX_MESSAGE_LEN)?;
        self.shared.peer(to).inspect(|peer| peer.send(class, message));
        Ok(())
    }

    /// The peers that have no link, and why.
    pub fn absent(&self) -> Vec<PeerFault> {
        let peers = lock(&self.shared.peers);
        let mut absent: Vec<_> = peers.values().filter_map(|(peer, _)| peer.absence()).collect();
        absent.sort_by_key(|absent| absent.party);
        absent
    }

    /// The bytes so far, by the number that each peer had when its link came up.
    pub fn traffic(&self) -> Traffic {
        self.shared.meter.phases().pop().unwrap_or_default()
    }

    /// Ends all links once each peer has what we sent it, or `patience` has passed. Afterwards our
    /// address is free.
    pub async fn close(&self, patience: Duration) {
        self.listener.abort();
        let peers: Vec<_> = lock(&self.shared.peers).values().map(|it| it.0.clone()).collect();
        let _ = timeout(patience, join_all(peers.iter().map(|peer| peer.leave()))).await;
        self.set_peers([]);
        self.alive.closed().await;
    }
}

impl Drop for StandingMesh {
    fn drop(&mut self) {
        self.listener.abort();
        self.set_peers([]);
    }
}

impl fmt::Debug for StandingMesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StandingMesh").field("me", &self.shared.me).finish_non_exhaustive()
    }
}

impl LinkEvents {
    /// Waits for an event. It gives `None` once the mesh has been dropped, and is cancel-safe.
    pub async fn next(&mut self) -> Option<(PublicIdentity, LinkEvent)> {
        self.0.recv().await
    }

    /// As [`next`](Self::next), for a thread outside the runtime.
    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<(PublicIdentity, LinkEvent)>> {
        self.0.poll_recv(cx)
    }
}

impl Shared {
    fn peer(&self, key: &PublicIdentity) -> Option<Arc<Peer>> {
        lock(&self.peers).get(key).map(|(peer, _)| peer.clone())
    }
}

impl Host for Listener {
    fn greeter(&self) -> &Greeter {
        &self.shared.greeter
    }

    fn callers(&self) -> Vec<PublicIdentity> {
        lock(&self.shared.peers).keys().cloned().collect()
    }

    async fn turned_away(&self, hint: String) {
        // Such a caller tries again for ever.
        if std::mem::replace(&mut *lock(&self.shared.hint), hint.clone()) != hint {
            warn!(reason = hint, "caller turned away");
        }
    }

    async fn welcome(self: Arc<Self>, caller: Caller) {
        let greeted = self.shared.greeter.answer(caller.connection).await;
        if let Some(peer) = self.shared.peer(&caller.key) {
            peer.called(greeted).await;
        }
    }
}
