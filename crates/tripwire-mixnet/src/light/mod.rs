//! A light client: what a voter asks of a board, with each answer checked by its proof.
//!
//! It keeps no files and opens no sockets. Its requests go by a [`Transport`], which for the command
//! is HTTP and for the booth a browser.

#![cfg_attr(
    not(feature = "net"),
    allow(dead_code, reason = "the board's host and the officials use the rest")
)]

pub mod armor;
mod cast;
pub(crate) mod entry;
pub(crate) mod errors;
pub(crate) mod excerpt;
pub(crate) mod index;
pub(crate) mod parallel;
mod posted;
pub(crate) mod reading;
mod receipts;

pub use crate::audit::Followed;
use bulletin_board::Client;
pub use bulletin_board::{Call, Method, NetworkFault as TransportFault, Transport};
pub use cast::{Cast, Place};
pub use excerpt::{PartialLog, Wanted};
pub use posted::Posted;

use crate::Error;

/// A blocking client of a board, for a voter. Clones share its transport.
///
/// Every call may be repeated. After an [`Error::Network`] a ballot may or may not be in the log,
/// so send the same bytes again.
#[derive(Clone, Debug)]
pub struct LightClient {
    pub(crate) client: Client,
}

impl LightClient {
    /// A client whose requests go by `transport`. Errors name the board by `url`.
    pub fn over(url: &str, transport: impl Transport + 'static) -> Self {
        Self { client: Client::over(url, transport) }
    }

    /// The officials' records of whichever election the board holds, or `None` at a mirror.
    /// [`Audit::status`](crate::Audit::status) and [`Election::read`](crate::roles::Election::read)
    /// check them against a fingerprint.
    pub fn excerpt(&self, wanted: Wanted) -> Result<Option<PartialLog>, Error> {
        excerpt::fetch(&self.client, None, wanted)
    }
}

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
