use std::io::Write;

use lattice_store::Ledger;

use super::Official;
use crate::board::record::Body;
use crate::storage::Archive;
use crate::{Error, Manifest, Misuse, Party, Record, RecordId, RecordType, Role, Secret};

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
            return Err(Misuse::OtherManifest.into());
        }
        manifest.officials().find(Role::Administrator, &self.official.verifying_key())?;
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
        let (terms, voters) = (log.manifest().terms(), log.turnout);
        if let Some(seconds) = terms.closes_at.filter(|&at| now < at).map(|at| at - now) {
            return Err(Misuse::StillOpen { seconds }.into());
        } else if voters < terms.min_ballots.into() {
            return Err(Misuse::LowTurnout { voters, least: terms.min_ballots }.into());
        }
        self.close(archive)
    }

    /// Opens the last list, and writes the messages to `file`.
    pub fn result(&mut self, archive: &dyn Archive, file: &mut dyn Write) -> Result<Record, Error> {
        let party = self.official.begin(RecordType::Result, archive)?;
        let write = |messages: &[u8]| Ok(file.write_all(messages)?);
        let decrypted = self.official.view.open_last_list(archive, write)?.decrypted;
        self.official.sign(party, &Body::Result(decrypted))
    }
}
