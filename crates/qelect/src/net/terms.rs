//! What an epoch is held under: a roster, a threshold, lanes and stakes.

use lattice_bft::{Members, NodeId};
use lattice_net::Member;
use lattice_wire::{DecodeError, PartyId};

use super::codec::{Decoder, Encoder, Field};
use crate::wire::{Digest, hash};
use crate::{Committee, Error, Mismatch};

pub(super) const MAX_VALIDATORS: u16 = 64;
/// Each validator has a ticket in each lane, and a snapshot holds them all.
const MAX_TICKETS: u16 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Terms {
    pub(super) members: Members,
    pub(super) committee: Committee,
    pub(super) stakes: Vec<u64>,
}

/// `w`: any so many validators include an honest one.
pub(super) fn witnesses(committee: &Committee) -> usize {
    let parties = usize::from(committee.parties());
    (parties - 2 * parties / 3).max(2)
}

/// Refuses sizes and stakes that a log of validators cannot run with, and invites all to mix.
pub(super) fn check_sizes(committee: Committee, stakes: &[u64]) -> Result<Committee, Error> {
    let parties = committee.parties();
    Error::check_range("the number of validators", parties, 2, MAX_VALIDATORS)?;
    let least = witnesses(&committee) as u64;
    Error::check_range("the threshold", committee.threshold(), least, parties)?;
    let most = Committee::MAX_LANES.min(MAX_TICKETS / parties);
    Error::check_range("the number of lanes", committee.lanes(), 1, most)?;
    if stakes.len() != parties.into() {
        return Err(Error::StakeCount { found: stakes.len(), parties });
    }
    if stakes.iter().all(|&stake| stake == 0) {
        return Err(Error::NoStake);
    }
    committee.with_invited(parties)
}

impl Terms {
    pub(super) fn new(
        members: Members,
        committee: Committee,
        stakes: Vec<u64>,
    ) -> Result<Self, Error> {
        if members.count() != committee.parties().into() {
            return Err(Mismatch::RosterSize.into());
        }
        Ok(Self { members, committee: check_sizes(committee, &stakes)?, stakes })
    }

    pub(super) fn member(&self, party: PartyId) -> &Member {
        &self.members.roster().members()[party.index()]
    }

    pub(super) fn id(&self, party: PartyId) -> NodeId {
        self.members.ids()[party.index()]
    }

    pub(super) fn threshold(&self) -> usize {
        self.committee.threshold().into()
    }

    /// After so many tries a step is stuck, since every failing holder has been passed.
    pub(super) fn most_tries(&self) -> u32 {
        u32::from(self.committee.parties() - self.committee.threshold()) + 1
    }

    pub(super) fn digest(&self) -> Digest {
        hash("qelect v2 terms").field(self.encode()).digest()
    }

    /// Its parts, in the words that an error shows.
    pub(super) fn named(&self) -> [(&'static str, String); 4] {
        let total: u128 = self.stakes.iter().map(|&stake| u128::from(stake)).sum();
        let stakes = hash("qelect v2 stakes").field(self.stakes.encode()).digest();
        [
            ("roster", self.members.roster().fingerprint().to_string()),
            ("threshold", self.committee.threshold().to_string()),
            ("lanes", self.committee.lanes().to_string()),
            ("stakes", format!("{total} in all (digest {})", hex::encode(&stakes[..16]))),
        ]
    }
}

impl Field for Terms {
    fn put(&self, to: &mut Encoder) {
        self.members.put(to);
        self.committee.put(to);
        self.stakes.put(to);
    }

    fn take(from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Self::new(from.take()?, from.take()?, from.take()?).map_err(Error::into_decode_error)
    }
}
