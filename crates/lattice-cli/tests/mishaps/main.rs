//! What every command owes its user on a bad day: a broken system, endless input, an interrupt.

#![cfg(target_os = "linux")]

mod json;
mod limits;
#[path = "../net/port.rs"]
mod port;
mod site;
mod system;
mod terminal;
