//! Threshold decryption: one attempt by one set of signers at a token, or at unopened escrows.
//!
//! Pairwise pads make each share uniform, so that only the sum over the whole set says anything,
//! and that sum is flooded. This is what makes it safe to try the same ciphertext again.

use lattice_core::ring::{Coeff, Ntt, Poly, Scalar, Vector};
use lattice_core::threshold::Decryption;
use lattice_wire::{DecodeError, PartyId};

use crate::keys::Holding;
use crate::params::RINGS;
use crate::wire::{Coin, Digest, Envelope, Expand, find, hash};
use crate::{Committee, SecretKey};

const SHARE: Envelope = Envelope::new("qelect share");

/// A ciphertext, with only as much of its body as is decrypted.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) body: Poly<Coeff>,
    pub(crate) mask: Poly<Ntt>,
}

#[derive(Clone)]
pub(crate) struct Attempt {
    /// Binds the election, its ciphertexts, the set and the step.
    pub(crate) context: Digest,
    /// In rising order.
    pub(crate) signers: Vec<PartyId>,
    /// The mixers whose escrows are decrypted, or none for the token.
    pub(crate) escrows: Vec<PartyId>,
}

/// What a signer needs for its shares of one attempt.
pub(crate) struct Signer<'a> {
    party: PartyId,
    key_share: &'a Poly<Ntt>,
    pair_keys: &'a [(PartyId, Coin)],
    lagrange: Scalar,
}

impl Attempt {
    /// `mixed` is a digest of the election and all of its round 1.
    pub(crate) fn new(mixed: &Digest, step: u32, signers: &[PartyId], escrows: &[PartyId]) -> Self {
        let mut signers = signers.to_vec();
        signers.sort_unstable();
        let mut context = hash("qelect v1 attempt");
        context.field(mixed).number(step.into()).parties(&signers).parties(escrows);
        Self { context: context.digest(), signers, escrows: escrows.to_vec() }
    }

    pub(crate) fn decryption(&self) -> &'static Decryption {
        if self.escrows.is_empty() { &RINGS.token } else { &RINGS.escrow }
    }

    pub(crate) fn targets(&self) -> usize {
        self.escrows.len().max(1)
    }

    fn body_len(&self) -> usize {
        self.targets() * self.decryption().window().ring().poly_len()
    }

    pub(crate) fn message_len(&self) -> usize {
        SHARE.len(self.body_len())
    }

    pub(crate) fn has(&self, party: PartyId) -> bool {
        self.signers.binary_search(&party).is_ok()
    }

    /// `party` must be in the set, and `pair_keys` must cover the rest of it.
    pub(crate) fn signer<'a>(
        &self,
        committee: &Committee,
        party: PartyId,
        key_share: &'a Poly<Ntt>,
        pair_keys: &'a [(PartyId, Coin)],
    ) -> Signer<'a> {
        let set = Vec::from_iter(self.signers.iter().map(|signer| signer.index()));
        let lagrange = committee.key_points().lagrange(party.index(), &set).expect("a member");
        Signer { party, key_share, pair_keys, lagrange }
    }

    /// A signer's share of target `index`. The first signer subtracts the body from its own, so
    /// that the shares alone give the result to a party that never saw the ciphertext.
    pub(crate) fn share(
        &self,
        signer: &Signer<'_>,
        index: usize,
        target: &Target,
        flood: &[i128],
    ) -> Poly<Coeff> {
        let (decryption, me) = (self.decryption(), signer.party);
        let pad_hash = hash("qelect v1 pad");
        let pads = self.signers.iter().filter(|&&peer| peer != me).map(|&peer| {
            let key = find(signer.pair_keys, peer).expect("a key for each other holder");
            let mut seed = pad_hash.clone();
            seed.field(key.as_slice()).field(self.context).number(index as u64);
            decryption.pad(me.index(), peer.index(), &mut seed.expand())
        });
        let share = decryption.share(&target.mask, signer.key_share, &signer.lagrange, flood, pads);
        let share = only_part(share);
        if me == self.signers[0] { share - &target.body } else { share }
    }

    /// A signer's message. `target` gives each ciphertext in turn.
    pub(crate) fn sign<E>(
        &self,
        committee: &Committee,
        key: &SecretKey,
        holding: &Holding,
        mut target: impl FnMut(usize) -> Result<Target, E>,
    ) -> Result<Vec<u8>, E> {
        let signer = self.signer(committee, key.party(), &holding.share, &holding.pair_keys);
        let mut flood_source = key.flood_source(&self.context);
        let shares = (0..self.targets()).map(|index| {
            let flood = self.decryption().flood(&mut flood_source);
            Ok(self.share(&signer, index, &target(index)?, &flood))
        });
        Ok(self.message(&shares.collect::<Result<Vec<_>, E>>()?))
    }

    pub(crate) fn message(&self, shares: &[Poly<Coeff>]) -> Vec<u8> {
        SHARE.seal(&self.context, self.body_len(), |writer| {
            shares.iter().for_each(|share| share.write(writer));
        })
    }

    pub(crate) fn parse(&self, message: &[u8]) -> Result<Vec<Poly<Coeff>>, DecodeError> {
        let ring = self.decryption().window().ring();
        SHARE.open(&self.context, message, |reader| {
            (0..self.targets()).map(|_| Poly::read(ring, reader)).collect()
        })
    }

    /// Drops the messages that are not shares of this attempt by its signers. If all signers are
    /// left, it gives the flooded phase of each target.
    pub(crate) fn combine(&self, heard: &mut Vec<(PartyId, Vec<u8>)>) -> Option<Vec<Poly<Coeff>>> {
        let mut phases = vec![Poly::zero(self.decryption().window().ring()); self.targets()];
        heard.retain(|(sender, message)| {
            let Some(Ok(shares)) = self.has(*sender).then(|| self.parse(message)) else {
                return false;
            };
            phases.iter_mut().zip(&shares).for_each(|(phase, share)| *phase -= share);
            true
        });
        (heard.len() == self.signers.len()).then_some(phases)
    }
}

/// The polynomial of a window that has one part.
pub(crate) fn only_part(window: Vector<Coeff>) -> Poly<Coeff> {
    window.into_entries().swap_remove(0)
}
