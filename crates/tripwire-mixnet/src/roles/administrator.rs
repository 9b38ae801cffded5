use std::io::Write;

use lattice_store::Ledger;

use super::Official;
use crate::board::record::Body;

use crate::storage::Archive;
use crate::{Error, Manifest, Misuse, Party, Record, RecordId, RecordType, Role, Secret};

/// Sets the terms and starts the vote. It is not trusted. In a rehearsal or an election of version
/// 1, it may also close the vote and post the result.
#[derive(Debug)]
pub struct Administrator {
    official: Official,
}

impl Administrator {
    /// The administrator who signs with this secret, for the manifest with this ID.
    pub fn new(signing: &Secret, manifest: RecordId, ledger: impl Ledger + Send + 'static) -> Self {
        Self { official: Official::new(Role::Administrator, signing, manifest, ledger) }
    }

    /// What every official can do.
    pub fn official(&mut self) -> &mut Official {
        &mut self.official
    }

    /// Signs the first record.
    pub fn manifest(&mut self, manifest: Manifest) -> Result<Record, Error> {
        if manifest.id() != self.official.manifest {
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

    /// Checks rules 1 to 7, opens the last list, and writes the messages to `file`.
    pub fn result(&mut self, archive: &dyn Archive, file: &mut dyn Write) -> Result<Record, Error> {
        self.official.result(archive, file)
    }
}
