use std::fmt;

use lattice_wire::merkle::Hash;
use rayon::prelude::*;

use crate::archive::Archive;
use crate::audit::View;
use crate::items::batch_len;
use crate::onion::{Filling, Route};
use crate::record::{BallotBody, Header, NONE, SigningKey};
use crate::{Error, Fingerprint, Manifest, Party, Record, RecordType, Role, Secret};

/// What a voter puts into one ballot.
#[derive(Clone, Copy)]
pub struct Vote<'a> {
    /// The secret from the credential authority.
    pub credential: &'a Secret,
    /// Above that of the voter's earlier ballots.
    pub sequence: u32,
    /// A message of the election's length.
    pub message: &'a [u8],
    /// New for each ballot. It can [`trace`](crate::Audit::trace) the ballot but also proves the
    /// vote, so drop it unless the voter asks to keep it.
    pub onion_secret: &'a Secret,
}

impl fmt::Debug for Vote<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vote").finish_non_exhaustive()
    }
}

/// The public data that a voter needs: the terms, the roll and every layer's keys.
pub struct Election {
    fingerprint: Fingerprint,
    manifest: Manifest,
    roll: Vec<Hash>,
    pub(crate) route: Route,
}

impl Election {
    /// Reads the election with this fingerprint, and checks its log under rules 1 to 3.
    pub fn read(archive: &dyn Archive, fingerprint: Fingerprint) -> Result<Self, Error> {
        let mut view = View::default();
        view.update(archive, Some(fingerprint))?;
        view.check_form(archive)?;
        let (manifest, route) = (view.log.manifest().clone(), view.log.route(true)?);
        Ok(Self { fingerprint, manifest, roll: view.log.roll, route })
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
                return Err(Error::invalid(format!("a message has {found} bytes, not {length}")));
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
            self.sign(&keys[at], fillings[at].voter, votes[at].sequence, onion)
        };
        Ok(onions.map(sign).collect())
    }

    pub(crate) fn roll_index(&self, key: &SigningKey) -> Result<u32, Error> {
        let found = self.roll.binary_search(&key.verifying_key().digest());
        found.map(|at| at as u32).map_err(|_| Error::invalid("the credential is not on the roll"))
    }

    pub(crate) fn sign(&self, key: &SigningKey, voter: u32, sequence: u32, onion: &[u8]) -> Record {
        let header = Header {
            kind: RecordType::Ballot,
            context: *self.fingerprint.as_bytes(),
            author: Party { role: Role::Voter, index: voter },
            parent: NONE,
        };
        Record::sign(
            header,
            &BallotBody { sequence, key: key.verifying_key(), onion }.encode(),
            key,
        )
    }
}

impl fmt::Debug for Election {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Election").field("fingerprint", &self.fingerprint).finish_non_exhaustive()
    }
}
