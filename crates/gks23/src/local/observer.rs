//! What a local run tells about itself.

use std::collections::BTreeMap;
use std::time::Duration;

use lattice_wire::PartyId;

use crate::Step;

/// Follows a local run. `()` ignores everything, and [`Report`] keeps it.
#[allow(unused_variables, reason = "the default methods ignore their arguments")]
pub trait Observer {
    /// A party has made its message of this step, with any proofs. What follows the last exchange
    /// counts towards that step.
    fn worked(&mut self, party: PartyId, step: Step, time: Duration) {}

    /// A party has checked another's message.
    fn checked(&mut self, party: PartyId, step: Step, time: Duration) {}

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
    /// Each party's time to make its message of each step, by the wall clock.
    pub making: BTreeMap<(PartyId, Step), Duration>,
    /// Its time to check the messages of the others.
    pub checking: BTreeMap<(PartyId, Step), Duration>,
    /// The bytes of each party's messages of each kind. A message to many counts once.
    pub bytes: BTreeMap<(PartyId, Step), usize>,
    /// The exchanges, in order.
    pub exchanges: Vec<Step>,
}

impl Observer for Report {
    fn worked(&mut self, party: PartyId, step: Step, time: Duration) {
        *self.making.entry((party, step)).or_default() += time;
    }

    fn checked(&mut self, party: PartyId, step: Step, time: Duration) {
        *self.checking.entry((party, step)).or_default() += time;
    }

    fn sent(&mut self, party: PartyId, step: Step, bytes: usize, _: usize) {
        *self.bytes.entry((party, step)).or_default() += bytes;
    }

    fn exchanged(&mut self, step: Step) {
        self.exchanges.push(step);
    }
}
