//! What follows a block: steps close, slots end and begin, and keys take each other's place.

use std::collections::BTreeSet;

use lattice_bft::{ChainId, NodeId};

use super::dkg::Dkg;
use super::epoch::{Ended, Epoch};
use super::step::{Kind, Now, Tries};
use super::{Machine, Output};
use crate::Fault;
use crate::net::codec::MAX_ENTRIES;
use crate::net::event::Reason;
use crate::net::results::SlotResult;
use crate::net::terms::Terms;

/// How many slots a validator may miss and still learn their leaders.
const KEPT_RESULTS: usize = MAX_ENTRIES;
/// How many changes an operator's command line may lag behind.
const KEPT_TERMS: usize = 64;

impl Output {
    /// Takes in what an epoch's audits found, or that one was given up.
    fn note(&mut self, epoch: &Epoch, ended: &Ended, blamed: &mut BTreeSet<(NodeId, Fault)>) {
        blamed.extend(ended.blamed.iter().map(|&(party, fault)| (epoch.terms.id(party), fault)));
        self.abandoned_audits.extend(ended.is_audit_abandoned.then_some(epoch.number));
    }
}

impl Machine {
    pub(super) fn advance(&mut self, chain: ChainId, now: Now, output: &mut Output) {
        self.close_import(now);
        if self.import.is_some() {
            return;
        }
        self.close_elections(now, output);
        self.close_trial(now, output);
        self.close_dkg(now, output);
        if !self.is_making_key() {
            self.begin_dkg(chain, now, output);
        }
        let (may_begin, first) = (!self.is_draining(), self.last_slot() + 1);
        if let Some(live) = self.live.as_mut().filter(|_| may_begin) {
            live.begin_slots(first);
        }
        self.live.iter_mut().chain(&mut self.trial).for_each(|epoch| epoch.open_steps(now));
    }

    /// Whether no new slot may begin, and those under way are to end one way or another.
    fn is_draining(&self) -> bool {
        self.dkg.as_ref().is_some_and(|dkg| dkg.kind == Kind::Deal)
            || self.trial.is_some()
            || self.is_hopeless(&self.terms)
    }

    /// `m`: the fewest holders that a key may have.
    fn least_holders(&self, terms: &Terms) -> usize {
        let blamed = terms.members.count() - self.unblamed(terms).len();
        terms.threshold().max(terms.members.quorum().saturating_sub(blamed))
    }

    fn record(&mut self, result: SlotResult) {
        if self.results.len() == KEPT_RESULTS {
            self.results.pop_front();
        }
        self.results.push_back(result);
    }

    /// It closes as Enrol does.
    fn close_import(&mut self, now: Now) {
        let (least, all) = (self.least_holders(&self.terms), self.terms.members.count());
        let Some(import) = &mut self.import else { return };
        let has_expired = import.tries.has_expired(now);
        if import.posts.len() < if has_expired { least } else { all } {
            if has_expired {
                import.tries.retry(now, false);
            }
            return;
        }
        let Some(history) = self.import.take().and_then(|import| import.into_history(&self.terms))
        else {
            return;
        };
        self.imported = Some((history.key, history.last_result()));
        for (fault, party) in history.blamed {
            self.blamed.extend(self.terms.members.id(party).map(|id| (id, fault)));
        }
        history
            .results
            .into_iter()
            .chain(history.unfinished)
            .for_each(|result| self.record(result));
    }

    fn close_elections(&mut self, now: Now, output: &mut Output) {
        let is_draining = self.is_draining();
        let Some(live) = &mut self.live else { return };
        let ended = live.close(now, is_draining, self.budget);
        output.note(live, &ended, &mut self.blamed);
        for result in ended.results {
            output.results.push(result.to_leaf());
            self.record(result);
            self.last_result_height = now.height;
        }
    }

    fn has_blamed_holder(&self, epoch: &Epoch) -> bool {
        epoch.key.holders().any(|holder| self.is_blamed(epoch.terms.id(holder)))
    }

    fn close_trial(&mut self, now: Now, output: &mut Output) {
        let Some(mut trial) = self.trial.take() else { return };
        let ended = trial.close(now, true, u32::MAX);
        output.note(&trial, &ended, &mut self.blamed);
        if self.has_blamed_holder(&trial) || (trial.is_idle() && trial.retired.is_some()) {
            self.fail(&trial.terms, output);
        } else if trial.is_idle() {
            self.install(trial);
        } else {
            self.trial = Some(trial);
        }
    }

    /// Each of its three stages gives the attempt back if it goes on.
    fn close_dkg(&mut self, now: Now, output: &mut Output) {
        let Some(dkg) = self.dkg.take() else { return };
        let step = dkg.step(&self.unblamed(&dkg.terms));
        let is_due = step.map(|step| step.awaited.needed == 0 || step.tries.has_expired(now));
        self.dkg = match (dkg.kind, is_due) {
            (Kind::Enrol, _) if self.is_hopeless(&dkg.terms) => None,
            (_, Some(false)) => Some(dkg),
            (_, None) => self.open_deal(dkg, now, output),
            (Kind::Enrol, _) => self.close_enrol(dkg, now, output),
            _ => self.close_deal(dkg, output),
        };
    }

    /// Leaves out the blamed, and says whether enough have enrolled without them.
    fn has_enough_enrolled(&self, dkg: &mut Dkg) -> bool {
        dkg.enrolled.retain(|&party, _| !self.is_blamed(dkg.terms.id(party)));
        // A change that left no stake with those who are up would stop the slots.
        let has_stake = dkg.enrolled.keys().any(|party| dkg.terms.stakes[party.index()] > 0);
        dkg.enrolled.len() >= self.least_holders(&dkg.terms)
            && (has_stake || dkg.reason != Reason::Change)
    }

    fn close_enrol(&mut self, mut dkg: Dkg, now: Now, output: &mut Output) -> Option<Dkg> {
        if self.has_enough_enrolled(&mut dkg) {
            (dkg.kind, dkg.tries) = (Kind::Deal, None);
            return self.open_deal(dkg, now, output);
        }
        let tries = dkg.tries.as_mut()?;
        tries.retry(now, true);
        if dkg.reason != Reason::Change {
            // A change that waits for this attempt may be the very thing that brings enough members.
            return self.next.is_none().then_some(dkg);
        }
        if tries.are_spent(&dkg.terms) {
            self.lapse(output);
            return None;
        }
        Some(dkg)
    }

    /// Deal waits for the elections under way and their key audit, which may blame more.
    fn open_deal(&mut self, mut dkg: Dkg, now: Now, output: &mut Output) -> Option<Dkg> {
        if !self.live.as_ref().is_none_or(Epoch::is_idle) {
            return Some(dkg);
        }
        if self.has_enough_enrolled(&mut dkg) && !self.is_hopeless(&dkg.terms) {
            dkg.tries = Some(Tries::new(now));
            return Some(dkg);
        }
        self.fail(&dkg.terms, output);
        None
    }

    fn close_deal(&mut self, dkg: Dkg, output: &mut Output) -> Option<Dkg> {
        if dkg.sealed.len() >= self.least_holders(&dkg.terms) {
            let unblamed = self.unblamed(&dkg.terms);
            self.trial = Some(dkg.into_trial(&unblamed));
        } else {
            self.failed_deals = self.failed_deals.saturating_add(1);
            self.fail(&dkg.terms, output);
        }
        None
    }

    /// The cause of the attempt still holds, so Enrol opens again. But new members that keep
    /// failing must not keep the present ones from making a key.
    fn fail(&mut self, terms: &Terms, output: &mut Output) {
        if self.next.as_ref().is_some_and(|next| next.digest() == terms.digest()) {
            self.failures += 1;
            if self.failures > terms.most_tries() {
                self.lapse(output);
            }
        }
    }

    fn lapse(&mut self, output: &mut Output) {
        self.end_change();
        output.has_change_lapsed = true;
    }

    fn end_change(&mut self) {
        (self.next, self.failures, self.votes_since) = (None, 0, self.height);
        self.votes.clear();
    }

    fn cause(&self) -> Option<Reason> {
        if self.next.is_some() {
            return Some(Reason::Change);
        }
        let Some(live) = &self.live else { return Some(Reason::First) };
        // Heights pass slowly or not at all without elections, other than between two slots.
        let is_still = || live.is_idle() || live.steps().any(|step| step.is_stuck());
        if self.has_blamed_holder(live) {
            Some(Reason::Blame)
        } else if live.retired.is_some() {
            live.retired
        } else if live.spent >= self.budget {
            Some(Reason::Budget)
        } else {
            let is_due = |&due: &u64| {
                due <= self.height || (self.last_result_height < self.height && is_still())
            };
            self.rekeys_due.values().any(is_due).then_some(Reason::Rekey)
        }
    }

    fn begin_dkg(&mut self, chain: ChainId, now: Now, output: &mut Output) {
        if self.next.as_ref().is_some_and(|next| self.is_hopeless(next)) {
            self.lapse(output);
        }
        let terms = self.next.as_ref().unwrap_or(&self.terms);
        if let Some(reason) = self.cause().filter(|_| !self.is_hopeless(terms)) {
            self.epochs += 1;
            self.dkg = Some(Dkg::new(chain, self.epochs, reason, terms.clone(), now));
        }
    }

    /// Puts a key that has passed its trial in the place of the old one.
    fn install(&mut self, mut epoch: Epoch) {
        if let Some(old) = self.live.take() {
            if old.spent >= self.budget {
                self.rekeys.clear();
            }
            let is_same_roster = old.terms.members == epoch.terms.members;
            for party in self.unblamed(&epoch.terms).into_iter().filter(|_| is_same_roster) {
                if let (None, Some(&seed)) = (epoch.seeds.get(&party), old.seeds.get(&party)) {
                    epoch.seeds.insert(party, seed);
                    epoch
                        .lanes
                        .iter_mut()
                        .zip(&old.lanes)
                        .for_each(|(new, old)| new.carry(old, party));
                }
            }
        }
        if epoch.reason == Reason::Change {
            self.end_change();
            if self.earlier_terms.len() == KEPT_TERMS {
                self.earlier_terms.pop_front();
            }
            let earlier = std::mem::replace(&mut self.terms, epoch.terms.clone());
            self.earlier_terms.push_back(earlier.digest());
        }
        let members = &self.terms.members;
        self.blamed.retain(|&(id, _)| members.party(id).is_some());
        self.rekeys.retain(|&id, _| members.party(id).is_some());
        self.rekeys_due.clear();
        (self.live, self.failed_deals) = (Some(epoch), 0);
    }
}
