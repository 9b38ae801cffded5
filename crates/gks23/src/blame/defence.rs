//! Each signer proves that its two messages were right.

use std::collections::BTreeMap;

use lattice_core::ring::{Coeff, Poly};
use lattice_wire::{PartyId, Reader};

use super::testimony::ShownHashes;
use super::{Disclosures, Progress};
use crate::primitives::{Digest, Fields, Integer, OPENING_LEN, SecretVec, hash, join};
use crate::proof::relations::PadCommitment;
use crate::proof::{Prover, Relation, proofs_len};
use crate::round::{Inbox, impl_round, message_hash};
use crate::sign::SignerSecrets;
use crate::sign::package::{Response, SigningPackage};
use crate::{Error, Fault, KeyShare, ProofKind, Step};

/// By signer and peer, the hash of the commitment that the signer gave for their pad.
pub(super) type PadHashes = BTreeMap<(PartyId, PartyId), Digest>;

pub(super) fn pad_hash(commitment: &PadCommitment) -> Digest {
    hash("gks23 pad commitment").polys(commitment.polys()).digest()
}

/// Waits for every signer's proofs. Our nonce has been wiped.
pub struct Defences {
    inbox: Inbox,
    package: Box<SigningPackage>,
    share: KeyShare,
    shown: ShownHashes,
    responses: BTreeMap<PartyId, Response>,
    pad_hashes: PadHashes,
}

/// What one signer's proofs are about.
struct Claims {
    party: PartyId,
    /// The ciphertext's mask, times the signer's Lagrange coefficient.
    mask: Poly<Coeff>,
    /// The commitments to its pads, summed with the signs that the pads have in its share.
    pads: PadCommitment,
    /// The hash of the view and of each of those commitments. Their sum alone would let one proof
    /// serve for any others that add up to it.
    history: Digest,
}

impl Claims {
    fn new(package: &SigningPackage, party: PartyId) -> Self {
        let mut mask = package.doubled.mask.clone();
        mask.scale_by(&package.lagrange(party));
        let pads = PadCommitment::zero(package.crs().rings);
        Self { party, mask, pads, history: package.view }
    }

    fn add_pad(&mut self, peer: PartyId, commitment: PadCommitment, hashes: &mut PadHashes) {
        let digest = pad_hash(&commitment);
        hashes.insert((self.party, peer), digest);
        self.history =
            hash("gks23 pad list").field(self.history).party(peer).field(digest).digest();
        self.pads.increase(&if self.party < peer {
            commitment
        } else {
            PadCommitment { mask: -commitment.mask, body: -commitment.body }
        });
    }

    fn relations<'a>(
        &'a self,
        package: &'a SigningPackage,
        response: &Response,
    ) -> (Relation<'a, i64>, Relation<'a, i128>) {
        let (request, party, offer) = (&package.request, self.party, &package.offers[&self.party]);
        let prover = Prover { crs: package.crs(), party, run: &package.view };
        let public_half = &offer.commitment - &request.blinding_term(&response.blinding);
        let (key, commitment) = (request.group.encryption_key(), request.group.commitment(party));
        let decrypter = Prover { run: &self.history, ..prover };
        (
            prover.plaintext(ProofKind::Nonce, key, &offer.nonce, &public_half),
            decrypter.decryption(&self.mask, commitment, &self.pads, &response.share),
        )
    }
}

impl Defences {
    pub(super) fn new(
        testimonies: &Inbox,
        package: Box<SigningPackage>,
        signer: &mut SignerSecrets,
        response: Response,
        shown: ShownHashes,
    ) -> Result<(Self, Vec<u8>), Error> {
        let (crs, request, me) = (package.crs(), &package.request, signer.share.party());
        let len = Response::len(crs)
            + (request.signers.len() - 1) * PadCommitment::len(crs.rings)
            + proofs_len(&[ProofKind::Nonce, ProofKind::Decryption], crs.parameters);
        let mut inbox = testimonies.next(Step::Defence, request.signers.iter().copied(), len)?;

        let (mut claims, mut pad_hashes) = (Claims::new(&package, me), PadHashes::new());
        let message = inbox.send(me, |writer| {
            response.write(crs, writer);
            let mut pad_opening = SecretVec::zeroed(OPENING_LEN);
            for peer in request.peers_of(me) {
                let (commitment, p) = signer.pair_key(peer, &package.view).commit(me, peer);
                commitment.write(writer);
                claims.add_pad(peer, commitment, &mut pad_hashes);
                i64::accumulate(&mut pad_opening, &p, me > peer);
            }
            let openings: SecretVec<i128> = join(&[&signer.share.inner.opening, &pad_opening]);
            signer.flood.iter_mut().for_each(|e| *e = e.wrapping_neg());
            let (rng, (nonce, decryption)) =
                (&mut signer.coins.draw(), claims.relations(&package, &response));
            nonce.prove(&[&signer.witness], rng, writer);
            decryption.prove(&[&join(&[&openings, &signer.flood])], rng, writer);
        });
        let (share, responses) = (signer.share.clone(), BTreeMap::from([(me, response)]));
        Ok((Self { inbox, package, share, shown, responses, pad_hashes }, message))
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let (package, crs) = (&*self.package, self.package.crs());
        // The second message comes again, for those who did not get it.
        let bytes = body.bytes(Response::len(crs))?;
        let mut again = package.request.envelope(Step::Round2).writer(sender, bytes.len());
        again.bytes(bytes);
        let hash = message_hash(&again.finish());
        if self.shown.get(&(Step::Round2, sender)).is_some_and(|signed| *signed != hash) {
            return Err(Fault::TwoMessages);
        }
        let response = Response::read(crs, &mut Reader::new(bytes))?;
        if response.view != package.view {
            return Err(Fault::WrongView);
        }

        let mut claims = Claims::new(package, sender);
        for peer in package.request.peers_of(sender) {
            claims.add_pad(peer, PadCommitment::read(crs.rings, body)?, &mut self.pad_hashes);
        }
        let (nonce, decryption) = claims.relations(package, &response);
        nonce.verify(body)?;
        decryption.verify(body)?;
        self.responses.insert(sender, response);
        Ok(())
    }

    /// Names whoever failed a proof. If all passed, either the messages make a signature after
    /// all, or two signers differ on their pad; then it gives the last state, and a broadcast if
    /// we are one of them.
    #[allow(clippy::type_complexity, reason = "an alias would only hide the shape")]
    pub fn finish(self) -> Result<Progress<(Disclosures, Option<Vec<u8>>)>, Error> {
        self.inbox.close()?;
        if let Some(signature) = self.package.combine(&self.responses) {
            return Ok(Progress::Signed { signature, culprits: Vec::new() });
        }
        Disclosures::new(&self.inbox, &self.share, self.package.view, self.pad_hashes)
            .map(Progress::Continue)
    }
}

impl_round!(Defences);
