//! Silent VOLE over GF(2^128).
//!
//! The leaves are hashed, so that the receiver knows nothing of the one it lacks, and each tree
//! spends a VOLE to put a random field element of noise there. The matrix has random coefficients:
//! with zeros and ones it would split into 128 binary instances with half the noise.

use lattice_core::SecretVec;

use super::ggm::{LevelCots, TreeKeys};
use super::lpn::{Code, Tile};
use super::{Lpn, Schedule};
use crate::Block;
use crate::correlation::{Cots, End, VoleColumns};
use crate::hash::{Domain, Hasher};
use crate::kernel::gather::{ROWS, WEIGHT};
use crate::kernel::{Quad, clmul, tree};
use crate::wire::Wire;

/// `ferret_b9`: 1,228,800 samples.
pub(super) const LPN: Lpn = Lpn { dimension: 1 << 16, trees: 2400, depth: 9 };
pub(super) const GROUP: usize = 4 << LPN.depth;
/// The VOLEs that a round spends: its secrets, and then one for each tree.
const SPENT: usize = LPN.dimension + LPN.trees;
const RESERVED: usize = SPENT.div_ceil(GROUP);
const SERVED: usize = LPN.trees / 4 - RESERVED;
pub(super) const SCHEDULE: Schedule =
    Schedule { served_in_first: SERVED, served: SERVED, reserved: RESERVED };

fn made(voles: u64) -> u64 {
    SCHEDULE.made(voles.div_ceil(GROUP as u64))
}

/// The bytes for this many VOLEs, without those of the COTs that they spend.
pub(crate) fn traffic(voles: u64) -> u64 {
    made(voles) * (64 * (LPN.depth + 1)) as u64
}

pub(crate) fn cots_spent(voles: u64) -> u64 {
    u64::from(voles > 0) * 128 * SPENT as u64 + made(voles) * 4 * LPN.depth as u64
}

pub(crate) struct SilentVoles {
    domain: Domain,
    pub(super) round: VoleRound,
    /// The last group, and how much of it has gone out.
    stock: VoleColumns,
    used: usize,
}

impl SilentVoles {
    /// Packs the first round's VOLEs from the front of `cots`.
    pub(crate) fn new(cots: &mut Cots) -> Self {
        let spent = cots.take(128 * SPENT).pack(128);
        let stock = spent.zeroed_like(GROUP);
        let round = VoleRound::new(&cots.domain, 0, spent);
        Self { domain: cots.domain, round, stock, used: GROUP }
    }

    /// Makes `count` VOLEs, and spends on their trees all of `cots`.
    pub(crate) fn extend(
        &mut self,
        count: usize,
        mut cots: Cots,
        end: &mut End,
        wire: &mut Wire<'_>,
    ) -> VoleColumns {
        let groups = cots.len() / (4 * LPN.depth);
        let mut level_cots = LevelCots::new(&mut cots, groups, LPN.depth);
        let mut out = self.stock.zeroed_like(count);
        let mut done = 0;
        while done < count {
            if self.used == GROUP {
                if self.round.made == SERVED {
                    let mut reserve = self.stock.zeroed_like(RESERVED * GROUP);
                    for group in 0..RESERVED {
                        self.round.next_group(&mut level_cots, end, wire, &mut self.stock);
                        reserve.copy_from(group * GROUP, &self.stock, 0..GROUP);
                    }
                    self.round = VoleRound::new(&self.domain, self.round.number + 1, reserve);
                }
                self.round.next_group(&mut level_cots, end, wire, &mut self.stock);
                self.used = 0;
            }
            let step = (count - done).min(GROUP - self.used);
            out.copy_from(done, &self.stock, self.used..self.used + step);
            (done, self.used) = (done + step, self.used + step);
        }
        out
    }
}

pub(super) struct VoleRound {
    pub(super) number: u64,
    pub(super) code: Code,
    tree_keys: TreeKeys,
    hasher: Hasher,
    pub(super) spent: VoleColumns,
    pub(super) made: usize,
    leaves: SecretVec<Quad>,
    coefficients: SecretVec<[Block; ROWS]>,
}

impl VoleRound {
    fn new(domain: &Domain, number: u64, spent: VoleColumns) -> Self {
        let domain = domain.child("latticework ot v1 vole round", number.to_le_bytes());
        Self {
            number,
            code: Code::new(&domain, LPN.dimension),
            tree_keys: TreeKeys::new(&domain),
            hasher: Hasher::new(&domain, "latticework ot v1 leaf hash"),
            spent,
            made: 0,
            leaves: SecretVec::zeroed(GROUP / 2),
            coefficients: SecretVec::zeroed(WEIGHT),
        }
    }

    fn next_group(
        &mut self,
        level_cots: &mut LevelCots,
        end: &mut End,
        wire: &mut Wire<'_>,
        out: &mut VoleColumns,
    ) {
        self.noise(level_cots, end, wire, out);
        let mut tile = Tile::new();
        let coefficients = self.coefficients.first_chunk_mut().expect("one row for each entry");
        for place in 0..GROUP / ROWS {
            let number = self.made * (GROUP / ROWS) + place;
            let positions = self.code.positions(number, &mut tile);
            self.code.coefficients(number, coefficients);
            for (spent, out) in self.spent.iter().zip(out.iter_mut()) {
                let secrets = &spent.as_chunks::<{ LPN.dimension }>().0[0];
                let out = &mut out.as_chunks_mut().0[place];
                clmul::add_products(self.hasher.engine, positions, coefficients, secrets, out);
            }
        }
        self.made += 1;
    }

    /// Writes VOLEs whose scalars are zero except at one place in each of four trees.
    fn noise(
        &mut self,
        level_cots: &mut LevelCots,
        end: &mut End,
        wire: &mut Wire<'_>,
        out: &mut VoleColumns,
    ) {
        let engine = self.hasher.engine;
        let (leaves, hashed) = self.leaves.split_at_mut(GROUP / 4);
        let trees = level_cots.next_trees(end, self.tree_keys.of_group(self.made), leaves, wire);
        if trees.holes.is_some() {
            trees.grow(engine, leaves);
        }
        let first = (self.made * GROUP) as u64;
        self.hasher.blocks(first, bytemuck::cast_slice(leaves), bytemuck::cast_slice_mut(hashed));

        let for_trees = |column: &[Block]| Quad(column[LPN.dimension..].as_chunks().0[self.made]);
        let sum = hashed.iter().fold(for_trees(&self.spent.blocks), |sum, &leaf| sum ^ leaf);
        match (&trees.holes, &self.spent.scalars, &mut out.scalars) {
            (Some(holes), Some(spent), Some(scalars)) => {
                tree::add_at(engine, hashed, **holes, &(sum ^ Quad(wire.read())));
                leaves.fill(Quad::default());
                tree::add_at(engine, leaves, **holes, &for_trees(spent));
                scalars.copy_from_slice(bytemuck::cast_slice(leaves));
            }
            _ => wire.write(&sum.0),
        }
        out.blocks.copy_from_slice(bytemuck::cast_slice(hashed));
    }
}
