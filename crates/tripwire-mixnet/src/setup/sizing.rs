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
pub use crate::params::delta::{Escape, changes, delta, escapes, tripwires};
use crate::{Milestone, Terms};

/// A signature in Base64, with room for its signer's name and the checkpoint's own text.
const CHECKPOINT_LINE_LEN: usize = SIGNATURE_LEN.div_ceil(3) * 4 + 400;
/// Above the body of a record that holds no keys, ballot or manifest, with its ID in `start`.
const SMALL_BODY_LEN: usize = 128;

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
