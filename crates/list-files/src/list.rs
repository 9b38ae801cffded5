//! A file's distinct items, held compactly.

use std::fmt;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::path::Path;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use zeroize::Zeroizing;

use crate::error::{Error, ErrorKind, Result};
use crate::{MAX_ITEMS, Options, Reader, Summary};

/// Blocks never move, so growing leaves no copy behind and wastes at most one.
const BLOCK_BYTES: usize = 64 << 10;

/// The distinct canonical items of a file, in the order in which they first occur.
///
/// An item takes one byte more than its length. The items are wiped on drop, and `Debug` shows none.
#[derive(Default)]
#[doc(alias("blocklist", "set"))]
pub struct List {
    /// Each item follows its length.
    blocks: Vec<Zeroizing<Vec<u8>>>,
    len: usize,
    summary: Summary,
}

impl List {
    /// Reads a file, which may be a pipe.
    ///
    /// # Errors
    /// If it is unreadable, has a line that is not of the type, or is over a limit, if it is
    /// ambiguous, or if every entry was skipped. The error names the line.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let name = path.as_ref().to_string_lossy();
        let file = File::open(&path).map_err(|error| Error::from(error).in_file(&name))?;
        Self::read(&name, file, options)
    }

    /// As [`open`](Self::open), for any input. `name` labels the errors.
    ///
    /// # Errors
    /// As for `open`.
    pub fn read(name: &str, input: impl Read + Send, options: &Options) -> Result<Self> {
        let (mut reader, most) =
            (Reader::new(name, input, options)?, options.max_items.min(MAX_ITEMS));
        let (mut list, mut seen, hasher) = (Self::default(), HashTable::new(), RandomState::new());
        while let Some(item) = reader.next_candidate()? {
            let is_equal = |&place: &u32| list.at(place) == item;
            let rehash = |&place: &u32| hasher.hash_one(list.at(place));
            if let Entry::Vacant(entry) = seen.entry(hasher.hash_one(item), is_equal, rehash) {
                if list.len == most {
                    let cause =
                        format!("this is distinct item {}, and the maximum is {most}", most + 1);
                    return Err(reader.locate(Error::new(ErrorKind::TooMany, cause)));
                }
                entry.insert(list.push(item));
                reader.reading.progress.mark();
            }
        }
        drop(seen);
        if !reader.reading.exceptions.is_empty() {
            list.retain(|item| !reader.reading.withdraws(item));
        }
        if list.is_empty() {
            reader.check_empty()?;
        }
        list.summary = reader.summary().clone();
        Ok(list)
    }

    /// The number of distinct items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The canonical items.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.blocks.iter().flat_map(|block| items_of(block))
    }

    /// What reading left out or judged.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Frees each block as it is copied, so that the list is never held twice.
    fn retain(&mut self, mut keep: impl FnMut(&[u8]) -> bool) {
        self.len = 0;
        for block in std::mem::take(&mut self.blocks) {
            for item in items_of(&block).filter(|item| keep(item)) {
                self.push(item);
            }
        }
    }

    fn at(&self, place: u32) -> &[u8] {
        let bytes = &self.blocks[place as usize / BLOCK_BYTES][place as usize % BLOCK_BYTES..];
        &bytes[1..][..usize::from(bytes[0])]
    }

    /// Returns the item's place, which fits since `MAX_ITEMS` of the longest take under 4 GiB.
    fn push(&mut self, item: &[u8]) -> u32 {
        if self.blocks.last().is_none_or(|block| block.len() + 1 + item.len() > BLOCK_BYTES) {
            self.blocks.push(Zeroizing::new(Vec::with_capacity(BLOCK_BYTES)));
        }
        let index = self.blocks.len() - 1;
        let block = &mut self.blocks[index];
        let place = index * BLOCK_BYTES + block.len();
        block.push(item.len() as u8);
        block.extend_from_slice(item);
        self.len += 1;
        place as u32
    }
}

fn items_of(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = *block.split_off_first()?;
        block.split_off(..usize::from(length))
    })
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("List").finish_non_exhaustive()
    }
}
