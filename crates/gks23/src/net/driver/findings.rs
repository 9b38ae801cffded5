//! What has gone wrong in a run. Nothing is taken off the list, so a cheater gains nothing by
//! falling silent, or by letting the signature through after all.

use std::collections::{BTreeMap, BTreeSet};

use lattice_net::{Bytes, Fault as LinkFault};
use lattice_wire::{Abort, PartyId};

use super::Error;
use super::rounds::offload;
use crate::{Fault, Round, Step, StrayReason};

/// The first finding of each sort about each party, with the step that made it.
#[derive(Default)]
pub(super) struct Findings {
    convicted: BTreeMap<PartyId, (Step, Fault)>,
    /// Those whose first message was for another run, with the reason. That may be a slip.
    strays: BTreeMap<PartyId, (Step, StrayReason)>,
    pub(super) undelivered: BTreeMap<PartyId, (Step, LinkFault)>,
    /// Those against whom we have only a peer's word.
    pub(super) accused: BTreeSet<PartyId>,
}

impl Findings {
    pub(super) fn convict(&mut self, step: Step, party: PartyId, fault: Fault) {
        tracing::warn!(%party, %step, %fault, "party cheated");
        self.convicted.entry(party).or_insert((step, fault));
    }

    pub(super) fn note_culprits(&mut self, state: &impl Round) {
        for (party, fault) in state.culprits() {
            self.convict(state.step(), party, fault);
        }
    }

    /// Gives the state a message, off the runtime's workers, and says whether it passed.
    pub(super) async fn absorb<R: Round + 'static>(
        &mut self,
        mut state: R,
        sender: PartyId,
        message: Bytes,
        is_first: bool,
    ) -> (R, bool) {
        tracing::debug!(%sender, step = %state.step(), bytes = message.len(), "message came");
        let (verdict, state) = offload(move || (state.absorb(sender, &message), state)).await;
        self.note_stray(&verdict, is_first);
        (state, verdict.is_ok())
    }

    /// Links are authentic, so once a sender's first message has shown that it is in our run, a
    /// stray one is cheating.
    pub(super) fn note_stray(&mut self, absorbed: &Result<(), crate::Error>, is_first: bool) {
        let Err(crate::Error::Stray { step, sender, ref reason }) = *absorbed else { return };
        if is_first {
            tracing::warn!(%sender, %step, %reason, "message dropped");
            self.strays.insert(sender, (step, reason.clone()));
        } else {
            self.convict(step, sender, Fault::Malformed(reason.to_string()));
        }
    }

    pub(super) fn miss(&mut self, step: Step, party: PartyId, fault: LinkFault) {
        tracing::warn!(%party, %step, %fault, "party did not deliver");
        self.undelivered.entry(party).or_insert((step, fault));
    }

    /// All with whom we have had trouble ourselves.
    pub(super) fn parties(&self) -> BTreeSet<PartyId> {
        let parties = self.convicted.keys().chain(self.strays.keys());
        parties.chain(self.undelivered.keys()).copied().collect()
    }

    /// Those whom the protocol or the transport has seen to cheat.
    pub(super) fn culprits(&self) -> Vec<(PartyId, Fault)> {
        let on_the_link = self.undelivered.iter().filter_map(|(&party, (_, fault))| match fault {
            LinkFault::Equivocated(_) => Some((party, Fault::TwoMessages)),
            LinkFault::Malformed(what) => Some((party, Fault::Malformed(what.clone()))),
            fault => fault.is_cheating().then(|| (party, Fault::Malformed(format!("it {fault}")))),
        });
        let mut culprits: BTreeMap<PartyId, Fault> = on_the_link.collect();
        culprits.extend(self.convicted.iter().map(|(&party, (_, fault))| (party, fault.clone())));
        culprits.into_iter().collect()
    }

    /// Fails with the gravest of it.
    pub(super) fn check(&self) -> Result<(), Error> {
        if let Some(step) = self.convicted.values().map(|(step, _)| step).min() {
            let (step, culprits) = (step.to_string(), self.culprits());
            return Err(crate::Error::from(Abort::Cheated { step, culprits }).into());
        }
        if let Some((&sender, (step, reason))) = self.strays.first_key_value()
            && self.culprits().is_empty()
        {
            return Err(crate::Error::Stray { step: *step, sender, reason: reason.clone() }.into());
        }
        let Some(&step) = self.undelivered.values().map(|(step, _)| step).min() else {
            return Ok(());
        };
        let faults = self.undelivered.iter().map(|(&party, (_, fault))| (party, fault.clone()));
        let accused = self.accused.iter().copied().collect();
        Err(Error::Peers { step, faults: faults.collect(), accused })
    }
}
