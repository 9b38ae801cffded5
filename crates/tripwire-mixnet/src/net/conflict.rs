use std::fmt;

use lattice_wire::merkle::Hash;

use crate::audit::{Blame, Fault};
use crate::{Checkpoint, Party};

/// Two checkpoints that the board signed, and that no honest log has both of.
///
/// Keep both. [`Audit::checkpoint`](crate::Audit::checkpoint) shows the conflict to anyone who has
/// an export of the longer log, and for a truncation of the shorter one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Conflict {
    /// [`Fault::Fork`] or [`Fault::Truncation`].
    pub fault: Fault,
    /// The one that this party had.
    pub held: Checkpoint,
    /// The one that the board shows now.
    pub shown: Checkpoint,
    /// If the board showed a longer fork: the root of its first `held.size()` records, and then the
    /// RFC 9162 proof that `shown` extends that root. Otherwise it is empty.
    pub proof: Vec<Hash>,
}

impl Conflict {
    /// The same as a verdict on the board.
    pub fn blame(&self) -> Blame {
        let evidence = format!("it signed {}, and {}", self.held.summary(), self.shown.summary());
        Blame::new(Party::BOARD, self.fault, [], evidence)
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.blame().fmt(f)
    }
}
