//! The write-ahead log: all that led to our votes at the undecided height.

use std::sync::Arc;

use lattice_wire::{Kind, Reader, Writer};

use super::records::Records;
use crate::Error;
use crate::codec::Codec;
use crate::consensus::Entry;
use crate::keys::ChainId;
use crate::storage::Storage;

const KIND: Kind = Kind::new("log write-ahead");
const NAME: &str = "log/wal";
/// Records of decided heights stay until they take this much, which saves a sync for each block.
const SLACK: u64 = 1 << 20;

pub(crate) struct Wal {
    file: Records,
    /// The last height in the file when it was opened, and its entries with their domains.
    /// Founders that start again with other settings sign for another domain.
    recovered: (u64, Vec<(ChainId, Entry)>),
}

impl Wal {
    pub(super) fn open(storage: &Arc<dyn Storage>, exists: bool) -> Result<Self, Error> {
        let mut recovered = (0, Vec::new());
        if !exists {
            return Ok(Self { file: Records::create(storage, NAME.to_owned(), KIND)?, recovered });
        }
        let file = Records::open(storage, NAME.to_owned(), KIND, |_, record| {
            let mut reader = Reader::new(record);
            let (height, domain) = Codec::get(&mut reader)?;
            if height != recovered.0 {
                recovered = (height, Vec::new());
            }
            while reader.remaining() > 0 {
                recovered.1.push((domain, Entry::get(&mut reader)?));
            }
            Ok(())
        })?;
        Ok(Self { file, recovered })
    }

    /// Whether an earlier process signed something at this height.
    pub(crate) fn has(&self, height: u64, domain: ChainId) -> bool {
        self.recovered.0 == height && self.recovered.1.iter().any(|(of, _)| *of == domain)
    }

    pub(crate) fn take(&mut self, height: u64, domain: ChainId) -> Vec<Entry> {
        let entries = if self.has(height, domain) {
            std::mem::take(&mut self.recovered).1
        } else {
            Vec::new()
        };
        entries.into_iter().filter(|(of, _)| *of == domain).map(|(_, entry)| entry).collect()
    }

    /// The entries are one record, so a crash keeps all or none.
    pub(crate) fn append(
        &mut self,
        height: u64,
        domain: ChainId,
        entries: &[Entry],
    ) -> Result<(), Error> {
        let mut writer = Writer::new();
        (height, domain).put(&mut writer);
        entries.iter().for_each(|entry| entry.put(&mut writer));
        self.file.append(&writer.finish()).map(drop)
    }

    /// The block of this height must be stored already.
    pub(crate) fn release(&mut self, height: u64) -> Result<(), Error> {
        if self.recovered.0 > height {
            return Ok(());
        }
        self.recovered = Default::default();
        if self.file.len() > SLACK { self.file.clear() } else { Ok(()) }
    }
}
