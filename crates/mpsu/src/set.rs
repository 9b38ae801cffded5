//! Sets of byte strings, which are the inputs and the result.

use std::ops::Range;
use std::sync::Arc;

use lattice_core::SecretVec;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};
use rayon::prelude::*;

use crate::primitives::bits::padded;
use crate::{Error, MAX_ITEM_LEN, MAX_ITEMS, MAX_PARTIES};

const MAX_UNION: usize = MAX_PARTIES * MAX_ITEMS;
/// The bytes of an item that are sorted in place. Fetching the rest would miss the cache.
const HEAD: u8 = 11;

/// Distinct items of 1 to 255 bytes, in the order of their bytes.
///
/// Clones share one buffer, which is wiped when the last is dropped. `Debug` shows nothing of it.
#[derive(Clone, Default)]
pub struct Set(Arc<Items>);

/// Items in any order, each after its length.
#[derive(Default)]
pub(crate) struct Items {
    bytes: SecretVec,
    starts: SecretVec<u32>,
}

impl Items {
    pub(crate) fn with_capacity(items: usize, bytes: usize) -> Self {
        Self { bytes: SecretVec::with_capacity(bytes), starts: SecretVec::with_capacity(items) }
    }

    fn append(&mut self, other: &Self, items: Range<usize>) {
        let start_of = |item| other.starts.get(item).map_or(other.bytes.len(), |&at| at as usize);
        let bytes = start_of(items.start)..start_of(items.end);
        for start in &other.starts[items] {
            self.starts.push(start - bytes.start as u32 + self.bytes.len() as u32);
        }
        self.bytes.extend_from_slice(&other.bytes[bytes]);
    }

    /// The item must have from 1 to 255 bytes.
    pub(crate) fn push(&mut self, item: &[u8]) {
        self.starts.push(self.bytes.len() as u32);
        self.bytes.push(item.len() as u8);
        self.bytes.extend_from_slice(item);
    }

    fn at(&self, start: u32) -> &[u8] {
        let (len, rest) = self.bytes[start as usize..].split_first().expect("an item starts here");
        &rest[..usize::from(*len)]
    }

    /// A number that sorts as the item does, except among long items with the same head: that
    /// head, the length if it is no more, and the item's start.
    fn sort_key(&self, start: u32) -> u128 {
        let (len, rest) = (self.bytes[start as usize], &self.bytes[start as usize + 1..]);
        let head = u128::from_be_bytes(padded(rest)) & !(u128::MAX >> (8 * len.min(HEAD)));
        head | u128::from(len.min(HEAD + 1)) << 32 | u128::from(start)
    }

    pub(crate) fn into_set(self) -> Set {
        let mut keys = sorted(self.starts.iter().map(|&at| self.sort_key(at)).collect());
        let mut sorted = Self::with_capacity(keys.len(), self.bytes.len());
        let item = |key: &u128| self.at(*key as u32);
        for alike in keys.chunk_by_mut(|left, right| left >> 32 == right >> 32) {
            let len = (alike[0] >> 32) as u8;
            if len <= HEAD {
                sorted.push(&alike[0].to_be_bytes()[..len.into()]);
                continue;
            }
            alike.sort_unstable_by_key(item);
            for copies in alike.chunk_by(|left, right| item(left) == item(right)) {
                sorted.push(item(&copies[0]));
            }
        }
        Set(Arc::new(sorted))
    }
}

/// Deals the keys into even ranges first, which leaves little to compare if they are spread out.
fn sorted(keys: SecretVec<u128>) -> SecretVec<u128> {
    const MOST_RANGE_BITS: u32 = 14;
    let head = |key: &u128| (key >> 64) as u64;
    let least = keys.iter().map(head).min().unwrap_or(0);
    let span = keys.iter().map(head).max().unwrap_or(0) - least;
    let range_bits = (keys.len() + 2).ilog2().min(MOST_RANGE_BITS);
    let shift = (u64::BITS - span.leading_zeros()).saturating_sub(range_bits);
    let range = |key: &u128| ((head(key) - least) >> shift) as usize;

    let mut starts = SecretVec::<u32>::zeroed((1 << range_bits) + 1);
    keys.iter().for_each(|key| starts[range(key)] += 1);
    (1..starts.len()).for_each(|next| starts[next] += starts[next - 1]);
    let mut dealt = SecretVec::zeroed(keys.len());
    for key in keys.iter().rev() {
        let start = &mut starts[range(key)];
        *start -= 1;
        dealt[*start as usize] = *key;
    }
    for ends in starts.windows(2) {
        dealt[ends[0] as usize..ends[1] as usize].sort_unstable();
    }
    dealt
}

impl Set {
    /// Sorts the items and drops repeats. An item that is empty or above 255 bytes is an error.
    pub fn new(items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Self, Error> {
        let mut all = Items::default();
        for item in items {
            check_length(item.as_ref(), MAX_ITEM_LEN)?;
            if u32::try_from(all.bytes.len()).is_err() {
                return Err(Error::TooManyBytes);
            }
            all.push(item.as_ref());
        }
        Ok(all.into_set())
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.0.starts.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.0.starts.iter().map(|&start| self.0.at(start))
    }

    /// Whether this is one of the items.
    pub fn contains(&self, item: impl AsRef<[u8]>) -> bool {
        self.0.starts.binary_search_by_key(&item.as_ref(), |&start| self.0.at(start)).is_ok()
    }

    /// The union of sets, sorted one range at a time, so that it takes no room beyond its own.
    pub(crate) fn merge(sets: &[Self]) -> Self {
        const ITEMS_PER_SAMPLE: usize = 256;
        const SAMPLES_PER_RANGE: usize = 64;
        const RANGES_AT_ONCE: usize = 32;
        let mut samples = Vec::new();
        for set in sets {
            samples.extend((0..set.len()).step_by(ITEMS_PER_SAMPLE).map(|index| set.get(index)));
        }
        samples.sort_unstable();
        let firsts: Vec<&[u8]> = samples.into_iter().step_by(SAMPLES_PER_RANGE).collect();
        let sort_range = |range: usize| {
            let mut items = Items::default();
            for set in sets {
                let [start, end] = [range, range + 1].map(|range| match firsts.get(range) {
                    Some(&first) => set.0.starts.partition_point(|&start| set.0.at(start) < first),
                    None => set.len(),
                });
                items.append(&set.0, start..end);
            }
            items.into_set()
        };
        let bytes = sets.iter().map(|set| set.0.bytes.len()).sum();
        let mut all = Items::with_capacity(sets.iter().map(Self::len).sum(), bytes);
        for start in (0..firsts.len()).step_by(RANGES_AT_ONCE) {
            let ranges = start..firsts.len().min(start + RANGES_AT_ONCE);
            for sorted in ranges.into_par_iter().map(sort_range).collect::<Vec<_>>() {
                all.append(&sorted.0, 0..sorted.len());
            }
        }
        Self(Arc::new(all))
    }

    /// How many of our items the other set lacks.
    pub(crate) fn count_outside(&self, other: &Self) -> usize {
        let mut others = other.iter().peekable();
        let is_outside = |item: &&[u8]| {
            while others.next_if(|other| other < item).is_some() {}
            others.peek() != Some(item)
        };
        self.iter().filter(is_outside).count()
    }

    pub(crate) fn get(&self, index: usize) -> &[u8] {
        self.0.at(self.0.starts[index])
    }

    pub(crate) fn check(&self, max_length: usize, bound: usize) -> Result<(), Error> {
        if self.len() > bound {
            return Err(Error::TooManyItems { count: self.len(), bound });
        }
        self.iter().try_for_each(|item| check_length(item, max_length))
    }
}

fn check_length(item: &[u8], max_length: usize) -> Result<(), Error> {
    match item.len() {
        len if (1..=max_length).contains(&len) => Ok(()),
        len => Err(Error::ItemLength { len, max_length }),
    }
}

impl PartialEq for Set {
    fn eq(&self, other: &Self) -> bool {
        *self.0.bytes == *other.0.bytes
    }
}

impl Eq for Set {}

lattice_core::redacted_debug!(Set);

impl Message for Set {
    const KIND: Kind = Kind::new("set of items");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        4 + self.0.bytes.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.count(self.len()).bytes(&self.0.bytes);
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (mut items, mut previous) = (Items::default(), &[][..]);
        for _ in 0..reader.count(MAX_UNION, 2)? {
            let len = reader.u8()?;
            let item = reader.bytes(len.into())?;
            if item <= previous {
                return Err(DecodeError::invalid("an item is empty, repeated or out of order"));
            }
            items.push(item);
            previous = item;
        }
        Ok(Self(Arc::new(items)))
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Set);
