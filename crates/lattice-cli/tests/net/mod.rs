//! `lattice id`, `lattice roster` and `lattice net`, run as users run them.

mod check;
mod files;
