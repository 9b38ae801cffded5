//! Punctured GGM trees, in the Half-Tree form (ePrint 2022/1431). A tree spends one COT a level. Its
//! leaves are COTs whose choice is 1 only at the punctured leaf, the hole, which the receiver knows.

use std::array;

use lattice_core::SecretVec;
use zeroize::Zeroizing;

use crate::block::{bit, random_block};
use crate::correlation::{Cots, End};
use crate::hash::Domain;
use crate::kernel::aes::Cipher;
use crate::kernel::{Engine, Quad, tree};
use crate::wire::Wire;
use crate::{Bits, Block};

/// What it takes to grow four trees again. Leaf i of tree t is block 4i + t.
pub(crate) struct Trees {
    keys: [Block; 4],
    depth: usize,
    /// The sender's first level, or the receiver's sum of one side of every level.
    seed: SecretVec<Quad>,
    /// Only the receiver has them.
    pub(super) holes: Option<Zeroizing<[u32; 4]>>,
}

impl Trees {
    pub(super) fn grow(&self, engine: Engine, leaves: &mut [Quad]) {
        let Some(holes) = &self.holes else { return drop(self.grow_whole(engine, leaves)) };
        tree::grow_punctured(engine, &Quad(self.keys), &self.seed, **holes, leaves);
    }

    /// Returns the left sum of each level.
    fn grow_whole(&self, engine: Engine, leaves: &mut [Quad]) -> SecretVec<Quad> {
        let mut sums = SecretVec::zeroed(self.depth);
        tree::grow(engine, &Quad(self.keys), [self.seed[0], self.seed[1]], &mut sums, leaves);
        sums
    }
}

/// COTs that are set aside for the levels of trees.
pub(super) struct LevelCots {
    engine: Engine,
    depth: usize,
    levels: SecretVec<Quad>,
    choices: Option<Bits>,
    made: usize,
}

impl LevelCots {
    /// Takes from `cots` what `groups` groups of four trees spend.
    pub(super) fn new(cots: &mut Cots, groups: usize, depth: usize) -> Self {
        let mut cots = cots.take(4 * depth * groups);
        let choices = cots.choices();
        let mut levels = SecretVec::<Quad>::zeroed(depth * groups);
        cots.read(bytemuck::cast_slice_mut(&mut levels));
        Self { engine: cots.domain.engine, depth, levels, choices, made: 0 }
    }

    /// Agrees on the next four trees. At the sender, `leaves` holds their leaves afterwards.
    pub(super) fn next_trees(
        &mut self,
        end: &mut End,
        keys: [Block; 4],
        leaves: &mut [Quad],
        wire: &mut Wire<'_>,
    ) -> Trees {
        let (depth, first) = (self.depth, self.made * self.depth);
        self.made += 1;
        let levels = &self.levels[first..][..depth];
        match end {
            End::Sender { delta, rng } => {
                let left = Quad(array::from_fn(|_| random_block(rng)));
                let seed = SecretVec::concat(&[&[left, left ^ Quad([**delta; 4])]]);
                let trees = Trees { keys, depth, seed, holes: None };
                for (&sum, &key) in trees.grow_whole(self.engine, leaves).iter().zip(levels) {
                    wire.write(&(sum ^ key).0);
                }
                trees
            }
            End::Receiver => {
                let choices = self.choices.as_ref().expect("a receiver's COTs have choices");
                let mut seed = SecretVec::concat(&[levels]);
                let mut holes = Zeroizing::new([0; 4]);
                for (level, sum) in seed.iter_mut().enumerate() {
                    *sum = *sum ^ Quad(wire.read());
                    // A choice of 0 yields the left sum, so the hole lies to the right.
                    for (lane, hole) in holes.iter_mut().enumerate() {
                        *hole |= u32::from(bit(choices, 4 * (first + level) + lane) ^ 1) << level;
                    }
                }
                Trees { keys, depth, seed, holes: Some(holes) }
            }
        }
    }
}

/// The public AES keys of a round's trees.
pub(super) struct TreeKeys(Cipher);

impl TreeKeys {
    pub(super) fn new(round: &Domain) -> Self {
        Self(Cipher::new(round.engine, round.key("latticework ot v1 tree keys")))
    }

    pub(super) fn of_group(&self, group: usize) -> [Block; 4] {
        let mut keys = [0; 4];
        self.0.stream(4 * group as Block, &mut keys);
        keys
    }
}
