//! `lattice union`, run as users run it.

#[cfg(unix)]
mod copies;
#[path = "../net/desk.rs"]
mod desk;
mod lists;
mod local;
#[cfg(target_os = "linux")]
mod mishaps;
#[path = "../net/port.rs"]
mod port;
mod prepared;
mod remote;
mod site;

const VARIANTS: [&str; 3] = ["sk", "pk", "sk-paper"];
