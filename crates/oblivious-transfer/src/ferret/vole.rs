//! Silent VOLE over GF(2^128).
//!
//! The leaves are hashed, so that the receiver knows nothing of the one it lacks, and each tree
//! spends a VOLE to put a random field element of noise there. The matrix has random coefficients:
//! with zeros and ones it would split into 128 binary instances with half the noise.

use super::code::{Code, Tile};
use super::trees::{Nursery, Role, TreeKeys};
use super::{Lpn, Schedule};
use crate::Block;
use crate::batch::{Columns, Cots};
use crate::config::Context;
use crate::hash::Hasher;
use crate::kernel::gather::{ROWS, WEIGHT};
use crate::kernel::{Quad, clmul, tree};
use crate::secret::Secret;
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

fn planted(voles: u64) -> u64 {
    SCHEDULE.planted(voles.div_ceil(GROUP as u64))
}

/// The bytes for this many VOLEs, without those of the COTs that they spend.
pub(crate) fn traffic(voles: u64) -> u64 {
    planted(voles) * (64 * (LPN.depth + 1)) as u64
}

pub(crate) fn cots_spent(voles: u64) -> u64 {
    u64::from(voles > 0) * 128 * SPENT as u64 + planted(voles) * 4 * LPN.depth as u64
}

pub(crate) struct SilentVoles {
    context: Context,
    pub(super) round: Round,
    /// The last group, and how much of it has gone out.
    stock: Columns,
    used: usize,
}

impl SilentVoles {
    /// Packs the first round's VOLEs from the front of `cots`.
    pub(crate) fn new(cots: &mut Cots) -> Self {
        let spent = cots.take(128 * SPENT).pack(128);
        let stock = spent.zeroed_like(GROUP);
        Self {
            context: cots.context,
            round: Round::new(&cots.context, 0, spent),
            stock,
            used: GROUP,
        }
    }

    /// Makes `count` VOLEs, and spends on their trees all of `cots`.
    pub(crate) fn extend(
        &mut self,
        count: usize,
        mut cots: Cots,
        role: &mut Role,
        wire: &mut Wire<'_>,
    ) -> Columns {
        let groups = cots.len() / (4 * LPN.depth);
        let mut nursery = Nursery::new(&mut cots, groups, LPN.depth);
        let mut out = self.stock.zeroed_like(count);
        let mut done = 0;
        while done < count {
            if self.used == GROUP {
                if self.round.planted == SERVED {
                    let mut reserve = self.stock.zeroed_like(RESERVED * GROUP);
                    for group in 0..RESERVED {
                        self.round.next_group(&mut nursery, role, wire, &mut self.stock);
                        reserve.copy_from(group * GROUP, &self.stock, 0..GROUP);
                    }
                    self.round = Round::new(&self.context, self.round.number + 1, reserve);
                }
                self.round.next_group(&mut nursery, role, wire, &mut self.stock);
                self.used = 0;
            }
            let step = (count - done).min(GROUP - self.used);
            out.copy_from(done, &self.stock, self.used..self.used + step);
            (done, self.used) = (done + step, self.used + step);
        }
        out
    }
}

pub(super) struct Round {
    pub(super) number: u64,
    pub(super) code: Code,
    tree_keys: TreeKeys,
    hasher: Hasher,
    pub(super) spent: Columns,
    pub(super) planted: usize,
    leaves: Secret<Quad>,
    coefficients: Secret<[Block; ROWS]>,
}

impl Round {
    fn new(context: &Context, number: u64, spent: Columns) -> Self {
        let context = context.child("latticework ot v1 vole round", number.to_le_bytes());
        Self {
            number,
            code: Code::new(&context, LPN.dimension),
            tree_keys: TreeKeys::new(&context),
            hasher: Hasher::new(&context, "latticework ot v1 leaf hash"),
            spent,
            planted: 0,
            leaves: Secret::zeroed(GROUP / 2),
            coefficients: Secret::zeroed(WEIGHT),
        }
    }

    fn next_group(
        &mut self,
        nursery: &mut Nursery,
        role: &mut Role,
        wire: &mut Wire<'_>,
        out: &mut Columns,
    ) {
        self.noise(nursery, role, wire, out);
        let mut tile = Tile::new();
        let coefficients = self.coefficients.first_chunk_mut().expect("one row for each entry");
        for place in 0..GROUP / ROWS {
            let number = self.planted * (GROUP / ROWS) + place;
            let positions = self.code.positions(number, &mut tile);
            self.code.coefficients(number, coefficients);
            for (spent, out) in self.spent.iter().zip(out.iter_mut()) {
                let secrets = &spent.as_chunks::<{ LPN.dimension }>().0[0];
                let out = &mut out.as_chunks_mut().0[place];
                clmul::add_products(self.hasher.engine, positions, coefficients, secrets, out);
            }
        }
        self.planted += 1;
    }

    /// Writes VOLEs whose scalars are zero except at one place in each of four trees.
    fn noise(
        &mut self,
        nursery: &mut Nursery,
        role: &mut Role,
        wire: &mut Wire<'_>,
        out: &mut Columns,
    ) {
        let engine = self.hasher.engine;
        let (leaves, hashed) = self.leaves.split_at_mut(GROUP / 4);
        let trees = nursery.plant(role, self.tree_keys.of_group(self.planted), leaves, wire);
        if trees.holes.is_some() {
            trees.grow(engine, leaves);
        }
        let first = (self.planted * GROUP) as u64;
        self.hasher.blocks(first, bytemuck::cast_slice(leaves), bytemuck::cast_slice_mut(hashed));

        let for_trees =
            |column: &[Block]| Quad(column[LPN.dimension..].as_chunks().0[self.planted]);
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
