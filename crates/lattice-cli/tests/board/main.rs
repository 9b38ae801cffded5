//! `lattice board`, run as an operator runs it.

mod crashes;
#[cfg(target_os = "linux")]
mod load;
mod operator;
mod site;
