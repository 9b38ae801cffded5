//! A share's file and the ledger beside it, with the rules that keep a budget from being refilled.

use std::fmt;
use std::path::{Path, PathBuf};

use lattice_store::{Access, AtomicFile, Cost, ScratchDir, Sealed, create_file, replace_file};
use zeroize::Zeroizing;

use crate::keygen::Unconfirmed;
use crate::{Budget, Error, KeyShare, Message, Misuse, Parameters, PublicKey, system_rng};
use crate::{FileLedger, Ledger, LedgerError, MemoryLedger};

const ROOM_FOR_A_RUN: u64 = 64 << 10;

/// A share in an owner-only file, encrypted if there is a passphrase, as `lattice sign` keeps it.
///
/// Its ledger is the file of the same name with `.ledger` added. One that is lost is made again
/// only under [`Budget::Max`], since that would refill any other budget. Keep nothing else in it,
/// as it is [pruned](FileLedger::prune).
pub struct ShareFile {
    path: PathBuf,
    share: KeyShare,
    passphrase: Option<Zeroizing<String>>,
}

impl ShareFile {
    /// Tries what storing so many shares will ask of a directory. A refusal after key generation
    /// would waste every party's work. One party needs room for two, while it replaces its first.
    pub fn check_room(folder: &Path, parameters: Parameters, copies: u16) -> Result<(), Error> {
        let trial = ScratchDir::new_in(folder)?;
        FileLedger::create(trial.path().join("ledger"))?;
        let mut held = Vec::new();
        for name in (0..copies).map(|copy| trial.path().join(copy.to_string())) {
            let mut file = AtomicFile::create(name, Access::PreferOwner)?;
            file.reserve((KeyShare::max_len(parameters) + Sealed::OVERHEAD) as u64)?;
            held.push(file);
        }
        Ok(())
    }

    /// Puts a new share on stable storage, and gives the ledger with which to confirm it to the
    /// others. Once they all have, call [`confirm`](Self::confirm).
    pub fn create(
        path: &Path,
        share: &Unconfirmed,
        passphrase: Option<&str>,
    ) -> Result<(Self, FileLedger), Error> {
        Ok((Self::store(path, &share.0, passphrase)?, FileLedger::create(Self::ledger_of(path))?))
    }

    /// Writes a share to a new file, and leaves its ledger alone.
    pub fn store(path: &Path, share: &KeyShare, passphrase: Option<&str>) -> Result<Self, Error> {
        let file = Self::new(path, share.clone(), passphrase);
        create_file(path, &file.encode(share)?, Access::Owner)?;
        Ok(file)
    }

    /// Reads a share. `passphrase` is used only if the file is encrypted.
    pub fn open(path: &Path, passphrase: Option<&str>) -> Result<Self, Error> {
        let mut used = None;
        let ask = || Ok::<_, Error>(*used.insert(passphrase.unwrap_or_default()));
        let share = lattice_store::read_secret(path, KeyShare::MAX_LEN, ask)?;
        Ok(Self::new(path, share, used))
    }

    /// For a share that the caller has read from `path` itself.
    pub fn new(path: &Path, share: KeyShare, passphrase: Option<&str>) -> Self {
        let passphrase = passphrase.map(|passphrase| passphrase.to_owned().into());
        Self { path: path.to_owned(), share, passphrase }
    }

    /// Where the ledger of the share at `path` is. Every link to a share leads to the one ledger.
    pub fn ledger_of(path: &Path) -> PathBuf {
        let target = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
        target.as_deref().unwrap_or(path).with_added_extension("ledger")
    }

    /// The share's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The share.
    pub fn share(&self) -> &KeyShare {
        &self.share
    }

    /// The units of budget that are left, or why the share does not sign.
    pub fn remaining(&self) -> Result<u64, Error> {
        self.share.remaining(&mut *self.ledger_to_consult()?)
    }

    /// Whether key generation ended well for this share, or `None` if nothing here says.
    pub fn is_confirmed(&self) -> Option<bool> {
        if self.share.is_confirmed() {
            return Some(true);
        }
        match self.share.remaining(&mut self.open_ledger().ok()?) {
            Err(Error::Unconfirmed) => Some(false),
            left => left.ok().map(|_| true),
        }
    }

    /// The key to publish. Others take it as the sign that key generation finished, so this
    /// refuses a share that is not known to be confirmed.
    pub fn public_key(&self) -> Result<&PublicKey, Error> {
        if !self.share.is_confirmed() {
            self.remaining()?;
        }
        Ok(self.share.public_key())
    }

    /// Rewrites the file as a [confirmed](KeyShare::confirm) share. Unless the share signs already,
    /// that needs the public key from a trusted party whose key generation `finished`.
    pub fn confirm(&mut self, finished: Option<&PublicKey>) -> Result<(), Error> {
        match finished {
            Some(key) if key == self.share.public_key() => {}
            Some(_) => return Err(Misuse::OtherKey(self.share.party()).into()),
            None => drop(self.remaining()?),
        }
        let confirmed = self.share.confirm(&mut *self.ledger_to_consult()?)?;
        if !self.share.is_confirmed() {
            replace_file(&self.path, &self.encode(&confirmed)?, Access::Owner)?;
        }
        self.share = confirmed;
        Ok(())
    }

    /// The ledger to sign with. A confirmed [`Budget::Max`] share that cannot use its own gets a
    /// temporary one in the directory `spare`.
    pub fn ledger_to_sign(&self, spare: &Path) -> Result<SigningLedger, Error> {
        let signs_alone = self.is_max() && self.share.is_confirmed();
        match if signs_alone { self.open_or_make_ledger() } else { self.open_ledger() } {
            Ok(file) => Ok(SigningLedger { file, temporary: None }),
            // On disk, since a snapshot of this process would bring one in memory back with it.
            Err(cause) if signs_alone => {
                let folder = ScratchDir::new_in(spare)?;
                let file = FileLedger::create(folder.path().join("ledger"))?;
                Ok(SigningLedger { file, temporary: Some((cause, folder)) })
            }
            Err(cause) => Err(cause.into()),
        }
    }

    /// The share's own ledger, without the mark that the first release left for every run.
    pub fn open_ledger(&self) -> Result<FileLedger, LedgerError> {
        let path = Self::ledger_of(&self.path);
        FileLedger::prune(&path)?;
        FileLedger::open(path)
    }

    fn open_or_make_ledger(&self) -> Result<FileLedger, LedgerError> {
        let path = Self::ledger_of(&self.path);
        // A pipe has no folder. If this fails, so does the opening, unless another process won.
        if self.path.is_file() && !path.exists() {
            let _ = FileLedger::create(&path);
        }
        let ledger = self.open_ledger()?;
        // One that cannot be rewritten would grow for ever, and a full disk would end the run.
        AtomicFile::replace(&path, Access::PreferOwner)?.reserve(ROOM_FOR_A_RUN).map(|()| ledger)
    }

    /// Under `max`, a ledger that does not open counts as an empty one.
    fn ledger_to_consult(&self) -> Result<Box<dyn Ledger>, LedgerError> {
        match self.open_ledger() {
            Err(_) if self.is_max() => Ok(Box::new(MemoryLedger::new())),
            opened => Ok(Box::new(opened?)),
        }
    }

    fn is_max(&self) -> bool {
        self.share.parameters().budget() == Budget::Max
    }

    fn encode(&self, share: &KeyShare) -> Result<Zeroizing<Vec<u8>>, LedgerError> {
        let (bytes, rng) = (share.to_secret_bytes(), &mut system_rng());
        let Some(passphrase) = &self.passphrase else { return Ok(bytes) };
        Ok(Sealed::seal(&bytes, passphrase.as_bytes(), Cost::default(), rng)?.to_secret_bytes())
    }
}

impl fmt::Debug for ShareFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShareFile").field("path", &self.path).finish_non_exhaustive()
    }
}

/// What [`ShareFile::ledger_to_sign`] gives.
#[derive(Debug)]
pub struct SigningLedger {
    /// The ledger.
    pub file: FileLedger,
    /// If it is not the share's own: why, and its folder. Once that is dropped, the ledger refuses.
    pub temporary: Option<(LedgerError, ScratchDir)>,
}
