//! The layers of an onion, and the order of the mixers.

use super::{Party, Role, Suite};

/// What fixes the layers. Layer 0 is the gate, step `k` removes layer `k + 1`, and the repetition
/// layer comes last.
#[derive(Clone, Copy)]
pub(crate) struct OnionShape {
    pub(crate) suite: Suite,
    pub(crate) message_len: usize,
    pub(crate) auditors: usize,
    pub(crate) servers: usize,
    pub(crate) gated: bool,
}

impl OnionShape {
    pub(crate) fn steps(self) -> usize {
        self.auditors + self.servers
    }

    /// The layer that a step removes. After the last step, that is the repetition layer.
    pub(crate) fn layer_of(step: usize) -> u16 {
        step as u16 + 1
    }

    /// The length of the items that enter a step, or that leave the last one.
    pub(crate) fn item_len(self, step: usize) -> usize {
        let single = (self.steps() - step) * self.suite.overhead(1);
        single + self.suite.overhead(self.auditors) + self.message_len
    }

    pub(crate) fn ballot_len(self) -> usize {
        self.item_len(0) + usize::from(self.gated) * self.suite.overhead(self.auditors)
    }

    /// How many public keys a party of this role posts.
    pub(crate) fn keys_of(self, role: Role) -> usize {
        if role == Role::Auditor { 2 + usize::from(self.gated) } else { 1 }
    }

    pub(crate) fn auditors(self) -> impl Iterator<Item = Party> {
        (0..self.auditors as u32).map(Party::auditor)
    }

    /// The parties in mixing order.
    pub(crate) fn mixers(self) -> impl Iterator<Item = Party> {
        self.auditors().chain((0..self.servers as u32).map(Party::server))
    }

    pub(crate) fn mixer(self, step: usize) -> Party {
        self.mixers().nth(step).expect("callers pass a step of this election")
    }

    pub(crate) fn try_mixer(self, step: u16) -> Option<Party> {
        self.mixers().nth(step.into())
    }

    pub(crate) fn step_of(self, mixer: Party) -> usize {
        mixer.index as usize + if mixer.role == Role::Server { self.auditors } else { 0 }
    }
}
