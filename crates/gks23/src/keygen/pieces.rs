//! The signing key comes into being as the sum of encrypted pieces (thesis, section 3.4.2, `KGen`
//! steps 3 and 4), and all confirm the result.

use lattice_core::ring::{Ntt, Poly};
use lattice_core::threshold;
use lattice_store::Ledger;
use lattice_wire::{Message, PartyId, Reader};
use zeroize::Zeroizing;

use super::vss::Receiver;
use crate::key::group::Contents;
use crate::primitives::{Ciphertext, Digest};
use crate::proof::relations::EncryptionKey;
use crate::proof::{Relation, proofs_len};
use crate::round::{Envelope, Inbox, impl_round};
use crate::{Error, Fault, GroupRecord, KeyShare, ProofKind, PublicKey, Step};

/// Waits for every party's encrypted piece of the signing key.
pub struct Pieces {
    inbox: Inbox,
    receiver: Box<Receiver>,
    bgv_key: threshold::PublicKey,
    sum: Ciphertext,
}

impl Receiver {
    /// The two statements that go with a party's ciphertext.
    fn relations<'a>(
        &'a self,
        party: PartyId,
        history: &'a Digest,
        b: &'a Poly<Ntt>,
        ciphertext: &Ciphertext,
    ) -> [Relation<'a, i64>; 2] {
        let (prover, sums) = (self.participant.prover(party, history), &self.sums);
        let key = EncryptionKey { coefficients: &sums.b, values: b };
        [
            prover.opening(&sums.commitments[party.index()]),
            prover.plaintext(ProofKind::Piece, key, ciphertext, &sums.y[party.index()]),
        ]
    }
}

impl Pieces {
    pub(super) fn new(
        answers: &Inbox,
        mut receiver: Box<Receiver>,
    ) -> Result<(Self, Vec<u8>), Error> {
        let (rng, piece) =
            (&mut receiver.participant.coins.draw(), std::mem::take(&mut receiver.signing_piece));
        let (me, crs) = (receiver.participant.me, &receiver.participant.crs);
        let len = Ciphertext::len(crs.rings)
            + proofs_len(&[ProofKind::Opening, ProofKind::Piece], crs.parameters);
        let mut inbox = answers.next(Step::Piece, receiver.participant.everyone(), len)?;

        let b = receiver.sums.b.clone().into_ntt();
        let bgv_key = threshold::PublicKey::new(crs.scheme.clone(), b);
        let (ciphertext, witness) = Ciphertext::encrypt(crs, &bgv_key, &piece, rng);
        let history = inbox.envelope.history;
        let message = inbox.send(me, |writer| {
            ciphertext.write(writer);
            let [opening, piece] = receiver.relations(me, &history, bgv_key.b(), &ciphertext);
            opening.prove(&[&receiver.seeds.opening(crs, me)], rng, writer);
            piece.prove(&[&witness], rng, writer);
        });
        Ok((Self { inbox, receiver, bgv_key, sum: ciphertext }, message))
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let ciphertext = Ciphertext::read(self.receiver.participant.crs.rings, body)?;
        let history = &self.inbox.envelope.history;
        for relation in self.receiver.relations(sender, history, self.bgv_key.b(), &ciphertext) {
            relation.verify(body)?;
        }
        self.sum.increase(&ciphertext);
        Ok(())
    }

    /// Gives the share, in a form that can be stored but not yet used.
    pub fn finish(self) -> Result<Unconfirmed, Error> {
        let history = self.inbox.close()?;
        let Receiver { participant, seeds, sums, .. } = *self.receiver;
        let y = sums.y.into_iter().reduce(|sum, y| sum + &y).expect("there are parties");
        let contents = Contents {
            public_key: PublicKey::new(participant.crs.parameters, participant.crs.digest, y),
            history,
            encryption_key: sums.b,
            encrypted_key: self.sum,
            commitments: sums.commitments,
            opening_hashes: sums.opening_hashes,
        };
        let group = GroupRecord::new(participant.crs, contents);
        Ok(Unconfirmed(KeyShare::new(group, participant.me, seeds)))
    }
}

impl_round!(Pieces);

/// A share that the other parties may not have. Store it, and then confirm.
#[derive(Debug)]
pub struct Unconfirmed(pub(crate) KeyShare);

impl Unconfirmed {
    /// The encoding of the [`KeyShare`]. Put it on stable storage before confirming, since the
    /// others will rely on it. It has no budget until all have confirmed.
    pub fn share_bytes(&self) -> Zeroizing<Vec<u8>> {
        self.0.to_secret_bytes()
    }

    /// Notes the share in its ledger as unconfirmed, and gives the last state and its broadcast.
    pub fn confirm(
        self,
        ledger: &mut (impl Ledger + ?Sized),
    ) -> Result<(Confirmations, Vec<u8>), Error> {
        let (parameters, share) = (self.0.parameters(), self.0);
        share.note(ledger)?;
        // The envelope is the whole message: one with another identifier is never admitted.
        let history = *share.group().id();
        let envelope = Envelope { step: Step::Confirmation, ring: parameters.ring(), history };
        let mut inbox = Inbox::new(envelope, parameters.everyone(), 0);
        let message = inbox.send(share.party(), |_| ());
        Ok((Confirmations { inbox, share }, message))
    }
}

/// Waits until every party has stored a share of the same key.
pub struct Confirmations {
    inbox: Inbox,
    share: KeyShare,
}

impl Confirmations {
    fn read(&mut self, _: PartyId, _: &mut Reader<'_>) -> Result<(), Fault> {
        Ok(())
    }

    /// Opens the share's budget in the same ledger, and releases the share as a confirmed one.
    /// Store that in place of the first.
    pub fn finish(self, ledger: &mut (impl Ledger + ?Sized)) -> Result<KeyShare, Error> {
        self.inbox.close()?;
        self.share.confirm(ledger)
    }
}

impl_round!(Confirmations);
