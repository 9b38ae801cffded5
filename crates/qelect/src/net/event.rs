//! What a running validator tells its host.

use std::fmt;
use std::ops::Range;

use lattice_bft::{Certificate, Handover};
use lattice_net::{Member, Roster};
use lattice_wire::PartyId;

use super::codec::variants;
use super::results::SlotResult;
use crate::{Fault, ProvisionalClaim, PublicKey};

/// What a running validator tells its host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// We have won a slot that is yet to be claimed. **Keep it secret.**
    #[non_exhaustive]
    Lead {
        /// The slot.
        slot: u64,
    },
    /// The log has ordered a claim. It is provisional until the slot's [result](Self::Slot).
    #[non_exhaustive]
    Claimed {
        /// The slot and its claimant.
        claim: ProvisionalClaim,
        /// The claimant's name.
        name: String,
        /// The digest that the claim binds.
        payload: Option<[u8; 32]>,
    },
    /// A slot has ended. Slots come in order. After a crash, the last ones may come again.
    Slot(SlotResult),
    /// These slots ended so long before we returned that the state no longer has their results.
    Skipped(Range<u64>),
    /// A new key is in use. After each start, this also tells of the present one.
    #[non_exhaustive]
    Key {
        /// Its epoch. A failed attempt at a key skips a number.
        epoch: u64,
        /// Why it was made.
        reason: Reason,
        /// The joint key.
        key: PublicKey,
        /// The roster that numbers its holders and its leaders.
        roster: Roster,
        /// Whether we can sign under it. If not, we ask for another.
        has_share: bool,
    },
    /// An audit or a complaint has named a cheater. It is told again after each start.
    Blamed(Blame),
    /// A key audit was given up, so a cheater goes unnamed. Its key is replaced all the same.
    #[non_exhaustive]
    AuditAbandoned {
        /// The key's epoch, or 0 for an audit that release 0.1.0 had left open.
        epoch: u64,
    },
    /// The proof of a slot's result, for a [`LightClient`](super::LightClient).
    #[non_exhaustive]
    Certificate {
        /// The slot.
        slot: u64,
        /// Its result, with a Merkle path, a header and a quorum's signatures.
        certificate: Certificate,
    },
    /// The proof of a roster, for a light client. All are told again after each start.
    Handover(Handover),
    /// A new roster made no key, so the old one goes on. We propose our change again after the
    /// [timeout](super::Settings::timeout).
    ChangeLapsed,
    /// No slot has ended and no key has been made for the [timeout](super::Settings::timeout).
    #[non_exhaustive]
    Waiting {
        /// What is open.
        step: String,
        /// Those that it waits for. That proves nothing against them.
        silent: Vec<Member>,
    },
    /// Our link to this validator is lost. We keep dialling it.
    Absent(Member),
    /// A validator has other settings.
    Mismatch(Difference),
    /// This validator signed two messages where one is allowed. A restore from a backup can cause
    /// that, so it is not blamed.
    Equivocated(Member),
}

/// Why a key was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The log had none.
    First,
    /// An election was void, or a complaint was upheld.
    Blame,
    /// A validator had no share of the old one.
    Rekey,
    /// The old one had served as many decryptions as is safe.
    Budget,
    /// The roster, the threshold or the stakes changed.
    Change,
    /// An election under the old one could not be finished.
    Stuck,
}

variants!(Reason: First, Blame, Rekey, Budget, Change, Stuck);

impl Reason {
    /// One word in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Blame => "blame",
            Self::Rekey => "rekey",
            Self::Budget => "budget",
            Self::Change => "change",
            Self::Stuck => "stuck",
        }
    }
}

/// A cheater. It has no stake or share from the next key on, and votes until a roster drops it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blame {
    /// Its number in the roster of the time.
    pub party: PartyId,
    /// Its name.
    pub name: String,
    /// What was proved.
    pub fault: Fault,
}

/// A setting in which another validator differs from us.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The other validator.
    pub member: Member,
    /// The setting's name.
    pub name: String,
    /// Our value.
    pub ours: String,
    /// Its value.
    pub theirs: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { member, name, ours, theirs } = self;
        let (name, theirs) = (name.escape_debug(), theirs.escape_debug());
        write!(f, "{member} differs in the {name}: it has {theirs}, and we have {ours}")
    }
}

/// Why a validator stopped without a fault of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The [last slot](super::Settings::last_slot) has ended.
    Finished,
    /// The host [asked it to](super::Handle::stop).
    Stopped,
    /// A new roster has taken over, and we are not in it.
    Left,
    /// So many are blamed that the rest are fewer than the threshold, or have no stake. Only a
    /// [change](super::Settings::change) lets the slots go on.
    Retired(Vec<(PartyId, Fault)>),
}

/// A validator's gauges and counters. None of them tells who will lead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metrics {
    /// The last block that was executed.
    pub height: u64,
    /// The epoch of the key in use, or 0 before the first.
    pub epoch: u64,
    /// The last slot that has ended.
    pub last_slot: u64,
    /// How many validators vote.
    pub validators: u64,
    /// How many of the others we are linked to.
    pub linked: u64,
    /// How many hold the key.
    pub holders: u64,
    /// How many are blamed.
    pub blamed: u64,
    /// Whether we have a share of the key.
    pub has_share: bool,
    /// Whether we have caught up since we started, and so may sign.
    pub is_caught_up: bool,
    /// The slots that this process has reported as claimed.
    pub slots_claimed: u64,
    /// Those whose leaders did not claim.
    pub slots_missed: u64,
    /// Those that were void.
    pub slots_void: u64,
    /// The keys that it has reported.
    pub keys: u64,
    /// The timeouts that it has sent.
    pub timeouts: u64,
    /// How often it has seen a validator sign twice.
    pub equivocations: u64,
    /// The bytes that it has sent on its links.
    pub bytes_sent: u64,
    /// The bytes that it has received.
    pub bytes_received: u64,
}
