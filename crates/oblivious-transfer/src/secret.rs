//! Heap buffers that are wiped on drop, and small helpers for secrets.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use lattice_core::wipe;
use rand_core::CryptoRng;

use crate::Block;
use crate::kernel::Quad;

/// A slice of secrets. Unlike `Zeroizing`, it is wiped at the speed of `memset`.
pub(crate) struct Secret<T: Pod>(Box<[T]>);

impl<T: Pod> Secret<T> {
    pub(crate) fn zeroed(len: usize) -> Self {
        Self(bytemuck::zeroed_slice_box(len))
    }

    pub(crate) fn copy_of(values: &[T]) -> Self {
        Self(values.into())
    }
}

impl Secret<Block> {
    /// One block from every `width` bytes.
    pub(crate) fn from_le_bytes(bytes: &[u8], width: usize) -> Self {
        let mut blocks = Self::zeroed(bytes.len() / width);
        if width == size_of::<Block>() {
            bytemuck::cast_slice_mut(&mut blocks).copy_from_slice(bytes.as_chunks::<16>().0);
        } else {
            for (block, bytes) in blocks.iter_mut().zip(bytes.chunks(width)) {
                bytemuck::bytes_of_mut(block)[..width].copy_from_slice(bytes);
            }
        }
        blocks.iter_mut().for_each(|block| *block = Block::from_le(*block));
        blocks
    }
}

impl Secret<Quad> {
    pub(crate) fn blocks(&self) -> &[Block] {
        bytemuck::cast_slice(self)
    }

    pub(crate) fn blocks_mut(&mut self) -> &mut [Block] {
        bytemuck::cast_slice_mut(self)
    }
}

impl<T: Pod> Deref for Secret<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> DerefMut for Secret<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Pod> Drop for Secret<T> {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// Bit `index` of a string of [`Bits`](crate::Bits), as 0 or 1.
pub(crate) fn bit(bits: &[u8], index: usize) -> u8 {
    bits[index / 8] >> (index % 8) & 1
}

pub(crate) fn random_block(rng: &mut impl CryptoRng) -> Block {
    let mut bytes = [0; 16];
    rng.fill_bytes(&mut bytes);
    Block::from_le_bytes(bytes)
}
