//! Swoosh, a **passively secure** (semi-honest) non-interactive key exchange (NIKE) from Module-LWE,
//! by Gajland, de Kock, Quaresma, Malavolta and Schwabe (USENIX Security 2024).
//!
//! Two users who know each other's public keys derive the same 32 bytes without sending a message.
//! There are no rounds to drive, so this crate has no `local` and no `net`. We worked from the
//! paper's artifact appendix and its code, and not from its text.
//!
//! | Term | Module | Item |
//! |---|---|---|
//! | The ring, rank and modulus | `params` | |
//! | The public matrix, the noise and the random oracles | `expand` | |
//! | Module products | `arith` | |
//! | Key generation | `keygen` | [`SecretKey`], [`PublicKey`] |
//! | Shared-key derivation and reconciliation | `derivation` | [`PeerKey`], [`SecretKey::derive`] |
//! | Passive-Swoosh as its authors wrote it | `reference` | |
//!
//! ```
//! use swoosh::{Message, PeerKey, PublicKey, SecretKey};
//!
//! let alice = SecretKey::generate(&mut swoosh::system_rng());
//! let bob = SecretKey::generate(&mut swoosh::system_rng());
//!
//! // Each publishes a key once, and trusts that the other's came from `generate`.
//! let published = bob.public_key().to_bytes();
//! let bobs_key = PeerKey::assume_honest(PublicKey::from_bytes(&published)?);
//! let alices_key = PeerKey::assume_honest(alice.public_key().clone());
//!
//! let at_alice = alice.derive(b"alice", &bobs_key, b"bob");
//! let at_bob = bob.derive(b"bob", &alices_key, b"alice");
//! assert_eq!(at_alice.as_bytes(), at_bob.as_bytes());
//! # Ok::<(), swoosh::DecodeError>(())
//! ```
//!
//! # Security
//!
//! - **Every peer key must have been generated honestly.** Whoever can make you derive with crafted
//!   keys, and learn whether the results work, can recover your secret key. Neither decoding nor a
//!   signature shows that a key is well formed. See [`PeerKey::assume_honest`].
//! - Keys are static: there is no forward secrecy, and a pair always derives the same key.
//! - The parameters are **below NIST level 1**.
//! - This code has not been audited.
//!
//! # Features
//!
//! - `serde`: `Serialize` and `Deserialize` for keys, through their [`Message`] encodings.
//! - `reference`: the module `reference`, which reproduces the outputs of the authors' code.

#![cfg_attr(not(test), warn(clippy::integer_division_remainder_used))]

mod arith;
mod derivation;
mod error;
mod expand;
mod keygen;
mod params;
#[cfg(feature = "reference")]
pub mod reference;
#[cfg(test)]
mod tests;

pub use derivation::{PeerKey, SharedKey};
pub use error::Error;
pub use keygen::SecretKey;
pub use keygen::public_key::PublicKey;
pub use lattice_core::{rand_core, system_rng};
pub use lattice_wire::{DecodeError, Message};
