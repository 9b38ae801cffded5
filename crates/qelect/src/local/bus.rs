//! Carries bytes between the parties of one process, a step at a time.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::time::Instant;

use lattice_store::MemoryLedger;
use lattice_wire::PartyId;
use rayon::prelude::*;

use super::Costs;
use crate::{Committee, Error, MemoryStore, Mismatch, Outgoing, Phase, Protocol, Step, Store};

/// What a host keeps beside one party's state machine.
pub(crate) struct Host {
    pub(crate) ledger: MemoryLedger,
    pub(crate) costs: Costs,
    counted: BTreeSet<(Step, PartyId)>,
}

impl Host {
    pub(crate) fn new(party: PartyId) -> Self {
        Self { ledger: MemoryLedger::new(), costs: Costs::new(party), counted: BTreeSet::new() }
    }

    /// Ends a run, and keeps only the ledger.
    pub(crate) fn take_costs(&mut self) -> Costs {
        let (party, ledger) = (self.costs.party, std::mem::take(&mut self.ledger));
        std::mem::replace(self, Self { ledger, ..Self::new(party) }).costs
    }

    /// Runs one of the party's calls, and charges it to a phase.
    pub(crate) fn call<T>(
        &mut self,
        phase: Phase,
        broadcasts: &MemoryStore,
        call: impl FnOnce(&mut MemoryLedger, &mut dyn Store) -> T,
    ) -> T {
        let (me, counted) = (self.costs.party, &mut self.counted);
        let (mut view, start) = (View { me, broadcasts, counted, received: 0 }, Instant::now());
        let result = call(&mut self.ledger, &mut view);
        let cost = self.costs.of(phase);
        cost.time += start.elapsed();
        cost.received += view.received;
        result
    }
}

/// One party's store: everybody's broadcasts, with a count of what it reads.
struct View<'a> {
    me: PartyId,
    broadcasts: &'a MemoryStore,
    counted: &'a mut BTreeSet<(Step, PartyId)>,
    received: u64,
}

impl Store for View<'_> {
    fn senders(&mut self, step: Step) -> io::Result<Vec<PartyId>> {
        Ok(self.broadcasts.list(step))
    }

    fn message(&mut self, step: Step, sender: PartyId) -> io::Result<Option<Cow<'_, [u8]>>> {
        let message = self.broadcasts.get(step, sender);
        if sender != self.me && self.counted.insert((step, sender)) {
            self.received += message.map_or(0, |message| message.len() as u64);
        }
        Ok(message.map(Cow::Borrowed))
    }
}

/// What the parties send in one step, in rising order.
pub(crate) type Sent = Vec<(PartyId, Outgoing)>;

/// The parties that take part in a run. There is at least one.
pub(crate) struct Bus<'a, P> {
    pub(crate) seats: Vec<(P, &'a mut Host)>,
    pub(crate) broadcasts: &'a mut MemoryStore,
}

impl<P: Protocol<Output: Send> + Send> Bus<'_, P> {
    pub(crate) fn step(&self) -> Step {
        self.seats[0].0.step()
    }

    pub(crate) fn speak(&mut self) -> Result<Sent, Error> {
        let (phase, broadcasts) = (self.step().phase, &*self.broadcasts);
        let speak = |(machine, host): &mut (P, &mut Host)| {
            let sent =
                host.call(phase, broadcasts, |ledger, store| machine.outgoing(ledger, store))?;
            if let Outgoing::Broadcast(message) = &sent {
                debug_assert!(message.len() <= machine.max_message_len());
                host.costs.of(phase).sent += message.len() as u64;
            }
            Ok((host.costs.party, sent))
        };
        self.seats.par_iter_mut().map(speak).collect()
    }

    /// Hands out the messages, and closes the step at each party.
    pub(crate) fn deliver(&mut self, sent: Sent) -> Vec<Result<Option<P::Output>, Error>> {
        let step = self.step();
        for (sender, outgoing) in sent {
            if let Outgoing::Broadcast(message) = outgoing {
                self.broadcasts.insert(step, sender, message);
            }
        }
        let broadcasts = &*self.broadcasts;
        let close = |(machine, host): &mut (P, &mut Host)| {
            host.call(step.phase, broadcasts, |_, store| machine.deadline(store))
        };
        match step.phase {
            // Audits use the threads themselves, and one party's time must not hold another's work.
            Phase::Open | Phase::Recover | Phase::Disclose | Phase::Reconstruct => {
                self.seats.iter_mut().map(close).collect()
            }
            _ => self.seats.par_iter_mut().map(close).collect(),
        }
    }

    /// Runs to the end. `watch` sees each step's messages before they are delivered.
    pub(crate) fn run(
        &mut self,
        committee: &Committee,
        mut watch: impl FnMut(&Self, &mut Sent),
    ) -> Result<Vec<P::Output>, Error> {
        let mut silent = Vec::new();
        // Each failed attempt moves at least one party to the back of a queue.
        for _ in 0..2 * committee.parties() + 16 {
            let mut sent = self.speak()?;
            watch(self, &mut sent);
            let is_heard = |j| sent.iter().any(|(i, m)| *i == j && !matches!(m, Outgoing::Nothing));
            silent = committee.members().filter(|&party| !is_heard(party)).collect();
            tracing::debug!(step = %self.step(), "closing a step");
            let outputs = self.deliver(sent).into_iter().collect::<Result<Vec<_>, _>>()?;
            if outputs.iter().any(Option::is_some) {
                return outputs.into_iter().collect::<Option<_>>().ok_or(DIVERGED);
            }
        }
        Err(Error::missing(self.step(), silent))
    }
}

pub(crate) const DIVERGED: Error = Error::Mismatch(Mismatch::Diverged);
