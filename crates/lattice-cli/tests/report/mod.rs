//! `lattice mix verify --report` and `lattice mix plan`, run as a user runs them.

mod page;
mod plan;
