//! A mixer's part in recovery: it deals its seeds, and publishes its shares of an absent one's.

use std::io::Write;

use super::Official;
use super::journal::Noted;
use crate::audit::Evidence;
use crate::board::log::KeyUse;
use crate::board::record::{Body, Share};
use crate::onion::SecretKey;
use crate::params::Seed;
use crate::recovery::Dealing;
use crate::storage::Archive;
use crate::{Error, Misuse, Party, Record, RecordId, RecordType, Role, Secret};

/// A share that the log, the ledger and the clock allow.
pub(super) struct ShareDue {
    pub(super) summons: RecordId,
    /// The dealer's missing record.
    kind: RecordType,
    /// `None` once this holder has posted all that the record needs.
    pub(super) seed: Option<Seed>,
}

impl Official {
    pub(crate) fn escrow(
        &mut self,
        secret: &Secret,
        archive: &dyn Archive,
    ) -> Result<Record, Error> {
        let party = self.begin(RecordType::Escrow, archive)?;
        let key = SecretKey::from_secret(self.view.log.shape().suite, secret).public_key();
        self.sign(party, &Body::Escrow(key.to_raw()))
    }

    /// `seeds` are in the order of their numbers.
    pub(crate) fn deal(
        &mut self,
        seeds: &[Secret],
        archive: &dyn Archive,
    ) -> Result<Record, Error> {
        let dealer = self.begin(RecordType::Deal, archive)?;
        // Shares of a wrong seed would get this dealer blamed.
        for (seed, key_use) in seeds.iter().zip([KeyUse::Mixing, KeyUse::Repetition, KeyUse::Gate])
        {
            self.own_key(dealer, key_use, seed)?;
        }
        let log = &self.view.log;
        let dealing = Dealing { election: log.fingerprint()?, shape: log.shape(), dealer };
        let (seeds, threshold) = (Vec::from_iter(seeds), log.manifest().terms().recovery);
        let deal =
            dealing.deal(&seeds, threshold, |holder| log.public_key(holder, KeyUse::Escrow))?;
        self.sign(dealer, &Body::Deal(deal))
    }

    /// Gives no record if a summons stands already.
    pub(crate) fn summon(
        &mut self,
        dealer: Party,
        archive: &dyn Archive,
    ) -> Result<Option<Record>, Error> {
        let party = self.begin_recovery(RecordType::Summons, dealer, archive)?;
        let log = &self.view.log;
        log.missing(dealer).ok_or(Misuse::NotMissing(dealer))?;
        let body = Body::Summons(log.shape().step_of(dealer) as u16);
        log.summons(dealer).is_none().then(|| self.sign(party, &body)).transpose()
    }

    /// Gives the next share that the dealer's missing record needs, or none if all are posted.
    pub(crate) fn share(
        &mut self,
        escrow: &Secret,
        (dealer, confirmation): (Party, [u8; 32]),
        shown: &Evidence,
        archive: &dyn Archive,
        now: u64,
    ) -> Result<Option<Record>, Error> {
        self.weigh(archive, shown)?;
        let party = self.begin_recovery(RecordType::Share, dealer, archive)?;
        self.heed_answer(dealer, shown)?;
        let ShareDue { summons, kind, seed } = self.share_due(party, dealer, shown, now)?;
        let Some(seed) = seed else { return Ok(None) };
        if self.view.log.manifest().officials().key_of(dealer).map(|key| key.digest())
            != Some(confirmation)
        {
            return Err(Misuse::NotConfirmed(dealer).into());
        }
        self.journal.note(summons, Noted::Confirmed(kind))?;
        self.check_as_dealer(dealer, kind, shown, archive, now)?;
        let value = self.shares_of(party, dealer, escrow)?.swap_remove(seed as usize);
        let log = &self.view.log;
        let step = log.shape().step_of(dealer) as u16;
        self.journal.pin_share(step, kind, &log.parent(kind, dealer))?;
        self.sign(party, &Body::Share(Share { dealer: step, seed, value })).map(Some)
    }

    /// Runs a recovered mixer's step. Gives no record if that step has its list.
    pub(crate) fn proxy(
        &mut self,
        dealer: Party,
        archive: &dyn Archive,
        list: &mut dyn Write,
    ) -> Result<Option<Record>, Error> {
        let party = self.begin_recovery(RecordType::Proxy, dealer, archive)?;
        self.require_cosigned_close(party)?;
        let log = &self.view.log;
        if log.is_filled(RecordType::List, dealer) {
            return Ok(None);
        }
        let (seed, _) = log.seed(dealer, Seed::Mixing).ok_or(Misuse::NotRecovered(dealer))?;
        let outcome = self.run_step(dealer, seed, archive, list)?;
        self.sign(party, &Body::Proxy(log.shape().step_of(dealer) as u16, outcome)).map(Some)
    }

    /// This holder's shares of each seed of the dealer.
    pub(super) fn shares_of(
        &self,
        holder: Party,
        dealer: Party,
        escrow: &Secret,
    ) -> Result<Vec<Secret>, Error> {
        let (key, log) = (self.own_key(holder, KeyUse::Escrow, escrow)?, &self.view.log);
        let (dealing, deal) = log.deal(dealer).ok_or_else(|| log.not_ready())?;
        let unsound = || {
            Error::damaged(
                format_args!("the `deal` of {dealer}"),
                format_args!("the shares for {holder} are not the ones that it commits to"),
            )
        };
        dealing.open(deal, holder, key).ok_or_else(unsound)
    }

    fn begin_recovery(
        &mut self,
        kind: RecordType,
        dealer: Party,
        archive: &dyn Archive,
    ) -> Result<Party, Error> {
        let party = self.follow(archive)?;
        self.require_active()?;
        self.view.check_form()?;
        let log = &self.view.log;
        if !log.manifest().terms().lets(party.role, kind) {
            return Err(Misuse::NotItsStep { party, record: Some(kind) }.into());
        } else if dealer == party || !log.shape().mixers().any(|mixer| mixer == dealer) {
            return Err(Misuse::NotADealer(dealer).into());
        }
        Ok(party)
    }

    /// A dealer who has signed its record is not absent, whatever the board says.
    fn heed_answer(&mut self, dealer: Party, shown: &Evidence) -> Result<(), Error> {
        let log = &self.view.log;
        let is_answer =
            |it: &Record| it.author() == dealer && Some(it.record_type()) == log.missing(dealer);
        match log.summons(dealer) {
            Some(summons) if shown.signed_records(log).any(is_answer) => {
                self.journal.note(summons.id, Noted::Answered)
            }
            _ => Ok(()),
        }
    }

    /// The conditions on a share that need neither a person nor a file.
    pub(super) fn share_due(
        &mut self,
        holder: Party,
        dealer: Party,
        shown: &Evidence,
        now: u64,
    ) -> Result<ShareDue, Error> {
        let (log, journal) = (&self.view.log, &mut self.journal);
        let (shape, grace) = (log.shape(), u64::from(log.manifest().terms().grace));
        let kind = log.missing(dealer).ok_or(Misuse::NotMissing(dealer))?;
        let summons = log.summons(dealer).ok_or(Misuse::NotSummoned(dealer))?.id;
        if journal.has_noted(summons, Noted::Answered)? {
            return Err(Misuse::Withheld(dealer, kind).into());
        }
        // A clock that shows a time before the close is wrong, and would cut the grace short.
        if let Some(closes) = log.manifest().terms().closes_at.filter(|&closes| now < closes) {
            return Err(Misuse::ClosedEarly { now, closes }.into());
        }
        if let seconds @ 1.. = grace.saturating_sub(now - journal.first_seen(summons, now)?) {
            return Err(Misuse::InGrace { dealer, seconds }.into());
        }
        let (public, own) = (shown.shared_dealers(log), journal.shared()?);
        let is_shared = |&mixer: &Party| {
            mixer == dealer
                || public.contains(&mixer)
                || own.contains(&(shape.step_of(mixer) as u16))
        };
        if !log.may_share(&Vec::from_iter(shape.mixers().filter(is_shared))) {
            return Err(Misuse::TooManyDealers(dealer).into());
        }
        // An auditor who is there may be holding back for a reason that only it knows.
        if kind == RecordType::Release
            && log.due().iter().any(|&(_, auditor)| log.summons(auditor).is_none())
        {
            return Err(log.not_ready());
        }
        let is_posted = |seed| {
            log.shares().any(|(post, share)| {
                (post.header.author, shape.try_mixer(share.dealer), share.seed)
                    == (holder, Some(dealer), seed)
            })
        };
        let seed = log.missing_seeds(kind, dealer).into_iter().find(|&seed| !is_posted(seed));
        Ok(ShareDue { summons, kind, seed })
    }

    /// What the dealer would check before it posted this record.
    fn check_as_dealer(
        &mut self,
        dealer: Party,
        kind: RecordType,
        shown: &Evidence,
        archive: &dyn Archive,
        now: u64,
    ) -> Result<(), Error> {
        if dealer.role == Role::Auditor {
            self.view.log.require_whole()?;
        }
        self.accept_close(now)?;
        match kind {
            RecordType::Open => self.view.check_last_list(archive),
            RecordType::Release => self.audit_mix(shown, archive),
            // A published seed opens any input, so it is for whoever runs the step to check that.
            _ => Ok(()),
        }
    }

    /// Rules 4 to 6, also against complaints.
    pub(super) fn audit_mix(
        &mut self,
        shown: &Evidence,
        archive: &dyn Archive,
    ) -> Result<(), Error> {
        self.view.check_mixing(archive)?;
        let groundless = self.view.check_complaints(&shown.complaints, archive);
        self.suspend_on_proof(groundless, [])
    }
}
