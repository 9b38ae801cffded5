//! The outer half of the tweakable hash, which writes messages of any width side by side.

use super::aes::{Cipher, encrypt_portable};
use crate::Block;
use crate::secret::Secret;

/// Writes `width` bytes for each x in `inner`. Block j of message i is `E(x ^ n) ^ x`, where n has
/// `first + i` in its low half and j in its high half.
///
/// Bytes of `out` after the last message may be overwritten too.
pub(crate) fn stretch(cipher: &Cipher, inner: &[Block], first: u64, width: usize, out: &mut [u8]) {
    assert!(out.len() >= inner.len() * width);
    dispatch!(
        cipher.engine,
        |simd| vector::stretch(simd, &cipher.round_keys, inner, first, width, out),
        stretch_portable(cipher.round_keys[0], inner, first, width, out)
    );
}

fn stretch_portable(key: Block, inner: &[Block], first: u64, width: usize, out: &mut [u8]) {
    let columns = width.div_ceil(16);
    let mut blocks = Secret::zeroed(inner.len() * columns);
    for ((row, x), index) in blocks.chunks_mut(columns).zip(inner).zip(first..) {
        for (j, block) in row.iter_mut().enumerate() {
            *block = x ^ Block::from(index) ^ (j as Block) << 64;
        }
    }
    encrypt_portable(key, &mut blocks);
    for ((row, x), message) in blocks.chunks_mut(columns).zip(inner).zip(out.chunks_mut(width)) {
        row.iter_mut().for_each(|block| *block = (*block ^ x).to_le());
        message.copy_from_slice(&bytemuck::cast_slice(row)[..width]);
    }
}

/// Whole blocks or vectors are stored, which spill into the next messages. So the messages are
/// written in rising order, and the parts of a message in falling order.
#[cfg(target_arch = "x86_64")]
mod vector {
    use super::super::aes::vector::{encrypt, splat_keys};
    use super::super::simd::Simd;
    use crate::Block;

    /// Beyond this, a message gets vectors of its own.
    const MAX_SHORT: usize = 32;

    struct Job<S: Simd> {
        simd: S,
        round_keys: [S::Vector; 11],
        width: usize,
    }

    impl<S: Simd> Job<S> {
        /// Makes `4 * N` messages, one in each lane. `out` needs room for the spill.
        #[cfg_attr(not(unoptimised), inline(always))]
        fn short<const N: usize>(&self, inner: &[Block], first: u64, out: &mut [u8]) {
            let (simd, inner) = (self.simd, &inner.as_chunks().0[..N]);
            for column in (0..self.width.div_ceil(16)).rev() {
                let tweak = simd.splat(&((column as Block) << 64 | Block::from(first)));
                let mut tweaks = simd.add_halves(tweak, simd.load(&[0, 1, 2, 3]));
                let mut states = [tweaks; N];
                for i in 0..N {
                    states[i] = simd.xor(simd.load(&inner[i]), tweaks);
                    tweaks = simd.add_halves(tweaks, simd.splat(&4));
                }
                let states = encrypt(simd, &self.round_keys, states);
                let out = &mut out[16 * column..];
                for i in 0..N {
                    let messages = simd.xor(states[i], simd.load(&inner[i]));
                    simd.scatter(messages, self.width, &mut out[4 * i * self.width..]);
                }
            }
        }

        /// Makes `N` messages, 64 bytes at a time. `out` needs room for the spill.
        #[cfg_attr(not(unoptimised), inline(always))]
        fn long<const N: usize>(&self, inner: &[Block], first: u64, out: &mut [u8]) {
            let (simd, inner) = (self.simd, &inner[..N]);
            for part in (0..self.width.div_ceil(64)).rev() {
                let tweak = simd.splat(&((4 * part as Block) << 64 | Block::from(first)));
                let mut tweaks = simd.add_halves(tweak, simd.load(&[0, 1 << 64, 2 << 64, 3 << 64]));
                let mut states = [tweaks; N];
                for i in 0..N {
                    states[i] = simd.xor(simd.splat(&inner[i]), tweaks);
                    tweaks = simd.add_halves(tweaks, simd.splat(&1));
                }
                let states = encrypt(simd, &self.round_keys, states);
                for i in 0..N {
                    let blocks = simd.blocks(simd.xor(states[i], simd.splat(&inner[i])));
                    out[i * self.width + 64 * part..][..64]
                        .copy_from_slice(bytemuck::bytes_of(&blocks));
                }
            }
        }

        #[cfg_attr(not(unoptimised), inline(always))]
        fn run<const N: usize>(&self, inner: &[Block], first: u64, out: &mut [u8]) {
            let (step, spill) = if self.width > MAX_SHORT { (N, 64) } else { (4 * N, 16) };
            let room = step * self.width + spill;
            for (number, inner) in inner.chunks(step).enumerate() {
                let first = first + (number * step) as u64;
                let out = &mut out[number * step * self.width..];
                // The last messages go through buffers that have room.
                let mut padded = (inner.len() < step || out.len() < room).then(|| {
                    (super::Secret::<Block>::zeroed(step), super::Secret::<u8>::zeroed(room))
                });
                let (source, target) = match &mut padded {
                    Some((source, target)) => {
                        source[..inner.len()].copy_from_slice(inner);
                        (&source[..], &mut target[..])
                    }
                    None => (inner, &mut *out),
                };
                if self.width > MAX_SHORT {
                    self.long::<N>(source, first, target);
                } else {
                    self.short::<N>(source, first, target);
                }
                if let Some((_, target)) = &padded {
                    let len = inner.len() * self.width;
                    out[..len].copy_from_slice(&target[..len]);
                }
            }
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn stretch<S: Simd>(
        simd: S,
        round_keys: &[Block; 11],
        inner: &[Block],
        first: u64,
        width: usize,
        out: &mut [u8],
    ) {
        let job = Job { simd, round_keys: splat_keys(simd, round_keys), width };
        match S::IN_FLIGHT {
            2 => job.run::<2>(inner, first, out),
            _ => job.run::<4>(inner, first, out),
        }
    }
}
