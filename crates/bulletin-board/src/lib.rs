//! A public bulletin board, kept as a transparency log: an append-only log whose keeper signs what
//! it holds, so that rewriting or forking it leaves evidence.
//!
//! The log is an RFC 9162 Merkle tree over records. Checkpoints are C2SP `tlog-checkpoint` notes
//! with ML-DSA-44 signatures. What a record means, and which may come next, is left to `Rules`.
//!
//! ```
//! use bulletin_board::{Checkpoint, SigningKey, Statement};
//!
//! let key = SigningKey::from_seed(&[7; 32]); // A real seed is random and secret.
//! let statement = Statement { origin: "example.org/notices".into(), size: 3, root: [1; 32] };
//! let text = Checkpoint::sign(statement, &key, 1_800_000_000).to_string();
//!
//! let checkpoint = Checkpoint::from_bytes(text.as_bytes())?;
//! assert!(checkpoint.is_from(&key.verifying_key()));
//! # Ok::<(), bulletin_board::DecodeError>(())
//! ```
//!
//! | Need | Item | Feature |
//! |---|---|---|
//! | Sign, cosign or check a checkpoint (signed tree head) | [`Checkpoint`], [`Statement`] | |
//! | Get inclusion and consistency proofs, and catch a fork | [`Published`], [`Conflict`] | |
//! | Download a file or many records, in parallel | [`fetch_file`], [`fetch_records`] | |
//! | Keep a log on disk, in SQLite | `Board`, `Rules` | `store` |
//! | Keep it safe from the loss of that disk | `Mirror`, `Options`, [`Checkpoint::held`] | `store` |
//! | Keep it in PostgreSQL | `Storage`, `Database` | `large` |
//! | Serve it over HTTP | `Server` | `server` |
//! | Post to it and read it over HTTP | `Client::new` | `client` |
//! | Do so through a transport of your own | [`Client::over`] | |

#![forbid(unsafe_code)]

mod attachment;
#[cfg(feature = "store")]
mod board;
mod checkpoint;
mod client;
mod error;
#[cfg(feature = "store")]
mod files;
mod held;
mod key;
#[cfg(feature = "store")]
mod key_copy;
mod protocol;
mod published;
#[cfg(feature = "store")]
mod rules;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "store")]
mod store;
mod transfer;

pub use attachment::{Attachment, FILE_PIECE_LEN, LoggedFile, MAX_ITEM_LEN, Part, Piece};
#[cfg(feature = "store")]
pub use board::{Board, Mirror, Options, Replica, Storage, replica_at};
pub use checkpoint::{Checkpoint, Conflict, Consistency, Cosignature, Statement};
#[cfg(feature = "client")]
pub use client::fetch_url;
pub use client::{Call, Client, Method, Transport};
pub use error::{Cause, Error, MirrorFault, NetworkFault, Refusal, Unproven, UsageError};
#[cfg(feature = "large")]
pub use files::S3Files;
#[cfg(feature = "store")]
pub use files::{FileReader, FileStore, Files, LocalFiles};
pub use key::{SigningKey, VerifyingKey};
#[cfg(feature = "store")]
pub use key_copy::{is_key_copied, note_key_copied};
pub use lattice_wire::DecodeError;
pub use lattice_wire::merkle::{self, Hash};
pub use lattice_wire::now as system_time;

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use protocol::fuzz_decoders;
pub use published::{Posted, Published, Upload};
#[cfg(feature = "store")]
pub use rules::{Inspection, Logged, Past, Rules};
#[cfg(feature = "server")]
pub use server::{Limits, Server};
#[cfg(feature = "large")]
pub use store::Database;
pub use transfer::{fetch_digests, fetch_file, fetch_records};

/// The longest record that any rules may allow.
pub const MAX_RECORD_LEN: usize = 16 << 20;
/// About the most bytes of records that one call reads.
pub const PIECE_LEN: usize = 1 << 20;
/// The longest answer of `Rules::answer`.
pub const MAX_ANSWER_LEN: usize = 1 << 20;
/// How much of a record `Rules::needed_len` sees.
pub const PREFIX_LEN: usize = 128;
