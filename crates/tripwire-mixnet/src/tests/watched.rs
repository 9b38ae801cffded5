//! An archive that serves digest files, as a board does, and records what is read from it.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use lattice_wire::merkle::leaf_hash;

use crate::Error;
use crate::archive::{Archive, FileName, Listing, Memory, ReadAt};

pub(super) struct Watched<'a> {
    export: &'a Memory,
    /// Changes each digest file on its way.
    pub(super) garble: fn(&mut Vec<u8>),
    touched: Mutex<BTreeSet<String>>,
    log_bytes: AtomicU64,
}

impl<'a> Watched<'a> {
    pub(super) fn new(export: &'a Memory) -> Self {
        Self { export, garble: |_| (), touched: Mutex::default(), log_bytes: AtomicU64::new(0) }
    }

    /// The files of items that were opened, and with `#` the digest files, but for the roll.
    pub(super) fn touched(&self) -> String {
        let touched = self.touched.lock().unwrap();
        Vec::from_iter(touched.iter().map(String::as_str).filter(|&name| name != "roll")).join(" ")
    }

    pub(super) fn log_bytes(&self) -> u64 {
        self.log_bytes.load(Ordering::Relaxed)
    }
}

impl Archive for Watched<'_> {
    fn open(&self, entry: FileName) -> Result<Option<Box<dyn ReadAt + '_>>, Error> {
        let source = self.export.open(entry)?;
        match entry {
            FileName::Log => {
                return Ok(source.map(|it| Box::new(Counted(it, &self.log_bytes)) as _));
            }
            FileName::Head | FileName::Checkpoint(_) => {}
            _ => assert!(self.touched.lock().unwrap().contains(&entry.to_string()), "not fetched"),
        }
        Ok(source)
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        self.export.names()
    }

    fn fetch(&self, entry: FileName, _: &Listing) -> Result<(), Error> {
        self.touched.lock().unwrap().insert(entry.to_string());
        Ok(())
    }

    fn digests(
        &self,
        entry: FileName,
        listing: &Listing,
    ) -> Result<Option<Box<dyn ReadAt + '_>>, Error> {
        self.touched.lock().unwrap().insert(format!("#{entry}"));
        let file = self.export.entries().find(|&(other, _)| other == entry);
        Ok(file.map(|(_, bytes)| {
            let mut digests = bytes.chunks(listing.item_len).flat_map(leaf_hash).collect();
            (self.garble)(&mut digests);
            Box::new(digests) as _
        }))
    }
}

struct Counted<'a>(Box<dyn ReadAt + 'a>, &'a AtomicU64);

impl ReadAt for Counted<'_> {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        self.1.fetch_add(buffer.len() as u64, Ordering::Relaxed);
        self.0.read_at(offset, buffer)
    }
}
