//! Keyed BLAKE3 of many short items, side by side in vectors.
//!
//! The `blake3` crate hashes a short input alone, which takes several times as long.

use lattice_core::{Backend, SecretVec};

/// The items that are hashed together.
pub(crate) const LANES: usize = 16;
const BLOCK_WORDS: usize = 16;
const BLOCK_LEN: u32 = 64;

const IV: [u32; 4] = [0x6a09_e667, 0xbb67_ae85, 0x3c6e_f372, 0xa54f_f53a];
const PERMUTATION: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
/// The order in which each round takes the words of a block.
const SCHEDULE: [[usize; BLOCK_WORDS]; 7] = {
    let (mut orders, mut next) = ([[0; BLOCK_WORDS]; 7], 0);
    while next < 7 * BLOCK_WORDS {
        let (round, at) = (next / BLOCK_WORDS, next % BLOCK_WORDS);
        orders[round][at] = if round == 0 { at } else { orders[round - 1][PERMUTATION[at]] };
        next += 1;
    }
    orders
};
const CHUNK_START: u32 = 1;
const CHUNK_END_AND_ROOT: u32 = 2 | 8;
const KEYED_HASH: u32 = 16;

/// One word of every lane.
type Words = [u32; LANES];

pub(crate) struct Hasher {
    /// Every item takes the time of one with this many words.
    words: usize,
    /// Each lane's item, padded to that length.
    items: SecretVec<[u8; 4]>,
    message: SecretVec<[Words; BLOCK_WORDS]>,
    hashes: SecretVec<[Words; 8]>,
}

impl Hasher {
    /// For items of 1 to `max_length` bytes, which is at most one chunk of 1,024.
    pub(crate) fn new(max_length: usize) -> Self {
        let words = max_length.div_ceil(4);
        Self {
            words,
            items: SecretVec::zeroed(LANES * words),
            message: SecretVec::zeroed(words.div_ceil(BLOCK_WORDS)),
            hashes: SecretVec::zeroed(1),
        }
    }

    /// Word `w` of an item's key and of its hash is at `[w][lane]`.
    pub(crate) fn hash(&mut self, keys: &[Words; 8], items: &[&[u8]; LANES]) -> &[Words; 8] {
        let (message, hashes) = (&mut *self.message, &mut self.hashes[0]);
        self.items.fill([0; 4]);
        for (padded, item) in self.items.chunks_exact_mut(self.words).zip(items) {
            padded.as_flattened_mut()[..item.len()].copy_from_slice(item);
        }
        for (lane, padded) in self.items.chunks_exact(self.words).enumerate().take(LANES) {
            for (words, &word) in message.as_flattened_mut().iter_mut().zip(padded) {
                words[lane] = u32::from_le_bytes(word);
            }
        }
        let lens = items.map(|item| item.len() as u32);
        Backend::active().vectorise(
            #[inline(always)]
            || {
                *hashes = *keys;
                for (block, message) in (0..).zip(&*message) {
                    compress(hashes, message, block, &lens);
                }
            },
        );
        hashes
    }
}

/// Lanes whose item has ended before this block stay as they are.
#[inline(always)]
fn compress(hashes: &mut [Words; 8], message: &[Words; BLOCK_WORDS], block: u32, lens: &Words) {
    let mut state = [[0; LANES]; 16];
    state[..8].copy_from_slice(hashes);
    for (words, word) in state[8..].iter_mut().zip(IV) {
        *words = [word; LANES];
    }
    for lane in 0..LANES {
        let rest = lens[lane].saturating_sub(block * BLOCK_LEN);
        state[14][lane] = rest.min(BLOCK_LEN);
        state[15][lane] = KEYED_HASH
            | (u32::from(block == 0) * CHUNK_START)
            | (u32::from(rest <= BLOCK_LEN) * CHUNK_END_AND_ROOT);
    }
    for order in &SCHEDULE {
        let word = |at: usize| &message[order[at] % BLOCK_WORDS];
        mix(&mut state, [0, 4, 8, 12], word(0), word(1));
        mix(&mut state, [1, 5, 9, 13], word(2), word(3));
        mix(&mut state, [2, 6, 10, 14], word(4), word(5));
        mix(&mut state, [3, 7, 11, 15], word(6), word(7));
        mix(&mut state, [0, 5, 10, 15], word(8), word(9));
        mix(&mut state, [1, 6, 11, 12], word(10), word(11));
        mix(&mut state, [2, 7, 8, 13], word(12), word(13));
        mix(&mut state, [3, 4, 9, 14], word(14), word(15));
    }
    for (at, words) in hashes.iter_mut().enumerate() {
        for lane in 0..LANES {
            let next = state[at][lane] ^ state[at + 8][lane];
            words[lane] = if lens[lane] > block * BLOCK_LEN { next } else { words[lane] };
        }
    }
}

#[inline(always)]
fn mix(state: &mut [Words; 16], places: [usize; 4], first: &Words, second: &Words) {
    let [mut a, mut b, mut c, mut d] = places.map(|at| state[at]);
    let (first, second) = (*first, *second);
    for lane in 0..LANES {
        for (word, turn_d, turn_b) in [(first[lane], 16, 12), (second[lane], 8, 7)] {
            a[lane] = a[lane].wrapping_add(b[lane]).wrapping_add(word);
            d[lane] = (d[lane] ^ a[lane]).rotate_right(turn_d);
            c[lane] = c[lane].wrapping_add(d[lane]);
            b[lane] = (b[lane] ^ c[lane]).rotate_right(turn_b);
        }
    }
    [state[places[0]], state[places[1]], state[places[2]], state[places[3]]] = [a, b, c, d];
}

/// A key or a hash as words.
pub(crate) fn words(bytes: &[u8; 32]) -> [u32; 8] {
    bytemuck::cast::<_, [[u8; 4]; 8]>(*bytes).map(u32::from_le_bytes)
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    #[test]
    fn every_length_hashes_as_in_the_blake3_crate_in_every_lane() {
        let bytes: Vec<u8> = (0..300u32).map(|at| (at * 157 + 3) as u8).collect();
        let keys: [&[u8; 32]; LANES] = from_fn(|at| bytes[at..].first_chunk().unwrap());
        let key_words = from_fn(|word| keys.map(|key| words(key)[word]));
        for max_length in [1, 8, 64, 65, 128, 255] {
            let mut hasher = Hasher::new(max_length);
            for first in 0..max_length {
                let item = |lane: usize| &bytes[lane..][..1 + (first + 37 * lane) % max_length];
                let hashes = hasher.hash(&key_words, &from_fn(item));
                for (lane, key) in keys.into_iter().enumerate() {
                    let expected = words(blake3::keyed_hash(key, item(lane)).as_bytes());
                    assert_eq!(hashes.map(|words| words[lane]), expected);
                }
            }
        }
    }
}
