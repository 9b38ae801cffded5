//! Table sizes, and the chances of failure that they leave.

use super::{Plan, comparisons};
use crate::params::DIGEST_BITS;

/// Bounds for one cuckoo table and one key-value store of the sizes that we use.
pub(crate) const CUCKOO_LOG2: f64 = -53.0;
pub(crate) const OKVS_LOG2: f64 = -64.0;

/// The least capacity that all shards of all parties keep to, but for a chance of 2^-43.
pub(super) fn capacity(bound: usize, shards: usize, parties: usize) -> usize {
    let allowed = 1.0 / ((parties * shards) as f64 * (1u64 << 43) as f64);
    overflow_chances(bound, shards)
        .take_while(|&(_, chance)| chance <= allowed)
        .last()
        .map_or(bound, |(capacity, _)| capacity)
}

/// Falling capacities, each with the chance that one shard exceeds it.
///
/// All parties must get the same result, so this uses only the operations that IEEE 754 fixes.
fn overflow_chances(items: usize, shards: usize) -> impl Iterator<Item = (usize, f64)> {
    const NEGLIGIBLE: f64 = 1e-40;
    // The binomial weights, relative to that of the mean.
    let (mean, others) = (items / shards, (shards - 1) as f64);
    let outwards = |weight: &mut f64, ratio: f64| {
        *weight *= ratio;
        Some(*weight).filter(|&weight| weight > NEGLIGIBLE)
    };
    let up = (mean..items).map(|count| (items - count) as f64 / ((count + 1) as f64 * others));
    let down = (0..mean).rev().map(|count| (count + 1) as f64 * others / (items - count) as f64);
    let above: Vec<f64> = up.scan(1.0, outwards).collect();
    let total = 1.0 + above.iter().sum::<f64>() + down.scan(1.0, outwards).sum::<f64>();
    let tails = above.into_iter().enumerate().rev().scan(0.0, move |tail, (past_mean, weight)| {
        *tail += weight;
        Some((mean + past_mean, *tail / total))
    });
    std::iter::once((items, 0.0)).chain(tails)
}

/// At least `1.25 c + 128` and `80 c^(4/9)` bins, in whole bytes of bits.
pub(crate) fn bins(capacity: usize) -> usize {
    let target = 80u128.pow(9) * (capacity as u128).pow(4);
    let for_small_sets = (1..).find(|&bins: &u128| bins.pow(9) >= target).unwrap_or(0) as usize;
    ((5 * capacity).div_ceil(4) + 128).max(for_small_sets).next_multiple_of(8)
}

impl Plan {
    /// The base-2 logarithm of a bound on the chance that an honest run fails or gives a wrong
    /// union. It is always below -40.
    pub fn failure_log2(&self) -> f64 {
        let (parties, shards) = (self.parties(), self.shards as f64);
        let false_match = comparisons(&self.bounds) as f64 / (self.label_bits as f64).exp2();
        let overflow = |party: usize| {
            let mut chances = overflow_chances(self.bounds[party], self.shards);
            chances.find(|&(capacity, _)| capacity == self.capacity(party)).map_or(0.0, |at| at.1)
        };
        // An item meets each key of the same bin, be it another party's or its own party's.
        let meetings = |receiver: usize, sender: usize| {
            let keys_per_bin = 3.0 * self.capacity(sender) as f64 / self.bins(receiver) as f64;
            self.bounds[receiver] as f64 * keys_per_bin
        };
        let pairs =
            (1..parties).flat_map(|receiver| (0..receiver).map(move |sender| (receiver, sender)));
        let collision: f64 =
            pairs.clone().map(|(receiver, sender)| meetings(receiver, sender)).sum();
        let false_tag = match self.tag_len {
            0 => 0.0,
            len => shards * self.rows_from(0) as f64 / (8.0 * len as f64).exp2(),
        };
        let tables = (0..parties).map(overflow).sum::<f64>()
            + (parties - 1) as f64 * CUCKOO_LOG2.exp2()
            + pairs.count() as f64 * OKVS_LOG2.exp2();
        (false_match + collision / (DIGEST_BITS as f64).exp2() + false_tag + shards * tables).log2()
    }
}
