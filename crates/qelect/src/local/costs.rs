//! What each party spent.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::time::Duration;

use lattice_wire::PartyId;

use crate::Phase;

/// One party's time and traffic, without signatures or a network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct PhaseCost {
    /// By the wall clock, inside the party's own calls.
    pub time: Duration,
    /// The bytes that it sent, with a broadcast counted once.
    pub sent: u64,
    /// The bytes of other parties' messages that it read, with each message counted once.
    pub received: u64,
}

impl Sum for PhaseCost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self {
            time: sum.time + cost.time,
            sent: sum.sent + cost.sent,
            received: sum.received + cost.received,
        })
    }
}

/// What one party spent on one key generation, election or key audit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Costs {
    /// The party.
    pub party: PartyId,
    /// The time of [`Validator::prepare`](crate::Validator::prepare).
    pub preprocessing: Duration,
    /// Making the step's message and closing the step, summed over the steps of each phase.
    pub phases: BTreeMap<Phase, PhaseCost>,
}

impl Costs {
    pub(crate) fn new(party: PartyId) -> Self {
        Self { party, preprocessing: Duration::ZERO, phases: BTreeMap::new() }
    }

    pub(crate) fn of(&mut self, phase: Phase) -> &mut PhaseCost {
        self.phases.entry(phase).or_default()
    }

    fn sum(&self, phases: &[Phase]) -> PhaseCost {
        phases.iter().filter_map(|phase| self.phases.get(phase).copied()).sum()
    }

    /// From the layout to the verified claim. All of it runs on one core.
    pub fn online(&self) -> PhaseCost {
        self.sum(&[Phase::Mix, Phase::Decrypt, Phase::Claim])
    }

    /// The election audit, which uses all of rayon's threads.
    pub fn audit(&self) -> PhaseCost {
        self.sum(&[Phase::Open, Phase::Recover])
    }

    /// All phases, without the preprocessing.
    pub fn total(&self) -> PhaseCost {
        self.phases.values().copied().sum()
    }
}
