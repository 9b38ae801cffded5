//! Party 2, played in this process by the real driver over a link that the test controls.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use gks23::net::{Driver, Error, Signed, signing_options};
use gks23::{KeyShare, MessageDigest, PartyId, system_rng};
use lattice_net::{Bytes, Fault, Group, Network, Options, Tag, Topic, Transport};
use lattice_store::FileLedger;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::harness::*;

const PATIENCE: Duration = Duration::from_secs(600);

/// Changes or withholds a message that we are about to send.
pub(crate) type Censor = fn(Vec<u8>) -> Option<Vec<u8>>;

/// Whether a message, perhaps behind a broadcast's signature, is of this step.
pub(crate) fn is_of(step: &str, message: &[u8]) -> bool {
    let kind = format!("gks23 {step}");
    message.windows(kind.len()).take(8192).any(|window| window == kind.as_bytes())
}

pub(crate) struct Peer {
    pub(crate) network: Network,
    /// Our first message to this party is emptied.
    pub(crate) victim: Option<PartyId>,
    heard: watch::Sender<Vec<Bytes>>,
}

impl Peer {
    pub(crate) async fn connect(dir: &Scratch, options: Options) -> Self {
        let (bob, options) = (identity("bob"), options.timeout(PATIENCE));
        let network = Network::connect(&bob, &dir.roster(), &options).await.unwrap();
        Self { network, victim: None, heard: watch::Sender::default() }
    }

    pub(crate) async fn connect_to_sign(dir: &Scratch) -> Self {
        let (share, digest) = share_and_digest(dir);
        let signers = PartyId::all(share.parameters().threshold());
        Self::connect(dir, signing_options(share.group(), signers, digest)).await
    }

    pub(crate) fn driver(&self, censor: Censor) -> Driver<Tap> {
        let topic = self.network.topic("gks23").unwrap();
        Driver::new(Tap { topic, censor, victim: self.victim, heard: self.heard.clone() })
            .timeout(PATIENCE)
    }

    pub(crate) async fn sign(&self, dir: &Scratch, censor: Censor) -> Result<Signed, Error> {
        let (share, digest) = share_and_digest(dir);
        let ledger = FileLedger::open(dir.path("keys/share-2.key.ledger")).unwrap();
        self.driver(censor).sign(&share, digest, &Arc::new(Mutex::new(ledger)), system_rng()).await
    }

    /// Party 1's message of a step, if it has come.
    pub(crate) fn heard(&self, step: &str) -> Option<Bytes> {
        self.heard.borrow().iter().find(|message| is_of(step, message)).cloned()
    }

    pub(crate) async fn hears(&self, step: &str) {
        let has_come = |heard: &Vec<Bytes>| heard.iter().any(|message| is_of(step, message));
        self.heard.subscribe().wait_for(has_come).await.unwrap();
    }
}

fn share_and_digest(dir: &Scratch) -> (KeyShare, MessageDigest) {
    (dir.share(2), MessageDigest::of(&dir.read("app")))
}

pub(crate) struct Tap {
    topic: Topic,
    censor: Censor,
    victim: Option<PartyId>,
    heard: watch::Sender<Vec<Bytes>>,
}

impl Transport for Tap {
    fn group(&self) -> &Group {
        self.topic.group()
    }

    fn name(&self) -> &str {
        self.topic.name()
    }

    fn post(&self, to: PartyId, tag: Tag, message: Bytes, expires: Instant) {
        if self.victim == Some(to) && tag.round == 1 {
            self.topic.post(to, tag, Bytes::new(), expires);
        } else if let Some(message) = (self.censor)(message.into()) {
            self.topic.post(to, tag, message.into(), expires);
        }
    }

    async fn arrival(&self, from: PartyId, tag: Tag) -> Result<usize, Fault> {
        self.topic.arrival(from, tag).await
    }

    async fn fetch(&self, from: PartyId, tag: Tag, len: usize) -> Result<Bytes, Fault> {
        let message = self.topic.fetch(from, tag, len).await?;
        self.heard.send_modify(|heard| heard.push(message.clone()));
        Ok(message)
    }
}
