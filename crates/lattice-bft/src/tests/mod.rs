//! The log under simulated faults.

mod cheats;
mod crashes;
mod forgeries;
mod formats;
mod history;
mod light;
mod members;
mod net;
mod schedules;
mod support;
mod tally;
