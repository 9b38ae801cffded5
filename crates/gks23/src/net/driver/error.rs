use std::collections::BTreeSet;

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
    #[non_exhaustive]
    Peers {
        /// The step that was waiting.
        step: Step,
        /// What went wrong with each.
        faults: Vec<(PartyId, Fault)>,
        /// The further parties that those say they stopped for. We cannot tell who is right.
        accused: Vec<PartyId>,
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

    /// The parties that did not deliver in a step, to us or to a peer that stopped for that reason.
    ///
    /// **Honest parties can be among them.** If the links between honest parties kept to the
    /// timeout, at least one of these, or of the [`culprits`](Self::culprits), is at fault.
    pub fn missing(&self) -> Vec<PartyId> {
        let Self::Peers { faults, accused, .. } = self else { return Vec::new() };
        let absent = faults.iter().filter(|(_, fault)| !fault.is_cheating()).map(|of| of.0);
        absent.chain(accused.iter().copied()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
