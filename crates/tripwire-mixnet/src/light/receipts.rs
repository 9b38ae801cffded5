//! The check of a receipt by a voter who does not want the whole log.

use bulletin_board::Published;
use lattice_wire::merkle::{Hash, leaf_hash, verify_inclusion};

use super::entry::{self, VoterEntry};
use super::errors::garbled;
use super::{LightClient, Wanted, excerpt, reading};
use crate::audit::{Followed, Receipt, Standing, View};
use crate::board::record::{BallotBody, Body};
use crate::{Error, Fingerprint, Manifest, Party, RecordType, Revoting};

impl LightClient {
    /// A new receipt for the record at this position, for a voter who has lost the first.
    pub fn receipt(&self, position: u64, manifest: &Manifest) -> Result<Receipt, Error> {
        let record = reading::record(&self.client, position)?;
        let (head, leaf) = (reading::head(&self.client)?, leaf_hash(record.as_bytes()));
        let proof = self.client.inclusion_proof(position, head.size())?;
        let receipt = Receipt::new(record.id(), leaf, position, proof, head);
        let unproven = |_| garbled("it shows a record that is not in its log");
        receipt.verify(manifest).map_err(unproven).map(|()| receipt)
    }

    /// Says what became of a ballot, with a few proofs under held checkpoints. It names the voter to
    /// the board. After an abort it gives [`Error::NotReady`].
    ///
    /// It gives `None` if proofs do not settle it: after the close of a version 1 election with
    /// re-voting, at a mirror, or if the board's answers do not fit together.
    pub fn check_receipt(
        &self,
        receipt: &Receipt,
        manifest: &Manifest,
    ) -> Result<Option<Followed>, Error> {
        receipt.verify(manifest)?;
        let board = &self.client;
        let Some(copy) = excerpt::fetch(board, Some(manifest.log_id()), Wanted::Status)? else {
            return Ok(None);
        };
        let mut view = View::default();
        view.update(&copy, None)?;
        let (log, head) =
            (&view.log, view.head.as_ref().expect("an updated view has a checkpoint"));
        let logged =
            (receipt.position() < head.size()).then(|| reading::record(board, receipt.position()));
        let logged = logged.transpose()?;
        if let Some(record) = &logged {
            reading::require_under(board, record, receipt.position(), head)?;
        }
        let ballot = logged.filter(|record| leaf_hash(record.as_bytes()) == receipt.leaf);
        let ballot = match (view.check_consistent(receipt.checkpoint()), ballot) {
            (Err(Error::Blame(blame)), None) => {
                let standing = Standing::Missing(*blame);
                return Ok(Some(Followed { standing, tracker: None, later: None }));
            }
            (Ok(()), Some(it))
                if (it.record_type(), it.id()) == (RecordType::Ballot, receipt.record()) =>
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

        let found = |standing, later| Followed { standing, tracker: ballot.tracker(), later };
        let (terms, voter) = (manifest.terms(), ballot.author().index);
        let closed = log.sole(RecordType::Close).is_some();
        let vouches = |&auditor: &Party| closed && !view.lacks(auditor, RecordType::Close);
        let mut cosigners = Vec::from_iter(log.shape().auditors().filter(vouches));
        if terms.revoting == Revoting::None && (terms.version() == 1 || terms.amendments == 0) {
            return Ok(Some(found(Standing::Counted { closed, cosigners }, None)));
        }
        let Ok(BallotBody { key, .. }) = BallotBody::decode(ballot.body()) else { return Ok(None) };
        let VoterEntry { last: Some((last, ..)), gate, .. } =
            VoterEntry::ask(board, &key.digest())?
        else {
            return Ok(None);
        };
        let later =
            (last > receipt.position()).then(|| entry::ballot_at(board, last, voter, manifest));
        let later = later.transpose()?;
        if closed && terms.version() == 1 {
            return Ok(later.map(|later| found(Standing::Superseded, later.tracker())));
        }
        // Which ballot is the last is only the board's word, until an auditor's gate says so.
        let voters = log.excerpt.as_ref().map_or(0, |excerpt| excerpt.counts.voters);
        let leaf = leaf_hash(later.as_ref().unwrap_or(&ballot).id().as_bytes());
        let proof = gate.unwrap_or_default();
        let is_under = |root: &Hash| verify_inclusion(&leaf, voter.into(), voters, &proof, root);
        let states_it =
            |body: &Body| matches!(body, Body::Gate { ballots: Some(root), .. } if is_under(root));
        cosigners.retain(|&auditor| log.post(RecordType::Gate, auditor).is_some());
        let is_agreed = log.posts_of(RecordType::Gate).all(|gate| states_it(&gate.body));
        Ok(is_agreed.then(|| match later {
            Some(later) => found(Standing::Superseded, later.tracker()),
            None => found(Standing::Counted { closed, cosigners }, None),
        }))
    }
}
