use std::collections::HashMap;

use lattice_wire::merkle::{Hash, leaf_hash};
use rayon::prelude::*;

use crate::audit::View;
use crate::board::log::Latest;
use crate::board::record::SigningKey;
use crate::onion::{Filling, Route};
use crate::storage::{Archive, batch_len};
use crate::submission::sign_ballot;
use crate::{Error, Fingerprint, Manifest, Misuse, Record, Secret};

/// What a voter puts into one ballot.
#[derive(Clone, Copy)]
pub struct Vote<'a> {
    /// The secret from the credential authority.
    pub credential: &'a Secret,
    /// To replace a ballot, above that of the voter's [last](LastBallot). Zero replaces none.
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
    pub(crate) leaf: Hash,
    pub(crate) id: Hash,
}

impl LastBallot {
    /// Whether it is this very ballot.
    pub fn is(&self, ballot: &Record) -> bool {
        self.leaf == leaf_hash(ballot.as_bytes())
    }

    /// Whether this saved ballot of the same voter is another, which can no longer come to count.
    pub fn excludes(&self, ballot: &Record) -> bool {
        !self.is(ballot) && ballot.sequence() <= Some(self.sequence)
    }
}

/// The public data that a voter needs: the terms, the roll and every layer's keys.
pub struct Election {
    fingerprint: Fingerprint,
    manifest: Manifest,
    roll: Vec<Hash>,
    /// By the index on the roll.
    last_ballots: HashMap<u32, LastBallot>,
    pub(crate) route: Route,
}

impl Election {
    /// Reads the election with this fingerprint, and checks its log under rules 1 to 3.
    pub fn read(archive: &dyn Archive, fingerprint: Fingerprint) -> Result<Self, Error> {
        let mut view = View::default();
        view.update(archive, Some(fingerprint))?;
        view.check_form()?;
        let (manifest, route) = (view.log.manifest().clone(), view.log.route(true)?);
        let voters = (0..).zip(&view.log.voters).filter(|(_, latest)| latest.posted > 0);
        let last_ballots = voters.map(|(voter, &Latest { position, sequence, posted, id, .. })| {
            let leaf = view.log.leaves[position as usize];
            (voter, LastBallot { position, count: posted.into(), sequence, leaf, id })
        });
        let last_ballots = last_ballots.collect();
        Ok(Self { fingerprint, manifest, roll: view.log.roll, last_ballots, route })
    }

    /// What pins this election.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The terms and officials.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Fails unless this credential is on the roll.
    pub fn check_credential(&self, credential: &Secret) -> Result<(), Error> {
        self.roll_index(&SigningKey::from_secret(credential)).map(drop)
    }

    /// The last ballot of this credential in the archive that was read.
    pub fn last_ballot(&self, credential: &Secret) -> Result<Option<LastBallot>, Error> {
        Ok(self.last_ballots.get(&self.roll_index(&SigningKey::from_secret(credential))?).copied())
    }

    /// Seals and signs a ballot. Save it before sending it, and after an error send the same bytes:
    /// a second encryption of the same vote can expose it.
    pub fn ballot(&self, vote: Vote<'_>) -> Result<Record, Error> {
        Ok(self.seal_and_sign(&[vote])?.remove(0))
    }

    /// Makes many voters' ballots on all cores.
    pub fn ballots(&self, votes: &[Vote<'_>]) -> Result<Vec<Record>, Error> {
        let batches = votes.par_chunks(batch_len(self.route.onion_len()));
        let ballots: Result<Vec<_>, _> = batches.map(|votes| self.seal_and_sign(votes)).collect();
        Ok(ballots?.into_iter().flatten().collect())
    }

    fn seal_and_sign(&self, votes: &[Vote<'_>]) -> Result<Vec<Record>, Error> {
        let length = self.manifest.terms().message_len;
        let (mut keys, mut fillings) = (Vec::new(), Vec::new());
        for vote in votes {
            if vote.message.len() != length {
                let found = vote.message.len();
                return Err(Misuse::MessageLength { found, count: 1, length }.into());
            }
            let key = SigningKey::from_secret(vote.credential);
            let voter = self.roll_index(&key)?;
            fillings.push(Filling { secret: vote.onion_secret, message: vote.message, voter });
            keys.push(key);
        }
        let mut onions = vec![0; votes.len() * self.route.onion_len()];
        self.route.seal_batch(&fillings, &mut onions, |_, _| ());
        let onions = onions.chunks(self.route.onion_len()).enumerate();
        let sign = |(at, onion): (usize, _)| {
            let (version, voter) = (self.manifest.terms().version(), fillings[at].voter);
            let last = self.last_ballots.get(&voter).filter(|_| version > 1);
            let link = (votes[at].sequence, last.map_or([0; 32], |last| last.id));
            sign_ballot(version, self.fingerprint, &keys[at], voter, link, onion)
        };
        Ok(onions.map(sign).collect())
    }

    pub(crate) fn roll_index(&self, key: &SigningKey) -> Result<u32, Error> {
        let found = self.roll.binary_search(&key.verifying_key().digest());
        found.map(|at| at as u32).map_err(|_| Misuse::NotOnRoll.into())
    }
}

terse_debug!(Election, fingerprint);
