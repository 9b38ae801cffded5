//! A verifiable post-quantum decryption mix net with trip wires, after Boyen, Haines and Müller.
//!
//! Voters wrap messages of one length in layers of encryption. Auditors hide dummy messages, the
//! trip wires, among them, and each mixer removes a layer and sorts. A mixer that drops or replaces
//! an item risks hitting a wire, and then anyone can blame it from the public record.
//!
//! Integrity needs one honest auditor, and is probabilistic: see [`sizing::delta`]. Privacy needs
//! one honest auditor and one honest mix server. Neither this design nor the default suite has had
//! outside review.
//!
//! ```
//! use tripwire_mixnet::archive::Memory;
//! use tripwire_mixnet::{Audit, LocalElection, Parties, Progress, Terms, Verdict, system_rng};
//!
//! let mut rng = system_rng();
//! let terms = Terms::opaque(3, 20); // Messages of 3 bytes, and 20 wires from each auditor.
//! let parties = Parties { auditors: 2, servers: 2, voters: 3 };
//! let mut election =
//!     LocalElection::start(Memory::new(), terms, parties, &Progress::default(), &mut rng)?;
//! election.cast(["aye", "nay", "aye"], &mut rng)?;
//! let audit = Audit::new().fingerprint(election.fingerprint());
//! let export = election.finish()?;
//!
//! let Verdict::Accept(report) = audit.verify(&export)? else { panic!("everyone was honest") };
//! let mut ayes = 0;
//! report.read_messages(&export, |message| ayes += u32::from(message == b"aye"))?;
//! assert_eq!((report.valid, ayes), (3, 2));
//! # Ok::<(), tripwire_mixnet::Error>(())
//! ```
//!
//! | Need | Item |
//! |---|---|
//! | Play one role | [`roles`], [`Board`] |
//! | Serve a durable board over HTTP, or reach one | `net`, behind the feature of that name |
//! | Play all of them | [`LocalElection`] |
//! | Verify an election, or trace a ballot | [`Audit`] |
//! | Keep a board in memory or in a directory | [`archive`] |
//! | Send ranked ballots | [`ranked`] |
//! | Choose the number of wires, or size the disk | [`sizing`] |
//! | Seal onions and run one step, with no election | [`onion`] |

#![forbid(unsafe_code)]

pub mod archive;
pub mod audit;
mod board;
mod error;
mod hash;
mod items;
mod local;
mod log;
mod manifest;
#[cfg(feature = "net")]
pub mod net;
pub mod onion;
mod progress;
pub mod ranked;
mod record;
pub mod roles;
mod secret;
pub mod sizing;
#[cfg(test)]
mod tests;

pub use audit::{Audit, Verdict};
pub use board::Board;
pub use error::Error;
pub use lattice_core::{rand_core, system_rng};
pub use lattice_store::{FileLedger, Ledger, MemoryLedger};
pub use lattice_wire::{DecodeError, Message};
pub use local::{LocalElection, Parties};
pub use manifest::{
    MAX_MESSAGE_LEN, MAX_PER_ROLE, MAX_VOTERS, Manifest, Officials, Revoting, Terms,
};
pub use onion::Suite;
pub use progress::Progress;
pub use record::{
    Checkpoint, Cosignature, Fingerprint, Milestone, Party, Record, RecordId, RecordType, Role,
    VerifyingKey,
};
pub use secret::Secret;

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub fn fuzz_decoders(bytes: &[u8]) {
    record::fuzz_decoders(bytes);
    drop(audit::Complaint::read_body(0, &mut lattice_wire::Reader::new(bytes)));
}
