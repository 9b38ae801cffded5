//! One lane's beacon and tickets, from each election to the next.

use std::collections::BTreeMap;

use lattice_wire::PartyId;

use crate::Verdict;
use crate::election::Progress;
use crate::keys::ticket::{Registered, Ticket, Tickets};
use crate::net::codec::fields;
use crate::wire::Digest;

#[derive(Clone)]
pub(in crate::net) struct Lane {
    pub(super) beacon: Digest,
    pub(in crate::net) tickets: Tickets,
    /// The leaders that did not claim, and at which height. A claim that came too late has opened
    /// its ticket to all.
    flagged: BTreeMap<PartyId, u64>,
    /// They count from the lane's next election.
    replacements: BTreeMap<PartyId, Ticket>,
}

fields!(Lane: beacon, tickets, flagged, replacements);

impl Lane {
    pub(super) fn new(tickets: Tickets) -> Self {
        let (beacon, flagged, replacements) = Default::default();
        Self { beacon, tickets, flagged, replacements }
    }

    /// The height at which a party's ticket was flagged.
    pub(in crate::net) fn flagged_at(&self, party: PartyId) -> Option<u64> {
        self.flagged.get(&party).copied()
    }

    /// Whether a party has a ticket, and no other on its way in.
    pub(super) fn may_replace(&self, party: PartyId) -> bool {
        self.tickets[party.index()].is_some() && !self.replacements.contains_key(&party)
    }

    pub(super) fn replace(&mut self, party: PartyId, ticket: Ticket) {
        self.replacements.insert(party, ticket);
    }

    /// The tickets of an election that begins now.
    pub(super) fn next_tickets(&mut self) -> Tickets {
        for (party, ticket) in std::mem::take(&mut self.replacements) {
            self.flagged.remove(&party);
            if let Some(old) = &mut self.tickets[party.index()] {
                *old = Registered { origin: *old.ticket.digest(), ticket };
            }
        }
        self.tickets.clone()
    }

    /// Takes what an election leaves, however it ended.
    pub(super) fn follow(&mut self, election: &Progress, height: u64) {
        self.tickets = election.next_tickets();
        for claim in &election.claims {
            self.flagged.remove(&claim.claimant);
            self.replacements.remove(&claim.claimant);
        }
        let Some(end) = &election.end else { return };
        self.beacon = end.beacon;
        if let Verdict::Final(leader) = end.verdict
            && !leader.claimed
        {
            self.flagged.entry(leader.party).or_insert(height);
        }
    }

    /// Lets a party that missed Enrol keep what it had under the earlier key.
    pub(super) fn carry(&mut self, earlier: &Self, party: PartyId) {
        self.tickets[party.index()].clone_from(&earlier.tickets[party.index()]);
        self.flagged.extend(earlier.flagged.get_key_value(&party));
        self.replacements.extend(earlier.replacements.get(&party).map(|new| (party, new.clone())));
    }
}
