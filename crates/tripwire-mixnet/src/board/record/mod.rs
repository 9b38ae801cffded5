//! Signed records, and the checkpoints of the log that holds them.
//!
//! A record is `u8 version || u8 type || context[32] || u8 role || u32 author || parent[32] ||
//! u32 length || body`, followed by an ML-DSA-44 signature over those bytes.

mod body;
mod checkpoint;
mod signature;
mod tracker;

use std::fmt;

pub(crate) use body::{
    BallotBody, Body, Count, Decrypted, MAX_AMENDED, MAX_REASON_LEN, Opening, Share, Tally,
};
pub(crate) use checkpoint::TreeHead;
pub use checkpoint::{Checkpoint, Cosignature};
use lattice_wire::merkle::Hash;
use lattice_wire::{DecodeError, Reader, Writer};
use sha2::{Digest, Sha256};

pub(crate) use signature::{SIGNATURE_LEN, SigningKey, VERIFYING_KEY_LEN};
pub use tracker::Tracker;

use crate::storage::{FileName, ReadAt};
use crate::{Error, Party, RecordId, RecordType, Role, VerifyingKey};

const NEWEST: u8 = 2;
pub(crate) const HEADER_LEN: usize = 75;
pub(crate) const MAX_BODY_LEN: usize = 8 << 20;
/// The context of a manifest, and the parent of a record that acts on nothing.
pub(crate) const NONE: Hash = [0; 32];

/// The fields before a record's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RecordHeader {
    /// That of its election.
    pub(crate) version: u8,
    pub(crate) kind: RecordType,
    pub(crate) context: Hash,
    pub(crate) author: Party,
    pub(crate) parent: Hash,
}

impl RecordHeader {
    /// The unsigned part of the record with this header and body.
    fn before(self, body: &[u8]) -> Vec<u8> {
        let mut writer = Writer::with_capacity(record_len(body.len()));
        writer.u8(self.version).u8(self.kind as u8).bytes(&self.context);
        writer.u8(self.author.role as u8).u32(self.author.index);
        writer.bytes(&self.parent).prefixed(body);
        writer.finish()
    }

    /// The ID of the record with this header and body.
    pub(crate) fn id_with(self, body: &[u8]) -> RecordId {
        RecordId::from_bytes(Sha256::digest(self.before(body)).into())
    }

    /// The name of the file that goes with the record of this header and body, if it has one.
    pub(crate) fn file_name(&self, body: &Body) -> Option<FileName> {
        match *body {
            Body::Proxy(step, _) => Some(FileName::Proxy(step)),
            Body::Roll(_) if self.version > 1 && self.parent != NONE => {
                Some(FileName::later_roll(&self.parent))
            }
            _ => FileName::file_of(self.kind, self.author),
        }
    }

    /// Reads a header, and gives the length of its whole record.
    pub(crate) fn read(bytes: &[u8]) -> Result<(Self, usize), DecodeError> {
        let mut reader = Reader::new(bytes);
        let version = reader.u8()?;
        if !(1..=NEWEST).contains(&version) {
            return Err(DecodeError::UnknownVersion {
                kind: "mix record",
                found: version,
                newest: NEWEST,
            });
        }
        let number = reader.u8()?;
        let known = if version == 1 { RecordType::Abort as usize } else { usize::MAX };
        let (kind, _) =
            (RecordType::NAMES.into_iter().take(known).find(|&(kind, _)| kind as u8 == number))
                .ok_or_else(|| DecodeError::invalid(format!("unknown record type {number}")))?;
        let (context, number) = (*reader.array()?, reader.u8()?);
        let role = (Role::AUTHORS.into_iter().find(|&role| role as u8 == number))
            .ok_or_else(|| DecodeError::invalid(format!("unknown role {number}")))?;
        let author = Party { role, index: reader.u32()? };
        let (parent, body_len) = (*reader.array()?, reader.u32()?);
        if body_len as usize > MAX_BODY_LEN {
            return Err(DecodeError::TooLong { claimed: body_len.into(), limit: MAX_BODY_LEN });
        }
        Ok((Self { version, kind, context, author, parent }, record_len(body_len as usize)))
    }
}

/// The length of a signed record with a body of this length.
pub(crate) const fn record_len(body_len: usize) -> usize {
    HEADER_LEN + body_len + SIGNATURE_LEN
}

/// A signed record. Decoding one checks its frame; the board and the audit check the rest.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Vec<u8>", into = "Vec<u8>"))]
pub struct Record {
    pub(crate) header: RecordHeader,
    bytes: Vec<u8>,
}

impl Record {
    /// The length of the longest record.
    pub const MAX_LEN: usize = record_len(MAX_BODY_LEN);

    pub(crate) fn sign(header: RecordHeader, body: &[u8], key: &SigningKey) -> Self {
        let mut bytes = header.before(body);
        bytes.extend(key.sign(&bytes));
        Self { header, bytes }
    }

    /// The record that starts at this byte of a log.
    pub(crate) fn read_at(log: &dyn ReadAt, offset: u64) -> Result<Self, Error> {
        let mut bytes = vec![0; Self::len_at(log, offset)?];
        log.read_at(offset, &mut bytes)?;
        Self::try_from(bytes).map_err(|error| damaged_at(offset, error))
    }

    /// Its length, which is checked against the log's.
    pub(crate) fn len_at(log: &dyn ReadAt, offset: u64) -> Result<usize, Error> {
        let left = log.size().saturating_sub(offset);
        let header = &mut [0; HEADER_LEN][..left.min(HEADER_LEN as u64) as usize];
        log.read_at(offset, header)?;
        let (_, length) = RecordHeader::read(header).map_err(|error| damaged_at(offset, error))?;
        if length as u64 > left { Err(damaged_at(offset, "it is cut short")) } else { Ok(length) }
    }

    /// The encoding, signature included.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The ID, which is the same however often the record is signed.
    pub fn id(&self) -> RecordId {
        RecordId::from_bytes(Sha256::digest(self.unsigned()).into())
    }

    /// What the record is for.
    pub fn record_type(&self) -> RecordType {
        self.header.kind
    }

    /// Who claims to have signed it.
    pub fn author(&self) -> Party {
        self.header.author
    }

    /// The sequence number, if this is a ballot.
    pub fn sequence(&self) -> Option<u32> {
        let ballot = BallotBody::decode(self.body()).ok();
        ballot.filter(|_| self.header.kind == RecordType::Ballot).map(|ballot| ballot.sequence)
    }

    /// The name of the file that goes with it, if it has one.
    pub fn file_name(&self) -> Option<FileName> {
        self.header.file_name(&self.decode_body().ok()?)
    }

    /// The body of an official's record.
    pub(crate) fn decode_body(&self) -> Result<Body, DecodeError> {
        Body::decode(self.header.version, self.header.kind, self.body())
    }

    pub(crate) fn body(&self) -> &[u8] {
        &self.unsigned()[HEADER_LEN..]
    }

    pub(crate) fn is_signed_by(&self, key: &VerifyingKey) -> bool {
        key.verifies(self.unsigned(), &self.bytes[self.unsigned().len()..])
    }

    fn unsigned(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - SIGNATURE_LEN]
    }
}

fn damaged_at(offset: u64, reason: impl fmt::Display) -> Error {
    Error::damaged(FileName::Log, format_args!("the record at byte {offset}: {reason}"))
}

impl TryFrom<Vec<u8>> for Record {
    type Error = DecodeError;

    fn try_from(bytes: Vec<u8>) -> Result<Self, DecodeError> {
        let (header, length) = RecordHeader::read(&bytes)?;
        let mut reader = Reader::new(&bytes);
        reader.bytes(length)?;
        reader.finish()?;
        Ok(Self { header, bytes })
    }
}

impl From<Record> for Vec<u8> {
    fn from(record: Record) -> Self {
        record.bytes
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Record({} of {}, {})", self.header.kind, self.header.author, self.id())
    }
}

#[cfg(feature = "fuzzing")]
pub(crate) fn fuzz_decoders(bytes: &[u8]) {
    drop((Record::try_from(bytes.to_vec()), BallotBody::decode(bytes)));
    for (kind, _) in RecordType::NAMES {
        (1..=NEWEST).for_each(|version| drop(Body::decode(version, kind, bytes)));
    }
}
