//! Signed records, and the checkpoints of the log that holds them.
//!
//! A record is `u8 version || u8 type || context[32] || u8 role || u32 author || parent[32] ||
//! u32 length || body`, followed by an ML-DSA-44 signature over those bytes.

mod body;
mod checkpoint;
mod id;
mod party;
mod signature;

use std::fmt;

pub(crate) use body::{BallotBody, Body, MAX_REASON_LEN, Opening, Tally};
pub(crate) use checkpoint::Statement;
pub use checkpoint::{Checkpoint, Cosignature, Milestone};
pub use id::{Fingerprint, RecordId};
use lattice_wire::merkle::Hash;
use lattice_wire::{DecodeError, Reader, Writer};
pub use party::{Party, Role};
use sha2::{Digest, Sha256};
pub use signature::VerifyingKey;
pub(crate) use signature::{SIGNATURE_LEN, SigningKey, VERIFYING_KEY_LEN};

const VERSION: u8 = 1;
pub(crate) const HEADER_LEN: usize = 75;
pub(crate) const MAX_BODY_LEN: usize = 8 << 20;
/// The context of a manifest, and the parent of a record that acts on nothing.
pub(crate) const NONE: Hash = [0; 32];

/// What a record is for. An official has one slot for each type that its role posts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum RecordType {
    /// The terms and the officials.
    Manifest = 1,
    /// The hashes of the voters' keys.
    Roll,
    /// An auditor's or server's encapsulation keys.
    Keys,
    /// The IDs of all of the above.
    Start,
    /// An auditor's trip wires.
    Wires,
    /// A voter's onion.
    Ballot,
    /// The end of voting.
    Close,
    /// An auditor's gate secret.
    Gate,
    /// The output of a mixing step.
    List,
    /// An auditor's explicit secret and wire secret.
    Open,
    /// An auditor's repetition secret.
    Release,
    /// The messages.
    Result,
    /// An official halts the election.
    Abort,
}

impl RecordType {
    const NAMES: [(Self, &str); 13] = [
        (Self::Manifest, "manifest"),
        (Self::Roll, "roll"),
        (Self::Keys, "keys"),
        (Self::Start, "start"),
        (Self::Wires, "wires"),
        (Self::Ballot, "ballot"),
        (Self::Close, "close"),
        (Self::Gate, "gate"),
        (Self::List, "list"),
        (Self::Open, "open"),
        (Self::Release, "release"),
        (Self::Result, "result"),
        (Self::Abort, "abort"),
    ];

    /// The name, in lower case.
    pub const fn name(self) -> &'static str {
        Self::NAMES[self as usize - 1].1
    }

    pub(crate) fn may_come_from(self, role: Role) -> bool {
        match self {
            Self::Manifest | Self::Start | Self::Close | Self::Result => {
                role == Role::Administrator
            }
            Self::Roll => role == Role::Authority,
            Self::Keys | Self::List => matches!(role, Role::Auditor | Role::Server),
            Self::Wires | Self::Gate | Self::Open | Self::Release => role == Role::Auditor,
            Self::Ballot => role == Role::Voter,
            Self::Abort => !matches!(role, Role::Voter | Role::Board),
        }
    }
}

impl fmt::Display for RecordType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The fields before a record's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) kind: RecordType,
    pub(crate) context: Hash,
    pub(crate) author: Party,
    pub(crate) parent: Hash,
}

impl Header {
    /// The unsigned part of the record with this header and body.
    fn before(self, body: &[u8]) -> Vec<u8> {
        let mut writer = Writer::with_capacity(record_len(body.len()));
        writer.u8(VERSION).u8(self.kind as u8).bytes(&self.context);
        writer.u8(self.author.role as u8).u32(self.author.index);
        writer.bytes(&self.parent).prefixed(body);
        writer.finish()
    }

    /// The ID of the record with this header and body.
    pub(crate) fn id_with(self, body: &[u8]) -> RecordId {
        RecordId::from_bytes(Sha256::digest(self.before(body)).into())
    }

    /// Reads a header, and gives the length of its whole record.
    pub(crate) fn read(bytes: &[u8]) -> Result<(Self, usize), DecodeError> {
        let mut reader = Reader::new(bytes);
        let found = reader.u8()?;
        if found != VERSION {
            return Err(DecodeError::UnknownVersion { kind: "mix record", found, newest: VERSION });
        }
        let number = reader.u8()?;
        let (kind, _) = (RecordType::NAMES.into_iter().find(|&(kind, _)| kind as u8 == number))
            .ok_or_else(|| DecodeError::invalid(format!("unknown record type {number}")))?;
        let (context, number) = (*reader.array()?, reader.u8()?);
        let role = (Role::AUTHORS.into_iter().find(|&role| role as u8 == number))
            .ok_or_else(|| DecodeError::invalid(format!("unknown role {number}")))?;
        let author = Party { role, index: reader.u32()? };
        let (parent, body_len) = (*reader.array()?, reader.u32()?);
        if body_len as usize > MAX_BODY_LEN {
            return Err(DecodeError::TooLong { claimed: body_len.into(), limit: MAX_BODY_LEN });
        }
        Ok((Self { kind, context, author, parent }, record_len(body_len as usize)))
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
    pub(crate) header: Header,
    bytes: Vec<u8>,
}

impl Record {
    /// The length of the longest record.
    pub const MAX_LEN: usize = record_len(MAX_BODY_LEN);

    pub(crate) fn sign(header: Header, body: &[u8], key: &SigningKey) -> Self {
        let mut bytes = header.before(body);
        bytes.extend(key.sign(&bytes));
        Self { header, bytes }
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

impl TryFrom<Vec<u8>> for Record {
    type Error = DecodeError;

    fn try_from(bytes: Vec<u8>) -> Result<Self, DecodeError> {
        let (header, length) = Header::read(&bytes)?;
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
    RecordType::NAMES.into_iter().for_each(|(kind, _)| drop(Body::decode(kind, bytes)));
}
