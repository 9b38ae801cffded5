//! The `lattice` command, run as its users run it.

mod board;
mod elect;
mod harness;
#[cfg(target_os = "linux")]
mod mishaps;
mod mix;
mod net;
mod report;
mod sign;
mod swoosh;
mod union;
