//! Two-round `t`-of-`n` lattice threshold signatures, after Gur, Katz and Silde (ePrint 2023/1318).
//!
//! Up to 32 parties make a key without a dealer, and any `t` of them sign. The signing key exists
//! only as a BGV ciphertext, whose decryption key is shared. A party that spoils a run is named.
//! We have the paper only through Gustafsson and Petersson's thesis (Lund, 2024), and cite that.
//!
//! | Term | In the thesis | Here |
//! |---|---|---|
//! | Distributed key generation (DKG), with verifiable secret sharing (VSS) | `DKGen` in 3.3, `KGen` in 3.4.2 | [`keygen`] |
//! | Signing, by threshold decryption | `Sign` in 3.4.2, `TDec` and `Comb` in 3.3 | [`sign`] |
//! | Verification | `Vrfy` in 3.4.2 | [`PublicKey`], [`Signature`], in `verify` |
//! | Identifiable abort | "Abort with output `j`" | [`blame`] |
//! | Key share, auxiliary information | `sk_i` and `aux` in 3.4.2 | [`KeyShare`], [`GroupRecord`], in `key` |
//! | Signatures for each key | 3.4.1 | [`Budget`], kept in a [`Ledger`] |
//! | BGV encryption, BDLOP commitments | 3.3, 3.2 | `primitives` |
//! | NIZK proofs | Figures 3.3 and 3.4, and 4.2.2 | [`ProofKind`], proved in `proof` |
//!
//! Each step is a [`Round`], and does no I/O. [`net`] is one party, and [`local`] is all of them:
//!
//! ```
//! use gks23::signature::Verifier;
//! use gks23::{Budget, MemoryLedger, Message, MessageDigest, Parameters, Setup, Signature, local};
//!
//! let mut rng = gks23::system_rng();
//! let parameters = Parameters::new(2, 3, Budget::Year)?;
//! let ledgers = |_| Ok(MemoryLedger::new());
//! let mut parties = local::keygen(parameters, Setup::CommonString, ledgers, &mut rng, &mut ())?;
//! let key = parties[0].share.public_key().clone();
//!
//! let digest = MessageDigest::of(b"release 1.0");
//! let bytes = local::sign(&mut parties[1..], digest, &mut rng, &mut ())?.to_bytes();
//!
//! let signature = Signature::from_bytes(&bytes)?;
//! assert!(key.verify(b"release 1.0", &signature).is_ok());
//! assert!(key.verify(b"release 1.1", &signature).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **Unoptimised, this example takes about a hundred times as long.** Put these lines in the
//! `Cargo.toml` at the root of your workspace, so that debug builds optimise their dependencies:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 3
//! ```
//!
//! # Security
//!
//! - Up to `t - 1` parties, chosen at the start, may do anything. They can stop a run.
//! - A share signs a limited number of times. Under [`Budget::Max`] no machine can reach the limit,
//!   so back up the share: it signs alone. The smaller budgets are kept in a [`Ledger`], and one
//!   from a backup learns what it forgot only from [signers who remember](sign::Counts).
//! - A nonce answers one challenge, even if its process is resumed from a snapshot. **If the ledger
//!   goes back with it, as in a snapshot of a whole machine in mid-run, the key can leak.**
//! - The proofs, pads, parameters and blame are our own design. They have a security argument, but
//!   no written proof and no outside review, and this code has not been audited.
//!
//! # Features
//!
//! - `net`: `net::Driver`, which runs one party over `lattice-net` and tokio.
//! - `parallel`: the parties of [`local`] check each message on rayon's threads.
//! - `serde`: keys and signatures through their [`Message`] encodings, and the plain types.

pub mod blame;
mod error;
mod key;
pub mod keygen;
pub mod local;
pub mod net;
mod params;
mod primitives;
mod proof;
mod round;
pub mod sign;
#[cfg(test)]
mod tests;
mod verify;

pub use error::{Error, Fault, Misuse, ProofKind, Step, StrayReason};
pub use key::group::GroupRecord;
pub use key::share::KeyShare;
pub use lattice_core::{rand_core, system_rng};
pub use lattice_store::{Error as LedgerError, ErrorKind as LedgerErrorKind};
pub use lattice_store::{FileLedger, Ledger, MemoryLedger, Slot};
pub use lattice_wire::{Abort, DecodeError, Message, PartyId, RunId};
pub use params::{Budget, Parameters, RingSize, Setup};
pub use round::Round;
pub use signature;
pub use verify::{MessageDigest, MessageHasher, PublicKey, Signature};

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Parameters, PublicKey, Signature, GroupRecord, KeyShare);
