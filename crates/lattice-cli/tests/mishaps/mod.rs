//! What every command owes its user on a bad day: a broken system, endless input, an interrupt.

mod json;
mod limits;
mod system;
mod terminal;
