//! The DKG's two steps over a [`Store`], and the complaints that can follow them.

use lattice_core::ring::Poly;
use lattice_wire::PartyId;

use super::dealer::Dealer;
use super::messages::{Deal, Enrolment};
use super::sealed::{Complaint, SealingKey, sealed_digest};
use crate::keys::dealing::Commitment;
use crate::keys::ticket::Ticket;
use crate::params::RINGS;
use crate::wire::find;
use crate::{Error, Fault, Phase, PublicKey, SecretKey, Step, Store};

pub(super) const ENROL: Step = Step { slot: Step::KEY_GENERATION, number: 0, phase: Phase::Enrol };
pub(super) const DEAL: Step = Step { slot: Step::KEY_GENERATION, number: 1, phase: Phase::Deal };

/// Each step reads all that it needs before it changes anything, so an error leaves it open.
pub(crate) struct Rounds {
    pub(crate) dealer: Dealer,
    pub(super) enrolled: Vec<(PartyId, Enrolled)>,
    /// What we send in place of each message of the trial.
    pub(super) complaint: Option<Vec<u8>>,
}

pub(super) struct Enrolled {
    commitment: Commitment,
    pub(super) tickets: Vec<Ticket>,
    /// The one that it made for us. The others stay in the store.
    key: SealingKey,
}

impl Rounds {
    pub(super) fn new(dealer: Dealer) -> Self {
        Self { dealer, enrolled: Vec::new(), complaint: None }
    }

    pub(super) fn hear_enrolments(
        &mut self,
        me: PartyId,
        store: &mut dyn Store,
    ) -> Result<(), Error> {
        let setting = &self.dealer.setting;
        self.enrolled = store.gather(ENROL, &setting.committee, |_, message| {
            let Enrolment { commitment, tickets, keys } =
                Enrolment::parse(setting, message).ok()?;
            Some(Enrolled { commitment, tickets, key: keys[me.index()] })
        })?;
        self.require_threshold(ENROL, &self.enrolled)
    }

    fn position(&self, party: PartyId) -> Option<usize> {
        self.enrolled.binary_search_by_key(&party, |(party, _)| *party).ok()
    }

    pub(super) fn deal(&mut self, key: &SecretKey) -> Option<Vec<u8>> {
        self.position(key.party())?;
        let keys = Vec::from_iter(self.enrolled.iter().map(|(party, entry)| (*party, entry.key)));
        Some(self.dealer.deal(key, &keys))
    }

    fn read_deal<'a>(&self, dealer: PartyId, message: &'a [u8]) -> Option<(Commitment, Deal<'a>)> {
        let (setting, commitment) =
            (&self.dealer.setting, find(&self.enrolled, dealer)?.commitment);
        let deal = Deal::parse(setting, (dealer, &commitment), self.enrolled.len(), message);
        Some((commitment, deal.ok()?))
    }

    /// Gives the joint key, and puts our part of it into `key` if we dealt.
    pub(super) fn hear_deals(
        &mut self,
        key: &mut SecretKey,
        store: &mut dyn Store,
    ) -> Result<PublicKey, Error> {
        let (setting, ours) = (&self.dealer.setting, self.position(key.party()));
        let (mut sum, mut receiver) = (Poly::zero(&RINGS.wide), self.dealer.receiver(key));
        let dealers = store.gather(DEAL, &setting.committee, |dealer, message| {
            let (commitment, deal) = self.read_deal(dealer, message)?;
            sum += &deal.piece;
            ours.inspect(|&ours| receiver.open(dealer, &commitment, &deal.sealed[ours]));
            Some(commitment)
        })?;
        self.require_threshold(DEAL, &dealers)?;
        let joint = PublicKey::new(setting.committee, setting.key_id, dealers, sum);
        match receiver.finish() {
            Ok(holding) => key.holding = joint.is_holder(key.party()).then_some(holding),
            Err(complaint) => self.complaint = Some(complaint),
        }
        Ok(joint)
    }

    fn require_threshold<T>(&self, step: Step, present: &[(PartyId, T)]) -> Result<(), Error> {
        let committee = &self.dealer.setting.committee;
        if present.len() >= committee.threshold().into() {
            return Ok(());
        }
        let absent = committee.members().filter(|&party| find(present, party).is_none());
        Err(Error::missing(step, absent.collect()))
    }

    /// The holders of `key` whom the complaints of this step prove wrong.
    pub(super) fn hear_complaints(
        &self,
        key: &PublicKey,
        step: Step,
        store: &mut dyn Store,
    ) -> Result<Vec<(PartyId, Fault)>, Error> {
        let setting = &self.dealer.setting;
        let complaints = store.gather(step, &setting.committee, |holder, message| {
            let dealer = Complaint::parse(setting, message).ok()?.dealer;
            key.is_holder(dealer).then_some((dealer, self.position(holder)?, message.to_vec()))
        })?;
        let mut blamed = Vec::new();
        for (holder, (dealer, position, message)) in complaints {
            let enrolment = store.fetch(ENROL, holder)?;
            let sealing_key = Enrolment::parse(setting, &enrolment)
                .map_err(|_| Error::Unavailable { step: ENROL, sender: holder })?
                .keys[dealer.index()];
            let deal = store.fetch(DEAL, dealer)?;
            let (commitment, deal) = (self.read_deal(dealer, &deal))
                .ok_or(Error::Unavailable { step: DEAL, sender: dealer })?;
            let posted = sealed_digest(&sealing_key, &deal.sealed[position]);
            let is_founded =
                |it: Complaint<'_>| it.is_founded(setting, holder, &commitment, &posted);
            if Complaint::parse(setting, &message).is_ok_and(is_founded) {
                blamed.push((dealer, Fault::WrongDealing));
            }
        }
        blamed.sort_unstable();
        blamed.dedup();
        Ok(blamed)
    }
}
