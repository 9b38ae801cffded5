use rand_core::CryptoRng;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::{BATCH, CIPHERTEXT_LEN, Ciphertext, Parameters, PublicKey, SharedKey};
use crate::Backend;
use crate::encryption::regev::scheme::{self, Decryptor};
use crate::encryption::seeds::{self, Seed};

/// A key that decapsulates. It lives on the heap, is stored as its seed, and is wiped on drop.
#[derive(Clone)]
pub struct SecretKey {
    pub(super) seed: Box<Seed>,
    decryptor: Decryptor,
    public: PublicKey,
}

impl SecretKey {
    /// A fresh key.
    pub fn generate(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::from_seed(&crate::random_seed(rng))
    }

    /// The key of a secret, uniform seed.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self::from_seed_on(Backend::active(), seed)
    }

    /// The same key as [`from_seed`](Self::from_seed) gives, made and used on a given back end.
    pub fn from_seed_on(backend: Backend, seed: &[u8; 32]) -> Self {
        let [rho, sigma] = &*seeds::split("keygen", &[seed]);
        let (encryptor, decryptor) = scheme::generate(Parameters::LWE1024, backend, rho, sigma);
        Self { seed: Box::new(Seed::new(*seed)), decryptor, public: PublicKey::new(encryptor) }
    }

    /// The matching public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// The key in a ciphertext, or `None` unless it is an encapsulation to this key.
    pub fn decapsulate(&self, ciphertext: &Ciphertext) -> Option<SharedKey> {
        self.decapsulate_batch(&[ciphertext.as_raw()]).pop().flatten()
    }

    /// [`decapsulate`](Self::decapsulate) for each raw ciphertext. A rejection affects no other
    /// item, and the running time shows no more than which items were rejected.
    pub fn decapsulate_batch(
        &self,
        ciphertexts: &[&[u8; CIPHERTEXT_LEN]],
    ) -> Vec<Option<SharedKey>> {
        let mut keys = vec![None; ciphertexts.len()];
        self.for_each_accepted(ciphertexts, |index, key, _| {
            keys[index] = Some(SharedKey(Box::new(Seed::new(*key))));
        });
        keys
    }

    /// The message of an accepted ciphertext. **Whoever sees it can compute the shared key.**
    ///
    /// It proves to others what the ciphertext holds: they pass it to
    /// [`PublicKey::encapsulate_batch`] and compare. What a rejected ciphertext decrypts to would
    /// leak the secret key, and no call returns it.
    pub fn reveal_message(&self, ciphertext: &[u8; CIPHERTEXT_LEN]) -> Option<Zeroizing<[u8; 32]>> {
        let mut revealed = None;
        self.for_each_accepted(&[ciphertext], |_, _, message| revealed = Some(Seed::new(*message)));
        revealed
    }

    /// Lends `accept` the index, key and message of each ciphertext that re-encrypts to itself.
    fn for_each_accepted(
        &self,
        ciphertexts: &[&[u8; CIPHERTEXT_LEN]],
        mut accept: impl FnMut(usize, &[u8; 32], &[u8; 32]),
    ) {
        for (batch, ciphertexts) in ciphertexts.chunks(BATCH).enumerate() {
            let mut messages = Zeroizing::new(vec![[0; 32]; ciphertexts.len()]);
            self.decryptor.decrypt(ciphertexts, messages.as_flattened_mut());
            self.public.encapsulate_each(&messages, |index, encryption, key| {
                if crate::declassify(encryption.equals(ciphertexts[index]).into()) {
                    accept(batch * BATCH + index, key, &messages[index]);
                }
            });
        }
    }
}

impl ZeroizeOnDrop for SecretKey {}

crate::redacted_debug!(SecretKey, |key| { public: key.public });
