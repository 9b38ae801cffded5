//! What a board tells those who do not want its whole log.

use hex::FromHex;
use lattice_wire::merkle::Hash;

use super::sparse::SparseTree;
use crate::board::log::{Log, Post};
use crate::light::entry::{LATEST, VOTER_PREFIX, VOTERS, VoterEntry};
use crate::light::index::{AMENDS, INDEX, Index};
use crate::storage::{Counts, IndexEntry};
use crate::{RecordId, RecordType};

/// The trees that the answers need beside the log.
#[derive(Default)]
pub(super) struct Answers {
    roll: SparseTree,
    /// Over the IDs of the last ballots, once no more can come.
    gate: Option<SparseTree>,
}

impl Answers {
    /// Follows a record of this type into the log.
    pub(super) fn note(&mut self, kind: RecordType, log: &Log) {
        match kind {
            RecordType::Manifest | RecordType::Roll => {
                self.roll = SparseTree::new(log.roll.len(), |at| log.roll[at]);
            }
            RecordType::Close if log.manifest().terms().version() > 1 => {
                self.gate = Some(SparseTree::new(log.voters.len(), |at| log.voters[at].id));
            }
            _ => {}
        }
    }

    pub(super) fn answer(&self, question: &[&str], log: &Log) -> Option<String> {
        match *question {
            [INDEX] => Some(index(log).to_string()),
            [AMENDS, serial] => {
                Some(format!("{}\n", log.amends.get(serial.parse::<usize>().ok()?)?.after.size - 1))
            }
            [VOTERS, key] => Some(self.voter(&Hash::from_hex(key).ok()?, log)?.to_string()),
            [LATEST, voter] => {
                let index: usize = voter.strip_prefix(VOTER_PREFIX)?.parse().ok()?;
                let last = log.voters.get(index).filter(|last| last.posted > 0)?;
                Some(format!("{} {}\n", last.position, last.posted))
            }
            _ => None,
        }
    }

    fn voter(&self, key: &Hash, log: &Log) -> Option<VoterEntry> {
        let index = log.place_of(key)?;
        let (at, present) = (index as usize, log.key_of_voter(index)?);
        let amend_of = |key| log.amended_keys.get(key).map(|&(_, position)| position);
        let (amend, last) = (amend_of(key), log.voters.get(at).filter(|last| last.posted > 0));
        Some(VoterEntry {
            index,
            roll: amend.is_none().then(|| self.roll.proof(at, |at| log.roll[at])).flatten(),
            amend,
            replaced: amend_of(present).filter(|_| present != key),
            last: last.map(|it| (it.position, it.posted.into(), RecordId::from_bytes(it.id))),
            gate: self.gate.as_ref().and_then(|tree| tree.proof(at, |at| log.voters[at].id)),
        })
    }
}

fn index(log: &Log) -> Index {
    let manifests = log.retired.iter().filter(|post| post.header.kind == RecordType::Manifest);
    let entry = |&Post { header, id, after, .. }| IndexEntry {
        position: after.size - 1,
        kind: header.kind,
        author: header.author,
        id,
    };
    Index {
        counts: Counts {
            voters: log.voters.len() as u64,
            turnout: log.turnout,
            ballots: log.ballots,
        },
        amends: log.amends.len() as u64,
        entries: manifests.chain(&log.posts).map(entry).collect(),
    }
}
