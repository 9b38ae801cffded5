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
//! Section numbers in this crate are those of the paper, "A Verifiable and Practical Lattice-Based
//! Decryption Mix Net with External Auditing". Each module imports only those above it here.
//!
//! | In the paper | Module | Start with |
//! |---|---|---|
//! | The numbers of parties and trip wires | `params`, `error` | [`Terms`], [`ranked`], [`Error`] |
//! | Lists of ciphertexts | `storage` | [`archive`] |
//! | Plain decryption mix net (3) | [`onion`] | [`onion::step`] |
//! | (Shares of a mixer's seeds) | `recovery` | [`roles::Step::Share`] |
//! | Bulletin board | `board` | [`Board`], [`Manifest`], [`Record`] |
//! | Setup phase (4.2), and δ (5.3) | `setup` | [`sizing`] |
//! | Submission phase, trip wires (4.2) | `submission` | [`roles::Election`] |
//! | Explicit and main mixing (4.2) | `mixing` | [`roles::Step::Mix`] |
//! | (The count) | `count` | [`audit::ContestReport`] |
//! | Final decryption, repetition layer (4.2) | `decryption` | [`audit::Report`] |
//! | Auditing phase (4.2) | [`audit`] | [`Audit`] |
//! | Senders, mix servers and auditors, without I/O | [`roles`] | [`roles::Office`] |
//! | (A voter's proofs from a board, over any transport) | [`light`] | [`light::LightClient`] |
//! | All parties in one process | `local` | [`LocalElection`] |
//! | One party, with its state directory | `net` (a feature) | `OfficialDir`, `Wallet`, `Host` |

#![forbid(unsafe_code)]

/// A `Debug` that shows only these fields or getters, since the rest is secret or long.
macro_rules! terse_debug {
    ($name:ident $(<$life:lifetime>)? $(, $field:ident $($call:tt)?)?) => {
        impl std::fmt::Debug for $name $(<$life>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))
                    $(.field(stringify!($field), &self.$field $($call)?))?
                    .finish_non_exhaustive()
            }
        }
    };
}

pub mod audit;
mod board;
mod count;
mod decryption;
mod error;
#[cfg(feature = "fuzzing")]
mod fuzzing;
pub mod light;
mod local;
mod mixing;
#[cfg(feature = "net")]
pub mod net;
pub mod onion;
mod params;
mod recovery;
pub mod roles;
mod setup;
mod storage;
mod submission;
#[cfg(test)]
mod tests;

pub use audit::{Audit, Verdict};
pub use board::record::{Checkpoint, Cosignature, Record, Tracker};
pub use board::{Board, Manifest, Officials};
pub use error::{Conflict, Difference, Error, HaltCause, Misuse, NetworkFault};
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use fuzzing::fuzz_decoders;
pub use lattice_core::{rand_core, system_rng};
pub use lattice_store::{FileLedger, Ledger, MemoryLedger};
pub use lattice_wire::{DecodeError, Message};
pub use local::{LocalElection, Parties, archive};
pub use onion::Secret;
pub use params::{
    Fingerprint, MAX_MESSAGE_LEN, MAX_PER_ROLE, MAX_VOTERS, Milestone, ParamsError, Party,
    RecordId, RecordType, Revoting, Role, Stakes, Suite, Terms, VerifyingKey, ranked,
};
pub use setup::sizing;
pub use storage::Progress;
