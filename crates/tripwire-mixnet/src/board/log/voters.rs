//! The roll with its amendments, and each voter's last ballot.

use lattice_wire::merkle::{Frontier, Hash, leaf_hash};

use super::Log;
use crate::board::record::Body;

/// A voter's latest ballot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Latest {
    /// Where the record starts in the log, in bytes.
    pub(crate) offset: u64,
    /// Which leaf it is.
    pub(crate) position: u64,
    /// Its ID, or zero if there is none.
    pub(crate) id: Hash,
    pub(crate) sequence: u32,
    /// How many ballots the voter has posted.
    pub(crate) posted: u32,
    /// How many of them came before the voter's present key.
    pub(crate) since: u32,
    /// Whether it is signed with the key of an amendment.
    pub(crate) is_amended: bool,
}

impl Log {
    pub(crate) fn set_roll(&mut self, roll: Vec<Hash>) {
        (self.voters, self.roll) = (vec![Latest::default(); roll.len()], roll);
    }

    /// Adds a ballot of this length that rule 1 has let in at this place.
    pub(crate) fn push_ballot(
        &mut self,
        voter: u32,
        sequence: u32,
        id: Hash,
        leaf: Hash,
        length: usize,
    ) {
        let (offset, position) = (self.byte_len, self.tree.len());
        self.count(length, leaf);
        let (latest, is_amended) =
            (&mut self.voters[voter as usize], self.amended.contains_key(&voter));
        *latest = Latest {
            offset,
            position,
            id,
            sequence,
            posted: latest.posted + 1,
            since: latest.since,
            is_amended,
        };
        self.ballots += 1;
        self.turnout += u64::from(latest.posted == 1);
    }

    pub(super) fn amend(&mut self, entries: &[(u32, Hash)], position: u64) {
        for &(voter, key) in entries {
            if voter as usize == self.voters.len() {
                self.voters.push(Latest::default());
            } else if let Some(latest) = self.voters.get_mut(voter as usize) {
                // A thief may have spent the cap.
                latest.since = latest.posted;
            }
            self.amended.insert(voter, key);
            self.amended_keys.insert(key, (voter, position));
        }
    }

    /// Whether an `amend` with these entries keeps to the terms and the roll.
    pub(crate) fn may_amend(&self, entries: &[(u32, Hash)]) -> bool {
        let (terms, mut voters) = (self.manifest().terms(), self.voters.len() as u32);
        let fits = entries.iter().enumerate().all(|(at, (voter, key))| {
            voters += u32::from(*voter == voters);
            *voter < voters
                && self.roll.binary_search(key).is_err()
                && !self.amended_keys.contains_key(key)
                && entries[..at].iter().all(|earlier| earlier.0 != *voter && earlier.1 != *key)
        });
        let total = self.amended_keys.len() + entries.len();
        fits && !entries.is_empty() && voters <= terms.voters && total <= terms.amendments as usize
    }

    /// The digest of the key that signs for this place on the roll now.
    pub(crate) fn key_of_voter(&self, voter: u32) -> Option<&Hash> {
        self.amended.get(&voter).or(self.roll.get(voter as usize))
    }

    /// The place on the roll for which this key signs, or has signed.
    pub(crate) fn place_of(&self, key: &Hash) -> Option<u32> {
        let first = self.roll.binary_search(key).ok().map(|at| at as u32);
        first.or(self.amended_keys.get(key).map(|&(voter, _)| voter))
    }

    /// The serial number of the `amend` that gave this place its present key, if one did.
    pub(crate) fn last_amend_of(&self, voter: u32) -> Option<u32> {
        let (_, position) = self.amended_keys.get(self.amended.get(&voter)?)?;
        let post = &self.amends[self.amends.partition_point(|it| it.after.size <= *position)];
        if let Body::Amend { serial, .. } = post.body { Some(serial) } else { None }
    }

    /// For each place on the roll, the ID of its last ballot or zero.
    pub(crate) fn last_ballot_ids(&self) -> impl ExactSizeIterator<Item = &Hash> {
        self.voters.iter().map(|latest| &latest.id)
    }

    /// What a `gate` states, from version 2.
    pub(crate) fn last_ballots_root(&self) -> Option<Hash> {
        let tree = || self.last_ballot_ids().map(|id| leaf_hash(id)).collect::<Frontier>();
        (self.manifest().terms().version() > 1).then(|| tree().root())
    }

    /// The last ballots that are signed with the key of an amendment, up to all that were mixed.
    /// One that failed at the gate counts too, which errs on the safe side.
    pub(crate) fn amended_ballots(&self) -> u64 {
        let is_amended =
            |&&voter: &&u32| self.voters.get(voter as usize).is_some_and(|it| it.is_amended);
        (self.amended.keys().filter(is_amended).count() as u64).min(self.mixed())
    }
}
