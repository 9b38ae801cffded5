//! Each signer proves that its two messages were right.

use std::collections::BTreeMap;

use lattice_core::ring::{Coeff, Poly};
use lattice_wire::{PartyId, Reader};

use super::testimony::Record;
use super::{Disclosures, Progress};
use crate::context::OPENING_LEN;
use crate::hash::{Digest, Fields, hash};
use crate::meter::Sums;
use crate::proof::relations::PadCommitment;
use crate::proof::{Integer, Prover, Relation, proofs_len};
use crate::round::{Inbox, impl_round, message_hash};
use crate::secret::{Secret, join};
use crate::sign::Signer;
use crate::sign::session::{Response, Session};
use crate::{Error, Fault, KeyShare, Statement, Step};

/// By signer and peer, the hash of the commitment that the signer gave for their pad.
pub(super) type PadHashes = BTreeMap<(PartyId, PartyId), Digest>;

pub(super) fn pad_hash(commitment: &PadCommitment) -> Digest {
    hash("gks23 pad commitment").polys(commitment.polys()).digest()
}

/// Waits for every signer's proofs. Our nonce has been wiped.
pub struct Defences {
    inbox: Inbox,
    session: Box<Session>,
    share: KeyShare,
    record: Record,
    responses: BTreeMap<PartyId, Response>,
    pad_hashes: PadHashes,
}

/// What one signer's proofs are about.
struct Case {
    party: PartyId,
    /// The ciphertext's mask, times the signer's Lagrange coefficient.
    mask: Poly<Coeff>,
    /// The commitments to its pads, summed with the signs that the pads have in its share.
    pads: PadCommitment,
    /// The hash of the view and of each of those commitments. Their sum alone would let one proof
    /// serve for any others that add up to it.
    history: Digest,
}

impl Case {
    fn new(session: &Session, party: PartyId) -> Self {
        let mut mask = session.doubled.mask.clone();
        mask.scale_by(&session.lagrange(party));
        let pads = PadCommitment::zero(session.context().rings);
        Self { party, mask, pads, history: session.view }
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
        session: &'a Session,
        response: &Response,
    ) -> (Relation<'a, i64>, Relation<'a, i128>) {
        let (request, party, offer) = (&session.request, self.party, &session.offers[&self.party]);
        let prover = Prover { context: session.context(), party, run: &session.view };
        let public_half =
            offer.commitment.clone().minus(&request.blinding_term(&response.blinding));
        let (key, commitment) = (request.group.encryption_key(), request.group.commitment(party));
        let decrypter = Prover { run: &self.history, ..prover };
        (
            prover.plaintext(Statement::Nonce, key, &offer.nonce, &public_half),
            decrypter.decryption(&self.mask, commitment, &self.pads, &response.share),
        )
    }
}

impl Defences {
    pub(super) fn new(
        testimonies: &Inbox,
        session: Box<Session>,
        signer: &mut Signer,
        response: Response,
        record: Record,
    ) -> Result<(Self, Vec<u8>), Error> {
        let (context, request, me) = (session.context(), &session.request, signer.share.party());
        let len = Response::len(context)
            + (request.signers.len() - 1) * PadCommitment::len(context.rings)
            + proofs_len(&[Statement::Nonce, Statement::Decryption], context.parameters);
        let mut inbox = testimonies.next(Step::Defence, request.signers.iter().copied(), len)?;

        let (mut case, mut pad_hashes) = (Case::new(&session, me), PadHashes::new());
        let message = inbox.send(me, |writer| {
            response.write(context, writer);
            let mut pad_opening = Secret::new(vec![0; OPENING_LEN]);
            for peer in request.peers_of(me) {
                let (commitment, p) = signer.pair_key(peer, &session.view).commit(me, peer);
                commitment.write(writer);
                case.add_pad(peer, commitment, &mut pad_hashes);
                i64::accumulate(&mut pad_opening, &p, me > peer);
            }
            let openings: Secret<i128> = join(&[&signer.share.0.opening, &pad_opening]);
            signer.flood.iter_mut().for_each(|e| *e = e.wrapping_neg());
            let (rng, (nonce, decryption)) =
                (&mut signer.coins.draw(), case.relations(&session, &response));
            nonce.prove(&[&signer.witness], rng, writer);
            decryption.prove(&[&join(&[&openings, &signer.flood])], rng, writer);
        });
        let (share, responses) = (signer.share.clone(), BTreeMap::from([(me, response)]));
        Ok((Self { inbox, session, share, record, responses, pad_hashes }, message))
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let (session, context) = (&*self.session, self.session.context());
        // The second message comes again, for those who did not get it.
        let bytes = body.bytes(Response::len(context))?;
        let mut again = session.request.envelope(Step::Round2).writer(sender, bytes.len());
        again.bytes(bytes);
        let hash = message_hash(&again.finish());
        if self.record.get(&(Step::Round2, sender)).is_some_and(|shown| *shown != hash) {
            return Err(Fault::TwoMessages);
        }
        let response = Response::read(context, &mut Reader::new(bytes))?;
        if response.view != session.view {
            return Err(Fault::WrongView);
        }

        let mut case = Case::new(session, sender);
        for peer in session.request.peers_of(sender) {
            case.add_pad(peer, PadCommitment::read(context.rings, body)?, &mut self.pad_hashes);
        }
        let (nonce, decryption) = case.relations(session, &response);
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
        if let Some(signature) = self.session.combine(&self.responses) {
            return Ok(Progress::Signed { signature, culprits: Vec::new() });
        }
        Disclosures::new(&self.inbox, &self.share, self.session.view, self.pad_hashes)
            .map(Progress::Continue)
    }
}

impl_round!(Defences);
