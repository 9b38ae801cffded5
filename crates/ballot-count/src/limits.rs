//! Where a count gives up. Verifiers must agree on that, so these are part of the rules.

use std::fmt;

/// The most ballots in a contest.
pub const MAX_BALLOTS: u64 = u32::MAX as u64;
/// The most candidates in a contest, withdrawn or not.
pub const MAX_CANDIDATES: usize = u16::MAX as usize;
/// The most standing candidates in a ranked contest, since `stv-rs` numbers them in a byte.
pub const MAX_RANKED_CANDIDATES: usize = u8::MAX as usize;

/// The most steps of arithmetic in a ranked count.
pub(crate) const MAX_WORK: u64 = 1 << 34;

/// The most distinct rankings, which then take about 1 GiB.
pub(crate) fn max_rankings(standing: usize) -> usize {
    (1 << 30) / (128 + 2 * standing)
}

/// Why a count has no winners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// More than [`MAX_BALLOTS`].
    Ballots,
    /// More than [`MAX_CANDIDATES`] or [`MAX_RANKED_CANDIDATES`].
    Candidates,
    /// More than 2^30 / (128 + 2 × standing candidates) distinct rankings.
    Rankings,
    /// More than 2^34 steps of arithmetic.
    Work,
    /// `stv-rs` failed. No ballots are known to cause this.
    Fault,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ballots => "there are too many ballots to count",
            Self::Candidates => "there are too many candidates to count",
            Self::Rankings => "there are too many different rankings to count",
            Self::Work => "the count takes too many steps",
            Self::Fault => "the counting program failed",
        })
    }
}
