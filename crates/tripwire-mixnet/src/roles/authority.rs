//! The credential authority's secrets for voters: those of the roll, and those of amendments.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{Credential, Official};
use crate::audit::Fault;
use crate::board::log::Log;
use crate::board::record::{Body, MAX_AMENDED};
use crate::setup::roll_entry;
use crate::storage::Archive;
use crate::{Error, Misuse, Record, RecordType, Secret};

/// By name and not by place, so that the order of a list of voters does not matter.
pub(crate) fn first_secret(source: &Secret, voter: &str) -> Secret {
    Secret::derive("credential", &[source.expose(), voter.as_bytes()])
}

/// The secret that the amendment with this serial number gives, or else the roll.
fn secret_of(source: &Secret, serial: Option<u32>, voter: &str) -> Secret {
    let Some(serial) = serial else { return first_secret(source, voter) };
    Secret::derive("credential again", &[source.expose(), &serial.to_le_bytes(), voter.as_bytes()])
}

/// What the authority sends to a list of voters, in the order of that list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Issued {
    /// Their present credentials.
    pub credentials: Vec<Credential>,
    /// Their indices on the roll, from 0. A voter who knows theirs can tell that an audited ballot
    /// was sealed for nobody else.
    pub places: Vec<u32>,
}

/// Where a voter is on the roll, and the serial numbers of the amendments that concern them.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    pub(super) place: u32,
    /// The one that added them.
    pub(super) added: Option<u32>,
    /// The one that gave their present key.
    present: Option<u32>,
}

impl Standing {
    fn of(log: &Log, source: &Secret, voter: &str) -> Option<Self> {
        let mut serials = std::iter::once(None).chain((0..log.amends.len() as u32).map(Some));
        serials.find_map(|added| {
            let place = log.place_of(&roll_entry(&secret_of(source, added, voter)))?;
            Some(Self { place, added, present: log.last_amend_of(place) })
        })
    }

    /// The last one that replaced their key.
    pub(super) fn replaced(self) -> Option<u32> {
        self.present.filter(|_| self.present != self.added)
    }
}

pub(super) fn all_on_roll(standings: &[Option<Standing>]) -> Result<Vec<Standing>, Misuse> {
    let unknown = || (0..standings.len()).filter(|&at| standings[at].is_none()).collect();
    Option::from_iter(standings.iter().copied()).ok_or_else(|| Misuse::UnknownVoters(unknown()))
}

impl Official {
    /// `None` for each voter who is not on the roll.
    pub(super) fn standings(
        &mut self,
        source: &Secret,
        voters: &[String],
        archive: &dyn Archive,
    ) -> Result<Vec<Option<Standing>>, Error> {
        self.begin(RecordType::Roll, archive)?;
        let log = &self.view.log;
        log.require_roll()?;
        Ok(voters.par_iter().map(|voter| Standing::of(log, source, voter)).collect())
    }

    /// The present credentials of these voters, once the vote has started.
    pub(super) fn issue(
        &mut self,
        source: &Secret,
        voters: &[String],
        archive: &dyn Archive,
    ) -> Result<Issued, Error> {
        let standings = self.standings(source, voters, archive)?;
        let election = self.view.log.fingerprint()?;
        let credential = |(voter, standing): (&String, &Standing)| Credential {
            election,
            secret: secret_of(source, standing.present, voter),
        };
        let standings = all_on_roll(&standings)?;
        Ok(Issued {
            credentials: voters.iter().zip(&standings).map(credential).collect(),
            places: standings.iter().map(|standing| standing.place).collect(),
        })
    }

    /// Gives these voters new keys, and adds those who are not on the roll. It gives no record if
    /// the log holds this very amendment, so that running it twice replaces nothing twice.
    pub(super) fn amend(
        &mut self,
        source: &Secret,
        serial: u32,
        voters: &[String],
        archive: &dyn Archive,
    ) -> Result<Option<Record>, Error> {
        if !(1..=MAX_AMENDED).contains(&voters.len())
            || HashSet::<&String>::from_iter(voters).len() < voters.len()
        {
            return Err(Misuse::AmendmentLength { most: MAX_AMENDED }.into());
        }
        self.follow(archive)?;
        self.view.log.require_roll()?;
        let key = |voter: &String| roll_entry(&secret_of(source, Some(serial), voter));
        if voters.iter().all(|voter| self.view.log.amended_keys.contains_key(&key(voter))) {
            return Ok(None);
        }
        let party = self.begin(RecordType::Amend, archive)?;
        let log = &self.view.log;
        let mut free = log.voters.len() as u32..;
        let entry = |voter: &String| {
            let place = Standing::of(log, source, voter).map(|it| it.place).or_else(|| free.next());
            (place.expect("the range has no end"), key(voter))
        };
        let entries: Vec<_> = voters.iter().map(entry).collect();
        if serial as usize != log.amends.len() || !log.may_amend(&entries) {
            return Err(Fault::Amendment.into());
        }
        self.sign(party, &Body::Amend { serial, entries }).map(Some)
    }
}
