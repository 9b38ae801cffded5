//! SIMD lattice arithmetic: NTTs, rings, samplers, and LWE and MLWE encryption.
//!
//! | Layer, from the bottom up | Module |
//! |---|---|
//! | The choice of SIMD kernels | [`Backend`] |
//! | Primes, the number-theoretic transform (NTT), bit packing and long inner products | [`arith`] |
//! | SHAKE and SHA-256 on several inputs at once | [`hash`] |
//! | Seeded generators, and constant-time uniform, binomial and CDT Gaussian samplers | [`sample`] |
//! | Polynomials, vectors and matrices in a residue number system (RNS) | [`ring`] |
//! | Regev and MLWE encryption, and the Fujisaki-Okamoto KEM `lwe1024` | [`encryption`] |
//! | Shamir sharing, threshold RLWE with noise flooding, and RGSW | [`threshold`] |
//!
//! The crate does no I/O and starts no threads. It has had no outside audit.
//!
//! ```
//! use lattice_core::arith::ntt_primes;
//! use lattice_core::ring::{Ntt, Poly, Ring};
//!
//! let mut rng = lattice_core::system_rng();
//! let ring = Ring::new(4096, ntt_primes(50, 4096).take(2))?;
//!
//! // A Ring-LWE sample, which whoever knows the secret can strip down to its error.
//! let a = Poly::<Ntt>::uniform_vartime(&ring, &mut rng);
//! let secret = Poly::ternary(&ring, &mut rng).into_ntt();
//! let b = &a * &secret + &Poly::centred_binomial(&ring, 21, &mut rng).into_ntt();
//!
//! let error = (b - &(a * &secret)).into_coeff().centred().unwrap();
//! assert!(error.iter().all(|e| e.abs() <= 21));
//! # Ok::<(), lattice_core::ParameterError>(())
//! ```

// A division's running time depends on its operands. Each exception says why they are public.
#![cfg_attr(not(test), warn(clippy::integer_division_remainder_used))]

pub mod arith;
mod backend;
pub mod encryption;
mod error;
pub mod hash;
mod kernel;
mod modulus;
pub mod ring;
pub mod sample;
mod secret;
pub mod threshold;

pub use backend::{Backend, BackendError};
pub use error::ParameterError;
pub use lattice_wire::{DecodeError, Message, Reader, Writer, system_rng};
pub use secret::{SecretVec, declassify, declassify_bytes, random_seed, wipe};
pub use {rand_core, subtle, zeroize};
