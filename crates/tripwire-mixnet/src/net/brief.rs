//! The check of a receipt by a voter who does not want the whole log.

use bulletin_board::Published;
use lattice_wire::merkle::{leaf_hash, verify_inclusion};

use super::{Remote, reading};
use crate::audit::{Receipt, Standing};
use crate::{Error, Manifest, Milestone, Party, RecordType};

impl Receipt {
    /// Shows that a ballot counts with a few proofs. It gives `None` if they do not settle it:
    /// where voters may post again, after an abort, or if any answer of the board is amiss.
    /// [`Audit::check_receipt`](crate::Audit::check_receipt) then tells why.
    pub fn check_briefly(
        &self,
        board: &Remote,
        manifest: &Manifest,
    ) -> Result<Option<Standing>, Error> {
        self.verify(manifest)?;
        if manifest.shape().gated {
            return Ok(None);
        }
        Ok(self.prove_counted(&board.client, manifest))
    }

    pub(crate) fn prove_counted(
        &self,
        board: &dyn Published,
        manifest: &Manifest,
    ) -> Option<Standing> {
        let officials = manifest.officials();
        let head = board.checkpoint_after(&self.checkpoint().to_note(), &officials.board.0).ok()?;
        if reading::is_aborted(board, head.statement.size, manifest).ok()? {
            return None;
        }
        let ballot = reading::record(board, self.position()).ok()?;
        let found = (ballot.record_type(), ballot.id(), leaf_hash(ballot.as_bytes()));
        if found != (RecordType::Ballot, self.record(), self.leaf) {
            return None;
        }
        let Some(close) = board.marked(Milestone::Close.record_type().name()).ok()? else {
            return Some(Standing::Counted { closed: false, cosigners: Vec::new() });
        };
        let close = reading::of_election(close).ok()?;
        let (position, size) = (self.position(), close.size());
        let proof = board.inclusion_proof(position, size).ok()?;
        let auditors = (0..).map(Party::auditor).zip(&officials.auditors);
        let vouches = |&(auditor, key): &(Party, _)| {
            close.cosignatures.iter().any(|line| close.statement.is_signed(line, auditor, key))
        };
        let cosigners = auditors.filter(vouches).map(|(auditor, _)| auditor).collect();
        let holds = close.is_from(&officials.board, manifest.id())
            && verify_inclusion(&self.leaf, position, size, &proof, &close.root());
        holds.then_some(Standing::Counted { closed: true, cosigners })
    }
}
