//! Hashes and seeded generators. Every use has a label of its own.

use lattice_core::sample::AesPrg;
use lattice_wire::{Blake3, PartyId, Transcript};
use zeroize::Zeroizing;

pub(crate) type Digest = [u8; 32];

/// Random bytes that stand for everything that one message was made from.
pub(crate) type Coin = Zeroizing<[u8; 32]>;

pub(crate) fn hash(label: &'static str) -> Transcript<Blake3> {
    Transcript::new(label)
}

/// What this crate adds to a transcript.
pub(crate) trait Expand {
    /// Appends a whole list as one field.
    fn parties(&mut self, parties: &[PartyId]) -> &mut Self;

    /// The digest, as a secret.
    fn coin(&self) -> Coin;

    /// The generator under the digest.
    fn expand(&self) -> AesPrg {
        AesPrg::new(&self.coin())
    }
}

impl Expand for Transcript<Blake3> {
    fn parties(&mut self, parties: &[PartyId]) -> &mut Self {
        self.field(Vec::from_iter(parties.iter().flat_map(|party| party.number().to_le_bytes())))
    }

    fn coin(&self) -> Coin {
        Zeroizing::new(self.digest())
    }
}
