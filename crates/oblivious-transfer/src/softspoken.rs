//! SoftSpoken OT extension (ePrint 2022/192), which generalises IKNP, with one GGM tree of 16 seeds
//! for each nibble D of Δ.
//!
//! The receiver knows every leaf x, and the sender every leaf but D. Each leaf seeds a stream g_x.
//! The receiver sums all streams into u, and those with bit t of x set into v_t. The sender keeps
//! leaf x at place x ⊕ D, so the same sums give it v_t ⊕ D_t·u without any secret index.

use lattice_core::SecretVec;
use rand_core::CryptoRng;
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroizing;

use crate::block::random_block;
use crate::correlation::{CotGroup, GROUP};
use crate::hash::{Domain, digest_blocks};
use crate::kernel::aes::Cipher;
use crate::kernel::transpose::transpose;
use crate::kernel::{Engine, Quad};
use crate::wire::Wire;
use crate::{Block, base};

const NIBBLES: usize = 32;
const LEAVES: usize = 16;
/// The blocks that one stream gives to a group.
const STREAM: usize = GROUP / 128;

/// The masked sums of the trees' levels: two for each base OT.
pub(crate) const TREES_LEN: usize = base::COUNT * 32;

pub(crate) const fn traffic(cots: u64) -> u64 {
    cots.div_ceil(GROUP as u64) * ((NIBBLES - 1) * STREAM * 16) as u64
}

pub(crate) struct SoftSpoken {
    engine: Engine,
    leaves: Vec<Cipher>,
    /// Only the sender has it.
    delta: Option<Zeroizing<Block>>,
    groups_made: u64,
    streams: SecretVec<Quad>,
    rows: SecretVec<Quad>,
}

impl SoftSpoken {
    /// Grows the trees, and sends each level's two sums under the messages of one base OT.
    pub(crate) fn receiver(
        domain: &Domain,
        pads: &[[Block; 2]],
        rng: &mut impl CryptoRng,
        wire: &mut Wire<'_>,
    ) -> Self {
        let mut seeds = SecretVec::zeroed(NIBBLES * LEAVES);
        for (nibble, nodes) in seeds.chunks_mut(LEAVES).enumerate() {
            nodes[0] = random_block(rng);
            for level in 0..4 {
                let index = 4 * nibble + level;
                let sides = split(domain, index, &mut nodes[..2 << level]);
                wire.write(&[0, 1].map(|side| pads[index][side] ^ sum(sides[side])));
            }
        }
        Self::new(domain.engine, &seeds, None)
    }

    /// Rebuilds all leaves but one of each tree. The choices of the base OTs were the bits of ¬Δ.
    pub(crate) fn sender(
        domain: &Domain,
        delta: Block,
        pads: &[Block],
        wire: &mut Wire<'_>,
    ) -> Self {
        let mut seeds = SecretVec::zeroed(NIBBLES * LEAVES);
        for (nibble, nodes) in seeds.chunks_mut(LEAVES).enumerate() {
            for level in 0..4 {
                let index = 4 * nibble + level;
                let path_goes_right = Choice::from((delta >> index) as u8 & 1);
                let [near, far] = split(domain, index, &mut nodes[..2 << level]);
                for (near, far) in near.iter_mut().zip(&mut *far) {
                    Block::conditional_swap(near, far, path_goes_right);
                }
                // The unknown parent is at place 0, and the sum gives its child off the path.
                let [left, right] = wire.read();
                let masked = Block::conditional_select(&right, &left, path_goes_right);
                far[0] = masked ^ pads[index] ^ sum(&far[1..]);
            }
        }
        Self::new(domain.engine, &seeds, Some(delta.into()))
    }

    fn new(engine: Engine, seeds: &[Block], delta: Option<Zeroizing<Block>>) -> Self {
        Self {
            engine,
            leaves: seeds.iter().map(|&seed| Cipher::new(engine, seed)).collect(),
            delta,
            groups_made: 0,
            streams: SecretVec::zeroed(LEAVES * STREAM / 4),
            rows: SecretVec::zeroed(GROUP / 4),
        }
    }

    pub(crate) fn next_group(&mut self, wire: &mut Wire<'_>) -> CotGroup {
        let counter = Block::from(self.groups_made) << 64;
        self.groups_made += 1;
        let mut choices = Zeroizing::new([0; STREAM]);
        let matrices = self.rows.as_chunks_mut::<128>().0;
        for (nibble, leaves) in self.leaves.chunks(LEAVES).enumerate() {
            let streams = bytemuck::cast_slice_mut(&mut self.streams).as_chunks_mut::<STREAM>().0;
            leaves.iter().zip(&mut *streams).for_each(|(leaf, out)| leaf.stream(counter, out));
            self.engine.backend.vectorise(
                #[inline(always)]
                || fold(streams),
            );
            match &self.delta {
                None if nibble == 0 => *choices = streams[0],
                None => {
                    add(&mut streams[0], &*choices);
                    wire.write(&streams[0]);
                }
                Some(_) if nibble == 0 => {}
                Some(delta) => correct(streams, (**delta >> (4 * nibble)) as u8, &wire.read()),
            }
            for bit in 0..4 {
                for (matrix, &quad) in matrices.iter_mut().zip(streams[1 << bit].as_chunks().0) {
                    matrix[4 * nibble + bit].0 = quad;
                }
            }
        }

        let mut blocks = SecretVec::zeroed(GROUP);
        for (matrix, blocks) in matrices.iter_mut().zip(blocks.as_chunks_mut::<512>().0) {
            transpose(self.engine, matrix);
            for (row, quad) in matrix.iter().enumerate() {
                (0..4).for_each(|lane| blocks[128 * lane + row] = quad.0[lane]);
            }
        }
        let words = choices.iter().flat_map(|&block| [block as u64, (block >> 64) as u64]);
        CotGroup::Stored { blocks, choices: words.collect() }
    }
}

/// Replaces the level in the first half of `nodes` by the next, and returns its two sides.
fn split<'a>(domain: &Domain, index: usize, nodes: &'a mut [Block]) -> [&'a mut [Block]; 2] {
    let (left, right) = nodes.split_at_mut(nodes.len() / 2);
    for (left, right) in left.iter_mut().zip(&mut *right) {
        let mut transcript = domain.transcript("latticework ot v1 softspoken node");
        [*left, *right] = digest_blocks(transcript.number(index as u64).field(left.to_le_bytes()));
    }
    [left, right]
}

fn sum(blocks: &[Block]) -> Block {
    blocks.iter().fold(0, |sum, block| sum ^ block)
}

/// Leaves the sum of all streams at place 0, and of those with bit t set at place 2^t.
#[inline(always)]
fn fold(streams: &mut [[Block; STREAM]]) {
    for half in [8, 4, 2, 1] {
        let (lower, upper) = streams[..2 * half].split_at_mut(half);
        add(lower.as_flattened_mut(), upper.as_flattened());
        let (total, others) = upper.split_first_mut().expect("a half is not empty");
        for other in others {
            add(total, other);
        }
    }
}

#[inline(always)]
fn add(sums: &mut [Block], terms: &[Block]) {
    // The compiler vectorises 64-bit words, but not 128-bit ones.
    let sums: &mut [u64] = bytemuck::cast_slice_mut(sums);
    for (sum, term) in sums.iter_mut().zip(bytemuck::cast_slice::<_, u64>(terms)) {
        *sum ^= term;
    }
}

/// Adds u ⊕ r to the sums whose bit of Δ is set, so that every nibble has the same choices r.
fn correct(streams: &mut [[Block; STREAM]], nibble: u8, correction: &[Block; STREAM]) {
    for bit in 0..4 {
        let mask = u64::conditional_select(&0, &u64::MAX, Choice::from(nibble >> bit & 1));
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut streams[1 << bit]);
        for (word, correction) in words.iter_mut().zip(bytemuck::cast_slice::<_, u64>(correction)) {
            *word ^= correction & mask;
        }
    }
}

#[cfg(test)]
mod tests {
    use lattice_core::sample::AesPrg;

    use super::*;

    #[test]
    fn the_sender_knows_every_leaf_but_the_one_that_delta_names() {
        let (domain, mut rng) = (Domain::example(), AesPrg::new(&[1; 32]));
        let delta: Block = 0x0123_4567_89ab_cdef_fedc_ba98_7654_3210;
        let pairs: Vec<_> = (0..128).map(|_| [(); 2].map(|()| random_block(&mut rng))).collect();
        let chosen: Vec<_> = (0..128).map(|i| pairs[i][(!delta >> i & 1) as usize]).collect();
        let mut wire = Wire::new(&[], TREES_LEN);
        let receiver = SoftSpoken::receiver(&domain, &pairs, &mut rng, &mut wire);
        let sender = SoftSpoken::sender(&domain, delta, &chosen, &mut Wire::new(&wire.outgoing, 0));

        let fingerprint = |end: &SoftSpoken, leaf: usize| {
            let mut block = [0];
            end.leaves[leaf].stream(0, &mut block);
            block
        };
        for leaf in 0..NIBBLES * LEAVES {
            let nibble = (delta >> (4 * (leaf / LEAVES))) as usize % LEAVES;
            let known = fingerprint(&sender, leaf ^ nibble) == fingerprint(&receiver, leaf);
            assert_eq!(known, leaf % LEAVES != nibble);
        }
    }
}
