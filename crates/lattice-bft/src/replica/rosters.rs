//! Whom a replica links to, and how far each has come.

use super::Replica;
use crate::application::Application;
use crate::members::{Members, NodeId};
use crate::message::Progress;

impl<A: Application> Replica<A> {
    /// Replaces [`Config::guests`](crate::Config::guests).
    pub fn set_guests(&mut self, guests: Option<Members>) {
        self.config.guests = guests;
        self.wake_now();
    }

    pub(crate) fn rosters(&self) -> impl Iterator<Item = &Members> {
        // Those who were just dropped must still get the block that says so.
        let recently = self.height().saturating_sub(self.config.snapshot_interval);
        let last_handover = self.handovers().last().map(|last| last.height());
        let rosters = [
            self.state.candidates(),
            Some(self.state.members()),
            Some(self.members()),
            self.config.guests.as_ref(),
            last_handover
                .filter(|&height| height > recently)
                .and_then(|it| self.store.members_at(it)),
            Some(&self.config.members).filter(|_| !self.is_caught_up()),
        ];
        rosters.into_iter().flatten()
    }

    /// Whether [`rosters`](Self::rosters) has changed since the last call. A peer is forgotten only
    /// here, where the driver ends its link, or one that was named again at once would stay unheard.
    pub(crate) fn take_roster_change(&mut self) -> bool {
        if self.rosters().eq(&self.linked_rosters) {
            return false;
        }
        self.linked_rosters = self.rosters().cloned().collect();
        let known = self.peers.keys().chain(self.reached.keys()).copied();
        for id in known.filter(|&id| !self.is_peer(id)).collect::<Vec<_>>() {
            self.unlink(id);
            self.reached.remove(&id);
            self.wake_now();
        }
        true
    }

    pub(super) fn is_peer(&self, id: NodeId) -> bool {
        self.linked_rosters.iter().any(|members| members.party(id).is_some())
    }

    pub(super) fn note_reached(&mut self, peer: NodeId, progress: Progress) {
        // A peer with another log needs nothing of ours.
        let is_foreign =
            progress.chain.is_some() && self.chain().is_some_and(|it| Some(it) != progress.chain);
        self.reached.insert(peer, if is_foreign { u64::MAX } else { progress.height });
    }

    /// How many of our blocks the members and the linked peers lack, as far as they have told us.
    pub(crate) fn blocks_lacked(&self) -> u64 {
        let absent = self
            .members()
            .ids()
            .iter()
            .filter(|&&id| !self.is_linked(id) && id != self.keys().id());
        let reached = self.peers.keys().chain(absent).map(|id| self.reached.get(id).copied());
        reached.map(|reached| self.height().saturating_sub(reached.unwrap_or(0))).sum()
    }
}
