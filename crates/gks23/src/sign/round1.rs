//! Round 1: each signer encrypts a nonce and commits to its public half (thesis, `Sign` step 1).

use std::collections::BTreeMap;
use std::sync::Arc;

use lattice_core::ring::{Coeff, Poly};
use lattice_core::threshold::Pad;
use lattice_store::Ledger;
use lattice_wire::{PartyId, Reader};
use rand_core::CryptoRng;

use super::package::{Offer, Response, SigningPackage};
use super::pads::PairKey;
use super::receipts::ReceiptLog;
use super::{Notary, Request, Round2};
use crate::key::account::{Account, Ticket};
use crate::params::BGV_DEGREE;
use crate::primitives::{
    Ciphertext, Coins, Digest, SecretVec, Seed, gaussian, hash, norm_is_within, short_combination,
};
use crate::proof::proofs_len;
use crate::round::{Inbox, impl_round};
use crate::{Error, Fault, KeyShare, Misuse, ProofKind, Step};

/// One signer's secrets for one run. They are as secret as the key, and have no encoding.
pub(crate) struct SignerSecrets {
    pub(crate) share: KeyShare,
    ticket: Ticket,
    pub(crate) coins: Coins,
    /// `(x1, x2, f, r)`
    pub(crate) witness: SecretVec<i64>,
    /// `ρ`
    pub(crate) blinding: SecretVec<i64>,
    /// `E`
    pub(crate) flood: SecretVec<i128>,
}

impl SignerSecrets {
    pub(crate) fn draw(
        share: &KeyShare,
        request: &Request,
        ticket: Ticket,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> (Self, Offer) {
        let (group, own_seed) = (share.group(), share.own_seed());
        let mut hedge =
            Seed::new(hash("gks23 signer").field(own_seed).field(request.hash).digest());
        // A run that the ledger has forgotten gets a new nonce, even from a generator that repeats.
        hedge.iter_mut().zip(ticket.to_le_bytes()).for_each(|(byte, with)| *byte ^= with);
        let mut coins = Coins::new(rng, &*hedge);
        let (crs, samplers, rng) = (group.crs(), group.samplers(), &mut coins.draw());

        let bound = crs.parameters.constants().blinding_bound();
        let blinding = loop {
            let blinding = gaussian(&samplers.blinding, crs.pair_len(), rng);
            if norm_is_within(&blinding, bound) {
                break blinding;
            }
        };
        let r = gaussian(&samplers.nonce, crs.pair_len(), rng);
        let commitment = crs.public_half(&r) + &request.blinding_term(&blinding);
        let (nonce, witness) = Ciphertext::encrypt(crs, &group.0.bgv_key, &r, rng);
        let flood = SecretVec::concat(&[&samplers.decryption.flood(rng)]);
        let secrets = Self { share: share.clone(), ticket, coins, witness, blinding, flood };
        (secrets, Offer { commitment, nonce })
    }

    pub(crate) fn pair_key<'a>(&'a self, peer: PartyId, view: &'a Digest) -> PairKey<'a> {
        PairKey { group: self.share.group(), view, seeds: self.share.pair_seeds(peer) }
    }

    pub(crate) fn pads(&self, package: &SigningPackage) -> Vec<Pad> {
        let me = self.share.party();
        let pad = |peer| self.pair_key(peer, &package.view).pad(me, peer);
        package.request.peers_of(me).map(pad).collect()
    }

    /// The flooded decryption share (thesis, section 3.3, `TDec`), under our pads.
    pub(crate) fn respond(&self, package: &SigningPackage, pads: &[Pad]) -> Response {
        let mask = package.doubled.mask.clone().into_ntt();
        let (decryption, me) = (&self.share.group().samplers().decryption, self.share.party());
        let share = decryption.share(
            &mask,
            &self.share.inner.value,
            &package.lagrange(me),
            &self.flood,
            pads,
        );
        Response { view: package.view, share, blinding: self.blinding.to_vec() }
    }
}

impl Request {
    /// `ρ0 + h·ρ1`, which hides the public half of a nonce.
    pub(crate) fn blinding_term(&self, blinding: &[i64]) -> Poly<Coeff> {
        let (first, second) = blinding.split_at(blinding.len() / 2);
        short_combination(&self.group.public_key().commitment_key(&self.digest), second, first)
    }
}

/// Follows the first round without a share. Anyone with the group record can, and so can gather a
/// signature from signers who talk only to it.
#[doc(alias = "coordinator", alias = "aggregator")]
pub struct Combiner {
    pub(crate) inbox: Inbox,
    pub(crate) log: ReceiptLog,
    pub(crate) offers: BTreeMap<PartyId, Offer>,
}

impl Combiner {
    /// The notary is asked only to verify.
    pub fn new(request: &Request, notary: Arc<dyn Notary>) -> Self {
        let crs = request.group.crs();
        let len = crs.rings.signature.poly_len()
            + Ciphertext::len(crs.rings)
            + proofs_len(&[ProofKind::Encryption], crs.parameters);
        let log = ReceiptLog::new(request, notary);
        Self { inbox: log.inbox(Step::Round1, len), log, offers: BTreeMap::new() }
    }

    fn read(&mut self, sender: PartyId, body: &mut Reader<'_>) -> Result<(), Fault> {
        let request = &self.log.request;
        let offer = Offer::read(request.group.crs(), body)?;
        offer.relation(request, sender).verify(body)?;
        self.offers.insert(sender, offer);
        Ok(())
    }

    /// Gives the state that waits for the second messages.
    pub fn finish(self) -> Result<Round2, Error> {
        let package = SigningPackage::new(&self.log.request, self.inbox.close()?, self.offers);
        Ok(Round2::new(package, self.log))
    }
}

impl_round!(Combiner, [], |s: &mut Combiner, from, bytes| s.log.admit(&mut s.inbox, from, bytes));

/// A signer that waits for the first message of every other.
///
/// It holds a nonce that must answer one challenge only. So it has no encoding, and cannot be
/// cloned:
///
/// ```compile_fail,E0599
/// fn fork(state: gks23::sign::Round1) {
///     let _copy = state.clone();
/// }
/// ```
///
/// or finished twice:
///
/// ```compile_fail,E0382
/// fn answer_twice(state: gks23::sign::Round1, ledger: &mut gks23::MemoryLedger) {
///     let _first = state.finish(ledger);
///     let _second = state.finish(ledger);
/// }
/// ```
pub struct Round1 {
    pub(crate) public: Combiner,
    pub(crate) signer: Box<SignerSecrets>,
}

impl Round1 {
    /// Records the run in the ledger, and gives the state with the message for all other signers.
    /// It refuses a run that is among this share's last 128, and a budget that is spent.
    pub fn new(
        share: &KeyShare,
        request: &Request,
        notary: Arc<dyn Notary>,
        ledger: &mut (impl Ledger + ?Sized),
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<(Self, Vec<u8>), Error> {
        if *share.group() != request.group {
            return Err(Misuse::OtherKey(share.party()).into());
        }
        request.check_signer(share.party())?;
        let ticket = Account::update(share, ledger, |account| account.start(request.run()))?;
        let (signer, offer) = SignerSecrets::draw(share, request, ticket, rng);
        Self::offer(signer, offer, request, notary)
    }

    pub(crate) fn offer(
        mut signer: SignerSecrets,
        offer: Offer,
        request: &Request,
        notary: Arc<dyn Notary>,
    ) -> Result<(Self, Vec<u8>), Error> {
        let (me, mut public) = (signer.share.party(), Combiner::new(request, notary));
        let message = public.log.send(&mut public.inbox, me, |writer| {
            offer.write(writer);
            let x = &signer.witness[..2 * BGV_DEGREE];
            offer.relation(request, me).prove(&[x], &mut signer.coins.draw(), writer);
        })?;
        public.offers.insert(me, offer);
        Ok((Self { public, signer: Box::new(signer) }, message))
    }

    /// Binds the run to its first messages and spends one unit of the budget, in one write to the
    /// ledger that began the run. Only then does it give the next state, with the message for all
    /// other signers. Sending the same bytes again is free.
    pub fn finish(self, ledger: &mut (impl Ledger + ?Sized)) -> Result<(Round2, Vec<u8>), Error> {
        let round2 = self.public.finish()?;
        let (SignerSecrets { share, ticket, .. }, package) = (&*self.signer, &round2.package);
        let (run, view) = (package.request.run(), package.view);
        Account::update(share, ledger, |account| account.answer(*ticket, run, view))?;
        let response = self.signer.respond(&round2.package, &self.signer.pads(&round2.package));
        round2.join(self.signer, response)
    }
}

impl_round!(Round1, [public], |s: &mut Combiner, from, bytes| s.log.admit(
    &mut s.inbox,
    from,
    bytes
));
