//! The sizes of a run, which follow from its settings and bounds alone.

mod cost;
pub(crate) mod failure;

use std::ops::Range;

use oblivious_transfer::Mode;

use crate::params::DIGEST_BITS;
use crate::primitives::okvs::Okvs;
use crate::primitives::peqt;
use crate::primitives::waksman::Waksman;
use crate::{Error, Settings, Variant};

/// The mean size of a shard of the largest set is at most this.
const SHARD_ITEMS: usize = 1 << 14;
/// Up to this many bins for a pair, packing VOLEs costs less than starting their generator.
const MOST_PACKED_VOLES: usize = 1 << 17;
/// The bytes of a row that one point carries in [`Variant::Pk`].
pub(crate) const BYTES_PER_POINT: usize = 30;

/// The shape, cost and chance of failure of a run, known before it starts.
///
/// Parties are given by position, from 0 for the leader.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) settings: Settings,
    bounds: Vec<usize>,
    /// How many small unions the run is split into.
    pub(crate) shards: usize,
    capacities: Vec<usize>,
    /// The leader has no table, and so no bins.
    bins: Vec<usize>,
    pub(crate) label_bits: usize,
    pub(crate) tag_len: usize,
}

/// The correlations that one shard spends between a sender and a chooser.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    /// Membership tests of the chooser's bins in the sender's set.
    pub(crate) tests: usize,
    pub(crate) bit_ots: usize,
    pub(crate) row_ots: usize,
    /// Switches of the chooser's permutation.
    pub(crate) switches: usize,
}

impl Plan {
    /// For parties with these bounds, in their order. The settings' own bounds are not used.
    pub fn new(settings: &Settings, bounds: &[usize]) -> Result<Self, Error> {
        let settings = settings.clone().bounds(crate::Bounds::Each(bounds.to_vec()));
        settings.check(bounds.len())?;
        let shards = bounds.iter().max().map_or(1, |most| most.div_ceil(SHARD_ITEMS));
        let capacity = |&bound: &usize| failure::capacity(bound, shards, bounds.len());
        let capacities: Vec<usize> = bounds.iter().map(capacity).collect();
        let mut bins: Vec<usize> = capacities.iter().copied().map(failure::bins).collect();
        bins[0] = 0;
        let tag_bits = 43 + log2_up(shards * bins.iter().sum::<usize>());
        Ok(Self {
            label_bits: 41 + log2_up(comparisons(bounds)),
            tag_len: if settings.variant == Variant::SkPaper { tag_bits.div_ceil(8) } else { 0 },
            bounds: bounds.to_vec(),
            settings,
            shards,
            capacities,
            bins,
        })
    }

    /// The bound on each party's set.
    pub fn bounds(&self) -> &[usize] {
        &self.bounds
    }

    pub(crate) fn parties(&self) -> usize {
        self.bounds.len()
    }

    pub(crate) fn variant(&self) -> Variant {
        self.settings.variant
    }

    pub(crate) fn capacity(&self, party: usize) -> usize {
        self.capacities[party]
    }

    /// The bins of a party's table in each shard, which are the rows of its block.
    pub(crate) fn bins(&self, party: usize) -> usize {
        self.bins[party]
    }

    /// The rows of all blocks from this one upwards.
    pub(crate) fn rows_from(&self, block: usize) -> usize {
        self.bins[block..].iter().sum()
    }

    /// Where a block's bytes lie among those of all blocks from `first` upwards.
    pub(crate) fn block_bytes(&self, first: usize, block: usize) -> Range<usize> {
        let start = self.rows_from(first) - self.rows_from(block);
        start * self.row_len()..(start + self.bins(block)) * self.row_len()
    }

    pub(crate) fn cells(&self, party: usize) -> usize {
        Okvs::cells_for(3 * self.capacity(party))
    }

    /// A length, an item with its padding, and any tag.
    pub(crate) fn row_len(&self) -> usize {
        1 + self.settings.max_length + self.tag_len
    }

    pub(crate) fn points_per_row(&self) -> usize {
        self.row_len().div_ceil(BYTES_PER_POINT)
    }

    /// The bytes of each message of a row OT: a row, or its ciphertext.
    pub(crate) fn row_ot_len(&self) -> usize {
        match self.variant() {
            Variant::Sk | Variant::SkPaper => self.row_len(),
            Variant::Pk => 32 * (self.points_per_row() + 1),
        }
    }

    /// The rows of a party's prepared permutation.
    pub(crate) fn permuted_rows(&self, party: usize) -> usize {
        match self.variant() {
            Variant::Sk if party > 0 => self.rows_from(party),
            Variant::SkPaper => self.rows_from(0),
            Variant::Sk | Variant::Pk => 0,
        }
    }

    pub(crate) fn demand(&self, sender: usize, chooser: usize) -> Demand {
        let upwards = sender < chooser;
        let when = |needed: bool, count: usize| if needed { count } else { 0 };
        let own_block = self.bins(chooser);
        let (bit_ots, row_ots) = match self.variant() {
            Variant::Sk if upwards => {
                (self.rows_from(chooser + 1) + own_block * (chooser - sender.max(1)), 0)
            }
            Variant::Sk | Variant::Pk => (0, when(!upwards, self.bins(sender))),
            Variant::SkPaper => {
                let as_sender = self.rows_from(sender.max(chooser + 1));
                (0, when(sender > 0, as_sender + when(upwards, chooser * own_block)))
            }
        };
        let permutes = upwards || self.variant() == Variant::SkPaper;
        let switches = when(permutes, Waksman::new(self.permuted_rows(chooser)).switches());
        Demand { tests: when(upwards, own_block), bit_ots, row_ots, switches }
    }

    /// Whether the VOLEs for a party's bins are packed from correlated OTs.
    pub(crate) fn packs_voles(&self, party: usize) -> bool {
        !self.settings.silent_ot || self.shards * self.bins(party) <= MOST_PACKED_VOLES
    }

    pub(crate) fn vole_bits(&self, party: usize) -> usize {
        if self.packs_voles(party) { DIGEST_BITS } else { 128 }
    }

    /// The correlated OTs, and the VOLEs not packed from them, that each shard draws.
    pub(crate) fn draw(&self, sender: usize, chooser: usize) -> (usize, usize) {
        let Demand { tests, bit_ots, row_ots, switches } = self.demand(sender, chooser);
        let cots = tests * peqt::cots_per_test(self.label_bits) + bit_ots + row_ots + switches;
        if self.packs_voles(chooser) { (cots + tests * DIGEST_BITS, 0) } else { (cots, tests) }
    }

    pub(crate) fn mode(&self, sender: usize, chooser: usize) -> Mode {
        let is_large = sender < chooser || self.variant() == Variant::SkPaper;
        if self.settings.silent_ot && is_large {
            Mode::for_cots((self.shards * self.draw(sender, chooser).0) as u64)
        } else {
            Mode::SoftSpoken
        }
    }
}

/// The most tests of an item against an earlier party's set.
fn comparisons(bounds: &[usize]) -> usize {
    bounds.iter().enumerate().map(|(earlier, bound)| earlier * bound).sum()
}

fn log2_up(value: usize) -> usize {
    value.next_power_of_two().ilog2() as usize
}
