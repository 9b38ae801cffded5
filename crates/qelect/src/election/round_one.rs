//! Round 1: who mixes, and the large messages that later steps go back to.

use lattice_wire::{PartyId, Writer};

use super::circuit::{Circuit, Evaluated, ciphertext_digest};
use super::decryption::{Attempt, Target, only_part};
use super::mixer::{Front, announced_rotor};
use super::record::{Closed, MixSummary};
use super::{BAD_RECORD, Progress};
use crate::params::RINGS;
use crate::wire::{Digest, find, hash};
use crate::{Error, Mismatch, Phase, Step, Store};

/// A round 1 that had enough mixers.
#[derive(Clone)]
pub(crate) struct Mixed {
    pub(crate) step: Step,
    pub(crate) summary: MixSummary,
    /// Of the election and the summary.
    pub(crate) digest: Digest,
}

impl Mixed {
    pub(crate) fn mixers(&self) -> impl Iterator<Item = PartyId> {
        self.summary.mixers.iter().map(|(mixer, _)| *mixer)
    }

    pub(crate) fn has(&self, party: PartyId) -> bool {
        self.message_digest(party).is_some()
    }

    pub(crate) fn message_digest(&self, mixer: PartyId) -> Option<&Digest> {
        find(&self.summary.mixers, mixer)
    }
}

fn cut(Evaluated { ciphertext, .. }: Evaluated) -> Target {
    let body = only_part(RINGS.token.window().cut(&ciphertext.body));
    Target { body, mask: ciphertext.mask.into_ntt() }
}

impl Progress {
    /// The invited parties in order, and how many of them count. After one round with too few,
    /// all are invited. That cannot bias the result, since nothing has been decrypted.
    pub(crate) fn invitation(&self) -> (&[PartyId], usize) {
        let committee = self.key.committee();
        if self.is_trial() || !self.log.is_empty() {
            return (&self.layout.order, committee.threshold().into());
        }
        (&self.layout.order[..committee.invited().into()], committee.mixers().into())
    }

    pub(super) fn close_round_one(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        let (step, (invited, needed)) = (self.step(), self.invitation());
        let mut senders = store.members(step, self.key.committee())?;
        let mut candidates = invited.to_vec();
        candidates.retain(|party| senders.binary_search(party).is_ok());
        let circuit = Circuit { layout: &self.layout, step, candidates: &candidates, needed };
        let Some(evaluated) = circuit.evaluate(store)? else {
            return self.close(Closed::TooFewMixers);
        };
        senders.retain(|&sender| self.key.is_holder(sender));
        self.close(Closed::Mixed(Box::new(MixSummary {
            mixers: evaluated.mixers.clone(),
            ready: senders,
            sample_sum: evaluated.sample_sum.clone(),
            ciphertext: Some(ciphertext_digest(&evaluated.ciphertext)),
        })))?;
        self.target = Some(cut(evaluated));
        Ok(())
    }

    pub(super) fn accept_summary(&mut self, summary: &MixSummary) -> Result<(), Error> {
        let (invited, needed) = self.invitation();
        let counted = invited.iter().filter(|&&party| find(&summary.mixers, party).is_some());
        if summary.mixers.len() != needed
            || counted.count() != needed
            || !summary.ready.iter().all(|&party| self.key.is_holder(party))
        {
            return Err(BAD_RECORD);
        }
        let (step, mut bytes) = (self.step(), Writer::with_capacity(summary.encoded_len()));
        summary.write(&mut bytes);
        let digest = hash("qelect v1 summary").field(self.layout.id).field(bytes.finish()).digest();
        self.mixed = Some(Mixed { step, summary: summary.clone(), digest });

        self.queue = self.layout.order.clone();
        self.queue.retain(|&party| self.key.is_holder(party));
        self.move_to_back(|party| summary.ready.binary_search(&party).is_err());
        self.phase = Phase::Decrypt;
        Ok(())
    }

    /// Ciphertext `index` of an attempt.
    pub(crate) fn target_of(
        &self,
        attempt: &Attempt,
        index: usize,
        store: &mut dyn Store,
    ) -> Result<Target, Error> {
        match attempt.escrows.get(index) {
            Some(&mixer) => self.escrow_target(store, mixer),
            None => self.token_target(store),
        }
    }

    /// The circuit's result, computed anew if this party did not read round 1 or has restarted.
    pub(crate) fn token_target(&self, store: &mut dyn Store) -> Result<Target, Error> {
        if let Some(target) = &self.target {
            return Ok(target.clone());
        }
        let (mixed, mut candidates) = (self.mixed(), self.layout.order.clone());
        candidates.retain(|&party| mixed.has(party));
        let (step, needed) = (mixed.step, candidates.len());
        let circuit = Circuit { layout: &self.layout, step, candidates: &candidates, needed };
        let is_summarised = |evaluated: &Evaluated| {
            evaluated.mixers == mixed.summary.mixers
                && evaluated.sample_sum == mixed.summary.sample_sum
                && (mixed.summary.ciphertext)
                    .is_none_or(|digest| digest == ciphertext_digest(&evaluated.ciphertext))
        };
        if let Some(evaluated) = circuit.evaluate(store)?.filter(is_summarised) {
            return Ok(cut(evaluated));
        }
        for &mixer in &candidates {
            let front = self.front(store, mixer)?;
            announced_rotor(&store.fetch(step, mixer)?, &front.rotor_digest)
                .ok_or(Error::Unavailable { step, sender: mixer })?;
        }
        Err(Mismatch::FalseRoundOne.into())
    }

    pub(crate) fn escrow_target(
        &self,
        store: &mut dyn Store,
        mixer: PartyId,
    ) -> Result<Target, Error> {
        let escrow = self.front(store, mixer)?.escrow;
        Ok(Target { body: escrow.body, mask: escrow.mask.into_ntt() })
    }

    /// A mixer's message, held against the digest that it had in round 1.
    fn front(&self, store: &mut dyn Store, mixer: PartyId) -> Result<Front, Error> {
        let (mixed, step) = (self.mixed(), self.mixed().step);
        let front = Front::parse(&self.layout.id, &store.fetch(step, mixer)?).ok();
        front
            .filter(|front| mixed.message_digest(mixer) == Some(&front.digest))
            .ok_or(Error::Unavailable { step, sender: mixer })
    }

    /// Takes over the circuit's result from an earlier view of the same round 1.
    pub(crate) fn keep_target_of(&mut self, earlier: &Self) {
        let digest = |view: &Self| view.mixed.as_ref().map(|mixed| mixed.digest);
        if self.token.is_none() && digest(self) == digest(earlier) {
            self.target.clone_from(&earlier.target);
        }
    }
}
