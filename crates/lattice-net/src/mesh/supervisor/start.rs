//! Decides when a run starts, and with whom.
//!
//! A party proposes the founders that it is greeted by. It starts when all of them propose the
//! same, or when one starts with a set that it has proposed. A party that finds the run under way
//! joins it once enough peers name the same founders to make a quorum with it.
//!
//! In a long-lived run the proposals can cross. A party whose start can no longer gather a quorum
//! takes it back, which to its peers looks like a lost connection.

use std::time::Duration;

use lattice_wire::PartyId;
use tokio::time::{Instant, sleep_until, timeout};

use super::{Present, Supervisor};
use crate::mesh::messages::{Founders, StartStatus};
use crate::mesh::{FAREWELL, Mode, calls};
use crate::{Error, Fault};

/// What a connected peer gets, beyond its own patience, to fall in with a quorum.
const GRACE: Duration = Duration::from_secs(1);

impl Supervisor {
    /// Waits until the run can begin, and gives its founders.
    pub(in crate::mesh) async fn start(&mut self) -> Result<Founders, Error> {
        let (begun, options) = (Instant::now(), &self.context.options);
        let (deadline, patience) =
            (begun + options.timeout, options.patience.min(options.timeout / 2));
        let grace = (patience + GRACE).min(options.timeout / 4);
        let (mut patient, mut stuck_at) = (true, begun + grace);
        let faults = loop {
            let now = Instant::now();
            if patient && now >= begun + patience {
                patient = false;
                self.knock();
            }
            let stuck = !patient && now >= stuck_at;
            if stuck {
                self.set_one_aside();
            }
            let changed = self.advance(patient, stuck);
            if changed || stuck {
                stuck_at = now + grace;
            }
            let hurried = (stuck && !changed) || now >= deadline;
            if let Some(founders) = self.founders().filter(|f| self.is_ready(f, patient, hurried)) {
                if self.mode == Mode::Once {
                    self.listener.abort();
                }
                return Ok(founders);
            }
            let decisive = self.faults(|peer| peer.decisive && self.mode == Mode::Once);
            if !decisive.is_empty() {
                break decisive;
            }
            if now >= deadline {
                break self.to_blame_for_timeout();
            }
            tokio::select! {
                Some(event) = self.events.recv() => self.handle(event),
                () = sleep_until(if patient { begun + patience } else { stuck_at.min(deadline) }) => {}
            }
        };
        let error = self.context.group.error("connecting", faults);
        self.quit(&error.to_string()).await;
        Err(error)
    }

    /// Those who should have called us may still hold a link to an earlier process of ours.
    fn knock(&mut self) {
        for (&party, peer) in self.peers.range(self.context.group.me()..) {
            if self.mode == Mode::LongLived && peer.present.is_none() {
                self.tasks.spawn(calls::knock(self.context.clone(), party));
            }
        }
    }

    fn quorum(&self) -> usize {
        self.context.options.quorum.unwrap_or(self.peers.len() + 1)
    }

    fn founders(&self) -> Option<Founders> {
        self.status.borrow().founders().cloned()
    }

    /// Says whether our status changed.
    fn advance(&mut self, patient: bool, stuck: bool) -> bool {
        if let Some(founders) = self.founders() {
            // A linked peer may have begun the run with us and others whom we have yet to hear.
            let counted_on = !stuck && self.present().any(|(_, present)| present.linked);
            if self.mode != Mode::LongLived || counted_on || self.can_gather(&founders) {
                return false;
            }
            let told: Vec<PartyId> = self.present().map(|(party, _)| party).collect();
            told.into_iter().for_each(|party| self.end_session(party, Fault::Unready));
        }
        let next = self.run_to_join().map_or_else(|| self.propose(patient), StartStatus::Started);
        self.status.send_if_modified(|status| std::mem::replace(status, next.clone()) != next)
    }

    /// Whether a quorum has started with these founders, or is among them and still may.
    fn can_gather(&self, founders: &Founders) -> bool {
        let backers = self.present().filter(|&(party, present)| match present.status.founders() {
            Some(theirs) => theirs.digest == founders.digest,
            None => founders.has(party, present.nonce),
        });
        backers.count() + 1 >= self.quorum()
    }

    fn run_to_join(&self) -> Option<Founders> {
        let started = self.present().filter_map(|(_, present)| present.status.founders());
        let trusted = |founders: &&Founders| {
            let witnesses = started.clone().filter(|other| other.digest == founders.digest);
            (self.proposed.contains(&founders.digest) && self.can_gather(founders))
                || (self.mode == Mode::LongLived && witnesses.count() + 1 >= self.quorum())
        };
        started.clone().find(trusted).cloned()
    }

    fn propose(&mut self, patient: bool) -> StartStatus {
        let needed = if patient { self.peers.len() + 1 } else { self.quorum() };
        let mut others: Vec<_> = self.undecided().collect();
        if others.len() + 1 < needed {
            return StartStatus::Waiting;
        }
        if others.iter().filter(|(_, present)| !present.set_aside).count() + 1 >= needed {
            others.retain(|(_, present)| !present.set_aside);
        }
        let own = (self.context.group.me(), self.context.greeter.hello.nonce);
        let founders: Founders =
            others.iter().map(|(party, present)| (*party, present.nonce)).chain([own]).collect();
        let proposal = StartStatus::Proposing(founders.digest);
        let agreed = others.iter().all(|(_, present)| present.status == proposal);
        self.proposed.insert(founders.digest);
        if agreed { StartStatus::Started(founders) } else { proposal }
    }

    fn undecided(&self) -> impl Iterator<Item = (PartyId, &Present)> + Clone {
        self.present().filter(|(_, present)| present.status.founders().is_none())
    }

    /// Of the peers that do not propose what we do, gives up on the one that is longest silent.
    fn set_one_aside(&mut self) {
        let ours = self.status.borrow().clone();
        let counted = self.undecided().filter(|(_, present)| !present.set_aside);
        let can_spare =
            matches!(ours, StartStatus::Proposing(_)) && counted.clone().count() >= self.quorum();
        let chosen = counted
            .filter(|(_, present)| can_spare && present.status != ours)
            .min_by_key(|(_, present)| present.heard_at)
            .map(|(party, _)| party);
        if let Some(present) = chosen.and_then(|party| self.peers.get_mut(&party)?.present.as_mut())
        {
            present.set_aside = true;
        }
    }

    fn is_ready(&self, founders: &Founders, patient: bool, hurried: bool) -> bool {
        let Some(quorum) = self.context.options.quorum else {
            return self.peers.values().all(|peer| peer.ever_linked);
        };
        let linked = self.present().filter(|(_, present)| present.linked).count();
        let founder_is_due =
            self.present().any(|(party, peer)| !peer.linked && founders.has(party, peer.nonce));
        linked == self.peers.len()
            || (linked + 1 >= quorum && !patient && (hurried || !founder_is_due))
    }

    /// Those who are connected are only named if the absent do not explain the wait.
    fn to_blame_for_timeout(&self) -> Vec<(PartyId, Fault)> {
        let mut faults = self.faults(|peer| {
            peer.present.is_none() && (self.mode == Mode::LongLived || !peer.ever_linked)
        });
        if self.peers.len() - faults.len() + 1 >= self.quorum() {
            let ours = self.status.borrow().clone();
            let agrees =
                |theirs: &StartStatus| matches!(ours, StartStatus::Proposing(_)) && *theirs == ours;
            let unready = self.present().filter(|(_, peer)| !peer.linked && !agrees(&peer.status));
            faults.extend(unready.map(|(party, _)| (party, Fault::Unready)));
        }
        faults
    }

    /// Tells the peers why we go, so that they name the right party. Some may be about to greet us.
    async fn quit(&mut self, reason: &str) {
        self.status.send_replace(StartStatus::Quitting(reason.to_owned()));
        let links = self.links.clone();
        let heard = async {
            while self
                .peers
                .values()
                .any(|peer| peer.present.is_some() || !(peer.decisive || peer.ever_linked))
            {
                let Some(event) = self.events.recv().await else { break };
                self.handle(event);
            }
        };
        let _ = tokio::join!(links.leave(reason, FAREWELL), timeout(FAREWELL, heard));
        self.tasks.shutdown().await;
    }
}
