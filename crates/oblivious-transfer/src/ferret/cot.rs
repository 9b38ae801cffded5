//! Silent COT.
//!
//! Fetching secrets from random places is most of the work, and a fetch brings a cache line of
//! four. So each round after the first runs four LPN instances, with their own secrets and noise,
//! under one matrix. The first runs part of one, and only makes the secrets of the second, so
//! that SoftSpoken need make only a quarter as many.

use std::ops::Range;
use std::sync::Arc;

use lattice_core::wipe;
use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::code::{Code, Tile};
use super::table::Table;
use super::trees::{Nursery, Role, TreeKeys, Trees};
use super::{Lpn, Schedule};
use crate::batch::{Cots, GROUP, Group};
use crate::config::Context;
use crate::kernel::gather::{self, ROWS};
use crate::kernel::{Engine, Quad};
use crate::secret::{Secret, bit};
use crate::wire::Wire;

/// `ferret_b10`: 2,867,200 samples over GF(2).
pub(super) const LPN: Lpn = Lpn { dimension: 1 << 17, trees: 2800, depth: 10 };
const INSTANCES: usize = 4;
const RESERVED: usize = (INSTANCES * (LPN.dimension + LPN.trees * LPN.depth)).div_ceil(GROUP);

/// The COTs that the first round starts from.
pub(crate) const STARTING_COTS: usize = LPN.dimension + 4 * RESERVED * LPN.depth;

pub(super) const SCHEDULE: Schedule = Schedule {
    served_in_first: 0,
    served: INSTANCES * LPN.trees / 4 - RESERVED,
    reserved: RESERVED,
};

const _: () = assert!(4 << LPN.depth == GROUP && 4 * RESERVED <= LPN.trees);

pub(crate) fn traffic(cots: u64) -> u64 {
    SCHEDULE.planted(cots.div_ceil(GROUP as u64)) * (64 * LPN.depth) as u64
}

/// Plants the trees of one round after another.
pub(crate) struct SilentCots {
    context: Context,
    number: u64,
    round: Arc<Round>,
    nursery: Nursery,
    tree_keys: TreeKeys,
    planted: usize,
    leaves: Secret<Quad>,
}

impl SilentCots {
    pub(crate) fn new(starting_cots: Cots) -> Self {
        Self::start_round(0, starting_cots)
    }

    fn start_round(number: u64, mut cots: Cots) -> Self {
        let context = cots.context;
        let round = context.child("latticework ot v1 cot round", number.to_le_bytes());
        let instances = if number == 0 { 1 } else { INSTANCES };
        let secrets = cots.take(instances * LPN.dimension);
        let groups = SCHEDULE.served_in(number) + RESERVED;
        Self {
            context,
            number,
            round: Arc::new(Round::new(&round, instances, secrets)),
            nursery: Nursery::new(&mut cots, groups, LPN.depth),
            tree_keys: TreeKeys::new(&round),
            planted: 0,
            leaves: Secret::zeroed(GROUP / 4),
        }
    }

    pub(crate) fn next_group(&mut self, role: &mut Role, wire: &mut Wire<'_>) -> Group {
        if self.planted == SCHEDULE.served_in(self.number) {
            let mut reserve = Cots::new(self.context, role);
            (0..RESERVED).for_each(|_| reserve.push(self.plant(role, wire)));
            *self = Self::start_round(self.number + 1, reserve);
        }
        self.plant(role, wire)
    }

    fn plant(&mut self, role: &mut Role, wire: &mut Wire<'_>) -> Group {
        let number = self.planted;
        self.planted += 1;
        let trees =
            self.nursery.plant(role, self.tree_keys.of_group(number), &mut self.leaves, wire);
        Group::Planted(Planted { round: Arc::clone(&self.round), number, trees })
    }
}

/// The secrets of a round, with those of all instances for one position side by side.
pub(super) struct Round {
    engine: Engine,
    pub(super) code: Code,
    instances: usize,
    pub(super) secrets: Table,
    /// At the receiver, a byte for each position, with one choice bit for each instance.
    pub(super) choices: Option<Secret<u8>>,
}

impl Round {
    fn new(context: &Context, instances: usize, mut cots: Cots) -> Self {
        let choices = cots.choices().map(|bits| {
            let mut bytes = Secret::zeroed(LPN.dimension);
            for (position, byte) in bytes.iter_mut().enumerate() {
                (0..instances).for_each(|i| *byte |= bit(&bits, instances * position + i) << i);
            }
            bytes
        });
        let mut secrets = Table::zeroed(cots.len() / 4);
        cots.read(bytemuck::cast_slice_mut(&mut secrets));
        let code = Code::new(context, LPN.dimension);
        Self { engine: context.engine, code, instances, secrets, choices }
    }
}

/// Joins values of `BITS` bits into words, from the lowest bit up.
fn pack_bits<const BITS: usize>(values: &[u8; ROWS], words: &mut [u64]) {
    for (word, values) in words.iter_mut().zip(values.chunks_exact(64 / BITS)) {
        *word = values.iter().rev().fold(0, |word, &value| word << BITS | u64::from(value));
    }
}

fn table<T>(secrets: &[T]) -> &[T; LPN.dimension] {
    secrets.as_array().expect("one entry for each dimension")
}

/// A group of COTs that is not yet computed.
pub(crate) struct Planted {
    pub(super) round: Arc<Round>,
    pub(super) number: usize,
    trees: Trees,
}

impl Planted {
    /// The tiles of the matrix that reach `range`: each one's number, and its place in the group.
    fn tiles(&self, range: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let outputs = ROWS * self.round.instances;
        let first = self.number * (GROUP / outputs);
        (range.start / outputs..range.end.div_ceil(outputs))
            .map(move |place| (first + place, place))
    }

    /// Computes K or A for at least the COTs in `range`.
    pub(crate) fn blocks(&self, range: Range<usize>, out: &mut [Quad]) {
        let Round { engine, ref code, instances, ref secrets, .. } = *self.round;
        self.trees.grow(engine, out);
        let mut tile = Tile::new();
        for (number, place) in self.tiles(range) {
            let positions = code.positions(number, &mut tile);
            if instances == INSTANCES {
                gather::add_quads(
                    engine,
                    positions,
                    table(secrets),
                    &mut out.as_chunks_mut().0[place],
                );
            } else {
                let out = &mut bytemuck::cast_slice_mut(out).as_chunks_mut().0[place];
                gather::add_blocks(engine, positions, table(bytemuck::cast_slice(secrets)), out);
            }
        }
    }

    /// Computes r for at least the COTs in `range`. Only the receiver can.
    pub(crate) fn choices(&self, range: Range<usize>, out: &mut [u64; GROUP / 64]) {
        let (Some(secrets), Some(holes)) = (&self.round.choices, &self.trees.holes) else {
            unreachable!("only a receiver asks for choices");
        };
        let instances = self.round.instances;
        let (mut tile, mut sums) = (Tile::new(), [0; ROWS]);
        for (number, place) in self.tiles(range) {
            gather::add_portable(
                self.round.code.positions(number, &mut tile),
                table(secrets),
                &mut sums,
            );
            let words = &mut out[place * instances * ROWS / 64..];
            if instances == INSTANCES {
                pack_bits::<INSTANCES>(&sums, words);
            } else {
                pack_bits::<1>(&sums, words);
            }
            wipe(&mut sums);
        }
        for (lane, hole) in (0..).zip(**holes) {
            let place = 4 * hole + lane;
            for (index, word) in (0u32..).zip(&mut *out) {
                *word ^=
                    u64::conditional_select(&0, &(1 << (place & 63)), index.ct_eq(&(place >> 6)));
            }
        }
    }
}
