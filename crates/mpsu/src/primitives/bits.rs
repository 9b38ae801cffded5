//! Bit vectors, fields of a few bits and rows of bytes, all in flat buffers, lowest bit first.

use lattice_core::SecretVec;

#[inline(always)]
pub(crate) fn bit(bits: &[u8], index: usize) -> u8 {
    bits[index / 8] >> (index % 8) & 1
}

/// Reads secret bits as words of zeros or of ones.
pub(crate) struct Masks<'a> {
    bits: &'a [u8],
    /// A compiler that knew this for 1 would see a condition, and might branch on it.
    one: u64,
}

impl<'a> Masks<'a> {
    pub(crate) fn new(bits: &'a [u8]) -> Self {
        Self { bits, one: std::hint::black_box(1) }
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> u64 {
        (u64::from(self.bits[index / 8]) >> (index % 8) & self.one).wrapping_neg()
    }
}

/// Packs the lowest bit of each byte.
pub(crate) fn pack_bits(bytes: &[u8]) -> SecretVec {
    let pack = |eight: [u8; 8]| {
        let lowest = u64::from_le_bytes(eight) & 0x0101_0101_0101_0101;
        (lowest.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (whole, rest) = bytes.as_chunks();
    let last = (!rest.is_empty()).then(|| pack(padded(rest)));
    whole.iter().map(|&eight| pack(eight)).chain(last).collect()
}

/// A byte of ones for each set bit, and of zeros for each clear one.
#[inline(always)]
pub(crate) fn spread_bits(bits: u8) -> u64 {
    let own_bit = (u64::from(bits) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
    ((own_bit + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101) * 0xff
}

/// The first `N` bytes, with zeros for any that are missing.
#[inline(always)]
pub(crate) fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    #[cold]
    fn short<const N: usize>(bytes: &[u8]) -> [u8; N] {
        let mut array = [0; N];
        array[..bytes.len()].copy_from_slice(bytes);
        array
    }
    match bytes.first_chunk() {
        Some(whole) => *whole,
        None => short(bytes),
    }
}

#[inline(always)]
pub(crate) fn low_bits(width: usize) -> u128 {
    u128::MAX >> (128 - width)
}

/// Field number `index` of `width` bits, which is at most 120 or a multiple of 8.
#[inline(always)]
pub(crate) fn field(bytes: &[u8], width: usize, index: usize) -> u128 {
    let start = index * width;
    u128::from_le_bytes(padded(&bytes[start / 8..])) >> (start % 8) & low_bits(width)
}

/// Packs the low `width` bits of each value, for [`field`] to read.
#[inline(always)]
pub(crate) fn pack_fields(values: impl ExactSizeIterator<Item = u128>, width: usize) -> Vec<u8> {
    let len = (values.len() * width).div_ceil(8);
    let mut bytes = vec![0; len + 16];
    let (mut start, mut partial) = (0, 0);
    for value in values {
        let word = (value & low_bits(width)) << (start % 8) | partial;
        bytes[start / 8..][..16].copy_from_slice(&word.to_le_bytes());
        partial = word.unbounded_shr((start % 8 + width) as u32 & !7);
        start += width;
    }
    bytes.truncate(len);
    bytes
}

/// Brings values into the cache in order, which costs far less than missing each at random.
pub(crate) fn warm<T: Copy>(values: &[T]) {
    const CACHE_LINE: usize = 64;
    for &value in values.iter().step_by((CACHE_LINE / size_of::<T>()).max(1)) {
        std::hint::black_box(value);
    }
}

pub(crate) fn xor_into(target: &mut [u8], source: &[u8]) {
    assert_eq!(target.len(), source.len());
    target.iter_mut().zip(source).for_each(|(target, source)| *target ^= source);
}

pub(crate) fn xor(left: &[u8], right: &[u8]) -> Vec<u8> {
    let mut sum = left.to_vec();
    xor_into(&mut sum, right);
    sum
}

/// Adds the product of two bit vectors.
pub(crate) fn xor_and_into(target: &mut [u8], left: &[u8], right: &[u8]) {
    assert!(target.len() == left.len() && left.len() == right.len());
    for (target, (left, right)) in target.iter_mut().zip(left.iter().zip(right)) {
        *target ^= left & right;
    }
}

/// Adds those rows of `source` whose bit is set, without a branch on the bits.
pub(crate) fn xor_chosen_into(target: &mut [u8], bits: &[u8], source: &[u8]) {
    let rows = 8 * bits.len();
    let width = source.len() / rows;
    let (bits, mut masks) = (Masks::new(bits), SecretVec::zeroed(source.len() + 16));
    for row in 0..rows {
        // The next row's mask overwrites what spills into it.
        for offset in (0..width).step_by(16) {
            masks[row * width + offset..][..16].fill(bits.get(row) as u8);
        }
    }
    xor_and_into(target, &masks[..source.len()], source);
}

/// Row `i` of the result is row `order[i]` of `rows`.
pub(crate) fn gather(rows: &[u8], width: usize, order: &[u32]) -> SecretVec {
    let mut gathered = SecretVec::with_capacity(order.len() * width);
    for &row in order {
        gathered.extend_from_slice(&rows[row as usize * width..][..width]);
    }
    gathered
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::quick(64))]

        #[test]
        fn fields_hold_their_bits_in_order(
            values in prop::collection::vec(any::<u128>(), 0..20),
            width in prop_oneof![1..=120usize, Just(128)],
        ) {
            let bytes = pack_fields(values.iter().copied(), width);
            let bits = values.iter().flat_map(|value| (0..width).map(move |at| (value >> at) as u8));
            prop_assert_eq!(&bytes[..], &pack_bits(&bits.collect::<Vec<_>>())[..]);
            for (index, value) in values.iter().enumerate() {
                prop_assert_eq!(field(&bytes, width, index), value & low_bits(width));
            }
        }

        #[test]
        fn only_chosen_rows_are_added(bits: [u8; 2], width in 1..40usize) {
            let mut rows = vec![1; 16 * width];
            xor_chosen_into(&mut rows, &bits, &vec![2; 16 * width]);
            for (index, row) in rows.chunks(width).enumerate() {
                prop_assert!(row.iter().all(|&byte| byte == 1 + 2 * bit(&bits, index)));
            }
        }
    }

    #[test]
    fn every_byte_spreads_to_its_bits() {
        for bits in 0..=255u8 {
            let expected = std::array::from_fn(|at| (bits >> at & 1) * 255);
            assert_eq!(spread_bits(bits).to_le_bytes(), expected);
        }
    }
}
