//! What voters and observers know apart from the log.

use super::{Complaint, Receipt, View};
use crate::{Checkpoint, Error, Manifest};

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
}

impl Evidence {
    /// The indices of the checkpoints that are passed over, because the board did not sign them
    /// for this manifest.
    pub fn ignored_checkpoints(&self, manifest: &Manifest) -> Vec<usize> {
        let (board, id) = (&manifest.officials().board, manifest.id());
        (0..self.checkpoints.len()).filter(|&at| !self.checkpoints[at].is_from(board, id)).collect()
    }
}

impl View {
    /// Compares the log with each checkpoint and receipt that the board signed. Blame goes before
    /// damage, so that a checkpoint from beyond this copy hides no fork.
    pub(crate) fn check_shown(
        &self,
        checkpoints: &[Checkpoint],
        receipts: &[Receipt],
    ) -> Result<(), Error> {
        let (board, id) = (&self.log.manifest().officials().board, self.log.posts[0].id);
        let signed = checkpoints.iter().filter(|checkpoint| checkpoint.is_from(board, id));
        let errors = signed.filter_map(|checkpoint| self.check_consistent(checkpoint).err());
        let valid = receipts.iter().filter(|receipt| receipt.verify(self.log.manifest()).is_ok());
        let errors = errors.chain(valid.filter_map(|receipt| self.check_holds(receipt).err()));
        errors.min_by_key(|error| !matches!(error, Error::Blame(_))).map_or(Ok(()), Err)
    }
}
