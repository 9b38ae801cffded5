//! The mixers' large messages that elections still need: on disk, and in memory while they are few.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use lattice_bft::Storage;
use lattice_net::Bytes;
use lattice_wire::PartyId;

use super::notes::MixId;
use super::secrets::numbers;
use crate::election::mixer::{Front, MESSAGE_LEN, has_valid_rotor};
use crate::keys::ticket::Ticket;
use crate::net::error::Error;
use crate::net::machine::election::{Announcement, Election};
use crate::{Step, Store};

const FOLDER: &str = "messages";

pub(super) struct Spool {
    storage: Arc<dyn Storage>,
    /// How many messages may be in memory.
    capacity: usize,
    files: BTreeSet<MixId>,
    /// Those that are known to parse.
    parsed: BTreeMap<MixId, Announcement>,
    memory: BTreeMap<MixId, Bytes>,
}

fn name(MixId { epoch, slot, mixer }: MixId) -> String {
    format!("{FOLDER}/{epoch}-{slot}-{}", mixer.number())
}

/// What a message announces, if all of it parses.
pub(super) fn parse(election: &Election, message: &[u8]) -> Option<Announcement> {
    let front = Front::parse(&election.progress.layout.id, message).ok()?;
    let announce = || Announcement { digest: front.digest, sample: Ticket::new(&front.sample) };
    has_valid_rotor(message, &front).then(announce)
}

impl Spool {
    pub(super) fn open(storage: Arc<dyn Storage>, memory: usize) -> Result<Self, Error> {
        let id = |name: &String| {
            let [epoch, slot, mixer] = numbers(name)?;
            Some(MixId { epoch, slot, mixer: PartyId::from_number(mixer.try_into().ok()?)? })
        };
        let files = storage.list(FOLDER)?.iter().filter_map(id).collect();
        let (capacity, parsed) = (memory / MESSAGE_LEN, BTreeMap::new());
        Ok(Self { storage, capacity, files, parsed, memory: BTreeMap::new() })
    }

    /// What the message that we hold announces. A damaged file is let go of, and fetched again.
    pub(super) fn announcement(
        &mut self,
        id: MixId,
        election: &Election,
    ) -> Result<Option<&Announcement>, Error> {
        if self.files.contains(&id) && !self.parsed.contains_key(&id) {
            match self.read(id)?.and_then(|message| parse(election, &message)) {
                Some(announcement) => _ = self.parsed.insert(id, announcement),
                None => self.remove(id)?,
            }
        }
        Ok(self.parsed.get(&id))
    }

    pub(super) fn read(&self, id: MixId) -> Result<Option<Bytes>, Error> {
        if self.memory.contains_key(&id) || !self.files.contains(&id) {
            return Ok(self.memory.get(&id).cloned());
        }
        Ok(self.storage.read(&name(id))?.map(|mut file| std::mem::take(&mut *file).into()))
    }

    /// Syncs another mixer's message to disk.
    pub(super) fn write(
        &mut self,
        id: MixId,
        announcement: Announcement,
        message: Bytes,
    ) -> Result<(), Error> {
        self.storage.write(&name(id), &message)?;
        self.files.insert(id);
        self.memory.remove(&id);
        if self.memory.len() < self.capacity {
            self.memory.insert(id, message);
        }
        self.parsed.insert(id, announcement);
        Ok(())
    }

    /// Our own message needs no file, since the seed gives it again.
    pub(super) fn hold(&mut self, id: MixId, announcement: Announcement, message: Bytes) {
        self.memory.insert(id, message);
        self.parsed.insert(id, announcement);
    }

    fn remove(&mut self, id: MixId) -> Result<(), Error> {
        self.parsed.remove(&id);
        self.memory.remove(&id);
        if self.files.remove(&id) {
            self.storage.remove(&name(id))?;
        }
        Ok(())
    }

    pub(super) fn retain(&mut self, is_needed: impl Fn(&MixId) -> bool) -> Result<(), Error> {
        let spent = self.files.iter().chain(self.parsed.keys()).filter(|id| !is_needed(id));
        Vec::from_iter(spent.copied()).into_iter().try_for_each(|id| self.remove(id))
    }

    /// Round 1 of an epoch's elections, as the library reads it.
    pub(super) fn store(&self, epoch: u64) -> impl Store {
        RoundOne { spool: self, epoch }
    }
}

struct RoundOne<'a> {
    spool: &'a Spool,
    epoch: u64,
}

impl Store for RoundOne<'_> {
    fn senders(&mut self, step: Step) -> io::Result<Vec<PartyId>> {
        let held =
            self.spool.parsed.keys().filter(|id| (id.epoch, id.slot) == (self.epoch, step.slot));
        Ok(held.map(|id| id.mixer).collect())
    }

    fn message(&mut self, step: Step, mixer: PartyId) -> io::Result<Option<Cow<'_, [u8]>>> {
        let id = MixId { epoch: self.epoch, slot: step.slot, mixer };
        match self.spool.memory.get(&id) {
            Some(message) => Ok(Some(Cow::Borrowed(message))),
            None => Ok(self
                .spool
                .read(id)
                .map_err(io::Error::other)?
                .map(|file| Cow::Owned(file.into()))),
        }
    }
}
