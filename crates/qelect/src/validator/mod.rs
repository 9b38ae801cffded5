//! One party of a committee that has a key: its elections, slot after slot.

pub(crate) mod state;

use std::collections::BTreeMap;

use lattice_store::Ledger;
use lattice_wire::PartyId;

use crate::election::Progress;
use crate::election::mixer::Prepared;
use crate::election::speak::{Speaker, TicketOpening};
use crate::{
    ClaimError, Error, KeyAudit, Mismatch, Outcome, Outgoing, Phase, Protocol, ProvisionalClaim,
    Record, SecretKey, State, Step, Store,
};

/// One party's [`SecretKey`] and its view of the public [`State`].
///
/// It comes from a [`KeyGeneration`](crate::KeyGeneration), or from those two as they were stored.
pub struct Validator {
    pub(crate) key: SecretKey,
    pub(crate) state: State,
    prepared: BTreeMap<u64, Prepared>,
}

impl Validator {
    /// Resumes a party, or lets one join that missed key generation.
    ///
    /// A secret key without a share of the state's key can do all but sign. If its tickets are not
    /// in the state, it registers new ones in each lane's next election. **A secret key that has
    /// been used needs the ledger that it was used with.**
    pub fn new(key: SecretKey, state: State) -> Result<Self, Error> {
        let joint = state.key();
        joint.committee().check_member(key.party())?;
        if let Some(holding) = key.holding_of(joint) {
            let paired = holding.pair_keys.iter().map(|(holder, _)| *holder);
            if !paired.eq(joint.holders()) || !joint.is_holder(key.party()) {
                return Err(Mismatch::OtherHolders.into());
            }
        }
        Ok(Self { key, state, prepared: BTreeMap::new() })
    }

    /// Who it is.
    pub fn party(&self) -> PartyId {
        self.key.party()
    }

    /// Its secrets, to be stored once.
    pub fn secret_key(&self) -> &SecretKey {
        &self.key
    }

    /// What it knows, to be stored from time to time.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Takes it apart, to put a newer state in the place of this one.
    pub fn into_parts(self) -> (SecretKey, State) {
        (self.key, self.state)
    }

    /// Does ahead of time the part of a slot's mixing that needs neither stakes nor tickets.
    ///
    /// This is optional. It holds 1.3 MB until the slot's round 1 is over.
    pub fn prepare(&mut self, slot: u64) {
        let (key, joint) = (&self.key, self.state.key());
        let prepare = || Prepared::new(joint, key.party(), &key.mixing_coin(joint, slot));
        self.prepared.entry(slot).or_insert_with(prepare);
    }

    /// Starts a slot's election with one stake for each party, or finds it under way.
    ///
    /// Slots start at 1, and rise in each lane. **Fix the slot and its stakes before the lane's
    /// previous election opens its coins**, since those decide who owns which cell.
    pub fn begin(&mut self, slot: u64, stakes: &[u64]) -> Result<Election<'_>, Error> {
        self.state.begin(slot, stakes)?;
        self.election(slot)
    }

    /// The election that is under way for a slot.
    pub fn election(&mut self, slot: u64) -> Result<Election<'_>, Error> {
        let step = self.state.election(slot)?.step();
        Ok(Election { validator: self, step })
    }

    /// Takes an election's closed steps from another party, in place of hearing them.
    ///
    /// Shares, claims and the audit are checked as if they had been heard. A whole record gives the
    /// outcome. After part of one the election is under way, and this party takes part again. Give
    /// each lane's records in order. After an error nothing has changed.
    ///
    /// **The record must be genuine.** Anybody can make one up that has this party open its ticket
    /// or its mixing coin too early. For a source that you do not trust, see [`Election::follow`].
    pub fn catch_up(&mut self, record: &Record) -> Result<Option<Outcome>, Error> {
        let outcome = self.state.catch_up(record)?;
        self.drop_spent();
        Ok(outcome)
    }

    /// Gives up the ticket in this slot's lane. The lane's next steps register a new one.
    pub fn replace_ticket(&self, slot: u64, ledger: &mut dyn Ledger) -> Result<(), Error> {
        let lane = self.state.key().committee().lane(slot);
        let ticket = TicketOpening::find(&self.key, lane, self.state.tickets(slot));
        ticket.map_or(Ok(()), |ticket| ticket.give_up(ledger))
    }

    /// Starts the key audit that a void election [calls for](State::needs_key_audit).
    ///
    /// It makes the joint key public, so every election that has a token must have ended.
    pub fn key_audit(&self) -> Result<KeyAudit, Error> {
        if !self.state.needs_key_audit() {
            return Err(Error::NoDispute);
        }
        if let Some(&slot) = self.state.open_slots().first() {
            return Err(Error::Unfinished(slot));
        }
        Ok(KeyAudit::new(&self.key, self.state.key(), self.state.disputes().cloned().collect()))
    }

    fn drop_spent(&mut self) {
        let state = &self.state;
        self.prepared.retain(|&slot, _| match state.election(slot) {
            Ok(election) => election.step().phase == Phase::Mix,
            Err(_) => matches!(state.check_slot(slot), Ok(()) | Err(Error::Unfinished(_))),
        });
    }
}

lattice_core::redacted_debug!(Validator, |validator| {
    party: validator.party(),
    state: validator.state,
});

/// One validator's side of one slot's election. Drive it as a [`Protocol`].
///
/// It only borrows the validator, which holds all progress: drop it at any time, and take it up
/// again with [`Validator::election`].
#[derive(Debug)]
#[doc(alias = "SSLE")]
pub struct Election<'a> {
    validator: &'a mut Validator,
    step: Step,
}

impl Election<'_> {
    fn progress(&self) -> Result<&Progress, Error> {
        self.validator.state.election(self.step.slot).map_err(|_| Error::Ended)
    }

    /// The validator, whose state a host may want to store between steps.
    pub fn validator(&self) -> &Validator {
        self.validator
    }

    /// Takes the result of round 1 from **anybody's** record, in place of fetching its messages.
    ///
    /// The record's later steps are ignored, and this party hears them itself. Every share is bound
    /// to round 1, so a false record gives no token, and another can then be tried. The ledger keeps
    /// a follower from signing in this slot, or the record's author could choose the mixers.
    pub fn follow(&mut self, record: &Record, ledger: &mut dyn Ledger) -> Result<(), Error> {
        let election = self.progress()?;
        if election.token.is_some() {
            return Err(Mismatch::HasToken.into());
        }
        let round_one = record.until_mixed().filter(|record| record.id == election.layout.id);
        let round_one = round_one.ok_or(Mismatch::NoRoundOne)?;
        ledger.bind(&Speaker { key: &self.validator.key, election }.follower_mark(), &[])?;
        self.validator.catch_up(&round_one)?;
        self.step = self.progress()?.step();
        Ok(())
    }

    /// Whether this party won, from the end of round 2 until the audit. **Keep it secret.**
    pub fn is_leader(&self) -> Option<bool> {
        let election = self.progress().ok().filter(|election| election.token.is_some())?;
        Some(Speaker { key: &self.validator.key, election }.is_leader())
    }

    /// Checks a claim as soon as it arrives. It counts only if it is in the store at the deadline.
    pub fn verify_claim(&self, sender: PartyId, message: &[u8]) -> Result<ProvisionalClaim, Error> {
        let claim = self.progress()?.read_claim(sender, message);
        let claim = claim.and_then(|(claim, _)| claim.ok_or(ClaimError::OnlyATicket));
        claim.map_err(|reason| Error::BadClaim { party: sender, reason })
    }

    /// The claims that met the deadline, until the audit. Without cheating there is at most one.
    pub fn claims(&self) -> &[ProvisionalClaim] {
        self.progress().map_or(&[], |election| &election.claims)
    }
}

impl Protocol for Election<'_> {
    type Output = Outcome;

    fn step(&self) -> Step {
        self.step
    }

    fn max_message_len(&self) -> usize {
        self.progress().map_or(0, Progress::max_message_len)
    }

    fn outgoing(
        &mut self,
        ledger: &mut dyn Ledger,
        store: &mut dyn Store,
    ) -> Result<Outgoing, Error> {
        let speaker = Speaker { key: &self.validator.key, election: self.progress()? };
        Ok(speaker.speak(self.validator.prepared.get(&self.step.slot), ledger, store)?.into())
    }

    fn deadline(&mut self, store: &mut dyn Store) -> Result<Option<Outcome>, Error> {
        self.progress()?;
        let outcome = self.validator.state.deadline(self.step.slot, store)?;
        self.validator.drop_spent();
        self.step = self.progress().map_or(self.step, Progress::step);
        Ok(outcome)
    }
}
