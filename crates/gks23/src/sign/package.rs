//! The public side of a run: the messages of both rounds, and how they become a signature.

use std::collections::BTreeMap;

use lattice_core::arith::SignedPacking;
use lattice_core::ring::{Coeff, Poly, Scalar, Vector};
use lattice_wire::{DecodeError, PartyId, Reader, Writer};

use super::Request;
use crate::primitives::{Challenge, Ciphertext, Crs, Digest, Integer, norm_is_within};
use crate::proof::{Prover, Relation};
use crate::{Fault, Signature};

/// A signer's first message, without its proof.
pub(crate) struct Offer {
    /// `com = F(r) + ρ0 + h·ρ1`
    pub(crate) commitment: Poly<Coeff>,
    /// `Enc(r)`
    pub(crate) nonce: Ciphertext,
}

impl Offer {
    pub(crate) fn write(&self, writer: &mut Writer) {
        self.commitment.write(writer);
        self.nonce.write(writer);
    }

    pub(crate) fn read(crs: &Crs, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let commitment = Poly::read(&crs.rings.signature, reader)?;
        Ok(Self { commitment, nonce: Ciphertext::read(crs.rings, reader)? })
    }

    /// The one proof that cannot wait for blame: decrypting under a bad mask would leak a share.
    pub(crate) fn relation<'a>(
        &'a self,
        request: &'a Request,
        party: PartyId,
    ) -> Relation<'a, i64> {
        let prover = Prover { crs: request.group.crs(), party, run: &request.hash };
        prover.encryption(&self.nonce, &self.commitment)
    }
}

/// A signer's second message.
#[derive(Clone)]
pub(crate) struct Response {
    pub(crate) view: Digest,
    /// `d`
    pub(crate) share: Vector<Coeff>,
    /// `ρ`
    pub(crate) blinding: Vec<i64>,
}

impl Response {
    fn packing(crs: &Crs) -> SignedPacking {
        let range = 16 * crs.parameters.constants().blinding_width;
        SignedPacking::of_width(range.next_power_of_two().ilog2() + 1)
    }

    pub(crate) fn len(crs: &Crs) -> usize {
        32 + 2 * crs.rings.window.ring().poly_len() + Self::packing(crs).len(crs.pair_len())
    }

    pub(crate) fn write(&self, crs: &Crs, writer: &mut Writer) {
        self.share.write(writer.bytes(&self.view));
        let packing = Self::packing(crs);
        let bytes = writer.zeroed(packing.len(self.blinding.len()));
        packing.pack(&self.blinding, bytes).expect("the sampler stops at 14 deviations");
    }

    pub(crate) fn read(crs: &Crs, reader: &mut Reader<'_>) -> Result<Self, Fault> {
        let view = *reader.array()?;
        let share = Vector::read(crs.rings.window.ring(), 2, reader)?;
        let mut blinding = vec![0; crs.pair_len()];
        Self::packing(crs).unpack(reader, &mut blinding)?;
        if !norm_is_within(&blinding, crs.parameters.constants().blinding_bound()) {
            return Err(Fault::LongBlinding);
        }
        Ok(Self { view, share, blinding })
    }
}

/// A run whose first round is complete: all that the decryption shares answer.
pub(crate) struct SigningPackage {
    pub(crate) request: Request,
    /// The digest of the request and of all first messages.
    pub(crate) view: Digest,
    pub(crate) offers: BTreeMap<PartyId, Offer>,
    pub(crate) challenge: Digest,
    /// The encryption of `2z`. The factor cancels that of the relaxed proofs.
    pub(crate) doubled: Ciphertext,
}

impl SigningPackage {
    pub(crate) fn new(request: &Request, view: Digest, offers: BTreeMap<PartyId, Offer>) -> Self {
        let (group, rings) = (&request.group, request.group.crs().rings);
        let commitment = (offers.values())
            .fold(Poly::zero(&rings.signature), |sum, offer| sum + &offer.commitment);
        let challenge = group.public_key().challenge(&request.digest, &commitment);

        let c = Challenge::expand(group.parameters().ring(), &challenge);
        let key = &group.0.contents.encrypted_key;
        let body = Vector::from_fn(2, |part| c.times(&key.body[part]));
        let mut sum = Ciphertext { mask: c.times(&key.mask), body };
        offers.values().for_each(|offer| sum.increase(&offer.nonce));
        let doubled =
            Ciphertext { mask: scaled(sum.mask, 2), body: sum.body.map(|v| scaled(v, 2)) };
        Self { request: request.clone(), view, offers, challenge, doubled }
    }

    pub(crate) fn crs(&self) -> &Crs {
        self.request.group.crs()
    }

    pub(crate) fn lagrange(&self, signer: PartyId) -> Scalar {
        let set: Vec<usize> = self.request.signers.iter().map(|party| party.index()).collect();
        self.crs().points.lagrange(signer.index(), &set).expect("the request was checked")
    }

    /// `4z` plus a multiple of `q` (thesis, section 3.3, `Comb`). The second factor of 2 cancels
    /// that of the decryption proofs.
    pub(crate) fn phase(&self, responses: &BTreeMap<PartyId, Response>) -> Vector<Coeff> {
        let shares = responses.values().map(|response| &response.share);
        let decryption = &self.request.group.samplers().decryption;
        decryption.combine(&self.doubled.body, shares).map(|part| scaled(part, 2))
    }

    /// The signature, if the responses of all signers make a valid one.
    pub(crate) fn combine(&self, responses: &BTreeMap<PartyId, Response>) -> Option<Signature> {
        if responses.values().any(|response| response.view != self.view) {
            return None;
        }
        let (ring, phase) = (&self.crs().rings.signature, self.phase(responses));
        let q = ring.moduli()[0];
        let [z1, mut z2] = [0, 1].map(|part| {
            let z = scaled(phase[part].lift(ring), q.inverse(4).into());
            z.residues().iter().map(|&residue| q.centre(residue)).collect::<Vec<i64>>()
        });
        let mut e3 = vec![0; ring.degree()];
        for response in responses.values() {
            let (first, second) = response.blinding.split_at(ring.degree());
            i64::accumulate(&mut z2, first, false);
            i64::accumulate(&mut e3, second, false);
        }
        let key = self.request.group.public_key();
        let ring = key.parameters().ring();
        let signature = Signature { ring, challenge: self.challenge, response: [z1, z2, e3] };
        key.verify_digest(&self.request.digest, &signature).is_ok().then_some(signature)
    }
}

pub(crate) fn scaled(mut poly: Poly<Coeff>, factor: i128) -> Poly<Coeff> {
    poly.scale(factor);
    poly
}
