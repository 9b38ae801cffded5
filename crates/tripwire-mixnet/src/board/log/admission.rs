//! Rule 1: which record may come next. The board applies it, and is blamed if it did not.

use std::collections::HashSet;

use lattice_wire::merkle::{Hash, leaf_hash};

use super::Log;
use crate::board::record::{BallotBody, Body, NONE, RecordHeader};
use crate::error::Fault;
use crate::onion::PublicKey;
use crate::params::Seed;
use crate::recovery::Dealing;
use crate::{Manifest, Party, Record, RecordId, RecordType};

/// A file may be this many times its honest size, so that a cheat is still kept as evidence.
const SLACK: u64 = 2;

/// Each correction of the manifest is followed by a whole setup, which every reader must pass.
const MAX_MANIFESTS: usize = 16;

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
    id: Hash,
    sequence: u32,
    key_digest: Hash,
    onion_len: usize,
}

impl<'a> Inspected<'a> {
    pub(crate) fn new(record: &'a Record) -> Self {
        Self { record, leaf: leaf_hash(record.as_bytes()), ballot: BallotCheck::of(record) }
    }

    /// The record's ID, which for a signed ballot is known already.
    pub(crate) fn id(&self) -> crate::RecordId {
        match self.ballot.0 {
            Some(Ok(ballot)) => crate::RecordId::from_bytes(ballot.id),
            _ => self.record.id(),
        }
    }
}

impl BallotCheck {
    pub(crate) fn of(record: &Record) -> Self {
        Self((record.header.kind == RecordType::Ballot).then(|| {
            let BallotBody { sequence, key, onion } =
                BallotBody::decode(record.body()).map_err(|_| Fault::Malformed)?;
            require(record.is_signed_by(&key), Fault::Signature)?;
            let id = *record.id().as_bytes();
            Ok(SignedBallot { id, sequence, key_digest: key.digest(), onion_len: onion.len() })
        }))
    }
}

/// A record that rule 1 lets in.
pub(crate) enum Admitted {
    Ballot { sequence: u32, id: Hash },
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
                let most = match (body, self.dealer_of(body)) {
                    (Body::Proxy(..), Some(dealer)) => {
                        self.most_file_bytes(RecordType::List, dealer)
                    }
                    _ => self.most_file_bytes(body.kind(), record.author()),
                };
                let fits = body.file().zip(most).is_none_or(|(file, most)| {
                    file.count.saturating_mul(file.item_len as u64) <= most.saturating_mul(SLACK)
                });
                require(fits, Fault::Malformed)?;
            }
        }
        Ok(admitted)
    }

    pub(crate) fn admit(&self, record: &Record, ballot: BallotCheck) -> Result<Admitted, Fault> {
        let RecordHeader { version, kind, author, context, .. } = record.header;
        require(kind.may_come_from(author.role), Fault::Author)?;
        match self.try_manifest().map(Manifest::terms) {
            None => require(kind == RecordType::Manifest, Fault::Phase)?,
            Some(terms) => {
                require(version == terms.version(), Fault::Context)?;
                require(terms.lets(author.role, kind), Fault::Author)?;
            }
        }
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
        require(self.is_ready_for_ballots(), Fault::EarlyBallot)?;
        let voter = header.author.index;
        require(self.key_of_voter(voter) == Some(&ballot.key_digest), Fault::NotOnRoll)?;
        require(ballot.onion_len == self.shape().ballot_len(), Fault::Malformed)?;
        let latest = self.voters[voter as usize];
        if header.version == 1 {
            require(header.parent == NONE, Fault::ForeignParent)?;
            require(latest.posted == 0 || ballot.sequence > latest.sequence, Fault::Sequence)?;
        } else {
            // A chain, so that no clock orders them, and a withheld ballot displaces no later one.
            require(
                (ballot.sequence, header.parent) == (latest.posted, latest.id),
                Fault::Sequence,
            )?;
        }
        require(latest.posted - latest.since < self.manifest().terms().revoting.cap(), Fault::Cap)?;
        Ok(Admitted::Ballot { sequence: ballot.sequence, id: ballot.id })
    }

    fn admit_official(&self, record: &Record) -> Result<Body, Fault> {
        let RecordHeader { version, kind, author, parent, .. } = record.header;
        let body = record.decode_body().map_err(|_| Fault::Malformed)?;
        let manifest = if let Body::Manifest(own) = &body { own } else { self.manifest() };
        let key = manifest.officials().key_of(author).ok_or(Fault::Author)?;
        require(record.is_signed_by(key), Fault::Signature)?;
        require(version == manifest.terms().version(), Fault::Context)?;
        if let Some(earlier) = self.rival(&record.header, &body) {
            require(earlier.id != record.id(), Fault::Repeated)?;
            let is_own = kind.is_signed_once()
                && (earlier.header.kind, earlier.header.author) == (kind, author);
            return Err(if is_own { Fault::TwoRecords } else { Fault::Phase });
        }
        require(self.is_in_turn(kind, author), Fault::Phase)?;
        // An official whom the board showed another log names a parent that this one lacks.
        let known = |post: &super::Post| parent == *post.id.as_bytes() || parent == post.after.root;
        require(parent == NONE || self.posts.iter().any(known), Fault::ForeignParent)?;
        match &body {
            Body::Manifest(manifest) => self.admit_manifest(manifest, parent),
            Body::Roll(roll) => require(
                roll.item_len == 32 && roll.count <= manifest.terms().voters.into(),
                Fault::Malformed,
            ),
            Body::Keys(keys) => self.admit_keys(keys, self.shape().keys_of(author.role)),
            Body::Escrow(key) => self.admit_keys(key, 1),
            Body::Deal(deal) => {
                let election = RecordId::from_bytes(record.header.context);
                require(
                    deal.len() == Dealing { election, shape: self.shape(), dealer: author }.len(),
                    Fault::Malformed,
                )
            }
            Body::Summons(_) | Body::Share(_) | Body::Proxy(..) => {
                self.admit_recovery(&record.header, &body)
            }
            Body::Amend { serial, entries } => {
                require(parent == NONE, Fault::ForeignParent)?;
                require(*serial as usize == self.amends.len(), Fault::Phase)?;
                require(self.may_amend(entries), Fault::Amendment)
            }
            Body::Start(ids) => require(*ids == self.setup_ids(), Fault::ForeignParent),
            Body::Close => {
                require(self.turnout >= manifest.terms().min_ballots.into(), Fault::TooFewBallots)
            }
            _ => Ok(()),
        }?;
        Ok(body)
    }

    fn admit_manifest(&self, manifest: &Manifest, parent: Hash) -> Result<(), Fault> {
        let Some(current) = self.try_manifest() else {
            return require(manifest.replaces().is_none(), Fault::ForeignParent);
        };
        let earlier = self.retired.iter().filter(|post| post.header.kind == RecordType::Manifest);
        require(manifest.corrects(current) && earlier.count() + 1 < MAX_MANIFESTS, Fault::Phase)?;
        require(parent == NONE, Fault::ForeignParent)
    }

    fn admit_recovery(&self, header: &RecordHeader, body: &Body) -> Result<(), Fault> {
        let dealer: Party = self.dealer_of(body).ok_or(Fault::Malformed)?;
        let is_due = match (body, self.missing(dealer)) {
            (Body::Proxy(..), _) => {
                self.due() == [(RecordType::List, dealer)]
                    && self.seed(dealer, Seed::Mixing).is_some()
            }
            (Body::Share(share), Some(kind)) => {
                self.missing_seeds(kind, dealer).contains(&share.seed)
                    && self.summons(dealer).is_some()
            }
            (_, missing) => missing.is_some(),
        };
        require(is_due, Fault::Phase)?;
        require(header.author != dealer || header.kind == RecordType::Proxy, Fault::Author)?;
        require(header.parent == self.header(body, header.author).parent, Fault::ForeignParent)?;
        if let Body::Share(share) = body {
            require(
                self.is_unread(RecordType::Deal) || self.is_dealt(header.author, share),
                Fault::Share,
            )?;
            let mut dealers = self.shared_dealers();
            dealers.extend((!dealers.contains(&dealer)).then_some(dealer));
            require(self.may_share(&dealers), Fault::TooManyDealers)?;
        }
        Ok(())
    }

    fn admit_keys(&self, keys: &[u8], count: usize) -> Result<(), Fault> {
        let shape = self.shape();
        let length = shape.suite.public_key_len();
        require(keys.len() == count * length, Fault::Malformed)?;
        let earlier = self.posts.iter().filter_map(|post| match &post.body {
            Body::Keys(keys) | Body::Escrow(keys) => Some(keys.chunks(length)),
            _ => None,
        });
        let mut seen: HashSet<&[u8]> = earlier.flatten().collect();
        keys.chunks(length).try_for_each(|key| {
            require(PublicKey::from_raw(shape.suite, key).is_ok(), Fault::Malformed)?;
            require(seen.insert(key), Fault::DuplicateKey)
        })
    }
}
