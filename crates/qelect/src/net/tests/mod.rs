//! Validators in the seeded simulator.

use super::process::{Actions, Process};

/// Changes what a validator is about to send.
pub(super) type Cheat = Box<dyn FnMut(&mut Process, &mut Actions) + Send>;

pub(super) fn tamper(process: &mut Process, mut actions: Actions) -> Actions {
    if let Some(mut cheat) = process.cheat.take() {
        cheat(process, &mut actions);
        process.cheat = Some(cheat);
    }
    actions
}
