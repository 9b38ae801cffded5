//! What elections and audits conclude.

use lattice_wire::PartyId;

use crate::wire::Digest;
use crate::{Fault, Record};

/// A claim that verifies, and that **the audit may still overturn**.
///
/// A cheating mixer or signer can make a false claim verify. Act on it only in ways that can be
/// undone, until [`confirm`](Self::confirm) turns it into a [`Leader`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct ProvisionalClaim {
    pub(crate) election: Digest,
    pub(crate) slot: u64,
    pub(crate) claimant: PartyId,
}

impl ProvisionalClaim {
    /// The slot that is claimed.
    pub fn slot(&self) -> u64 {
        self.slot
    }

    /// Who claims it.
    pub fn claimant(&self) -> PartyId {
        self.claimant
    }

    /// The leader, if this is the outcome of the claim's election and the audit upheld the claim.
    pub fn confirm(self, outcome: &Outcome) -> Option<Leader> {
        let is_upheld = |leader: &Leader| leader.party == self.claimant && leader.claimed;
        outcome.leader().filter(|leader| *outcome.record.id() == self.election && is_upheld(leader))
    }
}

/// The winner of an election that passed its audit. Only an audit makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Leader {
    pub(crate) party: PartyId,
    pub(crate) claimed: bool,
}

impl Leader {
    /// Who won.
    pub fn party(&self) -> PartyId {
        self.party
    }

    /// Whether it claimed in time. If not, the slot was missed, and nobody cheated.
    pub fn claimed(&self) -> bool {
        self.claimed
    }
}

/// What the audit of an election found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum Verdict {
    /// Every mixer was honest and the token was right. Any other party's claim is void.
    Final(Leader),
    /// Somebody cheated. All claims are void, and the key is retired.
    #[non_exhaustive]
    Void {
        /// The cheaters that are known so far, in rising order.
        blamed: Vec<(PartyId, Fault)>,
        /// Whether there is another, whom only a [`KeyAudit`](crate::KeyAudit) can name.
        needs_key_audit: bool,
    },
}

/// How an election ended. All honest parties get the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// What the audit found.
    pub verdict: Verdict,
    /// All that a party that was away needs to reach the same outcome.
    pub record: Record,
}

impl Outcome {
    /// The slot.
    pub fn slot(&self) -> u64 {
        self.record.slot()
    }

    /// The leader, unless the election is void.
    pub fn leader(&self) -> Option<Leader> {
        match self.verdict {
            Verdict::Final(leader) => Some(leader),
            Verdict::Void { .. } => None,
        }
    }
}
