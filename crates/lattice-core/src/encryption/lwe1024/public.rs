use std::{fmt, slice};

use lattice_wire::{DecodeError, Reader};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::{BATCH, CIPHERTEXT_LEN, Ciphertext, PUBLIC_KEY_LEN, Parameters, SharedKey};
use crate::Backend;
use crate::encryption::regev::scheme::{Encryption, Encryptor};
use crate::encryption::seeds::{self, Seed};

/// A key that encapsulates. It lives on the heap, and clones share its expanded matrix.
#[derive(Clone)]
pub struct PublicKey {
    encryptor: Encryptor,
    digest: [u8; 32],
}

impl PublicKey {
    pub(super) fn new(encryptor: Encryptor) -> Self {
        Self { digest: seeds::digest("pk", &encryptor.raw), encryptor }
    }

    /// Expands `ρ ‖ B`, given without a header. Any [`PUBLIC_KEY_LEN`] bytes are a valid key.
    pub fn from_raw(raw: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(raw);
        reader.bytes(PUBLIC_KEY_LEN)?;
        reader.finish()?;
        Ok(Self::new(Encryptor::expand(Parameters::LWE1024, Backend::active(), raw)))
    }

    /// `ρ ‖ B`, without a header.
    pub fn as_raw(&self) -> &[u8] {
        &self.encryptor.raw
    }

    /// The hash of the raw key, to which every shared key is bound.
    pub fn digest(&self) -> &[u8; 32] {
        &self.digest
    }

    /// The same key, expanded afresh for another back end.
    #[must_use]
    pub fn with_backend(&self, backend: Backend) -> Self {
        let encryptor = Encryptor::expand(Parameters::LWE1024, backend, self.as_raw());
        Self { encryptor, digest: self.digest }
    }

    /// Makes a fresh key and its ciphertext.
    pub fn encapsulate(&self, rng: &mut (impl CryptoRng + ?Sized)) -> (Ciphertext, SharedKey) {
        let (mut ciphertext, mut key) = ([0; CIPHERTEXT_LEN], Box::<Seed>::default());
        self.encapsulate_batch(
            slice::from_ref(&crate::random_seed(rng)),
            slice::from_mut(&mut ciphertext),
            slice::from_mut(&mut key),
        );
        (Ciphertext(ciphertext), SharedKey(key))
    }

    /// Writes the ciphertext and the key that each message determines.
    ///
    /// A message gives away its key, so it must be secret, uniform and used once. The caller wipes
    /// `messages` and `keys`.
    ///
    /// # Panics
    /// If the three slices differ in length.
    pub fn encapsulate_batch(
        &self,
        messages: &[[u8; 32]],
        ciphertexts: &mut [[u8; CIPHERTEXT_LEN]],
        keys: &mut [[u8; 32]],
    ) {
        assert!(
            ciphertexts.len() == messages.len() && keys.len() == messages.len(),
            "each message needs room for one ciphertext and one key"
        );
        self.encapsulate_each(messages, |index, encryption, key| {
            encryption.write(&mut ciphertexts[index]);
            keys[index] = *key;
        });
    }

    /// Lends `sink` the index, ciphertext and key of each message, in order.
    pub(super) fn encapsulate_each(
        &self,
        messages: &[[u8; 32]],
        mut sink: impl FnMut(usize, Encryption<'_>, &[u8; 32]),
    ) {
        for (batch, messages) in messages.chunks(BATCH).enumerate() {
            let mut derived = Zeroizing::new(vec![[0; 32]; 2 * messages.len()]);
            let (keys, coins) = derived.split_at_mut(messages.len());
            seeds::split_each("encaps", messages, &self.digest, [keys, coins]);
            self.encryptor.encrypt(messages.as_flattened(), coins, |index, encryption| {
                sink(batch * BATCH + index, encryption, &keys[index]);
            });
        }
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PublicKey(")?;
        self.digest.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str(")")
    }
}
