//! A party that stops tells the others whom it stopped for.
//!
//! A cheater can fail one honest party alone. The others then see only that party leave, and
//! without its notice they would report it and not the cheater.

use std::collections::{BTreeMap, BTreeSet};

use lattice_net::{Bytes, Fault, Inbox, Transport};
use lattice_wire::PartyId;

use super::{Driver, Error};

/// After every other round, so that a peer who waits for any of those sees at once that we left.
pub(super) const NOTICE_ROUND: u64 = u64::MAX;

/// One bit for each party.
type Notice = [u8; 4];

impl<T: Transport> Driver<T> {
    /// Completes a failure that peers have caused with what the other peers know of it.
    pub(super) async fn conclude<V>(&mut self, outcome: Result<V, Error>) -> Result<V, Error> {
        let (suspects, mut notices) = (self.findings.parties(), BTreeMap::new());
        if suspects.is_empty() {
            return outcome;
        }
        let has_left = |peer: &PartyId| {
            let fault = self.findings.undelivered.get(peer).map(|(_, fault)| fault);
            matches!(fault, Some(Fault::Skipped | Fault::Stopped(_) | Fault::Closed))
        };
        // Staying for those who are still at work also gives our own notice the time to arrive.
        let peers = self.transport.group().peers().filter(|_| outcome.is_err());
        let awaited = peers.filter(|peer| has_left(peer) || !suspects.contains(peer));
        if let Ok(mut inbox) = self.give_notice(&suspects, awaited.collect()) {
            while let Some((peer, delivery)) = inbox.next_or_fault().await {
                notices.extend(delivery.ok().map(|notice| (peer, self.named_in(&notice, peer))));
            }
        }
        self.weigh(&notices);
        outcome.or_else(|error| self.findings.check().and(Err(error)))
    }

    fn give_notice(
        &self,
        suspects: &BTreeSet<PartyId>,
        mut senders: Vec<PartyId>,
    ) -> Result<Inbox<'_, T>, lattice_net::Error> {
        let notice: Notice = suspects.iter().filter_map(bit).sum::<u32>().to_le_bytes();
        senders.push(self.transport.group().me());
        // A peer that has lost us in round 2 goes through two more exchanges before it stops.
        let round = self.round(NOTICE_ROUND, notice.len()).timeout(4 * self.timeout);
        round.senders(senders).exchange(&self.transport, |_| Bytes::copy_from_slice(&notice))
    }

    /// The third parties of this run that a notice names.
    fn named_in(&self, notice: &[u8], sender: PartyId) -> Vec<PartyId> {
        let bits = Notice::try_from(notice).map_or(0, u32::from_le_bytes);
        let is_named = |peer: &PartyId| *peer != sender && bit(peer).is_some_and(|b| bits & b != 0);
        self.transport.group().peers().filter(is_named).collect()
    }

    /// Follows the notices from those whom we miss. No other counts, or a cheater could accuse
    /// others without being listed itself.
    fn weigh(&mut self, notices: &BTreeMap<PartyId, Vec<PartyId>>) {
        let roster = self.transport.group().roster();
        let name = |&party: &PartyId| roster.member(party).map(ToString::to_string);
        let mut witnesses: Vec<PartyId> = self.findings.undelivered.keys().copied().collect();
        while let Some(witness) = witnesses.pop() {
            let Some(named) = notices.get(&witness).filter(|named| !named.is_empty()) else {
                continue;
            };
            if let Some((_, fault @ (Fault::Skipped | Fault::Closed))) =
                self.findings.undelivered.get_mut(&witness)
            {
                let names: Vec<String> = named.iter().filter_map(name).collect();
                *fault = Fault::Stopped(format!("{} failed it", names.join(" and ")));
            }
            for &party in named {
                if !self.findings.undelivered.contains_key(&party)
                    && self.findings.accused.insert(party)
                {
                    witnesses.push(party);
                }
            }
        }
    }
}

fn bit(party: &PartyId) -> Option<u32> {
    1_u32.checked_shl(party.index() as u32)
}
