use crypto_bigint::U256;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use crate::shape::Shape;
use crate::{Block, StatementError};

/// A proof, which has not been checked until [`verify`](crate::verify) says so.
///
/// One statement has many proofs, so none can serve as an identifier.
#[derive(Clone, PartialEq, Eq)]
#[doc(alias("NIZK", "ZKP", "Ligero"))]
pub struct Proof(Vec<u8>);

impl Proof {
    /// No statement has a longer proof.
    pub const MAX_LEN: usize = 1 << 20;

    /// The length of [`as_raw`](Self::as_raw) for any statement with these blocks and moduli.
    pub fn len_for(blocks: &[Block], moduli: &[U256]) -> Result<usize, StatementError> {
        Ok(Shape::new(blocks.to_vec(), moduli)?.message_lens().iter().sum())
    }

    /// From the bytes of [`as_raw`](Self::as_raw).
    pub fn from_raw(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// The proof without a header or a length, for a message that has its own.
    pub fn as_raw(&self) -> &[u8] {
        &self.0
    }
}

impl Message for Proof {
    const KIND: Kind = Kind::new("lattice proof");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        size_of::<u32>() + self.0.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.prefixed(&self.0);
    }

    fn read_body(_parameter_set: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self(reader.prefixed(Self::MAX_LEN)?.to_vec()))
    }
}

lattice_core::redacted_debug!(Proof, |proof| { len: proof.0.len() });

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Proof);
