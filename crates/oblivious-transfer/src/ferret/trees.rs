//! Half-Tree (ePrint 2022/1431): a tree spends one COT a level, and its leaves are COTs whose
//! choice is 1 at one place that only the receiver knows.

use std::array;

use lattice_core::sample::AesPrg;
use zeroize::Zeroizing;

use crate::batch::Cots;
use crate::config::Context;
use crate::kernel::aes::Cipher;
use crate::kernel::{Engine, Quad, tree};
use crate::secret::{Secret, bit, random_block};
use crate::wire::Wire;
use crate::{Bits, Block};

/// Which end this is.
pub(crate) enum Role {
    Sender { delta: Zeroizing<Block>, rng: Box<AesPrg> },
    Receiver,
}

/// What it takes to grow four trees again. Leaf i of tree t is block 4i + t.
pub(crate) struct Trees {
    keys: [Block; 4],
    depth: usize,
    /// The sender's first level, or the receiver's sum of one side of every level.
    seed: Secret<Quad>,
    /// Only the receiver has them.
    pub(super) holes: Option<Zeroizing<[u32; 4]>>,
}

impl Trees {
    pub(super) fn grow(&self, engine: Engine, leaves: &mut [Quad]) {
        match &self.holes {
            Some(holes) => {
                tree::grow_punctured(engine, &Quad(self.keys), &self.seed, **holes, leaves)
            }
            None => drop(self.grow_whole(engine, leaves)),
        }
    }

    /// Returns the left sum of each level.
    fn grow_whole(&self, engine: Engine, leaves: &mut [Quad]) -> Secret<Quad> {
        let mut sums = Secret::zeroed(self.depth);
        tree::grow(engine, &Quad(self.keys), [self.seed[0], self.seed[1]], &mut sums, leaves);
        sums
    }
}

/// COTs that are set aside for the levels of trees.
pub(super) struct Nursery {
    engine: Engine,
    depth: usize,
    levels: Secret<Quad>,
    choices: Option<Bits>,
    planted: usize,
}

impl Nursery {
    /// Takes from `cots` what `groups` groups of four trees spend.
    pub(super) fn new(cots: &mut Cots, groups: usize, depth: usize) -> Self {
        let mut cots = cots.take(4 * depth * groups);
        let choices = cots.choices();
        let mut levels = Secret::<Quad>::zeroed(depth * groups);
        cots.read(levels.blocks_mut());
        Self { engine: cots.context.engine, depth, levels, choices, planted: 0 }
    }

    /// Agrees on the next four trees. At the sender, `leaves` holds their leaves afterwards.
    pub(super) fn plant(
        &mut self,
        role: &mut Role,
        keys: [Block; 4],
        leaves: &mut [Quad],
        wire: &mut Wire<'_>,
    ) -> Trees {
        let (depth, first) = (self.depth, self.planted * self.depth);
        self.planted += 1;
        let levels = &self.levels[first..][..depth];
        match role {
            Role::Sender { delta, rng } => {
                let left = Quad(array::from_fn(|_| random_block(rng)));
                let seed = Secret::copy_of(&[left, left ^ Quad([**delta; 4])]);
                let trees = Trees { keys, depth, seed, holes: None };
                for (&sum, &key) in trees.grow_whole(self.engine, leaves).iter().zip(levels) {
                    wire.write(&(sum ^ key).0);
                }
                trees
            }
            Role::Receiver => {
                let choices = self.choices.as_ref().expect("a receiver's COTs have choices");
                let mut seed = Secret::copy_of(levels);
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
    pub(super) fn new(round: &Context) -> Self {
        Self(Cipher::new(round.engine, round.key("latticework ot v1 tree keys")))
    }

    pub(super) fn of_group(&self, group: usize) -> [Block; 4] {
        let mut keys = [0; 4];
        self.0.stream(4 * group as Block, &mut keys);
        keys
    }
}
