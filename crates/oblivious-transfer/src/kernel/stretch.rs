//! The outer half of the tweakable hash, which writes messages of any width side by side.

use lattice_core::SecretVec;

use super::aes::{Cipher, encrypt_portable};
use crate::Block;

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
    let mut blocks = SecretVec::zeroed(inner.len() * columns);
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
    use super::{Block, SecretVec};

    /// Beyond this, a message gets vectors of its own.
    const MAX_SHORT: usize = 32;

    struct Job<S: Simd> {
        simd: S,
        round_keys: [S::Vector; 11],
        width: usize,
    }

    impl<S: Simd> Job<S> {
        /// The inputs of vector `i`: one message in all lanes if `LONG`, or else one in each.
        #[cfg_attr(not(unoptimised), inline(always))]
        fn input<const LONG: bool>(&self, inner: &[Block], i: usize) -> S::Vector {
            if LONG { self.simd.splat(&inner[i]) } else { self.simd.load(&inner.as_chunks().0[i]) }
        }

        /// Makes the messages of `N` vectors. `out` needs room for the spill.
        #[cfg_attr(not(unoptimised), inline(always))]
        fn step<const N: usize, const LONG: bool>(
            &self,
            inner: &[Block],
            first: u64,
            out: &mut [u8],
        ) {
            // A vector holds this many messages, and this many blocks of each.
            let (messages, blocks) = if LONG { (1, 4) } else { (4, 1) };
            let lanes = if LONG { &[0, 1 << 64, 2 << 64, 3 << 64] } else { &[0, 1, 2, 3] };
            let (simd, inner) = (self.simd, &inner[..messages * N]);
            for part in (0..self.width.div_ceil(16 * blocks)).rev() {
                let tweak = simd.splat(&(((blocks * part) as Block) << 64 | Block::from(first)));
                let mut tweaks = simd.add_halves(tweak, simd.load(lanes));
                let mut states = [tweaks; N];
                for (i, state) in states.iter_mut().enumerate() {
                    *state = simd.xor(self.input::<LONG>(inner, i), tweaks);
                    tweaks = simd.add_halves(tweaks, simd.splat(&(messages as Block)));
                }
                states = encrypt(simd, &self.round_keys, states);
                for (i, state) in states.iter_mut().enumerate() {
                    *state = simd.xor(*state, self.input::<LONG>(inner, i));
                }
                match LONG {
                    true => simd.scatter(states, self.width, &mut out[64 * part..]),
                    false => simd.scatter_blocks(states, self.width, &mut out[16 * part..]),
                }
            }
        }

        #[cfg_attr(not(unoptimised), inline(always))]
        fn run<const N: usize, const LONG: bool>(
            &self,
            inner: &[Block],
            first: u64,
            out: &mut [u8],
        ) {
            let (count, spill) = if LONG { (N, 64) } else { (4 * N, 16) };
            let room = count * self.width + spill;
            let mut done = 0;
            while done + count <= inner.len() && done * self.width + room <= out.len() {
                let out = &mut out[done * self.width..];
                self.step::<N, LONG>(&inner[done..], first + done as u64, out);
                done += count;
            }
            // The last messages go through buffers that have room.
            for rest in inner[done..].chunks(count) {
                let (mut padded, mut messages) =
                    (SecretVec::zeroed(count), SecretVec::zeroed(room));
                padded[..rest.len()].copy_from_slice(rest);
                self.step::<N, LONG>(&padded, first + done as u64, &mut messages);
                let len = rest.len() * self.width;
                out[done * self.width..][..len].copy_from_slice(&messages[..len]);
                done += count;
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
        match (S::IN_FLIGHT, width > MAX_SHORT) {
            (8, false) => job.run::<8, false>(inner, first, out),
            (8, true) => job.run::<8, true>(inner, first, out),
            (4, false) => job.run::<4, false>(inner, first, out),
            (4, true) => job.run::<4, true>(inner, first, out),
            (_, false) => job.run::<2, false>(inner, first, out),
            (_, true) => job.run::<2, true>(inner, first, out),
        }
    }
}
