//! One party of a real election, with its state directory and every rule that keeps it safe.
//!
//! An official acts through an [`OfficialDir`], and a voter through a [`Wallet`]. Both find the
//! board at a [`Location`], and can work offline by writing a [`Bundle`]. [`Host`] keeps and serves
//! the board, and [`Remote`] is its plain client.

mod agenda;
mod amending;
mod answers;
mod backup;
mod bundle;
mod contents;
mod evidence;
mod following;
mod host;
mod joining;
mod kept;
mod keystore;
mod location;
mod mend;
pub(crate) mod mirror;
mod official;
mod remote;
mod replica;
mod rules;
mod shelf;
mod sparse;
mod staging;
mod state;
mod steps;
mod trace_secret;
mod transfer;
mod wallet;

pub use agenda::Agenda;
pub use backup::Backup;
pub use bulletin_board::{Limits, Server};
pub use bundle::Bundle;
#[cfg(feature = "large")]
pub use host::{Database, S3Files};
pub use host::{
    FileStore, Host, HostOptions, MirrorHost, Restored, Storage, back_up_key, is_key_copied,
};
pub use location::Location;
pub use official::{Delivery, OfficialDir};
pub use remote::{News, Remote};
pub use replica::Replica;
pub use trace_secret::TraceSecret;
pub use wallet::{Choice, Wallet};

pub use crate::error::Conflict;
pub use crate::light::{Cast, Posted, Wanted, armor};
