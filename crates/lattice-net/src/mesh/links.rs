//! The links that are up, which the supervisor replaces and the network uses.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::join_all;
use lattice_wire::PartyId;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::Fault;
use crate::link::Link;

/// How long a party that gives up spends on telling the others why.
pub(crate) const FAREWELL: Duration = Duration::from_millis(500);

/// Each peer's latest link, which may have ended, or why it never had one.
#[derive(Clone, Default)]
pub(crate) struct Links {
    pub(crate) by_peer: watch::Sender<BTreeMap<PartyId, Result<Arc<Link>, Fault>>>,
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
