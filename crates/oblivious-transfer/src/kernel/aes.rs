//! AES-128 on many blocks. The portable form is the `aes` crate, which is constant-time everywhere.

use aes::Aes128Enc;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use zeroize::Zeroize;

use super::Engine;
use crate::Block;

/// An expanded key.
pub(crate) struct Cipher {
    engine: Engine,
    /// The portable engine fills only the first, which is the key itself.
    round_keys: [Block; 11],
}

impl Cipher {
    pub(crate) fn new(engine: Engine, key: Block) -> Self {
        let mut round_keys = [key; 11];
        dispatch!(engine, |simd| vector::expand_one(simd, &mut round_keys), ());
        Self { engine, round_keys }
    }

    /// `out[i] = E(input[i] ^ offset)`.
    pub(crate) fn encrypt(&self, input: &[Block], offset: Block, out: &mut [Block]) {
        self.run::<true, false>(input, offset, out);
    }

    /// `out[i] = E(first + i)`, where the low half of the sum must not overflow.
    pub(crate) fn stream(&self, first: Block, out: &mut [Block]) {
        self.run::<false, true>(&[], first, out);
    }

    /// `out[i] = E(input[i] ^ (first + i)) ^ input[i]`, with the sum as in `stream`.
    pub(crate) fn tweak(&self, input: &[Block], first: Block, out: &mut [Block]) {
        self.run::<true, true>(input, first, out);
    }

    fn run<const READ: bool, const COUNT: bool>(
        &self,
        input: &[Block],
        mask: Block,
        out: &mut [Block],
    ) {
        assert!(!READ || input.len() == out.len());
        dispatch!(
            self.engine,
            |simd| vector::run::<_, READ, COUNT>(simd, &self.round_keys, input, mask, out),
            run_portable::<READ, COUNT>(self.round_keys[0], input, mask, out)
        );
    }
}

impl Drop for Cipher {
    fn drop(&mut self) {
        self.round_keys.zeroize();
    }
}

fn run_portable<const READ: bool, const COUNT: bool>(
    key: Block,
    input: &[Block],
    mask: Block,
    out: &mut [Block],
) {
    for (i, block) in out.iter_mut().enumerate() {
        *block = if READ { input[i] } else { 0 } ^ if COUNT { mask + i as Block } else { mask };
    }
    encrypt_portable(key, out);
    if READ && COUNT {
        out.iter_mut().zip(input).for_each(|(block, input)| *block ^= input);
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

    /// What is added to the input blocks: one block, or a counter.
    struct Pass<S: Simd, const READ: bool, const COUNT: bool> {
        simd: S,
        round_keys: [S::Vector; 11],
        masks: S::Vector,
    }

    impl<S: Simd, const READ: bool, const COUNT: bool> Pass<S, READ, COUNT> {
        /// Does as many groups of `N` vectors as fit from block `done`, and says where it ended.
        #[cfg_attr(not(unoptimised), inline(always))]
        fn groups<const N: usize>(
            &mut self,
            input: &[Block],
            out: &mut [Block],
            mut done: usize,
        ) -> usize {
            let simd = self.simd;
            while let Some(out) = out[done..].as_chunks_mut::<4>().0.first_chunk_mut::<N>() {
                let input = if READ { &input[done..].as_chunks().0[..N] } else { &[] };
                let mut states = [self.masks; N];
                for i in 0..N {
                    states[i] =
                        if READ { simd.xor(simd.load(&input[i]), self.masks) } else { self.masks };
                    if COUNT {
                        self.masks = simd.add_halves(self.masks, simd.splat(&4));
                    }
                }
                let mut states = encrypt(simd, &self.round_keys, states);
                for i in 0..N {
                    if READ && COUNT {
                        states[i] = simd.xor(states[i], simd.load(&input[i]));
                    }
                    out[i] = simd.blocks(states[i]);
                }
                done += 4 * N;
            }
            done
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn run<S: Simd, const READ: bool, const COUNT: bool>(
        simd: S,
        round_keys: &[Block; 11],
        input: &[Block],
        mask: Block,
        out: &mut [Block],
    ) {
        let masks = simd.splat(&mask);
        let mut pass = Pass::<S, READ, COUNT> { simd, round_keys: [masks; 11], masks };
        for (vector, key) in pass.round_keys.iter_mut().zip(round_keys) {
            *vector = simd.splat(key);
        }
        if COUNT {
            pass.masks = simd.add_halves(masks, simd.load(&[0, 1, 2, 3]));
        }
        let done = match S::IN_FLIGHT {
            8 => pass.groups::<8>(input, out, 0),
            4 => pass.groups::<4>(input, out, 0),
            _ => pass.groups::<2>(input, out, 0),
        };
        let done = pass.groups::<1>(input, out, done);
        let rest = out.len() - done;
        if rest > 0 {
            let (mut padded, mut result) = ([0; 4], [0; 4]);
            if READ {
                padded[..rest].copy_from_slice(&input[done..]);
            }
            pass.groups::<1>(&padded, &mut result, 0);
            out[done..].copy_from_slice(&result[..rest]);
        }
    }
}
