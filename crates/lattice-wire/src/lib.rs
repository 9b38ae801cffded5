//! What every Latticework protocol shares below the mathematics.
//!
//! | Need | Item |
//! |---|---|
//! | Name a party or a run | [`PartyId`], [`RunId`] |
//! | Give a key or message one versioned encoding | [`Message`], [`Header`], [`Reader`], [`Writer`] |
//! | Hash with domain separation, as for a Fiat-Shamir challenge | [`Transcript`] |
//! | Commit to a list, or keep an append-only log | [`merkle`] |
//! | Say who stopped a run (identifiable abort) | [`Abort`] |
//! | Draw secrets from the operating system | [`system_rng`] |
//!
//! ```
//! use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};
//!
//! #[derive(Debug, PartialEq)]
//! struct Bid(u64);
//!
//! impl Message for Bid {
//!     const KIND: Kind = Kind::new("auction bid");
//!     const VERSION: u8 = 1;
//!
//!     fn body_len(&self) -> usize {
//!         8
//!     }
//!     fn write_body(&self, writer: &mut Writer) {
//!         writer.u64(self.0);
//!     }
//!     fn read_body(_parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
//!         reader.u64().map(Bid)
//!     }
//! }
//!
//! let bytes = Bid(250).to_bytes();
//! assert_eq!(Bid::from_bytes(&bytes)?, Bid(250));
//! assert!(Bid::from_bytes(&bytes[..bytes.len() - 1]).is_err());
//! # Ok::<(), DecodeError>(())
//! ```

mod abort;
mod clock;
mod codec;
mod entropy;
mod error;
mod header;
mod id;
pub mod merkle;
mod message;
#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod serde_support;
mod transcript;

pub use abort::Abort;
pub use clock::{now, posix_time};
pub use codec::{Reader, Writer};
pub use entropy::{EntropyError, system_rng, try_system_rng};
pub use error::DecodeError;
pub use header::{Header, Kind};
pub use id::{PartyId, RunId};
pub use message::Message;
pub use transcript::{Blake3, Sha3, Transcript, TranscriptHash};
