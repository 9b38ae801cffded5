//! The settings of a run.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use lattice_wire::PartyId;

use crate::limits::LONGEST_WAIT;
use crate::{Address, Shape};

/// How to run. The protocol, version, parameters, parties and quorum must be the same for all.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) protocol: String,
    pub(crate) version: u32,
    pub(crate) parameters: BTreeMap<String, String>,
    pub(crate) parties: Option<Vec<PartyId>>,
    pub(crate) quorum: Option<usize>,
    pub(crate) patience: Duration,
    pub(crate) listen: Option<Address>,
    pub(crate) timeout: Duration,
    pub(crate) window: usize,
    pub(crate) shape: Option<Shape>,
}

impl Options {
    /// For one version of a protocol, among all parties of the roster.
    pub fn new(protocol: &str, version: u32) -> Self {
        Self {
            protocol: protocol.to_owned(),
            version,
            parameters: BTreeMap::new(),
            parties: None,
            quorum: None,
            patience: Duration::from_secs(2),
            listen: None,
            timeout: Duration::from_secs(60),
            window: 16 << 20,
            shape: None,
        }
    }

    /// Adds a setting that all must share. A mismatch is reported under its name. Together they
    /// may take 64 KiB, so give the digest of anything large.
    pub fn parameter(mut self, name: &str, value: impl Display) -> Self {
        self.parameters.insert(name.to_owned(), value.to_string());
        self
    }

    /// Runs among these parties only.
    pub fn parties(self, parties: impl IntoIterator<Item = PartyId>) -> Self {
        Self { parties: Some(parties.into_iter().collect()), ..self }
    }

    /// Makes the run long-lived: it starts once this many parties are linked, redials lost links,
    /// and lets latecomers and restarted parties join. A quorum is more than half of the parties.
    pub fn quorum(self, quorum: usize) -> Self {
        Self { quorum: Some(quorum), ..self }
    }

    /// How long a long-lived run waits for everyone, before it settles for a quorum. The default is
    /// two seconds.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience: patience.min(LONGEST_WAIT), ..self }
    }

    /// Listens here instead of at our address in the roster, as a host behind NAT must.
    pub fn listen(self, address: Address) -> Self {
        Self { listen: Some(address), ..self }
    }

    /// The longest wait for the run to start, for a channel's message, for a stream to move, and
    /// for any sign of life on a link. The default is a minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.clamp(Duration::from_millis(10), LONGEST_WAIT), ..self }
    }

    /// How many unread bytes a peer may send on each channel or stream, from 16 KiB to 1 GiB. It
    /// should exceed the bandwidth times the round-trip time by a third. The default is 16 MiB.
    pub fn window(self, bytes: usize) -> Self {
        Self { window: bytes.clamp(crate::link::FIRST_WINDOW, 1 << 30), ..self }
    }

    /// Slows down what we send, once the run has started.
    pub fn shape(self, shape: Shape) -> Self {
        Self { shape: Some(shape), ..self }
    }
}
