//! Distributed key generation (DKG): every party deals, the key is the sum, and a trial tests it.

pub(crate) mod dealer;
pub(crate) mod messages;
mod rounds;
pub(crate) mod sealed;

use lattice_core::rand_core::CryptoRng;
use lattice_core::random_seed;
use lattice_core::ring::Poly;
use lattice_store::Ledger;
use lattice_wire::{Abort, PartyId, RunId};

use self::dealer::Dealer;
use self::messages::{Deal, Enrolment};
use self::rounds::{DEAL, ENROL, Rounds};
use self::sealed::Complaint;
use crate::election::Progress;
use crate::election::layout::SlotLayout;
use crate::election::speak::Speaker;
use crate::keys::dealing::Setting;
use crate::keys::ticket::{Registered, Ticket, Tickets};
use crate::params::RINGS;
use crate::{
    Committee, Error, Fault, KeyAudit, Mismatch, Outgoing, Protocol, PublicKey, SecretKey, State,
    Step, Store, Validator, Verdict,
};

/// An election among blank tickets. Its audit tests the key, and its coins are the first beacon.
pub(crate) fn trial(key: &PublicKey) -> Progress {
    let blank = Registered { ticket: Ticket::new(&Poly::zero(&RINGS.ticket)), origin: *key.id() };
    let parties = key.committee().parties().into();
    let (stakes, tickets) = (vec![1; parties], vec![Some(blank); parties]);
    let layout = SlotLayout::new(key, Step::KEY_GENERATION, &key.first_beacon(), &stakes, tickets);
    Progress::new(key.clone(), layout.expect("each party has a stake and a ticket"))
}

/// Puts the tickets that a party enrolled for `key` into their lanes.
pub(crate) fn register(lanes: &mut [Tickets], party: PartyId, tickets: &[Ticket], key: &PublicKey) {
    for (lane, ticket) in lanes.iter_mut().zip(tickets) {
        lane[party.index()] = Some(Registered { ticket: ticket.clone(), origin: *key.id() });
    }
}

/// One party's side of making a key and the first tickets. Drive it as a [`Protocol`].
///
/// Shares travel sealed in the broadcasts, so no channel need be private, and a party that is late
/// gives nothing away. Those who are silent are left out of the key, and at least a threshold must
/// remain. The [`Validator`] comes only after a trial election has passed its audit.
///
/// It has no stored form. After [`Error::Aborted`] or a crash of many parties, start again with a
/// new [`RunId`], and keep the messages of whoever was blamed out of the store.
#[doc(alias("DKG", "keygen"))]
pub struct KeyGeneration {
    /// Given up with the output.
    pub(crate) key: Option<SecretKey>,
    /// By lane. Those of an earlier key at first.
    tickets: Vec<Tickets>,
    pub(crate) rounds: Box<Rounds>,
    step: Step,
    stage: DkgStage,
}

enum DkgStage {
    Enrol,
    Deal,
    Trial(Box<Progress>),
    /// The trial was void.
    Audit(Box<KeyAudit>),
    Ended,
}

impl KeyGeneration {
    /// All parties give the same committee, the same digest of who they are (`roster`), and the
    /// same `run`, which no key has had before.
    pub fn new(
        committee: Committee,
        roster: &[u8],
        run: RunId,
        me: PartyId,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Self, Error> {
        committee.check_member(me)?;
        let dealer = Dealer::new(Setting::new(committee, roster, &run), me, random_seed(rng));
        Ok(Self {
            key: Some(SecretKey::without_share(me, rng)),
            tickets: vec![vec![None; committee.parties().into()]; committee.lanes().into()],
            rounds: Box::new(Rounds::new(dealer)),
            step: ENROL,
            stage: DkgStage::Enrol,
        })
    }

    /// Lets parties that miss this key generation keep their tickets from an earlier key.
    ///
    /// All must pass the same state, before the first step. The absent parties then go on with
    /// their old secret keys.
    pub fn keeping_tickets_of(mut self, earlier: &State) -> Result<Self, Error> {
        let tickets = earlier.latest_tickets();
        if !matches!(self.stage, DkgStage::Enrol) {
            return Err(Mismatch::AlreadyStarted.into());
        }
        // The absent would mix again with coins that they have opened.
        if self.rounds.dealer.setting.key_id == *earlier.key().id() {
            return Err(Mismatch::SameRun.into());
        }
        if (tickets.len(), tickets[0].len()) != (self.tickets.len(), self.tickets[0].len()) {
            return Err(Mismatch::OtherSizes.into());
        }
        self.tickets = tickets;
        Ok(self)
    }

    fn close_step(&mut self, store: &mut dyn Store) -> Result<Option<Validator>, Error> {
        match (&mut self.stage, &mut self.key) {
            (DkgStage::Enrol, Some(key)) => {
                self.rounds.hear_enrolments(key.party(), store)?;
                (self.step, self.stage) = (DEAL, DkgStage::Deal);
            }
            (DkgStage::Deal, Some(key)) => {
                let joint = self.rounds.hear_deals(key, store)?;
                for (party, enrolled) in &self.rounds.enrolled {
                    register(&mut self.tickets, *party, &enrolled.tickets, &joint);
                }
                let trial = Box::new(trial(&joint));
                (self.step, self.stage) = (trial.step(), DkgStage::Trial(trial));
            }
            (DkgStage::Trial(trial), _) => {
                let blamed = self.rounds.hear_complaints(&trial.key, self.step, store)?;
                if !blamed.is_empty() {
                    return Err(cheated(blamed));
                }
                trial.deadline(store)?;
                self.step = trial.step();
                if trial.end.is_some() {
                    let trial = Progress::clone(trial);
                    return self.end_trial(trial);
                }
            }
            (DkgStage::Audit(audit), _) => match audit.deadline(store)? {
                Some(blamed) => return Err(cheated(blamed)),
                None => self.step = audit.step(),
            },
            _ => return Err(Error::Ended),
        }
        Ok(None)
    }

    fn end_trial(&mut self, trial: Progress) -> Result<Option<Validator>, Error> {
        let (key, end) = (self.key.take().ok_or(Error::Ended)?, trial.end.clone());
        let end = end.ok_or(Error::Ended)?;
        match end.verdict {
            Verdict::Final(_) => {
                self.stage = DkgStage::Ended;
                let state = State::new(trial.key, end.beacon, std::mem::take(&mut self.tickets));
                Validator::new(key, state).map(Some)
            }
            Verdict::Void { blamed, needs_key_audit: false } => Err(cheated(blamed)),
            Verdict::Void { .. } => {
                let (joint, next) = (trial.key.clone(), trial.step());
                let audit = KeyAudit::new(&key, &joint, vec![trial]).in_place_of(next);
                (self.step, self.stage) = (audit.step(), DkgStage::Audit(Box::new(audit)));
                Ok(None)
            }
        }
    }
}

fn cheated(culprits: Vec<(PartyId, Fault)>) -> Error {
    Abort::Cheated { step: "the trial election".to_owned(), culprits }.into()
}

impl Protocol for KeyGeneration {
    type Output = Validator;

    fn step(&self) -> Step {
        self.step
    }

    fn max_message_len(&self) -> usize {
        match &self.stage {
            DkgStage::Enrol => {
                Enrolment::ENVELOPE.len(Enrolment::body_len(&self.rounds.dealer.setting.committee))
            }
            DkgStage::Deal => Deal::ENVELOPE.len(Deal::body_len(self.rounds.enrolled.len())),
            DkgStage::Trial(trial) => trial.max_message_len().max(Complaint::MESSAGE_LEN),
            DkgStage::Audit(audit) => audit.max_message_len(),
            DkgStage::Ended => 0,
        }
    }

    fn outgoing(
        &mut self,
        ledger: &mut dyn Ledger,
        store: &mut dyn Store,
    ) -> Result<Outgoing, Error> {
        match (&mut self.stage, &self.key) {
            (DkgStage::Enrol, Some(key)) => Ok(Outgoing::Broadcast(self.rounds.dealer.enrol(key))),
            (DkgStage::Deal, Some(key)) => Ok(self.rounds.deal(key).into()),
            (DkgStage::Trial(election), Some(key)) => match &self.rounds.complaint {
                Some(complaint) => Ok(Outgoing::Broadcast(complaint.clone())),
                None => Ok(Speaker { key, election }.speak(None, ledger, store)?.into()),
            },
            (DkgStage::Audit(audit), _) => audit.outgoing(ledger, store),
            _ => Err(Error::Ended),
        }
    }

    fn deadline(&mut self, store: &mut dyn Store) -> Result<Option<Validator>, Error> {
        let closed = self.close_step(store);
        if let Err(Error::Aborted(_)) = closed {
            self.stage = DkgStage::Ended;
        }
        closed
    }
}

lattice_core::redacted_debug!(KeyGeneration, |generation| { step: generation.step });
