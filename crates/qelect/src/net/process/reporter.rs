//! What the host has yet to be told, and the counters.

use std::collections::BTreeSet;

use lattice_bft::{Certificate, NodeId, Replica};

use super::secrets::Secrets;
use crate::Fault;
use crate::election::speak::Speaker;
use crate::net::error::Error;
use crate::net::event::{Blame, Event, Metrics};
use crate::net::machine::Machine;
use crate::net::machine::step::Kind;
use crate::net::results::SlotResult;
use crate::net::settings::Settings;
use crate::wire::Digest;

#[derive(Default)]
pub(super) struct Reporter {
    pub(super) events: Vec<Event>,
    pub(super) metrics: Metrics,
    /// The last slot that the host had been told of when we started.
    known: u64,
    /// The last one that it has been told of now, and so on.
    slot: u64,
    claimed: u64,
    epoch: u64,
    handovers: usize,
    blamed: BTreeSet<(NodeId, Fault)>,
    /// The elections whose tokens we have tried our ticket on.
    tried: BTreeSet<Digest>,
}

impl Reporter {
    pub(super) fn new(reported: u64) -> Self {
        Self { known: reported, slot: reported, ..Self::default() }
    }

    /// Tells what the log now holds. Blocks that are replayed after a start tell nothing old.
    pub(super) fn follow(
        &mut self,
        replica: &Replica<Machine>,
        secrets: &mut Secrets,
        settings: &Settings,
    ) -> Result<(), Error> {
        let machine = replica.state();
        let handovers = replica.handovers().iter().skip(self.handovers);
        self.events.extend(handovers.cloned().map(Event::Handover));
        self.handovers = replica.handovers().len();
        if machine.last_slot() < self.known {
            return Ok(());
        }
        let first = machine.results.partition_point(|result| result.slot <= self.slot);
        for result in machine.results.range(first..).take_while(|it| it.slot <= settings.last_slot)
        {
            if result.slot > self.slot + 1 {
                self.events.push(Event::Skipped(self.slot + 1..result.slot));
            }
            self.tell_result(result);
        }
        self.blamed.retain(|entry| machine.blamed.contains(entry));
        for &(id, fault) in machine.blamed.iter().filter(|&&entry| self.blamed.insert(entry)) {
            let Some(member) = machine.member(id) else { continue };
            tracing::warn!(%member, %fault, "a validator is blamed");
            self.events.push(Event::Blamed(Blame {
                party: member.party,
                name: member.name.clone(),
                fault,
            }));
        }
        let Some(live) = &machine.live else { return Ok(()) };
        if std::mem::replace(&mut self.epoch, live.number) != live.number {
            let (epoch, reason, has_share) = (live.number, live.reason, secrets.has_share(live)?);
            let (key, roster) = (live.key.clone(), live.terms.members.roster().clone());
            tracing::info!(
                epoch,
                reason = reason.name(),
                holders = key.holders().len(),
                "a key is in use"
            );
            self.events.push(Event::Key { epoch, reason, key, roster, has_share });
            (self.metrics.keys, self.metrics.has_share) = (self.metrics.keys + 1, has_share);
        }
        if let Some(election) =
            live.elections.front().filter(|election| election.slot() > self.claimed)
            && let Some(&claim) = election.progress.claims.first()
        {
            let name = live.terms.member(claim.claimant).name.clone();
            self.events.push(Event::Claimed { claim, name, payload: election.payload });
            self.claimed = claim.slot;
        }
        Ok(())
    }

    pub(super) fn tell_abandoned(&mut self, epoch: u64) {
        tracing::warn!(epoch, "a key audit was given up, so a cheater goes unnamed");
        self.events.push(Event::AuditAbandoned { epoch });
    }

    fn tell_result(&mut self, result: &SlotResult) {
        tracing::info!(slot = result.slot, void = result.leader.is_none(), "a slot has ended");
        *match result.leader {
            Some(leader) if leader.claimed => &mut self.metrics.slots_claimed,
            Some(_) => &mut self.metrics.slots_missed,
            None => &mut self.metrics.slots_void,
        } += 1;
        self.events.push(Event::Slot(result.clone()));
        self.slot = result.slot;
    }

    /// A certificate comes a block after its result, so those of the last known slots come again.
    pub(super) fn certify(&mut self, certificates: Vec<Certificate>, settings: &Settings) {
        let first = self.known.saturating_sub(settings.committee.lanes().into());
        for certificate in certificates {
            let slot = SlotResult::of(&certificate).map_or(0, |result| result.slot);
            if first < slot && slot <= settings.last_slot {
                self.events.push(Event::Certificate { slot, certificate });
            }
        }
    }

    /// Tells of each slot that we have won, and can still claim.
    pub(super) fn tell_wins(
        &mut self,
        machine: &Machine,
        secrets: &mut Secrets,
    ) -> Result<(), Error> {
        let Some(live) = &machine.live else { return Ok(()) };
        let drawn = live.elections.iter().filter(|election| election.kind() == Kind::Claim);
        let earlier = std::mem::take(&mut self.tried);
        for election in drawn.map(|election| &election.progress) {
            self.tried.insert(election.layout.id);
            if !earlier.contains(&election.layout.id)
                && secrets
                    .part(live)?
                    .key
                    .as_ref()
                    .is_some_and(|key| Speaker { key, election }.is_leader())
            {
                self.events.push(Event::Lead { slot: election.layout.slot });
            }
        }
        Ok(())
    }

    pub(super) fn measure(&mut self, replica: &Replica<Machine>) -> Metrics {
        let (machine, voters) = (replica.state(), replica.members().ids());
        Metrics {
            height: replica.height(),
            epoch: machine.live.as_ref().map_or(0, |live| live.number),
            last_slot: machine.last_slot(),
            validators: voters.len() as u64,
            linked: voters
                .iter()
                .filter(|&&id| id != replica.keys().id() && replica.is_linked(id))
                .count() as u64,
            holders: machine.live.as_ref().map_or(0, |live| live.key.holders().len() as u64),
            blamed: voters.iter().filter(|&&id| machine.is_blamed(id)).count() as u64,
            is_caught_up: replica.is_caught_up(),
            ..self.metrics
        }
    }
}
