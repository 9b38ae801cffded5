//! Regev encryption modulo 2^16, in the compact form of Lindner and Peikert.
//!
//! ```text
//! key         B = S·A + E, with A uniform from the seed ρ
//! encryption  u = A·r + e1,  v = B·r + e2 + 2^(16 - bits) · symbols
//! decryption  round v - S·u to the nearest symbols
//! ```
//!
//! **This resists passive attackers only.** Ciphertexts are malleable, and whoever can learn how
//! chosen ciphertexts decrypt can recover the key. Use [`lwe1024`](super::lwe1024) against those.
//!
//! ```
//! use lattice_core::encryption::regev::{Parameters, SecretKey};
//!
//! let parameters = Parameters::new(1024, 128, 2, 6)?;
//! assert!(parameters.failure_log2() < -256.0);
//!
//! let mut rng = lattice_core::system_rng();
//! let secret = SecretKey::generate(parameters, &mut rng);
//! let ciphertext = secret.public_key().encrypt(&[42; 32], &mut rng)?;
//! assert_eq!(*secret.decrypt(&ciphertext)?, [42; 32]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod encoding;
mod failure;
mod parameters;
pub(super) mod scheme;

use rand_core::CryptoRng;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::Error;
use super::seeds::{self, Seed};
use crate::Backend;
pub use parameters::Parameters;
use scheme::{Decryptor, Encryptor};

/// A key that encrypts. Clones share its expanded matrix.
#[derive(Clone)]
pub struct PublicKey(Encryptor);

impl PublicKey {
    /// The parameters that the key was made with.
    ///
    /// A decoded key brings its own, however weak, so compare them with those that you expect.
    pub fn parameters(&self) -> Parameters {
        self.0.parameters
    }

    /// Encrypts a message of exactly [`Parameters::message_len`] bytes. It draws 32 bytes.
    pub fn encrypt(
        &self,
        message: &[u8],
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Ciphertext, Error> {
        let parameters = self.parameters();
        Error::check_message(message, parameters.message_len())?;
        let mut raw = vec![0; parameters.ciphertext_len()];
        let coins = crate::random_seed(rng);
        self.0.encrypt(message, std::slice::from_ref(&coins), |_, made| made.write(&mut raw));
        Ok(Ciphertext { parameters, raw })
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.parameters() == other.parameters() && self.0.raw == other.0.raw
    }
}

impl Eq for PublicKey {}

crate::redacted_debug!(PublicKey, |key| { parameters: key.parameters() });

/// A key that decrypts. It is stored as its parameters and seed, and wiped on drop.
#[derive(Clone)]
pub struct SecretKey {
    seed: Box<Seed>,
    decryptor: Decryptor,
    public: PublicKey,
}

impl SecretKey {
    /// A fresh key.
    pub fn generate(parameters: Parameters, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::from_seed(parameters, &crate::random_seed(rng))
    }

    /// The key of a secret, uniform seed. Under other parameters the seed gives an unrelated key.
    pub fn from_seed(parameters: Parameters, seed: &[u8; 32]) -> Self {
        let [rho, sigma] = &*seeds::split("regev keygen", &[&parameters.encode(), seed]);
        let (encryptor, decryptor) = scheme::generate(parameters, Backend::active(), rho, sigma);
        Self { seed: Box::new(Seed::new(*seed)), decryptor, public: PublicKey(encryptor) }
    }

    /// The matching public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Decrypts. A changed ciphertext, or one for another key, gives a wrong message and no error.
    pub fn decrypt(&self, ciphertext: &Ciphertext) -> Result<Zeroizing<Vec<u8>>, Error> {
        if ciphertext.parameters != self.public.parameters() {
            return Err(Error::OtherParameters);
        }
        let mut message = Zeroizing::new(vec![0; ciphertext.parameters.message_len()]);
        self.decryptor.decrypt(&[&ciphertext.raw], &mut message);
        Ok(message)
    }
}

impl ZeroizeOnDrop for SecretKey {}

crate::redacted_debug!(SecretKey, |key| { public: key.public });

/// An encrypted message.
#[derive(Clone, PartialEq, Eq)]
pub struct Ciphertext {
    parameters: Parameters,
    /// `u ‖ v`
    raw: Vec<u8>,
}

crate::redacted_debug!(Ciphertext, |ciphertext| { parameters: ciphertext.parameters });
