//! Communication cost, counted by phase.

use std::collections::BTreeMap;
use std::sync::Mutex;

use lattice_wire::PartyId;

use crate::lock;

/// What one party sent and received in one phase of a run.
///
/// Bytes count when the caller hands them over or takes them, with signatures and the 14-byte
/// header of each message. The framing of links and of TLS is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Traffic {
    /// The name given to [`Network::begin_phase`](crate::Network::begin_phase), or an empty one.
    pub phase: String,
    /// How often this party turned from sending to receiving.
    pub rounds: u64,
    /// The bytes sent to each peer.
    pub sent: BTreeMap<PartyId, u64>,
    /// The bytes received from each peer.
    pub received: BTreeMap<PartyId, u64>,
}

#[derive(Debug, Default)]
pub(crate) struct Meter(Mutex<Counts>);

#[derive(Debug, Default)]
struct Counts {
    phases: Vec<Traffic>,
    current: usize,
    has_sent: bool,
}

impl Counts {
    fn current(&mut self) -> &mut Traffic {
        if self.phases.is_empty() {
            self.phases.push(Traffic::default());
        }
        &mut self.phases[self.current]
    }
}

impl Meter {
    pub(crate) fn begin_phase(&self, name: &str) {
        let counts = &mut *lock(&self.0);
        counts.has_sent = false;
        counts.current = counts.phases.iter().take_while(|traffic| traffic.phase != name).count();
        if counts.current == counts.phases.len() {
            counts.phases.push(Traffic { phase: name.to_owned(), ..Traffic::default() });
        }
    }

    pub(crate) fn sent(&self, peer: PartyId, bytes: usize) {
        let mut counts = lock(&self.0);
        counts.has_sent = true;
        *counts.current().sent.entry(peer).or_default() += bytes as u64;
    }

    pub(crate) fn received(&self, peer: PartyId, bytes: usize) {
        let mut counts = lock(&self.0);
        let turned = std::mem::take(&mut counts.has_sent);
        let traffic = counts.current();
        traffic.rounds += u64::from(turned);
        *traffic.received.entry(peer).or_default() += bytes as u64;
    }

    pub(crate) fn phases(&self) -> Vec<Traffic> {
        lock(&self.0).phases.clone()
    }
}
