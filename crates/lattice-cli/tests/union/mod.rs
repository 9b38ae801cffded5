//! `lattice union`, run as users run it.

#[cfg(unix)]
mod copies;
mod lists;
mod local;
#[cfg(target_os = "linux")]
mod mishaps;
mod parties;
mod prepared;
mod remote;

const VARIANTS: [&str; 3] = ["sk", "pk", "sk-paper"];
