//! Parties in one process, between whom only bytes pass.

use std::time::Instant;

use lattice_wire::PartyId;
#[cfg(feature = "parallel")]
use rayon::prelude::*;

use super::Observer;
use crate::{Error, Round, Step};

/// The parties of a run. Every list of states or messages is in their order.
pub(super) struct Lockstep<'a> {
    pub(super) parties: Vec<PartyId>,
    pub(super) observer: &'a mut dyn Observer,
}

impl Lockstep<'_> {
    /// Moves every party on, one after the other.
    pub(super) fn each<S, T>(
        &mut self,
        step: Step,
        states: impl IntoIterator<Item = S>,
        mut work: impl FnMut(PartyId, S) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let parties = self.parties.iter().zip(states).map(|(&party, state)| {
            let (start, result) = (Instant::now(), work(party, state));
            self.observer.worked(party, step, start.elapsed());
            result
        });
        parties.collect()
    }

    /// Moves every party on to a round, and then carries that round's broadcasts.
    pub(super) fn round<S, R: Round, M: Into<Option<Vec<u8>>>>(
        &mut self,
        step: Step,
        states: impl IntoIterator<Item = S>,
        work: impl FnMut(PartyId, S) -> Result<(R, M), Error>,
    ) -> Result<Vec<R>, Error> {
        let started = self.each(step, states, work)?;
        self.broadcast(started)
    }

    pub(super) fn broadcast<R: Round, M: Into<Option<Vec<u8>>>>(
        &mut self,
        started: Vec<(R, M)>,
    ) -> Result<Vec<R>, Error> {
        let (mut states, messages): (Vec<R>, Vec<M>) = started.into_iter().unzip();
        let step = states[0].step();
        for (&sender, message) in self.parties.iter().zip(messages) {
            let Some(message) = message.into() else { continue };
            self.observer.sent(sender, step, message.len(), states.len() - 1);
            #[cfg(feature = "parallel")]
            let receivers = states.par_iter_mut();
            #[cfg(not(feature = "parallel"))]
            let receivers = states.iter_mut();
            let receivers = receivers.zip(&self.parties).filter(|(_, party)| **party != sender);
            let checks = receivers.map(|(state, &party)| {
                let start = Instant::now();
                (party, state.absorb(sender, &message), start.elapsed())
            });
            for (party, result, time) in checks.collect::<Vec<_>>() {
                self.observer.checked(party, step, time);
                result?;
            }
        }
        if !states[0].senders().is_empty() {
            tracing::info!(%step, parties = states.len(), "exchange ended");
            self.observer.exchanged(step);
        }
        Ok(states)
    }
}
