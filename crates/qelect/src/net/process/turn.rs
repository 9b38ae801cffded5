//! One look at the log, the links and the time, and what a validator decides to do about them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use lattice_bft::{ChainId, NodeId, Replica};
use lattice_net::Bytes;

use super::notes::Note;
use crate::net::machine::Machine;
use crate::net::machine::step::Subject;
use crate::net::settings::Settings;
use crate::wire::Digest;

/// The last steps in which each validator has said not to wait for it.
pub(super) type Passes = BTreeMap<NodeId, VecDeque<Subject>>;

/// It exists only while we have caught up, and so may sign.
pub(super) struct Turn<'a> {
    pub(super) replica: &'a Replica<Machine>,
    pub(super) machine: &'a Machine,
    pub(super) settings: &'a Settings,
    pub(super) passes: &'a Passes,
    pub(super) chain: ChainId,
    pub(super) me: NodeId,
    pub(super) now: Duration,
    pub(super) actions: Actions,
}

#[derive(Default)]
pub(in crate::net) struct Actions {
    pub(in crate::net) transactions: Vec<Vec<u8>>,
    pub(in crate::net) notes: Vec<(NodeId, Bytes)>,
    pub(super) passes: Vec<Subject>,
    /// Others' transactions that we offer to all.
    pub(super) forwards: Vec<Digest>,
    /// Whether nothing more is to be expected for a step that has pending transactions.
    pub(super) is_hurried: bool,
    pub(super) wake_at: Option<Duration>,
}

impl Turn<'_> {
    pub(super) fn is_linked(&self, peer: NodeId) -> bool {
        peer == self.me || self.replica.is_linked(peer)
    }

    pub(super) fn has_passed(&self, peer: NodeId, subject: Subject) -> bool {
        self.passes.get(&peer).is_some_and(|passes| passes.contains(&subject))
    }

    pub(super) fn send(&mut self, to: NodeId, note: &Note) {
        self.actions.notes.push((to, note.to_bytes()));
    }

    /// Asks for another turn at this time.
    pub(super) fn wake_at(&mut self, time: Duration) {
        self.actions.wake_at = Some(self.actions.wake_at.map_or(time, |other| other.min(time)));
    }

    /// Whether a time has come. If not, there is another turn when it does.
    pub(super) fn has_come(&mut self, time: Duration) -> bool {
        if time > self.now {
            self.wake_at(time);
        }
        time <= self.now
    }
}
