//! Blocks of 128 bits, and strings of bits.

use lattice_core::SecretVec;
use rand_core::CryptoRng;

/// 128 bits. As bytes they are little-endian, and in GF(2^128) bit t is the coefficient of X^t.
pub type Block = u128;

/// Secret bits, eight to a byte from the lowest bit up. Spare bits are zero.
pub type Bits = zeroize::Zeroizing<Vec<u8>>;

/// One block from every `width` bytes.
pub(crate) fn read_blocks(bytes: &[u8], width: usize) -> SecretVec<Block> {
    let mut blocks = SecretVec::<Block>::zeroed(bytes.len() / width);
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

/// Bit `index` of a string of [`Bits`], as 0 or 1.
pub(crate) fn bit(bits: &[u8], index: usize) -> u8 {
    bits[index / 8] >> (index % 8) & 1
}

pub(crate) fn random_block(rng: &mut impl CryptoRng) -> Block {
    let mut bytes = [0; 16];
    rng.fill_bytes(&mut bytes);
    Block::from_le_bytes(bytes)
}
