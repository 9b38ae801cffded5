//! Tendermint's messages, and the entries of the write-ahead log.

use lattice_wire::{DecodeError, Reader, Writer};
use malachitebft_core_consensus::{Input, ProposedValue};
use malachitebft_core_types::{
    NilOrVal, PolkaCertificate, PolkaSignature, Round, RoundCertificate, RoundCertificateType,
    RoundSignature, SignedProposal, SignedVote, Timeout, TimeoutKind, Validity, ValueOrigin,
    VoteType,
};

use super::context::{Choice, Height, Proposal, Tendermint, Vote, chosen, number};
use crate::codec::{Codec, Digest, enum_codec, struct_codec};
use crate::header::Phase;
use crate::members::NodeId;
use crate::transaction::Envelope;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Gossip {
    Proposal(SignedProposal<Tendermint>),
    Vote(SignedVote<Tendermint>),
    /// A quorum of prevotes for one block.
    Polka(PolkaCertificate<Tendermint>),
    /// The votes that let a replica enter a later round.
    Round(RoundCertificate<Tendermint>),
}

/// A member may sign one message for each round and phase of a height.
pub(crate) type Turn = (Round, Phase);

impl Gossip {
    pub(crate) fn height(&self) -> u64 {
        match self {
            Self::Proposal(proposal) => proposal.height.0,
            Self::Vote(vote) => vote.height.0,
            Self::Polka(polka) => polka.height.0,
            Self::Round(round) => round.height.0,
        }
    }

    pub(crate) fn signature_count(&self) -> usize {
        match self {
            Self::Proposal(_) | Self::Vote(_) => 1,
            Self::Polka(polka) => polka.polka_signatures.len(),
            Self::Round(round) => round.round_signatures.len(),
        }
    }

    /// Who signed it, in which turn, and what. Certificates have no one signer.
    pub(crate) fn statement(&self) -> Option<(NodeId, Turn, Digest)> {
        match self {
            Self::Proposal(it) => Some((it.proposer, (it.round, Phase::Propose), it.digest())),
            Self::Vote(vote) => Some((vote.voter, (vote.round, vote.phase()), vote.digest())),
            Self::Polka(_) | Self::Round(_) => None,
        }
    }

    pub(super) fn into_input(self) -> Input<Tendermint> {
        match self {
            Self::Proposal(proposal) => Input::Proposal(proposal),
            Self::Vote(vote) => Input::Vote(vote),
            Self::Polka(polka) => Input::PolkaCertificate(polka),
            Self::Round(round) => Input::RoundCertificate(round),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Received(Gossip),
    /// By this replica. A message of our identity that a peer passed on is only `Received`: it may
    /// be from before a lost disk, and need not follow from our entries.
    Signed(Gossip),
    Timeout(TimeoutKind, Round),
    /// A proposal whose transactions were checked, and whether all were valid.
    Checked(Proposal, bool),
    /// Of a valid proposal, so that a block that we are locked on outlives a restart of all.
    Transaction(Envelope),
}

impl Entry {
    pub(super) fn from_input(input: Input<Tendermint>) -> Option<Self> {
        Some(match input {
            Input::Proposal(proposal) => Self::Received(Gossip::Proposal(proposal)),
            Input::Vote(vote) => Self::Received(Gossip::Vote(vote)),
            Input::PolkaCertificate(polka) => Self::Received(Gossip::Polka(polka)),
            Input::TimeoutElapsed(timeout) => Self::Timeout(timeout.kind, timeout.round),
            Input::ProposedValue(value, _) => {
                let ProposedValue { height, round, valid_round, proposer, value, validity } = value;
                let proposal = Proposal { height, round, valid_round, proposer, block: value };
                Self::Checked(proposal, validity.is_valid())
            }
            _ => return None,
        })
    }

    pub(super) fn into_input(self) -> Option<Input<Tendermint>> {
        Some(match self {
            Self::Received(gossip) | Self::Signed(gossip) => gossip.into_input(),
            Self::Timeout(kind, round) => Input::TimeoutElapsed(Timeout::new(round, kind)),
            Self::Checked(Proposal { height, round, valid_round, proposer, block }, is_valid) => {
                let (value, validity) = (block, Validity::from_bool(is_valid));
                let value = ProposedValue { height, round, valid_round, proposer, value, validity };
                Input::ProposedValue(value, ValueOrigin::Consensus)
            }
            Self::Transaction(_) => return None,
        })
    }
}

enum_codec!(Gossip { 0 => Proposal(it), 1 => Vote(it), 2 => Polka(it), 3 => Round(it) });
enum_codec!(Entry {
    0 => Received(gossip),
    1 => Signed(gossip),
    2 => Timeout(kind, round),
    3 => Checked(proposal, is_valid),
    4 => Transaction(envelope),
});
enum_codec!(VoteType { 1 => Prevote, 2 => Precommit });
enum_codec!(TimeoutKind { 0 => Propose, 1 => Prevote, 2 => Precommit });
enum_codec!(RoundCertificateType { 0 => Skip, 1 => Precommit });
struct_codec!(Height { 0 });
struct_codec!(Vote { kind, height, round, block, voter });
struct_codec!(SignedVote<Tendermint> { message, signature });
struct_codec!(SignedProposal<Tendermint> { message, signature });
struct_codec!(PolkaSignature<Tendermint> { address, signature });
struct_codec!(PolkaCertificate<Tendermint> { height, round, value_id, polka_signatures });
struct_codec!(RoundSignature<Tendermint> { vote_type, value_id, address, signature });
struct_codec!(RoundCertificate<Tendermint> { height, round, cert_type, round_signatures });

impl Codec for Round {
    fn put(&self, writer: &mut Writer) {
        writer.u32(number(*self));
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        reader.u32().map(Self::new)
    }
}

impl Codec for Choice {
    fn put(&self, writer: &mut Writer) {
        chosen(*self).put(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Option::get(reader)?.map_or(NilOrVal::Nil, NilOrVal::Val))
    }
}

impl Codec for Proposal {
    fn put(&self, writer: &mut Writer) {
        (self.height, self.round).put(writer);
        (self.valid_round.as_u32(), self.proposer).put(writer);
        self.block.put(writer);
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (height, round) = Codec::get(reader)?;
        let (valid_round, proposer): (Option<u32>, _) = Codec::get(reader)?;
        Ok(Self {
            height,
            round,
            valid_round: valid_round.into(),
            proposer,
            block: Codec::get(reader)?,
        })
    }
}
