//! `lattice id`, `lattice roster` and `lattice net`, run as users run them.

mod check;
mod desk;
mod files;
mod port;
