//! One party of a real election, with its state directory and every rule that keeps it safe.
//!
//! An official acts through an [`OfficialDir`], and a voter through a [`Wallet`]. Both find the
//! board at a [`Location`], and can work offline by writing a [`Bundle`]. [`Host`] keeps and serves
//! the board, and [`Remote`] is its plain client.

pub mod armor;
mod brief;
mod bundle;
mod cast;
mod errors;
mod host;
mod keystore;
mod location;
pub(crate) mod mirror;
mod official;
mod posted;
pub(crate) mod reading;
mod remote;
mod rules;
mod staging;
mod state;
mod wallet;

pub use bulletin_board::{Limits, Server};
pub use bundle::Bundle;
pub use cast::Cast;
pub use host::Host;
pub use location::Location;
pub use official::{Delivery, OfficialDir};
pub use posted::Posted;
pub use remote::Remote;
pub use wallet::{Choice, TraceSecret, Wallet};

pub use crate::error::Conflict;
