//! Our types, as Malachite asks for them. Each member has one vote, and votes have no extensions.

use std::fmt;
use std::sync::Arc;

use lattice_net::{PublicIdentity, Signature};
use lattice_wire::{Blake3, DecodeError, Message, Transcript};
use malachitebft_core_types::{
    self as malachite, LinearTimeouts, NilOrVal, Round, SignedExtension, VoteType, VotingPower,
};

use crate::block::CompactBlock;
use crate::codec::{Codec, Digest};
use crate::header::{BlockHash, Phase, vote_digest};
use crate::members::{Members, NodeId};

pub(super) const PROPOSAL_LABEL: &str = "lattice-bft proposal";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tendermint;

impl malachite::Context for Tendermint {
    type Address = NodeId;
    type Height = Height;
    type ProposalPart = NoPart;
    type Proposal = Proposal;
    type Validator = Validator;
    type ValidatorSet = Validators;
    type Timeouts = LinearTimeouts;
    type Value = CompactBlock;
    type Vote = Vote;
    type Extension = ();
    type SigningScheme = Self;

    fn select_proposer<'a>(
        &self,
        set: &'a Validators,
        height: Height,
        round: Round,
    ) -> &'a Validator {
        &set.0[(height.0.wrapping_add(number(round).into()) % set.0.len() as u64) as usize]
    }

    fn new_proposal(
        &self,
        height: Height,
        round: Round,
        block: CompactBlock,
        valid_round: Round,
        proposer: NodeId,
    ) -> Proposal {
        Proposal { height, round, valid_round, proposer, block }
    }

    fn new_prevote(&self, height: Height, round: Round, block: Choice, voter: NodeId) -> Vote {
        Vote { kind: VoteType::Prevote, height, round, block, voter }
    }

    fn new_precommit(&self, height: Height, round: Round, block: Choice, voter: NodeId) -> Vote {
        Vote { kind: VoteType::Precommit, height, round, block, voter }
    }
}

/// Only a proposal's `valid_round` can be nil: the decoder refuses it elsewhere.
pub(super) fn number(round: Round) -> u32 {
    round.as_u32().unwrap_or_default()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Height(pub(crate) u64);

impl fmt::Display for Height {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl malachite::Height for Height {
    const ZERO: Self = Self(0);
    const INITIAL: Self = Self(1);

    fn increment_by(&self, count: u64) -> Self {
        Self(self.0 + count)
    }

    fn decrement_by(&self, count: u64) -> Option<Self> {
        self.0.checked_sub(count).map(Self)
    }

    fn as_u64(&self) -> u64 {
        self.0
    }
}

impl malachite::Address for NodeId {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Validator(NodeId, PublicIdentity);

impl malachite::Validator<Tendermint> for Validator {
    fn address(&self) -> &NodeId {
        &self.0
    }

    fn public_key(&self) -> &PublicIdentity {
        &self.1
    }

    fn voting_power(&self) -> VotingPower {
        1
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Validators(Arc<[Validator]>);

impl From<&Members> for Validators {
    fn from(members: &Members) -> Self {
        let keys = members.roster().members().iter().map(|member| member.public.clone());
        Self(members.ids().iter().zip(keys).map(|(&id, key)| Validator(id, key)).collect())
    }
}

impl malachite::ValidatorSet<Tendermint> for Validators {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn total_voting_power(&self) -> VotingPower {
        self.0.len() as u64
    }

    fn get_by_address(&self, id: &NodeId) -> Option<&Validator> {
        self.0.iter().find(|validator| validator.0 == *id)
    }

    fn get_by_index(&self, index: usize) -> Option<&Validator> {
        self.0.get(index)
    }
}

impl malachite::Value for CompactBlock {
    type Id = BlockHash;

    fn id(&self) -> BlockHash {
        self.hash()
    }
}

/// Transactions travel outside Malachite, so it never sees a part of a proposal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NoPart {}

impl malachite::ProposalPart<Tendermint> for NoPart {
    fn is_first(&self) -> bool {
        match *self {}
    }

    fn is_last(&self) -> bool {
        match *self {}
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Proposal {
    pub(crate) height: Height,
    pub(crate) round: Round,
    pub(crate) valid_round: Round,
    pub(crate) proposer: NodeId,
    pub(crate) block: CompactBlock,
}

impl Proposal {
    pub(super) fn digest(&self) -> Digest {
        let mut transcript = Transcript::<Blake3>::new(PROPOSAL_LABEL);
        transcript.number(self.height.0).number(number(self.round).into());
        transcript.field(self.valid_round.as_u32().encode()).field(self.block.hash().0).digest()
    }
}

impl malachite::Proposal<Tendermint> for Proposal {
    fn height(&self) -> Height {
        self.height
    }

    fn round(&self) -> Round {
        self.round
    }

    fn value(&self) -> &CompactBlock {
        &self.block
    }

    fn take_value(self) -> CompactBlock {
        self.block
    }

    fn pol_round(&self) -> Round {
        self.valid_round
    }

    fn validator_address(&self) -> &NodeId {
        &self.proposer
    }
}

pub(super) type Choice = NilOrVal<BlockHash>;

pub(super) fn chosen(choice: Choice) -> Option<BlockHash> {
    match choice {
        NilOrVal::Val(hash) => Some(hash),
        NilOrVal::Nil => None,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Vote {
    pub(crate) kind: VoteType,
    pub(crate) height: Height,
    pub(crate) round: Round,
    pub(crate) block: Choice,
    pub(crate) voter: NodeId,
}

impl Vote {
    pub(super) fn phase(&self) -> Phase {
        if self.kind == VoteType::Prevote { Phase::Prevote } else { Phase::Precommit }
    }

    pub(crate) fn digest(&self) -> Digest {
        vote_digest(self.phase(), self.height.0, number(self.round), chosen(self.block))
    }
}

impl malachite::Vote<Tendermint> for Vote {
    fn height(&self) -> Height {
        self.height
    }

    fn round(&self) -> Round {
        self.round
    }

    fn value(&self) -> &Choice {
        &self.block
    }

    fn take_value(self) -> Choice {
        self.block
    }

    fn vote_type(&self) -> VoteType {
        self.kind
    }

    fn validator_address(&self) -> &NodeId {
        &self.voter
    }

    fn extension(&self) -> Option<&SignedExtension<Tendermint>> {
        None
    }

    fn take_extension(&mut self) -> Option<SignedExtension<Tendermint>> {
        None
    }

    fn extend(self, _: SignedExtension<Tendermint>) -> Self {
        self
    }
}

impl malachite::SigningScheme for Tendermint {
    type DecodingError = DecodeError;
    type Signature = Signature;
    type PublicKey = PublicIdentity;
    type PrivateKey = ();

    fn decode_signature(bytes: &[u8]) -> Result<Signature, DecodeError> {
        Signature::decode(bytes)
    }

    fn encode_signature(signature: &Signature) -> Vec<u8> {
        signature.encode()
    }

    fn decode_public_key(bytes: &[u8]) -> Result<PublicIdentity, DecodeError> {
        PublicIdentity::from_bytes(bytes)
    }

    fn encode_public_key(key: &PublicIdentity) -> Vec<u8> {
        key.to_bytes()
    }
}
