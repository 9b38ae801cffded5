//! Carries the messages of one step, and feeds them to its state one at a time.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, PoisonError};

use lattice_net::tokio::time::Instant;
use lattice_net::{Bytes, Transport};
use lattice_wire::{PartyId, RunId};

use super::{Driver, Error};
use crate::primitives::hash;
use crate::{Misuse, Round, Step};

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

/// A message, its echo, and the evidence if echoes differ.
const EXCHANGES_IN_A_BROADCAST: u32 = 3;

impl<T: Transport> Driver<T> {
    /// It holds fresh randomness from every party, and differs between the topics of a network.
    pub(super) fn run(&self) -> RunId {
        let (network, topic) = (self.transport.group().run(), self.transport.name());
        RunId::from_bytes(hash("gks23 network run").field(network.as_bytes()).field(topic).digest())
    }

    /// Refuses a run whose identifier holds none of this process's randomness. We may have sent
    /// other messages in it before a restart, which would convict us.
    pub(super) fn check_fresh(&self) -> Result<(), crate::Error> {
        if self.transport.group().joined_late() {
            return Err(Misuse::JoinedLate.into());
        }
        Ok(())
    }

    /// Claims the topic with a round in which nobody sends, and starts the clock.
    pub(super) fn begin(&mut self) -> Result<(), Error> {
        let claim = lattice_net::Round::new(0, 0).senders([]);
        drop(claim.exchange(&self.transport, |_| Bytes::new()).map_err(|_| self.used_topic())?);
        self.due = Some(Instant::now());
        Ok(())
    }

    pub(super) fn used_topic(&self) -> crate::Error {
        Misuse::UsedTopic { topic: self.transport.name().to_owned() }.into()
    }

    pub(super) fn announce(&self, step: Step) {
        tracing::info!(topic = self.transport.name(), %step, "exchange begins");
        (self.on_step)(step);
    }

    /// A round whose time begins when that of the one before runs out.
    pub(super) fn round(&self, number: u64, limit: usize) -> lattice_net::Round {
        let start = self.due.unwrap_or_else(Instant::now);
        lattice_net::Round::new(number, limit).timeout(self.timeout).counting_from(start)
    }

    pub(super) fn next_round(&mut self, limit: usize, exchanges: u32) -> lattice_net::Round {
        self.rounds_begun += 1;
        let round = self.round(self.rounds_begun, limit);
        *self.due.get_or_insert_with(Instant::now) += exchanges * self.timeout;
        round
    }

    /// Whether all of this party's messages have come so far.
    pub(super) fn is_present(&self, party: &PartyId) -> bool {
        !self.findings.undelivered.contains_key(party)
    }

    /// Succeeds only if nobody has cheated, and all parties hold the same messages.
    pub(super) async fn broadcast<R: Round + 'static>(
        &mut self,
        started: (R, impl Into<Option<Vec<u8>>>),
    ) -> Result<R, Error> {
        let (state, _) = self.try_broadcast(started).await?;
        self.findings.check().map(|()| state)
    }

    /// Gives the state in any case, and says whether the step went well for all that we know. It
    /// goes on after a cheat, so that each honest party sees that for itself.
    pub(super) async fn try_broadcast<R: Round + 'static>(
        &mut self,
        (mut state, message): (R, impl Into<Option<Vec<u8>>>),
    ) -> Result<(R, bool), Error> {
        let (step, senders, mut is_clean) = (state.step(), state.senders(), true);
        if senders.is_empty() {
            return Ok((state, is_clean));
        }
        self.announce(step);
        let round = self.next_round(state.max_len(), EXCHANGES_IN_A_BROADCAST).senders(senders);
        let mut messages = round.broadcast(&self.transport, message.into().as_deref())?;
        let (me, is_first) = (self.transport.group().me(), self.rounds_begun == 1);
        loop {
            match messages.next().await {
                Ok(Some((sender, _))) if sender == me => {}
                Ok(Some((sender, bytes))) => {
                    let is_taken;
                    (state, is_taken) = self.findings.absorb(state, sender, bytes, is_first).await;
                    is_clean &= is_taken;
                }
                Ok(None) => break,
                Err(error) if error.faults().is_empty() => return Err(error.into()),
                Err(error) => {
                    for peer in error.faults() {
                        self.findings.miss(step, peer.party, peer.fault.clone());
                    }
                    is_clean = false;
                    break;
                }
            }
        }
        is_clean &= state.culprits().is_empty();
        self.findings.note_culprits(&state);
        Ok((state, is_clean))
    }

    /// Sends all peers one message, and takes what comes from those who are present.
    pub(super) async fn exchange<R: Round + 'static>(
        &mut self,
        (mut state, message): (R, impl Into<Option<Vec<u8>>>),
    ) -> Result<R, Error> {
        let (step, message) = (state.step(), Bytes::from(message.into().unwrap_or_default()));
        self.announce(step);
        let round = self.next_round(state.max_len(), 1);
        let round = round.senders(state.senders().into_iter().filter(|p| self.is_present(p)));
        let mut inbox = round.exchange(&self.transport, |_| message.clone())?;
        let is_first = self.rounds_begun == 1;
        while let Some((sender, delivery)) = inbox.next_or_fault().await {
            match delivery {
                Ok(bytes) => state = self.findings.absorb(state, sender, bytes, is_first).await.0,
                Err(fault) => self.findings.miss(step, sender, fault),
            }
        }
        self.findings.note_culprits(&state);
        Ok(state)
    }
}
