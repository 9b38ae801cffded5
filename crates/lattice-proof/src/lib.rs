//! Exact non-interactive zero-knowledge proofs (NIZKs) that short vectors satisfy lattice equations.
//!
//! *Exact* means that there is no slack: a proof shows the very bounds that were stated. The system
//! is Ligero over one NTT prime, made non-interactive by the BCS transform. It rests on hashes
//! alone, and needs no setup.
//!
//! ```
//! use lattice_proof::lattice_core::arith::ntt_primes;
//! use lattice_proof::lattice_core::ring::{Poly, Ring};
//! use lattice_proof::lattice_core::{sample, system_rng};
//! use lattice_proof::{Relation, prove, verify};
//!
//! // A Ring-LWE key, `b = a·s + e`.
//! let (ring, mut rng) = (Ring::new(1024, ntt_primes(27, 1024).take(1))?, system_rng());
//! let (mut secret, mut error) = ([0; 1024], [0; 1024]);
//! sample::ternary(&mut rng, &mut secret);
//! sample::centred_binomial(&mut rng, 21, &mut error);
//! let a = Poly::uniform_vartime(&ring, &mut rng);
//! let b = &a * &Poly::from_small(&ring, &secret).into_ntt() + &Poly::from_small(&ring, &error).into_ntt();
//!
//! // Both sides build the relation, from public values alone.
//! let mut relation = Relation::new("example key", b"alice, on 2 January");
//! let (s, e) = (relation.unknown(1024, 1), relation.unknown(1024, 21));
//! let relation = relation.require(&ring, &a * s + e, &b)?;
//!
//! let proof = prove(&relation, &[&secret, &error], &mut rng)?;
//! verify(&relation, &proof)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Relation`] serves equations over the rings of `lattice-core`. For another ring or modulus,
//! implement [`Statement`].
//!
//! | Term | Module |
//! |---|---|
//! | What is proved, and the sizes that follow from it | `statement`, `shape`, `relation` |
//! | The witness as balanced ternary digits | `digits` |
//! | The equations, folded into a few integer inner products | `limbs` |
//! | The Reed-Solomon code, and the Merkle tree over its columns | `code`, `merkle` |
//! | Fiat-Shamir challenges | `challenges` |
//! | Ligero's linear, cubic and proximity tests | `prover`, `verifier` |
//!
//! The crate does no I/O and starts no threads. The design is our own, with an argument but no
//! written proof, and the code has not been audited.

// A division's running time depends on its operands.
#![cfg_attr(not(test), warn(clippy::integer_division_remainder_used))]

mod challenges;
mod code;
mod digits;
mod error;
mod limbs;
mod merkle;
mod params;
mod proof;
mod prover;
mod relation;
mod shape;
mod statement;
#[cfg(test)]
mod tests;
mod verifier;

pub use crypto_bigint::U256;
pub use error::{Check, Error, StatementError};
pub use lattice_core;
pub use lattice_wire::{DecodeError, Message};
pub use proof::Proof;
pub use prover::prove;
pub use relation::{Form, Relation, Unknown};
pub use statement::{Block, Statement, Sum};
pub use verifier::verify;
