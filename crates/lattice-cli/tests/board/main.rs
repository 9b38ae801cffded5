//! `lattice board`, run as an operator runs it.

mod crashes;
mod operator;
mod site;
