use lattice_net::Fault;
use lattice_wire::PartyId;

use crate::Step;

/// Why a run over the network failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A party cheated or sent a stray message, the ledger refused, or the call was wrong.
    #[error(transparent)]
    Protocol(#[from] crate::Error),
    /// These peers did not deliver. That is held against one only if [`Fault::is_cheating`].
    #[error("{step}: {}", sentences(faults))]
    Peers {
        /// The step that was waiting.
        step: Step,
        /// What went wrong with each.
        faults: Vec<(PartyId, Fault)>,
    },
    /// The network failed outside a step, or was misused.
    #[error(transparent)]
    Network(#[from] lattice_net::Error),
}

fn sentences(faults: &[(PartyId, Fault)]) -> String {
    faults.iter().map(|(party, fault)| format!("{party} {fault}")).collect::<Vec<_>>().join("; ")
}

impl Error {
    /// The parties that were seen to cheat, in order and each once.
    pub fn culprits(&self) -> Vec<PartyId> {
        match self {
            Self::Protocol(error) => error.culprits(),
            Self::Peers { faults, .. } => {
                faults.iter().filter(|(_, fault)| fault.is_cheating()).map(|of| of.0).collect()
            }
            Self::Network(error) => {
                let cheats = error.faults().iter().filter(|peer| peer.fault.is_cheating());
                cheats.map(|peer| peer.party).collect()
            }
        }
    }

    /// Puts the step's name in the place of the round's number.
    pub(super) fn during(step: Step, error: lattice_net::Error) -> Self {
        let faults = error.faults().iter().map(|peer| (peer.party, peer.fault.clone()));
        match faults.collect::<Vec<_>>() {
            faults if faults.is_empty() => Self::Network(error),
            faults => Self::Peers { step, faults },
        }
    }
}
