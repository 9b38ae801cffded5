//! How many trip wires an election needs, and how much disk.
//!
//! ```
//! use tripwire_mixnet::sizing::{changes, delta, tripwires};
//!
//! // Among a million ballots, 50,000 wires catch 100 changes nearly always, but one change seldom.
//! assert!(delta(1_000_000, 50_000, 100) < 0.008);
//! assert!(delta(1_000_000, 50_000, 1) > 0.95);
//! assert_eq!(tripwires(1_000_000, 100, 0.01), Some(47_127));
//! assert_eq!(changes(1_000_000, 50_000, 0.01), Some(95));
//! ```

use crate::board::record::{BallotBody, SIGNATURE_LEN, VERIFYING_KEY_LEN, record_len};
use crate::{Milestone, Terms};

/// A signature in Base64, with room for its signer's name and the checkpoint's own text.
const CHECKPOINT_LINE_LEN: usize = SIGNATURE_LEN.div_ceil(3) * 4 + 400;
/// Above the body of a record that holds no keys, ballot or manifest, with its ID in `start`.
const SMALL_BODY_LEN: usize = 128;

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
            return 0.0;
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

/// The bytes of a finished export in which each voter posts one ballot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Disk {
    /// The signed ballots in the log.
    pub ballots: u64,
    /// All auditors' wire files.
    pub wires: u64,
    /// The outputs of all steps.
    pub lists: u64,
    /// A close upper bound on the roll, the result, the officials' records and the checkpoints.
    pub other: u64,
}

impl Disk {
    /// The sizes for an election with these terms and parties.
    pub fn new(terms: &Terms, auditors: usize, servers: usize, voters: u64) -> Self {
        let shape = terms.shape(auditors, servers);
        let times = |count: u64, bytes: usize| count.saturating_mul(bytes as u64);
        let wires = times(terms.tripwires.into(), auditors);
        let through_all_steps = (1..=shape.steps()).map(|step| shape.item_len(step)).sum();

        let keys: usize = shape.mixers().map(|mixer| shape.keys_of(mixer.role)).sum();
        let contests = terms.style.iter().flat_map(|style| &style.contests);
        let texts = contests.flat_map(|contest| contest.candidates.iter().chain([&contest.title]));
        let texts = texts.chain(terms.style.iter().map(|style| &style.source_format));
        // The administrator posts four records, the authority one, an auditor six and a server two.
        let records = 5 + 6 * auditors + 2 * servers;
        let checkpoint_lines = 1 + Milestone::ALL.len() * (1 + auditors);
        let fixed = keys * terms.suite.public_key_len()
            + texts.map(|text| text.len() + 16).sum::<usize>()
            + (3 + shape.steps()) * VERIFYING_KEY_LEN
            + records * record_len(SMALL_BODY_LEN)
            + checkpoint_lines * CHECKPOINT_LINE_LEN;
        let roll_and_result = times(voters, size_of::<[u8; 32]>() + terms.message_len);
        Self {
            ballots: times(voters, record_len(BallotBody::ONION_START + shape.ballot_len())),
            wires: times(wires, shape.item_len(0)),
            lists: times(voters.saturating_add(wires), through_all_steps),
            other: roll_and_result.saturating_add(fixed as u64),
        }
    }

    /// A close upper bound on the whole export.
    pub fn total(&self) -> u64 {
        [self.ballots, self.wires, self.lists].into_iter().fold(self.other, u64::saturating_add)
    }
}

/// The [total](Disk::total) bytes of a finished export in which each voter posts one ballot.
pub fn disk_bytes(terms: &Terms, auditors: usize, servers: usize, voters: u64) -> u64 {
    Disk::new(terms, auditors, servers, voters).total()
}
