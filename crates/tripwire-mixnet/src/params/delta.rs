//! The chance δ that changed ballots pass the audit, and the trip wires that a given δ takes.

/// The most that the chance can be that `changed` of `ballots` ballots are dropped or replaced
/// unnoticed, if one auditor keeps its `tripwires` wires secret (Section 5.3):
/// `δ(c) = ∏_{i<c} (N − i) / (N + T − i)`.
#[doc(alias = "verifiability")]
pub fn delta(ballots: u64, tripwires: u64, changed: u64) -> f64 {
    if changed > ballots {
        return 0.0;
    }
    // The product is symmetric in `c` and `T`, so it needs only as many factors as the smaller.
    let (factors, other) = (changed.min(tripwires), changed.max(tripwires) as f64);
    let items = ballots as f64 + tripwires as f64;
    let mut product = 1.0;
    for taken in 0..factors {
        let left = items - taken as f64;
        product *= (left - other) / left;
        if product < f64::MIN_POSITIVE {
            // An upper bound must not underflow to zero.
            return f64::MIN_POSITIVE;
        }
    }
    product
}

/// One value of δ.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Escape {
    /// A number of honest ballots.
    pub changed: u64,
    /// The most that the chance can be of dropping or replacing so many unnoticed.
    pub probability: f64,
}

/// δ for 1, 10, 100, 1,000 and `also` changes, in rising order, as far as there are ballots.
pub fn escapes(ballots: u64, tripwires: u64, also: u64) -> Vec<Escape> {
    let changes = std::collections::BTreeSet::from([1, 10, 100, 1000, also]);
    let escape = |changed| Escape { changed, probability: delta(ballots, tripwires, changed) };
    changes.into_iter().filter(|changed| (1..=ballots).contains(changed)).map(escape).collect()
}

/// The fewest wires for each auditor with which [`delta`] is at most `wanted`, or `None` if no
/// 32-bit number is enough.
pub fn tripwires(ballots: u64, changed: u64, wanted: f64) -> Option<u32> {
    let enough = |wires| delta(ballots, wires, changed) <= wanted;
    least(u32::MAX.into(), enough).map(|wires| wires as u32)
}

/// The fewest changed ballots for which [`delta`] is at most `wanted`, or `None` if even changing
/// them all escapes more often.
pub fn changes(ballots: u64, tripwires: u64, wanted: f64) -> Option<u64> {
    least(ballots, |changed| delta(ballots, tripwires, changed) <= wanted)
}

/// The least number from 1 to `most` that is enough, given that all above it are too.
fn least(most: u64, enough: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut too_few, mut sufficient) = (0, Some(most).filter(|&most| most > 0 && enough(most))?);
    while sufficient - too_few > 1 {
        let middle = too_few.midpoint(sufficient);
        *if enough(middle) { &mut sufficient } else { &mut too_few } = middle;
    }
    Some(sufficient)
}
