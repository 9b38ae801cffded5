//! The order of work in the vector transforms.
//!
//! Outer passes take two layers at a time until a block is two vectors long, and the top one takes
//! one or three if their number is odd. The inner pass does the remaining layers in registers.

use super::butterflies::Butterflies;
use super::inner::{self, Inner};
use super::outer::Outer;
use super::{Kernel, Twiddles};
use crate::kernel::aligned::AlignedWords;
use crate::kernel::simd::Simd;
use crate::modulus::Modulus;

/// Blocks of this many words are finished one by one, while they are in the first-level cache.
const CACHED_WORDS: usize = 2048;

pub(super) fn least_degree<S: Simd>() -> usize {
    16 * S::LANES
}

/// A vector transform whose inner pass works on batches of `K` blocks.
pub(super) struct Passes<S, B, const K: usize> {
    forward: Tables<S, B>,
    inverse: Tables<S, B>,
}

/// What one direction reads.
pub(super) struct Tables<S, B> {
    pub(super) simd: S,
    pub(super) math: B,
    /// The twiddles of the nodes that span whole vectors.
    pub(super) nodes: Vec<(u64, u64)>,
    /// The others, as the inner pass loads them.
    pub(super) lanes: AlignedWords,
}

impl<S: Simd, B: Butterflies<S>, const K: usize> Passes<S, B, K> {
    pub(super) fn new(math: B, modulus: &Modulus, twiddles: &Twiddles) -> Self {
        let simd = math.simd();
        let tables = |residues: &[u64], forward: bool| {
            let tree: Vec<_> = residues.iter().map(|&w| B::prepare(modulus, w)).collect();
            let nodes = tree[..tree.len() >> S::LOG_LANES].to_vec();
            Tables { simd, math, nodes, lanes: inner::arrange(simd, &tree, forward) }
        };
        Self { forward: tables(&twiddles.forward, true), inverse: tables(&twiddles.inverse, false) }
    }

    /// How many layers the topmost pass takes.
    fn top_layers(degree: usize) -> usize {
        match (degree.ilog2() as usize - inner::layers::<S>()) & 1 {
            0 => 2,
            // Eight streams pay only with 32 registers, and vectors that fill a cache line.
            _ if S::LANES == 8 => 3,
            _ => 1,
        }
    }

    /// Finishes the forward transform of blocks of `size` words, the first of which is tree node
    /// `node`. They have had `grown` unrelieved layers.
    fn descend(&self, values: &mut [u64], node: usize, size: usize, grown: usize) {
        let (outer, inner) = (Outer(&self.forward), Inner::<S, B, K>(&self.forward));
        if values.len() > size.max(CACHED_WORDS) {
            for (node, block) in (node..).zip(blocks(values, size)) {
                self.descend(block, node, size, grown);
            }
        } else if size == 2 * S::LANES && grown + inner::layers::<S>() > B::FORWARD_SLACK {
            inner.forward::<true>(values, node);
        } else if size == 2 * S::LANES {
            inner.forward::<false>(values, node);
        } else if grown + 2 >= B::FORWARD_SLACK {
            outer.forward_double::<false, true>(values, node, size);
            self.descend(values, 4 * node, size >> 2, 1);
        } else {
            outer.forward_double::<false, false>(values, node, size);
            self.descend(values, 4 * node, size >> 2, grown + 2);
        }
    }

    /// Undoes all layers within such blocks.
    fn ascend(&self, values: &mut [u64], node: usize, size: usize) {
        let (outer, inner) = (Outer(&self.inverse), Inner::<S, B, K>(&self.inverse));
        if values.len() > size.max(CACHED_WORDS) {
            for (node, block) in (node..).zip(blocks(values, size)) {
                self.ascend(block, node, size);
            }
        } else if size == 2 * S::LANES {
            inner.inverse(values, node);
        } else {
            self.ascend(values, 4 * node, size >> 2);
            if size > 1 << B::INVERSE_SLACK {
                outer.inverse_double::<false, true>(values, node, size);
            } else {
                outer.inverse_double::<false, false>(values, node, size);
            }
        }
    }
}

impl<S: Simd, B: Butterflies<S>, const K: usize> Kernel for Passes<S, B, K> {
    fn forward(&self, values: &mut [u64]) {
        let (outer, layers) = (Outer(&self.forward), Self::top_layers(values.len()));
        match layers {
            1 => outer.forward_single(values),
            2 => outer.forward_double::<true, false>(values, 1, values.len()),
            _ => outer.forward_triple(values),
        }
        self.descend(values, 1 << layers, values.len() >> layers, layers);
    }

    fn inverse(&self, values: &mut [u64]) {
        let (outer, layers) = (Outer(&self.inverse), Self::top_layers(values.len()));
        self.ascend(values, 1 << layers, values.len() >> layers);
        match layers {
            1 => outer.inverse_single(values),
            2 => outer.inverse_double::<true, false>(values, 1, values.len()),
            _ => outer.inverse_triple(values),
        }
    }
}

/// `size` is a power of two, and saying so spares a division.
#[inline(always)]
pub(super) fn blocks(values: &mut [u64], size: usize) -> std::slice::ChunksExactMut<'_, u64> {
    values.chunks_exact_mut(1 << size.trailing_zeros())
}
