//! The broadcasts that elections still need: in memory while they are few, and on disk otherwise.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, ErrorKind::NotFound};
use std::path::{Path, PathBuf};

use hex::FromHex;
use lattice_net::Bytes;
use lattice_store::{Access, create_dir, list_dir, replace_file};
use lattice_wire::PartyId;

use super::checkpoint::Kept;
use super::round::Speech;
use crate::wire::Digest;
use crate::{MemoryStore, Step, Store};

/// A shorter broadcast is not worth a file.
const LEAST_SPILLED: usize = 64 << 10;

pub(super) struct Spool {
    folder: PathBuf,
    budget: usize,
    memory: HashMap<Digest, Bytes>,
    memory_len: usize,
    files: HashSet<Digest>,
    /// By slot and step number, the broadcast in which each sender's message came.
    index: BTreeMap<(u64, u32), BTreeMap<PartyId, Digest>>,
    /// Dealt shares, which never reach the disk.
    pub(super) private: MemoryStore,
}

pub(super) fn digest_of(broadcast: &[u8]) -> Digest {
    *lattice_net::Digest::of(broadcast).as_bytes()
}

pub(super) fn file_of(folder: &Path, digest: &Digest) -> PathBuf {
    folder.join(hex::encode(digest))
}

impl Spool {
    pub(super) fn open(folder: PathBuf, budget: usize) -> Result<Self, lattice_store::Error> {
        if !folder.exists() {
            create_dir(&folder, Access::Owner)?;
        }
        let files =
            list_dir(&folder)?.iter().filter_map(|name| Digest::from_hex(name).ok()).collect();
        let (memory, memory_len, index, private) = Default::default();
        Ok(Self { folder, budget, memory, memory_len, files, index, private })
    }

    /// Starts over from a checkpoint, and lets go of its files if they are damaged.
    pub(super) fn resume(&mut self, kept: &[Kept]) {
        self.retain(kept, None);
        for digest in kept.iter().flat_map(|kept| &kept.digests).map(|(_, digest)| digest) {
            if !self.read(digest).is_ok_and(|broadcast| digest_of(&broadcast) == *digest) {
                self.files.remove(digest);
            }
        }
    }

    pub(super) fn read(&self, digest: &Digest) -> io::Result<Bytes> {
        match self.memory.get(digest) {
            Some(broadcast) => Ok(broadcast.clone()),
            None if self.files.contains(digest) => {
                std::fs::read(file_of(&self.folder, digest)).map(Bytes::from)
            }
            None => Err(NotFound.into()),
        }
    }

    pub(super) fn write(
        &mut self,
        digest: Digest,
        bytes: &[u8],
    ) -> Result<(), lattice_store::Error> {
        replace_file(file_of(&self.folder, &digest), bytes, Access::PreferOwner)?;
        self.files.insert(digest);
        Ok(())
    }

    pub(super) fn insert(&mut self, step: Step, sender: PartyId, digest: Digest) {
        self.index.entry((step.slot, step.number)).or_default().insert(sender, digest);
    }

    /// Puts these mixers' messages on disk. Without them, no signer could go on after a restart.
    pub(super) fn keep(
        &mut self,
        step: Step,
        mixers: impl Iterator<Item = PartyId>,
    ) -> Result<Kept, lattice_store::Error> {
        let senders = &self.index[&(step.slot, step.number)];
        let digests = Vec::from_iter(mixers.map(|mixer| (mixer, senders[&mixer])));
        for (_, digest) in &digests {
            if let Some(broadcast) = self.memory.get(digest).cloned() {
                self.write(*digest, &broadcast)?;
            }
        }
        Ok(Kept { slot: step.slot, step: step.number, digests })
    }

    /// The kept broadcasts that came while we were away.
    pub(super) fn lacking(&self, kept: &[Kept]) -> Vec<Digest> {
        let digests = kept.iter().flat_map(|kept| &kept.digests).map(|(_, digest)| *digest);
        digests.filter(|digest| !self.files.contains(digest)).collect()
    }

    /// Forgets all steps but those that are kept, and those of one whole slot.
    pub(super) fn retain(&mut self, kept: &[Kept], whole_slot: Option<u64>) {
        self.index.retain(|&(slot, _), _| Some(slot) == whole_slot);
        if whole_slot.is_none() {
            self.private = MemoryStore::new();
        }
        let needed: HashSet<_> = self.index.values().flat_map(BTreeMap::values).collect();
        self.memory.retain(|digest, _| needed.contains(digest));
        self.memory_len = self.memory.values().map(Bytes::len).sum();
        for Kept { slot, step, digests } in kept {
            self.index.insert((*slot, *step), digests.iter().copied().collect());
        }
    }

    /// Removes the files of forgotten steps. Call it only when no older checkpoint can come back.
    pub(super) fn sweep(&mut self) {
        let needed: HashSet<_> = self.index.values().flat_map(BTreeMap::values).collect();
        for digest in self.files.extract_if(|digest| !needed.contains(digest)) {
            // One that stays is found again at the next start.
            let _ = std::fs::remove_file(file_of(&self.folder, &digest));
        }
    }
}

impl lattice_net::Store for Spool {
    fn put(&mut self, digest: lattice_net::Digest, broadcast: Bytes) -> io::Result<()> {
        if broadcast.len() >= LEAST_SPILLED && self.memory_len + broadcast.len() > self.budget {
            return self.write(*digest.as_bytes(), &broadcast).map_err(io::Error::other);
        }
        self.memory_len += broadcast.len();
        self.memory.insert(*digest.as_bytes(), broadcast);
        Ok(())
    }

    fn get(&mut self, digest: lattice_net::Digest) -> io::Result<Bytes> {
        self.read(digest.as_bytes())
    }
}

impl Store for Spool {
    fn senders(&mut self, step: Step) -> io::Result<Vec<PartyId>> {
        if step.phase.is_private() {
            return self.private.senders(step);
        }
        let senders = self.index.get(&(step.slot, step.number));
        Ok(senders.into_iter().flat_map(BTreeMap::keys).copied().collect())
    }

    fn message(&mut self, step: Step, sender: PartyId) -> io::Result<Option<Cow<'_, [u8]>>> {
        if step.phase.is_private() {
            return self.private.message(step, sender);
        }
        let senders = self.index.get(&(step.slot, step.number));
        let Some(digest) = senders.and_then(|senders| senders.get(&sender)) else {
            return Ok(None);
        };
        if let Some(broadcast) = self.memory.get(digest) {
            return Ok(Speech::part_of(broadcast, step.slot).map(Cow::Borrowed));
        }
        match self.read(digest) {
            Ok(bytes) => Ok(Speech::part_of(&bytes, step.slot).map(|part| part.to_vec().into())),
            Err(error) if error.kind() == NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}
