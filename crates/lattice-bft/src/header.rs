//! Headers, and the precommits that certify them.

use lattice_net::{PartyId, Signature};
use lattice_wire::{Blake3, Transcript};

use crate::Refusal;
use crate::codec::{Codec, Digest, digest_newtype, enum_codec, struct_codec};
use crate::keys::{ChainId, Verifier};
use crate::members::Members;

pub(crate) const VOTE_LABEL: &str = "lattice-bft vote";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BlockHash(pub(crate) Digest);

digest_newtype!(BlockHash);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Header {
    pub(crate) height: u64,
    /// What the votes on this block are signed for. At height 1 there is no chain yet, and it is
    /// the digest of the founders and their settings.
    pub(crate) domain: ChainId,
    /// At height 1, the proposer's random bytes.
    pub(crate) parent: BlockHash,
    /// The digest of the list of the transactions' digests.
    pub(crate) transactions: Digest,
    /// The state after the parent.
    pub(crate) state: Digest,
    /// Who votes on this block, and on the next.
    pub(crate) members: Digest,
    pub(crate) next_members: Digest,
    /// The height of the last handover before this block, or 0, so that none can be skipped.
    pub(crate) last_handover: u64,
    /// The Merkle root of the parent's results, and their number.
    pub(crate) results: Digest,
    pub(crate) result_count: u32,
}

struct_codec!(Header {
    height,
    domain,
    parent,
    transactions,
    state,
    members,
    next_members,
    last_handover,
    results,
    result_count
});

impl Header {
    pub(crate) fn hash(&self) -> BlockHash {
        BlockHash(Transcript::<Blake3>::new("lattice-bft header").field(self.encode()).digest())
    }

    pub(crate) fn chain(&self) -> ChainId {
        if self.height == 1 { ChainId::from_bytes(self.hash().0) } else { self.domain }
    }

    pub(crate) fn list_digest(digests: &[Digest]) -> Digest {
        Transcript::<Blake3>::new("lattice-bft transactions").field(digests.as_flattened()).digest()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Propose,
    Prevote,
    Precommit,
}

enum_codec!(Phase { 0 => Propose, 1 => Prevote, 2 => Precommit });

/// What a vote signs. A vote for no block is a vote for nil.
pub(crate) fn vote_digest(
    phase: Phase,
    height: u64,
    round: u32,
    block: Option<BlockHash>,
) -> Digest {
    let mut transcript = Transcript::<Blake3>::new(VOTE_LABEL);
    transcript.field(phase.encode()).number(height).number(round.into()).field(block.encode());
    transcript.digest()
}

/// A header with a quorum of precommits from one round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CertifiedHeader {
    pub(crate) header: Header,
    pub(crate) round: u32,
    /// By the signers' numbers, which rise.
    pub(crate) precommits: Vec<(u16, Signature)>,
}

struct_codec!(CertifiedHeader { header, round, precommits });

impl CertifiedHeader {
    pub(crate) fn verify(&self, members: &Members, verifier: &Verifier) -> Result<(), Refusal> {
        let header = &self.header;
        if header.members != members.digest() || header.height == 0 {
            return Err(Refusal::OtherMembers { height: header.height });
        }
        let (found, quorum) = (self.precommits.len(), members.quorum());
        if found < quorum {
            return Err(Refusal::TooFewSigners { found, quorum });
        }
        let digest = vote_digest(Phase::Precommit, header.height, self.round, Some(header.hash()));
        let mut last = 0;
        for (number, signature) in &self.precommits {
            let party = PartyId::from_number(*number).filter(|_| *number > last);
            let signer = party.and_then(|party| members.roster().member(party));
            let key = &signer.ok_or(Refusal::BadSigner(*number))?.public;
            if !verifier.verifies(key, VOTE_LABEL, header.domain, &digest, signature) {
                return Err(Refusal::BadSignature(*number));
            }
            last = *number;
        }
        Ok(())
    }
}
