//! The public interface, with both ends in one thread.

mod correlations;
mod golden;
mod messages;
mod pair;
mod resources;
mod storage;
