//! The board's checkpoints, as an election names its log and its cosigners.

use std::fmt;

pub use bulletin_board::Cosignature;
use lattice_wire::DecodeError;
use lattice_wire::merkle::Hash;

use super::SigningKey;
use crate::error::{Blame, Fault};
use crate::{Manifest, Party, RecordId, Role, VerifyingKey};

const ORIGIN_PREFIX: &str = "latticework/mix/";

/// What a checkpoint says: the log that opens with this manifest has this size and root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TreeHead {
    pub(crate) manifest: RecordId,
    pub(crate) size: u64,
    pub(crate) root: Hash,
}

impl TreeHead {
    fn name_of(&self, signer: Party) -> String {
        match signer.role {
            Role::Board => format!("{ORIGIN_PREFIX}{}", self.manifest),
            _ => format!("{}/auditor-{}", self.name_of(Party::BOARD), signer.number()),
        }
    }

    pub(crate) fn to_note(self) -> bulletin_board::Statement {
        let origin = self.name_of(Party::BOARD);
        bulletin_board::Statement { origin, size: self.size, root: self.root }
    }

    pub(crate) fn from_note(note: &bulletin_board::Statement) -> Option<Self> {
        let manifest = note.origin.strip_prefix(ORIGIN_PREFIX)?.parse().ok()?;
        // An ID has more than one spelling, and signatures cover this one.
        Some(Self { manifest, size: note.size, root: note.root }).filter(|it| it.to_note() == *note)
    }

    pub(crate) fn sign(&self, signer: Party, key: &SigningKey, time: u64) -> Cosignature {
        self.to_note().sign(&self.name_of(signer), &key.0, time)
    }

    pub(crate) fn is_signed(&self, line: &Cosignature, signer: Party, key: &VerifyingKey) -> bool {
        self.to_note().is_signed(line, &self.name_of(signer), &key.0)
    }

    /// Whether the line bears this signer's name and key ID, be its signature valid or not.
    pub(crate) fn is_claimed(&self, line: &Cosignature, signer: Party, key: &VerifyingKey) -> bool {
        line.claims(&self.name_of(signer), &key.0)
    }

    /// Which of these auditors signed the line, if any did.
    pub(crate) fn cosigner(&self, line: &Cosignature, auditors: &[VerifyingKey]) -> Option<usize> {
        let mut auditors = (0..).map(Party::auditor).zip(auditors);
        auditors.position(|(auditor, key)| self.is_signed(line, auditor, key))
    }
}

/// The board's signed word on the size and root of its log, with any cosignatures of its mirrors
/// and the auditors.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "String", into = "String"))]
#[doc(alias = "signed tree head")]
pub struct Checkpoint {
    pub(crate) statement: TreeHead,
    pub(crate) board: Cosignature,
    pub(crate) cosignatures: Vec<Cosignature>,
}

impl Checkpoint {
    /// The length of the longest checkpoint.
    pub const MAX_LEN: usize = bulletin_board::Checkpoint::MAX_LEN;

    pub(crate) fn sign(statement: TreeHead, board: &SigningKey, time: u64) -> Self {
        Self {
            statement,
            board: statement.sign(Party::BOARD, board, time),
            cosignatures: Vec::new(),
        }
    }

    /// Whether this board signed it, for the log that opens with this manifest.
    #[must_use]
    pub fn is_from(&self, board: &VerifyingKey, manifest: RecordId) -> bool {
        self.statement.manifest == manifest && self.to_note().is_from(&board.0)
    }

    /// Whether this election's board and a majority of its mirrors, if it has any, signed it. No
    /// other checkpoint is a receipt, evidence, or a basis for any step.
    #[must_use]
    pub fn is_held(&self, manifest: &Manifest) -> bool {
        self.held(manifest).is_some()
    }

    /// The same with only the lines that make it held, if it is. Anyone can add a line in the
    /// board's name, so no other checkpoint's time is to be believed.
    pub(crate) fn held(&self, manifest: &Manifest) -> Option<Self> {
        let mirrors: Vec<_> = manifest.terms().mirrors.iter().map(|key| key.0.clone()).collect();
        let note = self.to_note().held(&manifest.officials().board.0, &mirrors)?;
        Self::from_note(note).ok().filter(|held| held.statement.manifest == manifest.log_id())
    }

    /// The number of records.
    pub fn size(&self) -> u64 {
        self.statement.size
    }

    /// The RFC 9162 root over them.
    pub fn root(&self) -> Hash {
        self.statement.root
    }

    /// Parses a C2SP `signed-note`, and drops the lines of other algorithms. No signature is checked.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::from_note(bulletin_board::Checkpoint::from_bytes(bytes)?)
    }

    pub(crate) fn from_note(note: bulletin_board::Checkpoint) -> Result<Self, DecodeError> {
        let statement = TreeHead::from_note(&note.statement)
            .ok_or_else(|| DecodeError::invalid("it is not the checkpoint of an election"))?;
        Ok(Self { statement, board: note.board, cosignatures: note.cosignatures })
    }

    pub(crate) fn to_note(&self) -> bulletin_board::Checkpoint {
        let Self { statement, board, cosignatures } = self.clone();
        bulletin_board::Checkpoint { statement: statement.to_note(), board, cosignatures }
    }

    /// The verdict on a board that signed both.
    pub(crate) fn blame_with(&self, other: &Self, fault: Fault) -> Blame {
        let evidence = format!("it signed {}, and {}", self.summary(), other.summary());
        Blame::new(Party::BOARD, fault, [], evidence)
    }

    /// What it says, for the evidence of a blame.
    pub(crate) fn summary(&self) -> String {
        let (size, time) = (self.size(), self.board.time);
        format!("root {} for {size} records at time {time}", hex::encode(self.root()))
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_note().fmt(f)
    }
}

impl TryFrom<String> for Checkpoint {
    type Error = DecodeError;

    fn try_from(text: String) -> Result<Self, DecodeError> {
        Self::from_bytes(text.as_bytes())
    }
}

impl From<Checkpoint> for String {
    fn from(checkpoint: Checkpoint) -> Self {
        checkpoint.to_string()
    }
}
