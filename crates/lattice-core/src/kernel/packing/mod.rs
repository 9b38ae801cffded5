//! Bit fields of one width, lowest bit first. No branch or address depends on a value.

mod portable;
#[cfg(target_arch = "x86_64")]
mod vector;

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

/// Writes values that fit in `bits` bits. Bytes past the fields may be overwritten too.
pub(crate) fn pack(backend: Backend, bits: u32, values: &[u64], bytes: &mut [u8]) {
    let end = len(bits, values.len());
    let done = vector::pack(backend, bits, values, bytes);
    portable::pack(bits, &values[done..], &mut bytes[len(bits, done)..end]);
}

/// Fills `values` with fields as wide as `largest`, and says whether none is above it.
///
/// The bytes may go on past the fields.
pub(crate) fn unpack(backend: Backend, largest: u64, bytes: &[u8], values: &mut [u64]) -> bool {
    let bits = largest.ilog2() + 1;
    assert!(bytes.len() >= len(bits, values.len()), "the bytes end before the values");
    let (done, in_range) = vector::unpack(backend, largest, bytes, values);
    portable::unpack(bits, &bytes[len(bits, done)..], &mut values[done..]);
    in_range & all_at_most(backend, largest, &values[done..])
}

/// The bytes that `count` fields take, or `usize::MAX` if they would take more.
pub(crate) const fn len(bits: u32, count: usize) -> usize {
    let bytes = (count as u128 * bits as u128 + 7) >> 3;
    if bytes > usize::MAX as u128 { usize::MAX } else { bytes as usize }
}

#[cfg(not(target_arch = "x86_64"))]
mod vector {
    use crate::Backend;

    pub(super) fn pack(_: Backend, _: u32, _: &[u64], _: &mut [u8]) -> usize {
        0
    }

    pub(super) fn unpack(_: Backend, _: u64, _: &[u8], _: &mut [u64]) -> (usize, bool) {
        (0, true)
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_core::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn vector_kernels_match_the_portable_one() {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        for (bits, count) in (1..=64).flat_map(|bits| [5, 16, 83, 600].map(|count| (bits, count))) {
            let largest = u64::MAX >> (64 - bits);
            let values: Vec<u64> = (0..count).map(|_| rng.next_u64() & largest).collect();
            let mut expected = vec![0; len(bits, count)];
            portable::pack(bits, &values, &mut expected);
            for backend in Backend::available() {
                let (mut bytes, mut read) = (vec![0xFF; expected.len()], vec![1; count]);
                pack(backend, bits, &values, &mut bytes);
                assert!(bytes == expected, "{backend}, {count} of {bits} bits");
                assert!(unpack(backend, largest, &bytes, &mut read));
                assert!(read == values, "{backend}, {count} of {bits} bits");
            }
        }
    }

    #[test]
    fn a_value_out_of_range_is_noticed_in_every_place() {
        for bits in [12, 28, 50, 57, 58, 64] {
            let largest = (u64::MAX >> (64 - bits)) - 5;
            for place in 0..=75 {
                let mut values: Vec<u64> =
                    (0..75).map(|i| largest + u64::from(i == place)).collect();
                let mut bytes = vec![0; len(bits, 75)];
                portable::pack(bits, &values, &mut bytes);
                for backend in Backend::available() {
                    assert_eq!(all_at_most(backend, largest, &values), place == 75);
                    assert_eq!(unpack(backend, largest, &bytes, &mut values), place == 75);
                }
            }
        }
    }
}
