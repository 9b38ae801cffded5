//! Checkpoints that mirrors hold.
//!
//! A mirror cosigns a checkpoint only once the log under it is on its own disk. Two majorities
//! share a mirror, so while that one is sound, of any two held checkpoints one extends the other.

use crate::{Checkpoint, Cosignature, SigningKey, Statement, VerifyingKey};

impl Statement {
    /// A mirror's word that it keeps this log, under the name `ORIGIN/mirror`.
    ///
    /// # Panics
    /// Unless that name is within the limits of [`Statement::sign`].
    pub fn sign_as_mirror(&self, key: &SigningKey, time: u64) -> Cosignature {
        self.sign(&self.mirror_name(), key, time)
    }

    pub(crate) fn mirror_name(&self) -> String {
        format!("{}/mirror", self.origin)
    }
}

impl Checkpoint {
    /// This checkpoint with only the board's line and one valid line of each of `mirrors` that
    /// signed, if the board and more than half of them did. An empty list needs only the board.
    pub fn held(&self, board: &VerifyingKey, mirrors: &[VerifyingKey]) -> Option<Self> {
        let signed = self.signed_by(board)?;
        let name = self.statement.mirror_name();
        let line_of = |key| {
            let mut lines = signed.cosignatures.iter();
            lines.find(|line| self.statement.is_signed(line, &name, key)).cloned()
        };
        // A key that is listed twice is still one mirror.
        let distinct = || (0..mirrors.len()).filter(|&at| !mirrors[..at].contains(&mirrors[at]));
        let cosignatures: Vec<_> = distinct().filter_map(|at| line_of(&mirrors[at])).collect();
        (cosignatures.len() >= majority(distinct().count()))
            .then_some(Self { cosignatures, ..signed })
    }
}

/// How many of so many mirrors must sign.
pub(crate) fn majority(mirrors: usize) -> usize {
    if mirrors == 0 { 0 } else { mirrors / 2 + 1 }
}
