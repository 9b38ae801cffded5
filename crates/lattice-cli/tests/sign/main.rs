//! `lattice sign`, run as its users run it.

mod backups;
mod budget;
mod committee;
#[allow(dead_code, reason = "the tests of `lattice net` use the rest")]
#[path = "../net/desk.rs"]
mod desk;
mod faults;
#[cfg(target_os = "linux")]
mod interruptions;
mod local;
mod network;
mod peer;
mod released;
