//! Swoosh, an actively secure non-interactive key exchange (NIKE) from Module-LWE, by Gajland,
//! de Kock, Quaresma, Malavolta and Schwabe (USENIX Security 2024).
//!
//! Two users who know each other's public keys derive the same 32 bytes without sending a message.
//! There are no rounds to drive, so this crate has no `local` and no `net`. We worked from the
//! paper's artifact appendix and its code, and not from its text.
//!
//! | Term | Module | Item |
//! |---|---|---|
//! | The ring, rank and moduli | `params` | [`ParameterSet`] |
//! | The public matrix, the noise and the random oracles | `expand` | |
//! | Module products | `arith` | |
//! | Key generation | `keygen` | [`SecretKey`], [`PublicKey`] |
//! | The zero-knowledge proof that a key is well formed | `proof` | [`ProvenKey`], [`SecretKey::prove`] |
//! | Shared-key derivation and reconciliation | `derivation` | [`PeerKey`], [`SecretKey::derive`] |
//! | Passive-Swoosh as its authors wrote it | `reference` | |
//!
//! ```
//! use swoosh::{Message, PeerKey, ProvenKey, SecretKey};
//!
//! let mut rng = swoosh::system_rng();
//! let (alice, bob) = (SecretKey::generate(&mut rng), SecretKey::generate(&mut rng));
//!
//! // Each publishes a proven key once, and verifies the other's once.
//! let [from_alice, from_bob] = [&alice, &bob].map(|key| key.prove(&mut rng).to_bytes());
//! let bobs_key = PeerKey::verify(ProvenKey::from_bytes(&from_bob)?)?;
//! let alices_key = PeerKey::verify(ProvenKey::from_bytes(&from_alice)?)?;
//!
//! let at_alice = alice.derive(b"alice", &bobs_key, b"bob")?;
//! let at_bob = bob.derive(b"bob", &alices_key, b"alice")?;
//! assert_eq!(at_alice.as_bytes(), at_bob.as_bytes());
//! # Ok::<(), swoosh::Error>(())
//! ```
//!
//! # Security
//!
//! - A proof shows that a key is well formed, so that deriving with it cannot expose your secret.
//!   It does not show whose key it is: compare [fingerprints](PublicKey::fingerprint).
//! - Keys are static: there is no forward secrecy, and a pair always derives the same key.
//! - The default parameter set is above NIST level 1, and set 0 is below it.
//! - The proof system is our own, and this code has not been audited.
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
mod proof;
#[cfg(feature = "reference")]
pub mod reference;
#[cfg(test)]
mod tests;

pub use derivation::{PeerKey, SharedKey};
pub use error::Error;
pub use keygen::SecretKey;
pub use keygen::public_key::PublicKey;
pub use lattice_core::{rand_core, system_rng};
pub use lattice_proof::Check;
pub use lattice_wire::{DecodeError, Message};
pub use params::ParameterSet;
pub use proof::ProvenKey;
