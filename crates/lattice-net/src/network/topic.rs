//! The [`Transport`] that carries rounds over the mesh.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use lattice_wire::PartyId;
use tokio::time::Instant;

use crate::link::Mailbox;
use crate::mesh::{Links, Mesh};
use crate::{Fault, Group, Tag, Transport, lock};

/// A sub-channel to every peer, on which [`Round`](crate::Round)s run one after another. See
/// [`Network::topic`](crate::Network::topic).
///
/// It moves to a peer's new link by itself. While a link is down, rounds report that peer at once.
#[derive(Clone)]
pub struct Topic(Arc<TopicState>);

struct TopicState {
    name: String,
    group: Group,
    links: Links,
    window: usize,
    mailboxes: Mutex<HashMap<PartyId, Arc<Mailbox>>>,
}

impl Topic {
    pub(super) fn new(name: &str, mesh: &Mesh) -> Self {
        let (name, group, links) = (name.to_owned(), mesh.group.clone(), mesh.links.clone());
        let (window, mailboxes) = (mesh.options.window, Mutex::default());
        Self(Arc::new(TopicState { name, group, links, window, mailboxes }))
    }

    fn mailbox(&self, peer: PartyId) -> Result<Arc<Mailbox>, Fault> {
        let mut mailboxes = lock(&self.0.mailboxes);
        let link = self.0.links.latest(peer)?;
        if let Some(mailbox) = mailboxes.get(&peer).filter(|mailbox| mailbox.substream.is_on(&link))
        {
            return Ok(mailbox.clone());
        }
        let mailbox = Arc::new(Mailbox::on_demand(link.open("topic", &self.0.name), self.0.window));
        mailboxes.insert(peer, mailbox.clone());
        Ok(mailbox)
    }
}

impl Transport for Topic {
    fn group(&self) -> &Group {
        &self.0.group
    }

    fn name(&self) -> &str {
        &self.0.name
    }

    fn post(&self, to: PartyId, tag: Tag, message: Bytes, expires: Instant) {
        // A peer that is gone shows when we wait for its own message.
        let _ = self.mailbox(to).and_then(|mailbox| mailbox.post(tag, message, Some(expires)));
    }

    async fn arrival(&self, from: PartyId, tag: Tag) -> Result<usize, Fault> {
        self.mailbox(from)?.arrival(tag).await
    }

    async fn fetch(&self, from: PartyId, tag: Tag, len: usize) -> Result<Bytes, Fault> {
        // The length can only have changed with the link, and a restart is not cheating.
        self.mailbox(from)?.fetch(tag, len).await.map_err(|fault| match fault {
            Fault::TooLarge { limit, .. } if limit == len as u64 => Fault::Closed,
            fault => fault,
        })
    }
}

impl fmt::Debug for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Topic").field(&self.0.name).finish()
    }
}
