//! AES-128 on many blocks. The portable form is the `aes` crate, which is constant-time everywhere.

use aes::Aes128Enc;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use lattice_core::wipe;

use super::Engine;
use crate::Block;

/// An expanded key.
pub(crate) struct Cipher {
    pub(super) engine: Engine,
    /// The portable engine fills only the first, which is the key itself.
    pub(super) round_keys: [Block; 11],
}

impl Cipher {
    pub(crate) fn new(engine: Engine, key: Block) -> Self {
        #[allow(unused_mut, reason = "only the x86-64 engines expand the key here")]
        let mut round_keys = [key; 11];
        dispatch!(engine, |simd| vector::expand_one(simd, &mut round_keys), ());
        Self { engine, round_keys }
    }

    /// `out[i] = E(input[i] ^ offset)`.
    pub(crate) fn encrypt(&self, input: &[Block], offset: Block, out: &mut [Block]) {
        assert_eq!(input.len(), out.len());
        self.run::<true>(input, offset, out);
    }

    /// `out[i] = E(first + i)`, where the low half of the sum must not overflow.
    pub(crate) fn stream(&self, first: Block, out: &mut [Block]) {
        self.run::<false>(&[], first, out);
    }

    fn run<const READ: bool>(&self, input: &[Block], mask: Block, out: &mut [Block]) {
        dispatch!(
            self.engine,
            |simd| vector::run::<_, READ>(simd, &self.round_keys, input, mask, out),
            {
                for (i, block) in out.iter_mut().enumerate() {
                    *block = if READ { input[i] ^ mask } else { mask + i as Block };
                }
                encrypt_portable(self.round_keys[0], out);
            }
        );
    }
}

impl Drop for Cipher {
    fn drop(&mut self) {
        wipe(&mut self.round_keys);
    }
}

pub(super) fn encrypt_portable(key: Block, blocks: &mut [Block]) {
    blocks.iter_mut().for_each(|block| *block = block.to_le());
    let bytes = aes::Block::cast_slice_from_core_mut(bytemuck::cast_slice_mut(blocks));
    Aes128Enc::new(&key.to_le_bytes().into()).encrypt_blocks(bytes);
    blocks.iter_mut().for_each(|block| *block = Block::from_le(*block));
}

#[cfg(target_arch = "x86_64")]
pub(super) mod vector {
    use super::super::simd::Simd;
    use crate::Block;

    /// The round keys of four keys, each in its own lane.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub(in super::super) fn expand<S: Simd>(simd: S, mut key: S::Vector) -> [S::Vector; 11] {
        const EACH_WORD: Block = 0x0000_0001_0000_0001_0000_0001_0000_0001;
        // With the rotated last word in all four columns, ShiftRows changes nothing, so a last
        // round is SubWord and the round constant.
        let rotated_last_word = simd.splat(&(0x0c0f_0e0d * EACH_WORD));
        let zero = simd.splat(&0);
        let second_word_above = simd.splat(&0x0706_0504_0706_0504_8080_8080_8080_8080);
        let mut round_keys = [zero; 11];
        round_keys[0] = key;
        for (round, constant) in [1, 2, 4, 8, 16, 32, 64, 128, 27, 54].into_iter().enumerate() {
            let constant = simd.splat(&(constant * EACH_WORD));
            let substituted = simd.last_round(simd.shuffle(key, rotated_last_word), constant);
            key = simd.xor(key, simd.shift_halves_left(key, 32));
            key = simd.xor(key, simd.shuffle(key, second_word_above));
            key = simd.xor(key, substituted);
            round_keys[round + 1] = key;
        }
        round_keys
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn expand_one<S: Simd>(simd: S, round_keys: &mut [Block; 11]) {
        let expanded = expand(simd, simd.splat(&round_keys[0]));
        for (round_key, vector) in round_keys.iter_mut().zip(expanded) {
            *round_key = simd.blocks(vector)[0];
        }
    }

    /// Encrypts `N` vectors, round by round.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub(in super::super) fn encrypt<S: Simd, const N: usize>(
        simd: S,
        round_keys: &[S::Vector; 11],
        mut states: [S::Vector; N],
    ) -> [S::Vector; N] {
        for state in &mut states {
            *state = simd.xor(*state, round_keys[0]);
        }
        for &key in &round_keys[1..10] {
            for state in &mut states {
                *state = simd.round(*state, key);
            }
        }
        for state in &mut states {
            *state = simd.last_round(*state, round_keys[10]);
        }
        states
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(in super::super) fn splat_keys<S: Simd>(
        simd: S,
        round_keys: &[Block; 11],
    ) -> [S::Vector; 11] {
        let mut vectors = [simd.splat(&0); 11];
        for (vector, key) in vectors.iter_mut().zip(round_keys) {
            *vector = simd.splat(key);
        }
        vectors
    }

    /// Does as many groups of `N` vectors as fit from block `done`, and says where it ended.
    /// `masks` is added to the input if there is one, and is a counter otherwise.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn run_groups<S: Simd, const READ: bool, const N: usize>(
        simd: S,
        round_keys: &[S::Vector; 11],
        masks: &mut S::Vector,
        (input, out): (&[Block], &mut [Block]),
        mut done: usize,
    ) -> usize {
        while let Some(out) = out[done..].as_chunks_mut::<4>().0.first_chunk_mut::<N>() {
            let input = if READ { &input[done..].as_chunks().0[..N] } else { &[] };
            let mut states = [*masks; N];
            for i in 0..N {
                if READ {
                    states[i] = simd.xor(simd.load(&input[i]), *masks);
                } else {
                    states[i] = *masks;
                    *masks = simd.add_halves(*masks, simd.splat(&4));
                }
            }
            let states = encrypt(simd, round_keys, states);
            for i in 0..N {
                out[i] = simd.blocks(states[i]);
            }
            done += 4 * N;
        }
        done
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn run<S: Simd, const READ: bool>(
        simd: S,
        round_keys: &[Block; 11],
        input: &[Block],
        mask: Block,
        out: &mut [Block],
    ) {
        let keys = &splat_keys(simd, round_keys);
        let steps = if READ { [0; 4] } else { [0, 1, 2, 3] };
        let masks = &mut simd.add_halves(simd.splat(&mask), simd.load(&steps));
        let done = match S::IN_FLIGHT {
            8 => run_groups::<S, READ, 8>(simd, keys, masks, (input, out), 0),
            4 => run_groups::<S, READ, 4>(simd, keys, masks, (input, out), 0),
            _ => run_groups::<S, READ, 2>(simd, keys, masks, (input, out), 0),
        };
        let done = run_groups::<S, READ, 1>(simd, keys, masks, (input, out), done);
        let rest = out.len() - done;
        if rest > 0 {
            let (mut padded, mut result) = ([0; 4], [0; 4]);
            if READ {
                padded[..rest].copy_from_slice(&input[done..]);
            }
            run_groups::<S, READ, 1>(simd, keys, masks, (&padded, &mut result), 0);
            out[done..].copy_from_slice(&result[..rest]);
        }
    }
}
