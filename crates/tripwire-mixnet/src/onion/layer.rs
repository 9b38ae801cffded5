//! One layer of KEM-DEM encryption: a KEM ciphertext for each of its keys, then AES-256-GCM under
//! a hash of them all.

use std::borrow::Cow;

use zeroize::Zeroizing;

use super::gcm::Cipher;
use super::kem::SharedKeys;
use super::{PublicKey, SecretKey, h};
use crate::params::TAG_LEN;
use crate::{Error, Fingerprint, Misuse, Secret, Suite};

pub(crate) type DemKey = [u8; 32];

/// Which layer of which election. Every DEM key is bound to it.
#[derive(Clone, Copy, Debug)]
struct LayerId {
    election: Fingerprint,
    number: u16,
}

impl LayerId {
    /// The DEM key of item `at`, from each KEM key's batch of shared keys.
    fn dem_key(&self, shared: &[SharedKeys], at: usize) -> DemKey {
        let number = self.number.to_le_bytes();
        let mut fields: Vec<&[u8]> = vec![self.election.as_bytes(), &number];
        fields.extend(shared.iter().map(|keys| keys[at].as_slice()));
        h("dem", &fields)
    }
}

fn common_suite(mut suites: impl ExactSizeIterator<Item = Suite>) -> Result<Suite, Error> {
    let few_enough = suites.len() <= usize::from(u16::MAX);
    let first = suites.next().filter(|&first| few_enough && suites.all(|suite| suite == first));
    first.ok_or(Misuse::LayerKeys.into())
}

/// The public side of a layer. With several keys it is joint, and opening it takes all of them.
#[derive(Clone, Debug)]
pub struct Layer {
    id: LayerId,
    suite: Suite,
    keys: Vec<PublicKey>,
}

impl Layer {
    /// Layer `number` of an election. Fails unless there is a key, and all keys share a suite.
    pub fn new(election: Fingerprint, number: u16, keys: Vec<PublicKey>) -> Result<Self, Error> {
        let suite = common_suite(keys.iter().map(PublicKey::suite))?;
        Ok(Self { id: LayerId { election, number }, suite, keys })
    }

    /// The bytes that this layer adds to what it wraps.
    pub fn overhead(&self) -> usize {
        self.suite.overhead(self.keys.len())
    }

    pub(super) fn head_len(&self) -> usize {
        self.overhead() - TAG_LEN
    }

    pub(super) fn election(&self) -> Fingerprint {
        self.id.election
    }

    pub(super) fn number(&self) -> u16 {
        self.id.number
    }

    /// The message that an onion with these coins encapsulates under this layer's key `key`.
    pub(crate) fn kem_message(&self, coins: &Secret, key: u16) -> [u8; 32] {
        h("coins", &[coins.expose(), &self.id.number.to_le_bytes(), &key.to_le_bytes()])
    }

    /// Seals a batch in place. Each item holds its plaintext between room for the head and the tag.
    pub(super) fn seal(&self, coins: &[Secret], extras: &[&[u8]], items: &mut [&mut [u8]]) {
        let length = self.suite.ciphertext_len();
        let mut shared = Vec::with_capacity(self.keys.len());
        for (index, key) in self.keys.iter().enumerate() {
            let messages = coins.iter().map(|coins| self.kem_message(coins, index as u16));
            let (ciphertexts, keys) =
                key.encapsulate(&Zeroizing::new(messages.collect::<Vec<_>>()));
            for (item, ciphertext) in items.iter_mut().zip(ciphertexts.chunks(length)) {
                item[index * length..][..length].copy_from_slice(ciphertext);
            }
            shared.push(keys);
        }
        for (at, (item, extra)) in items.iter_mut().zip(extras).enumerate() {
            let (head, rest) = item.split_at_mut(self.head_len());
            let (text, tag) = rest.split_at_mut(rest.len() - TAG_LEN);
            let cipher = Cipher::new(&Zeroizing::new(self.id.dem_key(&shared, at)));
            tag.copy_from_slice(&cipher.seal(&associated(head, extra), text));
        }
    }

    /// Seals one plaintext under these coins, which must never seal another.
    pub(crate) fn seal_one(&self, coins: Secret, extra: &[u8], plaintext: &[u8]) -> Vec<u8> {
        let mut item = vec![0; self.overhead() + plaintext.len()];
        item[self.head_len()..][..plaintext.len()].copy_from_slice(plaintext);
        self.seal(&[coins], &[extra], &mut [&mut item]);
        item
    }

    /// Opens an item of a one-key layer with its sender's KEM message instead of the secret key.
    pub(crate) fn open_with<'a>(&self, message: &[u8; 32], item: &'a mut [u8]) -> Option<&'a [u8]> {
        let [key] = self.keys.as_slice() else { return None };
        let (ciphertext, shared) = key.encapsulate(std::slice::from_ref(message));
        if !item.starts_with(&ciphertext) {
            return None;
        }
        open_dem(&self.id.dem_key(&[shared], 0), self.head_len(), &[], item)
    }
}

/// The secret side of a layer.
#[derive(Debug)]
pub struct LayerKey {
    id: LayerId,
    suite: Suite,
    keys: Vec<SecretKey>,
}

impl LayerKey {
    /// Takes the secret halves of a [`Layer`]'s keys, in the same order.
    pub fn new(election: Fingerprint, number: u16, keys: Vec<SecretKey>) -> Result<Self, Error> {
        let suite = common_suite(keys.iter().map(SecretKey::suite))?;
        Ok(Self { id: LayerId { election, number }, suite, keys })
    }

    /// The bytes that opening takes off an item.
    pub fn overhead(&self) -> usize {
        self.suite.overhead(self.keys.len())
    }

    pub(crate) fn head_len(&self) -> usize {
        self.overhead() - TAG_LEN
    }

    /// Opens a batch in place, and shows `visit` the position, DEM key and plaintext of each item
    /// that is valid. No item may be shorter than the overhead.
    pub(crate) fn open<'a, E: AsRef<[u8]>>(
        &self,
        items: &'a mut [&mut [u8]],
        extra: impl Fn(usize) -> E,
        mut visit: impl FnMut(usize, &DemKey, &'a [u8]),
    ) {
        let length = self.suite.ciphertext_len();
        let mut valid = vec![true; items.len()];
        let decapsulate = |(index, key): (usize, &SecretKey)| {
            let heads: Vec<_> =
                items.iter().map(|item| &item[index * length..][..length]).collect();
            key.decapsulate(&heads, &mut valid)
        };
        let shared: Vec<SharedKeys> = self.keys.iter().enumerate().map(decapsulate).collect();
        for (at, item) in items.iter_mut().enumerate() {
            // The DEM runs after a rejection too, so that the time taken does not give the reason.
            let key = Zeroizing::new(self.id.dem_key(&shared, at));
            let opened = open_dem(&key, self.head_len(), extra(at).as_ref(), item);
            if let Some(plaintext) = opened.filter(|_| valid[at]) {
                visit(at, &key, plaintext);
            }
        }
    }
}

/// Decrypts in place what follows an item's head.
pub(crate) fn open_dem<'a>(
    key: &DemKey,
    head_len: usize,
    extra: &[u8],
    item: &'a mut [u8],
) -> Option<&'a [u8]> {
    let (head, rest) = item.split_at_mut_checked(head_len)?;
    Cipher::new(key).open(&associated(head, extra), rest)
}

/// A fast fingerprint that nobody can aim at, as long as it and its key stay in this process.
pub(super) struct Checksum(Cipher);

impl Checksum {
    pub(super) fn new() -> Self {
        Self(Cipher::new(Secret::generate(&mut crate::system_rng()).expose()))
    }

    /// GMAC, which may repeat its nonce only because no tag is ever shown.
    pub(super) fn of(&self, bytes: &[u8]) -> [u8; TAG_LEN] {
        self.0.seal(bytes, &mut [])
    }
}

fn associated<'a>(head: &'a [u8], extra: &[u8]) -> Cow<'a, [u8]> {
    if extra.is_empty() { head.into() } else { [head, extra].concat().into() }
}
