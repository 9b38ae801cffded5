//! SHAKE and Merkle leaf hashes on many messages at once.
//!
//! One sponge cannot use vectors well, but eight fit side by side in AVX-512 and four in AVX2.
//! Each output is the ordinary SHAKE of FIPS 202 on its own message. The time depends on lengths
//! alone, so messages may be secret.
//!
//! ```
//! use lattice_core::{Backend, hash};
//!
//! let mut digests = [[0; 32]; 3];
//! hash::shake256_each(Backend::active(), &[*b"one", *b"two", *b"one"], &mut digests);
//! assert_eq!(digests[0], digests[2]);
//! assert_ne!(digests[0], digests[1]);
//! ```

use lattice_wire::merkle::Hash;

use crate::Backend;
use crate::kernel::keccak::{self, Messages};
use crate::kernel::sha256;

/// The [`leaf_hash`](lattice_wire::merkle::leaf_hash) of each item, which is faster if all have
/// one length.
pub fn leaf_hashes(backend: Backend, items: &[&[u8]]) -> Vec<Hash> {
    sha256::leaf_hashes(backend, items)
}

/// Fills each output with SHAKE128 of the message at the same index.
///
/// # Panics
/// If there are not as many outputs as messages.
pub fn shake128_each<const IN: usize, const OUT: usize>(
    backend: Backend,
    messages: &[[u8; IN]],
    outputs: &mut [[u8; OUT]],
) {
    keccak::shake128(backend, Messages::new(messages, outputs));
}

/// Fills each output with SHAKE256 of the message at the same index.
///
/// # Panics
/// If there are not as many outputs as messages.
pub fn shake256_each<const IN: usize, const OUT: usize>(
    backend: Backend,
    messages: &[[u8; IN]],
    outputs: &mut [[u8; OUT]],
) {
    keccak::shake256(backend, Messages::new(messages, outputs));
}
