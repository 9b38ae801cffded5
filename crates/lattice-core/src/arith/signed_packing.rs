use lattice_wire::{DecodeError, Reader};

use super::packing::take_fields;
use crate::Backend;
use crate::kernel::packing::{self, BitReader, BitWriter};

/// Values pass through this many words at a time. A multiple of 8 ends on a whole byte.
const BLOCK: usize = 512;

/// Stores integers in two's complement of a fixed width, lowest bit first.
///
/// Each list has one encoding: packing refuses a value that does not fit, and reading refuses stray
/// bits in the last byte. Only those verdicts depend on the values, so secrets may be packed.
///
/// ```
/// use lattice_core::Reader;
/// use lattice_core::arith::SignedPacking;
///
/// let packing = SignedPacking::of_width(12);
/// let mut bytes = vec![0; packing.len(2)];
/// packing.pack(&[-2048_i64, 1], &mut bytes)?;
/// assert_eq!(bytes, [0x00, 0x18, 0x00]);
/// assert!(packing.check(&[2048_i64]).is_err());
///
/// let mut values = [0_i32; 2];
/// packing.unpack(&mut Reader::new(&bytes), &mut values)?;
/// assert_eq!(values, [-2048, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignedPacking {
    bits: u32,
}

/// A value does not fit its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the value at index {index} does not fit in {bits} signed bits")]
#[non_exhaustive]
pub struct TooWide {
    /// The first such value.
    pub index: usize,
    /// The width, with the sign.
    pub bits: u32,
}

/// The integers that [`SignedPacking`] takes: `i8` to `i128`.
pub trait Signed: sealed::Signed {}

mod sealed {
    pub trait Signed: Copy + Into<i128> {
        const BITS: u32;

        fn truncate(value: i128) -> Self;

        /// Zero if the value fits in `bits` bits, which are fewer than the type's.
        fn overflow(self, bits: u32) -> u64;
    }
}

macro_rules! signed {
    ($($type:ty),*) => {$(
        impl Signed for $type {}

        impl sealed::Signed for $type {
            const BITS: u32 = <$type>::BITS;

            #[inline(always)]
            fn truncate(value: i128) -> Self {
                value as Self
            }

            #[inline(always)]
            fn overflow(self, bits: u32) -> u64 {
                let above = (self.wrapping_add(1 << (bits - 1)) & -1 << bits).cast_unsigned() as u128;
                above as u64 | (above >> 64) as u64
            }
        }
    )*};
}

signed!(i8, i16, i32, i64, i128);

impl SignedPacking {
    /// For values in `[-2^(bits - 1), 2^(bits - 1))`.
    ///
    /// # Panics
    /// Unless `bits` is from 1 to 127.
    pub const fn of_width(bits: u32) -> Self {
        assert!(matches!(bits, 1..=127), "a packed value takes 1 to 127 bits");
        Self { bits }
    }

    /// The bits that one value takes, with its sign.
    pub const fn bits(self) -> u32 {
        self.bits
    }

    /// The bytes that `count` values take, or `usize::MAX` if they would take more.
    pub const fn len(self, count: usize) -> usize {
        packing::len(self.bits, count)
    }

    /// Checks that all values fit.
    pub fn check<T: Signed>(self, values: &[T]) -> Result<(), TooWide> {
        let bits = self.bits;
        let all_fit = bits >= T::BITS
            || Backend::active().vectorise(
                #[inline(always)]
                move || values.iter().fold(0, |any, value| any | value.overflow(bits)) == 0,
            );
        if crate::declassify(all_fit) {
            return Ok(());
        }
        let index = values.iter().take_while(|value| value.overflow(bits) == 0).count();
        Err(TooWide { index, bits })
    }

    /// Fills `bytes` with the values.
    ///
    /// # Panics
    /// Unless `bytes` has exactly [`len`](Self::len) bytes.
    pub fn pack<T: Signed>(self, values: &[T], bytes: &mut [u8]) -> Result<(), TooWide> {
        assert_eq!(bytes.len(), self.len(values.len()), "the buffer does not fit the values");
        self.check(values)?;
        if self.bits <= 64 {
            self.pack_narrow(values, bytes);
        } else {
            self.pack_wide(values, bytes);
        }
        Ok(())
    }

    /// Fills `values` from the reader.
    ///
    /// # Panics
    /// If their type is narrower than the width.
    pub fn unpack<T: Signed>(
        self,
        reader: &mut Reader<'_>,
        values: &mut [T],
    ) -> Result<(), DecodeError> {
        assert!(self.bits <= T::BITS, "the values' type is narrower than the packing");
        let bytes = take_fields(reader, self.bits, values.len())?;
        if self.bits <= 64 {
            self.unpack_narrow(bytes, values);
        } else {
            self.unpack_wide(bytes, values);
        }
        Ok(())
    }

    fn pack_narrow<T: Signed>(self, values: &[T], bytes: &mut [u8]) {
        let (backend, mask) = (Backend::active(), u64::MAX >> (64 - self.bits));
        with_block(|block| {
            for (index, values) in values.chunks(BLOCK).enumerate() {
                let fields = &mut block[..values.len()];
                backend.vectorise(
                    #[inline(always)]
                    || {
                        for (field, &value) in fields.iter_mut().zip(values) {
                            *field = value.into() as u64 & mask;
                        }
                    },
                );
                packing::pack(backend, self.bits, fields, &mut bytes[self.len(index * BLOCK)..]);
            }
        });
    }

    fn unpack_narrow<T: Signed>(self, bytes: &[u8], values: &mut [T]) {
        let (backend, mask) = (Backend::active(), u64::MAX >> (64 - self.bits));
        with_block(|block| {
            for (index, values) in values.chunks_mut(BLOCK).enumerate() {
                let fields = &mut block[..values.len()];
                packing::unpack(backend, mask, &bytes[self.len(index * BLOCK)..], fields);
                backend.vectorise(
                    #[inline(always)]
                    move || {
                        for (value, &field) in values.iter_mut().zip(&*fields) {
                            *value = T::truncate(extend_sign(field, self.bits).into());
                        }
                    },
                );
            }
        });
    }

    fn pack_wide<T: Signed>(self, values: &[T], bytes: &mut [u8]) {
        let mut writer = BitWriter::new(bytes);
        for &value in values {
            let value: i128 = value.into();
            writer.push(value as u64, 64);
            writer.push((value >> 64) as u64 & u64::MAX >> (128 - self.bits), self.bits - 64);
        }
        writer.finish();
    }

    fn unpack_wide<T: Signed>(self, bytes: &[u8], values: &mut [T]) {
        let mut reader = BitReader::new(bytes);
        for value in values {
            let low = reader.take(64);
            let high = extend_sign(reader.take(self.bits - 64), self.bits - 64);
            *value = T::truncate(i128::from(high) << 64 | i128::from(low));
        }
    }
}

#[inline(always)]
fn extend_sign(field: u64, bits: u32) -> i64 {
    let sign = 1 << (bits - 1);
    (field ^ sign).wrapping_sub(sign) as i64
}

/// Lends a block of words, and wipes it afterwards.
fn with_block(work: impl FnOnce(&mut [u64; BLOCK])) {
    let mut block = [0; BLOCK];
    work(&mut block);
    crate::wipe(&mut block);
}
