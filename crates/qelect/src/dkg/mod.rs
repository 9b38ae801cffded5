//! Distributed key generation (DKG): every party deals, the key is the sum, and a trial tests it.

mod rounds;

use lattice_core::rand_core::CryptoRng;
use lattice_core::random_seed;
use lattice_core::ring::Poly;
use lattice_store::Ledger;
use lattice_wire::{Abort, Message, PartyId, RunId};

use self::rounds::Rounds;
use crate::election::Progress;
use crate::election::layout::SlotLayout;
use crate::election::speak::Speaker;
use crate::keys::dealing::Setting;
use crate::keys::ticket::{Registered, Ticket, Tickets};
use crate::params::{DKG_PHASES, RINGS};
use crate::wire::{Digest, Envelope, find, hash};
use crate::{
    Committee, Error, Fault, KeyAudit, Mismatch, Outgoing, Phase, Protocol, PublicKey, SecretKey,
    State, Step, Store, Validator, Verdict,
};

const CONFIRMATION: Envelope = Envelope::new("qelect confirmation");

fn step_of(phase: Phase) -> Step {
    let number =
        DKG_PHASES.iter().position(|&each| each == phase).expect("a step before the trial");
    Step { slot: Step::KEY_GENERATION, number: number as u32, phase }
}

/// An election among blank tickets. Its audit tests the key, and its coins are the first beacon.
pub(crate) fn trial(key: &PublicKey) -> Progress {
    let blank = Registered { ticket: Ticket::new(&Poly::zero(&RINGS.ticket)), origin: *key.id() };
    let parties = key.committee().parties().into();
    let (stakes, tickets) = (vec![1; parties], vec![Some(blank); parties]);
    let layout = SlotLayout::new(key, Step::KEY_GENERATION, &key.first_beacon(), &stakes, tickets);
    Progress::new(key.clone(), layout.expect("each party has a stake and a ticket"))
}

/// One party's side of making a key and the first tickets. Drive it as a [`Protocol`].
///
/// Parties that are silent or caught out before the confirmation are left out of the key, and at
/// least a threshold must remain. The [`Validator`] comes only after all who remain have confirmed
/// one transcript, and a trial election has passed its audit.
///
/// It has no stored form. After [`Error::Aborted`], [`Error::Disagreement`] or a crash of many
/// parties, start again with a new [`RunId`].
#[doc(alias("DKG", "keygen"))]
pub struct KeyGeneration {
    /// Given up with the output.
    pub(crate) key: Option<SecretKey>,
    /// By lane. Those of an earlier key at first.
    tickets: Vec<Tickets>,
    step: Step,
    pub(crate) stage: DkgStage,
}

pub(crate) enum DkgStage {
    Dealing(Box<Rounds>),
    Confirming {
        key: PublicKey,
        transcript: Digest,
    },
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
        let rounds = Rounds::new(Setting::new(committee, roster, &run), me, random_seed(rng));
        Ok(Self {
            key: Some(SecretKey::without_share(me, rng)),
            tickets: vec![vec![None; committee.parties().into()]; committee.lanes().into()],
            step: step_of(Phase::Commit),
            stage: DkgStage::Dealing(Box::new(rounds)),
        })
    }

    /// Lets parties that miss this key generation keep their tickets from an earlier key.
    ///
    /// All must pass the same state, before the first step. The absent parties then go on with
    /// their old secret keys.
    pub fn keeping_tickets_of(mut self, earlier: &State) -> Result<Self, Error> {
        let tickets = earlier.latest_tickets();
        let (DkgStage::Dealing(rounds), 0) = (&self.stage, self.step.number) else {
            return Err(Mismatch::AlreadyStarted.into());
        };
        // The absent would mix again with coins that they have opened.
        if rounds.setting.key_id == *earlier.key().id() {
            return Err(Mismatch::SameRun.into());
        }
        if (tickets.len(), tickets[0].len()) != (self.tickets.len(), self.tickets[0].len()) {
            return Err(Mismatch::OtherSizes.into());
        }
        self.tickets = tickets;
        Ok(self)
    }

    /// Moves on from a step that has been heard.
    fn advance(&mut self) -> Result<Option<Validator>, Error> {
        match std::mem::replace(&mut self.stage, DkgStage::Ended) {
            DkgStage::Dealing(rounds) => {
                rounds.check_quorum(self.step.phase)?;
                self.step = step_of(DKG_PHASES[self.step.number as usize + 1]);
                self.stage = match self.step.phase {
                    Phase::Confirm => self.adopt(&rounds),
                    _ => DkgStage::Dealing(rounds),
                };
            }
            DkgStage::Confirming { key, .. } => self.resume_trial(Box::new(trial(&key))),
            DkgStage::Trial(trial) if trial.end.is_none() => self.resume_trial(trial),
            DkgStage::Trial(trial) => return self.end_trial(*trial),
            DkgStage::Audit(audit) => {
                (self.step, self.stage) = (audit.step(), DkgStage::Audit(audit))
            }
            DkgStage::Ended => return Err(Error::Ended),
        }
        Ok(None)
    }

    fn adopt(&mut self, rounds: &Rounds) -> DkgStage {
        let (key, holding) = rounds.finish();
        if let Some(secret) = &mut self.key {
            secret.holding = holding;
        }
        for (party, tickets) in &rounds.tickets {
            for (lane, ticket) in self.tickets.iter_mut().zip(tickets) {
                lane[party.index()] =
                    Some(Registered { ticket: ticket.clone(), origin: *key.id() });
            }
        }
        let state = State::new(key.clone(), key.first_beacon(), self.tickets.clone());
        let transcript = hash("qelect v1 key transcript").field(state.to_bytes()).digest();
        DkgStage::Confirming { key, transcript }
    }

    fn resume_trial(&mut self, trial: Box<Progress>) {
        (self.step, self.stage) = (trial.step(), DkgStage::Trial(trial));
    }

    fn end_trial(&mut self, trial: Progress) -> Result<Option<Validator>, Error> {
        let (key, end) = (self.key.take().ok_or(Error::Ended)?, trial.end.clone());
        let end = end.ok_or(Error::Ended)?;
        match end.verdict {
            Verdict::Final(_) => {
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

/// The outer error leaves the step open, and the inner one ends the run.
fn hear_confirmations(
    key: &PublicKey,
    transcript: &Digest,
    store: &mut dyn Store,
) -> Result<Result<(), Error>, Error> {
    let step = step_of(Phase::Confirm);
    let confirmed = store.gather(step, key.committee(), |_, message| {
        CONFIRMATION.open(key.id(), message, |reader| Ok(reader.array()? == transcript)).ok()
    })?;
    let holders = |answer| Vec::from_iter(key.holders().filter(|&j| find(&confirmed, j) == answer));
    Ok(match (holders(Some(&false)), holders(None)) {
        (others, _) if !others.is_empty() => Err(Error::Disagreement(others)),
        (_, silent) if !silent.is_empty() => Err(Error::missing(step, silent)),
        _ => Ok(()),
    })
}

impl Protocol for KeyGeneration {
    type Output = Validator;

    fn step(&self) -> Step {
        self.step
    }

    fn max_message_len(&self) -> usize {
        match &self.stage {
            DkgStage::Dealing(rounds) => rounds.max_message_len(self.step.phase),
            DkgStage::Confirming { .. } => CONFIRMATION.len(32),
            DkgStage::Trial(trial) => trial.max_message_len(),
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
            (DkgStage::Dealing(rounds), Some(key)) => Ok(rounds.speak(self.step.phase, key)),
            (DkgStage::Confirming { key: joint, transcript }, Some(key)) => {
                let confirm = || CONFIRMATION.seal(joint.id(), 32, |w| _ = w.bytes(transcript));
                Ok(key.has_share_of(joint).then(confirm).into())
            }
            (DkgStage::Trial(election), Some(key)) => {
                Ok(Speaker { key, election }.speak(None, ledger, store)?.into())
            }
            (DkgStage::Audit(audit), _) => audit.outgoing(ledger, store),
            _ => Err(Error::Ended),
        }
    }

    fn deadline(&mut self, store: &mut dyn Store) -> Result<Option<Validator>, Error> {
        let may_go_on = match &mut self.stage {
            DkgStage::Dealing(rounds) => Ok(rounds.hear(self.step.phase, store)?),
            DkgStage::Confirming { key, transcript } => hear_confirmations(key, transcript, store)?,
            DkgStage::Trial(trial) => Ok(trial.deadline(store)?),
            DkgStage::Audit(audit) => {
                audit.deadline(store)?.map_or(Ok(()), |all| Err(cheated(all)))
            }
            DkgStage::Ended => Err(Error::Ended),
        };
        may_go_on.inspect_err(|_| self.stage = DkgStage::Ended)?;
        self.advance()
    }
}

lattice_core::redacted_debug!(KeyGeneration, |generation| { step: generation.step });
