//! One party of a real election, with its state directory and every rule that keeps it safe.
//!
//! An official acts through an [`OfficialDir`], and a voter through a [`Wallet`]. Both find the
//! board at a [`Location`], and can work offline by writing a [`Bundle`]. [`Host`] keeps and serves
//! the board, and [`Remote`] is its plain client.

mod agenda;
mod amending;
mod answers;
pub mod armor;
mod backup;
mod brief;
mod bundle;
mod cast;
mod contents;
mod entry;
mod errors;
mod excerpt;
mod following;
mod host;
mod index;
mod joining;
mod kept;
mod keystore;
mod location;
mod mend;
pub(crate) mod mirror;
mod official;
mod posted;
pub(crate) mod reading;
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
pub use cast::Cast;
pub use excerpt::Wanted;
#[cfg(feature = "large")]
pub use host::{Database, S3Files};
pub use host::{
    FileStore, Host, HostOptions, MirrorHost, Restored, Storage, back_up_key, is_key_copied,
};
pub use location::Location;
pub use official::{Delivery, OfficialDir};
pub use posted::Posted;
pub use remote::{News, Remote};
pub use replica::Replica;
pub use trace_secret::TraceSecret;
pub use wallet::{Choice, Wallet};

pub use crate::error::Conflict;

/// What a board's answer decodes to must read back the same.
#[cfg(feature = "fuzzing")]
pub(crate) fn fuzz_answers(text: &str) {
    use {entry::VoterEntry, index::Index};
    if let Some(index) = Index::read(text) {
        assert_eq!(Index::read(&index.to_string()), Some(index));
    }
    if let Some(entry) = VoterEntry::read(text).map(|entry| entry.to_string()) {
        assert_eq!(VoterEntry::read(&entry).map(|again| again.to_string()), Some(entry));
    }
}
