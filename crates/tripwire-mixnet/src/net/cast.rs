//! Posting a ballot, and learning whether it is the one that counts.

use bulletin_board::Published;

use super::errors::garbled;
use super::rules::VOTER_PREFIX;
use super::{Remote, reading};
use crate::audit::{Fault, Receipt};
use crate::board::record::{BallotBody, SigningKey};
use crate::roles::{Election, LastBallot};
use crate::{Error, Manifest, Misuse, Record, RecordType, Secret, VerifyingKey};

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
    /// The last ballot that the board shows for this credential.
    ///
    /// Asking tells the board which voter is at this address, as posting a ballot does. So ask only
    /// on the way to posting one.
    pub fn last_ballot(
        &self,
        election: &Election,
        credential: &Secret,
    ) -> Result<Option<LastBallot>, Error> {
        let key = SigningKey::from_secret(credential);
        let found =
            self.last_of(election.roll_index(&key)?, &key.verifying_key(), election.manifest())?;
        Ok(found.map(|(last, _)| last))
    }

    /// Posts a ballot, and succeeds only if the board then shows it as the one that counts. It may
    /// be repeated. A ballot that is in the log but has been replaced is an [`Error::Superseded`].
    pub fn cast(&self, ballot: &Record, manifest: &Manifest) -> Result<Cast, Error> {
        let is_ballot = ballot.record_type() == RecordType::Ballot;
        let body = BallotBody::decode(ballot.body()).ok().filter(|_| is_ballot);
        let key = body.ok_or(Misuse::NoBallot)?.key;
        let last = || self.last_of(ballot.author().index, &key, manifest);
        let may_replace = manifest.shape().gated;
        // Without the gate, a board that saw a second ballot of one voter could expose the vote.
        if !may_replace && last()?.is_some_and(|(_, logged)| logged.id() != ballot.id()) {
            return Err(Error::Superseded);
        }
        let posted = self.post(ballot)?;
        let (position, repeated) = (posted.position, posted.repeated);
        let receipt = posted.into_receipt(ballot, manifest)?;
        tracing::info!(position, repeated, "receipt checked");
        if repeated && reading::is_aborted(&self.client, receipt.checkpoint().size(), manifest)? {
            return Err(Fault::Phase.into());
        } else if !may_replace {
            return Ok(Cast { receipt, replaces: false });
        }
        match last()?.filter(|(last, _)| last.position >= position) {
            Some((last, _)) if last.position > position => Err(Error::Superseded),
            Some((last, _)) => Ok(Cast { receipt, replaces: last.count > 1 }),
            None => Err(garbled("it does not show the ballot that it has just signed for")),
        }
    }

    fn last_of(
        &self,
        voter: u32,
        key: &VerifyingKey,
        manifest: &Manifest,
    ) -> Result<Option<(LastBallot, Record)>, Error> {
        let Some(latest) = self.client.ask(&format!("latest/{VOTER_PREFIX}{voter}"))? else {
            return Ok(None);
        };
        let (position, count) = (latest.trim_end().split_once(' '))
            .and_then(|(position, count)| position.parse().ok().zip(count.parse().ok()))
            .ok_or_else(|| garbled("it gives no place for this voter's last ballot"))?;
        // A voter who is told of an earlier ballot stops, so the board must have signed for it.
        let record = reading::proven_record(&self.client, position, manifest)?;
        // A forged sequence number could leave the voter none above it.
        let sequence = (record.sequence().filter(|_| record.is_signed_by(key)))
            .ok_or_else(|| garbled("it shows a ballot that this voter did not sign"))?;
        let leaf = lattice_wire::merkle::leaf_hash(record.as_bytes());
        let last = LastBallot { position, count, sequence, leaf, id: *record.id().as_bytes() };
        Ok(Some((last, record)))
    }
}
