//! Rule 1: which record may come next. The board applies it, and is blamed if it did not.

use std::collections::HashSet;

use lattice_wire::merkle::{Hash, leaf_hash};

use super::Log;
use crate::board::record::{BallotBody, Body, NONE, RecordHeader};
use crate::error::Fault;
use crate::onion::PublicKey;
use crate::{MAX_VOTERS, Manifest, Party, Record, RecordType};

/// A file may be this many times its honest size, so that a cheat is still kept as evidence.
const SLACK: u64 = 2;

/// A record with the costly facts about it that need no log, so that they are found in parallel.
pub(crate) struct Inspected<'a> {
    pub(crate) record: &'a Record,
    pub(super) leaf: Hash,
    pub(crate) ballot: BallotCheck,
}

/// What the check of a ballot's signature found. It is empty for any other record.
#[derive(Clone, Copy)]
pub(crate) struct BallotCheck(Option<Result<SignedBallot, Fault>>);

/// A ballot that is signed by the key that it carries.
#[derive(Clone, Copy)]
struct SignedBallot {
    sequence: u32,
    key_digest: Hash,
    onion_len: usize,
}

impl<'a> Inspected<'a> {
    pub(crate) fn new(record: &'a Record) -> Self {
        Self { record, leaf: leaf_hash(record.as_bytes()), ballot: BallotCheck::of(record) }
    }
}

impl BallotCheck {
    pub(crate) fn of(record: &Record) -> Self {
        Self((record.header.kind == RecordType::Ballot).then(|| {
            let BallotBody { sequence, key, onion } =
                BallotBody::decode(record.body()).map_err(|_| Fault::Malformed)?;
            require(record.is_signed_by(&key), Fault::Signature)?;
            Ok(SignedBallot { sequence, key_digest: key.digest(), onion_len: onion.len() })
        }))
    }
}

/// A record that rule 1 lets in.
pub(crate) enum Admitted {
    Ballot { sequence: u32 },
    Official(Body),
}

fn require(holds: bool, otherwise: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Log {
    /// Rule 1, and then what only a board can check: the time, and the size of a file.
    pub(crate) fn admit_at(
        &self,
        record: &Record,
        ballot: BallotCheck,
        now: u64,
    ) -> Result<Admitted, Fault> {
        let admitted = self.admit(record, ballot)?;
        let Some(terms) = self.try_manifest().map(Manifest::terms) else { return Ok(admitted) };
        match &admitted {
            Admitted::Ballot { .. } => {
                require(terms.opens_at.is_none_or(|at| at <= now), Fault::EarlyBallot)?;
                require(terms.closes_at.is_none_or(|at| now < at), Fault::LateBallot)?;
            }
            Admitted::Official(Body::Close) => {
                require(terms.closes_at.is_none_or(|at| at <= now), Fault::EarlyClose)?;
            }
            Admitted::Official(body) => {
                let most = self.most_file_bytes(body.kind(), record.author());
                let fits = body.file().zip(most).is_none_or(|(file, most)| {
                    file.count.saturating_mul(file.item_len as u64) <= most.saturating_mul(SLACK)
                });
                require(fits, Fault::Malformed)?;
            }
        }
        Ok(admitted)
    }

    pub(crate) fn admit(&self, record: &Record, ballot: BallotCheck) -> Result<Admitted, Fault> {
        let RecordHeader { kind, author, context, .. } = record.header;
        require(kind.may_come_from(author.role), Fault::Author)?;
        require(self.posts.is_empty() == (kind == RecordType::Manifest), Fault::Phase)?;
        require(context == self.context(kind), Fault::Context)?;
        match ballot.0 {
            Some(ballot) => self.admit_ballot(&record.header, ballot?),
            None => self.admit_official(record).map(Admitted::Official),
        }
    }

    fn admit_ballot(&self, header: &RecordHeader, ballot: SignedBallot) -> Result<Admitted, Fault> {
        let has = |kind| self.sole(kind).is_some();
        require(has(RecordType::Start) && !has(RecordType::Abort), Fault::Phase)?;
        require(!has(RecordType::Close), Fault::LateBallot)?;
        let voter = header.author.index as usize;
        require(self.roll.get(voter) == Some(&ballot.key_digest), Fault::NotOnRoll)?;
        require(header.parent == NONE, Fault::ForeignParent)?;
        require(ballot.onion_len == self.shape().ballot_len(), Fault::Malformed)?;
        let latest = self.voters[voter];
        require(latest.posted == 0 || ballot.sequence > latest.sequence, Fault::Sequence)?;
        require(latest.posted < self.manifest().terms().revoting.cap(), Fault::Cap)?;
        Ok(Admitted::Ballot { sequence: ballot.sequence })
    }

    fn admit_official(&self, record: &Record) -> Result<Body, Fault> {
        let RecordHeader { kind, author, parent, .. } = record.header;
        let body = Body::decode(kind, record.body()).map_err(|_| Fault::Malformed)?;
        let manifest = if let Body::Manifest(own) = &body { own } else { self.manifest() };
        let key = manifest.officials().key_of(author).ok_or(Fault::Author)?;
        require(record.is_signed_by(key), Fault::Signature)?;
        if let Some(earlier) = self.post(kind, author) {
            return Err(if earlier.id == record.id() {
                Fault::Repeated
            } else {
                Fault::TwoRecords
            });
        }
        require(self.is_in_turn(kind, author), Fault::Phase)?;
        // An official whom the board showed another log names a parent that this one lacks.
        let known = |post: &super::Post| parent == *post.id.as_bytes() || parent == post.after.root;
        require(parent == NONE || self.posts.iter().any(known), Fault::ForeignParent)?;
        match &body {
            Body::Roll(roll) => {
                require(roll.item_len == 32 && roll.count <= MAX_VOTERS.into(), Fault::Malformed)
            }
            Body::Keys(keys) => self.admit_keys(author, keys),
            Body::Start(ids) => require(*ids == self.setup_ids(), Fault::ForeignParent),
            Body::Close => {
                require(self.turnout >= manifest.terms().min_ballots.into(), Fault::TooFewBallots)
            }
            _ => Ok(()),
        }?;
        Ok(body)
    }

    pub(crate) fn is_in_turn(&self, kind: RecordType, author: Party) -> bool {
        if kind == RecordType::Abort {
            return self.posts_of(RecordType::Release).count() < self.shape().auditors;
        }
        // Auditors may still open after an abort, or a cheating server could abort to stay hidden.
        let halted = self.sole(RecordType::Abort).is_some() && kind != RecordType::Open;
        !halted && self.due().contains(&(kind, author))
    }

    fn admit_keys(&self, author: Party, keys: &[u8]) -> Result<(), Fault> {
        let shape = self.shape();
        let length = shape.suite.public_key_len();
        require(keys.len() == shape.keys_of(author.role) * length, Fault::Malformed)?;
        let earlier = self.posts.iter().filter_map(|post| match &post.body {
            Body::Keys(keys) => Some(keys.chunks(length)),
            _ => None,
        });
        let mut seen: HashSet<&[u8]> = earlier.flatten().collect();
        keys.chunks(length).try_for_each(|key| {
            require(PublicKey::from_raw(shape.suite, key).is_ok(), Fault::Malformed)?;
            require(seen.insert(key), Fault::DuplicateKey)
        })
    }
}
