//! Bit fields of one width, lowest bit first. No branch or address depends on a value.

mod portable;

pub(crate) use portable::{BitReader, BitWriter};

use crate::Backend;

/// Whether no value is above `largest`.
pub(crate) fn all_at_most(backend: Backend, largest: u64, values: &[u64]) -> bool {
    let excess = backend.vectorise(
        #[inline(always)]
        || portable::excess(largest, values),
    );
    excess >> 63 == 0
}

/// Fills exactly the bytes of the values, which must fit in `bits` bits.
pub(crate) fn pack(_backend: Backend, bits: u32, values: &[u64], bytes: &mut [u8]) {
    assert_eq!(bytes.len(), len(bits, values.len()), "the buffer does not fit the values");
    portable::pack(bits, values, bytes);
}

/// Fills `values` with fields as wide as `largest`, and says whether none is above it.
///
/// The bytes may go on past the fields.
pub(crate) fn unpack(backend: Backend, largest: u64, bytes: &[u8], values: &mut [u64]) -> bool {
    let bits = largest.ilog2() + 1;
    assert!(bytes.len() >= len(bits, values.len()), "the bytes end before the values");
    portable::unpack(bits, bytes, values);
    all_at_most(backend, largest, values)
}

/// The bytes that `count` fields take, or `usize::MAX` if they would take more.
pub(crate) const fn len(bits: u32, count: usize) -> usize {
    let bytes = (count as u128 * bits as u128 + 7) >> 3;
    if bytes > usize::MAX as u128 { usize::MAX } else { bytes as usize }
}
