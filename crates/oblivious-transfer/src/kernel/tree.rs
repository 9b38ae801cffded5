//! Four correlated GGM trees side by side, one in each lane, each under its own AES key.
//!
//! Node `i` of a level of `n` nodes has the left child `i` and the right child `i + n`, so a tree
//! grows in place. The children of `x` are `G(x)` and `x ^ G(x)`, so all levels have the same sum.
//!
//! In a punctured tree, one node of each level is off by Δ. It is expanded like the others, and
//! one correction, added to both its children, repairs one child and leaves the other off by Δ.
//! The correction is applied to every node under a mask, so no address depends on the hole.

use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::aes::encrypt_portable;
use super::{Engine, Quad};
use crate::Block;

/// Grows whole trees from the two nodes of their first level.
///
/// `left_sums[l]` becomes the sum of the left nodes of level `l + 1`.
pub(crate) fn grow(
    engine: Engine,
    keys: &Quad,
    first_level: [Quad; 2],
    left_sums: &mut [Quad],
    leaves: &mut [Quad],
) {
    assert_eq!(leaves.len(), 1 << left_sums.len());
    leaves[..2].copy_from_slice(&first_level);
    left_sums[0] = first_level[0];
    dispatch!(
        engine,
        |simd| vector::grow(simd, keys, left_sums, leaves),
        for (level, sum) in left_sums.iter_mut().enumerate().skip(1) {
            *sum = split_portable(keys, &mut leaves[..2 << level]);
        }
    );
}

/// Grows trees whose leaf `holes[lane]` is off by Δ.
///
/// `side_sums[l]` is the sum of the nodes of level `l + 1` on the side away from the hole.
pub(crate) fn grow_punctured(
    engine: Engine,
    keys: &Quad,
    side_sums: &[Quad],
    holes: [u32; 4],
    leaves: &mut [Quad],
) {
    assert_eq!(leaves.len(), 1 << side_sums.len());
    leaves[..2].fill(side_sums[0]);
    dispatch!(
        engine,
        |simd| vector::grow_punctured(simd, keys, side_sums, holes, leaves),
        for (level, &sum) in side_sums.iter().enumerate().skip(1) {
            let correction = sum ^ split_portable(keys, &mut leaves[..2 << level]);
            let parents = holes.map(|hole| hole & ((1 << level) - 1));
            for children in leaves[..2 << level].chunks_mut(1 << level) {
                add_at_portable(children, parents, &correction);
            }
        }
    );
}

/// Adds each lane of `values` to that lane of node `places[lane]`, without showing which it is.
pub(crate) fn add_at(engine: Engine, nodes: &mut [Quad], places: [u32; 4], values: &Quad) {
    dispatch!(
        engine,
        |simd| vector::add_at(simd, nodes, places, values),
        add_at_portable(nodes, places, values)
    );
}

fn add_at_portable(nodes: &mut [Quad], places: [u32; 4], values: &Quad) {
    for (index, node) in (0u32..).zip(nodes) {
        for ((block, value), place) in node.0.iter_mut().zip(&values.0).zip(&places) {
            *block ^= Block::conditional_select(&0, value, index.ct_eq(place));
        }
    }
}

/// Replaces the level in the first half of `nodes` by the next, and returns its left sum.
fn split_portable(keys: &Quad, nodes: &mut [Quad]) -> Quad {
    let orthomorphism = |x: Block| x.rotate_left(64) ^ (x >> 64 << 64);
    let (left, right) = nodes.split_at_mut(nodes.len() / 2);
    let mut encrypted = lattice_core::SecretVec::<Block>::zeroed(left.len());
    let mut sum = Quad::default();
    for lane in 0..4 {
        for (block, parent) in encrypted.iter_mut().zip(&*left) {
            *block = orthomorphism(parent.0[lane]);
        }
        encrypt_portable(keys.0[lane], &mut encrypted);
        for ((left, right), block) in left.iter_mut().zip(&mut *right).zip(&*encrypted) {
            let parent = left.0[lane];
            left.0[lane] = block ^ orthomorphism(parent);
            right.0[lane] = parent ^ left.0[lane];
            sum.0[lane] ^= left.0[lane];
        }
    }
    sum
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use super::super::Quad;
    use super::super::aes::vector::{encrypt, expand};
    use super::super::simd::Simd;
    use crate::Block;

    const BOTH_HALVES: Block = 1 << 64 | 1;

    /// Walks along a level, and yields a value at one place in each lane and zero elsewhere.
    struct Patch<S: Simd> {
        /// In both halves of each lane, the number of steps left to the place.
        distances: S::Vector,
        /// The places repeat after this many steps, less one.
        period_mask: S::Vector,
        values: S::Vector,
    }

    impl<S: Simd> Patch<S> {
        #[cfg_attr(not(unoptimised), inline(always))]
        fn new(simd: S, places: [u32; 4], period: usize, values: S::Vector) -> Self {
            let distances = simd.load(&places.map(|place| Block::from(place) * BOTH_HALVES));
            let period_mask = simd.splat(&((period as Block - 1) * BOTH_HALVES));
            Self { distances, period_mask, values }
        }

        #[cfg_attr(not(unoptimised), inline(always))]
        fn next(&mut self, simd: S) -> S::Vector {
            let distances = simd.and(self.distances, self.period_mask);
            self.distances = simd.add_halves(distances, simd.splat(&Block::MAX));
            simd.and(simd.spread_signs(self.distances), self.values)
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn split_by<S: Simd, const N: usize, const PATCH: bool>(
        simd: S,
        round_keys: &[S::Vector; 11],
        patch: &mut Patch<S>,
        nodes: &mut [Quad],
    ) -> S::Vector {
        let zero = simd.splat(&0);
        let (left, right) = nodes.split_at_mut(nodes.len() / 2);
        let mut sum = zero;
        for (left, right) in
            left.as_chunks_mut::<N>().0.iter_mut().zip(right.as_chunks_mut::<N>().0)
        {
            let (mut parents, mut mixed) = ([zero; N], [zero; N]);
            for i in 0..N {
                let mut x = simd.load(&left[i].0);
                if PATCH {
                    x = simd.xor(x, patch.next(simd));
                }
                parents[i] = x;
                mixed[i] = simd.xor(simd.high_halves(x, x), simd.low_halves(zero, x));
            }
            let encrypted = encrypt(simd, round_keys, mixed);
            for i in 0..N {
                let child = simd.xor(encrypted[i], mixed[i]);
                sum = simd.xor(sum, child);
                left[i].0 = simd.blocks(child);
                right[i].0 = simd.blocks(simd.xor(child, parents[i]));
            }
        }
        sum
    }

    /// The twin of `split_portable`, which can first patch the parents.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn split<S: Simd, const PATCH: bool>(
        simd: S,
        round_keys: &[S::Vector; 11],
        patch: &mut Patch<S>,
        nodes: &mut [Quad],
    ) -> S::Vector {
        if S::IN_FLIGHT >= 4 && nodes.len() >= 8 {
            split_by::<S, 4, PATCH>(simd, round_keys, patch, nodes)
        } else {
            split_by::<S, 2, PATCH>(simd, round_keys, patch, nodes)
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn grow<S: Simd>(simd: S, keys: &Quad, left_sums: &mut [Quad], leaves: &mut [Quad]) {
        let round_keys = expand(simd, simd.load(&keys.0));
        let mut unused = Patch::new(simd, [0; 4], 1, simd.splat(&0));
        for (level, sum) in left_sums.iter_mut().enumerate().skip(1) {
            let nodes = &mut leaves[..2 << level];
            sum.0 = simd.blocks(split::<S, false>(simd, &round_keys, &mut unused, nodes));
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn grow_punctured<S: Simd>(
        simd: S,
        keys: &Quad,
        side_sums: &[Quad],
        holes: [u32; 4],
        leaves: &mut [Quad],
    ) {
        let round_keys = expand(simd, simd.load(&keys.0));
        // A level's correction is known only at its end, so the next level applies it.
        let mut patch = Patch::new(simd, holes, 1, simd.splat(&0));
        for (level, side_sum) in side_sums.iter().enumerate().skip(1) {
            let sum = split::<S, true>(simd, &round_keys, &mut patch, &mut leaves[..2 << level]);
            patch = Patch::new(simd, holes, 1 << level, simd.xor(sum, simd.load(&side_sum.0)));
        }
        apply(simd, patch, leaves);
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub(super) fn add_at<S: Simd>(simd: S, nodes: &mut [Quad], places: [u32; 4], values: &Quad) {
        apply(simd, Patch::new(simd, places, 1 << 30, simd.load(&values.0)), nodes);
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn apply<S: Simd>(simd: S, mut patch: Patch<S>, nodes: &mut [Quad]) {
        for node in nodes {
            node.0 = simd.blocks(simd.xor(simd.load(&node.0), patch.next(simd)));
        }
    }
}
