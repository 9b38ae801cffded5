//! Recovery of an absent mixer, as in ElectionGuard: each mixer deals its seeds to the others.
//!
//! A `deal` holds, for each other mixer in order, that holder's shares under its escrow key, and
//! then a commitment to each share.

mod shamir;

use lattice_core::SecretVec;
use lattice_wire::merkle::Hash;
pub(crate) use shamir::recover;

use crate::onion::{Layer, LayerKey, PublicKey, SecretKey, h};
use crate::params::{OnionShape, Seed};
use crate::{Error, Fingerprint, Party, Secret};

/// The number of the layer around shares, which no onion has.
const ESCROW: u16 = u16::MAX;

/// One mixer's deal in one election.
#[derive(Clone, Copy)]
pub(crate) struct Dealing {
    pub(crate) election: Fingerprint,
    pub(crate) shape: OnionShape,
    pub(crate) dealer: Party,
}

impl Dealing {
    pub(crate) fn len(&self) -> usize {
        (self.shape.steps() - 1) * self.part_len()
    }

    /// `seeds` are in the order of their numbers.
    pub(crate) fn deal(
        &self,
        seeds: &[&Secret],
        threshold: u8,
        escrow_key: impl Fn(Party) -> Result<PublicKey, Error>,
    ) -> Result<Vec<u8>, Error> {
        let mut deal = Vec::with_capacity(self.len());
        for holder in self.holders() {
            let number = self.number(holder);
            let shares: Vec<_> = seeds
                .iter()
                .map(|seed| shamir::share(self.election, seed, threshold, number))
                .collect();
            let mut plaintext = SecretVec::<u8>::zeroed(32 * shares.len());
            plaintext
                .chunks_mut(32)
                .zip(&shares)
                .for_each(|(to, share)| to.copy_from_slice(share.expose()));
            let (number, mut fields) = (number.to_le_bytes(), vec![&self.election.as_bytes()[..]]);
            fields.extend(seeds.iter().map(|seed| &seed.expose()[..]).chain([&number[..]]));
            let layer = Layer::new(self.election, ESCROW, vec![escrow_key(holder)?])?;
            deal.extend(layer.seal_one(
                Secret::derive("deal", &fields),
                &self.pair(holder),
                &plaintext,
            ));
            for (share, seed) in shares.iter().zip(Seed::ALL) {
                deal.extend(self.commitment(holder, seed, share));
            }
        }
        Ok(deal)
    }

    /// The holder's shares, if they open and are the ones that the dealer committed to.
    pub(crate) fn open(
        &self,
        deal: &[u8],
        holder: Party,
        escrow: SecretKey,
    ) -> Option<Vec<Secret>> {
        let mut sealed = SecretVec::<u8>::zeroed(self.sealed_len());
        sealed.copy_from_slice(self.part(deal, holder)?.0);
        let (key, mut shares) = (LayerKey::new(self.election, ESCROW, vec![escrow]).ok()?, None);
        key.open(
            &mut [&mut sealed],
            |_| self.pair(holder),
            |_, _, plaintext| {
                shares = Some(Vec::from_iter(
                    plaintext.as_chunks().0.iter().copied().map(Secret::from_array),
                ));
            },
        );

        shares.filter(|shares| {
            shares
                .iter()
                .zip(Seed::ALL)
                .all(|(share, seed)| self.commits_to(deal, holder, seed, share))
        })
    }

    pub(crate) fn commits_to(
        &self,
        deal: &[u8],
        holder: Party,
        seed: Seed,
        share: &Secret,
    ) -> bool {
        let stated = self.part(deal, holder).and_then(|(_, hashes)| hashes.get(seed as usize));
        stated == Some(&self.commitment(holder, seed, share))
    }

    fn holders(&self) -> impl Iterator<Item = Party> {
        self.shape.mixers().filter(|&mixer| mixer != self.dealer)
    }

    fn part<'a>(&self, deal: &'a [u8], holder: Party) -> Option<(&'a [u8], &'a [Hash])> {
        let at = self.holders().position(|it| it == holder)?;
        let (sealed, hashes) =
            deal.chunks_exact(self.part_len()).nth(at)?.split_at(self.sealed_len());
        Some((sealed, hashes.as_chunks().0))
    }

    fn shares_len(&self) -> usize {
        32 * Seed::of(self.dealer.role).len()
    }

    fn sealed_len(&self) -> usize {
        self.shape.suite.overhead(1) + self.shares_len()
    }

    fn part_len(&self) -> usize {
        self.sealed_len() + self.shares_len()
    }

    fn number(&self, mixer: Party) -> u16 {
        self.shape.step_of(mixer) as u16
    }

    fn pair(&self, holder: Party) -> Vec<u8> {
        [self.dealer, holder].map(|it| self.number(it).to_le_bytes()).concat()
    }

    fn commitment(&self, holder: Party, seed: Seed, share: &Secret) -> Hash {
        h("share", &[self.election.as_bytes(), &self.pair(holder), &[seed as u8], share.expose()])
    }
}
