//! What voters and observers know apart from the log.

use super::{Complaint, Receipt, View};
use crate::board::log::Log;
use crate::board::record::Body;
use crate::{Checkpoint, Error, Manifest, Party, Record, RecordType};

/// What others have handed to a verifier or an auditor. None of it is trusted, and whatever proves
/// nothing is passed over.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Evidence {
    /// Checkpoints that the log must extend.
    pub checkpoints: Vec<Checkpoint>,
    /// Receipts, whose records the log must hold in their places.
    pub receipts: Vec<Receipt>,
    /// Claims that a step lost a ballot.
    pub complaints: Vec<Complaint>,
    /// Signed records that the board may have left out. A share qualifies the verdict, and an abort
    /// or a summoned mixer's record stops its recovery.
    #[cfg_attr(feature = "serde", serde(default))]
    pub records: Vec<Record>,
}

impl Evidence {
    /// The indices of the checkpoints that are passed over, because the board and its mirrors did
    /// not sign them for this manifest.
    pub fn ignored_checkpoints(&self, manifest: &Manifest) -> Vec<usize> {
        (0..self.checkpoints.len()).filter(|&at| !self.checkpoints[at].is_held(manifest)).collect()
    }

    /// The indices of the records that are passed over, because no official of this manifest
    /// signed them.
    pub fn ignored_records(&self, manifest: &Manifest) -> Vec<usize> {
        let key = |record: &Record| manifest.officials().key_of(record.author());
        let is_signed = |record| key(record).is_some_and(|key| record.is_signed_by(key));
        (0..self.records.len()).filter(|&at| !is_signed(&self.records[at])).collect()
    }

    /// The records that an official of this started election has signed for it.
    pub(crate) fn signed_records<'a>(&'a self, log: &'a Log) -> impl Iterator<Item = &'a Record> {
        self.records.iter().filter(|record| {
            let key = log.manifest().officials().key_of(record.author());
            record.header.context == log.context(RecordType::Abort)
                && key.is_some_and(|key| record.is_signed_by(key))
        })
    }

    /// The mixers of whom the log or this evidence holds a share, in mixing order.
    pub(crate) fn shared_dealers(&self, log: &Log) -> Vec<Party> {
        let shown = self.signed_records(log).filter_map(|record| match record.decode_body() {
            Ok(Body::Share(share)) if log.is_dealt(record.author(), &share) => {
                log.shape().try_mixer(share.dealer)
            }
            _ => None,
        });
        let all: Vec<_> = shown.chain(log.shared_dealers()).collect();
        log.shape().mixers().filter(|mixer| all.contains(mixer)).collect()
    }
}

impl View {
    /// Compares the log with each checkpoint and receipt that is held. Blame goes before
    /// damage, so that a checkpoint from beyond this copy hides no fork.
    pub(crate) fn check_shown(
        &self,
        checkpoints: &[Checkpoint],
        receipts: &[Receipt],
    ) -> Result<(), Error> {
        let signed =
            checkpoints.iter().filter(|checkpoint| checkpoint.is_held(self.log.manifest()));
        let errors = signed.filter_map(|checkpoint| self.check_consistent(checkpoint).err());
        let valid = receipts.iter().filter(|receipt| receipt.verify(self.log.manifest()).is_ok());
        let errors = errors.chain(valid.filter_map(|receipt| self.check_holds(receipt).err()));
        errors.min_by_key(|error| !matches!(error, Error::Blame(_))).map_or(Ok(()), Err)
    }
}
