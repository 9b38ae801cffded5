use std::io::Write;

use lattice_core::rand_core::CryptoRng;
use lattice_store::Ledger;

use super::Official;
use crate::storage::Archive;
use crate::{Error, Record, RecordId, Role, Secret};

/// A mix server's independent secrets for one election.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ServerSecrets {
    /// Behind its signatures.
    pub signing: Secret,
    /// Behind its layer. **Erase every copy once its list is in a checkpoint:** with it, anyone
    /// can undo this server's shuffle.
    pub mixing: Secret,
}

impl ServerSecrets {
    /// Draws new secrets.
    pub fn generate(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self { signing: Secret::generate(rng), mixing: Secret::generate(rng) }
    }
}

/// Removes one layer under a key that is never opened. Privacy needs one honest server.
#[derive(Debug)]
pub struct MixServer {
    official: Official,
    pub(crate) secrets: ServerSecrets,
}

impl MixServer {
    /// The server with these secrets, for the manifest with this ID. Fails if they are equal.
    pub fn new(
        secrets: ServerSecrets,
        manifest: RecordId,
        ledger: impl Ledger + Send + 'static,
    ) -> Result<Self, Error> {
        Secret::require_distinct(&[&secrets.signing, &secrets.mixing])?;
        let official = Official::new(Role::Server, &secrets.signing, manifest, ledger);
        Ok(Self { official, secrets })
    }

    /// What every official can do.
    pub fn official(&mut self) -> &mut Official {
        &mut self.official
    }

    /// Signs its public key.
    pub fn keys(&mut self, archive: &dyn Archive) -> Result<Record, Error> {
        self.official.keys(&[&self.secrets.mixing], archive)
    }

    /// Runs its step, and writes the output to `list`. The order of its reads from `archive` is
    /// the secret permutation, so that must be a local copy.
    pub fn mix(&mut self, archive: &dyn Archive, list: &mut dyn Write) -> Result<Record, Error> {
        self.official.mix(&self.secrets.mixing, archive, list)
    }
}
