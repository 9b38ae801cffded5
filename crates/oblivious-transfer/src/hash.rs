//! Domain separation, and the tweakable correlation-robust hash H(n, x) = E(E(x) ⊕ n) ⊕ E(x).
//!
//! E is AES under a public key that changes every 256 indices, which bounds the gain of a search
//! against many outputs at once. The low half of n is the index, and the high half counts the
//! blocks of a long output.

use lattice_core::{SecretVec, wipe};
use lattice_wire::{Blake3, Transcript};

use crate::Block;
use crate::kernel::aes::Cipher;
use crate::kernel::stretch::stretch;
use crate::kernel::{Engine, Quad};

const INDICES_PER_KEY: usize = 256;

/// A public digest that names one use, from which its hashes and public AES keys are derived.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Domain {
    pub(crate) digest: [u8; 32],
    pub(crate) engine: Engine,
}

impl Domain {
    pub(crate) fn transcript(&self, label: &'static str) -> Transcript<Blake3> {
        let mut transcript = Transcript::new(label);
        transcript.field(self.digest);
        transcript
    }

    pub(crate) fn child(&self, label: &'static str, field: impl AsRef<[u8]>) -> Self {
        Self { digest: self.transcript(label).field(field).digest(), engine: self.engine }
    }

    pub(crate) fn key(&self, label: &'static str) -> Block {
        digest_blocks(&self.transcript(label))[0]
    }

    #[cfg(test)]
    pub(crate) fn example() -> Self {
        Self { digest: [0; 32], engine: Engine::new(lattice_core::Backend::active()) }
    }
}

pub(crate) fn digest_blocks(transcript: &Transcript<Blake3>) -> [Block; 2] {
    bytemuck::cast::<_, [[u8; 16]; 2]>(transcript.digest()).map(Block::from_le_bytes)
}

/// The hash under one family of keys. Whoever holds it must use each index for one correlation.
#[derive(Clone, Copy)]
pub(crate) struct Hasher {
    pub(crate) engine: Engine,
    /// The key for index n is the encryption of ⌊n / 256⌋ under this one.
    pub(crate) master_key: Block,
}

impl Hasher {
    pub(crate) fn new(domain: &Domain, label: &'static str) -> Self {
        Self { engine: domain.engine, master_key: domain.key(label) }
    }

    /// The ciphers for `count` indices from `first`, in order.
    fn ciphers(self, first: u64, count: usize) -> impl Iterator<Item = Cipher> {
        let skipped = first as usize % INDICES_PER_KEY;
        let mut keys = vec![0; (skipped + count).div_ceil(INDICES_PER_KEY)];
        let master = Cipher::new(self.engine, self.master_key);
        master.stream((first / INDICES_PER_KEY as u64).into(), &mut keys);
        keys.into_iter().map(move |key| Cipher::new(self.engine, key))
    }

    /// For each offset and its output, writes `width` bytes of H(`first` + i, `inputs[i]` ⊕ offset)
    /// for every i.
    pub(crate) fn messages<const N: usize>(
        self,
        first: u64,
        inputs: &[Block],
        width: usize,
        mut outputs: [(Block, &mut [u8]); N],
    ) {
        let mut scratch = [Quad::default(); INDICES_PER_KEY / 4];
        let mut done = 0;
        for cipher in self.ciphers(first, inputs.len()) {
            let index = first + done as u64;
            let count =
                (INDICES_PER_KEY - index as usize % INDICES_PER_KEY).min(inputs.len() - done);
            let inner = &mut bytemuck::cast_slice_mut(&mut scratch)[..count];
            for (offset, output) in &mut outputs {
                cipher.encrypt(&inputs[done..][..count], *offset, inner);
                stretch(&cipher, inner, index, width, &mut output[done * width..]);
            }
            done += count;
        }
        wipe(&mut scratch);
    }

    /// `out[i]` = H(`first` + i, `inputs[i]`).
    pub(crate) fn blocks(self, first: u64, inputs: &[Block], out: &mut [Block]) {
        self.messages(first, inputs, 16, [(0, bytemuck::cast_slice_mut(out))]);
        out.iter_mut().for_each(|block| *block = Block::from_le(*block));
    }

    /// Replaces `values[i]` by H(`first` + `positions[i]`, `values[i]`). Positions are below `span`.
    pub(crate) fn scattered(
        self,
        first: u64,
        span: usize,
        positions: &[u32],
        values: &mut [Block],
    ) {
        // A counting sort brings together the values under each key.
        let skipped = first as usize % INDICES_PER_KEY;
        let bucket = |position: u32| (skipped + position as usize) / INDICES_PER_KEY;
        let mut bounds = vec![0; (skipped + span).div_ceil(INDICES_PER_KEY) + 1];
        positions.iter().for_each(|&position| bounds[bucket(position)] += 1);
        for next in 1..bounds.len() {
            bounds[next] += bounds[next - 1];
        }
        let largest = bounds.windows(2).map(|pair| pair[1] - pair[0]).fold(bounds[0], usize::max);
        let mut order = SecretVec::<usize>::zeroed(positions.len());
        for (i, &position) in positions.iter().enumerate() {
            bounds[bucket(position)] -= 1;
            order[bounds[bucket(position)]] = i;
        }

        let [mut input, mut output] = [(); 2].map(|()| SecretVec::<Block>::zeroed(largest));
        for (cipher, bounds) in self.ciphers(first, span).zip(bounds.windows(2)) {
            let members = &order[bounds[0]..bounds[1]];
            let (input, output) = (&mut input[..members.len()], &mut output[..members.len()]);
            input.iter_mut().zip(members).for_each(|(input, &i)| *input = values[i]);
            cipher.encrypt(input, 0, output);
            for ((input, &inner), &i) in input.iter_mut().zip(&*output).zip(members) {
                values[i] = inner;
                *input = inner ^ Block::from(first + u64::from(positions[i]));
            }
            cipher.encrypt(input, 0, output);
            output.iter().zip(members).for_each(|(outer, &i)| values[i] ^= outer);
        }
    }
}

#[cfg(test)]
mod tests {
    use aes::cipher::{BlockCipherEncrypt, KeyInit};

    use super::*;

    fn aes(key: Block, block: Block) -> Block {
        let mut block = block.to_le_bytes().into();
        aes::Aes128::new(&key.to_le_bytes().into()).encrypt_block(&mut block);
        Block::from_le_bytes(block.into())
    }

    fn model(hasher: Hasher, index: u64, counter: Block, x: Block) -> Block {
        let key = aes(hasher.master_key, (index / 256).into());
        aes(key, aes(key, x) ^ Block::from(index) ^ counter << 64) ^ aes(key, x)
    }

    #[test]
    fn every_form_follows_the_formula() {
        let hasher = Hasher::new(&Domain::example(), "test");
        // Equal inputs, so that only the index tells the outputs apart.
        let (first, inputs, offset) = ((1 << 32) - 300, [5; 700], 1 << 100);
        let mut messages = vec![0; 700 * 48];
        hasher.messages(first, &inputs, 48, [(offset, &mut messages)]);
        for (i, &block) in messages.as_chunks().0.iter().enumerate() {
            let expected = model(hasher, first + i as u64 / 3, i as Block % 3, 5 ^ offset);
            assert_eq!(Block::from_le_bytes(block), expected);
        }

        let (positions, mut values) = ([699, 0, 43, 44, 300, 0], [1, 2, 3, 4, 5, 6]);
        hasher.scattered(first, 700, &positions, &mut values);
        for ((position, value), x) in positions.into_iter().zip(values).zip(1..) {
            assert_eq!(value, model(hasher, first + u64::from(position), 0, x));
        }
    }
}
