use std::io::Write;

use lattice_store::Ledger;
use rayon::prelude::*;

use super::Official;
use crate::board::record::Body;
use crate::setup::{roll, roll_entry};
use crate::storage::{Archive, Listing};
use crate::{
    Error, Fingerprint, Misuse, Officials, Party, Record, RecordId, RecordType, Role, Secret,
};

/// Gives each voter a credential, and posts the roll. It is trusted: it can vote for those who
/// abstain.
#[derive(Debug)]
pub struct Authority {
    official: Official,
    expected: Officials,
}

impl Authority {
    /// The credential authority that signs with this secret, for the manifest with this ID.
    ///
    /// `expected` holds the keys that it had from the officials themselves. Voters trust the
    /// fingerprint that it sends, so it refuses a manifest that names anyone else.
    pub fn new(
        signing: &Secret,
        manifest: RecordId,
        expected: Officials,
        ledger: impl Ledger + Send + 'static,
    ) -> Self {
        Self { official: Official::new(Role::Authority, signing, manifest, ledger), expected }
    }

    /// What every official can do.
    pub fn official(&mut self) -> &mut Official {
        &mut self.official
    }

    /// Writes to `file` the sorted hashes of the keys of these credentials, one for each voter.
    pub fn roll(
        &mut self,
        archive: &dyn Archive,
        credentials: &[Secret],
        file: &mut dyn Write,
    ) -> Result<Record, Error> {
        let party = self.begin(archive)?;
        let roll = roll(credentials, &self.official.view.progress)?;
        file.write_all(roll.as_flattened())?;
        self.official.sign(party, &Body::Roll(Listing::of(roll.as_flattened(), 32)))
    }

    /// The fingerprint to send to the voters, of the election whose roll this authority signed.
    pub fn fingerprint(&mut self, archive: &dyn Archive) -> Result<Fingerprint, Error> {
        self.begin(archive)?;
        self.official.view.log.fingerprint()
    }

    /// The index of the first of these credentials that the log's roll lacks.
    pub(super) fn first_not_on_roll(&self, credentials: &[Secret]) -> Option<usize> {
        let roll = &self.official.view.log.roll;
        credentials.par_iter().position_first(|one| roll.binary_search(&roll_entry(one)).is_err())
    }

    fn begin(&mut self, archive: &dyn Archive) -> Result<Party, Error> {
        let party = self.official.begin(RecordType::Roll, archive)?;
        if *self.official.view.log.manifest().officials() != self.expected {
            return Err(Misuse::OtherManifest.into());
        }
        Ok(party)
    }
}
