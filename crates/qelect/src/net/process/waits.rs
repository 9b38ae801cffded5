//! When a validator says that a step's time is up. Only its own monotonic clock counts.

use std::collections::BTreeMap;
use std::time::Duration;

use super::turn::Turn;
use crate::net::event::Reason;
use crate::net::machine::step::{Kind, OpenStep, Subject};

/// The most times that failures double the timeout of Deal.
const MOST_DOUBLINGS: u32 = 6;

#[derive(Default)]
pub(super) struct Waits {
    /// When each open try began for us, by the subject of its timeouts.
    began: BTreeMap<Subject, Duration>,
    /// When we first took part in this process.
    first: Option<Duration>,
}

impl Waits {
    pub(super) fn follow(&mut self, steps: &[OpenStep<'_>], now: Duration) {
        let began = |step: &OpenStep<'_>| {
            (step.timeout(), *self.began.get(&step.timeout()).unwrap_or(&now))
        };
        self.began = steps.iter().map(began).collect();
        self.first.get_or_insert(now);
    }

    /// When the try's time starts. The slot itself lies between its claim and its audit.
    pub(super) fn start(&self, turn: &Turn<'_>, step: &OpenStep<'_>) -> Duration {
        let is_after_slot = step.subject.kind == Kind::Open && step.subject.is_of_slot();
        self.began[&step.timeout()]
            + if is_after_slot { turn.settings.slot_time } else { Duration::ZERO }
    }

    /// Whether to send `Timeout` now.
    pub(super) fn is_over(&self, turn: &mut Turn<'_>, step: &OpenStep<'_>) -> bool {
        let (machine, settings, subject) = (turn.machine, turn.settings, step.subject);
        let start = self.start(turn, step);
        // Whoever misses the first key costs a second, so it is worth a longer wait.
        let is_gathering = matches!(subject.kind, Kind::Import | Kind::Enrol);
        let is_first = is_gathering && machine.epochs <= 1;
        if !turn.has_come(start)
            || (is_first && !turn.has_come(self.first.unwrap_or(start) + settings.timeout / 2))
        {
            return false;
        }
        let pending = Vec::from_iter(
            turn.replica.pending().filter(|(of, _)| **of == subject).map(|(_, it)| it),
        );
        let has_spoken = |&party| {
            let peer = step.terms.id(party);
            !turn.is_linked(peer)
                || turn.has_passed(peer, subject)
                || pending.iter().any(|it| it.author() == peer)
        };
        // A try that could abandon its step takes its full time, as does the wait for a new roster.
        let is_change = machine.dkg.as_ref().is_some_and(|dkg| dkg.reason == Reason::Change);
        let is_patient =
            step.is_last_try() || (is_gathering && (step.tries.failed > 0 || is_change));
        let have_all_spoken = !is_patient && step.awaited.parties.iter().all(has_spoken);

        let doublings =
            if subject.kind == Kind::Deal { machine.failed_deals.min(MOST_DOUBLINGS) } else { 0 };
        if !have_all_spoken && !turn.has_come(start + settings.step_timeout * (1 << doublings)) {
            return false;
        }
        // While we hold a message of this step, we pass that on instead. So no quorum times out a
        // claim that a proposer has left out.
        if !pending.is_empty() {
            turn.actions.is_hurried = true;
            if turn.has_come(start + settings.linger()) {
                turn.actions.forwards.extend(pending.iter().map(|it| it.digest()));
            }
        }
        pending.is_empty()
    }
}
