//! Hashing a set into shards, each of which is a small union of its own.

use rayon::prelude::*;

use crate::bits::{low_bits, padded};
use crate::secret::Secret;
use crate::{Error, Set};

pub(crate) const DIGEST_BITS: usize = 72;

/// An item's salted hash, and its place in the set. A filler's place is past the set's end.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    digest: [u8; 12],
    words: [u32; 3],
    pub(crate) index: u32,
}

impl Entry {
    /// The entry, and a word that picks its shard.
    pub(crate) fn new(salt: &[u8; 32], item: &[u8], index: usize) -> (Self, u32) {
        let hash = blake3::keyed_hash(salt, item);
        let word = |at: usize| u32::from_le_bytes(padded(&hash.as_bytes()[16 + 4 * at..]));
        let (digest, words) = (padded(hash.as_bytes()), [word(0), word(1), word(2)]);
        (Self { digest, words, index: index as u32 }, word(3))
    }

    #[inline]
    pub(crate) fn digest(&self) -> u128 {
        u128::from_le_bytes(padded(&self.digest)) & low_bits(DIGEST_BITS)
    }

    /// Three distinct bins of a table.
    #[inline]
    pub(crate) fn bins(&self, table_len: usize) -> [u16; 3] {
        let first = scale(self.words[0], table_len);
        let mut second = scale(self.words[1], table_len - 1);
        second += usize::from(second >= first);
        let mut third = scale(self.words[2], table_len - 2);
        third += usize::from(third >= first.min(second));
        third += usize::from(third >= first.max(second));
        [first as u16, second as u16, third as u16]
    }
}

#[inline]
fn scale(word: u32, range: usize) -> usize {
    ((u64::from(word) * range as u64) >> 32) as usize
}

/// The entries of each shard, which may hold `capacity` at most.
///
/// Random fillers bring them up to the bound, or the time that our tables take would show the
/// peers the set's size.
pub(crate) fn split(
    (set, bound): (&Set, usize),
    salt: &[u8; 32],
    shards: usize,
    capacity: usize,
) -> Result<Vec<Secret<Entry>>, Error> {
    const BATCH: usize = 1 << 16;
    let mut split: Vec<_> = (0..shards).map(|_| Secret::with_capacity(capacity)).collect();
    let filler_salt = Secret::<[u8; 32]>::random(1);
    let mut hashed = Secret::<Entry>::zeroed(BATCH.min(bound));
    let mut words = Secret::<u32>::zeroed(hashed.len());
    for start in (0..bound).step_by(BATCH) {
        let indices = start..bound.min(start + BATCH);
        let slots = hashed.par_iter_mut().zip(&mut *words).zip(indices.clone());
        slots.with_min_len(1 << 12).for_each(|((entry, word), index)| {
            (*entry, *word) = match index < set.len() {
                true => Entry::new(salt, set.get(index), index),
                false => Entry::new(&filler_salt[0], &index.to_le_bytes(), index),
            };
        });
        for (entry, &word) in hashed.iter().zip(&words[..indices.len()]) {
            split[scale(word, shards)].push(*entry);
        }
    }
    if split.iter().any(|shard| shard.len() > capacity) {
        return Err(Error::Unlucky("a shard overflowed"));
    }
    Ok(split)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn every_triple_of_distinct_bins_is_equally_likely() {
        let mut counts = HashMap::<_, usize>::new();
        for item in 0..60_000u32 {
            *counts.entry(Entry::new(&[1; 32], &item.to_le_bytes(), 0).0.bins(5)).or_default() += 1;
        }
        assert_eq!(counts.len(), 5 * 4 * 3);
        for ([a, b, c], count) in counts {
            assert!(a != b && b != c && a != c && a.max(b).max(c) < 5);
            assert!((850..1150).contains(&count));
        }
    }

    #[test]
    fn an_overflow_is_an_error() {
        let set = Set::new((0..100u8).map(|item| [item])).unwrap();
        let fullest =
            split((&set, 100), &[2; 32], 4, 100).unwrap().iter().map(|shard| shard.len()).max();
        assert!(split((&set, 100), &[2; 32], 4, fullest.unwrap()).is_ok());
        assert!(matches!(
            split((&set, 100), &[2; 32], 4, fullest.unwrap() - 1),
            Err(Error::Unlucky(_))
        ));
    }
}
