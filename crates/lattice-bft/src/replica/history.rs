//! When a replica that has just started may sign.
//!
//! Its disk may be a backup, or empty, and it cannot tell. So it first catches up with enough peers
//! to include an honest one, and founds a log only if a quorum has none.

use std::collections::BTreeMap;
use std::time::Duration;

use tracing::{info, warn};

use super::peers::Peer;
use super::{Config, Event, Replica};
use crate::Error;
use crate::application::Application;
use crate::header::CertifiedHeader;
use crate::keys::ChainId;
use crate::members::NodeId;
use crate::message::{Packet, Progress, Settings};

/// What a peer has answered about its log.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum History {
    #[default]
    Unknown,
    Empty,
    /// On its word alone.
    Claimed,
    /// It has shown a header that the members in our roster certified.
    Proved,
}

#[derive(Default)]
pub(super) struct Standing {
    is_caught_up: bool,
    /// We have taken part in height 1.
    pub(super) is_founder: bool,
    /// Since when a quorum, but not everyone, has been ready to found the log.
    quorum_since: Option<Duration>,
    /// Since when we have had the blocks of enough peers, but not of all.
    level_since: Option<Duration>,
    /// The height and the time at which we caught up.
    caught_up_at: (u64, Duration),
}

impl Standing {
    pub(super) fn new(is_founder: bool) -> Self {
        Self { is_founder, ..Self::default() }
    }
}

/// The most telling differences come first.
pub(super) fn settings(config: &Config, genesis: &impl Application) -> Settings {
    let roster = ("roster".to_owned(), genesis.members().roster().fingerprint().to_string());
    let state = ("first state".to_owned(), hex::encode(genesis.digest()));
    [roster].into_iter().chain(config.founding.clone()).chain([state]).collect()
}

impl<A: Application> Replica<A> {
    /// Whether we have caught up with our peers since the start. Sign nothing before.
    ///
    /// That takes a link to a quorum, and the blocks of `f + 1` peers that keep our log, or of all.
    /// For a new log it takes a quorum that has no history.
    pub fn is_caught_up(&self) -> bool {
        self.standing.is_caught_up
    }

    /// Whether an honest member is known to be two blocks ahead or more. Work for the present
    /// state is then likely to come too late.
    pub fn is_behind(&self) -> bool {
        let is_ahead =
            |peer: &&Peer| !self.is_foreign(peer) && peer.progress.height > self.height() + 1;
        self.linked_members().filter(is_ahead).count() > self.members().faults()
    }

    pub(super) fn is_member(&self) -> bool {
        self.members().party(self.keys().id()).is_some()
    }

    pub(super) fn may_vote(&self) -> bool {
        self.is_caught_up() && !self.store.is_joining() && !self.is_retired
    }

    pub(super) fn ask_for_history(&mut self, peer: NodeId) {
        self.tell(peer, &Packet::Hello(self.config.members.digest(), self.settings.clone()));
    }

    pub(super) fn compare_settings(&mut self, from: NodeId, settings: &Settings) {
        let [ours, theirs] = [&self.settings, settings].map(|it| BTreeMap::from_iter(it.clone()));
        let mut names = self.settings.iter().chain(settings).map(|(name, _)| name);
        let differing = names.find(|&name| ours.get(name) != theirs.get(name)).map(|name| {
            let value =
                |of: &BTreeMap<String, String>| of.get(name).cloned().unwrap_or("nothing".into());
            [name.clone(), value(&ours), value(&theirs)]
        });
        self.peers.entry(from).and_modify(|peer| peer.difference = differing);
    }

    pub(super) fn learn_history(
        &mut self,
        from: NodeId,
        progress: Progress,
        proof: Option<&CertifiedHeader>,
    ) {
        let (has_chain, verifier) = (self.chain().is_some(), self.keys().verifier());
        let is_proof = |proof: &CertifiedHeader| {
            Some(proof.header.chain()) == progress.chain
                && proof.verify(&self.config.members, &verifier).is_ok()
        };
        let history = match progress.chain {
            None => History::Empty,
            Some(_) if !has_chain && proof.is_some_and(is_proof) => History::Proved,
            Some(_) => History::Claimed,
        };
        let Some(peer) = self.peers.get_mut(&from).filter(|peer| peer.history == History::Unknown)
        else {
            return;
        };
        (peer.history, peer.progress, peer.first_height) = (history, progress, progress.height);
        let difference = match (peer.difference.clone(), self.chain(), progress.chain) {
            (difference, None, None) => difference,
            (_, Some(ours), Some(theirs)) if ours != theirs => {
                Some(["chain".to_owned(), ours.to_string(), theirs.to_string()])
            }
            _ => None,
        };
        let is_news = |peer: &mut Peer| !std::mem::replace(&mut peer.is_difference_told, true);
        if let Some(difference) =
            difference.filter(|_| self.peers.get_mut(&from).is_some_and(is_news))
        {
            let printable =
                |text: String| safe_text::printable(&text[..text.floor_char_boundary(500)]);
            let [name, ours, theirs] = difference.map(printable);
            warn!(peer = ?from, name, ours, theirs, "a peer disagrees");
            self.events.push_back(Event::Mismatch { peer: from, name, ours, theirs });
        }
        self.note_reached(from, progress);
        self.look_for_fork(from, progress);
    }

    pub(super) fn learn_progress(&mut self, from: NodeId, progress: Progress) {
        let Some(peer) = self.peers.get_mut(&from) else { return };
        let before = std::mem::replace(&mut peer.progress, progress);
        if before.chain != progress.chain && peer.history != History::Unknown {
            peer.history = History::Unknown;
            self.ask_for_history(from);
        }
        self.note_reached(from, progress);
        if before.hash != progress.hash {
            self.look_for_fork(from, progress);
        }
    }

    /// The log that we keep or, with an empty directory, the one that we may take from our peers.
    pub(super) fn chain_to_follow(&self) -> Option<ChainId> {
        self.chain().or_else(|| {
            let keepers = |least: &[History]| -> Vec<ChainId> {
                let peers = self.linked_members().filter(|peer| least.contains(&peer.history));
                peers.filter_map(|peer| peer.progress.chain).collect()
            };
            let (claimed, proved) =
                (keepers(&[History::Claimed, History::Proved]), keepers(&[History::Proved]));
            let count = |chain: &ChainId| claimed.iter().filter(|&other| other == chain).count();
            let widest = claimed.iter().copied().max_by_key(count);
            // A founder may have been the only one to miss the first block's votes.
            let is_one_enough = self.standing.is_founder || self.has_heard_all();
            let sole = proved.first().filter(|&first| proved.iter().all(|chain| chain == first));
            // Even where no member may be faulty, one alone must not be able to invent a log.
            (widest.filter(|chain| count(chain) > self.members().faults().max(1)))
                .or(sole.copied().filter(|_| is_one_enough))
        })
    }

    fn heard(&self) -> impl Iterator<Item = &Peer> + Clone {
        self.linked_members().filter(|peer| peer.history != History::Unknown)
    }

    fn has_heard_all(&self) -> bool {
        self.heard().count() + usize::from(self.is_member()) == self.members().count()
    }

    /// Says whether anything changed.
    pub(super) fn review_standing(&mut self) -> Result<bool, Error> {
        if !self.is_caught_up() {
            let is_ready = if self.chain().is_some() { self.is_level() } else { self.may_found() };
            if !is_ready {
                return Ok(false);
            }
            info!(height = self.height(), "caught up");
            self.standing.is_founder |= self.chain().is_none();
            (self.standing.is_caught_up, self.standing.caught_up_at) =
                (true, (self.height(), self.now));
            self.events.push_back(Event::CaughtUp);
        } else {
            // Before its disk was lost, this identity may have voted at the next height.
            let (height, since) = self.standing.caught_up_at;
            let has_sat_out = self.store.is_joining()
                && (self.height() > height || self.is_due(since + self.config.patience));
            if !has_sat_out {
                return Ok(false);
            }
            self.store.set_joining(false)?;
        }
        self.release_held();
        Ok(true)
    }

    fn is_level(&mut self) -> bool {
        let (members, height) = (self.members(), self.height());
        let keepers = self.heard().filter(|peer| peer.progress.chain == self.chain());
        let level = keepers.clone().filter(|peer| peer.first_height <= height).count();
        let has_quorum = self.heard().count() + usize::from(self.is_member()) >= members.quorum();
        let is_level_with_all = self.has_heard_all()
            && level == keepers.clone().count()
            && !self.heard().any(|peer| self.is_foreign(peer));
        if !((has_quorum && level > members.faults()) || is_level_with_all) {
            return false;
        }
        // Whoever claims more blocks gets a moment to deliver them, and no more, since it may lie.
        let is_ahead_of_all = level == keepers.count();
        let since = *self.standing.level_since.get_or_insert(self.now);
        is_ahead_of_all || self.is_due(since + self.config.round_timeout * 2)
    }

    fn may_found(&mut self) -> bool {
        let is_ready = |peer: &&Peer| peer.history == History::Empty && peer.difference.is_none();
        let ready = self.heard().filter(is_ready).count() + 1;
        let has_history = self.chain_to_follow().is_some()
            || self.heard().any(|peer| peer.history == History::Proved);
        if !self.is_member() || has_history || ready < self.members().quorum() {
            self.standing.quorum_since = None;
            return false;
        }
        // One of the missing may hold history, and be a moment from its link.
        let since = *self.standing.quorum_since.get_or_insert(self.now);
        ready == self.members().count() || self.is_due(since + self.config.round_timeout)
    }
}
