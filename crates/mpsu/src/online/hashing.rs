//! Hashing a set into shards, each of which is a small union of its own.

use std::array::from_fn;

use lattice_core::SecretVec;
use lattice_core::rand_core::CryptoRng;
use rayon::prelude::*;

use crate::params::DIGEST_BITS;
use crate::primitives::bits::low_bits;
use crate::primitives::hash::{Hasher, LANES, words};
use crate::{Error, HashTable, Set};

/// Three words of an item's salted hash for its digest, three for its bins, and its index in the
/// set. A filler's index is past the set's end.
pub(crate) type HashedItem = [u32; 7];

#[inline]
pub(crate) fn digest(&[low, middle, high, ..]: &HashedItem) -> u128 {
    (u128::from(low) | u128::from(middle) << 32 | u128::from(high) << 64) & low_bits(DIGEST_BITS)
}

/// Three distinct bins of a table.
#[inline]
pub(crate) fn choices(&[.., first, second, third, _]: &HashedItem, bins: usize) -> [u16; 3] {
    let first = scale(first, bins);
    let mut second = scale(second, bins - 1);
    second += usize::from(second >= first);
    let mut third = scale(third, bins - 2);
    third += usize::from(third >= first.min(second));
    third += usize::from(third >= first.max(second));
    [first as u16, second as u16, third as u16]
}

#[inline]
fn scale(word: u32, range: usize) -> usize {
    ((u64::from(word) * range as u64) >> 32) as usize
}

/// The hashed items of each shard, which may hold `capacity` at most.
///
/// Random fillers bring them up to the bound, or the time that our tables take would show the
/// peers the set's size.
pub(crate) fn split(
    (set, bound): (&Set, usize),
    (salt, max_length): (&[u8; 32], usize),
    (shards, capacity): (usize, usize),
    rng: &mut dyn CryptoRng,
) -> Result<Vec<SecretVec<HashedItem>>, Error> {
    const BATCH: usize = 1 << 15;
    const JOB: usize = 1 << 11;
    let mut split: Vec<_> = (0..shards).map(|_| SecretVec::with_capacity(capacity)).collect();
    let (key, filler_key) = (words(salt), SecretVec::<[u32; 8]>::random(1, rng));
    let mut hashed = SecretVec::<[u32; 8]>::zeroed(BATCH.min(bound));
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
                    *hashed = from_fn(|word| hashes[word][lane]);
                }
            }
        });
        for (&[a, b, c, _, first, second, third, shard], index) in hashed.iter().zip(start as u32..)
        {
            split[scale(shard, shards)].push([a, b, c, first, second, third, index]);
        }
    }
    if split.iter().any(|shard| shard.len() > capacity) {
        return Err(Error::Unlucky(HashTable::Shard));
    }
    Ok(split)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use lattice_core::system_rng;

    use super::*;
    use crate::tests::hashed;

    #[test]
    fn every_triple_of_distinct_bins_is_equally_likely() {
        let mut counts = HashMap::<_, usize>::new();
        for item in 0..60_000u32 {
            *counts.entry(choices(&hashed(&[1; 32], &item.to_le_bytes()), 5)).or_default() += 1;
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
        let [one, other] = [(); 2].map(|()| {
            split((&set, 40_050), (&[2; 32], 2), (1, 40_050), &mut system_rng()).unwrap()
        });
        assert_eq!(one[0].len(), 40_050);
        for (index, (one, other)) in one[0].iter().zip(&*other[0]).enumerate() {
            assert_eq!(digest(one) == digest(other), index < set.len());
            if index < set.len() {
                assert_eq!(one[..6], hashed(&[2; 32], set.get(index))[..6]);
            }
        }
    }

    #[test]
    fn an_overflow_is_an_error() {
        let set = Set::new((0..100u8).map(|item| [item])).unwrap();
        let run = |capacity| split((&set, 100), (&[2; 32], 1), (4, capacity), &mut system_rng());
        let fullest = run(100).unwrap().iter().map(|shard| shard.len()).max().unwrap();
        assert!(run(fullest).is_ok());
        assert!(matches!(run(fullest - 1), Err(Error::Unlucky(HashTable::Shard))));
    }
}
