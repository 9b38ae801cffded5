//! The three key encapsulation mechanisms (KEMs) behind one batched interface.

use std::sync::Arc;

use lattice_core::SecretVec;
use lattice_core::encryption::lwe1024;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};
use ml_kem::{Decapsulate, KeyExport, ml_kem_768, ml_kem_1024};
use zeroize::Zeroizing;

use super::hash::g;
use crate::{Secret, Suite};

/// One 32-byte value for each item of a batch.
pub(super) type SharedKeys = Zeroizing<Vec<[u8; 32]>>;

/// An expanded encapsulation key. Clones share it.
#[derive(Clone)]
pub struct PublicKey(Public);

#[derive(Clone)]
enum Public {
    Lwe1024(Arc<lwe1024::PublicKey>),
    MlKem768(Arc<ml_kem_768::EncapsulationKey>),
    MlKem1024(Arc<ml_kem_1024::EncapsulationKey>),
}

impl PublicKey {
    /// The suite that the key belongs to.
    pub fn suite(&self) -> Suite {
        match self.0 {
            Public::Lwe1024(_) => Suite::Lwe1024,
            Public::MlKem768(_) => Suite::MlKem768,
            Public::MlKem1024(_) => Suite::MlKem1024,
        }
    }

    pub(crate) fn from_raw(suite: Suite, raw: &[u8]) -> Result<Self, DecodeError> {
        let key = match suite {
            Suite::Lwe1024 => Some(Public::Lwe1024(lwe1024::PublicKey::from_raw(raw)?.into())),
            Suite::MlKem768 => (raw.try_into().ok())
                .and_then(|raw| ml_kem_768::EncapsulationKey::new(raw).ok())
                .map(|key| Public::MlKem768(key.into())),
            Suite::MlKem1024 => (raw.try_into().ok())
                .and_then(|raw| ml_kem_1024::EncapsulationKey::new(raw).ok())
                .map(|key| Public::MlKem1024(key.into())),
        };
        key.map(Self).ok_or_else(|| {
            DecodeError::invalid(format!("the {suite} key has a wrong length or is not reduced"))
        })
    }

    pub(crate) fn to_raw(&self) -> Vec<u8> {
        match &self.0 {
            Public::Lwe1024(key) => key.as_raw().to_vec(),
            Public::MlKem768(key) => key.to_bytes().to_vec(),
            Public::MlKem1024(key) => key.to_bytes().to_vec(),
        }
    }

    /// The ciphertexts, end to end, and the shared keys that these messages give.
    pub(super) fn encapsulate(&self, messages: &[[u8; 32]]) -> (SecretVec, SharedKeys) {
        let length = self.suite().ciphertext_len();
        let mut ciphertexts = SecretVec::<u8>::zeroed(messages.len() * length);
        let mut keys = Zeroizing::new(vec![[0; 32]; messages.len()]);
        macro_rules! one_at_a_time {
            ($key:expr) => {
                for (at, message) in messages.iter().enumerate() {
                    let (ciphertext, shared) = $key.encapsulate_deterministic(message.into());
                    ciphertexts[at * length..][..length].copy_from_slice(&ciphertext);
                    keys[at] = shared.into();
                }
            };
        }
        match &self.0 {
            Public::Lwe1024(key) => {
                key.encapsulate_batch(messages, ciphertexts.as_chunks_mut().0, &mut keys);
            }
            Public::MlKem768(key) => one_at_a_time!(key),
            Public::MlKem1024(key) => one_at_a_time!(key),
        }
        (ciphertexts, keys)
    }
}

impl Message for PublicKey {
    const KIND: Kind = Kind::new("mix public key");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.suite() as u8
    }

    fn body_len(&self) -> usize {
        self.suite().public_key_len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.to_raw());
    }

    fn read_body(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let suite = Suite::from_number(parameter_set)?;
        Self::from_raw(suite, reader.bytes(suite.public_key_len())?)
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(PublicKey);

terse_debug!(PublicKey, suite());

/// An expanded decapsulation key. Store its [`Secret`] instead.
pub struct SecretKey(Private);

enum Private {
    Lwe1024(Box<lwe1024::SecretKey>),
    MlKem768(Box<ml_kem_768::DecapsulationKey>),
    MlKem1024(Box<ml_kem_1024::DecapsulationKey>),
}

impl SecretKey {
    /// Derives the key pair. The same secret always gives the same pair.
    pub fn from_secret(suite: Suite, secret: &Secret) -> Self {
        match suite {
            Suite::Lwe1024 => {
                Self(Private::Lwe1024(lwe1024::SecretKey::from_seed(secret.expose()).into()))
            }
            // An `lwe1024` public key shows half of the hash under `keygen`, so these differ.
            Suite::MlKem768 => Self::ml_kem(suite, &g("mlkem768 keygen", &[secret.expose()])),
            Suite::MlKem1024 => Self::ml_kem(suite, &g("mlkem1024 keygen", &[secret.expose()])),
        }
    }

    /// `seed` is the `d || z` of FIPS 203.
    fn ml_kem(suite: Suite, seed: &[u8; 64]) -> Self {
        Self(if suite == Suite::MlKem768 {
            Private::MlKem768(ml_kem_768::DecapsulationKey::from_seed((*seed).into()).into())
        } else {
            Private::MlKem1024(ml_kem_1024::DecapsulationKey::from_seed((*seed).into()).into())
        })
    }

    /// The suite that the key belongs to.
    pub fn suite(&self) -> Suite {
        match self.0 {
            Private::Lwe1024(_) => Suite::Lwe1024,
            Private::MlKem768(_) => Suite::MlKem768,
            Private::MlKem1024(_) => Suite::MlKem1024,
        }
    }

    /// The public half.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(match &self.0 {
            Private::Lwe1024(key) => Public::Lwe1024(key.public_key().clone().into()),
            Private::MlKem768(key) => Public::MlKem768(key.encapsulation_key().clone().into()),
            Private::MlKem1024(key) => Public::MlKem1024(key.encapsulation_key().clone().into()),
        })
    }

    /// The shared keys of ciphertexts of the right length. Clears the flag of each that `lwe1024`
    /// rejects; ML-KEM gives those an unrelated key instead.
    pub(super) fn decapsulate(&self, ciphertexts: &[&[u8]], valid: &mut [bool]) -> SharedKeys {
        fn sized<'a, T: TryFrom<&'a [u8]>>(ciphertext: &&'a [u8]) -> T {
            T::try_from(ciphertext).ok().expect("layers cut ciphertexts to the suite's length")
        }
        let ciphertexts = ciphertexts.iter();
        Zeroizing::new(match &self.0 {
            Private::Lwe1024(key) => {
                let shared = key.decapsulate_batch(&ciphertexts.map(sized).collect::<Vec<_>>());
                let unwrap = |(shared, valid): (&Option<lwe1024::SharedKey>, &mut bool)| {
                    *valid &= shared.is_some();
                    shared.as_ref().map_or([0; 32], |shared| *shared.as_bytes())
                };
                shared.iter().zip(valid).map(unwrap).collect()
            }
            Private::MlKem768(key) => ciphertexts.map(|c| key.decapsulate(sized(c)).0).collect(),
            Private::MlKem1024(key) => ciphertexts.map(|c| key.decapsulate(sized(c)).0).collect(),
        })
    }
}

terse_debug!(SecretKey, suite());

#[cfg(test)]
mod tests {
    use aws_lc_rs::kem::{self, DecapsulationKey, EncapsulationKey};
    use hex::FromHex;
    use sha2::{Digest, Sha256};

    use super::*;

    /// Seeds `d || z` with the SHA-256 of their encapsulation keys: case 26 of NIST's ACVP set
    /// `ML-KEM-keyGen-FIPS203` for the final standard, and the ML-KEM-1024 example of
    /// lamps-wg/kyber-certificates at commit 624bcaa.
    #[test]
    fn ml_kem_keys_match_published_vectors() {
        let nist = "e34a701c4c87582f42264ee422d3c684d97611f2523efe0c998af05056d693dc\
                    a85768f3486bd32a01bf9a8f21ea938e648eae4e5448c34c3eb88820b159eedd";
        let digest = |suite, seed| {
            hex::encode(Sha256::digest(SecretKey::ml_kem(suite, &seed).public_key().to_raw()))
        };
        assert_eq!(
            digest(Suite::MlKem768, FromHex::from_hex(nist).unwrap()),
            "7799c9d8eef172aa78c073514f2f039c240de8c5cb61bca82ba0bc46041ce279"
        );
        assert_eq!(
            digest(Suite::MlKem1024, std::array::from_fn(|at| at as u8)),
            "c7b8fa0aa471d5ae18922d6ccad5b31e1d84f92ae723abfd13747018740a8530"
        );
    }

    #[test]
    fn ml_kem_agrees_with_aws_lc_in_both_directions() {
        for (suite, peer) in
            [(Suite::MlKem768, &kem::ML_KEM_768), (Suite::MlKem1024, &kem::ML_KEM_1024)]
        {
            let ours = SecretKey::from_secret(suite, &Secret::from_array([5; 32]));
            let sender = EncapsulationKey::new(peer, &ours.public_key().to_raw()).unwrap();
            let (ciphertext, shared) = sender.encapsulate().unwrap();
            assert_eq!(ours.decapsulate(&[ciphertext.as_ref()], &mut [true])[0], shared.as_ref());

            let theirs = DecapsulationKey::generate(peer).unwrap();
            let raw = theirs.encapsulation_key().unwrap().key_bytes().unwrap();
            let public = PublicKey::from_raw(suite, raw.as_ref()).unwrap();
            let (ciphertexts, keys) = public.encapsulate(&[[1; 32], [2; 32], [3; 32]]);
            for (ciphertext, key) in ciphertexts.chunks(suite.ciphertext_len()).zip(keys.iter()) {
                assert_eq!(theirs.decapsulate(ciphertext.into()).unwrap().as_ref(), key);
            }
        }
    }
}
