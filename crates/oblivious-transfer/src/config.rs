//! What the two ends agree on beforehand.

use lattice_core::Backend;
use lattice_wire::{Blake3, PartyId, RunId, Transcript};

use crate::hash::Domain;
use crate::kernel::Engine;
use crate::{ferret, softspoken};

/// How base OTs are extended. Its number is the parameter set in the header of a setup message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// The receiver sends 31 bits for each COT. This mode does not rest on LPN.
    #[doc(alias = "IKNP")]
    SoftSpoken = 0,
    /// Ferret: the sender sends 1.32 bits for each COT, after 0.6 MB more of setup.
    #[doc(alias("Ferret", "LPN"))]
    Silent = 1,
}

impl Mode {
    /// The cheaper mode for this many COTs in all.
    pub fn for_cots(total: u64) -> Self {
        if total < 1 << 18 { Self::SoftSpoken } else { Self::Silent }
    }

    /// The bytes that the ends exchange after setup to make this many COTs and VOLEs, however the
    /// requests are split.
    pub fn traffic(self, cots: u64, voles: u64) -> u64 {
        let cots = cots + self.cots_for_voles(voles);
        match self {
            Self::SoftSpoken => softspoken::traffic(cots),
            Self::Silent => ferret::cot::traffic(cots) + ferret::vole::traffic(voles),
        }
    }

    pub(crate) fn cots_for_voles(self, voles: u64) -> u64 {
        match self {
            Self::SoftSpoken => 128 * voles,
            Self::Silent => ferret::vole::cots_spent(voles),
        }
    }
}

/// The run, the parties and the mode, which both ends must name alike.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub(crate) domain: Domain,
    pub(crate) mode: Mode,
}

impl Config {
    /// Describes one direction between two parties. The sender is the one that holds Δ.
    pub fn new(run: RunId, sender: PartyId, receiver: PartyId, mode: Mode) -> Self {
        let digest = Transcript::<Blake3>::new("latticework ot v1 pair")
            .field(run.as_bytes())
            .party(sender)
            .party(receiver)
            .digest();
        Self { domain: Domain { digest, engine: Engine::new(Backend::active()) }, mode }
    }

    /// Uses this back end in place of the active one. The two ends need not use the same.
    #[must_use]
    pub fn with_backend(mut self, backend: Backend) -> Self {
        self.domain.engine = Engine::new(backend);
        self
    }
}
