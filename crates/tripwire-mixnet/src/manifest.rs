//! The terms of an election and its officials.

use std::collections::HashSet;

use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use crate::onion::layer_overhead;
use crate::ranked::BallotStyle;
use crate::record::{Header, MAX_BODY_LEN, NONE, VERIFYING_KEY_LEN};
use crate::{Error, Party, RecordId, RecordType, Role, Suite, VerifyingKey};

/// The most auditors, and the most mix servers, that an election may have.
pub const MAX_PER_ROLE: usize = 32;
/// The most voters on a roll.
pub const MAX_VOTERS: u32 = 1 << 24;
/// The longest message.
pub const MAX_MESSAGE_LEN: usize = 1 << 20;

pub(crate) fn check_roll_len(voters: usize) -> Result<(), Error> {
    if voters > MAX_VOTERS as usize {
        return Err(Error::invalid(format!(
            "a roll has at most {MAX_VOTERS} voters, not {voters}"
        )));
    }
    Ok(())
}

/// Whether a voter may post more than one ballot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Revoting {
    /// The board takes only the first ballot.
    #[default]
    None,
    /// The last ballot counts. A gate layer keeps the earlier ones shut.
    Last {
        /// The most ballots of one voter.
        cap: u32,
    },
}

impl Revoting {
    /// The last of at most ten ballots counts.
    pub const LAST: Self = Self::Last { cap: 10 };

    pub(crate) fn cap(self) -> u32 {
        match self {
            Self::None => 1,
            Self::Last { cap } => cap,
        }
    }
}

/// What the administrator decides before an election.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Terms {
    /// The KEM of every layer.
    pub suite: Suite,
    /// The length of every message.
    pub message_len: usize,
    /// How messages hold ranked ballots, or `None` if they are opaque.
    pub style: Option<BallotStyle>,
    /// The trip wires of each auditor. [`sizing::tripwires`](crate::sizing::tripwires) derives it.
    pub tripwires: u32,
    /// Whether a voter may post again.
    pub revoting: Revoting,
    /// The fewest voters whose ballots may be mixed.
    pub min_ballots: u32,
    /// The POSIX time before which the board takes no ballot.
    pub opens_at: Option<u64>,
    /// The POSIX time from which the board takes no ballot, and before which it takes no `close`.
    pub closes_at: Option<u64>,
}

impl Terms {
    /// Opaque messages of this length, the default suite, no re-voting and no times.
    pub fn opaque(message_len: usize, tripwires: u32) -> Self {
        Self {
            suite: Suite::default(),
            message_len,
            style: None,
            tripwires,
            revoting: Revoting::None,
            min_ballots: 1,
            opens_at: None,
            closes_at: None,
        }
    }

    /// The same for ranked ballots, in the shortest message that holds them.
    pub fn ranked(style: BallotStyle, tripwires: u32) -> Self {
        let message_len = style.encoded_len();
        Self { style: Some(style), ..Self::opaque(message_len, tripwires) }
    }

    /// Checks every limit for an election with so many auditors and mix servers.
    pub fn validate(&self, auditors: usize, servers: usize) -> Result<(), Error> {
        let shortest = self.style.as_ref().map_or(1, BallotStyle::encoded_len);
        let any = u32::MAX as usize;
        for (name, value, least, most) in [
            ("the number of auditors", auditors, 1, MAX_PER_ROLE),
            ("the number of mix servers", servers, 1, MAX_PER_ROLE),
            ("the message length", self.message_len, shortest, MAX_MESSAGE_LEN),
            ("the number of trip wires", self.tripwires as usize, 1, any),
            ("the cap on a voter's ballots", self.revoting.cap() as usize, 1, any),
            ("the least number of ballots", self.min_ballots as usize, 1, any),
        ] {
            if !(least..=most).contains(&value) {
                let reason = format!("{name} is {value}, but must be from {least} to {most}");
                return Err(Error::Invalid(reason));
            }
        }
        if self.closes_at.is_some_and(|closes| closes <= self.opens_at.unwrap_or(0)) {
            return Err(Error::invalid("voting must close after it opens"));
        }
        self.style.as_ref().map_or(Ok(()), BallotStyle::validate)
    }

    pub(crate) fn shape(&self, auditors: usize, servers: usize) -> Shape {
        Shape {
            suite: self.suite,
            message_len: self.message_len,
            auditors,
            servers,
            gated: self.revoting != Revoting::None,
        }
    }
}

/// What fixes the layers. Layer 0 is the gate, step `k` removes layer `k + 1`, and the repetition
/// layer comes last.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) suite: Suite,
    pub(crate) message_len: usize,
    pub(crate) auditors: usize,
    pub(crate) servers: usize,
    pub(crate) gated: bool,
}

impl Shape {
    pub(crate) fn steps(self) -> usize {
        self.auditors + self.servers
    }

    /// The layer that a step removes. After the last step, that is the repetition layer.
    pub(crate) fn layer_of(step: usize) -> u16 {
        step as u16 + 1
    }

    /// The length of the items that enter a step, or that leave the last one.
    pub(crate) fn item_len(self, step: usize) -> usize {
        let single = (self.steps() - step) * layer_overhead(self.suite, 1);
        single + layer_overhead(self.suite, self.auditors) + self.message_len
    }

    pub(crate) fn ballot_len(self) -> usize {
        self.item_len(0) + usize::from(self.gated) * layer_overhead(self.suite, self.auditors)
    }

    /// How many public keys a party of this role posts.
    pub(crate) fn keys_of(self, role: Role) -> usize {
        if role == Role::Auditor { 2 + usize::from(self.gated) } else { 1 }
    }

    pub(crate) fn auditors(self) -> impl Iterator<Item = Party> {
        (0..self.auditors as u32).map(Party::auditor)
    }

    /// The parties in mixing order.
    pub(crate) fn mixers(self) -> impl Iterator<Item = Party> {
        self.auditors().chain((0..self.servers as u32).map(Party::server))
    }

    pub(crate) fn mixer(self, step: usize) -> Party {
        self.mixers().nth(step).expect("callers pass a step of this election")
    }

    pub(crate) fn step_of(self, mixer: Party) -> usize {
        mixer.index as usize + if mixer.role == Role::Server { self.auditors } else { 0 }
    }
}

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
        let stranger = || Error::invalid("the manifest does not give this key this role");
        found.map(|(party, _)| party).ok_or_else(stranger)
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
            return Err(Error::invalid(format!("{party} has the key of another official")));
        }
        let manifest = Self { election_id, terms, officials };
        if manifest.to_bytes().len() > MAX_BODY_LEN {
            return Err(Error::invalid(format!("the manifest is above {MAX_BODY_LEN} bytes")));
        }
        Ok(manifest)
    }

    /// The ID that its record has. The board and every official are made for one ID, which they
    /// take from a manifest that they have read and approved, never from the log.
    pub fn id(&self) -> RecordId {
        let (kind, author) = (RecordType::Manifest, Party::ADMINISTRATOR);
        Header { kind, context: NONE, author, parent: NONE }.id_with(&self.to_bytes())
    }

    /// What the administrator decided.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Who holds each office.
    pub fn officials(&self) -> &Officials {
        &self.officials
    }

    pub(crate) fn shape(&self) -> Shape {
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
