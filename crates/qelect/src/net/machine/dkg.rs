//! One attempt at a key in the log, from Enrol until the trial can begin.

use std::collections::BTreeMap;

use lattice_bft::{ChainId, NodeId};
use lattice_core::ring::{Ntt, Poly};
use lattice_net::Bytes;
use lattice_wire::{PartyId, RunId};

use super::election::Election;
use super::epoch::{Epoch, SealedDigests};
use super::lane::Lane;
use super::step::{Awaited, Kind, Now, OpenStep, Tries};
use crate::dkg::messages::{Deal, Enrolment};
use crate::dkg::sealed::{SealingKey, sealed_digest};
use crate::dkg::{register, trial};
use crate::keys::dealing::{Commitment, Setting};
use crate::keys::ticket::Ticket;
use crate::net::codec::fields;
use crate::net::event::Reason;
use crate::net::terms::Terms;
use crate::params::RINGS;
use crate::wire::hash;
use crate::{PublicKey, Step};

#[derive(Clone)]
pub(in crate::net) struct Dkg {
    /// The epoch that it would begin.
    pub(in crate::net) number: u64,
    pub(in crate::net) reason: Reason,
    pub(in crate::net) terms: Terms,
    pub(in crate::net) setting: Setting,
    /// Enrol, and then Deal.
    pub(super) kind: Kind,
    /// None while Deal waits for the elections under way.
    pub(super) tries: Option<Tries>,
    pub(in crate::net) enrolled: BTreeMap<PartyId, Enrolled>,
    /// Of the dealers' pieces of the key.
    sum: Poly<Ntt>,
    pub(super) sealed: SealedDigests,
}

fields!(Dkg: number, reason, terms, setting, kind, tries, enrolled, sum, sealed);

#[derive(Clone)]
pub(in crate::net) struct Enrolled {
    pub(in crate::net) commitment: Commitment,
    tickets: Vec<Ticket>,
    /// By dealer.
    pub(in crate::net) keys: Vec<SealingKey>,
}

fields!(Enrolled: commitment, tickets, keys);

/// A sealed share from a block. The state keeps only its digest, so its holder must store it.
pub(in crate::net) struct SealedShare {
    pub(in crate::net) epoch: u64,
    pub(in crate::net) dealer: PartyId,
    pub(in crate::net) holder: NodeId,
    pub(in crate::net) bytes: Bytes,
}

impl Dkg {
    pub(super) fn new(chain: ChainId, number: u64, reason: Reason, terms: Terms, now: Now) -> Self {
        let run = hash("qelect v2 epoch").field(chain.as_bytes()).number(number).digest();
        Self {
            setting: Setting::new(
                terms.committee,
                &terms.members.digest(),
                &RunId::from_bytes(run),
            ),
            number,
            reason,
            terms,
            kind: Kind::Enrol,
            tries: Some(Tries::new(now)),
            enrolled: BTreeMap::new(),
            sum: Poly::zero(&RINGS.wide),
            sealed: BTreeMap::new(),
        }
    }

    pub(super) fn step(&self, unblamed: &[PartyId]) -> Option<OpenStep<'_>> {
        let is_awaited = |party: &PartyId| match self.kind {
            Kind::Enrol => !self.enrolled.contains_key(party),
            _ => self.enrolled.contains_key(party) && !self.sealed.contains_key(party),
        };
        let (name, awaited) = (
            (self.kind, self.number, Step::KEY_GENERATION),
            Awaited::all(unblamed.iter().copied().filter(is_awaited)),
        );
        Some(OpenStep::new(name, &self.terms, self.tries.as_ref()?, awaited))
    }

    fn read_deal<'a>(&self, dealer: PartyId, contents: &'a [u8]) -> Option<Deal<'a>> {
        let commitment = &self.enrolled.get(&dealer)?.commitment;
        Deal::parse(&self.setting, (dealer, commitment), self.enrolled.len(), contents).ok()
    }

    pub(super) fn verify(&self, author: PartyId, contents: &[u8]) -> bool {
        match self.kind {
            Kind::Enrol => Enrolment::parse(&self.setting, contents).is_ok(),
            _ => self.read_deal(author, contents).is_some(),
        }
    }

    pub(super) fn hear(
        &mut self,
        author: PartyId,
        contents: Bytes,
        shares: &mut Vec<SealedShare>,
    ) -> Option<()> {
        if self.kind == Kind::Enrol {
            let Enrolment { commitment, tickets, keys } =
                Enrolment::parse(&self.setting, &contents).ok()?;
            self.enrolled.insert(author, Enrolled { commitment, tickets, keys: keys.to_vec() });
            return Some(());
        }
        let (deal, epoch, dealer) = (self.read_deal(author, &contents)?, self.number, author);
        self.sum += &deal.piece;
        let digests = self.sealed.entry(dealer).or_default();
        for ((&holder, enrolled), sealed) in self.enrolled.iter().zip(deal.sealed) {
            digests.insert(holder, sealed_digest(&enrolled.keys[dealer.index()], sealed));
            let (holder, bytes) = (self.terms.id(holder), contents.slice_ref(sealed));
            shares.push(SealedShare { epoch, dealer, holder, bytes });
        }
        Some(())
    }

    /// The epoch in its trial. Those who dealt are the holders.
    pub(super) fn into_trial(self, unblamed: &[PartyId]) -> Epoch {
        let Self { number, reason, terms, setting, enrolled, sum, sealed, .. } = self;
        let committee = terms.committee;
        let dealers = sealed.keys().map(|dealer| (*dealer, enrolled[dealer].commitment));
        let key = PublicKey::new(committee, setting.key_id, dealers.collect(), sum);
        let mut tickets = vec![vec![None; committee.parties().into()]; committee.lanes().into()];
        for (&party, enrolled) in &enrolled {
            register(&mut tickets, party, &enrolled.tickets, &key);
        }
        let stake = |j: PartyId| if unblamed.contains(&j) { terms.stakes[j.index()] } else { 0 };
        Epoch {
            stakes: committee.members().map(stake).collect(),
            seeds: enrolled.keys().map(|&party| (party, number)).collect(),
            lanes: tickets.into_iter().map(Lane::new).collect(),
            elections: [Election::new(trial(&key), key.first_beacon(), |_| false)].into(),
            disputes: Vec::new(),
            audit: None,
            retired: None,
            spent: 0,
            misses: BTreeMap::new(),
            number,
            reason,
            terms,
            key,
            sealed,
        }
    }
}
