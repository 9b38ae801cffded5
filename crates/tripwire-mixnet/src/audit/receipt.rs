//! The board's proof that it has logged a record, and what became of a ballot that has one.

use lattice_wire::merkle::{Hash, leaf_hash, verify_inclusion};
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use super::{Blame, Fault, View};
use crate::board::record::RecordHeader;
use crate::storage::{Archive, FileName, require};
use crate::{Checkpoint, Error, Manifest, Misuse, Party, Record, RecordId, RecordType, Tracker};

const MAX_PROOF_LEN: usize = 64;

/// A record's ID and place, a checkpoint, and the proof that the one is under the other. It shows
/// nothing of a ballot's vote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "inclusion proof")]
pub struct Receipt {
    record: RecordId,
    /// The ID leaves out the signature, and the log's leaf does not.
    pub(crate) leaf: Hash,
    position: u64,
    pub(crate) proof: Vec<Hash>,
    checkpoint: Checkpoint,
}

impl Receipt {
    /// Gathers a board's answer to a post. [`Receipt::verify`] checks it.
    pub fn new(
        record: RecordId,
        leaf: Hash,
        position: u64,
        proof: Vec<Hash>,
        checkpoint: Checkpoint,
    ) -> Self {
        Self { record, leaf, position, proof, checkpoint }
    }

    /// The record's ID.
    pub fn record(&self) -> RecordId {
        self.record
    }

    /// The record's place in the log, from 0.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// What every later log must extend.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// Checks the signatures of the board and its mirrors, and the proof.
    pub fn verify(&self, manifest: &Manifest) -> Result<(), Error> {
        let Self { leaf, position, proof, checkpoint, .. } = self;
        let reason = if !checkpoint.is_held(manifest) {
            if checkpoint.is_from(&manifest.officials().board, manifest.log_id()) {
                "too few of the board's mirrors signed its checkpoint"
            } else {
                "the board did not sign its checkpoint for this election"
            }
        } else if !verify_inclusion(leaf, *position, checkpoint.size(), proof, &checkpoint.root()) {
            "its proof does not lead to its checkpoint"
        } else {
            return Ok(());
        };
        Err(Error::damaged("the receipt", reason))
    }
}

impl Message for Receipt {
    const KIND: Kind = Kind::new("mix receipt");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        32 + 32 + 8 + 4 + 32 * self.proof.len() + 4 + self.checkpoint.to_string().len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.bytes(self.record.as_bytes()).bytes(&self.leaf).u64(self.position);
        writer.count(self.proof.len()).bytes(self.proof.as_flattened());
        writer.prefixed(self.checkpoint.to_string().as_bytes());
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let record = RecordId::from_bytes(*reader.array()?);
        let (leaf, position) = (*reader.array()?, reader.u64()?);
        let hashes = (0..reader.count(MAX_PROOF_LEN, 32)?).map(|_| reader.array().copied());
        let proof = hashes.collect::<Result<_, _>>()?;
        let checkpoint = Checkpoint::from_bytes(reader.prefixed(Checkpoint::MAX_LEN)?)?;
        Ok(Self { record, leaf, position, proof, checkpoint })
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Receipt);

/// What became of a ballot. Its JSON form names the variant in `ballot`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(tag = "ballot", rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Standing {
    /// It is its voter's last ballot, and so is in the input of the mix.
    Counted {
        /// Whether the vote is closed. Until then the voter may replace it, where that is allowed.
        closed: bool,
        /// The auditors who have cosigned the close, and so vouch that this is the log they mix.
        cosigners: Vec<Party>,
    },
    /// A later ballot of the same voter replaces it.
    Superseded,
    /// The log lacks it, and the receipt convicts the board.
    Missing(Blame),
}

/// What became of a ballot, and how its voter can know it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Followed {
    /// Whether it counts.
    pub standing: Standing,
    /// That of the logged ballot, unless it is missing.
    pub tracker: Option<Tracker>,
    /// That of the ballot that replaces it.
    pub later: Option<Tracker>,
}

impl View {
    /// Compares the log with a receipt that has been verified. Its record convicts the board even
    /// if its checkpoint claims to lie beyond this copy.
    pub(super) fn check_holds(&self, receipt: &Receipt) -> Result<(), Error> {
        let consistent = self.check_consistent(&receipt.checkpoint);
        let logged = usize::try_from(receipt.position).ok().and_then(|at| self.log.leaves.get(at));
        let is_displaced = logged.is_some_and(|&leaf| leaf != receipt.leaf);
        if is_displaced && matches!(consistent, Err(Error::Damaged(_))) {
            let (signed, number) = (receipt.checkpoint.summary(), receipt.position + 1);
            let evidence = format!("it signed {signed}, whose record {number} is not this log's");
            return Err(Blame::new(Party::BOARD, Fault::Fork, [], evidence).into());
        }
        consistent
    }

    pub(super) fn follow_receipt(
        &self,
        receipt: &Receipt,
        archive: &dyn Archive,
    ) -> Result<Followed, Error> {
        let log = &self.log;
        log.require_whole()?;
        receipt.verify(log.manifest())?;
        match self.check_holds(receipt) {
            Err(Error::Blame(blame)) if !log.leaves.contains(&receipt.leaf) => {
                let standing = Standing::Missing(*blame);
                return Ok(Followed { standing, tracker: None, later: None });
            }
            other => other?,
        }
        let source = require(archive, FileName::Log)?;
        let skip =
            |offset, _| Record::len_at(&*source, offset).map(|length| offset + length as u64);
        let offset = (0..receipt.position).try_fold(0, skip)?;
        let record = Record::read_at(&*source, offset)?;
        if record.id() != receipt.record || leaf_hash(record.as_bytes()) != receipt.leaf {
            return Err(Error::damaged("the receipt", "it names another record than it proves"));
        }
        let RecordHeader { kind, author, .. } = record.header;
        if kind != RecordType::Ballot {
            return Err(Misuse::OfficialsReceipt(kind, author).into());
        }
        if log.sole(RecordType::Abort).is_some() {
            return Err(log.not_ready());
        }
        let (tracker, last) = (record.tracker(), log.voters[author.index as usize].position);
        if last != receipt.position {
            let later =
                Record::read_at(&*source, (receipt.position..last).try_fold(offset, skip)?)?;
            return Ok(Followed {
                standing: Standing::Superseded,
                tracker,
                later: later.tracker(),
            });
        }
        let closed = log.sole(RecordType::Close).is_some();
        let vouches = |&auditor: &Party| closed && !self.lacks(auditor, RecordType::Close);
        let cosigners = log.shape().auditors().filter(vouches).collect();
        Ok(Followed { standing: Standing::Counted { closed, cosigners }, tracker, later: None })
    }
}
