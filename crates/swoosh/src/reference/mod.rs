//! The reference profile: plain portable code with the outputs of the authors' implementation.
//!
//! It is for testing and comparison, and is **passively secure** at best. Like their code, it binds
//! no identities, returns the rounded bits unhashed, and compares limbs as signed numbers. Unlike
//! theirs, it refuses unreduced coefficients and puts each key's role in its type.
//!
//! ```
//! use swoosh::reference::{Left, Matrix, PeerKey, Right, SecretKey};
//!
//! let matrix = Matrix::from_seed(&[0; 32]);
//! let left = SecretKey::<Left>::generate(&matrix, &mut swoosh::system_rng());
//! let right = SecretKey::<Right>::generate(&matrix, &mut swoosh::system_rng());
//! assert_eq!(
//!     left.derive(&PeerKey::assume_honest(right.public_key().clone())),
//!     right.derive(&PeerKey::assume_honest(left.public_key().clone())),
//! );
//! ```
//!
//! Two keys of one role would disagree, so that does not compile:
//!
//! ```compile_fail,E0308
//! # use swoosh::reference::{Left, PeerKey, SecretKey};
//! fn derive(ours: &SecretKey<Left>, theirs: &PeerKey<Left>) {
//!     ours.derive(theirs);
//! }
//! ```

mod field;
mod keys;
mod poly;
mod sample;
#[cfg(test)]
mod tests;

pub use keys::{KeyRole, Left, Matrix, PeerKey, PublicKey, Right, SecretKey};

use crate::ParameterSet;

const SET: ParameterSet = ParameterSet::Set0;
const COEFFICIENT_BYTES: usize = SET.coefficient_bytes();
const POLY_BYTES: usize = SET.poly_bytes();
const VECTOR_BYTES: usize = SET.vector_bytes();
