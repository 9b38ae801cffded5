//! What each type of record carries.

use lattice_wire::merkle::Hash;
use lattice_wire::{DecodeError, Message, Reader, Writer};

use super::VERIFYING_KEY_LEN;
use crate::onion::{Listing, StepOutcome};
use crate::params::Seed;
use crate::{MAX_PER_ROLE, Manifest, RecordId, RecordType, Secret, VerifyingKey};

pub(crate) const MAX_REASON_LEN: usize = 1000;
/// The most entries of one `amend`.
pub(crate) const MAX_AMENDED: usize = 1000;
const MAX_LISTED: usize = u16::MAX as usize;

/// The secrets from which an auditor's step and wires are recomputed.
#[derive(Clone, Debug)]
pub(crate) struct Opening {
    pub(crate) explicit: Secret,
    pub(crate) wires: Secret,
}

/// The messages inside the last list, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decrypted {
    pub(crate) messages: Listing,
    /// The items, other than wires, whose repetition layer did not open.
    pub(crate) rejected: u64,
}

/// The count of one contest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tally {
    /// Each candidate's votes, or first preferences.
    pub(crate) totals: Vec<u64>,
    pub(crate) winners: Vec<u16>,
    /// For a ranked contest it is a lower bound.
    pub(crate) lead: Option<u64>,
}

impl Tally {
    fn write<'a>(&self, writer: &'a mut Writer) -> &'a mut Writer {
        self.totals.iter().fold(writer.count(self.totals.len()), |writer, &it| writer.u64(it));
        self.winners.iter().fold(writer.count(self.winners.len()), |writer, &it| writer.u16(it));
        writer.u64(self.lead.unwrap_or(u64::MAX))
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self {
            totals: counted(reader, MAX_LISTED, 8, |reader| reader.u64())?,
            winners: counted(reader, MAX_LISTED, 2, |reader| reader.u16())?,
            lead: Some(reader.u64()?).filter(|&lead| lead != u64::MAX),
        })
    }
}

/// What a `result` states beside its messages, from version 2.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Count {
    /// The mixed ballots under keys that an amendment gave.
    pub(crate) amended: u64,
    /// One for each contest.
    pub(crate) tallies: Vec<Tally>,
}

impl Count {
    fn write<'a>(&self, writer: &'a mut Writer) -> &'a mut Writer {
        self.tallies.iter().fold(writer.u64(self.amended), |writer, it| it.write(writer))
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut count = Self { amended: reader.u64()?, tallies: Vec::new() };
        while reader.remaining() > 0 {
            count.tallies.push(Tally::read(reader)?);
        }
        Ok(count)
    }
}

/// One holder's share of one seed of the mixer of this step.
#[derive(Clone, Debug)]
pub(crate) struct Share {
    pub(crate) dealer: u16,
    pub(crate) seed: Seed,
    pub(crate) value: Secret,
}

/// The body of an official's record.
#[derive(Clone, Debug)]
pub(crate) enum Body {
    Manifest(Box<Manifest>),
    Roll(Listing),
    /// Raw public keys, end to end: the mixing key, then an auditor's repetition and gate keys.
    Keys(Vec<u8>),
    /// The manifest, the roll, the keys in mixing order, and the escrow keys likewise.
    Start(Vec<RecordId>),
    Wires(Listing),
    Close,
    Gate {
        secret: Secret,
        /// From version 2, the root over the ID of each voter's last ballot.
        ballots: Option<Hash>,
    },
    List(StepOutcome),
    Open(Opening),
    Release(Secret),
    Result(Decrypted, Option<Count>),
    Abort(String),
    /// A raw public key.
    Escrow(Vec<u8>),
    /// What [`Dealing`](crate::recovery::Dealing) lays out.
    Deal(Vec<u8>),
    /// The step of the mixer that is sought.
    Summons(u16),
    Share(Share),
    /// The step whose list this is.
    Proxy(u16, StepOutcome),
    Amend {
        /// The number of earlier `amend` records.
        serial: u32,
        /// Places on the roll, each with its new key's digest.
        entries: Vec<(u32, Hash)>,
    },
}

impl Body {
    pub(crate) fn kind(&self) -> RecordType {
        match self {
            Self::Manifest(_) => RecordType::Manifest,
            Self::Roll(_) => RecordType::Roll,
            Self::Keys(_) => RecordType::Keys,
            Self::Start(_) => RecordType::Start,
            Self::Wires(_) => RecordType::Wires,
            Self::Close => RecordType::Close,
            Self::Gate { .. } => RecordType::Gate,
            Self::List(_) => RecordType::List,
            Self::Open(_) => RecordType::Open,
            Self::Release(_) => RecordType::Release,
            Self::Result(..) => RecordType::Result,
            Self::Abort(_) => RecordType::Abort,
            Self::Escrow(_) => RecordType::Escrow,
            Self::Deal(_) => RecordType::Deal,
            Self::Summons(_) => RecordType::Summons,
            Self::Share(_) => RecordType::Share,
            Self::Proxy(..) => RecordType::Proxy,
            Self::Amend { .. } => RecordType::Amend,
        }
    }

    /// The file that goes with the record.
    pub(crate) fn file(&self) -> Option<&Listing> {
        match self {
            Self::Roll(listing) | Self::Wires(listing) => Some(listing),
            Self::List(outcome) | Self::Proxy(_, outcome) => Some(&outcome.output),
            Self::Result(decrypted, _) => Some(&decrypted.messages),
            _ => None,
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        if let Self::Proxy(step, _) = self {
            writer.u16(*step);
        }
        if let Some(listing) = self.file() {
            listing.write(&mut writer);
        }
        match self {
            Self::Manifest(manifest) => writer.bytes(&manifest.to_bytes()),
            Self::Keys(bytes) | Self::Escrow(bytes) | Self::Deal(bytes) => writer.bytes(bytes),
            Self::Start(ids) => {
                ids.iter().fold(writer.count(ids.len()), |writer, id| writer.bytes(id.as_bytes()))
            }
            Self::Gate { secret, ballots } => {
                writer.bytes(secret.expose()).bytes(ballots.as_slice().as_flattened())
            }
            Self::Release(secret) => writer.bytes(secret.expose()),
            Self::List(outcome) | Self::Proxy(_, outcome) => {
                writer.u64(outcome.rejected).u64(outcome.duplicates)
            }
            Self::Open(open) => writer.bytes(open.explicit.expose()).bytes(open.wires.expose()),
            Self::Result(decrypted, count) => {
                count.iter().fold(writer.u64(decrypted.rejected), |writer, it| it.write(writer))
            }
            Self::Summons(dealer) => writer.u16(*dealer),
            Self::Share(Share { dealer, seed, value }) => {
                writer.u16(*dealer).u8(*seed as u8).bytes(value.expose())
            }
            Self::Amend { serial, entries } => {
                let writer = writer.u32(*serial).count(entries.len());
                entries.iter().fold(writer, |writer, (index, key)| writer.u32(*index).bytes(key))
            }
            Self::Abort(reason) => writer.prefixed(reason.as_bytes()),
            Self::Roll(_) | Self::Wires(_) | Self::Close => &mut writer,
        };
        writer.finish()
    }

    pub(crate) fn decode(version: u8, kind: RecordType, bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut whole = Reader::new(bytes);
        let reader = &mut whole;
        let body = match kind {
            RecordType::Manifest => return Ok(Self::Manifest(Manifest::from_bytes(bytes)?.into())),
            RecordType::Keys => return Ok(Self::Keys(bytes.to_vec())),
            RecordType::Escrow => return Ok(Self::Escrow(bytes.to_vec())),
            RecordType::Deal => return Ok(Self::Deal(bytes.to_vec())),
            RecordType::Ballot => return Err(DecodeError::invalid("officials post no ballots")),
            RecordType::Roll => Self::Roll(Listing::read(reader)?),
            RecordType::Start => {
                Self::Start(counted(reader, 2 + 4 * MAX_PER_ROLE, 32, |reader| {
                    reader.array().copied().map(RecordId::from_bytes)
                })?)
            }
            RecordType::Wires => Self::Wires(Listing::read(reader)?),
            RecordType::Close => Self::Close,
            RecordType::Gate => Self::Gate {
                secret: Secret::read(reader)?,
                ballots: (version > 1).then(|| reader.array().copied()).transpose()?,
            },
            RecordType::List => Self::List(read_outcome(reader)?),
            RecordType::Proxy => Self::Proxy(reader.u16()?, read_outcome(reader)?),
            RecordType::Summons => Self::Summons(reader.u16()?),
            RecordType::Share => Self::Share(Share {
                dealer: reader.u16()?,
                seed: *Seed::ALL
                    .get(usize::from(reader.u8()?))
                    .ok_or_else(|| DecodeError::invalid("there is no such seed"))?,
                value: Secret::read(reader)?,
            }),
            RecordType::Amend => Self::Amend {
                serial: reader.u32()?,
                entries: counted(reader, MAX_AMENDED, 36, |it| Ok((it.u32()?, *it.array()?)))?,
            },
            RecordType::Open => Self::Open(Opening {
                explicit: Secret::read(reader)?,
                wires: Secret::read(reader)?,
            }),
            RecordType::Release => Self::Release(Secret::read(reader)?),
            RecordType::Result => {
                let decrypted =
                    Decrypted { messages: Listing::read(reader)?, rejected: reader.u64()? };
                Self::Result(decrypted, (version > 1).then(|| Count::read(reader)).transpose()?)
            }
            RecordType::Abort => Self::Abort(reader.text(MAX_REASON_LEN)?.to_owned()),
        };
        whole.finish()?;
        Ok(body)
    }
}

fn read_outcome(reader: &mut Reader<'_>) -> Result<StepOutcome, DecodeError> {
    let output = Listing::read(reader)?;
    Ok(StepOutcome { output, rejected: reader.u64()?, duplicates: reader.u64()? })
}

fn counted<T>(
    reader: &mut Reader<'_>,
    most: usize,
    item_len: usize,
    item: impl Fn(&mut Reader<'_>) -> Result<T, DecodeError>,
) -> Result<Vec<T>, DecodeError> {
    (0..reader.count(most, item_len)?).map(|_| item(reader)).collect()
}

/// The body of a ballot. The roll index is the record's author.
pub(crate) struct BallotBody<'a> {
    pub(crate) sequence: u32,
    pub(crate) key: VerifyingKey,
    pub(crate) onion: &'a [u8],
}

impl<'a> BallotBody<'a> {
    pub(crate) const ONION_START: usize = size_of::<u32>() + VERIFYING_KEY_LEN;

    pub(crate) fn encode(&self) -> Vec<u8> {
        [&self.sequence.to_le_bytes(), self.key.as_raw(), self.onion].concat()
    }

    pub(crate) fn decode(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let (sequence, key) = (reader.u32()?, VerifyingKey::read(&mut reader)?);
        Ok(Self { sequence, key, onion: &bytes[Self::ONION_START..] })
    }
}
