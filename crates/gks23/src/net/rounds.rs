//! Carries the messages of one step, and feeds them to its state one at a time.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, PoisonError};

use lattice_net::{Bytes, Transport};
use lattice_wire::{Abort, PartyId, RunId};

use super::{Driver, Error};
use crate::hash::hash;
use crate::{Fault, Round, Step};

/// Runs work that would hold up the links if it ran on one of tokio's workers.
pub(super) async fn offload<V: Send + 'static>(work: impl FnOnce() -> V + Send + 'static) -> V {
    match lattice_net::tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this future.
        Err(_) => std::future::pending().await,
    }
}

pub(super) async fn with_ledger<L: Send + 'static, V: Send + 'static>(
    ledger: &Arc<Mutex<L>>,
    work: impl FnOnce(&mut L) -> V + Send + 'static,
) -> V {
    let ledger = ledger.clone();
    // A ledger's changes are atomic, so a panic elsewhere leaves it whole.
    offload(move || work(&mut ledger.lock().unwrap_or_else(PoisonError::into_inner))).await
}

/// What has gone wrong in a step. The step goes on regardless, so that each honest party sees a
/// cheat for itself, and not just the others leaving.
pub(super) struct Trouble {
    step: Step,
    pub(super) culprits: BTreeMap<PartyId, Fault>,
    stray: Option<crate::Error>,
    pub(super) undelivered: BTreeMap<PartyId, lattice_net::Fault>,
}

impl Trouble {
    pub(super) fn none(step: Step) -> Self {
        Self { step, culprits: BTreeMap::new(), stray: None, undelivered: BTreeMap::new() }
    }

    pub(super) fn note(&mut self, outcome: Result<(), crate::Error>) {
        match outcome {
            Ok(()) => {}
            Err(crate::Error::Aborted(Abort::Cheated { culprits, .. })) => {
                self.culprits.extend(culprits);
            }
            Err(error) => _ = self.stray.get_or_insert(error),
        }
    }

    async fn absorb<R: Round + 'static>(&mut self, mut state: R, from: PartyId, bytes: Bytes) -> R {
        let (outcome, state) = offload(move || (state.absorb(from, &bytes), state)).await;
        self.note(outcome);
        state
    }

    /// Fails with the gravest of it.
    pub(super) fn check(self) -> Result<(), Error> {
        let Self { step, culprits, stray, undelivered } = self;
        if !culprits.is_empty() {
            let culprits = culprits.into_iter().collect();
            Err(crate::Error::from(Abort::Cheated { step: step.to_string(), culprits }).into())
        } else if let Some(stray) = stray {
            Err(stray.into())
        } else if !undelivered.is_empty() {
            Err(Error::Peers { step, faults: undelivered.into_iter().collect() })
        } else {
            Ok(())
        }
    }
}

impl<T: Transport> Driver<T> {
    /// It holds fresh randomness from every party, and differs between the topics of a network.
    pub(super) fn run(&self) -> RunId {
        let (network, topic) = (self.transport.group().run(), self.transport.name());
        RunId::from_bytes(hash("gks23 network run").field(network.as_bytes()).field(topic).digest())
    }

    pub(super) fn next_round(&mut self, limit: usize) -> lattice_net::Round {
        self.rounds_begun += 1;
        lattice_net::Round::new(self.rounds_begun, limit).timeout(self.timeout)
    }

    /// Succeeds only if nobody cheated, and all parties hold the same messages.
    pub(super) async fn broadcast<R: Round + 'static>(
        &mut self,
        (mut state, message): (R, impl Into<Option<Vec<u8>>>),
    ) -> Result<R, Error> {
        let (step, senders) = (state.step(), state.senders());
        if senders.is_empty() {
            return Ok(state);
        }
        (self.on_step)(step);
        let round = self.next_round(state.max_len()).senders(senders);
        let mut messages = round.broadcast(&self.transport, message.into().as_deref())?;
        let (me, mut trouble) = (self.transport.group().me(), Trouble::none(step));
        let agreed = loop {
            match messages.next().await {
                Ok(Some((sender, _))) if sender == me => {}
                Ok(Some((sender, bytes))) => state = trouble.absorb(state, sender, bytes).await,
                end => break end,
            }
        };
        trouble.check()?;
        agreed.map(|_| state).map_err(|error| Error::during(step, error))
    }

    /// Sends all peers one message, and takes what comes from them.
    pub(super) async fn exchange<R: Round + 'static>(
        &mut self,
        (mut state, message): (R, Vec<u8>),
    ) -> Result<(R, Trouble), Error> {
        (self.on_step)(state.step());
        let (message, mut trouble) = (Bytes::from(message), Trouble::none(state.step()));
        let round = self.next_round(state.max_len());
        let mut inbox = round.exchange(&self.transport, |_| message.clone())?;
        while let Some((sender, delivery)) = inbox.next_or_fault().await {
            match delivery {
                Ok(bytes) => state = trouble.absorb(state, sender, bytes).await,
                Err(fault) => _ = trouble.undelivered.insert(sender, fault),
            }
        }
        Ok((state, trouble))
    }
}
