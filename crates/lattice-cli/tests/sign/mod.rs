//! `lattice sign`, run as its users run it.

mod backups;
mod budget;
mod faults;
#[cfg(target_os = "linux")]
mod interruptions;
mod keys;
mod local;
mod network;
mod peer;
mod released;
