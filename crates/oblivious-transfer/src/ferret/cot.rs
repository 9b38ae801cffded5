//! Silent COT.
//!
//! Fetching secrets from random places is most of the work, and a fetch brings a cache line of
//! four. So each round after the first runs four LPN instances, with their own secrets and noise,
//! under one matrix. The first runs part of one, and only makes the secrets of the second, so
//! that SoftSpoken need make only a quarter as many.

use std::ops::Range;
use std::sync::Arc;

use lattice_core::{SecretVec, wipe};
use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::ggm::{LevelCots, TreeKeys, Trees};
use super::lpn::{Code, Tile};
use super::table::SecretTable;
use super::{Lpn, Schedule};
use crate::block::bit;
use crate::correlation::{CotGroup, Cots, Deferred, End, GROUP};
use crate::hash::Domain;
use crate::kernel::gather::{self, ROWS};
use crate::kernel::{Engine, Quad};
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
    SCHEDULE.made(cots.div_ceil(GROUP as u64)) * (64 * LPN.depth) as u64
}

/// Makes the GGM trees of one round after another.
pub(crate) struct SilentCots {
    domain: Domain,
    number: u64,
    round: Arc<CotRound>,
    level_cots: LevelCots,
    tree_keys: TreeKeys,
    made: usize,
    leaves: SecretVec<Quad>,
}

impl SilentCots {
    pub(crate) fn new(starting_cots: Cots) -> Self {
        Self::start_round(0, starting_cots)
    }

    fn start_round(number: u64, mut cots: Cots) -> Self {
        let domain = cots.domain;
        let round = domain.child("latticework ot v1 cot round", number.to_le_bytes());
        let instances = if number == 0 { 1 } else { INSTANCES };
        let secrets = cots.take(instances * LPN.dimension);
        let groups = SCHEDULE.served_in(number) + RESERVED;
        Self {
            domain,
            number,
            round: Arc::new(CotRound::new(&round, instances, secrets)),
            level_cots: LevelCots::new(&mut cots, groups, LPN.depth),
            tree_keys: TreeKeys::new(&round),
            made: 0,
            leaves: SecretVec::zeroed(GROUP / 4),
        }
    }

    pub(crate) fn next_group(&mut self, end: &mut End, wire: &mut Wire<'_>) -> CotGroup {
        if self.made == SCHEDULE.served_in(self.number) {
            let mut reserve = Cots::new(self.domain, end);
            (0..RESERVED).for_each(|_| reserve.push(self.make_group(end, wire)));
            *self = Self::start_round(self.number + 1, reserve);
        }
        self.make_group(end, wire)
    }

    fn make_group(&mut self, end: &mut End, wire: &mut Wire<'_>) -> CotGroup {
        let number = self.made;
        self.made += 1;
        let trees = self.level_cots.next_trees(
            end,
            self.tree_keys.of_group(number),
            &mut self.leaves,
            wire,
        );
        CotGroup::Deferred(Box::new(SilentGroup { round: Arc::clone(&self.round), number, trees }))
    }
}

/// The secrets of a round, with those of all instances for one position side by side.
pub(super) struct CotRound {
    engine: Engine,
    pub(super) code: Code,
    instances: usize,
    pub(super) secrets: SecretTable,
    /// At the receiver, a byte for each position, with one choice bit for each instance.
    pub(super) choices: Option<SecretVec<u8>>,
}

impl CotRound {
    fn new(domain: &Domain, instances: usize, mut cots: Cots) -> Self {
        let choices = cots.choices().map(|bits| {
            let byte = |first| (0..instances).fold(0, |byte, i| byte | bit(&bits, first + i) << i);
            (0..LPN.dimension).map(|position| byte(instances * position)).collect()
        });
        let mut secrets = SecretTable::zeroed(cots.len() / 4);
        cots.read(bytemuck::cast_slice_mut(&mut secrets));
        let code = Code::new(domain, LPN.dimension);
        Self { engine: domain.engine, code, instances, secrets, choices }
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
pub(crate) struct SilentGroup {
    pub(super) round: Arc<CotRound>,
    pub(super) number: usize,
    trees: Trees,
}

impl SilentGroup {
    /// The tiles of the matrix that reach `range`: each one's number, and its place in the group.
    fn tiles(&self, range: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let outputs = ROWS * self.round.instances;
        let first = self.number * (GROUP / outputs);
        (range.start / outputs..range.end.div_ceil(outputs))
            .map(move |place| (first + place, place))
    }
}

impl Deferred for SilentGroup {
    fn blocks(&self, range: Range<usize>, out: &mut [Quad]) {
        let CotRound { engine, ref code, instances, ref secrets, .. } = *self.round;
        self.trees.grow(engine, out);
        let mut tile = Tile::new();
        for (number, place) in self.tiles(range) {
            let positions = code.positions(number, &mut tile);
            if instances == INSTANCES {
                let out = &mut out.as_chunks_mut().0[place];
                gather::add_quads(engine, positions, table(secrets), out);
            } else {
                let out = &mut bytemuck::cast_slice_mut(out).as_chunks_mut().0[place];
                gather::add_blocks(engine, positions, table(bytemuck::cast_slice(secrets)), out);
            }
        }
    }

    fn choices(&self, range: Range<usize>, out: &mut [u64; GROUP / 64]) {
        let (Some(secrets), Some(holes)) = (&self.round.choices, &self.trees.holes) else {
            unreachable!("only a receiver asks for choices");
        };
        let instances = self.round.instances;
        let (mut tile, mut sums) = (Tile::new(), [0; ROWS]);
        for (number, place) in self.tiles(range) {
            let positions = self.round.code.positions(number, &mut tile);
            gather::add_portable(positions, table(secrets), &mut sums);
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
