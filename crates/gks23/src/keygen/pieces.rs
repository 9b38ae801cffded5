//! The signing key comes into being as the sum of encrypted pieces, and all confirm the result.

use lattice_core::ring::{Ntt, Poly};
use lattice_core::threshold;
use lattice_store::Ledger;
use lattice_wire::{Message, PartyId, Reader};
use zeroize::Zeroizing;

use super::dealing::Holder;
use crate::encryption::Ciphertext;
use crate::group::Contents;
use crate::hash::Digest;
use crate::meter::Sums;
use crate::proof::relations::EncryptionKey;
use crate::proof::{Relation, proofs_len};
use crate::round::{Envelope, Inbox, impl_round};
use crate::{Error, Fault, GroupRecord, KeyShare, PublicKey, Statement, Step};

/// Waits for every party's encrypted piece of the signing key.
pub struct Pieces {
    inbox: Inbox,
    holder: Box<Holder>,
    bgv_key: threshold::PublicKey,
    sum: Ciphertext,
}

impl Holder {
    /// The two statements that go with a party's ciphertext.
    fn relations<'a>(
        &'a self,
        party: PartyId,
        history: &'a Digest,
        b: &'a Poly<Ntt>,
        ciphertext: &Ciphertext,
    ) -> [Relation<'a, i64>; 2] {
        let (prover, tally) = (self.member.prover(party, history), &self.tally);
        let key = EncryptionKey { coefficients: &tally.b, values: b };
        [
            prover.opening(&tally.commitments[party.index()]),
            prover.plaintext(Statement::Piece, key, ciphertext, &tally.y[party.index()]),
        ]
    }
}

impl Pieces {
    pub(super) fn new(answers: &Inbox, mut holder: Box<Holder>) -> Result<(Self, Vec<u8>), Error> {
        let (rng, piece) =
            (&mut holder.member.coins.draw(), std::mem::take(&mut holder.signing_piece));
        let (me, context) = (holder.member.me, &holder.member.context);
        let len = Ciphertext::len(context.rings)
            + proofs_len(&[Statement::Opening, Statement::Piece], context.parameters);
        let mut inbox = answers.next(Step::Piece, holder.member.everyone(), len)?;

        let b = holder.tally.b.clone().into_ntt();
        let bgv_key = threshold::PublicKey::new(context.scheme.clone(), b);
        let (ciphertext, witness) = Ciphertext::encrypt(context, &bgv_key, &piece, rng);
        let history = inbox.envelope.history;
        let message = inbox.send(me, |writer| {
            ciphertext.write(writer);
            let [opening, piece] = holder.relations(me, &history, bgv_key.b(), &ciphertext);
            opening.prove(&[&holder.seeds.opening(context, me)], rng, writer);
            piece.prove(&[&witness], rng, writer);
        });
        Ok((Self { inbox, holder, bgv_key, sum: ciphertext }, message))
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let ciphertext = Ciphertext::read(self.holder.member.context.rings, body)?;
        let history = &self.inbox.envelope.history;
        for relation in self.holder.relations(sender, history, self.bgv_key.b(), &ciphertext) {
            relation.verify(body)?;
        }
        self.sum.increase(&ciphertext);
        Ok(())
    }

    /// Gives the share, in a form that can be stored but not yet used.
    pub fn finish(self) -> Result<Unconfirmed, Error> {
        let history = self.inbox.close()?;
        let Holder { member, seeds, tally, .. } = *self.holder;
        let y = tally.y.into_iter().reduce(|sum, y| sum.plus(&y)).expect("there are parties");
        let contents = Contents {
            public_key: PublicKey::new(member.context.parameters, member.context.digest, y),
            history,
            encryption_key: tally.b,
            encrypted_key: self.sum,
            commitments: tally.commitments,
            opening_hashes: tally.opening_hashes,
        };
        Ok(Unconfirmed(KeyShare::new(GroupRecord::new(member.context, contents), member.me, seeds)))
    }
}

impl_round!(Pieces);

/// A share that the other parties may not have. Store it, and then confirm.
#[derive(Debug)]
pub struct Unconfirmed(KeyShare);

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
