//! The file `state`, which binds a directory to its validator and remembers what the host knows.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lattice_bft::{NodeId, Storage, Transaction};
use lattice_store::ErrorKind;
use lattice_wire::{DecodeError, Header, Kind, Reader};

use super::secrets::SHARES;
use crate::net::codec::{Decoder, Encoder, Field, fields};
use crate::net::error::{Conflict, Error};
use crate::net::machine::Machine;
use crate::net::released::{History, Released};
use crate::net::terms::Terms;
use crate::wire::{Digest, hash};

const NAME: &str = "state";
const EVIDENCE: &str = "state-0.1.0";
/// While an upgrade is under way, the digest of the checkpoint that it began with.
const UPGRADE: &str = "upgrade";
const KIND: Kind = Kind::new("qelect validator");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::net) struct Stored {
    pub(in crate::net) owner: NodeId,
    pub(in crate::net) is_sealed: bool,
    /// The last slot that the host has been told of.
    pub(in crate::net) reported: u64,
}

fields!(Stored: owner, is_sealed, reported);

/// The file in either of its versions.
#[derive(Debug)]
pub(in crate::net) enum Contents {
    Released(Box<Released>),
    Current(Stored),
}

fn checksum(bytes: &[u8]) -> Digest {
    hash("qelect v1 net state checksum").field(bytes).digest()
}

impl Contents {
    pub(in crate::net) fn encode(version: u8, body: &impl Field) -> Vec<u8> {
        let mut encoder = Encoder::default();
        Header::new(KIND, version, 0).write(&mut encoder.writer);
        body.put(&mut encoder);
        let mut bytes = encoder.writer.finish();
        bytes.extend(checksum(&bytes));
        bytes
    }

    pub(in crate::net) fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let version = Header::expect(&mut Reader::new(bytes), KIND, 2)?.version;
        let (contents, _) = (bytes.split_last_chunk())
            .filter(|(contents, sum)| checksum(contents) == **sum)
            .ok_or(DecodeError::invalid("it is damaged: its checksum is wrong"))?;
        let mut body = Decoder::new(Reader::new(contents));
        Header::read(&mut body.reader)?;
        match version {
            1 => Ok(Self::Released(Box::new(body.finish()?))),
            _ => Ok(Self::Current(body.finish()?)),
        }
    }
}

pub(in crate::net) struct StateFile {
    path: PathBuf,
    storage: Arc<dyn Storage>,
    pub(in crate::net) stored: Stored,
    saved: u64,
    /// The file of release 0.1.0, which stays until the log has a key.
    pub(super) released: Option<Box<Released>>,
    /// What its checkpoint holds, until that has been compared with the import.
    pub(super) history: Option<History>,
}

impl StateFile {
    pub(super) fn open(
        path: &Path,
        storage: Arc<dyn Storage>,
        wanted: Stored,
        terms: &Terms,
    ) -> Result<Self, Error> {
        let at_file = |error: lattice_store::Error| error.at(path.join(NAME));
        let mut file = Self {
            path: path.to_owned(),
            storage,
            stored: wanted,
            saved: 0,
            released: None,
            history: None,
        };
        let Some(bytes) = file.storage.read(NAME)? else {
            // It is written first, so anything else here is not ours, or has lost it. The ledger
            // came first in release 0.1.0.
            if file.storage.list("")?.iter().any(|name| name != "ledger")
                || !file.storage.list("log")?.is_empty()
            {
                return Err(at_file(ErrorKind::Missing.into()).into());
            }
            return file.write().map(|()| file);
        };
        match Contents::decode(&bytes).map_err(|error| at_file(error.into()))? {
            Contents::Current(stored) => file.stored = stored,
            Contents::Released(released) => {
                let (roster, [(name, given), ..]) = (terms.members.roster(), terms.named());
                if released.binding.roster != given {
                    return Err(file.refuse(Conflict::OtherTerms {
                        name,
                        stored: released.binding.roster,
                        given,
                    }));
                }
                // It must fit into one transaction, or the log would wait for it for ever.
                if bytes.len() > Transaction::MAX_BODY_LEN {
                    return Err(file.refuse(Conflict::TooLarge));
                }
                let owner = terms
                    .members
                    .id(released.party)
                    .ok_or_else(|| file.refuse(Conflict::OtherValidator))?;
                file.stored =
                    Stored { owner, is_sealed: released.is_sealed, reported: released.reported };
                if !released.checkpoint.state.is_empty() {
                    file.history =
                        Some(released.history(roster).map_err(|error| at_file(error.into()))?);
                }
                file.released = Some(released);
            }
        }
        file.saved = file.stored.reported;
        match (file.stored.owner == wanted.owner, file.stored.is_sealed, wanted.is_sealed) {
            (false, ..) => Err(file.refuse(Conflict::OtherValidator)),
            (_, true, false) => Err(file.refuse(Conflict::NeedsPassphrase)),
            (_, false, true) => Err(file.refuse(Conflict::HasNoPassphrase)),
            _ => file.begin_upgrade().map(|()| file),
        }
    }

    /// Drops what an unfinished upgrade left, if release 0.1.0 has run since or the import was
    /// refused. Its log would otherwise keep every later attempt from importing the real slots.
    fn begin_upgrade(&self) -> Result<(), Error> {
        let Some(released) = &self.released else { return Ok(()) };
        let digest = released.checkpoint.digest();
        let is_stale = self.storage.read(UPGRADE)?.is_some_and(|earlier| *earlier != digest);
        if is_stale {
            for folder in ["log", SHARES] {
                for name in self.storage.list(folder)? {
                    self.storage.remove(&format!("{folder}/{name}"))?;
                }
            }
            for name in self.storage.list("")?.iter().filter(|name| name.starts_with("seed-")) {
                self.storage.remove(name)?;
            }
        }
        // A log without the mark is that of a finished upgrade, under a restored `state`.
        if self.storage.list("log")?.is_empty() {
            self.storage.write(UPGRADE, &digest)?;
        }
        Ok(())
    }

    pub(super) fn refuse(&self, reason: Conflict) -> Error {
        Error::Directory { path: self.path.clone(), reason }
    }

    pub(in crate::net) fn report(&mut self, slot: u64) {
        self.stored.reported = self.stored.reported.max(slot);
    }

    pub(in crate::net) fn save(&mut self) -> Result<(), Error> {
        if self.released.is_some() || self.saved == self.stored.reported {
            return Ok(());
        }
        self.write()
    }

    fn write(&mut self) -> Result<(), Error> {
        self.storage.write(NAME, &Contents::encode(2, &self.stored))?;
        self.saved = self.stored.reported;
        Ok(())
    }

    /// Refuses a released directory that is ahead of the import or contradicts it. Otherwise its
    /// files go, once the log has a key.
    pub(super) fn follow_import(&mut self, machine: &Machine) -> Result<(), Error> {
        if self.released.is_none() || !machine.has_imported() {
            return Ok(());
        }
        if let Some(ours) = self.history.as_ref().filter(|ours| !ours.results.is_empty()) {
            let is_covered = machine
                .imported
                .is_some_and(|(key, last)| key == ours.key && last >= ours.last_result());
            let agrees = ours.results.iter().all(|result| {
                let theirs =
                    machine.results.binary_search_by_key(&result.slot, |theirs| theirs.slot);
                theirs.ok().is_none_or(|index| machine.results[index] == *result)
            });
            if !(is_covered && agrees) {
                if self.storage.read(UPGRADE)?.is_some() {
                    self.storage.write(UPGRADE, &[])?;
                }
                return Err(self.refuse(Conflict::NotImported { last_slot: ours.last_result() }));
            }
        }
        self.history = None;
        if let Some(released) = self.released.as_ref().filter(|_| machine.live.is_some()) {
            match released.has_open_audit() {
                // The files are the only evidence against its cheater.
                true => self.storage.write(EVIDENCE, &Contents::encode(1, &**released))?,
                false => self.remove_released()?,
            }
            self.storage.remove(UPGRADE)?;
            // The file `state` goes last, so that a crash brings us here again.
            self.write()?;
            self.released = None;
        }
        Ok(())
    }

    fn remove_released(&self) -> Result<(), Error> {
        for name in self.storage.list("")? {
            if name == "ledger" || (name.starts_with("secret-") && name.ends_with(".key")) {
                self.storage.remove(&name)?;
            }
        }
        for name in self.storage.list("messages")?.iter().filter(|name| name.len() == 64) {
            self.storage.remove(&format!("messages/{name}"))?;
        }
        Ok(())
    }
}
