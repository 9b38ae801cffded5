//! An official's state directory.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lattice_store::{
    Access, FileLedger, Sealed, create_file, replace_file, require_modes, system_rng,
};
use lattice_wire::Message;
use tripwire_mixnet::audit::Receipt;
use tripwire_mixnet::roles::Keyring;
use tripwire_mixnet::{Checkpoint, Manifest, RecordType, Role};

use crate::failure::Failure;
use crate::files::{self, KEY_LIMIT, Passphrase};
use crate::mix::input::armor;
use crate::mix::state::StateDir;
use safe_text::printable;

const KEYRING: &str = "keyring";
const LEDGER: &str = "ledger";
const MANIFEST: &str = "manifest";
const RECEIPT: &str = "receipt-";
pub(super) const PUBLIC_KEY: &str = "key.pub";

/// Where an official keeps its secrets.
#[derive(clap::Args)]
pub(in crate::mix) struct Own {
    /// Your state directory, from `lattice mix init`
    #[arg(long, value_name = "DIR")]
    pub(super) state: PathBuf,
    /// Read the passphrase of your secrets from FILE, instead of asking (- for standard input)
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl Own {
    /// Reads the secrets without locking or changing the directory.
    pub(super) fn keyring(&self) -> Result<(Keyring, Option<Passphrase>), Failure> {
        self.require_keyring()?;
        let given = self.passphrase_file.as_deref().map(files::read_passphrase).transpose()?;
        unlock(&self.state.join(KEYRING), given)
    }

    /// The manifest that this official has approved, if it has come so far.
    pub(super) fn manifest(&self) -> Result<Option<Manifest>, Failure> {
        let path = self.state.join(MANIFEST);
        path.exists().then(|| files::read_public(&path)).transpose()
    }

    /// None is ever made here: a new ledger would forget what the keys have been used on.
    pub(super) fn ledger_path(&self) -> Result<PathBuf, Failure> {
        let path = self.state.join(LEDGER);
        let lost = "it is missing, and without it the keys could be used on a second input";
        if path.is_file() { Ok(path) } else { Err(Failure::input(lost).about(path.display())) }
    }

    fn require_keyring(&self) -> Result<(), Failure> {
        if self.state.join(KEYRING).exists() {
            return Ok(());
        }
        let reason = "this is not an official's state directory; `lattice mix init` makes one";
        Err(Failure::input(reason).about(self.state.display()))
    }
}

/// Those that the board signed over the records of the official with this directory.
pub(super) fn receipted_checkpoints(state: &Path) -> Result<Vec<Checkpoint>, Failure> {
    let names =
        lattice_store::list_dir(state)?.into_iter().filter(|name| name.starts_with(RECEIPT));
    names.map(|name| Ok(armor::read::<Receipt>(&state.join(name))?.checkpoint().clone())).collect()
}

fn unlock(
    path: &Path,
    given: Option<Passphrase>,
) -> Result<(Keyring, Option<Passphrase>), Failure> {
    let bytes = files::read(path, KEY_LIMIT)?;
    // It is kept, since erasing a key seals the rest again.
    let passphrase = match given {
        _ if files::kind_of(&bytes) != Some(Sealed::KIND.name()) => None,
        None => {
            let prompt = printable(&format!("Passphrase of {}: ", path.display()));
            Some(files::ask(&prompt).map_err(|failure| failure.about(path.display()))?)
        }
        given => given,
    };
    let given = passphrase.as_ref().map(|passphrase| || Ok(passphrase.clone()));
    Ok((files::open_secret_with(path, bytes, given)?, passphrase))
}

/// The locked directory, with its secrets opened.
pub(super) struct Store {
    pub(super) dir: StateDir,
    pub(super) keyring: Keyring,
    passphrase: Option<Passphrase>,
}

impl Store {
    /// Makes an official, or finishes the one that is there. Says whether its keys are new.
    pub(super) fn create(
        path: &Path,
        role: Role,
        passphrase: Option<Passphrase>,
    ) -> Result<(Self, bool), Failure> {
        let secret = path.join(KEYRING);
        if passphrase.is_none() && !secret.exists() {
            require_modes(path)?;
        }
        let dir =
            if secret.exists() { StateDir::lock(path) } else { StateDir::create(path, &[LEDGER]) }?;
        let is_new = !secret.exists();
        let (keyring, passphrase) = if is_new {
            // The ledger comes first, so that no key is ever without one.
            dir.remove(LEDGER)?;
            FileLedger::create(dir.join(LEDGER))?;
            let keyring = Keyring::generate(role, &mut system_rng())?;
            let bytes = files::seal(keyring.to_secret_bytes(), passphrase.as_ref())?;
            create_file(&secret, &bytes, Access::Owner)?;
            (keyring, passphrase)
        } else {
            unlock(&secret, passphrase)?
        };
        if keyring.role() != role {
            let reason = "it holds the keys of another role, which are never overwritten";
            return Err(Failure::input(reason).about(path.display()));
        }
        let public = armor::encode(&keyring.verifying_key());
        replace_file(dir.join(PUBLIC_KEY), public.as_bytes(), Access::Public)?;
        Ok((Self { dir, keyring, passphrase }, is_new))
    }

    pub(super) fn open(own: &Own) -> Result<Self, Failure> {
        own.require_keyring()?;
        let dir = StateDir::lock(&own.state)?;
        let (keyring, passphrase) = own.keyring()?;
        Ok(Self { dir, keyring, passphrase })
    }

    /// Binds this official to one election, for good.
    pub(super) fn approve(&self, manifest: &Manifest) -> Result<(), Failure> {
        Ok(create_file(self.dir.join(MANIFEST), &manifest.to_bytes(), Access::PreferOwner)?)
    }

    pub(super) fn keep_receipt(&self, kind: RecordType, receipt: &Receipt) -> Result<(), Failure> {
        let path = self.dir.join(format!("{RECEIPT}{kind}.txt"));
        if !path.exists() {
            create_file(path, armor::encode(receipt).as_bytes(), Access::PreferOwner)?;
        }
        Ok(())
    }

    pub(super) fn receipted_checkpoints(&self) -> Result<Vec<Checkpoint>, Failure> {
        receipted_checkpoints(&self.dir.join(""))
    }

    /// Erases the keys that keep ballots shut, and says whether there were any left.
    pub(super) fn erase(&mut self) -> Result<bool, Failure> {
        if !self.keyring.erase(&mut system_rng()) {
            return Ok(false);
        }
        let path = self.dir.join(KEYRING);
        let failed = |error| Failure::io(&path, &error);
        let mut old = File::options().write(true).open(&path).map_err(failed)?;
        let bytes = files::seal(self.keyring.to_secret_bytes(), self.passphrase.as_ref())?;
        // On a volume without modes, a refusal would leave the greater secret there.
        replace_file(&path, &bytes, Access::PreferOwner)?;
        // The old file has lost its name, but its blocks would stay on the disk.
        let mut zeros = io::repeat(0).take(old.metadata().map_err(failed)?.len());
        io::copy(&mut zeros, &mut old).and_then(|_| old.sync_all()).map_err(failed)?;
        Ok(true)
    }
}
