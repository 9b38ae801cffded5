//! `lattice mix`, run as its users run it.

mod cheats;
#[cfg(unix)]
mod crashes;
mod golden;
mod hall;
mod local;
mod officials;
mod real;
#[cfg(unix)]
mod tutorial;
mod voters;
