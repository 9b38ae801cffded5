//! What a protocol is handed: a [`Network`], with its channels, streams and topics.

mod channel;
mod check;
mod stream;
mod topic;

use std::collections::HashMap;
use std::fmt;
use std::sync::Mutex;

pub use channel::Channel;
pub use check::{LinkReport, check};
use lattice_wire::PartyId;
pub use stream::Stream;
use tokio::net::TcpListener;
use tokio::time::timeout;
pub use topic::Topic;
use tracing::{debug, info, warn};

use self::channel::Endpoint;
use crate::link::Substream;
use crate::mesh::{self, FAREWELL, Mesh};
use crate::{Error, Fault, Group, Identity, Options, Roster, Traffic, UsageError, lock};

/// One party's links to all others, for one run.
///
/// End it with [`close`](Self::close) or [`abort`](Self::abort). Dropping it cancels the run: its
/// tasks end, its sockets close, unsent data is lost, and its channels fail.
pub struct Network {
    mesh: Mesh,
    topics: Mutex<HashMap<String, Topic>>,
}

impl Network {
    /// Links us to the other parties, who may start in any order, and begins a run with them.
    ///
    /// We call the parties with lower numbers, and the others call us.
    pub async fn connect(
        identity: &Identity,
        roster: &Roster,
        options: &Options,
    ) -> Result<Self, Error> {
        mesh::start(None, identity, roster, options).await.map(Self::new)
    }

    /// As [`connect`](Self::connect), with a socket that is already listening.
    pub async fn connect_on(
        listener: TcpListener,
        identity: &Identity,
        roster: &Roster,
        options: &Options,
    ) -> Result<Self, Error> {
        mesh::start(Some(listener), identity, roster, options).await.map(Self::new)
    }

    /// One network for each party of a run among `count` new identities, linked by pipes in memory.
    ///
    /// Everything above TLS is the same code. Lost links are not redialled.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn in_memory(count: u16, options: &Options) -> Result<Vec<Self>, Error> {
        Ok(mesh::in_memory(count, options)?.into_iter().map(Self::new).collect())
    }

    fn new(mesh: Mesh) -> Self {
        Self { mesh, topics: Mutex::default() }
    }

    /// Who takes part, and in which run.
    pub fn group(&self) -> &Group {
        &self.mesh.group
    }

    /// Whether we joined a long-lived run that began without us. Its identifier then holds none of
    /// this process's randomness, and we have it on the word of peers that make a quorum with
    /// us. With a quorum of two, that is one peer.
    pub fn joined_late(&self) -> bool {
        self.mesh.group.joined_late
    }

    /// Opens a channel of typed messages. The peer opens one of the same name, before or after us.
    ///
    /// Channels are independent: one that nobody reads holds up no other. A name may be opened
    /// again, and the two ends then pair their channels in the order of opening. A peer may
    /// be at most 1,024 channels, streams and topics ahead of us in opening them.
    pub fn channel(&self, peer: PartyId, name: &str) -> Result<Channel, Error> {
        self.open(peer, "channel", name, Channel::new)
    }

    /// Opens a stream of bytes, in the same way as a [`channel`](Self::channel).
    pub fn stream(&self, peer: PartyId, name: &str) -> Result<Stream, Error> {
        self.open(peer, "stream", name, Stream::new)
    }

    fn open<T>(
        &self,
        peer: PartyId,
        sort: &'static str,
        name: &str,
        make: fn(Endpoint, Substream) -> T,
    ) -> Result<T, Error> {
        self.mesh.group.check_peer(peer)?;
        UsageError::check_name(name)?;
        let (group, &Options { timeout, window, .. }) = (self.group().clone(), &self.mesh.options);
        let endpoint = Endpoint { group, peer, sort, name: name.to_owned(), timeout, window };
        let link = self.mesh.links.latest(peer).map_err(|fault| endpoint.error(fault))?;
        Ok(make(endpoint, link.open(sort, name)))
    }

    /// The topic of this name, for rounds. It lasts as long as the run, so use a few, and tell
    /// rounds apart by their numbers. Different topics may run at once.
    pub fn topic(&self, name: &str) -> Result<Topic, Error> {
        UsageError::check_name(name)?;
        let new = || Topic::new(name, &self.mesh);
        Ok(lock(&self.topics).entry(name.to_owned()).or_insert_with(new).clone())
    }

    /// Whether our link to a peer is up, or why it is not.
    pub fn status(&self, peer: PartyId) -> Result<(), Fault> {
        self.mesh.links.latest(peer)?.fault().map_or(Ok(()), Err)
    }

    /// Waits until our link to a peer is up, as it is again once a restarted party has rejoined.
    pub async fn linked(&self, peer: PartyId) -> Result<(), Error> {
        self.mesh.group.check_peer(peer)?;
        let mut changes = self.mesh.links.by_peer.subscribe();
        let wait = async { while self.status(peer).is_err() && changes.changed().await.is_ok() {} };
        if self.mesh.options.quorum.is_some() {
            let _ = timeout(self.mesh.options.timeout, wait).await;
        }
        self.status(peer).map_err(|fault| self.group().error("waiting for a link", [(peer, fault)]))
    }

    /// Counts traffic under this name from now on. A name that was used before goes on counting.
    pub fn begin_phase(&self, name: &str) {
        debug!(phase = name, "phase begun");
        self.mesh.meter.begin_phase(name);
    }

    /// The counts of each phase, in the order of their beginning.
    pub fn traffic(&self) -> Vec<Traffic> {
        self.mesh.meter.phases()
    }

    /// Leaves the run once each peer has all that we sent it, or has left too.
    ///
    /// It names the peers that stall, or that go while we still hold data for them. It does not
    /// name those whose links had ended before, nor can it tell whether a peer acted on our data.
    pub async fn close(mut self) -> Result<(), Error> {
        info!("closing the run");
        let faults = self.mesh.links.leave("", self.mesh.options.timeout).await;
        self.mesh.end_tasks().await;
        if faults.is_empty() { Ok(()) } else { Err(self.mesh.group.error("closing", faults)) }
    }

    /// Leaves the run within half a second, and tells the peers why. Without the reason they could
    /// only name us, and not the party that stopped us. It must hold no secret.
    pub async fn abort(mut self, reason: impl fmt::Display) {
        let reason = reason.to_string();
        warn!(reason, "aborting the run");
        self.mesh.links.leave(&reason, FAREWELL).await;
        self.mesh.end_tasks().await;
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network")
            .field("me", &self.mesh.group.me())
            .field("run", &self.mesh.group.run())
            .finish_non_exhaustive()
    }
}
