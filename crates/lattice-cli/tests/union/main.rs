//! `lattice union`, run as users run it.

#[path = "../net/desk.rs"]
mod desk;
mod lists;
mod local;
#[path = "../net/port.rs"]
mod port;
mod prepared;
mod remote;
mod site;

const VARIANTS: [&str; 3] = ["sk", "pk", "sk-paper"];
