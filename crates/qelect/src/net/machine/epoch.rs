//! One key with its elections: first the trial, and then slot after slot until it is replaced.

use std::collections::{BTreeMap, VecDeque};

use lattice_wire::PartyId;

use super::audit::{Audit, Blamed};
use super::election::Election;
use super::lane::Lane;
use super::step::{Kind, Now, OpenStep, Tries};
use crate::election::Progress;
use crate::election::layout::SlotLayout;
use crate::net::codec::fields;
use crate::net::event::Reason;
use crate::net::results::SlotResult;
use crate::net::terms::Terms;
use crate::wire::Digest;
use crate::{PublicKey, Step, Verdict};

/// By dealer and then by holder, the digests of the sealed shares.
pub(super) type SealedDigests = BTreeMap<PartyId, BTreeMap<PartyId, Digest>>;

#[derive(Clone)]
pub(in crate::net) struct Epoch {
    pub(in crate::net) number: u64,
    pub(in crate::net) reason: Reason,
    pub(in crate::net) terms: Terms,
    pub(in crate::net) key: PublicKey,
    /// Those of the terms, and none for the blamed.
    pub(super) stakes: Vec<u64>,
    pub(in crate::net) sealed: SealedDigests,
    /// For each party that has tickets, the epoch whose seed they come from.
    pub(in crate::net) seeds: BTreeMap<PartyId, u64>,
    pub(in crate::net) lanes: Vec<Lane>,
    /// Those under way, whose slots follow each other.
    pub(in crate::net) elections: VecDeque<Election>,
    /// The void ones that wait for the key audit.
    pub(in crate::net) disputes: Vec<Election>,
    pub(in crate::net) audit: Option<Audit>,
    /// Why it starts no more Mix or Decrypt.
    pub(super) retired: Option<Reason>,
    /// How much of the budget is gone.
    pub(super) spent: u32,
    pub(super) misses: BTreeMap<PartyId, Misses>,
}

fields!(Epoch: number, reason, terms, key, stakes, sealed, seeds, lanes, elections, disputes, audit,
    retired, spent, misses);

/// The steps that a holder has missed in this epoch.
#[derive(Clone, Default)]
pub(super) struct Misses {
    count: u32,
    /// The slot of the latest, since one absence misses several tries.
    slot: u64,
    /// It is last in the queues of slots before this one.
    until: u64,
}

fields!(Misses: count, slot, until);

/// What a block ended in one epoch.
#[derive(Default)]
pub(super) struct Ended {
    pub(super) results: Vec<SlotResult>,
    pub(super) blamed: Blamed,
    pub(super) is_audit_abandoned: bool,
}

impl Epoch {
    pub(in crate::net) fn election(&self, slot: u64) -> Option<&Election> {
        self.elections.iter().chain(&self.disputes).find(|election| election.slot() == slot)
    }

    pub(super) fn election_mut(&mut self, slot: u64) -> Option<&mut Election> {
        self.elections.iter_mut().find(|election| election.slot() == slot)
    }

    /// The election whose Claim has timed out, until its audit.
    pub(in crate::net) fn unclaimed(&self) -> Option<&Election> {
        let is_audited =
            |election: &Election| matches!(election.kind(), Kind::Open | Kind::Recover);
        self.elections.front().filter(|it| is_audited(it) && it.progress.claims.is_empty())
    }

    /// Whether no election or key audit is under way.
    pub(super) fn is_idle(&self) -> bool {
        self.elections.is_empty() && self.disputes.is_empty()
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = OpenStep<'_>> {
        let elections = self.elections.iter().filter_map(|election| {
            let (name, tries) =
                ((election.kind(), self.number, election.slot()), election.tries.as_ref()?);
            Some(OpenStep::new(name, &self.terms, tries, election.awaited()))
        });
        elections.chain(self.audit.iter().map(|audit| {
            let name = (audit.kind, self.number, Step::KEY_AUDIT);
            OpenStep::new(name, &self.terms, &audit.tries, audit.awaited(&self.key))
        }))
    }

    /// Closes the steps that a block has completed or timed out. With `is_counted`, one that gets
    /// stuck is abandoned, or a holder that withholds could block its own replacement.
    pub(super) fn close(&mut self, now: Now, is_counted: bool, budget: u32) -> Ended {
        let next_slot = self.elections.back().map_or(0, |last| last.slot() + 1);
        for election in &mut self.elections {
            let cost = election.close(now, is_counted);
            self.spent = self.spent.saturating_add(cost.budget);
            for party in cost.missed.into_iter().filter(|_| !election.progress.is_trial()) {
                self.misses.entry(party).or_default().add(election.slot(), next_slot);
            }
            if election.tries.as_ref().is_some_and(|tries| tries.are_spent(&self.terms)) {
                election.is_dropped = election.progress.token.is_some();
                self.retired.get_or_insert(Reason::Stuck);
            }
            if election
                .progress
                .end
                .as_ref()
                .is_some_and(|end| !matches!(end.verdict, Verdict::Final(_)))
            {
                self.retired = Some(Reason::Blame);
            }
        }
        // A key that nothing replaces must not leak without end.
        if self.spent / 2 >= budget {
            self.retired.get_or_insert(Reason::Budget);
            for election in self.elections.iter_mut().filter(|it| it.progress.end.is_none()) {
                election.is_dropped |= election.kind() == Kind::Recover;
            }
        }
        if self.retired.is_some() {
            self.drop_elections();
        }

        let mut ended = Ended::default();
        while let Some(election) =
            self.elections.pop_front_if(|e| e.is_dropped || e.progress.end.is_some())
        {
            self.end(election, now, &mut ended);
        }
        if let Some(audit) = &mut self.audit {
            let verdict = audit.close(&self.key, now, is_counted);
            if verdict.is_some() || audit.tries.are_spent(&self.terms) {
                ended.is_audit_abandoned = verdict.is_none();
                ended.blamed.extend(verdict.into_iter().flatten());
                (self.audit, self.disputes) = (None, Vec::new());
            }
        }
        ended
    }

    /// A slot without a token runs again only if its Decrypt never opened. The last signer sees the
    /// token first, and must not get a second draw.
    fn drop_elections(&mut self) {
        self.elections.retain_mut(|election| {
            if election.progress.token.is_none() {
                election.is_dropped |= election.kind() == Kind::Decrypt && election.tries.is_some();
                election.tries = None;
            }
            election.progress.token.is_some() || election.is_dropped
        });
    }

    fn end(&mut self, election: Election, now: Now, ended: &mut Ended) {
        let progress = &election.progress;
        match &progress.end {
            Some(end) if progress.is_trial() => {
                self.lanes.iter_mut().for_each(|lane| lane.beacon = end.beacon);
            }
            None if progress.is_trial() => {}
            _ => self.lanes[usize::from(progress.lane())].follow(progress, now.height),
        }
        let mut result = SlotResult::void(election.slot(), self.number, progress.layout.id);
        result.audited_here = progress.end.is_some();
        match progress.end.as_ref().map(|end| end.verdict.clone()) {
            Some(Verdict::Final(leader)) => {
                result.name = Some(self.terms.member(leader.party).name.clone());
                result.payload = election.payload.filter(|_| leader.claimed);
                result.leader = Some(leader);
            }
            Some(Verdict::Void { blamed, needs_key_audit }) => {
                ended.blamed.extend(blamed);
                self.disputes.extend(needs_key_audit.then_some(election));
            }
            None => {}
        }
        ended.results.push(result);
    }

    /// Lays out an election in each free lane. `first` is the first slot that has not ended.
    pub(super) fn begin_slots(&mut self, first: u64) {
        while self.retired.is_none() && self.elections.len() < self.lanes.len() {
            let slot = first + self.elections.len() as u64;
            let lane = &mut self.lanes[usize::from(self.terms.committee.lane(slot))];
            let (tickets, beacon) = (lane.next_tickets(), lane.beacon);
            // Nobody with a stake has a ticket until one of them asks for a new key.
            let Ok(layout) = SlotLayout::new(&self.key, slot, &beacon, &self.stakes, tickets)
            else {
                return;
            };
            let is_last = |party| self.misses.get(&party).is_some_and(|misses| slot < misses.until);
            let progress = Progress::new(self.key.clone(), layout);
            self.elections.push_back(Election::new(progress, beacon, is_last));
        }
    }

    /// Opens each step whose turn has come.
    pub(super) fn open_steps(&mut self, now: Now) {
        let mut earlier_has_token = true;
        for (place, election) in self.elections.iter_mut().enumerate() {
            let is_due = match election.kind() {
                Kind::Decrypt => earlier_has_token,
                Kind::Claim => place == 0,
                _ => true,
            };
            if is_due && !election.is_dropped {
                election.tries.get_or_insert_with(|| Tries::new(now));
            }
            earlier_has_token = election.progress.token.is_some();
        }
        // The audit makes the key public, so it waits for every election that has a token.
        if self.elections.is_empty() && !self.disputes.is_empty() {
            self.audit.get_or_insert_with(|| Audit::new(now));
        }
    }
}

impl Misses {
    /// After its k-th, a holder is last for 2^k slots.
    fn add(&mut self, slot: u64, next_slot: u64) {
        if self.slot != slot {
            self.count += 1;
            (self.slot, self.until) = (slot, next_slot.saturating_add(1 << self.count.min(32)));
        }
    }
}
