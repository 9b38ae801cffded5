//! The terms of an election and its officials.

use std::collections::HashSet;

use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use super::record::{MAX_BODY_LEN, NONE, RecordHeader, VERIFYING_KEY_LEN};
use crate::params::{MAX_PER_ROLE, OnionShape, Revoting, Terms};
use crate::ranked::BallotStyle;
use crate::{Difference, Error, Misuse, Party, RecordId, RecordType, Role, Suite, VerifyingKey};

/// The signing keys of everyone but the voters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Officials {
    /// The board's.
    pub board: VerifyingKey,
    /// The administrator's.
    pub administrator: VerifyingKey,
    /// The credential authority's.
    pub authority: VerifyingKey,
    /// The auditors', in mixing order.
    pub auditors: Vec<VerifyingKey>,
    /// The mix servers', in mixing order.
    pub servers: Vec<VerifyingKey>,
}

impl Officials {
    /// Each party with its key.
    pub fn iter(&self) -> impl Iterator<Item = (Party, &VerifyingKey)> {
        let single = [
            (Party::BOARD, &self.board),
            (Party::ADMINISTRATOR, &self.administrator),
            (Party::AUTHORITY, &self.authority),
        ];
        (single.into_iter())
            .chain((0..).map(Party::auditor).zip(&self.auditors))
            .chain((0..).map(Party::server).zip(&self.servers))
    }

    /// The party who signs with this key, which must have this role.
    pub fn find(&self, role: Role, key: &VerifyingKey) -> Result<Party, Error> {
        let found = self.iter().find(|&(party, listed)| party.role == role && listed == key);
        found.map(|(party, _)| party).ok_or(Misuse::NotInManifest.into())
    }

    pub(crate) fn key_of(&self, party: Party) -> Option<&VerifyingKey> {
        self.iter().find(|&(found, _)| found == party).map(|(_, key)| key)
    }
}

/// The first record of an election. Every value of this type keeps to the limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    election_id: [u8; 32],
    terms: Terms,
    officials: Officials,
}

impl Manifest {
    /// `election_id` must be random. Fails if a limit is broken or two officials share a key.
    pub fn new(election_id: [u8; 32], terms: Terms, officials: Officials) -> Result<Self, Error> {
        terms.validate(officials.auditors.len(), officials.servers.len())?;
        let mut keys = HashSet::new();
        if let Some((party, _)) = officials.iter().find(|&(_, key)| !keys.insert(key)) {
            return Err(Misuse::SharedKey(party).into());
        }
        let manifest = Self { election_id, terms, officials };
        if manifest.to_bytes().len() > MAX_BODY_LEN {
            return Err(Misuse::LongManifest { limit: MAX_BODY_LEN }.into());
        }
        Ok(manifest)
    }

    /// The ID that its record has. The board and every official are made for one ID, which they
    /// take from a manifest that they have read and approved, never from the log.
    pub fn id(&self) -> RecordId {
        let (kind, author) = (RecordType::Manifest, Party::ADMINISTRATOR);
        RecordHeader { kind, context: NONE, author, parent: NONE }.id_with(&self.to_bytes())
    }

    /// What the administrator decided.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Who holds each office.
    pub fn officials(&self) -> &Officials {
        &self.officials
    }

    /// Fails unless it holds these very terms and keys, and names what differs.
    pub fn require_same(&self, terms: &Terms, officials: &Officials) -> Result<(), Error> {
        let contests = |terms: &Terms| terms.style.as_ref().map(|style| style.contests.clone());
        let lacks = |all: &Officials, party, key| all.key_of(party) != Some(key);
        let key = (self.officials.iter().find(|&(party, key)| lacks(officials, party, key)))
            .or(officials.iter().find(|&(party, key)| lacks(&self.officials, party, key)));
        let term = [
            ("the suite", terms.suite == self.terms.suite),
            ("the trip wires", terms.tripwires == self.terms.tripwires),
            ("the least number of ballots", terms.min_ballots == self.terms.min_ballots),
            ("re-voting", terms.revoting == self.terms.revoting),
            ("the opening time", terms.opens_at == self.terms.opens_at),
            ("the closing time", terms.closes_at == self.terms.closes_at),
            ("the contests", contests(terms) == contests(&self.terms)),
            ("the format of ballots", *terms == self.terms),
        ];
        let term = term.iter().find(|(_, same)| !same).map(|(name, _)| Difference::Term(name));
        let found = key.map(|(party, _)| Difference::Key(party)).or(term);
        found.map_or(Ok(()), |difference| Err(Error::Differs(difference)))
    }

    pub(crate) fn shape(&self) -> OnionShape {
        self.terms.shape(self.officials.auditors.len(), self.officials.servers.len())
    }
}

impl Message for Manifest {
    const KIND: Kind = Kind::new("mix manifest");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.terms.suite as u8
    }

    fn body_len(&self) -> usize {
        let mut writer = Writer::new();
        self.write_body(&mut writer);
        writer.finish().len()
    }

    fn write_body(&self, writer: &mut Writer) {
        let Self { election_id, terms, officials } = self;
        writer.bytes(election_id).count(terms.message_len).u32(terms.tripwires);
        writer.u32(if self.shape().gated { terms.revoting.cap() } else { 0 });
        writer.u32(terms.min_ballots);
        for time in [terms.opens_at, terms.closes_at] {
            writer.bool(time.is_some());
            if let Some(time) = time {
                writer.u64(time);
            }
        }
        writer.count(officials.auditors.len()).count(officials.servers.len());
        officials.iter().for_each(|(_, key)| key.write_body(writer));
        writer.bool(terms.style.is_some());
        if let Some(style) = &terms.style {
            style.write(writer);
        }
    }

    fn read_body(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let election_id = *reader.array()?;
        let mut terms = Terms::opaque(reader.u32()? as usize, reader.u32()?);
        terms.suite = Suite::from_number(parameter_set)?;
        if let cap @ 1.. = reader.u32()? {
            terms.revoting = Revoting::Last { cap };
        }
        terms.min_ballots = reader.u32()?;
        for time in [&mut terms.opens_at, &mut terms.closes_at] {
            *time = reader.bool()?.then(|| reader.u64()).transpose()?;
        }
        let auditors = reader.count(MAX_PER_ROLE, VERIFYING_KEY_LEN)?;
        let servers = reader.count(MAX_PER_ROLE, VERIFYING_KEY_LEN)?;
        let mut key = || VerifyingKey::read(reader);
        let officials = Officials {
            board: key()?,
            administrator: key()?,
            authority: key()?,
            auditors: (0..auditors).map(|_| key()).collect::<Result<_, _>>()?,
            servers: (0..servers).map(|_| key()).collect::<Result<_, _>>()?,
        };
        terms.style = reader.bool()?.then(|| BallotStyle::read(reader)).transpose()?;
        Self::new(election_id, terms, officials)
            .map_err(|error| DecodeError::invalid(error.to_string()))
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Manifest);
