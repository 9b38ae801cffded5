//! `lattice board`, run as an operator runs it.

mod crashes;
mod election;
#[cfg(target_os = "linux")]
mod load;
mod mirrors;
mod operator;
#[cfg(feature = "large")]
mod services;
