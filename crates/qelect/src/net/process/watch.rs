//! Whether a validator should warn, give up or end.

use std::time::Duration;

use lattice_bft::{Context, NodeId};
use lattice_net::Member;

use super::{Process, lock};
use crate::net::error::{Conflict, Error};
use crate::net::event::{Difference, Ending, Event};
use crate::net::terms::Terms;

#[derive(Default)]
pub(super) struct Watch {
    /// The last slot and key, and since when we have been waiting for the next.
    progress: Option<((u64, Option<u64>), Duration)>,
    /// The last difference that a peer has shown.
    pub(super) difference: Option<Difference>,
    has_checked_terms: bool,
}

impl Process {
    /// Any validator that we know of, by its number in the first roster that has it.
    pub(super) fn member(&self, id: NodeId) -> Option<Member> {
        let mut given = [&self.terms].into_iter().chain(&self.settings.change);
        let given = given.find_map(|terms| Some(terms.member(terms.members.party(id)?)));
        self.replica.state().member(id).or(given).cloned()
    }

    /// Refuses a roster, threshold or stakes that the log never had. To ignore them would let an
    /// operator believe in a change that was not made.
    pub(super) fn check_terms(&mut self) -> Result<(), Error> {
        let machine = self.replica.state();
        // A directory that is being filled has not seen the present terms yet.
        let is_known = machine.height > 0
            && (self.had_history == Some(true)
                || (self.replica.is_caught_up() && !self.replica.is_behind()));
        if self.watch.has_checked_terms || !is_known {
            return Ok(());
        }
        self.watch.has_checked_terms = true;
        if machine.terms == self.terms || machine.next.as_ref() == Some(&self.terms) {
            return Ok(());
        }
        let is_past = |terms: &Terms| machine.earlier_terms.contains(&terms.digest());
        if is_past(&self.terms) {
            // Nobody votes from terms that are past, so such a change must be one that was made.
            let was_made = |to: &Terms| *to == machine.terms || (is_past(to) && *to != self.terms);
            return match self.settings.change.as_ref().is_none_or(was_made) {
                true => Ok(()),
                false => Err(lock(&self.shared.state).refuse(Conflict::OutdatedChange)),
            };
        }
        let mut terms = machine.terms.named().into_iter().zip(self.terms.named());
        let Some(((name, stored), (_, given))) = terms.find(|(stored, given)| stored != given)
        else {
            return Ok(());
        };
        Err(lock(&self.shared.state).refuse(Conflict::OtherTerms { name, stored, given }))
    }

    pub(super) fn ending(&self) -> Option<Ending> {
        let (machine, me) = (self.replica.state(), self.replica.keys().id());
        // The last result needs a header, and a void one its key audit.
        let is_certified = machine.height > machine.last_result_height
            || machine.last_slot() > self.settings.last_slot;
        let is_judged = machine.live.as_ref().is_none_or(|live| live.disputes.is_empty());
        if machine.last_slot() >= self.settings.last_slot && is_certified && is_judged {
            return Some(Ending::Finished);
        }
        let change = self.settings.change.as_ref().filter(|_| machine.terms == self.terms);
        if machine.has_halted() && is_certified && change.is_none() {
            let blamed = machine.blamed.iter();
            let mut blamed = Vec::from_iter(
                blamed.filter_map(|&(id, fault)| Some((machine.terms.members.party(id)?, fault))),
            );
            blamed.sort_unstable();
            return Some(Ending::Retired(blamed));
        }
        let has_us = |members: &lattice_bft::Members| members.party(me).is_some();
        let is_wanted = has_us(self.replica.members())
            || machine.member(me).is_some()
            || change.is_some_and(|change| has_us(&change.members));
        let was_member = self.replica.handovers().iter().any(|handover| has_us(handover.members()));
        (was_member && !is_wanted).then_some(Ending::Left)
    }

    /// A first start that finds no log gives up. After that, a standstill only brings a warning.
    pub(super) fn watch_progress(&mut self, cx: &mut Context<Self>) -> Result<(), Error> {
        let (machine, settings) = (self.replica.state(), &self.settings);
        let progress = (machine.last_slot(), machine.live.as_ref().map(|live| live.number));
        let since = self
            .watch
            .progress
            .filter(|(last, _)| *last == progress)
            .map_or(cx.now(), |(_, since)| since);
        let has_log = self.replica.chain().is_some();
        let limit = settings.timeout + if has_log { settings.slot_time } else { Duration::ZERO };
        if cx.now() < since + limit {
            self.watch.progress = Some((progress, since));
            cx.wake_at(since + limit);
            return Ok(());
        }
        self.watch.progress = Some((progress, cx.now()));
        cx.wake_at(cx.now() + limit);

        let voters =
            self.replica.members().ids().iter().filter(|&&id| id != self.replica.keys().id());
        let mut silent = Vec::from_iter(
            voters.filter(|&&id| !self.replica.is_linked(id)).filter_map(|&id| self.member(id)),
        );
        if !has_log && !self.is_upgrade {
            return Err(self
                .watch
                .difference
                .take()
                .map(Box::new)
                .map_or(Error::Stalled { silent }, Error::Differs));
        }
        let steps = machine.steps();
        let step = steps.first().filter(|_| self.replica.is_caught_up());
        if let Some(step) = step.filter(|_| silent.is_empty()) {
            silent
                .extend(step.awaited.parties.iter().map(|&party| step.terms.member(party).clone()));
        }
        let step = step.map_or("the log".to_owned(), |step| step.subject.to_string());
        tracing::warn!(step, silent = silent.len(), "waiting");
        self.reporter.events.push(Event::Waiting { step, silent });
        Ok(())
    }
}
