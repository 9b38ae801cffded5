//! The tweakable correlation-robust hash H(n, x) = E(E(x) ⊕ n) ⊕ E(x).
//!
//! E is AES under a public key that changes every 256 indices, which bounds the gain of a search
//! against many outputs at once. The low half of n is the index, and the high half counts the
//! blocks of a long output.

use crate::Block;
use crate::config::Context;
use crate::kernel::Engine;
use crate::kernel::aes::Cipher;
use crate::secret::{Secret, wipe};

const INDICES_PER_KEY: usize = 256;

/// The hash under one family of keys. Whoever holds it must use each index for one correlation.
#[derive(Clone, Copy)]
pub(crate) struct Hasher {
    pub(crate) engine: Engine,
    /// The key for index n is the encryption of ⌊n / 256⌋ under this one.
    pub(crate) master_key: Block,
}

impl Hasher {
    pub(crate) fn new(context: &Context, label: &'static str) -> Self {
        Self { engine: context.engine, master_key: context.key(label) }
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
        mut inputs: &[Block],
        width: usize,
        mut outputs: [(Block, &mut [u8]); N],
    ) {
        // Long messages are written a column at a time, so fewer must share the cache.
        let tile_len = if width > 32 { 64 } else { INDICES_PER_KEY };
        let mut scratch = [[0; INDICES_PER_KEY]; 2];
        let mut done = 0;
        for cipher in self.ciphers(first, inputs.len()) {
            let room = INDICES_PER_KEY - (first + done as u64) as usize % INDICES_PER_KEY;
            let under_key = inputs.split_off(..room.min(inputs.len())).expect("within the inputs");
            for tile in under_key.chunks(tile_len) {
                let [inner, column] = scratch.each_mut().map(|blocks| &mut blocks[..tile.len()]);
                for (offset, output) in &mut outputs {
                    cipher.encrypt(tile, *offset, inner);
                    for counter in (0..width.div_ceil(16)).rev() {
                        let tweak = (counter as Block) << 64 | Block::from(first + done as u64);
                        cipher.tweak(inner, tweak, column);
                        spread(column, width, &mut output[done * width + 16 * counter..]);
                    }
                }
                done += tile.len();
            }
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
        let mut order = Secret::<usize>::zeroed(positions.len());
        for (i, &position) in positions.iter().enumerate() {
            bounds[bucket(position)] -= 1;
            order[bounds[bucket(position)]] = i;
        }

        let [mut input, mut output] = [(); 2].map(|()| Secret::<Block>::zeroed(largest));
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

/// Writes block i at byte `i * stride`, as far as `out` goes.
///
/// A block may spill into the next messages, whose first bytes must therefore be written later.
fn spread(blocks: &[Block], stride: usize, out: &mut [u8]) {
    if stride == 1 {
        out.iter_mut().zip(blocks).for_each(|(byte, &block)| *byte = block as u8);
        return;
    }
    for (i, block) in blocks.iter().enumerate() {
        let rest = &mut out[i * stride..];
        match rest.first_chunk_mut() {
            Some(whole) => *whole = block.to_le_bytes(),
            None => rest.copy_from_slice(&block.to_le_bytes()[..rest.len()]),
        }
    }
}
