use std::io::Write;

use lattice_store::Ledger;

use super::Official;
use crate::archive::Archive;
use crate::record::Body;
use crate::{Error, Manifest, Party, Record, RecordId, RecordType, Role, Secret};

/// Sets the terms, starts and closes the vote, and posts the result. It is not trusted.
#[derive(Debug)]
pub struct Administrator {
    official: Official,
    manifest: RecordId,
}

impl Administrator {
    /// The administrator who signs with this secret, for the manifest with this ID.
    pub fn new(signing: &Secret, manifest: RecordId, ledger: impl Ledger + Send + 'static) -> Self {
        Self { official: Official::new(Role::Administrator, signing, manifest, ledger), manifest }
    }

    /// What every official can do.
    pub fn official(&mut self) -> &mut Official {
        &mut self.official
    }

    /// Signs the first record.
    pub fn manifest(&mut self, manifest: Manifest) -> Result<Record, Error> {
        if manifest.id() != self.manifest {
            return Err(Error::invalid("this is not the administrator's manifest"));
        }
        if manifest.officials().administrator != self.official.verifying_key() {
            return Err(Error::invalid("the manifest names another administrator"));
        }
        self.official.sign(Party::ADMINISTRATOR, &Body::Manifest(manifest.into()))
    }

    /// Opens the vote, once the roll and all keys are in. The record's ID is the fingerprint.
    pub fn start(&mut self, archive: &dyn Archive) -> Result<Record, Error> {
        let party = self.official.begin(RecordType::Start, archive)?;
        self.official.sign(party, &Body::Start(self.official.view.log.setup_ids()))
    }

    /// Ends the vote, once all wires are in. The board checks the time and the minimum.
    pub fn close(&mut self, archive: &dyn Archive) -> Result<Record, Error> {
        let party = self.official.begin(RecordType::Close, archive)?;
        self.official.sign(party, &Body::Close)
    }

    /// Signs no `close` that an honest board would refuse, since a corrupt one would keep it.
    pub(super) fn close_if_due(
        &mut self,
        archive: &dyn Archive,
        now: u64,
    ) -> Result<Record, Error> {
        self.official.begin(RecordType::Close, archive)?;
        let log = &self.official.view.log;
        let terms = log.manifest().terms();
        if let Some(left) = terms.closes_at.filter(|&at| now < at).map(|at| at - now) {
            let early = format!("it is too early to close: voting ends in {left} second(s)");
            return Err(Error::Invalid(early));
        }
        if log.turnout < terms.min_ballots.into() {
            return Err(Error::Invalid(format!(
                "it is too early to close: {} voter(s) have voted, and the minimum is {}",
                log.turnout, terms.min_ballots
            )));
        }
        self.close(archive)
    }

    /// Checks rules 1 to 7, opens the last list, and writes the messages to `file`.
    pub fn result(&mut self, archive: &dyn Archive, file: &mut dyn Write) -> Result<Record, Error> {
        let party = self.official.begin(RecordType::Result, archive)?;
        let view = &mut self.official.view;
        let wires = view.check_mixing(archive)?;
        view.check_keys(RecordType::Release)?;
        let tally =
            view.open_last_list(wires, archive, |messages| Ok(file.write_all(messages)?))?;
        self.official.sign(party, &Body::Result(tally))
    }
}
