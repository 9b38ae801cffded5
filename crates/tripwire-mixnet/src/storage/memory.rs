use std::collections::HashMap;
use std::fmt;
use std::io::{self, Write};

use super::{Archive, ArchiveMut, FileName, ReadAt, same_entry};
use crate::Error;

/// An archive in memory, for small elections and tests.
#[derive(Clone, Default)]
pub struct Memory {
    entries: HashMap<FileName, Vec<u8>>,
}

impl Memory {
    /// An empty archive.
    pub fn new() -> Self {
        Self::default()
    }

    /// The bytes of an entry, to read or to change.
    pub fn get_mut(&mut self, entry: FileName) -> Option<&mut Vec<u8>> {
        self.entries.get_mut(&entry)
    }

    /// Every entry with its bytes, in no particular order.
    pub fn entries(&self) -> impl Iterator<Item = (FileName, &[u8])> {
        self.entries.iter().map(|(&entry, bytes)| (entry, bytes.as_slice()))
    }
}

impl Archive for Memory {
    fn open(&self, entry: FileName) -> Result<Option<Box<dyn ReadAt + '_>>, Error> {
        Ok(self.entries.get(&entry).map(|bytes| Box::new(bytes) as _))
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        Ok(self.entries.keys().map(FileName::to_string).collect())
    }
}

impl ArchiveMut for Memory {
    type Draft = MemoryDraft;

    fn draft(&self, entry: FileName) -> Result<MemoryDraft, Error> {
        Ok(MemoryDraft { entry, bytes: Vec::new() })
    }

    fn commit(&mut self, entry: FileName, draft: MemoryDraft) -> Result<(), Error> {
        same_entry(draft.entry, entry)?;
        self.entries.insert(entry, draft.bytes);
        Ok(())
    }

    fn remove(&mut self, entry: FileName) -> Result<(), Error> {
        self.entries.remove(&entry);
        Ok(())
    }

    fn append(&mut self, records: &[&[u8]]) -> Result<(), Error> {
        let log = self.entries.entry(FileName::Log).or_default();
        records.iter().for_each(|record| log.extend_from_slice(record));
        Ok(())
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.entries().map(|(entry, bytes)| (entry, bytes.len()))).finish()
    }
}

/// An entry of a [`Memory`] that is being written.
#[derive(Debug)]
pub struct MemoryDraft {
    entry: FileName,
    bytes: Vec<u8>,
}

impl Write for MemoryDraft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
