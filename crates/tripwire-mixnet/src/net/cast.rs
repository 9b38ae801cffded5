//! Posting a ballot, and learning whether it is the one that counts.

use super::errors::garbled;
use super::{Remote, entry, reading};
use crate::audit::{Fault, Receipt};
use crate::board::record::{BallotBody, SigningKey};
use crate::roles::{Election, LastBallot};
use crate::{Error, Manifest, Misuse, Record, RecordType, Revoting, Secret, VerifyingKey};

/// A ballot that counts, as far as the board shows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cast {
    /// The board's proof of it, which has been checked.
    pub receipt: Receipt,
    /// Whether it replaces an earlier ballot of its voter.
    pub replaces: bool,
}

impl Remote {
    /// The last ballot that the board shows for this credential's place on the roll.
    ///
    /// Asking tells the board which voter is at this address, as posting a ballot does. So ask only
    /// on the way to posting one.
    pub fn last_ballot(
        &self,
        election: &Election,
        credential: &Secret,
    ) -> Result<Option<LastBallot>, Error> {
        let key = SigningKey::from_secret(credential);
        self.last_of(election.roll_index(&key)?, &key.verifying_key(), election.manifest())
    }

    /// Posts a ballot, and succeeds only if the board then shows it as the one that counts. It may
    /// be repeated. A ballot that is in the log but has been replaced is an [`Error::Superseded`].
    pub fn cast(&self, ballot: &Record, manifest: &Manifest) -> Result<Cast, Error> {
        let is_ballot = ballot.record_type() == RecordType::Ballot;
        let body = BallotBody::decode(ballot.body()).ok().filter(|_| is_ballot);
        let key = body.ok_or(Misuse::NoBallot)?.key;
        let last = || self.last_of(ballot.author().index, &key, manifest);
        let is_final = manifest.terms().revoting == Revoting::None;
        // Without the gate, a board that saw a second ballot of one voter could expose the vote.
        if is_final && last()?.is_some_and(|last| last.is_own && !last.is(ballot)) {
            return Err(Error::Superseded);
        }
        let posted = self.post(ballot)?;
        let (position, repeated) = (posted.position, posted.repeated);
        let receipt = posted.into_receipt(ballot, manifest)?;
        tracing::info!(position, repeated, "receipt checked");
        if repeated && reading::is_aborted(&self.client, receipt.checkpoint().size(), manifest)? {
            return Err(Fault::Phase.into());
        } else if !manifest.shape().gated {
            return Ok(Cast { receipt, replaces: false });
        }
        match last()?.filter(|last| last.position >= position) {
            Some(last) if last.position > position => Err(Error::Superseded),
            Some(last) => Ok(Cast { receipt, replaces: last.count > 1 }),
            None => Err(garbled("it does not show the ballot that it has just signed for")),
        }
    }

    fn last_of(
        &self,
        voter: u32,
        key: &VerifyingKey,
        manifest: &Manifest,
    ) -> Result<Option<LastBallot>, Error> {
        let logged = entry::last_ballot(&self.client, voter, manifest)?;
        logged.map(|logged| LastBallot::check(logged, key)).transpose()
    }
}
