//! A Fujisaki-Okamoto KEM from plain LWE that is fast on batches.
//!
//! It is [Regev encryption](super::regev) with [`Parameters::LWE1024`] under the Fujisaki-Okamoto
//! transform with explicit rejection: decapsulation encrypts again, and accepts only the same
//! bytes. An honest ciphertext fails with probability 2^-155.7. The scheme is not a standard and
//! has had no outside review.
//!
//! A key expands to a matrix of 2.2 MB, and a batch reads it once for up to [`BATCH`] ciphertexts.
//! Keep keys expanded, and prefer the batch calls.
//!
//! ```
//! use lattice_core::encryption::lwe1024::{CIPHERTEXT_LEN, SecretKey};
//! use lattice_core::rand_core::Rng;
//!
//! let mut rng = lattice_core::system_rng();
//! let secret = SecretKey::generate(&mut rng);
//! let (ciphertext, key) = secret.public_key().encapsulate(&mut rng);
//! assert_eq!(secret.decapsulate(&ciphertext), Some(key));
//!
//! let mut messages = [[0; 32]; 2];
//! rng.fill_bytes(messages.as_flattened_mut());
//! let (mut ciphertexts, mut keys) = ([[0; CIPHERTEXT_LEN]; 2], [[0; 32]; 2]);
//! secret.public_key().encapsulate_batch(&messages, &mut ciphertexts, &mut keys);
//! ciphertexts[1][0] ^= 1;
//! let opened = secret.decapsulate_batch(&ciphertexts.each_ref());
//! assert_eq!(opened[0].as_ref().map(|key| key.as_bytes()), Some(&keys[0]));
//! assert_eq!(opened[1], None);
//! ```

mod encoding;
mod public;
mod secret;

use zeroize::ZeroizeOnDrop;

use super::regev::Parameters;
use super::seeds::Seed;
pub use public::PublicKey;
pub use secret::SecretKey;

/// Bytes in a raw ciphertext, `u ‖ v`: 2,176.
pub const CIPHERTEXT_LEN: usize = Parameters::LWE1024.ciphertext_len();
/// Bytes in a raw public key, `ρ ‖ B`: 131,104.
pub const PUBLIC_KEY_LEN: usize = Parameters::LWE1024.public_key_len();
/// Ciphertexts that share one pass over the matrix. Batches may have any length, and multiples of
/// this are the fastest.
pub const BATCH: usize = 96;

/// One encapsulation. The batch calls work on its raw bytes.
#[derive(Clone, PartialEq, Eq)]
pub struct Ciphertext([u8; CIPHERTEXT_LEN]);

impl Ciphertext {
    /// `u ‖ v`, without a header.
    pub fn as_raw(&self) -> &[u8; CIPHERTEXT_LEN] {
        &self.0
    }
}

impl From<[u8; CIPHERTEXT_LEN]> for Ciphertext {
    fn from(raw: [u8; CIPHERTEXT_LEN]) -> Self {
        Self(raw)
    }
}

crate::redacted_debug!(Ciphertext);

/// The key that both sides get. It is compared in constant time and wiped on drop.
// Boxed, since moving a key out of a batch would leave its bytes in the batch's freed memory.
#[derive(Clone)]
pub struct SharedKey(Box<Seed>);

impl SharedKey {
    /// The 32 uniform bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

crate::secret::constant_time_equality!(SharedKey, |a, b| a.as_bytes().ct_eq(b.as_bytes()));

impl ZeroizeOnDrop for SharedKey {}

crate::redacted_debug!(SharedKey);
