//! Posting a ballot, and learning whether it is the one that counts.

use super::errors::garbled;
use super::{LightClient, PartialLog, Posted, entry, reading};
use crate::audit::{Fault, Receipt};
use crate::board::record::BallotBody;
use crate::roles::LastBallot;
use crate::{Error, Manifest, Misuse, Record, Revoting, Secret, Tracker, VerifyingKey};

/// A ballot that counts, as far as the board shows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cast {
    /// The board's proof of it, which has been checked.
    pub receipt: Receipt,
    /// Whether it replaces an earlier ballot of its voter.
    pub replaces: bool,
    /// The name by which its voter knows it.
    pub tracker: Tracker,
}

/// What a board has proved of one voter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The voter's index on the roll, from 0.
    pub voter: u32,
    /// The last ballot there. That there is none, or no later one, is only the board's word.
    pub last: Option<LastBallot>,
}

impl PartialLog {
    /// Asks the board about this credential, which tells it which voter is at this address. The
    /// answer is only as good as the log, so check that against the fingerprint first.
    pub fn place_of(&self, credential: &Secret) -> Result<Place, Error> {
        let (key, board) = (VerifyingKey::from_secret(credential), &self.excerpt.board);
        let voter = board.index_of(&key.digest())?;
        let last = board.last_ballot(voter)?.map(|logged| LastBallot::check(logged, &key));
        Ok(Place { voter, last: last.transpose()? })
    }
}

impl LightClient {
    /// Posts any record, and checks the board's proof of it. It may be repeated.
    pub fn post(&self, record: &Record) -> Result<Posted, Error> {
        Posted::confirm(&self.client, record, self.client.append(record.as_bytes())?)
    }

    /// Posts a ballot, and succeeds only if the board then shows it as the one that counts. It may
    /// be repeated. A ballot that is in the log but has been replaced is an [`Error::Superseded`].
    pub fn cast(&self, ballot: &Record, manifest: &Manifest) -> Result<Cast, Error> {
        let tracker = ballot.tracker().ok_or(Misuse::NoBallot)?;
        let last = || self.last_of_voter(ballot, manifest);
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
            return Ok(Cast { receipt, replaces: false, tracker });
        }
        match last()?.filter(|last| last.position >= position) {
            Some(last) if last.position > position => Err(Error::Superseded),
            Some(last) => Ok(Cast { receipt, replaces: last.count > 1, tracker }),
            None => Err(garbled("it does not show the ballot that it has just signed for")),
        }
    }

    /// The last ballot of this ballot's voter, with the board's proof checked.
    pub fn last_of_voter(
        &self,
        ballot: &Record,
        manifest: &Manifest,
    ) -> Result<Option<LastBallot>, Error> {
        let body = BallotBody::decode(ballot.body()).map_err(|_| Misuse::NoBallot)?;
        self.last_of(ballot.author().index, &body.key, manifest)
    }

    pub(crate) fn last_of(
        &self,
        voter: u32,
        key: &VerifyingKey,
        manifest: &Manifest,
    ) -> Result<Option<LastBallot>, Error> {
        let logged = entry::last_ballot(&self.client, voter, manifest)?;
        logged.map(|logged| LastBallot::check(logged, key)).transpose()
    }
}
