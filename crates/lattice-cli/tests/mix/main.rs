//! `lattice mix`, run as its users run it.

mod ballots;
mod cheats;
#[cfg(unix)]
mod crashes;
mod golden;
mod hall;
#[cfg(target_os = "linux")]
mod limits;
mod local;
mod officials;
mod real;
#[cfg(unix)]
mod tutorial;
mod voter_lists;
mod voters;
