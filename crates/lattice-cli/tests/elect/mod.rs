//! `lattice elect`, as its users run it.

mod committee;
mod crashes;
mod local;
mod refusals;
