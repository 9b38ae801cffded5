//! What the tests of every command share. They run on threads of one process, so none may change
//! its environment, directory or limits: those are set on the child.

mod process;
mod roster;
mod scratch;

pub(crate) use process::{BoardProcess, Output, Process, WATCHDOG};
pub(crate) use roster::{NAMES, PATIENT, Port, as_party, identity};
pub(crate) use scratch::{LATTICE, SERVE, Scratch};

#[track_caller]
pub(crate) fn assert_says(said: &str, words: &str) {
    assert!(said.contains(words), "expected {words:?} in:\n{said}");
}
