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

fn amended_secret(source: &Secret, serial: u32, voter: &str) -> Secret {
    Secret::derive("credential again", &[source.expose(), &serial.to_le_bytes(), voter.as_bytes()])
}

/// The voter's place on the roll, be it from the start or from an amendment.
fn place_of(log: &Log, source: &Secret, voter: &str) -> Option<u32> {
    let later = (0..log.amends.len() as u32).map(|serial| amended_secret(source, serial, voter));
    let mut secrets = std::iter::once(first_secret(source, voter)).chain(later);
    secrets.find_map(|secret| log.place_of(&roll_entry(&secret)))
}

impl Official {
    /// The present credentials of these voters, once the vote has started.
    pub(super) fn credentials(
        &mut self,
        source: &Secret,
        voters: &[String],
        archive: &dyn Archive,
    ) -> Result<Vec<Credential>, Error> {
        self.begin(RecordType::Roll, archive)?;
        let log = &self.view.log;
        log.require_roll()?;
        let election = log.fingerprint()?;
        let places: Vec<_> = voters.par_iter().map(|voter| place_of(log, source, voter)).collect();
        let credential = |(voter, place): (&String, Option<u32>)| {
            let place = place.ok_or_else(|| Misuse::UnknownVoter(voter.clone()))?;
            let amended = log.last_amend_of(place).map(|it| amended_secret(source, it, voter));
            Ok(Credential {
                election,
                secret: amended.unwrap_or_else(|| first_secret(source, voter)),
            })
        };
        voters.iter().zip(places).map(credential).collect()
    }

    /// Gives these voters new keys, and adds those who are not on the roll. It gives no record if
    /// the last amendment is this very one, so that running it twice replaces nothing twice.
    pub(super) fn amend(
        &mut self,
        source: &Secret,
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
        let key = |serial, voter: &String| roll_entry(&amended_secret(source, serial, voter));
        let log = &self.view.log;
        if let Some(Body::Amend { serial, entries }) = log.amends.last().map(|post| &post.body)
            && entries.len() == voters.len()
            && voters.iter().all(|voter| log.amended_keys.contains_key(&key(*serial, voter)))
        {
            return Ok(None);
        }
        let party = self.begin(RecordType::Amend, archive)?;
        let log = &self.view.log;
        let (serial, mut free) = (log.amends.len() as u32, log.voters.len() as u32..);
        let entry = |voter: &String| {
            let place = place_of(log, source, voter).or_else(|| free.next());
            (place.expect("the range has no end"), key(serial, voter))
        };
        let entries: Vec<_> = voters.iter().map(entry).collect();
        if !log.may_amend(&entries) {
            return Err(Fault::Amendment.into());
        }
        self.sign(party, &Body::Amend { serial, entries }).map(Some)
    }
}
