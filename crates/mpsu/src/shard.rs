//! Hashing a set into shards, each of which is a small union of its own.

use std::array::from_fn;

use rayon::prelude::*;

use crate::bits::low_bits;
use crate::hash::{Hasher, LANES, words};
use crate::secret::Secret;
use crate::{Error, Set};

pub(crate) const DIGEST_BITS: usize = 72;

/// An item's salted hash, and its place in the set. A filler's place is past the set's end.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    digest: [u32; 3],
    words: [u32; 3],
    pub(crate) index: u32,
}

impl Entry {
    /// The entry, and a word that picks its shard.
    fn from_hash([a, b, c, _, first, second, third, shard]: [u32; 8], index: usize) -> (Self, u32) {
        (Self { digest: [a, b, c], words: [first, second, third], index: index as u32 }, shard)
    }

    /// The same from the item, by the `blake3` crate.
    #[cfg(test)]
    pub(crate) fn new(salt: &[u8; 32], item: &[u8], index: usize) -> (Self, u32) {
        Self::from_hash(words(blake3::keyed_hash(salt, item).as_bytes()), index)
    }

    #[inline]
    pub(crate) fn digest(&self) -> u128 {
        let [low, middle, high] = self.digest.map(u128::from);
        (low | middle << 32 | high << 64) & low_bits(DIGEST_BITS)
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
    (salt, max_length): (&[u8; 32], usize),
    shards: usize,
    capacity: usize,
) -> Result<Vec<Secret<Entry>>, Error> {
    const BATCH: usize = 1 << 15;
    const JOB: usize = 1 << 11;
    let mut split: Vec<_> = (0..shards).map(|_| Secret::with_capacity(capacity)).collect();
    let (key, filler_key) = (words(salt), Secret::<[u32; 8]>::random(1));
    let mut hashed = Secret::<(Entry, u32)>::zeroed(BATCH.min(bound));
    for start in (0..bound).step_by(BATCH) {
        let hashed = &mut hashed[..BATCH.min(bound - start)];
        hashed.par_chunks_mut(JOB).enumerate().for_each(|(job, hashed)| {
            let mut hasher = Hasher::new(max_length.max(size_of::<u32>()));
            for (first, hashed) in
                (start + job * JOB..).step_by(LANES).zip(hashed.chunks_mut(LANES))
            {
                let numbers: [_; LANES] = from_fn(|lane| ((first + lane) as u32).to_le_bytes());
                let is_item: [_; LANES] = from_fn(|lane| first + lane < set.len());
                let mut keys = key.map(|word| [word; LANES]);
                for (keys, &filler) in keys.iter_mut().zip(&filler_key[0]) {
                    *keys = from_fn(|lane| if is_item[lane] { keys[lane] } else { filler });
                }
                let input = |lane: usize| {
                    if is_item[lane] { set.get(first + lane) } else { &numbers[lane] }
                };
                let hashes = hasher.hash(&keys, &from_fn(input));
                for (lane, hashed) in hashed.iter_mut().enumerate() {
                    *hashed = Entry::from_hash(from_fn(|word| hashes[word][lane]), first + lane);
                }
            }
        });
        for &(entry, word) in &*hashed {
            split[scale(word, shards)].push(entry);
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
    fn items_hash_under_the_salt_and_fillers_afresh() {
        let set = Set::new((0..40_005u16).map(u16::to_be_bytes)).unwrap();
        let [one, other] =
            [(); 2].map(|()| split((&set, 40_050), (&[2; 32], 2), 1, 40_050).unwrap());
        assert_eq!(one[0].len(), 40_050);
        for (index, (one, other)) in one[0].iter().zip(&*other[0]).enumerate() {
            assert_eq!(one.digest == other.digest, index < set.len());
            if index < set.len() {
                let expected = Entry::new(&[2; 32], set.get(index), index).0;
                assert!(one.digest == expected.digest && one.words == expected.words);
            }
        }
    }

    #[test]
    fn an_overflow_is_an_error() {
        let set = Set::new((0..100u8).map(|item| [item])).unwrap();
        let fullest = split((&set, 100), (&[2; 32], 1), 4, 100)
            .unwrap()
            .iter()
            .map(|shard| shard.len())
            .max();
        assert!(split((&set, 100), (&[2; 32], 1), 4, fullest.unwrap()).is_ok());
        assert!(matches!(
            split((&set, 100), (&[2; 32], 1), 4, fullest.unwrap() - 1),
            Err(Error::Unlucky(_))
        ));
    }
}
