//! The answer to `GET /v1/voters/KEYHASH`, and its check.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bulletin_board::Published;
use lattice_wire::merkle::{Hash, leaf_hash, verify_inclusion};

use super::errors::garbled;
use super::reading;
use crate::board::record::Body;
use crate::storage::{Listing, LoggedBallot};
use crate::{Error, Manifest, Misuse, Party, Record, RecordId, RecordType, Role};

pub(crate) const VOTERS: &str = "voters";
/// With `voter-INDEX`, it gives the position of that voter's last ballot and how many there are.
pub(crate) const LATEST: &str = "latest";
pub(crate) const VOTER_PREFIX: &str = "voter-";

/// What the board says of one key.
#[derive(Debug, Default)]
pub(crate) struct VoterEntry {
    pub(crate) index: u32,
    /// The key's proof under the roll's root, unless an `amend` brought it.
    pub(crate) roll: Option<Vec<Hash>>,
    /// The position of that `amend`.
    pub(crate) amend: Option<u64>,
    /// The position of the `amend` that gave the index another key.
    pub(crate) replaced: Option<u64>,
    /// The position of the index's last ballot, the number of its ballots, and the last one's ID.
    pub(crate) last: Option<(u64, u64, RecordId)>,
    /// After the close, that ID's proof under the root in the `gate` records.
    pub(crate) gate: Option<Vec<Hash>>,
}

impl VoterEntry {
    pub(crate) fn ask(board: &dyn Published, key: &Hash) -> Result<Self, Error> {
        let text = board.ask(&format!("{VOTERS}/{}", hex::encode(key)))?;
        Self::read(&text.ok_or(Misuse::NotOnRoll)?)
            .ok_or_else(|| garbled("its entry for this voter is not one"))
    }

    pub(crate) fn read(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let index = lines.next()?.strip_prefix("index ")?.parse().ok()?;
        let mut entry = Self { index, ..Self::default() };
        let hash = |word: &&str| BASE64.decode(word).ok()?.try_into().ok();
        let proof = |words: &[&str]| words.iter().map(hash).collect::<Option<Vec<Hash>>>();
        for line in lines {
            match &Vec::from_iter(line.split(' '))[..] {
                ["roll", hashes @ ..] => entry.roll = Some(proof(hashes)?),
                ["amend", position] => entry.amend = Some(position.parse().ok()?),
                ["replaced", position] => entry.replaced = Some(position.parse().ok()?),
                ["last", position, count, id] => {
                    entry.last =
                        Some((position.parse().ok()?, count.parse().ok()?, id.parse().ok()?));
                }
                ["gate", hashes @ ..] => entry.gate = Some(proof(hashes)?),
                _ => return None,
            }
        }
        Some(entry)
    }

    /// The index, once it is proved to be this key's.
    pub(crate) fn prove_index(
        &self,
        board: &dyn Published,
        key: &Hash,
        roll: &Listing,
        manifest: &Manifest,
    ) -> Result<u32, Error> {
        let key_in = |position| {
            let record = reading::proven_record(board, position, manifest)?;
            let is_signed = record.is_signed_by(&manifest.officials().authority);
            Ok::<_, Error>(match record.decode_body() {
                Ok(Body::Amend { entries, .. }) if is_signed => {
                    entries.into_iter().find(|&(voter, _)| voter == self.index).map(|(_, key)| key)
                }
                _ => None,
            })
        };
        let is_proved = match (&self.roll, self.amend) {
            (Some(proof), None) => {
                verify_inclusion(&leaf_hash(key), self.index.into(), roll.count, proof, &roll.root)
            }
            (None, Some(position)) => key_in(position)? == Some(*key),
            _ => false,
        };
        match self.replaced {
            None if is_proved => Ok(self.index),
            Some(position)
                if is_proved
                    && self.amend < Some(position)
                    && key_in(position)?.is_some_and(|later| later != *key) =>
            {
                Err(Misuse::ReplacedCredential.into())
            }
            _ => Err(garbled("it does not prove what it says of this voter's place on the roll")),
        }
    }
}

impl fmt::Display for VoterEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |proof: &Vec<Hash>| {
            String::from_iter(proof.iter().map(|hash| format!(" {}", BASE64.encode(hash))))
        };
        let lines = [
            Some(format!("index {}", self.index)),
            self.roll.as_ref().map(|proof| format!("roll{}", words(proof))),
            self.amend.map(|position| format!("amend {position}")),
            self.replaced.map(|position| format!("replaced {position}")),
            self.last.map(|(position, count, id)| format!("last {position} {count} {id}")),
            self.gate.as_ref().map(|proof| format!("gate{}", words(proof))),
        ];
        lines.iter().flatten().try_for_each(|line| writeln!(f, "{line}"))
    }
}

/// The last ballot that the board shows for this index of the roll.
pub(crate) fn last_ballot(
    board: &dyn Published,
    voter: u32,
    manifest: &Manifest,
) -> Result<Option<LoggedBallot>, Error> {
    let Some(latest) = board.ask(&format!("{LATEST}/{VOTER_PREFIX}{voter}"))? else {
        return Ok(None);
    };
    let (position, count) = (latest.trim_end().split_once(' '))
        .and_then(|(position, count)| position.parse().ok().zip(count.parse().ok()))
        .ok_or_else(|| garbled("it gives no place for this voter's last ballot"))?;
    let bytes = ballot_at(board, position, voter, manifest)?.into();
    Ok(Some(LoggedBallot { position, count, bytes }))
}

/// A voter who is told of another ballot stops, so the board must have signed for it.
pub(crate) fn ballot_at(
    board: &dyn Published,
    position: u64,
    voter: u32,
    manifest: &Manifest,
) -> Result<Record, Error> {
    let record = reading::proven_record(board, position, manifest)?;
    let expected = (RecordType::Ballot, Party { role: Role::Voter, index: voter });
    if (record.record_type(), record.author()) != expected {
        return Err(garbled("it shows a record that is no ballot of this voter"));
    }
    Ok(record)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_form_is_read_and_written() {
        let golden = include_str!("../../tests/golden/voter-v1.txt");
        let entry = VoterEntry::read(golden).unwrap();
        assert_eq!((entry.index, entry.replaced), (1, Some(8)));
        assert_eq!(entry.to_string(), golden);
    }
}
