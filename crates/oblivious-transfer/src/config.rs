//! What the two ends agree on beforehand, and the public keys that follow from it.

use lattice_core::Backend;
use lattice_wire::{Blake3, PartyId, RunId, Transcript};

use crate::kernel::Engine;
use crate::{Block, ferret, softspoken};

/// How base OTs are extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// The receiver sends 31 bits for each COT. This mode does not rest on LPN.
    SoftSpoken,
    /// Ferret: the sender sends 1.32 bits for each COT, after 0.6 MB more of setup.
    Silent,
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

    /// The parameter set in the header of a setup message.
    pub(crate) fn number(self) -> u8 {
        match self {
            Self::SoftSpoken => 0,
            Self::Silent => 1,
        }
    }
}

/// The run, the parties and the mode, which both ends must name alike.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub(crate) context: Context,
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
        Self { context: Context { digest, engine: Engine::new(Backend::active()) }, mode }
    }

    /// Uses this back end in place of the active one. The two ends need not use the same.
    #[must_use]
    pub fn with_backend(mut self, backend: Backend) -> Self {
        self.context.engine = Engine::new(backend);
        self
    }
}

/// A public digest that names one use, from which its hashes and public AES keys are derived.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    pub(crate) digest: [u8; 32],
    pub(crate) engine: Engine,
}

impl Context {
    pub(crate) fn transcript(&self, label: &'static str) -> Transcript<Blake3> {
        let mut transcript = Transcript::new(label);
        transcript.field(self.digest);
        transcript
    }

    pub(crate) fn child(&self, label: &'static str, field: impl AsRef<[u8]>) -> Self {
        Self { digest: self.transcript(label).field(field).digest(), engine: self.engine }
    }

    pub(crate) fn key(&self, label: &'static str) -> Block {
        digest_blocks(&self.transcript(label))[0]
    }
}

#[cfg(test)]
impl Context {
    pub(crate) fn example() -> Self {
        Self { digest: [0; 32], engine: Engine::new(Backend::active()) }
    }
}

pub(crate) fn digest_blocks(transcript: &Transcript<Blake3>) -> [Block; 2] {
    bytemuck::cast::<_, [[u8; 16]; 2]>(transcript.digest()).map(Block::from_le_bytes)
}
