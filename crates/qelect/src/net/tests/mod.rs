//! Validators in the seeded simulator, with real lattice arithmetic, and a few on real links.

mod certificates;
mod cheaters;
mod delays;
mod directories;
mod epochs;
mod forgeries;
mod import;
mod long_run;
mod recovery;
mod schedules;
mod secrecy;
mod slots;
mod world;

use super::process::{Actions, Process};

/// Sees what a validator is about to send, and may change it.
pub(super) type Cheat = Box<dyn FnMut(&mut Process, &mut Actions) + Send>;

pub(super) fn tamper(process: &mut Process, mut actions: Actions) -> Actions {
    if let Some(mut cheat) = process.cheat.take() {
        cheat(process, &mut actions);
        process.cheat = Some(cheat);
    }
    actions
}
