//! BLAKE3 transcripts, and the generators that their digests seed.

use lattice_core::ring::{Coeff, Poly};
use lattice_core::sample::Blake3Prg;
use lattice_wire::{Blake3, DecodeError, Reader, Transcript};
use zeroize::Zeroizing;

pub(crate) type Digest = [u8; 32];
pub(crate) type Seed = Zeroizing<[u8; 32]>;

/// Starts a hash. Each use has a label of its own.
pub(crate) fn hash(label: &'static str) -> Transcript<Blake3> {
    Transcript::new(label)
}

pub(crate) fn read_digests(from: &mut Reader<'_>, count: u16) -> Result<Vec<Digest>, DecodeError> {
    (0..count).map(|_| from.array().copied()).collect()
}

/// The fields that this protocol adds to a transcript.
pub(crate) trait Fields {
    /// One field for each polynomial: its residues as 64-bit words, which saves packing them.
    fn polys<'a>(&mut self, polys: impl IntoIterator<Item = &'a Poly<Coeff>>) -> &mut Self;

    /// The digest of fields that came from our secrets, but that the others are shown.
    fn public_digest(&self) -> Digest;

    /// The stream that the digest stands for.
    fn expand(&self) -> Blake3Prg;
}

impl Fields for Transcript<Blake3> {
    fn polys<'a>(&mut self, polys: impl IntoIterator<Item = &'a Poly<Coeff>>) -> &mut Self {
        for words in polys.into_iter().map(Poly::residues) {
            if cfg!(target_endian = "little") {
                self.field(bytemuck::cast_slice::<u64, u8>(words));
            } else {
                self.field(words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
            }
        }
        self
    }

    fn public_digest(&self) -> Digest {
        lattice_core::declassify_bytes(self.digest())
    }

    fn expand(&self) -> Blake3Prg {
        Blake3Prg::new(&Zeroizing::new(self.digest()))
    }
}
