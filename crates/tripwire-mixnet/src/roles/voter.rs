use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use lattice_wire::merkle::Hash;
use rayon::prelude::*;

use crate::audit::View;
use crate::board::log::Latest;
use crate::board::record::{BallotBody, NONE, SigningKey};
use crate::onion::{Filling, Route};
use crate::storage::{Archive, Excerpt, LoggedBallot, batch_len};
use crate::submission::sign_ballot;
use crate::{
    Error, Fingerprint, Manifest, Misuse, NetworkFault, Record, RecordId, Secret, VerifyingKey,
};

/// What a voter puts into one ballot.
#[derive(Clone, Copy)]
pub struct Vote<'a> {
    /// The secret from the credential authority.
    pub credential: &'a Secret,
    /// The [count](LastBallot::count) of the voter's earlier ballots. In a version 1 election it may
    /// be any number above the last one's.
    pub sequence: u32,
    /// A message of the election's length.
    pub message: &'a [u8],
    /// New for each ballot. It can [`trace`](crate::Audit::trace) the ballot but also proves the
    /// vote, so drop it unless the voter asks to keep it.
    pub onion_secret: &'a Secret,
}

terse_debug!(Vote<'_>);

/// The ballot of one voter that counts so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LastBallot {
    /// Its place in the log, from 0.
    pub position: u64,
    /// How many ballots the voter has posted.
    pub count: u64,
    /// Its sequence number.
    pub sequence: u32,
    /// Its ID, which the voter's next ballot names.
    pub id: RecordId,
    /// Whether this credential signed it, and not one that an amendment has since replaced.
    pub is_own: bool,
}

impl LastBallot {
    /// What a board shows to the voter with this key.
    pub(crate) fn check(logged: LoggedBallot, key: &VerifyingKey) -> Result<Self, Error> {
        let record = Record::try_from(logged.bytes).map_err(NetworkFault::Malformed)?;
        let body = BallotBody::decode(record.body()).map_err(NetworkFault::Malformed)?;
        let (is_own, is_chained) = (body.key == *key, record.header.version > 1);
        // A forged sequence number could leave the voter none above it.
        if !record.is_signed_by(&body.key) || !(is_own || is_chained) {
            return Err(NetworkFault::Inconsistent(
                "it shows a ballot that this voter did not sign",
            )
            .into());
        }
        let count = if is_chained { u64::from(body.sequence) + 1 } else { logged.count };
        Ok(Self {
            position: logged.position,
            count,
            sequence: body.sequence,
            id: record.id(),
            is_own,
        })
    }

    /// Whether it is this very ballot.
    pub fn is(&self, ballot: &Record) -> bool {
        self.id == ballot.id()
    }

    /// Whether this saved ballot of the same voter is another, which can no longer come to count.
    pub fn excludes(&self, ballot: &Record) -> bool {
        !self.is(ballot) && ballot.sequence() <= Some(self.sequence)
    }
}

/// The public data that a voter needs: the terms, every layer's keys, and the roll or a board to ask.
pub struct Election {
    fingerprint: Fingerprint,
    manifest: Manifest,
    voters: Voters,
    pub(crate) route: Route,
}

enum Voters {
    Read {
        roll: Vec<Hash>,
        /// The key that an amendment last gave to an index.
        amended: HashMap<u32, Hash>,
        /// Every key of an amendment, with its index and its record's position.
        amended_keys: HashMap<Hash, (u32, u64)>,
        last_ballots: HashMap<u32, LastBallot>,
    },
    /// With the indices that the board has proved so far.
    Asked(Arc<Excerpt>, Mutex<HashMap<Hash, u32>>),
}

impl Election {
    /// Reads the election with this fingerprint, and checks its log under rules 1 to 3.
    ///
    /// A voter's excerpt has no roll. [`Election::ballot`] and [`Election::last_ballot`] then ask the
    /// board, which tells it which voter is at this address.
    pub fn read(archive: &dyn Archive, fingerprint: Fingerprint) -> Result<Self, Error> {
        let mut view = View::default();
        view.update(archive, Some(fingerprint))?;
        view.check_form()?;
        let log = view.log;
        let (manifest, route) = (log.manifest().clone(), log.route(true)?);
        let voters = match log.excerpt.clone().filter(|excerpt| !excerpt.has_roll) {
            Some(excerpt) => Voters::Asked(excerpt, Mutex::default()),
            None => {
                let voters = (0..).zip(&log.voters).filter(|(_, latest)| latest.posted > 0);
                let last_ballots =
                    voters.map(|(voter, &Latest { position, sequence, posted, since, id, .. })| {
                        let (count, id, is_own) =
                            (posted.into(), RecordId::from_bytes(id), posted > since);
                        (voter, LastBallot { position, count, sequence, id, is_own })
                    });
                let (last_ballots, amended_keys) = (last_ballots.collect(), log.amended_keys);
                Voters::Read { roll: log.roll, amended: log.amended, amended_keys, last_ballots }
            }
        };
        Ok(Self { fingerprint, manifest, voters, route })
    }

    /// What pins this election.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The terms and officials.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Fails if the roll that was read lacks this credential, or an amendment has replaced it. It
    /// asks the board nothing, so without a roll it passes, and sealing a ballot fails instead.
    pub fn check_credential(&self, credential: &Secret) -> Result<(), Error> {
        if let Voters::Asked(..) = self.voters {
            return Ok(());
        }
        self.roll_index(&SigningKey::from_secret(credential)).map(drop)
    }

    /// The last ballot at this credential's place on the roll, in the archive that was read.
    pub fn last_ballot(&self, credential: &Secret) -> Result<Option<LastBallot>, Error> {
        let key = SigningKey::from_secret(credential);
        self.last_of(self.roll_index(&key)?, &key)
    }

    /// Seals and signs a ballot, to follow the voter's [last](Election::last_ballot). Save it before
    /// sending it, and after an error send the same bytes: in a version 1 election without
    /// re-voting, a second encryption of the same vote can expose it.
    pub fn ballot(&self, vote: Vote<'_>) -> Result<Record, Error> {
        Ok(self.seal_and_sign(&[vote], None)?.remove(0))
    }

    /// The same, to follow the ballot with this ID, which the archive need not have.
    pub fn ballot_after(&self, vote: Vote<'_>, last: RecordId) -> Result<Record, Error> {
        Ok(self.seal_and_sign(&[vote], Some(last))?.remove(0))
    }

    /// Makes many voters' ballots on all cores.
    pub fn ballots(&self, votes: &[Vote<'_>]) -> Result<Vec<Record>, Error> {
        let batches = votes.par_chunks(batch_len(self.route.onion_len()));
        let ballots: Result<Vec<_>, _> =
            batches.map(|votes| self.seal_and_sign(votes, None)).collect();
        Ok(ballots?.into_iter().flatten().collect())
    }

    fn seal_and_sign(
        &self,
        votes: &[Vote<'_>],
        last: Option<RecordId>,
    ) -> Result<Vec<Record>, Error> {
        let (length, version) =
            (self.manifest.terms().message_len, self.manifest.terms().version());
        let (mut keys, mut fillings) = (Vec::new(), Vec::new());
        for vote in votes {
            if vote.message.len() != length {
                let found = vote.message.len();
                return Err(Misuse::MessageLength { found, count: 1, length }.into());
            }
            let key = SigningKey::from_secret(vote.credential);
            let voter = self.roll_index(&key)?;
            fillings.push(Filling { secret: vote.onion_secret, message: vote.message, voter });
            let parent = match last {
                _ if version == 1 || vote.sequence == 0 => None,
                None => self.last_of(voter, &key)?.map(|last| last.id),
                given => given,
            };
            keys.push((key, parent.map_or(NONE, |id| *id.as_bytes())));
        }
        let mut onions = vec![0; votes.len() * self.route.onion_len()];
        self.route.seal_batch(&fillings, &mut onions, |_, _| ());
        let onions = onions.chunks(self.route.onion_len()).enumerate();
        let sign = |(at, onion): (usize, _)| {
            let ((key, parent), voter) = (&keys[at], fillings[at].voter);
            sign_ballot(version, self.fingerprint, key, voter, (votes[at].sequence, *parent), onion)
        };
        Ok(onions.map(sign).collect())
    }

    pub(crate) fn roll_index(&self, key: &SigningKey) -> Result<u32, Error> {
        let digest = key.verifying_key().digest();
        match &self.voters {
            Voters::Read { roll, amended, amended_keys, .. } => {
                let first = roll.binary_search(&digest).ok().map(|at| at as u32);
                let voter = first.or(amended_keys.get(&digest).map(|&(voter, _)| voter));
                let voter = voter.ok_or(Misuse::NotOnRoll)?;
                let is_present = amended.get(&voter).is_none_or(|present| *present == digest);
                is_present.then_some(voter).ok_or(Misuse::ReplacedCredential.into())
            }
            Voters::Asked(excerpt, proved) => {
                let proved = || proved.lock().unwrap_or_else(PoisonError::into_inner);
                let known = proved().get(&digest).copied();
                let voter = known.map_or_else(|| excerpt.board.index_of(&digest), Ok)?;
                proved().insert(digest, voter);
                Ok(voter)
            }
        }
    }

    fn last_of(&self, voter: u32, key: &SigningKey) -> Result<Option<LastBallot>, Error> {
        match &self.voters {
            Voters::Read { last_ballots, .. } => Ok(last_ballots.get(&voter).copied()),
            Voters::Asked(excerpt, _) => {
                let check = |logged| LastBallot::check(logged, &key.verifying_key());
                excerpt.board.last_ballot(voter)?.map(check).transpose()
            }
        }
    }
}

terse_debug!(Election, fingerprint);
