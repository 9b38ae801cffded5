//! Stored VOLEs: `hash key || u64 first index || u32 count || every K or A`, and then Δ or every r.
//! The parameter set is the number of bits in a scalar, and each r takes just those.

use lattice_core::Backend;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use super::{ReceiverVoles, SenderVoles, VoleColumns, Voles};
use crate::Block;
use crate::block::read_blocks;
use crate::hash::Hasher;
use crate::kernel::Engine;

const MAX_VOLES: usize = 1 << 30;
/// No end reaches this index, and below it no sum of indices overflows.
const MAX_INDEX: u64 = 1 << 62;

impl Voles {
    fn encoded_len(&self) -> usize {
        16 + 8 + 4 + 16 * self.len()
    }

    fn write(&self, writer: &mut Writer) {
        writer.bytes(&self.hasher.master_key.to_le_bytes()).u64(self.first).count(self.len());
        write_column(writer, &self.columns.blocks, 16);
    }

    fn read(bits: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        if !Self::allows(bits.into()) {
            return Err(DecodeError::UnknownParameterSet(bits));
        }
        let master_key = Block::from_le_bytes(*reader.array()?);
        let first = reader.u64()?;
        if first > MAX_INDEX {
            return Err(DecodeError::invalid("the index of the first VOLE is above 2^62"));
        }
        let count = reader.count(MAX_VOLES, 16)?;
        let blocks = read_blocks(reader.bytes(16 * count)?, 16);
        Ok(Self {
            hasher: Hasher { engine: Engine::new(Backend::active()), master_key },
            first,
            bits: bits.into(),
            columns: VoleColumns { blocks, scalars: None },
        })
    }
}

fn write_column(writer: &mut Writer, column: &[Block], width: usize) {
    for block in column {
        writer.bytes(&block.to_le_bytes()[..width]);
    }
}

impl Message for SenderVoles {
    const KIND: Kind = Kind::new("ot sender voles");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.voles.bits as u8
    }

    fn body_len(&self) -> usize {
        self.voles.encoded_len() + 16
    }

    fn write_body(&self, writer: &mut Writer) {
        self.voles.write(writer);
        writer.bytes(&self.delta.to_le_bytes());
    }

    fn read_body(bits: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let voles = Voles::read(bits, reader)?;
        Ok(Self { voles, delta: Block::from_le_bytes(*reader.array()?).into() })
    }
}

impl Message for ReceiverVoles {
    const KIND: Kind = Kind::new("ot receiver voles");
    const VERSION: u8 = 1;

    fn parameter_set(&self) -> u8 {
        self.voles.bits as u8
    }

    fn body_len(&self) -> usize {
        self.voles.encoded_len() + self.len() * (self.voles.bits / 8)
    }

    fn write_body(&self, writer: &mut Writer) {
        self.voles.write(writer);
        write_column(writer, self.scalars(), self.voles.bits / 8);
    }

    fn read_body(bits: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut voles = Voles::read(bits, reader)?;
        let width = voles.bits / 8;
        voles.columns.scalars = Some(read_blocks(reader.bytes(voles.len() * width)?, width));
        Ok(Self { voles })
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(SenderVoles);
#[cfg(feature = "serde")]
lattice_wire::impl_serde!(ReceiverVoles);
