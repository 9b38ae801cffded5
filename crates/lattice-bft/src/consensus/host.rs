//! Carries out Malachite's effects.
//!
//! Malachite logs a handler's error and goes on, so no effect here touches a disk or a link. They
//! only fill queues, which the replica empties in a safe order.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use lattice_net::{PublicIdentity, Signature};
use malachitebft_core_consensus::{ConsensusMsg, Effect, LivenessMsg, Resume, SignedConsensusMsg};
use malachitebft_core_types::{
    CertificateError, CommitCertificate, Round, RoundCertificateType, SignedMessage, SignedVote,
    ThresholdParam, Timeout, TimeoutKind, VoteType,
};

use super::context::{PROPOSAL_LABEL, Proposal, Tendermint, number};
use super::gossip::{Entry, Gossip, Turn};
use crate::codec::Digest;
use crate::header::{Phase, VOTE_LABEL};
use crate::keys::{ChainId, Keys};
use crate::members::{Members, NodeId};

/// What the replica is to act on, once the journal is on disk.
#[derive(Default)]
pub(crate) struct Outputs {
    pub(crate) publish: Vec<Gossip>,
    /// Signed by their round's proposer. Their transactions are yet to be checked.
    pub(crate) proposals: Vec<Proposal>,
    pub(crate) signed_twice: BTreeSet<NodeId>,
}

pub(super) struct Host {
    pub(super) keys: Keys,
    pub(super) domain: ChainId,
    pub(super) members: Members,
    pub(super) round_timeout: Duration,
    pub(super) now: Duration,
    pub(super) replaying: bool,
    pub(super) timers: Vec<(Duration, Timeout)>,
    /// All that we have signed at this height.
    pub(super) signed: BTreeMap<Turn, (Digest, Gossip)>,
    /// The entries that are not on disk yet.
    pub(super) journal: Vec<Entry>,
    /// The round in which we are to propose a new block.
    pub(super) our_round: Option<Round>,
    pub(super) decided: Option<CommitCertificate<Tendermint>>,
    pub(super) outputs: Outputs,
}

#[derive(Debug)]
pub(super) enum Refused {
    SecondSignature,
    /// Value sync and vote extensions are off.
    UnusedEffect,
}

impl Host {
    pub(super) fn handle(
        &mut self,
        effect: Effect<Tendermint>,
    ) -> Result<Resume<Tendermint>, Refused> {
        match effect {
            Effect::CancelAllTimeouts(_) => self.timers.clear(),
            Effect::CancelTimeout(timeout, _) => self.cancel(timeout),
            Effect::ScheduleTimeout(timeout, _) => self.schedule(timeout),
            Effect::StartRound(..) => self.our_round = None,
            Effect::GetValue(_, round, ..) => self.our_round = Some(round),

            Effect::PublishConsensusMsg(SignedConsensusMsg::Vote(vote), _)
            | Effect::PublishLivenessMsg(LivenessMsg::Vote(vote), _)
            | Effect::RepublishVote(vote, _) => self.publish(Gossip::Vote(vote)),
            Effect::PublishConsensusMsg(SignedConsensusMsg::Proposal(proposal), _) => {
                self.publish(Gossip::Proposal(proposal));
            }
            Effect::PublishLivenessMsg(LivenessMsg::PolkaCertificate(polka), _) => {
                self.publish(Gossip::Polka(polka));
            }
            Effect::PublishLivenessMsg(LivenessMsg::SkipRoundCertificate(round), _)
            | Effect::RepublishRoundCertificate(round, _) => self.publish(Gossip::Round(round)),
            // Voters fetch the transactions that they lack.
            Effect::RestreamProposal(..) => {}

            Effect::SignVote(vote, _) => {
                let (turn, digest) = ((vote.round, vote.phase()), vote.digest());
                let signed = self.sign(VOTE_LABEL, turn, digest, vote, Gossip::Vote)?;
                return Ok(Resume::SignedVote(signed));
            }
            Effect::SignProposal(proposal, _) => {
                let (turn, digest) = ((proposal.round, Phase::Propose), proposal.digest());
                let signed = self.sign(PROPOSAL_LABEL, turn, digest, proposal, Gossip::Proposal)?;
                return Ok(Resume::SignedProposal(signed));
            }
            Effect::VerifySignature(SignedMessage { message, signature }, key, _) => {
                let (label, digest) = match message {
                    ConsensusMsg::Vote(vote) => (VOTE_LABEL, vote.digest()),
                    ConsensusMsg::Proposal(proposal) => (PROPOSAL_LABEL, proposal.digest()),
                };
                return Ok(Resume::SignatureValidity(
                    self.verifies(&key, label, &digest, &signature),
                ));
            }
            Effect::VerifyPolkaCertificate(polka, _, thresholds, _) => {
                return Ok(self.verify_votes(polka.votes(&Tendermint), thresholds.quorum));
            }
            Effect::VerifyRoundCertificate(round, _, thresholds, _) => {
                let is_skip = round.cert_type == RoundCertificateType::Skip;
                let is_allowed = |kind| is_skip || kind == VoteType::Precommit;
                if !round.round_signatures.iter().all(|vote| is_allowed(vote.vote_type)) {
                    return Ok(certificate_validity(false));
                }
                let threshold = if is_skip { thresholds.honest } else { thresholds.quorum };
                return Ok(self.verify_votes(round.votes(&Tendermint), threshold));
            }
            // It is made of our own tally, whose votes were each verified when they came.
            Effect::VerifyCommitCertificate(commit, ..) => {
                return Ok(certificate_validity(
                    commit.commit_signatures.len() >= self.members.quorum(),
                ));
            }

            Effect::WalAppend(_, input, _) => self.log(Entry::from_input(input)),
            Effect::Decide(commit, ..) => self.decided = Some(commit),
            Effect::Finalize(_, _, evidence, _) => {
                let (proposers, voters) = (evidence.proposals.iter(), evidence.votes.iter());
                let signers = proposers.map(|(id, _)| *id).chain(voters.map(|(id, _)| *id));
                self.outputs.signed_twice.extend(signers);
            }

            Effect::CertVerifiedSyncValue(..)
            | Effect::CertRejectedSyncValue(..)
            | Effect::VerifyExtendedCommitCertificate(..)
            | Effect::ExtendVote(..)
            | Effect::VerifyVoteExtension(..) => return Err(Refused::UnusedEffect),
        }
        Ok(Resume::Continue)
    }

    pub(super) fn cancel(&mut self, timeout: Timeout) {
        self.timers.retain(|(_, other)| *other != timeout);
    }

    /// Timeouts grow with the round, so that they come to exceed whatever delay the network has.
    fn schedule(&mut self, timeout: Timeout) {
        let halves = number(timeout.round).saturating_add(2);
        let duration = match timeout.kind {
            TimeoutKind::Propose => self.round_timeout.saturating_mul(halves) / 2,
            TimeoutKind::Prevote | TimeoutKind::Precommit => {
                self.round_timeout.saturating_mul(halves) / 8
            }
            _ => self.round_timeout.saturating_mul(2),
        };
        self.cancel(timeout);
        self.timers.push((self.now.saturating_add(duration), timeout));
    }

    fn publish(&mut self, gossip: Gossip) {
        if !self.replaying {
            self.outputs.publish.push(gossip);
        }
    }

    fn log(&mut self, entry: Option<Entry>) {
        let Some(entry) = entry else { return };
        let mut is_logged = self.replaying;
        if let Entry::Received(gossip) = &entry {
            if let Gossip::Proposal(proposal) = gossip {
                self.outputs.proposals.push(proposal.message.clone());
            }
            is_logged |= self.signed.values().any(|(_, ours)| ours == gossip);
        }
        if !is_logged {
            self.journal.push(entry);
        }
    }

    /// Whatever Malachite asks, we sign one message in a turn.
    fn sign<M: Clone>(
        &mut self,
        label: &'static str,
        turn: Turn,
        digest: Digest,
        message: M,
        wrap: fn(SignedMessage<Tendermint, M>) -> Gossip,
    ) -> Result<SignedMessage<Tendermint, M>, Refused> {
        if self.signed.get(&turn).is_some_and(|(earlier, _)| *earlier != digest) {
            return Err(Refused::SecondSignature);
        }
        let signed = SignedMessage::new(message, self.keys.sign(label, self.domain, &digest));
        self.journal.push(Entry::Signed(wrap(signed.clone())));
        self.signed.insert(turn, (digest, wrap(signed.clone())));
        Ok(signed)
    }

    fn verifies(
        &self,
        key: &PublicIdentity,
        label: &'static str,
        digest: &Digest,
        signature: &Signature,
    ) -> bool {
        let is_ours = |(signed, gossip): &(Digest, Gossip)| {
            signed == digest && matches!(gossip, Gossip::Vote(vote) if vote.signature == *signature)
        };
        self.replaying
            || (key == self.keys.public() && self.signed.values().any(is_ours))
            || self.keys.verifier().verifies(key, label, self.domain, digest, signature)
    }

    fn verify_votes(
        &self,
        mut votes: impl Iterator<Item = SignedVote<Tendermint>>,
        threshold: ThresholdParam,
    ) -> Resume<Tendermint> {
        let mut voters = BTreeSet::new();
        let are_valid = votes.all(|vote| {
            let member = self.members.member(vote.voter).filter(|_| voters.insert(vote.voter));
            member.is_some_and(|it| {
                self.verifies(&it.public, VOTE_LABEL, &vote.digest(), &vote.signature)
            })
        });
        certificate_validity(
            are_valid && threshold.is_met(voters.len() as u64, self.members.count() as u64),
        )
    }
}

fn certificate_validity(is_valid: bool) -> Resume<Tendermint> {
    Resume::CertificateValidity(
        is_valid.then_some(()).ok_or(CertificateError::VerificationError(None)),
    )
}
