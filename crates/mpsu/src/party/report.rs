//! What a run gives back.

use std::time::Duration;

use crate::{Phase, Set};

/// One party's result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnionOutcome {
    /// The whole union, if this party is among its [`Recipients`](crate::Recipients).
    pub union: Option<Set>,
    /// What the run cost this party.
    pub report: Report,
}

/// What a run cost one party.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Report {
    /// The bound on each party's set, from which [`Plan::new`](crate::Plan::new) predicts the rest.
    pub bounds: Vec<usize>,
    /// The time by the clock, from the handshake until all parties were done.
    pub elapsed: Duration,
    /// The work that depends on no set, and so can be prepared.
    pub offline: Phase,
    /// The work that does, with the hashing of the set and the sorting of the union.
    pub online: Phase,
}

/// How far a party has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Whether it is preparing a batch, and not computing a union.
    pub preparing: bool,
    /// The shards that it has finished.
    pub done: usize,
    /// The shards in all.
    pub total: usize,
}
