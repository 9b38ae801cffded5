//! Identifiable abort: a failed run names the parties who stopped it.

use std::collections::BTreeSet;
use std::fmt;

use crate::PartyId;

/// Other parties stopped a run. `F` is the protocol's own list of faults.
///
/// Silence and cheating are kept apart, because a silent party may be the network's victim.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[doc(alias = "identifiable abort", alias = "blame")]
pub enum Abort<F> {
    /// These parties sent nothing in time. That proves nothing against them.
    Missing {
        /// The step that was waiting, such as `round 2`.
        step: String,
        /// Who was awaited.
        parties: Vec<PartyId>,
    },
    /// These parties sent something that no honest party would.
    Cheated {
        /// The step that noticed.
        step: String,
        /// Each cheater, with what it did.
        culprits: Vec<(PartyId, F)>,
    },
}

impl<F> Abort<F> {
    /// The parties that are shown to have cheated, in order and each once.
    pub fn culprits(&self) -> Vec<PartyId> {
        let Self::Cheated { culprits, .. } = self else { return Vec::new() };
        Vec::from_iter(BTreeSet::from_iter(culprits.iter().map(|(party, _)| *party)))
    }
}

impl<F: fmt::Display> fmt::Display for Abort<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing { step, parties } => {
                let names: Vec<String> = parties.iter().map(PartyId::to_string).collect();
                write!(f, "{step}: nothing came from {}", names.join(", "))
            }
            Self::Cheated { step, culprits } => {
                let charges: Vec<String> =
                    culprits.iter().map(|(party, fault)| format!("{party} {fault}")).collect();
                write!(f, "{step}: {}", charges.join("; "))
            }
        }
    }
}

impl<F: fmt::Debug + fmt::Display> std::error::Error for Abort<F> {}
