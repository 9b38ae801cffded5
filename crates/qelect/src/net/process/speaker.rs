//! What a validator posts: its message in each open step, its timeouts, and its requests.

use std::collections::{BTreeMap, BTreeSet};

use lattice_bft::NodeId;
use lattice_store::MemoryLedger;
use lattice_wire::PartyId;

use super::delivery::Delivery;
use super::notes::MixId;
use super::requests::Proposal;
use super::secrets::{Secrets, dealer_of};
use super::turn::Turn;
use super::waits::Waits;
use crate::election::speak::Speaker as Elector;
use crate::key_audit::judge::judge;
use crate::net::codec::Field;
use crate::net::error::Error;
use crate::net::machine::audit::Disclosure;
use crate::net::machine::election::{Claim, Election};
use crate::net::machine::epoch::Epoch;
use crate::net::machine::step::{Kind, OpenStep, Subject};
use crate::wire::Digest;

pub(in crate::net) struct Speaker {
    pub(in crate::net) secrets: Secrets,
    pub(super) delivery: Delivery,
    pub(super) waits: Waits,
    /// What we have posted or passed on, while it is still called for.
    pub(super) said: BTreeSet<Subject>,
    /// By slot.
    pub(super) payloads: BTreeMap<u64, Digest>,
    /// The contents of our `Import`.
    pub(super) checkpoint: Vec<u8>,
    pub(super) proposal: Proposal,
}

pub(super) enum Speech {
    Post(Vec<u8>),
    /// We have nothing for this step, and nobody need wait for us.
    Pass,
    Later,
}

impl From<Option<Vec<u8>>> for Speech {
    fn from(contents: Option<Vec<u8>>) -> Self {
        contents.map_or(Self::Pass, Self::Post)
    }
}

impl Speaker {
    pub(super) fn speak(&mut self, turn: &mut Turn<'_>) -> Result<(), Error> {
        let (machine, me, last_slot) = (turn.machine, turn.me, turn.settings.last_slot);
        let mut steps = machine.steps();
        steps.retain(|step| !step.subject.is_of_slot() || step.subject.slot <= last_slot);
        self.waits.follow(&steps, turn.now);
        self.delivery.receive(turn)?;
        for step in &steps {
            // A mixer goes on serving those who become active after it has posted.
            let is_due = step.awaits(me) && !self.said.contains(&step.subject);
            if let Some(party) =
                step.terms.members.party(me).filter(|_| is_due || step.subject.kind == Kind::Mix)
            {
                let speech = self.compose(turn, step, party)?;
                if is_due {
                    self.say(turn, step.subject, speech);
                }
            }
        }
        // What we have just said must be pending before we decide that nothing is.
        if turn.actions.transactions.is_empty() {
            for step in &steps {
                let timeout = step.timeout();
                let may_vote =
                    machine.terms.members.party(me).is_some() && !step.tries.has_timed_out(me);
                if may_vote && !self.said.contains(&timeout) && self.waits.is_over(turn, step) {
                    tracing::debug!(step = %step.subject, "timed out");
                    self.say(turn, timeout, Speech::Post(Vec::new()));
                }
            }
        }
        self.request(turn)
    }

    pub(super) fn say(&mut self, turn: &mut Turn<'_>, subject: Subject, speech: Speech) {
        match speech {
            Speech::Post(contents) => turn.actions.transactions.push(subject.with(&contents)),
            Speech::Pass => turn.actions.passes.push(subject),
            Speech::Later => return,
        }
        self.said.insert(subject);
    }

    fn compose(
        &mut self,
        turn: &mut Turn<'_>,
        step: &OpenStep<'_>,
        me: PartyId,
    ) -> Result<Speech, Error> {
        let (machine, Subject { kind, epoch, slot, .. }) = (turn.machine, step.subject);
        Ok(match (kind, machine.epoch(epoch), &machine.dkg) {
            (Kind::Import, ..) => Speech::Post(self.checkpoint.clone()),
            (Kind::Enrol, _, Some(dkg)) => {
                let seed = self.secrets.draw(dkg.number, me)?;
                Speech::Post(dealer_of(dkg.setting.clone(), seed).enrol(seed))
            }
            (Kind::Deal, _, Some(dkg)) => {
                let keys = Vec::from_iter(
                    dkg.enrolled.iter().map(|(&party, it)| (party, it.keys[me.index()])),
                );
                self.secrets.enrolled(dkg).map(|(mut dealer, seed)| dealer.deal(seed, &keys)).into()
            }
            (Kind::Disclose, Some(epoch), _) => self.disclose(epoch)?.map(|it| it.encode()).into(),
            (Kind::Verdict, Some(epoch), _) => self.judge(turn, epoch)?,
            (_, Some(epoch), _) => match epoch.election(slot) {
                Some(election) => self.elect(turn, step, epoch, election)?,
                None => Speech::Later,
            },
            _ => Speech::Later,
        })
    }

    fn elect(
        &mut self,
        turn: &mut Turn<'_>,
        step: &OpenStep<'_>,
        epoch: &Epoch,
        election: &Election,
    ) -> Result<Speech, Error> {
        let (start, slot) = (self.waits.start(turn, step), election.slot());
        let has_payloads = turn.settings.payloads;
        let Some(key) = &self.secrets.part(epoch)?.key else {
            // With payloads a leader may be slow to claim, and passes would name it meanwhile.
            let must_hide = step.subject.kind == Kind::Claim && has_payloads;
            return Ok(if must_hide { Speech::Later } else { Speech::Pass });
        };
        // No slot is laid out twice under one key, so the ledger has nothing to remember.
        let (elector, ledger) =
            (Elector { key, election: &election.progress }, &mut MemoryLedger::new());
        Ok(match step.subject.kind {
            Kind::Mix if election.is_active(key.party()) => {
                let id = self.delivery.make_own(epoch, election, key)?;
                let is_slow = turn.has_come(start + turn.settings.linger());
                let certified = self.delivery.send_own(turn, step, id, election, is_slow)?;
                let is_due = !self.said.contains(&step.subject) && step.awaits(turn.me);
                certified.filter(|_| is_due).map_or(Speech::Later, |it| Speech::Post(it.encode()))
            }
            Kind::Claim if has_payloads && !self.payloads.contains_key(&slot) => Speech::Later,
            Kind::Claim if elector.is_leader() => {
                let message =
                    elector.speak(None, ledger, &mut self.delivery.spool.store(epoch.number))?;
                let payload = self.payloads.get(&slot).copied().filter(|_| has_payloads);
                message.map(|message| Claim::encode(&(payload, message.into()))).into()
            }
            Kind::Claim if has_payloads => {
                self.payloads.remove(&slot);
                Speech::Later
            }
            Kind::Open if turn.has_come(start) => {
                Speech::Post(key.mixing_coin(&epoch.key, slot).to_vec())
            }
            Kind::Decrypt | Kind::Recover if key.has_share_of(&epoch.key) => {
                if election.progress.mixed().has(key.party()) {
                    self.delivery.make_own(epoch, election, key)?;
                }
                if !self.delivery.fetch(turn, epoch, election)? {
                    return Ok(Speech::Later);
                }
                match elector.speak(None, ledger, &mut self.delivery.spool.store(epoch.number)) {
                    // Only more than `f` false receipts can have certified such a round 1.
                    Err(crate::Error::Mismatch(_)) => Speech::Pass,
                    share => share?.into(),
                }
            }
            Kind::Mix | Kind::Open => Speech::Later,
            _ => Speech::Pass,
        })
    }

    /// Answers a request for a large message, which may be our own from before a restart.
    pub(super) fn serve(
        &mut self,
        turn: &mut Turn<'_>,
        to: NodeId,
        id: MixId,
    ) -> Result<(), Error> {
        if let Some(epoch) = turn.machine.epoch(id.epoch)
            && let Some(election) =
                epoch.election(id.slot).filter(|it| it.sources.contains_key(&id.mixer))
            && let Some(key) =
                self.secrets.part(epoch)?.key.as_ref().filter(|key| key.party() == id.mixer)
        {
            self.delivery.make_own(epoch, election, key)?;
        }
        self.delivery.serve(turn, to, id)
    }

    fn disclose(&mut self, epoch: &Epoch) -> Result<Option<Disclosure>, Error> {
        Ok(self.secrets.part(epoch)?.key.as_ref().map(|key| {
            let shares = key.holding.iter().flat_map(|holding| holding.coin_shares.iter().cloned());
            (*key.dealing_coin(epoch.key.id()), shares.collect())
        }))
    }

    fn judge(&mut self, turn: &mut Turn<'_>, epoch: &Epoch) -> Result<Speech, Error> {
        let (key, mut has_all) = (&self.secrets.part(epoch)?.key, true);
        for election in &epoch.disputes {
            if let Some(key) = key.as_ref().filter(|key| election.progress.mixed().has(key.party()))
            {
                self.delivery.make_own(epoch, election, key)?;
            }
            has_all &= self.delivery.fetch(turn, epoch, election)?;
        }
        let Some(audit) = epoch.audit.as_ref().filter(|_| has_all) else {
            return Ok(Speech::Later);
        };
        let disputes =
            Vec::from_iter(epoch.disputes.iter().map(|election| election.progress.clone()));
        let store = &mut self.delivery.spool.store(epoch.number);
        match judge(&epoch.key, &audit.coins(&epoch.key), &disputes, store) {
            Err(crate::Error::Unavailable { .. } | crate::Error::Mismatch(_)) => Ok(Speech::Pass),
            blamed => Ok(Speech::Post(blamed?.encode())),
        }
    }
}
