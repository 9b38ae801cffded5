//! The public record that key generation leaves.

use std::fmt;
use std::sync::{Arc, OnceLock};

use lattice_core::ring::{Coeff, Poly, Vector};
use lattice_core::sample::Gaussian;
use lattice_core::threshold::{self, Decryption, Flooding};
use lattice_wire::{DecodeError, Header, Kind, Message, PartyId, Reader, Writer};

use crate::params::BGV_DEGREE;
use crate::primitives::{
    Ciphertext, Commitment, Crs, Digest, Fields, Seed, hash, read_digests, sampler,
};
use crate::proof::relations::EncryptionKey;
use crate::{Parameters, PublicKey};

/// All that is public about a key: what signers need beside their secrets, and what anyone needs
/// to combine their messages. It takes megabytes, and clones are cheap.
#[derive(Clone)]
#[doc(alias = "PublicKeyPackage")]
pub struct GroupRecord(pub(crate) Arc<Inner>);

/// What the record's encoding holds.
pub(crate) struct Contents {
    pub(crate) public_key: PublicKey,
    /// The digest of all broadcasts of key generation.
    pub(crate) history: Digest,
    /// `b`
    pub(crate) encryption_key: Poly<Coeff>,
    /// The signing key, which exists in no other form.
    pub(crate) encrypted_key: Ciphertext,
    /// The commitment to each party's share of the decryption key.
    pub(crate) commitments: Vec<Commitment>,
    /// By dealer, and then by receiver.
    pub(crate) opening_hashes: Vec<Vec<Digest>>,
}

pub(crate) struct Inner {
    pub(crate) contents: Contents,
    pub(crate) crs: Crs,
    pub(crate) bgv_key: threshold::PublicKey,
    id: Digest,
    samplers: OnceLock<Samplers>,
}

/// The distributions of signing, whose tables are built once.
pub(crate) struct Samplers {
    pub(crate) nonce: Gaussian,
    pub(crate) blinding: Gaussian,
    pub(crate) decryption: Decryption,
}

impl GroupRecord {
    /// No encoding is longer.
    pub const MAX_LEN: usize = Header::MAX_LEN
        + PublicKey::MAX_LEN
        + (3 + 2 * Parameters::MAX_PARTIES as usize) * (4 * BGV_DEGREE * 50 / 8);

    pub(crate) fn new(crs: Crs, contents: Contents) -> Self {
        let mut id = hash("gks23 key id");
        id.field(contents.public_key.fingerprint()).field(contents.history).polys(contents.polys());
        for hashes in &contents.opening_hashes {
            id.field(hashes.as_flattened());
        }
        let b = contents.encryption_key.clone().into_ntt();
        let bgv_key = threshold::PublicKey::new(crs.scheme.clone(), b);
        let (id, samplers) = (id.public_digest(), OnceLock::new());
        Self(Arc::new(Inner { contents, crs, bgv_key, id, samplers }))
    }

    /// The key that verifies the group's signatures.
    pub fn public_key(&self) -> &PublicKey {
        &self.0.contents.public_key
    }

    /// The parameters.
    pub fn parameters(&self) -> Parameters {
        self.0.crs.parameters
    }

    /// A hash of the whole record, on which all parties agreed at the end of key generation.
    pub fn id(&self) -> &[u8; 32] {
        &self.0.id
    }

    pub(crate) fn crs(&self) -> &Crs {
        &self.0.crs
    }

    pub(crate) fn commitment(&self, party: PartyId) -> &Commitment {
        &self.0.contents.commitments[party.index()]
    }

    pub(crate) fn encryption_key(&self) -> EncryptionKey<'_> {
        EncryptionKey { coefficients: &self.0.contents.encryption_key, values: self.0.bgv_key.b() }
    }

    /// Whether this is the seed that `dealer` gave to `receiver`.
    pub(crate) fn is_dealt(&self, dealer: PartyId, receiver: PartyId, seed: &Seed) -> bool {
        let published = self.0.contents.opening_hashes[dealer.index()][receiver.index()];
        self.crs().opening_hash(dealer, receiver, seed) == published
    }

    pub(crate) fn samplers(&self) -> &Samplers {
        self.0.samplers.get_or_init(|| {
            let (window, ring) = (&self.crs().rings.window, self.parameters().constants());
            let flooding = Flooding::Gaussian(sampler(ring.flooding_width));
            Samplers {
                nonce: sampler(self.parameters().nonce_width()),
                blinding: sampler(ring.blinding_width),
                decryption: Decryption::new(window.clone(), ring.modulus, flooding)
                    .expect("q does not divide Q"),
            }
        })
    }
}

impl Contents {
    fn polys(&self) -> impl Iterator<Item = &Poly<Coeff>> {
        let commitments = self.commitments.iter().flat_map(|commitment| commitment.iter());
        [&self.encryption_key].into_iter().chain(self.encrypted_key.polys()).chain(commitments)
    }
}

impl PartialEq for GroupRecord {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for GroupRecord {}

impl fmt::Debug for GroupRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GroupRecord").field("public_key", self.public_key()).finish_non_exhaustive()
    }
}

impl Message for GroupRecord {
    const KIND: Kind = Kind::new("gks23 group record");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.parameters().parameter_set()
    }

    fn body_len(&self) -> usize {
        let polys: usize = self.0.contents.polys().map(|poly| poly.ring().poly_len()).sum();
        let hashes = 2 + usize::from(self.parameters().parties()).pow(2);
        self.public_key().body_len() + polys + 32 * hashes
    }

    fn write_body(&self, writer: &mut Writer) {
        let contents = &self.0.contents;
        contents.public_key.write_body(writer);
        writer.bytes(self.id()).bytes(&contents.history);
        contents.polys().for_each(|poly| poly.write(writer));
        for hashes in &contents.opening_hashes {
            writer.bytes(hashes.as_flattened());
        }
    }

    fn read_body(ring: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let public_key = PublicKey::read_body(ring, reader)?;
        let (parameters, seed) = (public_key.parameters(), public_key.0.crs_seed);
        let (rings, everyone) = (parameters.ring().rings(), parameters.everyone());
        let id = reader.array()?;
        let contents = Contents {
            public_key,
            history: *reader.array()?,
            encryption_key: Poly::read(&rings.bgv, reader)?,
            encrypted_key: Ciphertext::read(rings, reader)?,
            commitments: (everyone.clone().map(|_| Vector::read(&rings.bgv, 2, reader)))
                .collect::<Result<_, _>>()?,
            opening_hashes: (everyone.map(|_| read_digests(reader, parameters.parties())))
                .collect::<Result<_, _>>()?,
        };
        let record = Self::new(Crs::expand(parameters, seed), contents);
        if record.id() != id {
            return Err(DecodeError::invalid("the group record is damaged: its hash is wrong"));
        }
        Ok(record)
    }
}
