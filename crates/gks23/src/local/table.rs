//! Parties in one process, between whom only bytes pass.

use lattice_wire::PartyId;

use super::Observer;
use crate::meter::measure;
use crate::{Error, Round, Step};

/// The parties of a run. Every list of states or messages is in their order.
pub(super) struct Table<'a> {
    pub(super) parties: Vec<PartyId>,
    pub(super) observer: &'a mut dyn Observer,
}

impl Table<'_> {
    /// Moves every party on, one after the other.
    pub(super) fn each<S, T>(
        &mut self,
        step: Step,
        states: impl IntoIterator<Item = S>,
        mut work: impl FnMut(PartyId, S) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let parties = self.parties.iter().zip(states).map(|(&party, state)| {
            let (result, cost) = measure(|| work(party, state));
            self.observer.worked(party, step, cost);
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
            let absorb = |(state, &party): (&mut R, &PartyId)| {
                (party != sender).then(|| (party, measure(|| state.absorb(sender, &message))))
            };
            #[cfg(feature = "parallel")]
            let outcomes: Vec<_> = {
                use rayon::prelude::*;
                states.par_iter_mut().zip(&self.parties).filter_map(absorb).collect()
            };
            #[cfg(not(feature = "parallel"))]
            let outcomes: Vec<_> =
                states.iter_mut().zip(&self.parties).filter_map(absorb).collect();
            for (party, (result, cost)) in outcomes {
                self.observer.worked(party, step, cost);
                result?;
            }
        }
        if !states[0].senders().is_empty() {
            self.observer.exchanged(step);
        }
        Ok(states)
    }
}
