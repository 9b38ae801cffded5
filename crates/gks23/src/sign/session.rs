//! The public side of a run: the messages of both rounds, and how they become a signature.

use std::collections::BTreeMap;

use lattice_core::arith::SignedPacking;
use lattice_core::ring::{Coeff, Poly, Scalar, Vector};
use lattice_wire::{DecodeError, PartyId, Reader, Writer};

use super::Request;
use crate::context::Context;
use crate::encryption::Ciphertext;
use crate::hash::Digest;
use crate::meter::{self, Sums};
use crate::proof::{Integer, Prover, Relation};
use crate::rings::{Challenge, norm_is_within};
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

    pub(crate) fn read(context: &Context, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let commitment = Poly::read(&context.rings.signature, reader)?;
        Ok(Self { commitment, nonce: Ciphertext::read(context.rings, reader)? })
    }

    /// The one proof that cannot wait for blame: decrypting under a bad mask would leak a share.
    pub(crate) fn relation<'a>(
        &'a self,
        request: &'a Request,
        party: PartyId,
    ) -> Relation<'a, i64> {
        let prover = Prover { context: request.group.context(), party, run: &request.hash };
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
    fn packing(context: &Context) -> SignedPacking {
        let range = 16 * context.parameters.constants().blinding_width;
        SignedPacking::of_width(range.next_power_of_two().ilog2() + 1)
    }

    pub(crate) fn len(context: &Context) -> usize {
        32 + 2 * context.rings.window.ring().poly_len()
            + Self::packing(context).len(context.pair_len())
    }

    pub(crate) fn write(&self, context: &Context, writer: &mut Writer) {
        self.share.write(writer.bytes(&self.view));
        let packing = Self::packing(context);
        let bytes = writer.zeroed(packing.len(self.blinding.len()));
        packing.pack(&self.blinding, bytes).expect("the sampler stops at 14 deviations");
    }

    pub(crate) fn read(context: &Context, reader: &mut Reader<'_>) -> Result<Self, Fault> {
        let view = *reader.array()?;
        let share = Vector::read(context.rings.window.ring(), 2, reader)?;
        let mut blinding = vec![0; context.pair_len()];
        Self::packing(context).unpack(reader, &mut blinding)?;
        if !norm_is_within(&blinding, context.parameters.constants().blinding_bound()) {
            return Err(Fault::LongBlinding);
        }
        Ok(Self { view, share, blinding })
    }
}

/// A run whose first round is complete.
pub(crate) struct Session {
    pub(crate) request: Request,
    /// The digest of the request and of all first messages.
    pub(crate) view: Digest,
    pub(crate) offers: BTreeMap<PartyId, Offer>,
    pub(crate) challenge: Digest,
    /// The encryption of `2z`. The factor cancels that of the relaxed proofs.
    pub(crate) doubled: Ciphertext,
}

impl Session {
    pub(crate) fn new(request: &Request, view: Digest, offers: BTreeMap<PartyId, Offer>) -> Self {
        let (group, rings) = (&request.group, request.group.context().rings);
        let commitment = (offers.values())
            .fold(Poly::zero(&rings.signature), |sum, offer| sum.plus(&offer.commitment));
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

    pub(crate) fn context(&self) -> &Context {
        self.request.group.context()
    }

    pub(crate) fn lagrange(&self, signer: PartyId) -> Scalar {
        let set: Vec<usize> = self.request.signers.iter().map(|party| party.index()).collect();
        self.context().points.lagrange(signer.index(), &set).expect("the request was checked")
    }

    /// `4z` plus a multiple of `q`. The second factor of 2 cancels that of the decryption proofs.
    pub(crate) fn phase(&self, responses: &BTreeMap<PartyId, Response>) -> Vector<Coeff> {
        let shares = responses.values().map(|response| &response.share);
        meter::count(0, 2 * shares.len());
        let decryption = &self.request.group.samplers().decryption;
        decryption.combine(&self.doubled.body, shares).map(|part| scaled(part, 2))
    }

    /// The signature, if the responses of all signers make a valid one.
    pub(crate) fn combine(&self, responses: &BTreeMap<PartyId, Response>) -> Option<Signature> {
        if responses.values().any(|response| response.view != self.view) {
            return None;
        }
        let (ring, phase) = (&self.context().rings.signature, self.phase(responses));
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
            meter::count(0, 2);
        }
        let key = self.request.group.public_key();
        let ring = key.parameters().ring();
        let signature = Signature { ring, challenge: self.challenge, response: [z1, z2, e3] };
        key.verify_digest(&self.request.digest, &signature).is_ok().then_some(signature)
    }
}

fn scaled(mut poly: Poly<Coeff>, factor: i128) -> Poly<Coeff> {
    poly.scale(factor);
    poly
}
