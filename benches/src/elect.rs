//! One party's side of a Qelect election, timed apart from the others'.
//!
//! A [`Crowd`] holds the election. Then one of its parties goes through it again as an ordinary
//! [`Validator`] that shares no work, and must send the same bytes and find the same leader.

use std::borrow::Cow;

use anyhow::{Context, bail, ensure};
use qelect::local::{Crowd, PhaseCost};
use qelect::{
    Committee, MemoryLedger, MemoryStore, Message, Outgoing, PartyId, Phase, Protocol, SecretKey,
    State, Step, Store, Validator, system_rng,
};
use serde::{Deserialize, Serialize};

use crate::timing::cpu_seconds;

/// The first under a new key.
const SLOT: u64 = 1;

/// One party's CPU time in seconds, on the thread that it runs on.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    /// Before the stakes and tickets are known.
    pub preprocessing: f64,
    /// From the layout to the verified claim.
    pub online: f64,
    /// The part of that which closes round 1: both passes over the mixers' messages.
    pub circuit: f64,
    /// After the slot.
    pub audit: f64,
}

impl Times {
    pub(crate) const UNMEASURED: Self = Self {
        preprocessing: f64::INFINITY,
        online: f64::INFINITY,
        circuit: f64::INFINITY,
        audit: f64::INFINITY,
    };

    pub(crate) fn keep_least(&mut self, other: Self) {
        self.preprocessing = self.preprocessing.min(other.preprocessing);
        self.online = self.online.min(other.online);
        self.circuit = self.circuit.min(other.circuit);
        self.audit = self.audit.min(other.audit);
    }
}

/// What one party made of an election.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Replayed {
    pub(crate) times: Times,
    #[serde(skip)]
    pub(crate) steps: Vec<Step>,
    /// Its number.
    pub(crate) leader: u16,
}

fn equal_stakes(committee: &Committee) -> Vec<u64> {
    vec![1; committee.parties().into()]
}

/// Takes a validator through an election whose messages are all in the store, its own included.
pub(crate) fn replay(mut validator: Validator, store: &mut dyn Store) -> anyhow::Result<Replayed> {
    let (me, stakes) = (validator.party(), equal_stakes(validator.state().key().committee()));
    let (mut times, mut steps, mut ledger) = (Times::default(), Vec::new(), MemoryLedger::new());
    times.preprocessing = cpu_seconds(|| validator.prepare(SLOT)).1;
    times.online = cpu_seconds(|| validator.begin(SLOT, &stakes).map(drop)).1;
    let mut election = validator.election(SLOT)?;
    loop {
        let step = election.step();
        let (sent, speaking) = cpu_seconds(|| election.outgoing(&mut ledger, store));
        let recorded = Outgoing::from(store.message(step, me)?.map(Cow::into_owned));
        ensure!(sent? == recorded, "{step}: {me} sends other bytes when it works alone");
        let (outcome, closing) = cpu_seconds(|| election.deadline(store));
        match step.phase {
            Phase::Mix | Phase::Decrypt | Phase::Claim => times.online += speaking + closing,
            _ => times.audit += speaking + closing,
        }
        if step.phase == Phase::Mix {
            times.circuit += closing;
        }
        steps.push(step);
        if let Some(outcome) = outcome? {
            let leader = outcome.leader().filter(|leader| leader.claimed());
            let leader = leader.context("an honest election has no verified claim")?;
            return Ok(Replayed { times, steps, leader: leader.party().number() });
        }
    }
}

/// An election with the default threshold and equal stakes, with all its messages.
#[derive(Debug)]
pub struct Held {
    crowd: Crowd,
    /// As it was before.
    state: State,
    pub(crate) messages: MemoryStore,
    /// The only party that recognised the result.
    pub(crate) leader: PartyId,
    /// One that both mixed and signed.
    pub(crate) signer: PartyId,
    /// Its bytes from the layout to the claim.
    pub(crate) traffic: PhaseCost,
}

impl Held {
    /// Makes a key among as many holders as the threshold, and elects once.
    pub fn new(parties: u16) -> anyhow::Result<Self> {
        let committee = Committee::new(parties)?;
        let mut crowd =
            Crowd::generate(committee, committee.threshold(), &mut system_rng(), || ())?;
        let state = crowd.state().clone();
        let (report, messages) = crowd.elect_keeping_messages(&equal_stakes(&committee))?;
        let [leader] = report.recognised_by[..] else {
            bail!("{} of {parties} parties recognised the result", report.recognised_by.len());
        };
        let audited = report.outcome.leader().map(|leader| leader.party());
        ensure!(audited == Some(leader), "the audit did not confirm {leader}");

        // The costs are the mixers', and two majorities overlap.
        let signs = |party: PartyId| state.key().holders().any(|holder| holder == party);
        let costs = report.costs.iter().find(|costs| signs(costs.party));
        let costs = costs.context("no mixer has signed")?;
        Ok(Self { crowd, state, messages, leader, signer: costs.party, traffic: costs.online() })
    }

    /// The sizes.
    pub fn committee(&self) -> Committee {
        *self.state.key().committee()
    }

    /// A party as it was before the election.
    pub(crate) fn validator(&self, party: PartyId) -> anyhow::Result<Validator> {
        let key = self.crowd.secret_keys().nth(party.index()).context("no such party")?;
        Ok(Validator::new(SecretKey::from_bytes(&key.to_secret_bytes())?, self.state.clone())?)
    }

    /// A party's message of round 1, whether or not it counted.
    pub(crate) fn mixing_message(&self, party: PartyId) -> anyhow::Result<Vec<u8>> {
        let mut validator = self.validator(party)?;
        let mut election = validator.begin(SLOT, &equal_stakes(&self.committee()))?;
        match election.outgoing(&mut MemoryLedger::new(), &mut MemoryStore::new())? {
            Outgoing::Broadcast(message) => Ok(message),
            other => bail!("{party} is invited to mix, but sends {other:?}"),
        }
    }

    pub(crate) fn check(&self, replayed: &Replayed) -> anyhow::Result<()> {
        ensure!(replayed.leader == self.leader.number(), "{} finds another leader", self.signer);
        Ok(())
    }

    pub(crate) fn replay(&mut self) -> anyhow::Result<Replayed> {
        let replayed = replay(self.validator(self.signer)?, &mut self.messages)?;
        self.check(&replayed).map(|()| replayed)
    }

    /// What it takes a party that mixes and signs. The audit's time is whole only in a pool of one
    /// thread.
    pub fn time(&mut self) -> anyhow::Result<Times> {
        Ok(self.replay()?.times)
    }
}
