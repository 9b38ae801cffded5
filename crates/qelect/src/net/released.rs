//! The file `state` of release 0.1.0, and the signed checkpoint in it that a log imports.

use std::collections::BTreeMap;

use lattice_net::{Group, Identity, Roster, Signature};
use lattice_wire::{DecodeError, Message, PartyId, RunId};

use super::codec::{Field, fields};
use super::results::SlotResult;
use crate::wire::{Digest, hash};
use crate::{Fault, Leader, State};

pub(super) const VOTE: &str = "qelect v1 net vote";

/// The file's body, between its header and its checksum.
#[derive(Clone, Debug)]
pub(super) struct Released {
    pub(super) party: PartyId,
    pub(super) binding: Binding,
    pub(super) is_sealed: bool,
    pub(super) promised: u64,
    pub(super) reported: u64,
    pub(super) checkpoint: Checkpoint,
    pub(super) votes: BTreeMap<PartyId, Signature>,
}

fields!(Released: party, binding, is_sealed, promised, reported, checkpoint, votes);

/// The settings that a checkpoint's signatures are bound to.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub(super) roster: String,
    threshold: String,
    invited: String,
    lanes: String,
    stakes: String,
}

fields!(Binding: roster, threshold, invited, lanes, stakes);

impl Binding {
    pub(super) fn run(&self) -> RunId {
        let mut digest = hash("qelect v1 net terms");
        for term in [&self.roster, &self.threshold, &self.invited, &self.lanes, &self.stakes] {
            digest.field(term);
        }
        RunId::from_bytes(digest.digest())
    }
}

/// The fields that the import ignores are here because the signatures cover them.
#[derive(Clone, Debug)]
pub(super) struct Checkpoint {
    position: (u64, u64),
    seats: Vec<(PartyId, [u8; 9])>,
    /// The encoded [`State`], or nothing if there was no key yet.
    pub(super) state: Box<[u8]>,
    kept: Vec<((u64, u32), BTreeMap<PartyId, Digest>)>,
    pub(super) results: Vec<((u64, Digest), Option<Leader>)>,
    pub(super) blamed: Vec<(Fault, PartyId)>,
    is_closed: bool,
}

fields!(Checkpoint: position, seats, state, kept, results, blamed, is_closed);

impl Checkpoint {
    pub(super) fn digest(&self) -> Digest {
        hash("qelect v1 net checkpoint").field(self.encode()).digest()
    }
}

/// What a checkpoint gives a log.
#[derive(Clone, Debug)]
pub(super) struct History {
    pub(super) key: Digest,
    /// The last results.
    pub(super) results: Vec<SlotResult>,
    /// The slots that were under way, as void ones.
    pub(super) unfinished: Vec<SlotResult>,
    pub(super) blamed: Vec<(Fault, PartyId)>,
}

fields!(History: key, results, unfinished, blamed);

impl History {
    pub(super) fn last_result(&self) -> u64 {
        self.results.last().map_or(0, |result| result.slot)
    }
}

impl Released {
    /// Whether half of the roster signed the checkpoint, as that release asked.
    pub(super) fn is_signed(&self, roster: &Roster) -> bool {
        // Only a member makes a group, so anybody else joins a copy of the roster to verify.
        let (mut widened, verifier) = (roster.clone(), Identity::from_seed(&[0; 32]));
        let address = "verifier.invalid:1".parse().expect("a host and a port");
        _ = widened.add("verifier of checkpoints", address, verifier.public().clone());
        let parties = widened.members().iter().map(|member| member.party);
        let Ok(group) = Group::new(&verifier, &widened, parties, self.binding.run()) else {
            return false;
        };
        let digest = self.checkpoint.digest();
        self.binding.roster == roster.fingerprint().to_string()
            && 2 * self.votes.len() >= roster.members().len()
            && self.votes.iter().all(|(&voter, vote)| {
                roster.member(voter).is_some() && group.verifies(voter, VOTE, &digest, vote)
            })
    }

    /// Whether a void election still waits for its key audit, which a log cannot take up.
    pub(super) fn has_open_audit(&self) -> bool {
        let Checkpoint { state, is_closed, .. } = &self.checkpoint;
        !is_closed && State::from_bytes(state).is_ok_and(|state| state.needs_key_audit())
    }

    /// An error if there was no key yet.
    pub(super) fn history(&self, roster: &Roster) -> Result<History, DecodeError> {
        let Checkpoint { state, results, blamed, .. } = &self.checkpoint;
        let state = State::from_bytes(state)?;
        let results = Vec::from_iter(results.iter().map(|&((slot, election), leader)| {
            let name = leader.and_then(|leader| Some(roster.member(leader.party)?.name.clone()));
            SlotResult { leader, name, ..SlotResult::void(slot, 0, election) }
        }));
        let first = results.last().map_or(0, |result| result.slot).saturating_add(1);
        let unfinished = (first..state.next_slot()).take(state.key().committee().lanes().into());
        let void = |slot| SlotResult::void(slot, 0, state.record(slot).map_or([0; 32], |r| r.id));
        let (key, unfinished) = (*state.key().id(), unfinished.map(void).collect());
        Ok(History { key, results, unfinished, blamed: blamed.clone() })
    }
}
