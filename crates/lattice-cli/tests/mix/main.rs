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
#[cfg(target_os = "linux")]
mod mishaps;
mod officials;
mod proxies;
mod real;
mod revoting;
#[cfg(unix)]
mod tutorial;
mod voter_lists;
mod voters;
