//! What a local run tells about itself.

use std::collections::BTreeMap;

use lattice_wire::PartyId;

use super::Cost;
use crate::Step;

/// Follows a local run. `()` ignores everything, and [`Report`] keeps it.
#[allow(unused_variables, reason = "the default methods ignore their arguments")]
pub trait Observer {
    /// A party has made its message of this step, or has checked those of the others. What follows
    /// the last exchange counts towards that step.
    fn worked(&mut self, party: PartyId, step: Step, cost: Cost) {}

    /// A party has sent one message to so many others.
    fn sent(&mut self, party: PartyId, step: Step, bytes: usize, receivers: usize) {}

    /// All messages of a step have been delivered. Openings travel in the exchange of dealings.
    fn exchanged(&mut self, step: Step) {}
}

impl Observer for () {}

/// The sums of all that it has observed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Each party's work in each step.
    pub costs: BTreeMap<(PartyId, Step), Cost>,
    /// The bytes of each party's messages of each kind. A message to many counts once.
    pub bytes: BTreeMap<(PartyId, Step), usize>,
    /// The exchanges, in order.
    pub exchanges: Vec<Step>,
}

impl Report {
    /// One party's work in all steps.
    pub fn cost_of(&self, party: PartyId) -> Cost {
        let mut sum = Cost::default();
        self.costs.iter().filter(|(key, _)| key.0 == party).for_each(|(_, &cost)| sum += cost);
        sum
    }

    /// One party's bytes in all steps.
    pub fn bytes_of(&self, party: PartyId) -> usize {
        self.bytes.iter().filter(|(key, _)| key.0 == party).map(|(_, bytes)| bytes).sum()
    }
}

impl Observer for Report {
    fn worked(&mut self, party: PartyId, step: Step, cost: Cost) {
        *self.costs.entry((party, step)).or_default() += cost;
    }

    fn sent(&mut self, party: PartyId, step: Step, bytes: usize, _: usize) {
        *self.bytes.entry((party, step)).or_default() += bytes;
    }

    fn exchanged(&mut self, step: Step) {
        self.exchanges.push(step);
    }
}
