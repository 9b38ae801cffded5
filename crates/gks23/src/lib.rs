//! Two-round `t`-of-`n` lattice signatures, after Gur, Katz and Silde (ePrint 2023/1318).
//!
//! Up to 32 parties make a key without a dealer, and any `t` of them sign. The signing key exists
//! only as a ciphertext, whose decryption key is shared. A party that spoils a run is named.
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
//! | Need | Item |
//! |---|---|
//! | Verify | [`PublicKey`], [`Signature`], [`MessageDigest`] |
//! | Be one party, over any transport | [`keygen`], [`sign`], [`blame`], [`Round`] |
//! | Be all parties | [`local`] |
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
//! - `net`: the module `net`, which runs one party over `lattice-net` and tokio.
//! - `parallel`: the parties of [`local`] check each message on rayon's threads.
//! - `serde`: keys and signatures through their [`Message`] encodings, and the plain types.

mod account;
pub mod blame;
mod context;
mod digest;
mod encryption;
mod error;
mod group;
mod hash;
pub mod keygen;
pub mod local;
mod meter;
#[cfg(feature = "net")]
pub mod net;
mod params;
mod proof;
mod public_key;
mod rice;
mod rings;
mod round;
mod secret;
mod share;
pub mod sign;
#[cfg(test)]
mod tests;

pub use digest::{MessageDigest, MessageHasher};
pub use error::{Error, Fault, Statement};
pub use group::GroupRecord;
pub use lattice_core::{rand_core, system_rng};
pub use lattice_store::{FileLedger, Ledger, MemoryLedger};
pub use lattice_wire::{Abort, DecodeError, Message, PartyId, RunId};
pub use params::{Budget, Parameters, RingSize, Setup};
pub use public_key::PublicKey;
pub use rice::Signature;
pub use round::{Round, Step};
pub use share::KeyShare;
pub use signature;

#[cfg(feature = "serde")]
mod serde_impls {
    use lattice_wire::impl_serde;

    impl_serde!(crate::Parameters);
    impl_serde!(crate::PublicKey);
    impl_serde!(crate::Signature);
    impl_serde!(crate::GroupRecord);
    impl_serde!(crate::KeyShare);
}
