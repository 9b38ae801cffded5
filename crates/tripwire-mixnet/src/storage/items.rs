//! Lists of fixed-size items, and parallel passes over them in bounded memory.

use std::io;
use std::ops::Range;

use lattice_core::hash::leaf_hashes;
use lattice_core::{Backend, SecretVec};
use lattice_wire::merkle::{Frontier, Hash, leaf_hash};
use lattice_wire::{DecodeError, Reader, Writer};
use rayon::prelude::*;

use super::{Archive, FileName, ProgressTask, ReadAt, require};
use crate::Error;

/// The longest item. It leaves room for every layer around the longest message.
const MAX_ITEM_LEN: usize = 2 << 20;
/// A batch should stay in the second-level cache.
const BATCH_BYTES: usize = 1 << 20;
const MAX_BATCH_ITEMS: usize = 96;
/// The matrix kernels work on tiles of 3 or 6 ciphertexts.
const TILE: usize = 12;
const BATCHES_PER_THREAD: usize = 8;
const MAX_BATCHES_PER_ROUND: usize = 64;

/// What a signed record says about a file of items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Listing {
    /// The number of items.
    pub count: u64,
    /// The length of each.
    pub item_len: usize,
    /// The RFC 9162 root over the items.
    pub root: Hash,
}

impl Listing {
    /// Describes the items that lie end to end in `bytes`.
    ///
    /// # Panics
    /// Unless `item_len` is positive and divides the length of `bytes`.
    pub fn of(bytes: &[u8], item_len: usize) -> Self {
        assert!(item_len > 0 && bytes.len().is_multiple_of(item_len), "items have one length");
        let digests: Vec<Hash> = bytes.par_chunks(item_len).map(leaf_hash).collect();
        Self::over(&digests.into_iter().collect(), item_len)
    }

    pub(crate) fn over(digests: &Frontier, item_len: usize) -> Self {
        Self { count: digests.len(), item_len, root: digests.root() }
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.u64(self.count).count(self.item_len).bytes(&self.root);
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (count, item_len) = (reader.u64()?, reader.u32()? as usize);
        if !(1..=MAX_ITEM_LEN).contains(&item_len) {
            return Err(DecodeError::invalid(format!("an item cannot have {item_len} bytes")));
        }
        Ok(Self { count, item_len, root: *reader.array()? })
    }
}

/// Items that can be read in any order, with the listing that they ought to match.
pub(crate) trait Items: Sync {
    /// What a report of damage calls them.
    fn name(&self) -> &str;

    fn listing(&self) -> &Listing;

    /// Fills `buffer` with whole items from `first` on.
    fn read(&self, first: u64, buffer: &mut [u8]) -> Result<(), Error>;

    /// A hint that this item will be read soon.
    fn prefetch(&self, _item: u64) {}
}

/// Items that lie end to end in one source.
pub(crate) struct FlatItems<'a> {
    name: String,
    source: Box<dyn ReadAt + 'a>,
    listing: Listing,
}

impl<'a> FlatItems<'a> {
    pub(crate) fn open(
        archive: &'a dyn Archive,
        entry: FileName,
        listing: Listing,
    ) -> Result<Self, Error> {
        archive.fetch(entry, &listing)?;
        Self::new(entry.to_string(), require(archive, entry)?, listing)
    }

    /// Checks the size, so that the count may be used to reserve memory.
    pub(crate) fn new(
        name: String,
        source: Box<dyn ReadAt + 'a>,
        listing: Listing,
    ) -> Result<Self, Error> {
        let (size, Listing { count, item_len, .. }) = (source.size(), listing);
        if item_len == 0 || count.checked_mul(item_len as u64) != Some(size) {
            let reason = format!("it has {size} bytes, not {count} items of {item_len} bytes");
            return Err(Error::damaged(name, reason));
        }
        Ok(Self { name, source, listing })
    }
}

impl Items for FlatItems<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn listing(&self) -> &Listing {
        &self.listing
    }

    fn read(&self, first: u64, buffer: &mut [u8]) -> Result<(), Error> {
        self.source.read_at(first * self.listing.item_len as u64, buffer)
    }

    fn prefetch(&self, item: u64) {
        let length = self.listing.item_len as u64;
        self.source.prefetch(item * length, length);
    }
}

/// The digest of each item.
pub(crate) fn digests<'a>(items: impl IntoIterator<Item = &'a [u8]>) -> Vec<Hash> {
    leaf_hashes(Backend::active(), &Vec::from_iter(items))
}

/// An empty vector with room for a count that someone else chose.
pub(crate) fn reserve<T>(count: u64) -> Result<Vec<T>, Error> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(count.try_into().unwrap_or(usize::MAX)).map_err(|_| {
        io::Error::new(io::ErrorKind::OutOfMemory, format!("no memory for {count} items"))
    })?;
    Ok(vector)
}

/// How many items of this length are worked on together.
pub(crate) fn batch_len(item_len: usize) -> usize {
    match (BATCH_BYTES / item_len).clamp(1, MAX_BATCH_ITEMS) {
        few @ ..TILE => few,
        many => many - many % TILE,
    }
}

/// Runs `work` on batches of the indices `0..count` in parallel, and hands the results to `collect`
/// in order. One round of batches is collected while the next is worked on.
pub(crate) fn in_batches<T: Send>(
    task: ProgressTask<'_>,
    count: u64,
    item_len: usize,
    work: impl Fn(Range<u64>) -> Result<T, Error> + Sync,
    mut collect: impl FnMut(T) -> Result<(), Error>,
) -> Result<(), Error> {
    let batch = batch_len(item_len) as u64;
    let work_on = |number: u64| work(number * batch..count.min((number + 1) * batch));
    task(0, count);
    let batches = count.div_ceil(batch);
    if batches == 1 {
        return collect(work_on(0)?);
    }
    let round = (rayon::current_num_threads() * BATCHES_PER_THREAD).min(MAX_BATCHES_PER_ROUND);
    let mut finished = Vec::new();
    for first in (0..batches).step_by(round) {
        let end = batches.min(first + round as u64);
        let mut next = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = (first..end).into_par_iter().map(&work_on).collect());
            finished.drain(..).try_for_each(&mut collect)
        })?;
        finished = next?;
        task(count.min(end * batch), count);
    }
    finished.into_iter().try_for_each(collect)
}

/// Some consecutive items, read into memory.
pub(crate) struct ItemBatch<'a> {
    pub(crate) first: u64,
    pub(crate) bytes: &'a mut [u8],
    pub(crate) digests: &'a [Hash],
}

/// One pass over all items, which fails at its end unless they matched their listing. Nothing that
/// `collect` received may be relied on before that.
pub(crate) fn scan<T: Send>(
    task: ProgressTask<'_>,
    items: &dyn Items,
    work: impl Fn(ItemBatch<'_>) -> T + Sync,
    mut collect: impl FnMut(&[Hash], T) -> Result<(), Error>,
) -> Result<(), Error> {
    let Listing { count, item_len, root } = *items.listing();
    let mut tree = Frontier::new();
    let read = |span: Range<u64>| {
        // `work` may decrypt in place, which leaves the outputs in the order of the inputs.
        let mut bytes = SecretVec::<u8>::zeroed((span.end - span.start) as usize * item_len);
        items.read(span.start, &mut bytes)?;
        let digests = digests(bytes.chunks(item_len));
        let result = work(ItemBatch { first: span.start, bytes: &mut bytes, digests: &digests });
        Ok((digests, result))
    };
    in_batches(task, count, item_len, read, |(digests, result)| {
        digests.iter().for_each(|&digest| tree.push(digest));
        collect(&digests, result)
    })?;
    if tree.root() != root {
        return Err(Error::damaged(items.name(), "it does not match its signed root"));
    }
    Ok(())
}

/// A [`scan`] that only shows each item's digest, in order.
pub(crate) fn scan_digests(
    task: ProgressTask<'_>,
    items: &dyn Items,
    mut visit: impl FnMut(&Hash),
) -> Result<(), Error> {
    let collect = |digests: &[Hash], ()| {
        digests.iter().for_each(&mut visit);
        Ok(())
    };
    scan(task, items, |_| (), collect)
}
