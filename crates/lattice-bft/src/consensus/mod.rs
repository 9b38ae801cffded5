//! One height of Tendermint, on Malachite's core.
//!
//! An engine is only made for a replica that may vote, and only given messages of its own height.
//! So Malachite never votes while we catch up, and never queues what it has not verified.

mod context;
mod gossip;
mod host;

use std::time::Duration;

use malachitebft_core_consensus::{Input, LocallyProposedValue, Params, State, process};
use malachitebft_core_types::{
    Threshold, ThresholdParams, Timeout, TimeoutKind, ValuePayload, VoteExtensionPolicy, VoteType,
};
use tracing::warn;

pub(crate) use self::context::Proposal;
use self::context::{Height, Tendermint, Validators, number};
#[cfg(any(test, feature = "simulation"))]
pub(crate) use self::gossip::Turn;
pub(crate) use self::gossip::{Entry, Gossip};
use self::host::Host;
pub(crate) use self::host::Outputs;
use crate::block::CompactBlock;
use crate::header::{CertifiedHeader, Phase};
use crate::keys::{ChainId, Keys};
use crate::members::{Members, NodeId};

pub(crate) struct Engine {
    state: State<Tendermint>,
    host: Host,
}

impl Engine {
    /// Starts a height, and goes through what an earlier process logged at it.
    pub(crate) fn start(
        (height, domain, members): (u64, ChainId, &Members),
        keys: &Keys,
        round_timeout: Duration,
        logged: Vec<Entry>,
        now: Duration,
    ) -> Self {
        let (height, validators) = (Height(height), Validators::from(members));
        let params = Params {
            address: keys.id(),
            threshold_params: ThresholdParams::default(),
            // With `ProposalOnly`, Malachite would take every block as valid.
            value_payload: ValuePayload::ProposalAndParts,
            enabled: true,
        };
        let signed = logged.iter().filter_map(|entry| {
            let Entry::Signed(gossip) = entry else { return None };
            gossip.statement().map(|(_, turn, digest)| (turn, (digest, gossip.clone())))
        });
        let host = Host {
            keys: keys.clone(),
            domain,
            members: members.clone(),
            round_timeout,
            now,
            replaying: !logged.is_empty(),
            timers: Vec::new(),
            signed: signed.collect(),
            journal: Vec::new(),
            our_round: None,
            decided: None,
            outputs: Outputs::default(),
        };
        let state = State::new(Tendermint, height, validators.clone(), params, 0, 0);
        let mut engine = Self { state, host };
        let start =
            Input::StartHeight(height, validators, false, None, VoteExtensionPolicy::Disabled);
        engine.feed(start, now);
        if !logged.is_empty() {
            engine.replay(logged, now);
        }
        engine
    }

    fn replay(&mut self, logged: Vec<Entry>, now: Duration) {
        let ours = self.host.signed.values().map(|(_, gossip)| gossip.clone().into_input());
        self.state.index_wal_entries(&ours.collect::<Vec<_>>());
        logged.into_iter().filter_map(Entry::into_input).for_each(|input| self.feed(input, now));
        self.state.reset_entries_index();
        self.host.replaying = false;
        self.host.outputs.publish = self.latest();
    }

    fn feed(&mut self, input: Input<Tendermint>, now: Duration) {
        if self.host.decided.is_some() {
            return;
        }
        self.host.now = now;
        if let Input::TimeoutElapsed(timeout) = input {
            self.host.cancel(timeout);
        }
        let outcome: Result<(), malachitebft_core_consensus::Error<Tendermint>> = process!(
            input: input, state: &mut self.state, metrics: &(), with: effect => self.host.handle(effect)
        );
        // At worst we miss a vote, and get the block from a peer.
        if let Err(error) = outcome {
            warn!(height = self.state.height().0, %error, "consensus skipped an input");
            #[cfg(test)]
            panic!("{error}");
        }
    }

    pub(crate) fn receive(&mut self, gossip: Gossip, now: Duration) {
        self.feed(gossip.into_input(), now);
    }

    /// Gives our verdict on a proposal's block.
    pub(crate) fn judge(&mut self, proposal: Proposal, is_valid: bool, now: Duration) {
        let input = Entry::Checked(proposal, is_valid).into_input();
        self.feed(input.expect("a verdict is an input"), now);
    }

    /// Whether we are to propose a new block.
    pub(crate) fn awaits_our_block(&self) -> bool {
        let round = self.state.round();
        self.host.our_round == Some(round)
            && self.state.driver.step_is_propose()
            && !self.host.signed.contains_key(&(round, Phase::Propose))
    }

    pub(crate) fn propose(&mut self, block: CompactBlock, now: Duration) {
        self.host.our_round = None;
        let value = LocallyProposedValue::new(self.state.height(), self.state.round(), block);
        self.feed(Input::Propose(value), now);
    }

    pub(crate) fn round(&self) -> u32 {
        number(self.state.round())
    }

    pub(crate) fn proposer(&self) -> NodeId {
        *self.state.get_proposer(self.state.height(), self.state.round())
    }

    /// The next timeout, and when it is due. Timeouts bear on speed and never on safety, so it is
    /// due at once if the proposer is absent, or if a quorum has given the round up.
    pub(crate) fn next_timeout(&self, is_proposer_absent: bool) -> Option<(Duration, Timeout)> {
        let is_futile = |timeout: &Timeout| match timeout.kind {
            TimeoutKind::Propose => is_proposer_absent,
            TimeoutKind::Precommit => {
                let votes = self.state.driver.votes();
                votes.is_threshold_met(&timeout.round, VoteType::Precommit, Threshold::Nil)
            }
            _ => false,
        };
        let timers = self.host.timers.iter();
        let timers = timers.map(|&(at, it)| (if is_futile(&it) { Duration::ZERO } else { at }, it));
        timers.min_by_key(|(at, _)| *at)
    }

    pub(crate) fn time_out(&mut self, timeout: Timeout, now: Duration) {
        self.feed(Input::TimeoutElapsed(timeout), now);
    }

    /// What a peer that has just been linked needs of us, to take part in our round.
    pub(crate) fn latest(&self) -> Vec<Gossip> {
        let round = self.state.round();
        let entry = self.state.round_certificate().map(|it| Gossip::Round(it.certificate.clone()));
        let ours = self.host.signed.range((round, Phase::Propose)..);
        entry.into_iter().chain(ours.map(|(_, (_, gossip))| gossip.clone())).collect()
    }

    pub(crate) fn log(&mut self, entry: Entry) {
        self.host.journal.push(entry);
    }

    /// The entries that must be on disk before the outputs are acted on, and those outputs.
    pub(crate) fn take_outputs(&mut self) -> (Vec<Entry>, Outputs) {
        let has_signed = self.host.journal.iter().any(|entry| matches!(entry, Entry::Signed(_)));
        let journal = if has_signed { std::mem::take(&mut self.host.journal) } else { Vec::new() };
        (journal, std::mem::take(&mut self.host.outputs))
    }

    pub(crate) fn decision(&self) -> Option<(CertifiedHeader, CompactBlock)> {
        let (commit, members) = (self.host.decided.as_ref()?, &self.host.members);
        let (_, block) = self.state.decided_value()?;
        let mut precommits: Vec<_> = (commit.commit_signatures.iter())
            .filter_map(|vote| {
                Some((members.party(vote.address)?.number(), vote.signature.clone()))
            })
            .collect();
        precommits.sort_by_key(|(number, _)| *number);
        precommits.truncate(members.quorum());
        let (header, round) = (block.header().clone(), number(commit.round));
        Some((CertifiedHeader { header, round, precommits }, block))
    }
}
