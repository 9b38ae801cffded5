//! The state directory: the checkpoint, the secret key and the ledger.

use std::path::{Path, PathBuf};

use lattice_store::{
    Access, Cost, DirLock, ErrorKind, FileLedger, Ledger, Sealed, Slot, create_dir, create_file,
    list_dir, read_file, read_secret, replace_file, require_modes,
};
use lattice_wire::{DecodeError, Header, Kind, Message, PartyId, Reader, Writer};
use zeroize::Zeroizing;

use super::checkpoint::{Certified, Position};
use super::settings::KeyBinding;
use super::{Ending, Error};
use crate::wire::{Digest, hash};
use crate::{Committee, PublicKey, SecretKey, State, system_rng};

const STATE_FILE: &str = "state";
const LEDGER_FILE: &str = "ledger";
const LOCK_FILE: &str = ".lock";
const KEY_LIMIT: usize = 16 << 20;
const STATE_LIMIT: usize = u32::MAX as usize;

/// The file `state`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Stored {
    pub(super) party: PartyId,
    pub(super) terms: KeyBinding,
    pub(super) is_sealed: bool,
    /// The latest epoch in which we have taken a seat. We help to found none that is not later.
    pub(super) promised: u64,
    /// The last slot that the host has been told of.
    pub(super) reported: u64,
    pub(super) certified: Certified,
}

impl Stored {
    const KIND: Kind = Kind::new("qelect validator");
    const VERSION: u8 = 1;

    fn checksum(bytes: &[u8]) -> Digest {
        hash("qelect v1 net state checksum").field(bytes).digest()
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        Header::new(Self::KIND, Self::VERSION, 0).write(&mut writer);
        self.party.write(&mut writer);
        self.terms.write(&mut writer);
        self.certified.write(writer.bool(self.is_sealed).u64(self.promised).u64(self.reported));
        let mut bytes = writer.finish();
        bytes.extend(Self::checksum(&bytes));
        bytes
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        Header::expect_plain(&mut reader, Self::KIND, Self::VERSION)?;
        if bytes.split_last_chunk().is_none_or(|(body, sum)| Self::checksum(body) != *sum) {
            return Err(DecodeError::invalid("it is damaged: its checksum is wrong"));
        }
        let stored = Self {
            party: PartyId::read(&mut reader, Committee::MAX_PARTIES)?,
            terms: KeyBinding::read(&mut reader)?,
            is_sealed: reader.bool()?,
            promised: reader.u64()?,
            reported: reader.u64()?,
            certified: Certified::read(&mut reader)?,
        };
        reader.array::<32>()?;
        reader.finish().map(|()| stored)
    }

    /// Why a directory with this file cannot be used as `wanted`.
    fn conflict(&self, wanted: &Self) -> Option<String> {
        let mut terms = self.terms.named().zip(wanted.terms.named());
        if let Some(((name, old), (_, new))) = terms.find(|(old, new)| old != new) {
            return Some(format!(
                "it was made with the {name} {old}, not {new}; other settings need a new directory"
            ));
        }
        if self.party != wanted.party {
            return Some(format!("it belongs to {}, and we are {}", self.party, wanted.party));
        }
        match (self.is_sealed, wanted.is_sealed) {
            (true, false) => Some("it was made with a passphrase, and none was given".to_owned()),
            (false, true) => Some("it was made without a passphrase".to_owned()),
            _ => None,
        }
    }
}

pub(super) struct Directory {
    path: PathBuf,
    passphrase: Option<Zeroizing<Vec<u8>>>,
    pub(super) stored: Stored,
    pub(super) ledger: FileLedger,
    /// The encoded secret for the joint key of this identifier, so that it is unsealed only once.
    secret: Option<(Digest, Zeroizing<Vec<u8>>)>,
    _lock: DirLock,
}

impl Directory {
    pub(super) fn open(
        path: &Path,
        party: PartyId,
        terms: KeyBinding,
        passphrase: Option<&[u8]>,
    ) -> Result<Self, Error> {
        let refuse = |reason: String| Error::Directory { path: path.to_owned(), reason };
        let (state_path, ledger_path) = (path.join(STATE_FILE), path.join(LEDGER_FILE));
        if !path.join(LOCK_FILE).exists() && !state_path.exists() && !ledger_path.exists() {
            if passphrase.is_none() {
                require_modes(path)?;
            }
            create_dir(path, Access::Owner)?;
        }
        let lock = DirLock::acquire(path)?;
        let names = list_dir(path)?;

        let (is_sealed, certified) = (passphrase.is_some(), Certified::default());
        let fresh = Stored { party, terms, is_sealed, promised: 0, reported: 0, certified };
        // The state comes last, so a first start that was cut short can be finished.
        if names.iter().all(|name| name == LEDGER_FILE) {
            if !ledger_path.exists() {
                FileLedger::create(&ledger_path)?;
            }
            create_file(&state_path, &fresh.to_bytes(), Access::PreferOwner)?;
        }
        let damaged = |error: DecodeError| lattice_store::Error::from(error).at(&state_path);
        let stored = Stored::from_bytes(&read_file(&state_path, STATE_LIMIT)?).map_err(damaged)?;
        stored.conflict(&fresh).map_or(Ok(()), |reason| Err(refuse(reason)))?;

        let mut directory = Self {
            path: path.to_owned(),
            passphrase: passphrase.map(|passphrase| passphrase.to_vec().into()),
            ledger: FileLedger::open(ledger_path)?,
            secret: None,
            _lock: lock,
            stored,
        };
        let state = &directory.stored.certified.checkpoint.state;
        if !state.is_empty() {
            directory.read_key(State::from_bytes(state).map_err(damaged)?.key())?;
        }
        Ok(directory)
    }

    pub(super) fn messages(&self) -> PathBuf {
        self.path.join("messages")
    }

    pub(super) fn position(&self) -> Position {
        self.stored.certified.checkpoint.position
    }

    /// How an earlier run ended, if its host has been told all.
    pub(super) fn ending(&self, last_slot: u64) -> Option<Ending> {
        let checkpoint = &self.stored.certified.checkpoint;
        let is_told = self.stored.reported >= checkpoint.last_result();
        checkpoint.ending(last_slot).filter(|_| is_told)
    }

    pub(super) fn save(&self) -> Result<(), Error> {
        Ok(replace_file(self.path.join(STATE_FILE), &self.stored.to_bytes(), Access::PreferOwner)?)
    }

    pub(super) fn promise(&mut self, epoch: u64) -> Result<(), Error> {
        if epoch <= self.stored.promised {
            return Ok(());
        }
        self.stored.promised = epoch;
        self.save()
    }

    /// Whether we may sign a broadcast of this round. The network's own guard forgets at a restart.
    pub(super) fn claim_round(
        &mut self,
        Position { epoch, round }: Position,
    ) -> Result<bool, Error> {
        let slot = Slot::new("qelect v1 net round", &[&epoch.to_le_bytes(), &round.to_le_bytes()]);
        match self.ledger.use_once(&slot) {
            Err(error) if matches!(error.kind(), ErrorKind::AlreadyUsed) => Ok(false),
            result => Ok(result.map(|()| true)?),
        }
    }

    /// A key generation that others never finished leaves a file too, so each has its own name.
    fn key_path(&self, key: &PublicKey) -> PathBuf {
        self.path.join(format!("secret-{}.key", hex::encode(&key.id()[..8])))
    }

    fn read_key(&mut self, key: &PublicKey) -> Result<SecretKey, Error> {
        let path = self.key_path(key);
        if let Some((_, bytes)) = self.secret.as_ref().filter(|(id, _)| id == key.id()) {
            return Ok(SecretKey::from_bytes(bytes).expect("we encoded it"));
        }
        let passphrase = self.passphrase.as_deref().ok_or(ErrorKind::WrongPassphrase);
        let secret: SecretKey = read_secret(&path, KEY_LIMIT, || {
            passphrase.map_err(|kind| lattice_store::Error::from(kind).at(&path))
        })?;
        if secret.party() != self.stored.party {
            let reason =
                format!("it belongs to {}, and we are {}", secret.party(), self.stored.party);
            return Err(Error::Directory { path, reason });
        }
        self.secret = Some((*key.id(), secret.to_secret_bytes()));
        Ok(secret)
    }

    pub(super) fn create_key(&mut self, key: &PublicKey, secret: &SecretKey) -> Result<(), Error> {
        let (path, bytes) = (self.key_path(key), secret.to_secret_bytes());
        match &self.passphrase {
            None => create_file(path, &bytes, Access::Owner)?,
            Some(passphrase) => {
                let sealed = Sealed::seal(&bytes, passphrase, Cost::default(), &mut system_rng())?;
                create_file(path, &sealed.to_bytes(), Access::Owner)?;
            }
        }
        self.secret = Some((*key.id(), bytes));
        Ok(())
    }

    /// Our secret for a joint key. If we missed its generation, that is a new one with no share.
    pub(super) fn key_for(&mut self, key: &PublicKey) -> Result<SecretKey, Error> {
        if self.key_path(key).exists() {
            return self.read_key(key);
        }
        let secret = SecretKey::without_share(self.stored.party, &mut system_rng());
        self.create_key(key, &secret).map(|()| secret)
    }
}
