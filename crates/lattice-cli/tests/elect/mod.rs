//! `lattice elect`, as its users run it.

mod certificates;
mod committee;
mod crashes;
mod leading;
mod local;
mod refusals;
#[cfg(target_os = "linux")]
mod relay;
#[cfg(target_os = "linux")]
mod upheavals;
