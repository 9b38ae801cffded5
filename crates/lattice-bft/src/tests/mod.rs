//! The log under simulated faults.

mod cheats;
mod crashes;
mod forgeries;
mod formats;
mod history;
mod liars;
mod light;
mod load;
mod members;
mod net;
mod schedules;
mod support;
mod tally;
