//! An election's board as a service: [`Host`] keeps and serves it, and [`Remote`] is its client.

mod brief;
mod cast;
mod conflict;
mod errors;
mod host;
pub(crate) mod mirror;
mod posted;
pub(crate) mod reading;
mod remote;
mod rules;
mod staging;

pub use bulletin_board::{Limits, Server};
pub use cast::Cast;
pub use conflict::Conflict;
pub use host::Host;
pub use posted::Posted;
pub use remote::Remote;
