use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::future::join_all;
use lattice_wire::PartyId;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::channel::Endpoint;
use crate::link::{Lane, Link};
use crate::mesh;
use crate::traffic::Meter;
use crate::{
    Channel, Error, Fault, Group, Identity, Options, Roster, Stream, Topic, Traffic, lock,
};

/// How long a party that gives up spends on telling the others why.
pub(crate) const FAREWELL: Duration = Duration::from_millis(500);
pub(crate) const MAX_NAME_LEN: usize = 255;

/// One party's links to all others, for one run.
///
/// End it with [`close`](Self::close) or [`abort`](Self::abort). Dropping it cancels the run: its
/// tasks end, its sockets close, unsent data is lost, and its channels fail.
pub struct Network {
    pub(crate) group: Group,
    pub(crate) options: Options,
    pub(crate) links: Links,
    pub(crate) meter: Arc<Meter>,
    topics: Mutex<HashMap<String, Topic>>,
    pub(crate) tasks: JoinSet<()>,
    /// The tasks that those tasks start hold its receivers.
    pub(crate) alive: watch::Sender<()>,
}

/// Each peer's latest link, which may have ended, or why it never had one.
#[derive(Clone, Default)]
pub(crate) struct Links {
    by_peer: watch::Sender<BTreeMap<PartyId, Result<Arc<Link>, Fault>>>,
    /// Our reason, once we are leaving. A link that comes up after that is left too.
    farewell: Arc<OnceLock<String>>,
}

impl Links {
    pub(crate) fn latest(&self, peer: PartyId) -> Result<Arc<Link>, Fault> {
        self.by_peer.borrow().get(&peer).cloned().unwrap_or(Err(Fault::NotConnected { hint: None }))
    }

    pub(crate) fn set(&self, peer: PartyId, link: Result<Arc<Link>, Fault>) {
        self.by_peer.send_modify(|links| {
            if let (Ok(link), Some(reason)) = (&link, self.farewell.get()) {
                link.leave(reason);
            }
            links.insert(peer, link);
        });
    }

    /// Leaves all links, and says which peers did not get all our data within the time.
    pub(crate) async fn leave(&self, reason: &str, patience: Duration) -> Vec<(PartyId, Fault)> {
        self.farewell.get_or_init(|| reason.to_owned());
        let links = self.by_peer.borrow().clone();
        let leave = |(peer, link): (PartyId, Result<Arc<Link>, Fault>)| async move {
            let link = link.ok()?;
            link.leave(reason);
            let outcome = timeout(patience, link.ended()).await.unwrap_or(Err(Fault::NotReading));
            outcome.err().map(|fault| (peer, fault))
        };
        join_all(links.into_iter().map(leave)).await.into_iter().flatten().collect()
    }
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
        mesh::start(None, identity, roster, options).await
    }

    /// As [`connect`](Self::connect), with a socket that is already listening.
    pub async fn connect_on(
        listener: TcpListener,
        identity: &Identity,
        roster: &Roster,
        options: &Options,
    ) -> Result<Self, Error> {
        mesh::start(Some(listener), identity, roster, options).await
    }

    /// One network for each party of a run among `count` new identities, linked by pipes in memory.
    ///
    /// Everything above TLS is the same code. Lost links are not redialled.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn in_memory(count: u16, options: &Options) -> Result<Vec<Self>, Error> {
        mesh::in_memory(count, options)
    }

    pub(crate) fn unlinked(group: Group, options: &Options) -> Self {
        let (links, meter, topics, tasks, alive) = Default::default();
        Self { group, options: options.clone(), links, meter, topics, tasks, alive }
    }

    /// Who takes part, and in which run.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// Whether we joined a long-lived run that began without us. Its identifier then holds none of
    /// this process's randomness, and we have it on the word of peers that make a quorum with
    /// us. With a quorum of two, that is one peer.
    pub fn joined_late(&self) -> bool {
        self.group.joined_late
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
        sort: &str,
        name: &str,
        make: fn(Endpoint, Lane, &Options) -> T,
    ) -> Result<T, Error> {
        self.group.check_peer(peer)?;
        check_name(name)?;
        let endpoint =
            Endpoint { group: self.group.clone(), peer, title: format!("{sort} {name:?}") };
        let link = self.links.latest(peer).map_err(|fault| endpoint.error(fault))?;
        Ok(make(endpoint, link.open(sort, name), &self.options))
    }

    /// The topic of this name, for rounds. It lasts as long as the run, so use a few, and tell
    /// rounds apart by their numbers. Different topics may run at once.
    pub fn topic(&self, name: &str) -> Result<Topic, Error> {
        check_name(name)?;
        let new = || Topic::new(name, self.group.clone(), self.links.clone(), self.options.window);
        Ok(lock(&self.topics).entry(name.to_owned()).or_insert_with(new).clone())
    }

    /// Whether our link to a peer is up, or why it is not.
    pub fn status(&self, peer: PartyId) -> Result<(), Fault> {
        self.links.latest(peer)?.fault().map_or(Ok(()), Err)
    }

    /// Waits until our link to a peer is up, as it is again once a restarted party has rejoined.
    pub async fn linked(&self, peer: PartyId) -> Result<(), Error> {
        self.group.check_peer(peer)?;
        let mut changes = self.links.by_peer.subscribe();
        let wait = async { while self.status(peer).is_err() && changes.changed().await.is_ok() {} };
        if self.options.quorum.is_some() {
            let _ = timeout(self.options.timeout, wait).await;
        }
        self.status(peer).map_err(|fault| self.group.error("waiting for a link", [(peer, fault)]))
    }

    /// Counts traffic under this name from now on. A name that was used before goes on counting.
    pub fn begin_phase(&self, name: &str) {
        self.meter.begin_phase(name);
    }

    /// The counts of each phase, in the order of their beginning.
    pub fn traffic(&self) -> Vec<Traffic> {
        self.meter.phases()
    }

    /// Leaves the run once each peer has all that we sent it, or has left too.
    ///
    /// It names the peers that stall, or that go while we still hold data for them. It does not
    /// name those whose links had ended before, and it cannot tell whether a peer acted on our data.
    pub async fn close(mut self) -> Result<(), Error> {
        let faults = self.links.leave("", self.options.timeout).await;
        self.end_tasks().await;
        if faults.is_empty() { Ok(()) } else { Err(self.group.error("closing", faults)) }
    }

    /// Leaves the run within half a second, and tells the peers why. Without the reason they could
    /// only name us, and not the party that stopped us. It must hold no secret.
    pub async fn abort(mut self, reason: impl fmt::Display) {
        let reason = reason.to_string();
        self.links.leave(&reason, FAREWELL).await;
        self.end_tasks().await;
    }

    /// Afterwards our address is free for the next run.
    async fn end_tasks(&mut self) {
        self.tasks.shutdown().await;
        self.alive.closed().await;
    }
}

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    if name.len() <= MAX_NAME_LEN {
        Ok(())
    } else {
        Err(Error::Invalid(format!(
            "the name of a channel, stream or topic has at most {MAX_NAME_LEN} bytes"
        )))
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network")
            .field("me", &self.group.me())
            .field("run", &self.group.run())
            .finish_non_exhaustive()
    }
}
