use lattice_wire::{DecodeError, Reader};

use crate::Backend;
use crate::kernel::packing;

/// Stores integers below a bound in as few bits as the bound needs, lowest bit first.
///
/// Each list has one encoding: reading refuses a value at or above the bound, and stray bits in the
/// last byte. Only that verdict depends on the values, so secrets may be packed.
///
/// ```
/// use lattice_core::arith::Packing;
/// use lattice_core::Reader;
///
/// let packing = Packing::below(3329);
/// let mut bytes = vec![0; packing.len(2)];
/// packing.pack(&[1, 3328], &mut bytes)?;
/// assert_eq!(bytes, [0x01, 0x00, 0xd0]);
///
/// let mut values = [0; 2];
/// assert!(packing.unpack(&mut Reader::new(&[0x01, 0x10, 0xd0]), &mut values).is_err());
/// # Ok::<(), lattice_core::arith::OutOfRange>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Packing {
    largest: u64,
}

/// A value is not below its bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the value at index {index} is not reduced: it must be at most {largest}")]
#[non_exhaustive]
pub struct OutOfRange {
    /// The first such value.
    pub index: usize,
    /// The most that it may be.
    pub largest: u64,
}

impl From<OutOfRange> for DecodeError {
    fn from(error: OutOfRange) -> Self {
        Self::invalid(error.to_string())
    }
}

impl Packing {
    /// For values in `[0, bound)`.
    ///
    /// # Panics
    /// If `bound` is below 2.
    pub const fn below(bound: u64) -> Self {
        assert!(bound >= 2, "a packed value takes at least one bit");
        Self { largest: bound - 1 }
    }

    /// For all values of this many bits.
    ///
    /// # Panics
    /// Unless `bits` is from 1 to 64.
    pub const fn of_width(bits: u32) -> Self {
        assert!(matches!(bits, 1..=64), "a packed value takes 1 to 64 bits");
        Self { largest: u64::MAX >> (64 - bits) }
    }

    /// The bits that one value takes.
    pub const fn bits(self) -> u32 {
        self.largest.ilog2() + 1
    }

    /// The bytes that `count` values take, or `usize::MAX` if they would take more.
    pub const fn len(self, count: usize) -> usize {
        packing::len(self.bits(), count)
    }

    /// Checks that all values are in range.
    pub fn check(self, values: &[u64]) -> Result<(), OutOfRange> {
        let in_range = packing::all_at_most(Backend::active(), self.largest, values);
        if crate::declassify(in_range) { Ok(()) } else { Err(self.first_out_of_range(values)) }
    }

    /// Fills `bytes` with the values.
    ///
    /// # Panics
    /// Unless `bytes` has exactly [`len`](Self::len) bytes.
    pub fn pack(self, values: &[u64], bytes: &mut [u8]) -> Result<(), OutOfRange> {
        self.check(values)?;
        self.pack_reduced(values, bytes);
        Ok(())
    }

    /// [`pack`](Self::pack) for values that are known to be in range, with no verdict to branch on.
    pub(crate) fn pack_reduced(self, values: &[u64], bytes: &mut [u8]) {
        assert_eq!(bytes.len(), self.len(values.len()), "the buffer does not fit the values");
        packing::pack(Backend::active(), self.bits(), values, bytes);
    }

    /// Fills `values` from the reader.
    pub fn unpack(self, reader: &mut Reader<'_>, values: &mut [u64]) -> Result<(), DecodeError> {
        Ok(self.fields(reader, values.len())?.unpack(Backend::active(), values)?)
    }

    /// Takes the bytes of `count` values, to unpack them a part at a time.
    pub(crate) fn fields<'a>(
        self,
        reader: &mut Reader<'a>,
        count: usize,
    ) -> Result<Fields<'a>, DecodeError> {
        Ok(Fields { packing: self, bytes: take_fields(reader, self.bits(), count)?, done: 0 })
    }

    /// Fills `values` from their bytes, with no verdict to branch on.
    pub(crate) fn unpack_unchecked(self, bytes: &[u8], values: &mut [u64]) {
        packing::unpack(Backend::active(), self.largest, bytes, values);
    }

    fn first_out_of_range(self, values: &[u64]) -> OutOfRange {
        let index = values.iter().take_while(|&&value| value <= self.largest).count();
        OutOfRange { index, largest: self.largest }
    }
}

/// Packed values whose range has not been checked.
pub(crate) struct Fields<'a> {
    packing: Packing,
    bytes: &'a [u8],
    done: usize,
}

impl Fields<'_> {
    /// Gives the next values. Every part but the last must be a multiple of 8 long.
    pub(crate) fn unpack(
        &mut self,
        backend: Backend,
        values: &mut [u64],
    ) -> Result<(), OutOfRange> {
        debug_assert_eq!(self.done & 7, 0, "the values start within a byte");
        let bytes = &self.bytes[self.packing.len(self.done)..];
        if !packing::unpack(backend, self.packing.largest, bytes, values) {
            let error = self.packing.first_out_of_range(values);
            return Err(OutOfRange { index: self.done + error.index, ..error });
        }
        self.done += values.len();
        Ok(())
    }
}

/// Takes the bytes of `count` fields, and refuses stray bits after the last.
pub(super) fn take_fields<'a>(
    reader: &mut Reader<'a>,
    bits: u32,
    count: usize,
) -> Result<&'a [u8], DecodeError> {
    let bytes = reader.bytes(packing::len(bits, count))?;
    let used = count.wrapping_mul(bits as usize) & 7;
    if used != 0 && bytes[bytes.len() - 1] >> used != 0 {
        return Err(DecodeError::invalid("the bits after the last packed value are not zero"));
    }
    Ok(bytes)
}
