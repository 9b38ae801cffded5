//! The terms of an election and its officials.

use std::collections::HashSet;

use lattice_wire::{DecodeError, Header, Kind, Message, Reader, Writer};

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

/// The most mirrors that terms allow.
const MAX_MIRRORS: usize = 5;

/// The first record of an election. Every value of this type keeps to the limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    election_id: [u8; 32],
    terms: Terms,
    officials: Officials,
    /// The first manifest of its log and the one just before it, if it corrects one.
    replaces: Option<(RecordId, RecordId)>,
}

impl Manifest {
    /// `election_id` must be random. Fails if a limit is broken or two officials share a key.
    pub fn new(election_id: [u8; 32], terms: Terms, officials: Officials) -> Result<Self, Error> {
        Self { election_id, terms, officials, replaces: None }.validated()
    }

    /// A correction, which takes this manifest's place in the same log until the vote has started.
    /// The board, its mirrors and the administrator stay, and the other officials join anew.
    pub fn replacing(
        &self,
        election_id: [u8; 32],
        terms: Terms,
        officials: Officials,
    ) -> Result<Self, Error> {
        let replaces = Some((self.log_id(), self.id()));
        let manifest = Self { election_id, terms, officials, replaces }.validated()?;
        if manifest.corrects(self) { Ok(manifest) } else { Err(Misuse::NoCorrection.into()) }
    }

    /// Whether it may follow this manifest in one log.
    pub(crate) fn corrects(&self, earlier: &Self) -> bool {
        let (new, old) = (&self.officials, &earlier.officials);
        self.replaces == Some((earlier.log_id(), earlier.id()))
            && self.terms.version.min(earlier.terms.version) > 1
            && (&new.board, &new.administrator) == (&old.board, &old.administrator)
            && self.terms.mirrors == earlier.terms.mirrors
    }

    fn validated(self) -> Result<Self, Error> {
        let Self { terms, officials, .. } = &self;
        terms.validate(officials.auditors.len(), officials.servers.len())?;
        let mut keys = HashSet::new();
        if let Some((party, _)) = officials.iter().find(|&(_, key)| !keys.insert(key)) {
            return Err(Misuse::SharedKey(party).into());
        } else if !terms.mirrors.iter().all(|key| keys.insert(key)) {
            return Err(Misuse::SharedMirrorKey.into());
        } else if self.to_bytes().len() > MAX_BODY_LEN {
            return Err(Misuse::LongManifest { limit: MAX_BODY_LEN }.into());
        }
        Ok(self)
    }

    /// The ID of the first manifest of its log, which checkpoints name.
    pub fn log_id(&self) -> RecordId {
        self.replaces.map_or_else(|| self.id(), |(first, _)| first)
    }

    /// The ID of the manifest that it corrects, if any.
    pub fn replaces(&self) -> Option<RecordId> {
        self.replaces.map(|(_, previous)| previous)
    }

    /// The ID that its record has. The board and every official are made for one ID, which they
    /// take from a manifest that they have read and approved, never from the log.
    pub fn id(&self) -> RecordId {
        let (kind, author) = (RecordType::Manifest, Party::ADMINISTRATOR);
        let version = self.terms.version;
        RecordHeader { version, kind, context: NONE, author, parent: NONE }
            .id_with(&self.to_bytes())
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
        let none = BallotStyle::new(Vec::new());
        let [style, own] = [terms, &self.terms].map(|it| it.style.as_ref().unwrap_or(&none));
        let lacks = |all: &Officials, party, key| all.key_of(party) != Some(key);
        let key = (self.officials.iter().find(|&(party, key)| lacks(officials, party, key)))
            .or(officials.iter().find(|&(party, key)| lacks(&self.officials, party, key)));
        let term = [
            ("the version", terms.version == self.terms.version),
            ("whether it is a rehearsal", terms.rehearsal == self.terms.rehearsal),
            ("the mirrors", terms.mirrors == self.terms.mirrors),
            ("the number of voters", terms.voters == self.terms.voters),
            ("the margin", terms.margin == self.terms.margin),
            ("the risk", terms.risk == self.terms.risk),
            ("the amendments", terms.amendments == self.terms.amendments),
            ("recovery", terms.recovery == self.terms.recovery),
            ("the grace", terms.grace == self.terms.grace),
            ("the suite", terms.suite == self.terms.suite),
            ("the trip wires", terms.tripwires == self.terms.tripwires),
            ("the least number of ballots", terms.min_ballots == self.terms.min_ballots),
            ("re-voting", terms.revoting == self.terms.revoting),
            ("the opening time", terms.opens_at == self.terms.opens_at),
            ("the closing time", terms.closes_at == self.terms.closes_at),
            ("the election's title", style.title == own.title),
            ("the election's description", style.description == own.description),
            ("the number of contests", style.contests.len() == own.contests.len()),
        ];
        let term = term.iter().find(|(_, same)| !same).map(|(name, _)| Difference::Term(name));
        let mut contests = (1..).zip(style.contests.iter().zip(&own.contests));
        let contest = contests.find_map(|(number, (agreed, own))| {
            own.difference(agreed).map(|part| Difference::Contest { number, part })
        });
        let rest = (*terms != self.terms).then_some(Difference::Term("the format of ballots"));
        let found = key.map(|(party, _)| Difference::Key(party)).or(term).or(contest).or(rest);
        found.map_or(Ok(()), |difference| Err(Error::Differs(difference)))
    }

    pub(crate) fn shape(&self) -> OnionShape {
        self.terms.shape(self.officials.auditors.len(), self.officials.servers.len())
    }
}

impl Message for Manifest {
    const KIND: Kind = Kind::new("mix manifest");
    const VERSION: u8 = 2;

    fn version(&self) -> u8 {
        self.terms.version
    }

    fn parameter_set(&self) -> u8 {
        self.terms.suite as u8
    }

    fn body_len(&self) -> usize {
        let mut writer = Writer::new();
        self.write_body(&mut writer);
        writer.finish().len()
    }

    fn write_body(&self, writer: &mut Writer) {
        let Self { election_id, terms, officials, replaces } = self;
        writer.bytes(election_id).count(terms.message_len).u32(terms.tripwires);
        writer.u32(if let Revoting::Last { cap } = terms.revoting { cap } else { 0 });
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
        if terms.version == 1 {
            return;
        }
        writer.u32(terms.voters).u32(terms.margin).u32(terms.risk).u32(terms.grace);
        writer.u32(terms.amendments).u8(terms.recovery).bool(terms.rehearsal);
        writer.count(terms.mirrors.len());
        terms.mirrors.iter().for_each(|key| key.write_body(writer));
        if let Some(style) = &terms.style {
            style.write_later_terms(writer);
        }
        writer.bool(replaces.is_some());
        if let Some((first, previous)) = replaces {
            writer.bytes(first.as_bytes()).bytes(previous.as_bytes());
        }
    }

    fn read_body(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut manifest = Self::read_first_terms(parameter_set, reader)?;
        let terms = &mut manifest.terms;
        for term in [
            &mut terms.voters,
            &mut terms.margin,
            &mut terms.risk,
            &mut terms.grace,
            &mut terms.amendments,
        ] {
            *term = reader.u32()?;
        }
        (terms.recovery, terms.rehearsal) = (reader.u8()?, reader.bool()?);
        let mirrors = 0..reader.count(MAX_MIRRORS, VERIFYING_KEY_LEN)?;
        terms.mirrors = mirrors.map(|_| VerifyingKey::read(reader)).collect::<Result<_, _>>()?;
        if let Some(style) = &mut terms.style {
            style.read_later_terms(reader)?;
        }
        if reader.bool()? {
            let mut id = || reader.array().copied().map(RecordId::from_bytes);
            manifest.replaces = Some((id()?, id()?));
        }
        manifest.validated().map_err(invalid)
    }

    fn read_older_body(header: Header<'_>, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let manifest = Self::read_first_terms(header.parameter_set, reader)?;
        Self { terms: manifest.terms.into_version_1(), ..manifest }.validated().map_err(invalid)
    }
}

fn invalid(error: Error) -> DecodeError {
    DecodeError::invalid(error.to_string())
}

impl Manifest {
    /// The part that every version has. It is not validated.
    fn read_first_terms(parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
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
        Ok(Self { election_id, terms, officials, replaces: None })
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Manifest);
