//! ML-DSA-65 keys, by which parties are known.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use aws_lc_rs::signature::{
    KeyPair, ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey,
};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use lattice_wire::{Blake3, DecodeError, Kind, Message, Reader, Transcript, Writer};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

/// A party's secret key. Clones share it, and the last one wipes it.
#[derive(Clone)]
pub struct Identity(Arc<KeyMaterial>);

struct KeyMaterial {
    seed: Zeroizing<[u8; 32]>,
    pair: PqdsaKeyPair,
    public: PublicIdentity,
}

impl Identity {
    /// A fresh identity.
    pub fn generate(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        let mut seed = Zeroizing::new([0; 32]);
        rng.fill_bytes(&mut *seed);
        Self::from_seed(&seed)
    }

    /// The identity of a secret, uniform seed: `ξ` in FIPS 204.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let pair = PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, seed).expect("any seed is valid");
        let public = PublicIdentity(pair.public_key().as_ref().into());
        Self(Arc::new(KeyMaterial { seed: Zeroizing::new(*seed), pair, public }))
    }

    /// The half that goes into rosters.
    pub fn public(&self) -> &PublicIdentity {
        &self.0.public
    }

    /// Signs a statement that belongs to no run. Each use takes a label of its own, and the message
    /// must bind whatever keeps it from being replayed. Within a run, use
    /// [`Group::sign`](crate::Group::sign).
    pub fn sign_statement(&self, label: &str, message: &[u8]) -> Signature {
        self.sign(&statement(label, message))
    }

    /// Callers keep their uses apart: TLS signs text that opens with 64 spaces, and runs and
    /// statements sign text that opens with two different labels.
    pub(crate) fn sign(&self, message: &[u8]) -> Signature {
        let mut signature = vec![0; Signature::LEN];
        self.0.pair.sign(message, &mut signature).expect("the buffer holds a signature");
        Signature(signature.into())
    }
}

fn statement(label: &str, message: &[u8]) -> Vec<u8> {
    let digest =
        Transcript::<Blake3>::new("lattice-net statement").field(label).field(message).digest();
    [&b"lattice-net statement 1"[..], &digest].concat()
}

impl Message for Identity {
    const KIND: Kind = Kind::new("secret identity");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        32 + Fingerprint::LEN
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&*self.0.seed).bytes(&self.public().fingerprint().0);
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let identity = Self::from_seed(reader.array()?);
        identity.public().check_fingerprint(reader)?;
        Ok(identity)
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("public", self.public()).finish_non_exhaustive()
    }
}

/// A party's public key.
///
/// As text it is its encoding in Base64. Parsing ignores white space, a byte-order mark, comments
/// from `#` to the end of a line, and the final `=`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicIdentity(Arc<[u8]>);

impl PublicIdentity {
    const LEN: usize = 1952;
    /// What X.509's `SubjectPublicKeyInfo` puts before an ML-DSA-65 key.
    const SPKI_PREFIX: &[u8] =
        b"\x30\x82\x07\xb2\x30\x0b\x06\x09\x60\x86\x48\x01\x65\x03\x04\x03\x12\x03\x82\x07\xa1\x00";

    /// A short name for the key, for people to compare.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(Transcript::new("lattice-net identity").field(&self.0))
    }

    /// Whether this key's holder made the signature, with [`Identity::sign_statement`].
    #[must_use]
    pub fn verifies_statement(&self, label: &str, message: &[u8], signature: &Signature) -> bool {
        self.verifies(&statement(label, message), signature.as_bytes())
    }

    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ML_DSA_65, &self.0).verify(message, signature).is_ok()
    }

    pub(crate) fn to_spki(&self) -> Vec<u8> {
        [Self::SPKI_PREFIX, &self.0].concat()
    }

    pub(crate) fn from_spki(der: &[u8]) -> Option<Self> {
        der.strip_prefix(Self::SPKI_PREFIX)
            .filter(|key| key.len() == Self::LEN)
            .map(|key| Self(key.into()))
    }

    /// Any bytes are a key or a seed, so without this a damaged file would pass for another party.
    fn check_fingerprint(&self, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        if *reader.array()? == self.fingerprint().0 {
            Ok(())
        } else {
            Err(DecodeError::invalid("damaged: the key does not match its own fingerprint"))
        }
    }
}

impl Message for PublicIdentity {
    const KIND: Kind = Kind::new("public identity");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        Self::LEN + Fingerprint::LEN
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(&self.0).bytes(&self.fingerprint().0);
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let key = Self(reader.bytes(Self::LEN)?.into());
        key.check_fingerprint(reader)?;
        Ok(key)
    }
}

impl fmt::Display for PublicIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&STANDARD.encode(self.to_bytes()))
    }
}

impl FromStr for PublicIdentity {
    type Err = DecodeError;

    fn from_str(text: &str) -> Result<Self, DecodeError> {
        // Wiped, since the text may turn out to be a secret that was given by mistake.
        let mut letters = Zeroizing::new(String::with_capacity(text.len()));
        for line in text.trim_start_matches('\u{feff}').split(['\r', '\n']) {
            letters.extend(line.split('#').take(1).flat_map(str::split_whitespace));
        }
        let refuse = |why: &str| DecodeError::invalid(format!("not a public identity: {why}"));
        let letters = letters.trim_end_matches('=');
        if letters.is_empty() {
            return Err(refuse("it is empty"));
        }
        let mut bytes = Zeroizing::new(Vec::new());
        STANDARD_NO_PAD.decode_vec(letters, &mut bytes).map_err(|_| {
            refuse("the text is cut short, is not Base64, or has more than the key")
        })?;
        Self::from_bytes(&bytes)
    }
}

impl fmt::Debug for PublicIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicIdentity({})", self.fingerprint())
    }
}

/// An ML-DSA-65 signature, from [`Group::sign`](crate::Group::sign) or
/// [`Identity::sign_statement`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature(Arc<[u8]>);

impl Signature {
    /// The bytes in a signature.
    pub const LEN: usize = 3309;

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Takes the next [`LEN`](Self::LEN) bytes.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self(reader.bytes(Self::LEN)?.into()))
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signature").finish_non_exhaustive()
    }
}

/// 160 bits of a hash, shown as eight groups of Crockford's Base32, which has no I, L, O or U.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; Self::LEN]);

impl Fingerprint {
    const LEN: usize = 20;

    pub(crate) fn of(transcript: &Transcript<Blake3>) -> Self {
        Self(*transcript.digest().first_chunk().expect("a digest is longer"))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bit = |index: usize| usize::from(self.0[index / 8] >> (7 - index % 8) & 1);
        let letter = |index: usize| {
            let value = (5 * index..5 * index + 5).fold(0, |value, index| 2 * value + bit(index));
            char::from(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ"[value])
        };
        let groups: Vec<String> =
            (0..8).map(|group| (4 * group..4 * group + 4).map(letter).collect()).collect();
        f.pad(&groups.join("-"))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Identity, PublicIdentity);
