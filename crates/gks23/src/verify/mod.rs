//! Verification (thesis, section 3.4.2, `Vrfy`): the public key, signatures and message digests.

mod digest;
mod rice;

use std::fmt;
use std::sync::Arc;

pub use digest::{MessageDigest, MessageHasher};
use lattice_core::ring::{Coeff, Ntt, Poly};
use lattice_wire::{Blake3, DecodeError, Header, Kind, Message, Reader, Transcript, Writer};
pub use rice::Signature;

use crate::primitives::{Challenge, Digest, Fields, expand_a, hash, squared_norm};
use crate::{Error, Parameters};

/// The key that verifies a group's signatures. It keeps no state, and clones are cheap.
#[derive(Clone)]
#[doc(alias = "VerifyingKey")]
pub struct PublicKey(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    parameters: Parameters,
    /// The seed of every common ring element, which no party chose.
    pub(crate) crs_seed: Digest,
    pub(crate) y: Poly<Coeff>,
    a: Poly<Ntt>,
    fingerprint: Digest,
}

impl PublicKey {
    /// No encoding is longer.
    pub const MAX_LEN: usize = Header::encoded_len(Self::KIND) + 3 + 32 + 2048 * 50 / 8;

    pub(crate) fn new(parameters: Parameters, crs_seed: Digest, y: Poly<Coeff>) -> Self {
        let mut fingerprint = hash("gks23 public key");
        fingerprint.field(parameters.to_bytes()).field(crs_seed).polys([&y]);
        let (a, fingerprint) = (expand_a(parameters, &crs_seed), fingerprint.public_digest());
        Self(Arc::new(Inner { parameters, crs_seed, y, a, fingerprint }))
    }

    /// The parameters.
    pub fn parameters(&self) -> Parameters {
        self.0.parameters
    }

    /// A hash of the whole key.
    pub fn fingerprint(&self) -> &[u8; 32] {
        &self.0.fingerprint
    }

    /// Checks a signature on the message with this digest, or gives [`Error::BadSignature`].
    ///
    /// For a message in memory there is also [`Verifier::verify`](signature::Verifier::verify).
    pub fn verify_digest(
        &self,
        digest: &MessageDigest,
        signature: &Signature,
    ) -> Result<(), Error> {
        let norm: u128 = signature.response.iter().map(|poly| squared_norm(poly)).sum();
        let is_valid = signature.ring == self.parameters().ring()
            && norm <= u128::from(self.parameters().signature_bound()).pow(2)
            && self.challenge(digest, &self.commitment(digest, signature)) == signature.challenge;
        is_valid.then_some(()).ok_or(Error::BadSignature)
    }

    /// `a·e1 + e2 + h·e3 - c·y`, the nonce commitment that a signature stands for.
    pub(crate) fn commitment(&self, digest: &MessageDigest, signature: &Signature) -> Poly<Coeff> {
        let ring = self.0.y.ring();
        let [e1, e2, e3] = signature.response.each_ref().map(|e| Poly::from_small(ring, e));
        let mut products = e1.into_ntt() * &self.0.a;
        products.add_product(&self.commitment_key(digest), &e3.into_ntt());
        let c = Challenge::expand(signature.ring, &signature.challenge);
        products.into_coeff() + &e2 - &c.times(&self.0.y)
    }

    /// `h`, the commitment key, which is new for each message (thesis, section 4.2.1).
    pub(crate) fn commitment_key(&self, digest: &MessageDigest) -> Poly<Ntt> {
        let mut stream = self.hash_message("gks23 commitment key", digest).expand();
        Poly::<Coeff>::uniform_vartime(self.0.y.ring(), &mut stream).into_ntt()
    }

    pub(crate) fn challenge(&self, digest: &MessageDigest, commitment: &Poly<Coeff>) -> Digest {
        self.hash_message("gks23 signature challenge", digest).polys([commitment]).public_digest()
    }

    fn hash_message(&self, label: &'static str, digest: &MessageDigest) -> Transcript<Blake3> {
        let mut transcript = hash(label);
        transcript.field(self.fingerprint()).field(digest.as_bytes());
        transcript
    }
}

impl signature::Verifier<Signature> for PublicKey {
    fn verify(&self, message: &[u8], signature: &Signature) -> Result<(), signature::Error> {
        signature::MultipartVerifier::multipart_verify(self, &[message], signature)
    }
}

impl signature::MultipartVerifier<Signature> for PublicKey {
    fn multipart_verify(
        &self,
        parts: &[&[u8]],
        signature: &Signature,
    ) -> Result<(), signature::Error> {
        let mut hasher = MessageHasher::new();
        for part in parts {
            hasher.update(part);
        }
        self.verify_digest(&hasher.finish(), signature).map_err(|_| signature::Error::new())
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicKey")
            .field("parameters", &self.0.parameters)
            .field("fingerprint", &blake3::Hash::from_bytes(self.0.fingerprint).to_hex())
            .finish()
    }
}

impl Message for PublicKey {
    const KIND: Kind = Kind::new("gks23 public key");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.0.parameters.parameter_set()
    }

    fn body_len(&self) -> usize {
        self.0.parameters.body_len() + 32 + self.0.y.ring().poly_len()
    }

    fn write_body(&self, writer: &mut Writer) {
        self.0.parameters.write_body(writer);
        self.0.y.write(writer.bytes(&self.0.crs_seed));
    }

    fn read_body(ring: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let parameters = Parameters::read_body(ring, reader)?;
        let crs_seed = *reader.array()?;
        let y = Poly::read(&parameters.ring().rings().signature, reader)?;
        Ok(Self::new(parameters, crs_seed, y))
    }
}
