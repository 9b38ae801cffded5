//! What each type of record carries.

use lattice_wire::{DecodeError, Message, Reader, Writer};

use super::{VERIFYING_KEY_LEN, VerifyingKey};
use crate::onion::{Listing, StepOutcome};
use crate::{MAX_PER_ROLE, Manifest, RecordId, RecordType, Secret};

pub(crate) const MAX_REASON_LEN: usize = 1000;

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

/// The body of an official's record.
#[derive(Clone, Debug)]
pub(crate) enum Body {
    Manifest(Box<Manifest>),
    Roll(Listing),
    /// Raw public keys, end to end: the mixing key, then an auditor's repetition and gate keys.
    Keys(Vec<u8>),
    /// The manifest, the roll, and the keys in mixing order.
    Start(Vec<RecordId>),
    Wires(Listing),
    Close,
    Gate(Secret),
    List(StepOutcome),
    Open(Opening),
    Release(Secret),
    Result(Decrypted),
    Abort(String),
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
            Self::Gate(_) => RecordType::Gate,
            Self::List(_) => RecordType::List,
            Self::Open(_) => RecordType::Open,
            Self::Release(_) => RecordType::Release,
            Self::Result(_) => RecordType::Result,
            Self::Abort(_) => RecordType::Abort,
        }
    }

    /// The file that goes with the record.
    pub(crate) fn file(&self) -> Option<&Listing> {
        match self {
            Self::Roll(listing) | Self::Wires(listing) => Some(listing),
            Self::List(outcome) => Some(&outcome.output),
            Self::Result(decrypted) => Some(&decrypted.messages),
            _ => None,
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        if let Some(listing) = self.file() {
            listing.write(&mut writer);
        }
        match self {
            Self::Manifest(manifest) => writer.bytes(&manifest.to_bytes()),
            Self::Keys(keys) => writer.bytes(keys),
            Self::Start(ids) => {
                ids.iter().fold(writer.count(ids.len()), |writer, id| writer.bytes(id.as_bytes()))
            }
            Self::Gate(secret) | Self::Release(secret) => writer.bytes(secret.expose()),
            Self::List(outcome) => writer.u64(outcome.rejected).u64(outcome.duplicates),
            Self::Open(open) => writer.bytes(open.explicit.expose()).bytes(open.wires.expose()),
            Self::Result(decrypted) => writer.u64(decrypted.rejected),
            Self::Abort(reason) => writer.prefixed(reason.as_bytes()),
            Self::Roll(_) | Self::Wires(_) | Self::Close => &mut writer,
        };
        writer.finish()
    }

    pub(crate) fn decode(kind: RecordType, bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut whole = Reader::new(bytes);
        let reader = &mut whole;
        let body = match kind {
            RecordType::Manifest => return Ok(Self::Manifest(Manifest::from_bytes(bytes)?.into())),
            RecordType::Keys => return Ok(Self::Keys(bytes.to_vec())),
            RecordType::Ballot => return Err(DecodeError::invalid("officials post no ballots")),
            RecordType::Roll => Self::Roll(Listing::read(reader)?),
            RecordType::Start => {
                let count = reader.count(2 + 2 * MAX_PER_ROLE, 32)?;
                let ids = (0..count).map(|_| reader.array().copied().map(RecordId::from_bytes));
                Self::Start(ids.collect::<Result<_, _>>()?)
            }
            RecordType::Wires => Self::Wires(Listing::read(reader)?),
            RecordType::Close => Self::Close,
            RecordType::Gate => Self::Gate(Secret::read(reader)?),
            RecordType::List => Self::List(StepOutcome {
                output: Listing::read(reader)?,
                rejected: reader.u64()?,
                duplicates: reader.u64()?,
            }),
            RecordType::Open => Self::Open(Opening {
                explicit: Secret::read(reader)?,
                wires: Secret::read(reader)?,
            }),
            RecordType::Release => Self::Release(Secret::read(reader)?),
            RecordType::Result => Self::Result(Decrypted {
                messages: Listing::read(reader)?,
                rejected: reader.u64()?,
            }),
            RecordType::Abort => Self::Abort(reader.text(MAX_REASON_LEN)?.to_owned()),
        };
        whole.finish()?;
        Ok(body)
    }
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
