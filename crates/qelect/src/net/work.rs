//! What the rounds carry: a key generation, then elections, and perhaps a key audit.

use lattice_store::ErrorKind;
use lattice_wire::{Abort, Message, RunId};

use super::checkpoint::{Checkpoint, KEPT_RESULTS, Standing};
use super::{Error, Event, Node, Setback, SlotResult};
use crate::wire::hash;
use crate::{
    KeyAudit, KeyGeneration, Outcome, Outgoing, Phase, Protocol, State, Step, Validator, Verdict,
    system_rng,
};

/// Key generations that may fail without blame before we give up.
const MOST_ATTEMPTS: u32 = 4;

#[derive(Default)]
pub(super) struct Work {
    generation: Option<KeyGeneration>,
    failed_generations: u32,
    pub(super) validator: Option<Validator>,
    audit: Option<KeyAudit>,
}

/// A step of this round, and the length that its messages do not exceed.
pub(super) type DueStep = (Step, usize);

fn task(machine: &impl Protocol) -> DueStep {
    (machine.step(), machine.max_message_len())
}

impl Work {
    pub(super) fn resume(node: &mut Node, checkpoint: &Checkpoint) -> Result<Self, Error> {
        if checkpoint.state.is_empty() {
            return Ok(Self::default());
        }
        let state = State::from_bytes(&checkpoint.state)
            .map_err(|_| crate::Error::Mismatch(crate::Mismatch::UnreadableState))?;
        let validator = Validator::new(node.directory.key_for(state.key())?, state)?;
        Ok(Self { validator: Some(validator), ..Self::default() })
    }

    pub(super) fn has_share(&self) -> bool {
        self.validator.as_ref().is_some_and(|v| v.secret_key().has_share_of(v.state().key()))
    }

    pub(super) fn is_generating(&self) -> bool {
        self.generation.is_some()
    }

    /// A key audit has no stored form, so all start it again when somebody joins.
    pub(super) fn restart_audit(&mut self) {
        self.audit = None;
    }

    /// This round's steps, by rising slot. There are none while too few can take part.
    pub(super) fn plan(
        &mut self,
        node: &Node,
        checkpoint: &Checkpoint,
    ) -> Result<Vec<DueStep>, Error> {
        let (settings, position) = (&node.settings, checkpoint.position);
        let threshold = usize::from(settings.committee.threshold());
        let Some(validator) = &mut self.validator else {
            let is_ready =
                checkpoint.count(Standing::New) == 0 && checkpoint.seats.len() >= threshold;
            if self.generation.is_none() && is_ready {
                let (me, terms) = (node.signer.me(), node.signer.run());
                let mut run = hash("qelect v1 net key generation");
                run.number(position.epoch).number(position.round).field(checkpoint.digest());
                let (run, rng) = (RunId::from_bytes(run.digest()), &mut system_rng());
                let generation =
                    KeyGeneration::new(settings.committee, terms.as_bytes(), run, me, rng);
                self.generation = Some(generation?);
            }
            return Ok(self.generation.iter().map(task).collect());
        };
        if checkpoint.count(Standing::Holder) < threshold {
            return Ok(Vec::new());
        }

        let (state, lanes) = (validator.state(), settings.committee.lanes().into());
        if state.is_retired() && state.open_slots().is_empty() {
            if self.audit.is_none() && state.needs_key_audit() && !checkpoint.is_closed {
                self.audit = Some(validator.key_audit()?);
            }
            return Ok(self.audit.iter().map(task).collect());
        }
        // One new election a round keeps a broadcast near the size of one mixer's message.
        let next = state.next_slot();
        if !state.is_retired() && state.open_slots().len() < lanes && next <= settings.last_slot {
            validator.begin(next, &settings.stakes)?;
        }
        let mut tasks = Vec::new();
        for (index, slot) in validator.state().open_slots().into_iter().enumerate() {
            let (step, limit) = task(&validator.election(slot)?);
            // A leader stays hidden until the slots before its own have ended.
            if index == 0 || step.phase != Phase::Claim {
                tasks.push((step, limit));
            }
        }
        Ok(tasks)
    }

    pub(super) fn speak(&mut self, node: &mut Node, step: Step) -> Result<Outgoing, Error> {
        let (ledger, store) = (&mut node.directory.ledger, &mut node.spool);
        let outgoing = match (&mut self.generation, &mut self.audit, &mut self.validator) {
            (Some(generation), ..) => generation.outgoing(ledger, store),
            (_, Some(audit), _) => audit.outgoing(ledger, store),
            (.., Some(validator)) => validator.election(step.slot)?.outgoing(ledger, store),
            _ => Ok(Outgoing::Nothing),
        };
        match outgoing {
            // We said something else before a restart, and the others must do without us.
            Err(crate::Error::Ledger(error))
                if matches!(error.kind(), ErrorKind::BoundToAnother) =>
            {
                Ok(Outgoing::Nothing)
            }
            outgoing => Ok(outgoing?),
        }
    }

    /// Closes the round's steps, and brings the checkpoint up to date.
    pub(super) fn close(
        &mut self,
        node: &mut Node,
        tasks: &[DueStep],
        next: &mut Checkpoint,
        events: &mut Vec<Event>,
    ) -> Result<(), Setback> {
        for &(step, _) in tasks {
            let closed = match step.slot {
                Step::KEY_GENERATION => self.close_generation(node),
                Step::KEY_AUDIT => self.close_audit(node, next),
                _ => self.close_election(node, step, next, events),
            };
            closed.map_err(|error| match error {
                Error::Protocol(crate::Error::Unavailable { .. }) => Setback::Unseated(error),
                error => Setback::Fatal(error),
            })?;
        }
        if let Some(state) = self.validator.as_ref().map(Validator::state) {
            next.state = state.to_bytes().into();
            next.kept.retain(|kept| state.record(kept.slot).is_some());
            next.is_closed |=
                state.is_retired() && state.open_slots().is_empty() && !state.needs_key_audit();
        }
        next.blamed.sort_unstable();
        next.blamed.dedup();
        Ok(())
    }

    fn close_generation(&mut self, node: &mut Node) -> Result<(), Error> {
        let Some(mut generation) = self.generation.take() else { return Ok(()) };
        match generation.deadline(&mut node.spool) {
            Ok(None) => self.generation = Some(generation),
            Ok(Some(validator)) => {
                tracing::info!(holders = validator.state().key().holders().len(), "made a key");
                node.directory.create_key(validator.state().key(), validator.secret_key())?;
                (self.validator, node.fruitless_steps) = (Some(validator), 0);
            }
            Err(crate::Error::Aborted(Abort::Missing { .. }) | crate::Error::Disagreement(_))
                if self.failed_generations < MOST_ATTEMPTS =>
            {
                (self.failed_generations, node.fruitless_steps) = (self.failed_generations + 1, 0);
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn close_audit(&mut self, node: &mut Node, next: &mut Checkpoint) -> Result<(), Error> {
        let Some(audit) = &mut self.audit else { return Ok(()) };
        if let Some(blamed) = audit.deadline(&mut node.spool)? {
            next.blamed.extend(blamed);
            (next.is_closed, self.audit) = (true, None);
        }
        Ok(())
    }

    fn close_election(
        &mut self,
        node: &mut Node,
        step: Step,
        next: &mut Checkpoint,
        events: &mut Vec<Event>,
    ) -> Result<(), Error> {
        let Some(validator) = &mut self.validator else { return Ok(()) };
        // A void election drops those that have no token.
        let Ok(mut election) = validator.election(step.slot) else { return Ok(()) };
        if let Some(outcome) = election.deadline(&mut node.spool)? {
            node.fruitless_steps = 0;
            tracing::info!(slot = step.slot, void = outcome.leader().is_none(), "audited a slot");
            record(&outcome, next);
        } else if step.phase == Phase::Claim {
            events.extend(election.claims().iter().copied().map(Event::Claimed));
        } else if step.phase == Phase::Mix
            && let Some(mixed) = &validator.state().election(step.slot)?.mixed
        {
            next.kept.push(node.spool.keep(step, mixed.mixers())?);
        }
        Ok(())
    }
}

fn record(outcome: &Outcome, next: &mut Checkpoint) {
    if let Verdict::Void { blamed, .. } = &outcome.verdict {
        next.blamed.extend(blamed);
    }
    if next.results.len() == KEPT_RESULTS {
        next.results.pop_front();
    }
    let (slot, election, leader) = (outcome.slot(), *outcome.record.id(), outcome.leader());
    next.results.push_back(SlotResult { slot, election, leader, audited_here: true });
}
