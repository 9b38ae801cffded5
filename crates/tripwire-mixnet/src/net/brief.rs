//! The check of a receipt by a voter who does not want the whole log.

use bulletin_board::Client;
use lattice_wire::merkle::{Hash, leaf_hash, verify_inclusion};

use super::entry::{self, VoterEntry};
use super::{Remote, Replica, Wanted, excerpt, reading};
use crate::audit::{Receipt, Standing, View};
use crate::board::record::{BallotBody, Body};
use crate::{Error, Fingerprint, Manifest, Party, RecordType, Revoting};

impl Receipt {
    /// Says what became of a ballot, with a few proofs under held checkpoints. It names the voter to
    /// the board. After an abort it gives [`Error::NotReady`].
    ///
    /// It gives `None` if proofs do not settle it: after the close of a version 1 election with
    /// re-voting, at a mirror, or if any answer of the board is amiss.
    /// [`Audit::check_receipt`](crate::Audit::check_receipt) then tells why.
    pub fn check_briefly(
        &self,
        board: &Remote,
        manifest: &Manifest,
    ) -> Result<Option<Standing>, Error> {
        self.verify(manifest)?;
        match self.prove_standing(&board.client, manifest) {
            Err(Error::NotReady(waiting)) if !waiting.aborted.is_empty() => {
                Err(Error::NotReady(waiting))
            }
            found => Ok(found.ok().flatten()),
        }
    }

    fn prove_standing(
        &self,
        board: &Client,
        manifest: &Manifest,
    ) -> Result<Option<Standing>, Error> {
        let Some(copy) = excerpt::fetch(board, Some(manifest.log_id()), Wanted::Status)? else {
            return Ok(None);
        };
        let (copy, mut view) = (Replica::from_excerpt(copy), View::default());
        view.update(&copy, None)?;
        let (log, head) =
            (&view.log, view.head.as_ref().expect("an updated view has a checkpoint"));
        let logged =
            (self.position() < head.size()).then(|| reading::record(board, self.position()));
        let logged = logged.transpose()?;
        if let Some(record) = &logged {
            reading::require_under(board, record, self.position(), head)?;
        }
        let ballot = logged.filter(|record| leaf_hash(record.as_bytes()) == self.leaf);
        let ballot = match (view.check_consistent(self.checkpoint()), ballot) {
            (Err(Error::Blame(blame)), None) => return Ok(Some(Standing::Missing(*blame))),
            (Ok(()), Some(it))
                if (it.record_type(), it.id()) == (RecordType::Ballot, self.record()) =>
            {
                it
            }
            _ => return Ok(None),
        };
        // The index may hide the true `start` behind a correction that names other auditors.
        if log.fingerprint().ok() != Some(Fingerprint::from_bytes(ballot.header.context)) {
            return Ok(None);
        } else if log.sole(RecordType::Abort).is_some() {
            return Err(log.not_ready());
        }

        let (terms, voter) = (manifest.terms(), ballot.author().index);
        let closed = log.sole(RecordType::Close).is_some();
        let vouches = |&auditor: &Party| closed && !view.lacks(auditor, RecordType::Close);
        let mut cosigners = Vec::from_iter(log.shape().auditors().filter(vouches));
        if terms.revoting == Revoting::None && (terms.version() == 1 || terms.amendments == 0) {
            return Ok(Some(Standing::Counted { closed, cosigners }));
        }
        let Ok(BallotBody { key, .. }) = BallotBody::decode(ballot.body()) else { return Ok(None) };
        let VoterEntry { last: Some((last, ..)), gate, .. } =
            VoterEntry::ask(board, &key.digest())?
        else {
            return Ok(None);
        };
        if last > self.position() {
            return entry::ballot_at(board, last, voter, manifest)
                .map(|_| Some(Standing::Superseded));
        } else if closed && terms.version() == 1 {
            return Ok(None);
        }
        // That no later ballot replaces it is only the board's word, until an auditor's gate says so.
        let voters = log.excerpt.as_ref().map_or(0, |excerpt| excerpt.counts.voters);
        let (leaf, proof) = (leaf_hash(self.record().as_bytes()), gate.unwrap_or_default());
        let is_under = |root: &Hash| verify_inclusion(&leaf, voter.into(), voters, &proof, root);
        let states_it =
            |body: &Body| matches!(body, Body::Gate { ballots: Some(root), .. } if is_under(root));
        cosigners.retain(|&auditor| log.post(RecordType::Gate, auditor).is_some());
        let is_agreed = log.posts_of(RecordType::Gate).all(|gate| states_it(&gate.body));
        Ok(is_agreed.then_some(Standing::Counted { closed, cosigners }))
    }
}
