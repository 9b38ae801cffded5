//! `N` sponges in step. Vector `x + 5y` of the state holds word `(x, y)` of every sponge.

use std::array::from_fn;

use super::Messages;
use super::lanes::Lanes;
use crate::kernel::simd::each;

/// How far the step ρ rotates word `x + 5y` (FIPS 202, table 2).
const ROTATIONS: [u64; 25] =
    [0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14];
/// The word that the step π moves to position `x + 5y`.
const SOURCES: [usize; 25] =
    [0, 6, 12, 18, 24, 3, 9, 10, 16, 22, 1, 7, 13, 19, 20, 4, 5, 11, 17, 23, 2, 8, 14, 15, 21];
/// Indexing this spares a remainder.
const MOD_5: [usize; 25] =
    [0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1, 2, 3, 4];
/// The constants of the step ι, from their shift register (FIPS 202, algorithm 5).
const ROUND_CONSTANTS: [u64; 24] = {
    let (mut constants, mut register, mut round) = ([0; 24], 1u8, 0);
    while round < 24 {
        let mut j = 0;
        while j < 7 {
            constants[round] |= (register as u64 & 1) << ((1 << j) - 1);
            register = (register << 1) ^ ((register >> 7) * 0x71);
            j += 1;
        }
        round += 1;
    }
    constants
};

pub(super) fn shake<S: Lanes<N>, const N: usize, const RATE: usize>(s: S, mut batch: Messages<'_>) {
    s.enable(
        #[inline(always)]
        move || {
            let mut sponges = Sponges::<S, N, RATE> { s, state: [s.splat(0); 25] };
            let mut blocks = [[0; RATE]; N];
            let mut first = 0;
            while first < batch.count {
                let used = N.min(batch.count - first);
                // Idle lanes repeat the last message.
                let messages = from_fn(|lane| batch.message(first + lane.min(used - 1)));
                sponges.absorb(messages, &mut blocks);
                let mut done = 0;
                while done < batch.output_len {
                    sponges.squeeze(&mut blocks);
                    let len = RATE.min(batch.output_len - done);
                    for (lane, block) in blocks[..used].iter().enumerate() {
                        let output = &mut batch.output(first + lane)[done..];
                        // A copy of constant length is inlined.
                        match output.first_chunk_mut() {
                            Some(whole) => *whole = *block,
                            None => output.copy_from_slice(&block[..len]),
                        }
                    }
                    done += len;
                }
                sponges.state = [s.splat(0); 25];
                first += N;
            }
            blocks = [[0; RATE]; N];
            zeroize::optimization_barrier(&blocks);
            zeroize::optimization_barrier(&sponges.state);
        },
    );
}

struct Sponges<S: Lanes<N>, const N: usize, const RATE: usize> {
    s: S,
    state: [S::Vector; 25],
}

impl<S: Lanes<N>, const N: usize, const RATE: usize> Sponges<S, N, RATE> {
    const WORDS: usize = RATE >> 3;
    /// A block is transposed in squares of `N` words. The last one overlaps the one before it.
    const SQUARES: usize = Self::WORDS.div_ceil(N);

    /// Takes in whole messages and their padding. The last permutation is left to `squeeze`.
    #[inline(always)]
    fn absorb(&mut self, messages: [&[u8]; N], padded: &mut [[u8; RATE]; N]) {
        let mut done = 0;
        while messages[0].len() - done >= RATE {
            self.add_blocks(messages, done);
            permute(self.s, &mut self.state);
            done += RATE;
        }
        for (block, message) in padded.iter_mut().zip(messages) {
            let tail = &message[done..];
            *block = [0; RATE];
            block[..tail.len()].copy_from_slice(tail);
            block[tail.len()] = 0x1f;
            block[RATE - 1] |= 0x80;
        }
        self.add_blocks(from_fn(|lane| &padded[lane][..]), 0);
    }

    #[inline(always)]
    fn add_blocks(&mut self, messages: [&[u8]; N], offset: usize) {
        let s = self.s;
        for square in 0..Self::SQUARES {
            let start = (square * N).min(Self::WORDS - N);
            let rows =
                each!(s, N, |lane| s.load_bytes(&messages[lane][offset..][..RATE][8 * start..]));
            let words = s.transpose(rows);
            for word in square * N..start + N {
                self.state[word] = s.xor(self.state[word], words[word - start]);
            }
        }
    }

    #[inline(always)]
    fn squeeze(&mut self, blocks: &mut [[u8; RATE]; N]) {
        let s = self.s;
        permute(s, &mut self.state);
        for square in 0..Self::SQUARES {
            let start = (square * N).min(Self::WORDS - N);
            let rows = s.transpose(each!(s, N, |word| self.state[start + word]));
            for lane in 0..N {
                s.store_bytes(&mut blocks[lane][8 * start..], rows[lane]);
            }
        }
    }
}

/// Keccak-f\[1600\].
#[inline(never)]
fn permute<S: Lanes<N>, const N: usize>(s: S, state: &mut [S::Vector; 25]) {
    s.enable(
        #[inline(always)]
        move || {
            let mut words = *state;
            for constant in ROUND_CONSTANTS {
                words = round(s, &words, constant);
            }
            *state = words;
        },
    );
}

#[inline(always)]
fn round<S: Lanes<N>, const N: usize>(s: S, a: &[S::Vector; 25], constant: u64) -> [S::Vector; 25] {
    let parity = each!(s, 5, |x| s.xor3(s.xor3(a[x], a[x + 5], a[x + 10]), a[x + 15], a[x + 20]));
    let theta = each!(s, 5, |x| s.xor(parity[MOD_5[x + 4]], s.rotate(parity[MOD_5[x + 1]], 1)));
    let mut next = *a;
    // Written out, so that every index and rotation is a constant.
    macro_rules! planes {
        ($($y:literal)*) => {$(
            let b = each!(s, 5, |x| {
                let source = SOURCES[x + 5 * $y];
                s.rotate(s.xor(a[source], theta[MOD_5[source]]), ROTATIONS[source])
            });
            for x in 0..5 {
                next[x + 5 * $y] = s.chi(b[x], b[MOD_5[x + 1]], b[MOD_5[x + 2]]);
            }
        )*};
    }
    planes!(0 1 2 3 4);
    next[0] = s.xor(next[0], s.splat(constant));
    next
}
